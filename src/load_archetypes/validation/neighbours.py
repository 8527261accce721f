"""Carry a clustering over to rows that it has not labelled."""

from collections.abc import Callable

import numpy as np

from load_archetypes.errors import DegenerateError
from load_archetypes.support.centres import Rule, centre_rule, centroids, scores_by
from load_archetypes.support.neighbours import nearest
from load_archetypes.validation.indices import encode

NOISE = -1
DISCRIMINANT_RIDGE = 0.25  # of the mean variance, times columns over rows


def label_by_neighbours(
    train_points: np.ndarray, train_labels: np.ndarray, points: np.ndarray, neighbours: int = 5
) -> np.ndarray:
    """The commonest label among each row's nearest training rows; a tie goes to the nearest."""
    votes = np.asarray(train_labels)[nearest(train_points, points, neighbours)[0]]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return votes[np.arange(len(votes)), support.argmax(axis=1)]


def label_by_centroid(
    train_points: np.ndarray,
    train_labels: np.ndarray,
    points: np.ndarray,
    rule_of: Callable[[np.ndarray, np.ndarray], Rule] = centre_rule,
) -> np.ndarray:
    """The label of the training cluster whose mean is nearest to each row, by this rule."""
    codes, sizes = encode(train_labels)
    names = np.empty(len(sizes), np.asarray(train_labels).dtype)
    names[codes] = train_labels
    return names[scores_by(rule_of(train_points, codes), points).argmax(axis=1)]


def label_by_discriminant(
    train_points: np.ndarray, train_labels: np.ndarray, points: np.ndarray
) -> np.ndarray:
    """The likeliest training cluster, if all share one covariance (shrunk, for few rows)."""
    names, codes, sizes = np.unique(train_labels, return_inverse=True, return_counts=True)
    means = centroids(train_points, codes)
    residuals = train_points - means[codes]
    rows, columns = residuals.shape
    covariance = residuals.T @ residuals / rows
    ridge = (
        DISCRIMINANT_RIDGE * np.trace(covariance) / rows + 1e-9 * train_points.var(axis=0).mean()
    )
    slopes = np.linalg.solve(covariance + (ridge or 1) * np.eye(columns), means.T)
    scores = points @ slopes - (means.T * slopes).sum(axis=0) / 2 + np.log(sizes)
    return names[scores.argmax(axis=1)]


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
