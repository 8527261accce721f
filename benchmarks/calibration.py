"""How often the default study is right about simulated populations whose structure is known.

    python -m benchmarks.calibration

A stopped run goes on where it was, unless the product has changed. Work on the audit with
`--development`, which draws other populations, so that the published ones stay unseen.
"""

import argparse
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks import calibration_populations as populations
from benchmarks.calibration_study import features_of, outcome, study
from benchmarks.resuming import run_cases

PUBLISHED_SEED, DEVELOPMENT_SEED = 13_000, 110
MINORITY = np.array([0.99, 0.01])
COUNTED = {
    "identical": ("passes", "chapter_passes"),
    "continuum": ("claims_distinct", "claims_groups", "passes", "chapter_passes"),
    "groups": ("recovers", "finds"),
    "minority": ("isolates",),
}


@dataclass(frozen=True)
class Case:
    """`family` is a key of `COUNTED`; `kind` names the continuum, or what identical homes share."""

    seed: int
    family: str
    meters: int
    kind: str = ""
    groups: int = 1
    separation: float = 0
    weeks: int = 8

    def population(self) -> populations.Population:
        if self.family == "identical":
            return populations.identical(self.kind, self.meters, self.weeks, self.seed)
        if self.family == "continuum":
            return populations.continuum(self.kind, self.meters, self.seed)
        minority = self.family == "minority"
        shares = MINORITY if minority else populations.unequal_shares(self.groups, self.seed)
        return populations.planted(shares, self.separation, self.meters, self.seed)


def cases(first_seed: int) -> Iterator[Case]:
    windows = ((2, 400), (4, 100), (8, 400), (26, 300))
    sizes = (100, 150, 200, 200, 300, 300, 400, 400, 500, 600, 900, 1500)
    settings = [
        *(("identical", n, k, 1, 0, w) for (w, n), k in product(windows, populations.SHARED)),
        *(("groups", n, "", k, sd) for sd, n, k in product((4, 3), (400, 1000), range(2, 7))),
        *[("minority", 2000, "", 2, 8)] * 10,
        *(("continuum", meters, kind) for meters, kind in product(sizes, populations.CONTINUA)),
        *(("groups", n, "", k, 6) for n, k in product((400, 1000), range(2, 7))),
    ]
    for seed, setting in enumerate(settings, first_seed):
        yield Case(seed, *setting)


def run(case: Case) -> dict:
    population = case.population()
    return asdict(case) | outcome(population, study(features_of(population), case.seed))


def table(results: pd.DataFrame) -> str:
    """Markdown: counts with exact (Clopper-Pearson) 95% intervals."""

    def rate(hits: pd.Series) -> str:
        low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci()
        return f"{hits.sum()} of {len(hits)} ({low:.0%} to {high:.0%})"

    lines = ["| Populations | Counted | Result |", "|---|---|---|"]
    for (family, closeness), rows in results.groupby([results["family"], -results["separation"]]):
        name = f"{family}, {-closeness:g} SD apart" if closeness else family
        lines += [f"| {name} | {measure} | {rate(rows[measure])} |" for measure in COUNTED[family]]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--family", choices=COUNTED, action="append")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    every = cases(DEVELOPMENT_SEED if options.development else PUBLISHED_SEED)
    wanted = [case for case in every if case.family in (options.family or COUNTED)]
    print(table(run_cases(run, wanted, "calibration", options.workers)))


if __name__ == "__main__":
    main()
