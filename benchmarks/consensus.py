"""Do labels last better if the clustering is a consensus over resampled days?

    python -m benchmarks.consensus

The default recipe is fitted once, and also on each of several random halves of the days, after
which homes are grouped by how often they fell together. Both are scored as in `held_out`.
"""

from itertools import product

import numpy as np
import pandas as pd

from benchmarks.held_out import PUBLISHED_SEEDS, scores
from benchmarks.held_out_homes import HOMES, blocks_of, halves_of, periods
from load_archetypes.features.extract import block_features
from load_archetypes.recipes.clusterers.kmeans import kmeans
from load_archetypes.recipes.fit import cluster
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.validation.neighbours import label_by_centroid

RESAMPLES = 12
KS = (4, 6)


def compare(population: str) -> list[dict]:
    both, rng = periods(population), np.random.default_rng(0)
    frame, window = both[0].frame("habit_shape"), both[0].window
    block = blocks_of(population)[0][0]
    resampled = [
        block_features(block, window, rng.permutation(window.days) % 2 == 0)
        .reindex_like(frame)
        .fillna(frame)
        .to_numpy()
        for _ in range(RESAMPLES)
    ]
    points, rows = [features.matrix("habit_shape") for features in both], []
    for seed, k in product(PUBLISHED_SEEDS, KS):
        studied, others = halves_of(len(frame), seed)
        recipe = Recipe("habit_shape", "none", "none", "robust_kmeans", k)
        once, *each = (cluster(p[studied], recipe, seed, least=5) for p in (points[0], *resampled))
        consensus = kmeans(np.hstack([np.eye(k)[labels] for labels in each]), k, seed)
        for fit, labels in {"once": once, "consensus": consensus}.items():
            first, second = (label_by_centroid(points[0][studied], labels, p) for p in points)
            found = scores((first, second), both[1].outcomes(), studied, others)
            rows.append({"population": population, "fit": fit, **found})
    return rows


if __name__ == "__main__":
    results = pd.DataFrame([row for population in HOMES for row in compare(population)])
    print(results.pivot_table(["explained", "kept"], "population", "fit").round(3))
