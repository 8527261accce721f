"""Indices of one partition, and the agreement between two.

The values are scikit-learn's. They are computed here because a study asks for them thousands of
times on small tables, where checking the arguments takes scikit-learn longer than the arithmetic.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from load_archetypes.support.centres import centroids, squares_within
from load_archetypes.support.neighbours import squared_distances


def silhouette(points: np.ndarray, labels: ArrayLike) -> float:
    """Mean of (b - a) / max(a, b) over rows (Rousseeuw 1987); -1 to 1, best 1.

    `a` is a row's mean distance to the rest of its cluster and `b` to the nearest other cluster.
    A row alone in its cluster scores 0.
    """
    codes, sizes = _partition(labels)
    members = np.eye(len(sizes))[codes]
    blocks = squared_distances(points, points)
    totals = np.vstack([np.sqrt(block, out=block) @ members for block in blocks])
    rows = np.arange(len(codes))
    own = totals[rows, codes] / np.maximum(sizes[codes] - 1, 1)
    means = totals / sizes
    means[rows, codes] = np.inf
    other = means.min(axis=1)
    larger = np.maximum(own, other)
    scored = (sizes[codes] > 1) & (larger > 0)
    return float(((other - own)[scored] / larger[scored]).sum() / len(codes))


def calinski_harabasz(points: np.ndarray, labels: ArrayLike) -> float:
    """Between-cluster over within-cluster variance (Calinski and Harabasz 1974); higher is better.

    Clusters without any spread score 1, as in scikit-learn.
    """
    codes, sizes = _partition(labels)
    within = inertia(points, codes)
    between = sizes @ ((centroids(points, codes) - points.mean(axis=0)) ** 2).sum(axis=1)
    if within == 0:
        return 1.0
    return float(between * (len(codes) - len(sizes)) / (within * (len(sizes) - 1)))


def davies_bouldin(points: np.ndarray, labels: ArrayLike) -> float:
    """Mean of each cluster's worst spread-to-distance ratio (Davies and Bouldin 1979); best 0."""
    codes, sizes = _partition(labels)
    centres = centroids(points, codes)
    spread = np.bincount(codes, np.linalg.norm(points - centres[codes], axis=1)) / sizes
    apart = cdist(centres, centres)
    apart[apart == 0] = np.inf
    return float(((spread[:, None] + spread) / apart).max(axis=1).mean())


def inertia(points: np.ndarray, labels: ArrayLike) -> float:
    """Sum of squared distances to the clusters' centroids; it falls as K grows."""
    return squares_within(points, encode(labels)[0])


def balance(labels: ArrayLike) -> float:
    """Entropy of the cluster sizes over log K; 0 to 1, where 1 is even. One cluster scores 0."""
    _, sizes = encode(labels)
    if len(sizes) < 2:
        return 0.0
    shares = sizes / sizes.sum()
    return min(1.0, float(-(shares @ np.log(shares)) / np.log(len(sizes))))


def adjusted_rand(a: ArrayLike, b: ArrayLike) -> float:
    """Agreement on pairs of rows beyond chance (Hubert and Arabie 1985); 0 is chance, best 1."""
    table = contingency(a, b)
    both, in_a, in_b, every = (
        int(np.sum(pairs(counts)))
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    if both == in_a == in_b:
        return 1.0
    by_chance = in_a * in_b / every
    return (both - by_chance) / ((in_a + in_b) / 2 - by_chance)


def order_by_size(labels: ArrayLike) -> np.ndarray:
    """Renumber clusters 0..K-1, largest first; equal sizes go by their first row."""
    codes, sizes = encode(labels)
    first_row = (codes == np.arange(len(sizes))[:, None]).argmax(axis=1)
    return np.argsort(np.lexsort((first_row, -sizes)))[codes]


def encode(labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the sorted labels, and each label's count."""
    values = np.asarray(labels)
    if values.dtype == np.intp and len(values) and 0 <= values.min() <= values.max() < len(values):
        counts = np.bincount(values)  # several times quicker than sorting
        return (np.cumsum(counts > 0) - 1)[values], counts[counts > 0]
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return codes, sizes


def contingency(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """Counts of rows by cluster of `a` (down) and of `b` (across), each in sorted order."""
    (down, down_sizes), (across, across_sizes) = encode(a), encode(b)
    if len(down) != len(across):
        raise ValueError(f"The labellings have {len(down)} and {len(across)} rows; must be equal.")
    shape = (len(down_sizes), len(across_sizes))
    return np.bincount(down * shape[1] + across, minlength=shape[0] * shape[1]).reshape(shape)


def pairs(counts: np.ndarray) -> np.ndarray:
    """The number of unordered pairs among each count of rows."""
    return counts * (counts - 1) // 2


def _partition(labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    codes, sizes = encode(labels)
    if len(sizes) < 2:
        raise ValueError(f"The labels hold {len(sizes)} cluster; this index needs at least 2.")
    return codes, sizes
