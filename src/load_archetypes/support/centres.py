"""The nearest cluster centre, with a head start for clusters that are larger than the mean.

That moves boundaries out of the crowded middle of a population, where the luck of a few weeks
carries most meters across them. It follows entropy-constrained quantisation (Chou, Lookabaugh and
Gray, 1989), but a small cluster has no handicap, which would let its neighbour swallow it.
"""

import numpy as np

PULL = 0.2  # of the squared distance between the closest two centres, at e times the mean size

Rule = tuple[np.ndarray, np.ndarray]
"""Slopes and intercepts of a score for each cluster. The highest score wins."""


def centroids(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The mean row of each cluster, for codes 0..K-1 that all occur."""
    members = np.eye(codes.max() + 1)[codes]
    return (members.T @ points) / members.sum(axis=0)[:, None]


def squares_within(points: np.ndarray, codes: np.ndarray) -> float:
    """The sum of squared distances to the clusters' centroids."""
    return float(((points - centroids(points, codes)[codes]) ** 2).sum())


def centre_rule(points: np.ndarray, codes: np.ndarray, pull: float = 0) -> Rule:
    centres = centroids(points, codes)
    slopes = centres - centres[0]  # measured from the first, so that no digits cancel
    intercepts = -((centres + centres[0]) * slopes).sum(axis=1) / 2
    if pull and len(centres) > 1:
        sizes, apart = np.bincount(codes), np.square(centres[:, None] - centres).sum(axis=2)
        np.fill_diagonal(apart, np.inf)
        intercepts += pull * apart.min() * np.log(np.maximum(sizes / sizes.mean(), 1)) / 2
    return slopes, intercepts


def scores_by(rule: Rule, points: np.ndarray) -> np.ndarray:
    return points @ rule[0].T + rule[1]


def likeliest_centre_rule(points: np.ndarray, codes: np.ndarray) -> Rule:
    """The rule with no head start, unless one gives more of these labels back."""
    rules = (centre_rule(points, codes, pull) for pull in (0, PULL))
    return max(rules, key=lambda rule: np.sum(scores_by(rule, points).argmax(axis=1) == codes))
