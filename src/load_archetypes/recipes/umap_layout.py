"""UMAP."""

import numpy as np
from umap import UMAP


def umap_layout(points: np.ndarray, seed: int, *, n_neighbors: int, min_dist: float) -> np.ndarray:
    count = min(n_neighbors, len(points) - 1)
    return UMAP(count, min_dist=min_dist, random_state=seed, n_jobs=1).fit_transform(points)
