"""DBSCAN."""

import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors


def k_distance_elbow(points: np.ndarray, min_samples: int = 5) -> float:
    curve = np.sort(NearestNeighbors().fit(points).kneighbors(points, min_samples)[0][:, -1])
    return float(curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)])


def dbscan(
    points: np.ndarray, k: None, seed: int, *, radius: float, min_samples: int
) -> np.ndarray:
    eps = max(radius * k_distance_elbow(points, min_samples), 1e-12)
    return DBSCAN(eps, min_samples=min_samples).fit_predict(points)
