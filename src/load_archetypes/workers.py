"""Map pure functions over cores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from joblib import Parallel, delayed

Job = TypeVar("Job")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """Where jobs run: `count` processes (None for every core), or a Dask scheduler's workers."""

    count: int | None = 1
    scheduler: str | None = None

    def map(self, function: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Yield `function(job)` for each job, in the jobs' order."""
        parallel = Parallel(n_jobs=self.count or -1, return_as="generator")
        return parallel(delayed(function)(job) for job in jobs)
