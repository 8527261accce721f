"""Choose the few recipes that are worth the full audit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from load_archetypes.recipes.recipe import Recipe
from load_archetypes.recipes.reducers import REDUCERS
from load_archetypes.study.answers import same_partition
from load_archetypes.study.evaluate import Evaluator
from load_archetypes.study.evaluation import LEAST_K, MOST_K, Evaluation
from load_archetypes.study.screen import Screen
from load_archetypes.study.usefulness import cheap_explained
from load_archetypes.validation.composite import separation_score, trust_factor
from load_archetypes.validation.verdict import is_artefact

FINALISTS = 5
PLAIN_SET = "daily_curve"

# Partitions with gaps: how many, how many recipes are tried for each, and how many are audited.
GAP_PARTITIONS = 4
TRIED_FOR_A_PARTITION = 8
AUDITED_FOR_PARTITIONS = (3, 2, 1, 1)

# Useful segments: a refit seldom repeats a cut that a few bootstraps already shake.
STEADY = 0.9
USEFUL_KS = (2, 3, 4, 5)
USEFUL_SETS = 3


@dataclass(frozen=True)
class Nomination:
    evaluation: Evaluation
    origin: str


def plain_recipes(searched: Iterable[Recipe]) -> list[Recipe]:
    """k-means on the daily curve as it is, at each K, with any weights that the user declared."""
    weights = next((r.weights for r in searched if r.feature_set == PLAIN_SET), ())
    return [
        Recipe(PLAIN_SET, "none", "none", "kmeans", k, weights=weights)
        for k in range(LEAST_K, MOST_K + 1)
    ]


def rank_trials(trials: pd.DataFrame, evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """Add the composite score, and mark its top five beside silhouette's.

    A partition that several trials found takes one place, under the best of them.
    """
    ranked = trials.assign(
        separation=separation_score(
            trials["silhouette"], trials["calinski_harabasz"], trials["davies_bouldin"]
        ),
        trust=trust_factor(trials["balance"], trials["cheap_stability"]),
    )
    ranked["composite"] = ranked["separation"] * ranked["trust"]
    partitions = pd.Series([e.labels.tobytes() for e in evaluations], index=ranked.index)
    for score in ("composite", "silhouette"):
        best_first = ranked[score].dropna().sort_values(ascending=False, kind="stable").index
        top = partitions[best_first].drop_duplicates().index[:FINALISTS]
        ranked[f"{score}_shortlist"] = ranked.index.isin(top)
    return ranked


def chapter_nominations(
    ranked: pd.DataFrame, evaluations: Sequence[Evaluation]
) -> Iterator[Nomination]:
    """The composite's top five, best first, its best at each K, and silhouette's favourite."""
    best_first = ranked.dropna(subset="composite").sort_values(
        "composite", ascending=False, kind="stable"
    )
    for row in best_first.index[best_first["composite_shortlist"]]:
        yield Nomination(evaluations[row], "composite")
    for row in best_first.drop_duplicates("k").sort_values("k").index:
        yield Nomination(evaluations[row], "best_at_k")
    yield Nomination(evaluations[int(ranked["silhouette"].argmax())], "silhouette")


def useful_nominations(evaluations: Sequence[Evaluation]) -> Iterator[Nomination]:
    """Steady trials that explain the most load: at each small K, and from the best feature sets."""
    steady = sorted(
        (e for e in evaluations if e.cheap_stability >= STEADY),
        key=lambda e: -e.cheap_explained,
    )
    steady = [e for e in steady if not is_artefact(np.bincount(e.labels))]
    for k in USEFUL_KS:
        yield from [Nomination(e, "useful") for e in steady if e.k == k][:1]
    best_of_set: dict[str, Evaluation] = {}
    for evaluation in steady:
        if evaluation.k in USEFUL_KS:
            best_of_set.setdefault(evaluation.recipe.feature_set, evaluation)
    yield from [Nomination(e, "useful") for e in best_of_set.values()][:USEFUL_SETS]


def gap_nominations(
    evaluator: Evaluator, evaluations: Sequence[Evaluation], screens: Sequence[Screen], seed: int
) -> Iterator[Nomination]:
    """Recipes whose clusters, merged if need be, seem to be parted by gaps. Balance is ignored.

    Many recipes find the same real groups, and some refit better than others, so each partition
    is put forward by its steadiest few.
    """
    partitions = _recipes_by_partition(evaluator, evaluations, screens)[:GAP_PARTITIONS]
    tried = [recipes[:TRIED_FOR_A_PARTITION] for recipes in partitions]
    everything = [recipe for recipes in tried for recipe in recipes]
    done = dict(zip(everything, evaluator.evaluate(everything, seed), strict=True))
    for recipes, places in zip(tried, AUDITED_FOR_PARTITIONS, strict=False):
        usable = [done[recipe] for recipe in recipes if not done[recipe].failure]
        for evaluation in sorted(usable, key=_steadiest_and_simplest)[:places]:
            yield Nomination(evaluation, "merged" if evaluation.recipe.merge_to else "gap")


def _recipes_by_partition(
    evaluator: Evaluator, evaluations: Sequence[Evaluation], screens: Sequence[Screen]
) -> list[list[Recipe]]:
    """Most groups first; within a partition, the cleanest and then the simplest recipes first."""
    week_curves = evaluator.features.week_curves()
    proposals = []
    for evaluation, screen in zip(evaluations, screens, strict=True):
        if screen.groups > 1:
            merges = screen.groups < evaluation.k
            recipe = replace(evaluation.recipe, merge_to=screen.groups if merges else None)
            explained = round(cheap_explained(week_curves, screen.labels), 2)
            order = (-screen.groups, -explained, REDUCERS[recipe.reducer].cost, merges)
            proposals.append(((*order, -evaluation.cheap_stability), recipe, screen))
    partitions: list[tuple[Screen, list[Recipe]]] = []
    for _, recipe, screen in sorted(proposals, key=lambda proposal: proposal[0]):
        for first, recipes in partitions:
            if same_partition(first.labels, screen.labels):
                recipes.append(recipe)
                break
        else:
            partitions.append((screen, [recipe]))
    return [list(dict.fromkeys(recipes)) for _, recipes in partitions]


def _steadiest_and_simplest(evaluation: Evaluation) -> tuple[float, float, bool]:
    recipe = evaluation.recipe
    steadiness = round(evaluation.cheap_stability, 2)
    return -steadiness, REDUCERS[recipe.reducer].cost, recipe.merge_to is not None
