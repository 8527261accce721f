"""Set stated confidence against agreement on other days, on real homes that the study never saw.

    python -m benchmarks.labels_confidence [--population swiss] [--halvings 20]

Half of the homes are studied, and the others labelled on two periods of the same length.

- `half` and `quarter`: the study has every day, and the periods are parts of its window.
- `whole`: the study has the earlier half of the days. The periods are its window and the next.
- `alternate`: the study has every day, and the periods are the window's odd and even twelfths.

A stopped run goes on where it was; `--development` draws other halves.
"""

import argparse
import tempfile
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.held_out_homes import HOMES, halves_of, wide_readings
from benchmarks.labels_study import assign, only_days, read_recipe, store_model
from benchmarks.resuming import run_cases
from load_archetypes.features.window import MIN_WINDOW_DAYS
from load_archetypes.recipes.recipe import Recipe

BANDS = [0, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
FEWEST_METERS = 30
FIRST_PUBLISHED_SEED = 1000


@dataclass(frozen=True)
class Case:
    population: str
    seed: int
    turn: int
    recipe: Recipe | None = None


def pairs_of(folder: Path, wide: pd.DataFrame, period: np.ndarray) -> pd.DataFrame:
    """A row for each home and ordered pair of periods. `first` marks those from the earliest."""
    tables = [assign(folder, only_days(wide, period == at))[0] for at in np.unique(period)]
    return pd.concat(
        one.assign(same=one["cluster"] == other["cluster"], first=one is tables[0])
        for one, other in permutations(tables, 2)
    ).dropna(subset="same")


def comparisons(case: Case) -> dict[str, pd.DataFrame]:
    wide = wide_readings(case.population)
    day = pd.factorize(pd.DatetimeIndex(wide.index).date)[0]
    share, days = day / (day[-1] + 1), day[-1] + 1
    halves = [wide.iloc[:, half] for half in halves_of(wide.shape[1], case.seed)]
    studied, unseen = halves[case.turn], halves[1 - case.turn]
    periods = {"half": share // (1 / 2)}
    if days >= 4 * MIN_WINDOW_DAYS:
        periods["quarter"] = share // (1 / 4)
    if days >= 12 * MIN_WINDOW_DAYS:
        periods["alternate"] = share // (1 / 12) % 2
    with tempfile.TemporaryDirectory() as name:
        full, earlier = Path(name) / "full", Path(name) / "earlier"
        store_model(only_days(studied, None), case.recipe, case.seed, full)
        store_model(only_days(studied[share < 1 / 2], None), case.recipe, case.seed, earlier)
        pairs = {length: pairs_of(full, unseen, period) for length, period in periods.items()}
        return pairs | {"whole": pairs_of(earlier, unseen, periods["half"]).query("first")}


def run(case: Case) -> dict:
    """For each length and band: pairs, and their summed confidence and agreement."""
    sums = []
    for length, pairs in comparisons(case).items():
        bands = pd.cut(pairs["confidence"], BANDS, labels=BANDS[:-1], include_lowest=True)
        weight = pairs.index.nunique() / len(pairs)  # so that each home counts once
        for band, some in pairs.groupby(bands, observed=True):
            totals = weight * np.array([len(some), some["confidence"].sum(), some["same"].sum()])
            sums.append([case.population, length, band, repr(case), *totals])
    return {"sums": sums}


def table(results: pd.DataFrame, halvings: int) -> str:
    """In per cent. `meters` is the band's mean size in one labelling of all the homes."""
    keys, shares = ["population", "length", "band"], ["stated", "observed"]
    sums = pd.DataFrame(results["sums"].sum(), columns=[*keys, "study", "meters", *shares])
    bands, means = (sums.groupby(by)[["meters", *shares]].sum() for by in (keys, keys[:2]))
    for each in (bands, means):
        each[shares] = 100 * each[shares].div(each["meters"], axis=0)
        each["meters"] /= halvings
    bands["gap"] = bands["stated"] - bands["observed"]
    gaps = bands.loc[bands["meters"].round() >= FEWEST_METERS, "gap"].groupby(keys[:2])
    means["largest_gap"] = gaps.agg(lambda gap: max(gap, key=abs))
    studies = sums.groupby([*keys[:2], "study"])[["meters", *shares]].sum()
    own_gaps = 100 * (studies["stated"] - studies["observed"]) / studies["meters"]
    means["sd_of_one_study"] = own_gaps.groupby(keys[:2]).std()
    return f"{bands.round(1).to_string()}\n\n{means.round(1).to_string()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--population", choices=HOMES, action="append")
    parser.add_argument("--halvings", type=int, default=20)
    parser.add_argument("--recipe", type=read_recipe)
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    seeds = np.arange(options.halvings) + FIRST_PUBLISHED_SEED * (not options.development)
    choices = product(options.population or HOMES, seeds.tolist(), (0, 1))
    cases = [Case(*choice, options.recipe) for choice in choices]
    print(table(run_cases(run, cases, "labels_confidence", options.workers), options.halvings))


if __name__ == "__main__":
    main()
