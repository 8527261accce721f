"""Learn a study's labels from its scaled features.

t-SNE and Ward cannot place a new row, so one classifier serves every recipe. It blends a vote of
the nearest meters, which follows the curved boundaries that embeddings give, with a linear model:
the nearest centre, which is what k-means does, or else a multinomial logistic one.
Unless the centres explain the labels alone, cross-validation chooses the model and the blend.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from load_archetypes.support import neighbours
from load_archetypes.support.centres import likeliest_centre_rule, scores_by

NEIGHBOURS = 10
FOLDS = 5
BLENDS = (0.5, 0.25, 0.75, 0.0, 1.0)
CENTRED = 0.98  # where the nearest centre gives this share of the labels, it is the study's rule
SPARE_NEIGHBOURS = 6
LARGEST = 1e100  # stands for infinity, which JSON lacks


def nearest(reference: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and row numbers of, each point's nearest reference rows, nearest first.

    The search's rounding depends on the batch, so its candidates are measured again pair by pair.
    """
    near = np.sort(neighbours.nearest(reference, points, count + SPARE_NEIGHBOURS)[0], axis=1)
    exact = np.column_stack([np.linalg.norm(reference[rows] - points, axis=1) for rows in near.T])
    order = np.argsort(exact, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(exact, order, axis=1), np.take_along_axis(near, order, axis=1)


def has_twin(distances: np.ndarray) -> np.ndarray:
    """Whether the nearest reference row is the point itself, but for rounding."""
    return distances[:, 0] <= 1e-3 * distances[:, -1]


def _votes(distances: np.ndarray, classes: np.ndarray, class_count: int) -> np.ndarray:
    weights = 1 / (distances + 1e-3 * distances[:, -1:] + 1e-12)
    votes = (weights[:, :, None] * (classes[:, :, None] == np.arange(class_count))).sum(axis=1)
    return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """A score for each class, linear in columns clipped to `low` .. `high`."""

    low: np.ndarray
    high: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, classes: np.ndarray, class_count: int) -> LinearModel:
        """Multinomial logistic regression."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        # Clipping keeps one wild meter from setting the scale.
        low, high = np.quantile(points, [0.005, 0.995], axis=0, method="nearest")
        clipped = points.clip(low, high)
        centre, spread = clipped.mean(axis=0), float(np.sqrt(clipped.var(axis=0).mean())) or 1.0
        slopes, intercepts = np.zeros((class_count, points.shape[1])), np.full(class_count, -50.0)
        seen = np.unique(classes)
        intercepts[seen] = 0
        if len(seen) > 1:
            with warnings.catch_warnings():
                # Cross-validation measures the model as it is, converged or not.
                warnings.simplefilter("ignore", ConvergenceWarning)
                # Weighting every row sets the penalty, whose keyword differs between versions.
                weights = np.full(len(points), 30 / points.shape[1])
                model = LogisticRegression(solver="lbfgs", max_iter=200)
                model.fit((clipped - centre) / spread, classes, sample_weight=weights)
            fitted = seen[1:] if len(seen) == 2 else seen
            slopes[fitted] = model.coef_ / spread
            intercepts[fitted] = model.intercept_ - slopes[fitted] @ centre
        return cls(low, high, slopes, intercepts)

    @classmethod
    def of_centres(cls, points: np.ndarray, classes: np.ndarray, class_count: int) -> LinearModel:
        """The nearest class mean, with the odds that best fit these labels."""
        seen, own = np.unique(classes, return_inverse=True)
        rule = likeliest_centre_rule(points, own)
        behind = scores_by(rule, points)
        behind -= behind.max(axis=1, keepdims=True)

        def misfit(sharpness: float) -> float:
            chances = _softmax(sharpness * behind)
            return float((chances**2).sum() - 2 * chances[np.arange(len(own)), own].sum())

        sharpness = min(np.geomspace(1, 300, 12) / (-behind.mean() or 1), key=misfit)
        slopes = np.zeros((class_count, points.shape[1]))
        intercepts = np.full(class_count, -LARGEST)
        slopes[seen], intercepts[seen] = (sharpness * part for part in rule)
        bound = np.full(points.shape[1], LARGEST)
        return cls(-bound, bound, slopes, intercepts)

    def clipped(self, points: np.ndarray) -> np.ndarray:
        return points.clip(self.low, self.high)

    def scores(self, points: np.ndarray) -> np.ndarray:
        return np.einsum("ij,kj->ik", self.clipped(points), self.slopes) + self.intercepts

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        return _softmax(self.scores(points))

    def margins(self, points: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """How far inside its class's nearest boundary each point is; negative if outside."""
        scores, rows = self.scores(points), np.arange(len(points))
        steepness = np.linalg.norm(self.slopes[:, None] - self.slopes, axis=2)
        margins = (scores[rows, classes, None] - scores) / np.maximum(steepness[classes], 1e-12)
        margins[rows, classes] = LARGEST
        return margins.min(axis=1)

    def directions(self) -> np.ndarray:
        """Unit vectors, at right angles, along which the classes' scores differ."""
        apart = self.slopes - self.slopes.mean(axis=0)
        return np.linalg.svd(apart, full_matrices=False)[2][: max(len(apart) - 1, 1)]


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class Prediction(NamedTuple):
    """Each point's class, the blend's chance of it, and its margin to the nearest boundary.

    `votes` is each class's share among other meters, and `twins` the studied row that a point
    equals, or -1.
    """

    classes: np.ndarray
    chances: np.ndarray
    margins: np.ndarray
    votes: np.ndarray
    twins: np.ndarray


