"""Make a study. Keywords are the command's options; `config` takes any parameter."""

from pathlib import Path
from typing import Any

import pandas as pd

from load_archetypes.api.frames import FROM_PYTHON, Table, named_as_given, with_files
from load_archetypes.api.options import DEMO, INSPECT, STUDY, Options, absolute, parameters_of
from load_archetypes.api.stages import input_file, numbered_names, on_stored, run_stages
from load_archetypes.api.stored import Study
from load_archetypes.runs.reporting_folder import holds_a_study


def study(readings: Table, out: str | Path, **options: Any) -> Study:
    """Search, audit and report on `readings`, a long or wide DataFrame or a path, in folder `out`.

    A rerun on the same folder repeats only what its readings, options or an upgrade changed.
    """
    return Study(_run(readings, out, options, STUDY))


def demo(out: str | Path, **options: Any) -> Study:
    """Study a simulated population with planted archetypes, in the folder `out`."""
    return Study(_run(None, out, options, DEMO))


def inspect(readings: Table, out: str | Path, **options: Any) -> pd.DataFrame:
    """Read `readings` into the folder `out`, and give a row for each meter, kept or set aside."""
    folder = _run(readings, out, options, INSPECT, "ingestion")
    return pd.read_parquet(folder / "03_primary/meters.parquet")


def _run(
    readings: Table | None, out: str | Path, given: dict[str, Any], options: Options, *stages: str
) -> Path:
    folder = Path(absolute(out))
    with named_as_given(folder / FROM_PYTHON):
        values = with_files(parameters_of(given, options), folder, input_file)
        values["source"] = "demo" if options is DEMO else input_file(readings, folder, "readings")  # type: ignore[arg-type]
        # A candidate or a cluster's number only means something in the study that listed it.
        if keep := any(given.get(key) for key in ("choose", "names")) and holds_a_study(folder):
            values = on_stored(folder, values)
        elif "names" in values:
            values["names"] = numbered_names(values["names"], {})
        run_stages(folder, values, *stages, keep_candidates=keep)
    return folder
