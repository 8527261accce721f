"""Time every stage through `kedro run` and through the command, start-up and logging included.

    python -m benchmarks.stages --sizes 300 1284

Cold is with an empty numba cache and warm with a full one; both start from an empty study folder.
`kedro run` starts once for each stage. The command starts once for all, and its stages are timed by
its progress lines. With LOAD_ARCHETYPES_TEST_DATA set, the sizes 300 (the London homes), 1,284 and
14,640 (GoiEner) are real readings; any other is a simulated half-hourly year.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.measure import measure
from benchmarks.simulated_files import READING, YEAR, as_options, wide_parquet
from load_archetypes.pipeline_registry import STAGES

ROOT = Path(__file__).parents[1]
_LONDON = {"timezone": "Europe/London", "stamp_timezone": "UTC", "stamp": "end", "unit": "kWh"}
_GOIENER = _LONDON | {"timezone": "Europe/Madrid", "stamp_timezone": "Europe/Madrid"}
REAL = {
    300: ("london/2013.parquet", _LONDON),
    1284: ("goiener/sample_1284.parquet", _GOIENER),
    14640: ("goiener/all_14640.parquet", _GOIENER),
}


def through_command(source: Path, reading: dict, search: dict, place: Path, env: dict) -> dict:
    options = as_options(reading | search)
    command = ["load-archetypes", "study", source, "--out", place, *options]
    run = measure(*command, env=env)
    return run.stages | {"total": run.seconds, "rerun": measure(*command, env=env).seconds}


def through_kedro(source: Path, reading: dict, search: dict, place: Path, env: dict) -> dict:
    """In a copy of the project, so that the checkout's studies and tracking stay as they are."""
    shutil.copytree(ROOT / "conf", place / "conf", ignore=shutil.ignore_patterns("local"))
    for name in ("pyproject.toml", ".telemetry"):
        shutil.copy(ROOT / name, place)
    (place / "src").mkdir()
    (place / "conf/local").mkdir()
    parameters = {"source": str(source), "reading": reading, "search": search}
    (place / "conf/local/parameters.yml").write_text(yaml.safe_dump(parameters))
    seconds = {
        stage: measure("kedro", "run", "--pipelines", stage, cwd=place, env=env).seconds
        for stage in STAGES
        if stage != "transfer"
    }
    return seconds | {"total": sum(seconds.values())}


FRONTS = {"command": through_command, "kedro": through_kedro}


def time_help(repeats: int = 15) -> dict[str, float]:
    commands = {
        "load-archetypes --help": ("load-archetypes", "--help"),
        "python -c 'import click'": ("python", "-c", "import click"),
    }
    return {
        name: round(statistics.median(measure(*command).seconds for _ in range(repeats)), 3)
        for name, command in commands.items()
    }


def population(size: int, scratch: Path, days: int) -> tuple[str, Path, dict]:
    data = os.environ.get("LOAD_ARCHETYPES_TEST_DATA")
    if data and size in REAL:
        name, reading = REAL[size]
        return name, Path(data, name).resolve(), reading
    return f"simulated {size}", wide_parquet(scratch, size, days), READING


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="*", default=[300, 1284, 14_640, 100_000])
    parser.add_argument("--fronts", nargs="+", choices=FRONTS, default=list(FRONTS))
    parser.add_argument("--caches", nargs="+", choices=["cold", "warm"], default=["cold", "warm"])
    parser.add_argument("--scratch", type=Path, default=Path("data/benchmarks"))
    parser.add_argument("--days", type=int, default=YEAR)
    parser.add_argument("--trials", type=int, help="by default the product's own")
    arguments = parser.parse_args()

    scratch = arguments.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    search = {"trials": arguments.trials} if arguments.trials else {}
    print("Median seconds:", time_help(), flush=True)
    results = {}
    for size in arguments.sizes:
        name, source, reading = population(size, scratch, arguments.days)
        for front in arguments.fronts:
            for cache in arguments.caches:
                with tempfile.TemporaryDirectory(dir=scratch) as place:
                    empty = {"NUMBA_CACHE_DIR": f"{place}/numba"} if cache == "cold" else {}
                    env = dict(os.environ) | empty
                    seconds = FRONTS[front](source, reading, search, Path(place, "run"), env)
                results[f"{name}, {front}, {cache}"] = seconds
                print(f"{name}, {front}, {cache}: {seconds['total']:.1f} s", flush=True)
                (scratch / "stages.json").write_text(json.dumps(results, indent=1))
    print(pd.DataFrame(results).T.round(1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