@dataclass(frozen=True, eq=False)
class Classifier:
    """The studied meters' `points` and `classes` (0..K-1), and what was learnt from them.

    `agreement` is the share of them that get their own class when they are held out.
    `learn` is how the linear model was fitted; it is not stored.
    """

    points: np.ndarray
    classes: np.ndarray
    linear: LinearModel
    linear_share: float
    agreement: float
    learn: Callable[[np.ndarray, np.ndarray, int], LinearModel] = LinearModel.of_centres

    @classmethod
    def fit(cls, points: np.ndarray, classes: np.ndarray, seed: int) -> Classifier:
        count, class_count = len(classes), classes.max() + 1
        # Dealing the meters out class by class puts a small class in every fold.
        folds = np.empty(count, int)
        shuffled = np.random.default_rng(seed).permutation(count)
        folds[np.lexsort((shuffled, classes))] = np.arange(count) % FOLDS

        centres = LinearModel.of_centres(points, classes, class_count)
        is_centred = (centres.scores(points).argmax(axis=1) == classes).mean() >= CENTRED
        fits = [LinearModel.of_centres] + [LinearModel.fit] * (not is_centred)
        votes = np.zeros((count, class_count))
        linear = {fit: votes.copy() for fit in fits}
        for out in (folds == fold for fold in np.unique(folds)):
            distances, rows = nearest(points[~out], points[out], NEIGHBOURS)
            votes[out] = _votes(distances, classes[~out][rows], class_count)
            for fit in fits:
                model = fit(points[~out], classes[~out], class_count)
                linear[fit][out] = model.probabilities(points[out])
        blends = {
            (fit, share): share * linear[fit] + (1 - share) * votes
            for fit, share in product(linear, [1.0] if is_centred else BLENDS)
        }
        truth = np.eye(class_count)[classes]
        fit, share = min(blends, key=lambda choice: ((blends[choice] - truth) ** 2).sum())
        agreement = float((blends[fit, share].argmax(axis=1) == classes).mean())
        return cls(points, classes, fit(points, classes, class_count), share, agreement, fit)

    def relearnt(self, rows: np.ndarray, classes: np.ndarray) -> Classifier:
        """The same kind of classifier, from other `classes` of some of the studied rows."""
        points = self.points[rows]
        linear = self.learn(points, classes, classes.max() + 1)
        return replace(self, points=points, classes=classes, linear=linear)

    def predict(self, points: np.ndarray, without: np.ndarray | None = None) -> Prediction:
        """A studied point keeps the study's class. `without` is a row to hide from each."""
        distances, rows = nearest(self.points, points, NEIGHBOURS + 1)
        twins = np.where(has_twin(distances[:, :NEIGHBOURS]), rows[:, 0], -1)
        own = twins if without is None else without
        others = np.argsort(rows == own[:, None], axis=1, kind="stable")[:, :NEIGHBOURS]
        distances, rows = (np.take_along_axis(each, others, axis=1) for each in (distances, rows))
        votes = _votes(distances, self.classes[rows], len(self.linear.intercepts))
        blend = self.linear_share * self.linear.probabilities(points)
        blend += (1 - self.linear_share) * votes
        classes = np.where(twins < 0, blend.argmax(axis=1), self.classes[twins])
        margins = self.linear.margins(points, classes)
        return Prediction(classes, blend.max(axis=1), margins, votes, twins)
