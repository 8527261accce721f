"""Keep a run from replacing files that no study wrote."""

from pathlib import Path

from kedro.io import DataCatalog

from load_archetypes.errors import InputError
from load_archetypes.parameters import Parameters
from load_archetypes.runs.ledger import Ledger
from load_archetypes.runs.publishing import was_published


def refuse_to_replace(
    folder: Path, catalog: DataCatalog, ledger: Ledger, parameters: Parameters
) -> None:
    """Any Kedro project has these layers, so a folder may hold its own files under our names."""
    stored = [
        Path(path)
        for name in catalog
        if (path := catalog[name]._describe().get("filepath")) is not None
    ]
    stored += catalog.load("workspace").folders
    for file in filter(
        None, (parameters.source, parameters.attributes.file, parameters.transfer.source)
    ):
        if any(Path(file).resolve().is_relative_to(path.resolve()) for path in stored):
            raise InputError(
                f"{file} lies where the study keeps its own results, and would be replaced. "
                f"Move it to {folder / '01_raw'}, or choose another study folder."
            )
    if not ledger.exists() and not was_published(folder):
        for path in filter(Path.exists, stored):
            raise InputError(
                f"{folder} holds no study, but has {path.relative_to(folder)}, which a study "
                "would replace. Move that away, or choose another folder."
            )
