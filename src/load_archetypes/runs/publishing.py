"""Assemble 08_reporting from one study's results, and put it in place whole."""

import json
import shutil
from pathlib import Path

import yaml
from kedro.io import DataCatalog
from kedro_datasets.pandas import ParquetDataset

from load_archetypes import atomic
from load_archetypes.parameters import Parameters
from load_archetypes.reporting_folder import PARAMETERS, REPORTING, reporting_folder
from load_archetypes.runs.ledger import Ledger
from load_archetypes.spreadsheet import to_csv_text

MANIFEST = ".published.json"


def publish(folder: Path, catalog: DataCatalog, ledger: Ledger, parameters: Parameters) -> None:
    """Publish every result that stems from the stored readings and the stages after them.

    The catalog says where a dataset goes (`metadata.publish`) and whether it names meters
    (`metadata.personal`). Files that the user put in the folder are kept.
    """
    with atomic.new_folder(folder / REPORTING) as draft:
        personal: dict[str, bool] = {}
        for name in catalog:
            metadata = getattr(catalog[name], "metadata", None) or {}
            if "publish" in metadata and ledger.token(name) and catalog.exists(name):
                _export(catalog, name, draft / metadata["publish"])
                new = (file for file in _files(draft) if file not in personal)
                personal |= dict.fromkeys(new, metadata.get("personal", False))
        settled = parameters.model_dump(mode="json", exclude=Parameters.OF_THE_MACHINE)
        atomic.write_text(draft / PARAMETERS, yaml.safe_dump(settled, sort_keys=False))
        personal[PARAMETERS] = False
        _carry_users_files(reporting_folder(folder), draft)
        atomic.write_text(draft / MANIFEST, json.dumps({"personal": personal}, indent=1))


def shareable_files(folder: Path) -> list[str]:
    """The published files that name no meter, relative to the reporting folder."""
    return [name for name, personal in _manifest(reporting_folder(folder)).items() if not personal]


def _export(catalog: DataCatalog, name: str, target: Path) -> None:
    dataset = catalog[name]
    stored = Path(dataset._describe()["filepath"])
    if isinstance(dataset, ParquetDataset):
        table = dataset.load()
        if len(table.columns):
            atomic.write_text(target, to_csv_text(table))
    elif stored.is_dir():
        atomic.copy_folder(stored, target)
    else:
        shutil.copyfile(stored, target)


def _carry_users_files(old: Path, draft: Path) -> None:
    for name in set(_files(old)) - {*_manifest(old), *_files(draft), MANIFEST}:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(old / name, draft / name, follow_symlinks=False)


def _manifest(reporting: Path) -> dict[str, bool]:
    path = reporting / MANIFEST
    return json.loads(path.read_text())["personal"] if path.exists() else {}


def _files(folder: Path) -> list[str]:
    paths = (path for path in folder.rglob("*") if path.is_symlink() or path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in paths)
