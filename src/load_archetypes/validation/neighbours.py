"""Carry a clustering over to rows that it has not labelled."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from load_archetypes.errors import DegenerateError
from load_archetypes.validation.indices import centroids, squared_distances

NOISE = -1
_MOST_COLUMNS_FOR_A_TREE = 8  # in more dimensions a k-d tree visits nearly every row


def nearest_rows(train_points: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """For each of `points`, the row numbers of its `count` nearest training rows, nearest first."""
    count = min(count, len(train_points))
    if points.shape[1] <= _MOST_COLUMNS_FOR_A_TREE or len(points) == 0:
        return KDTree(train_points).query(points, k=list(range(1, count + 1)))[1]
    nearest = []
    for block in squared_distances(points, train_points):
        rows = np.argpartition(block, count - 1, axis=1)[:, :count]
        order = np.take_along_axis(block, rows, axis=1).argsort(axis=1, kind="stable")
        nearest.append(np.take_along_axis(rows, order, axis=1))
    return np.vstack(nearest)


def label_by_neighbours(
    train_points: np.ndarray, train_labels: np.ndarray, points: np.ndarray, neighbours: int = 5
) -> np.ndarray:
    """The commonest label among each row's nearest training rows; a tie goes to the nearest."""
    votes = np.asarray(train_labels)[nearest_rows(train_points, points, neighbours)]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return votes[np.arange(len(votes)), support.argmax(axis=1)]


def label_by_centroid(
    train_points: np.ndarray, train_labels: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """The label of the training cluster whose mean is nearest to each row."""
    names, codes = np.unique(train_labels, return_inverse=True)
    return names[cdist(points, centroids(train_points, codes), "sqeuclidean").argmin(axis=1)]


def attach_noise(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each noise row (label -1) the cluster of its neighbours.

    Every row is then scored, so a clusterer gains nothing by discarding the awkward ones.
    """
    labels = np.array(labels)
    noise = labels == NOISE
    if noise.all():
        raise DegenerateError("every row is noise")
    if noise.any():
        labels[noise] = label_by_neighbours(points[~noise], labels[~noise], points[noise])
    return labels
