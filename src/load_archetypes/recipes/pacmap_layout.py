"""PaCMAP."""

import numpy as np
from pacmap import PaCMAP


def pacmap_layout(
    points: np.ndarray, seed: int, *, n_neighbors: int, mn_ratio: float, fp_ratio: float
) -> np.ndarray:
    return PaCMAP(2, n_neighbors, mn_ratio, fp_ratio, random_state=seed).fit_transform(points)
