"""Spectral clustering."""

import numpy as np
from scipy.sparse.csgraph import laplacian
from sklearn.cluster import SpectralClustering
from sklearn.neighbors import kneighbors_graph


def eigengap_k(points: np.ndarray, n_neighbors: int = 10, max_k: int = 12) -> int:
    graph = kneighbors_graph(points, n_neighbors)
    values = np.linalg.eigvalsh(laplacian(graph + graph.T, normed=True).toarray())
    return int(np.diff(values[1 : max_k + 1]).argmax()) + 2


def spectral(
    points: np.ndarray, k: int | None, seed: int, *, k_rule: str, n_neighbors: int
) -> np.ndarray:
    k = k or eigengap_k(points, n_neighbors)
    options = {"affinity": "nearest_neighbors", "n_neighbors": n_neighbors, "random_state": seed}
    return SpectralClustering(k, **options).fit_predict(points)
