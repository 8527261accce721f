"""Run a recipe's steps. The same rows and seed give the same bits in any process."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from load_archetypes.errors import DegenerateError
from load_archetypes.recipes.clusterers import CLUSTERERS
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.recipes.reducers import REDUCERS
from load_archetypes.recipes.scalers import fit_scaling


def scale(frame: pd.DataFrame, recipe: Recipe) -> np.ndarray:
    """The recipe's scaler fitted to `frame` and applied to it, weights included."""
    return fit_scaling(frame, recipe.scaler, recipe.weights).transform(frame)


def embed(frame: pd.DataFrame, recipe: Recipe, seed: int) -> np.ndarray:
    """Scale, then reduce: the points that the recipe's clusterer sees."""
    reducer = REDUCERS[recipe.reducer]
    points = scale(frame, recipe)
    if not np.ptp(points, axis=0).any():
        raise DegenerateError("every meter has the same features")
    embedding = reducer.reduce(points, int(seed), **dict(recipe.reducer_settings))
    return np.ascontiguousarray(embedding, np.float64)


def cluster(points: np.ndarray, recipe: Recipe, seed: int) -> np.ndarray:
    """A label from 0 for each row, or -1 for noise."""
    if len(np.unique(points, axis=0)) < (recipe.k or 2):
        raise DegenerateError("fewer different points than clusters")
    settings = dict(recipe.clusterer_settings)
    return CLUSTERERS[recipe.clusterer].fit(points, recipe.k, int(seed), **settings)


def warm_up(reducers: Iterable[str]) -> None:
    """Compile what the named reducers need, once, so that workers find it on disk."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)))
    for name in reducers:
        embed(frame, Recipe("", "standard", name, "kmeans", 2), 0)
