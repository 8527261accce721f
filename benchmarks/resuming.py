"""Run a benchmark's cases, keeping each outcome, so that a stopped run goes on where it was."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.measure import results_folder
from load_archetypes.support.workers import Workers


def run_cases(
    run: Callable[[Any], dict], cases: Sequence[Any], name: str, workers: int | None
) -> pd.DataFrame:
    """A row for each case, which is known in the file of this `name` by its `repr`."""
    with (results_folder() / f"{name}.jsonl").open("a+") as file:
        file.seek(0)
        done = {row["case"]: row for row in map(json.loads, file)}
        left = [case for case in cases if repr(case) not in done]
        for count, row in enumerate(Workers(workers).map(partial(_timed, run), left), 1):
            done[row["case"]] = row
            print(json.dumps(row), file=file, flush=True)
            print(f"{count} of {len(left)} cases done", flush=True)
    return pd.DataFrame([done[repr(case)] for case in cases])


def _timed(run: Callable[[Any], dict], case: Any) -> dict:
    start = time.process_time()
    return {"case": repr(case), **run(case), "cpu_seconds": time.process_time() - start}
