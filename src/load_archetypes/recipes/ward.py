"""Ward."""

import numpy as np
from sklearn.cluster import AgglomerativeClustering


def ward(points: np.ndarray, k: int, seed: int) -> np.ndarray:
    return AgglomerativeClustering(k).fit_predict(points)
