"""Run a benchmark's cases, keeping each outcome, so that a stopped run goes on where it was."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from benchmarks.measure import remembered
from load_archetypes.support.workers import Workers


def run_cases(
    run: Callable[[Any], dict], cases: Sequence[Any], name: str, workers: int | None
) -> pd.DataFrame:
    """A row for each case, which is known by the benchmark's `name` and its own `repr`."""
    rows = []
    for row in Workers(workers).map(partial(_outcome, run, name), cases):
        rows.append(row)
        print(f"{len(rows)} of {len(cases)} cases done", flush=True)
    return pd.DataFrame(rows)


def _outcome(run: Callable[[Any], dict], name: str, case: Any) -> dict:
    return remembered(f"{name} {case!r}", run, case)
