"""k-means."""

import numpy as np
from sklearn.cluster import KMeans


def kmeans(points: np.ndarray, k: int, seed: int, starts: int = 10) -> np.ndarray:
    return KMeans(k, n_init=starts, random_state=seed).fit_predict(points)
