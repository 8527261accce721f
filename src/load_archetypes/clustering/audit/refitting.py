"""Refit recipes on halves of the meters, on the workers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from load_archetypes.clustering.audit.jobs import RefitJob
from load_archetypes.clustering.evaluation.evaluator import Evaluator
from load_archetypes.features.registry import Aim
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.support.neighbours import first_copies
from load_archetypes.validation.refit import Folds, Split, refit_halves
from load_archetypes.validation.use import Fold

LINEAR_REDUCERS = ("none", "pca")  # they refit in milliseconds
COPY_DECIMALS = 4  # so that a meter in another unit, or times a multiplier, is a copy too
HELD_OUT_LABELS = 1000
MOST_HALVINGS_FOR_LABELS = 5


class Refitter:
    """Refits every recipe on the same halves, so that they compare fairly, and each only once."""

    def __init__(self, evaluator: Evaluator, halvings: int, seed: int) -> None:
        self.evaluator, self.halvings, self.seed = evaluator, halvings, seed
        self._originals = first_copies(evaluator.features.day_shapes().round(COPY_DECIMALS))
        self._known: dict[tuple[Recipe, int], Fold | None] = {}

    def aimed_at(self, by: Aim) -> Refitter:
        """The same meters and halves, with this to explain."""
        features = self.evaluator.features
        if by == features.by:
            return self
        return Refitter(self.evaluator.on(replace(features, by=by)), self.halvings, self.seed)

    def folds(
        self, recipes: Sequence[Recipe], halvings: int | None = None, settle: bool = False
    ) -> list[Folds]:
        """Each recipe's folds. With `settle`, a close call that is cheap to refit gets more."""
        return refit_halves(
            lambda numbers, halves: self._one_round([recipes[n] for n in numbers], halves),
            self._originals,
            is_cheap=[settle and recipe.reducer in LINEAR_REDUCERS for recipe in recipes],
            halvings=halvings or self.halvings,
            seed=self.seed,
        )

    def _one_round(self, recipes: list[Recipe], halves: list[tuple[Split, int]]) -> list[Folds]:
        """Recipes with the same embedding share its half-size fits."""
        sharing: dict[Hashable, list[Recipe]] = defaultdict(list)
        for recipe in dict.fromkeys(recipes):
            sharing[recipe.embedding_key].append(recipe)
        jobs = [
            RefitJob(new, self.evaluator.inputs(new[0]), split, seed)
            for group in sharing.values()
            for split, seed in halves
            if (new := [recipe for recipe in group if (recipe, seed) not in self._known])
        ]
        for job, folds in zip(jobs, self.evaluator.workers.map(RefitJob.run, jobs), strict=True):
            self._known |= {(r, job.seed): f for r, f in zip(job.recipes, folds, strict=True)}
        return [[self._known[recipe, seed] for _, seed in halves] for recipe in recipes]


def refits_for_confidence(evaluator: Evaluator, recipe: Recipe, seed: int) -> list[Fold]:
    """The refits that find clusters, on enough halvings for about `HELD_OUT_LABELS` labels."""
    halvings = min(-(-HELD_OUT_LABELS // len(evaluator.features)), MOST_HALVINGS_FOR_LABELS)
    return list(filter(None, Refitter(evaluator, halvings, seed).folds([recipe])[0]))
