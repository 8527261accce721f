"""What the default study's answer explains of real homes and days that it has not seen.

    python -m benchmarks.held_out

The study sees a random half of the homes, over the first half of the days. The other homes are
labelled from those days, and scored on their weekday and weekend curves in the later days, against
the later curves of the studied homes with the same label. Each rival gets the same homes, days and
K. A stopped run goes on where it was; `--development` draws other halves.
"""

import argparse
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.tree import DecisionTreeRegressor

from benchmarks.calibration_study import study
from benchmarks.held_out_homes import HOMES, halves_of, periods
from benchmarks.resuming import run_cases
from load_archetypes.archetypes.assign.classifier import Classifier
from load_archetypes.clustering.audit.answers import Answer, choose_answer
from load_archetypes.features.table import Features
from load_archetypes.pipelines.search.nodes import draw_sample
from load_archetypes.recipes.scalers import fit_scaling
from load_archetypes.validation.use import Fold, explained_share

PUBLISHED_SEEDS, DEVELOPMENT_SEEDS = range(1000, 1025), range(25)
ODDEST = 0.01
MEASURES = ("explained", "kept", "explained_of_all")

Labels = tuple[np.ndarray, np.ndarray]
"""Of every home, from the earlier days and from the later."""


@dataclass(frozen=True)
class Case:
    population: str
    by: str
    seed: int


def our_labels(answer: Answer, both: tuple[Features, Features], studied: np.ndarray) -> Labels:
    """As the stored model gives them. A season that it has not seen is read as one that it has."""
    recipe = answer.recipe
    earlier, later = (features.frame(recipe.feature_set) for features in both)
    scaling = fit_scaling(earlier.iloc[studied], recipe.scaler, recipe.weights)
    later = pd.DataFrame(later.to_numpy(), columns=earlier.columns)
    first, second = scaling.transform(earlier), scaling.transform(later)
    classifier = Classifier.fit(first[studied], answer.labels.to_numpy() - 1, 0)
    return classifier.predict(first).classes, classifier.predict(second).classes


def rival_labels(
    both: tuple[Features, Features], studied: np.ndarray, k: int, case: Case
) -> dict[str, Labels]:
    """scikit-learn's k-means on the curves, and its best cuts of consumption."""
    curves = [features.outcomes(case.by) for features in both]
    energies = [features.matrix("consumption") for features in both]
    seen = curves[0][studied]
    oddest_last = np.square(seen - seen.mean(axis=0)).sum(axis=1).argsort()
    usual = seen[oddest_last[: -int(np.ceil(ODDEST * len(seen)))]]
    rivals = {}
    for name, rows in {"plain": seen, "trimmed": usual}.items():
        model = KMeans(k, n_init=10, random_state=case.seed).fit(rows)
        rivals[name] = tuple(map(model.predict, curves))
    for name, least in {"best_bands": 1, "sound_bands": 5}.items():
        tree = DecisionTreeRegressor(max_leaf_nodes=k, min_samples_leaf=least)
        rivals[name] = tuple(map(tree.fit(energies[0][studied], seen).apply, energies))
    cuts = np.quantile(energies[0][studied], np.arange(1, k) / k)
    rivals["even_bands"] = tuple(np.searchsorted(cuts, energy[:, 0]) for energy in energies)
    return rivals


def scores(labels: Labels, later: np.ndarray, studied: np.ndarray, others: np.ndarray) -> dict:
    """`explained` leaves out any home that alone holds half of the variation: it is one Swiss
    meter in kW, which jumps to 98 kW in the later days. `explained_of_all` keeps it."""
    first, second = labels
    variation = np.square(later - later.mean(axis=0)).sum(axis=1)
    usual = variation < variation.sum() / 2

    def explained(train: np.ndarray, test: np.ndarray) -> float:
        return explained_share(later, [Fold(train, first[train], test, first[test])])

    return {
        "explained": explained(studied[usual[studied]], others[usual[others]]),
        "explained_of_all": explained(studied, others),
        "kept": float(np.mean(first[others] == second[others])),
    }


def run(case: Case) -> dict:
    both = periods(case.population)
    studied, others = halves_of(len(both[0]), case.seed)
    ids = both[0].table.index
    sample = draw_sample(both[0].take(ids[studied]), len(studied), case.by, case.seed)
    answer = choose_answer(study(sample, case.seed, by=case.by))
    studied = ids.get_indexer(sample.table.index)
    labels = rival_labels(both, studied, answer.k, case)
    labels["ours"] = our_labels(answer, both, studied)
    row = asdict(case) | {"verdict": answer.verdict, "k": answer.k, "studied": len(studied)}
    row |= {"recipe": answer.recipe.describe(), "smallest": answer.figures["smallest_cluster"]}
    for name, own in labels.items():
        found = scores(own, both[1].outcomes(case.by), studied, others)
        row |= {f"{name}_{measure}": value for measure, value in found.items()}
    return row


def table(results: pd.DataFrame) -> str:
    """Means over the seeds. A kind of rival is its variant that explains most, seed by seed."""
    results = results.copy()
    kinds = {"kmeans": ["plain", "trimmed"], "bands": ["best_bands", "sound_bands", "even_bands"]}
    for kind, names in kinds.items():
        best = results[[f"{name}_explained" for name in names]].to_numpy().argmax(axis=1)
        for measure in MEASURES:
            values = results[[f"{name}_{measure}" for name in names]].to_numpy()
            results[f"{kind}_{measure}"] = values[np.arange(len(best)), best]
    results["passes"] = results["verdict"] != "none"
    groups = results.groupby(["by", "population"])
    shares = [f"{name}_{m}" for m in MEASURES for name in ("ours", *kinds)]
    means = groups[["passes", "k", *shares]].mean()
    cases = [results["by"], results["population"]]
    lead = results["ours_explained"] - results["kmeans_explained"]
    return means.assign(
        ratio=means["ours_explained"] / means["kmeans_explained"],
        ratio_error=lead.groupby(cases).sem() / means["kmeans_explained"],
        kept_error=(results["ours_kept"] - results["kmeans_kept"]).groupby(cases).sem(),
        smallest=groups["smallest"].min(),
    ).to_string(float_format="{:.3f}".format)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--development", action="store_true")
    parser.add_argument("--by", choices=("shape", "load"), action="append")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    seeds = DEVELOPMENT_SEEDS if options.development else PUBLISHED_SEEDS
    cases = [Case(p, by, s) for by, p, s in product(options.by or ("shape", "load"), HOMES, seeds)]
    results = run_cases(run, cases, "held_out", options.workers)
    for count in (5, len(seeds)):
        print(f"Over {count} seeds:", table(results[results["seed"] < seeds[0] + count]), sep="\n")


if __name__ == "__main__":
    main()
