"""Is there a thinly populated region between two clusters?

One half of the rows chooses a line between the clusters and three equal windows on it: one on each
cluster and one in the valley between. The other half is counted into them. On a continuum the
valley holds at least as many rows as the emptier end, so a binomial test of those two counts says
how surprising a thin valley is.

A bent continuum also looks thin in the middle when it is flattened onto one line. So the test runs
twice: on the whole clusters, and on only their rows around the place where they come closest, where
any continuum is nearly straight. A gap must show in both, unless the close-up alone is
emphatic: no line parts two interlocking clusters as wholes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist, pdist
from scipy.special import bdtr, expit

from load_archetypes.support.centres import centroids
from load_archetypes.validation.use import Fold

# Windows, as shares of the distance between the two centres.
WIDTHS, VALLEYS = (
    grid.ravel() for grid in np.meshgrid(np.linspace(0.2, 0.6, 5), np.linspace(0.25, 0.75, 11))
)
WINDOW_SOFTNESS = 0.04

# The close-up keeps this share of each cluster's training rows, and at least this many.
CLOSE_UP_SHARE = 0.2
CLOSE_UP_ROWS = 20
# Its level is this many times higher when it only confirms, and as much lower when it is alone.
CLOSE_UP_ALLOWANCE = 5
CONTACT_NEIGHBOURS = 3
CONTACT_CANDIDATES = 300

# The valley may be at most this full, and this share of each cluster must lie on its own side.
FULLEST_VALLEY = 0.5
LEAST_ON_OWN_SIDE = 0.9

Halving = Sequence[Fold]


@dataclass(frozen=True)
class Valley:
    """What the counts along one line show.

    `depth` is the valley's count over the emptier end's (0 is empty, 1 or more is no valley).
    `on_own_side` is the share of the worse cluster that lies on its own side of the valley.
    """

    p_value: float
    depth: float
    on_own_side: float

    @property
    def is_clear(self) -> bool:
        return self.depth <= FULLEST_VALLEY and self.on_own_side >= LEAST_ON_OWN_SIDE


@dataclass(frozen=True)
class Gap:
    """The evidence for a gap between two clusters: as wholes, and where they come closest."""

    whole: Valley
    close_up: Valley

    @property
    def p_value(self) -> float:
        """The lowest level at which this counts as a gap; 1 if no valley is clear."""
        whole, close_up = self.whole, self.close_up
        confirmed = max(whole.p_value, close_up.p_value / CLOSE_UP_ALLOWANCE)
        alone = close_up.p_value * CLOSE_UP_ALLOWANCE
        # With enough rows even a slight bend is significant, so the close-up must be deep too.
        both_clear = whole.is_clear and close_up.depth <= FULLEST_VALLEY
        return min(confirmed if both_clear else 1.0, alone if close_up.is_clear else 1.0)


def standardise(space: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    """Columns on one scale, their own or that of `like`, so that their units play no part."""
    like = space if like is None else like
    centre = np.median(like, axis=0)
    # The mean absolute deviation sees a minority, unlike a quartile range, and squares no outlier.
    spread = np.abs(like - centre).mean(axis=0)
    return (space - centre) / np.where(spread > 0, spread, 1)


def gap_between(space: np.ndarray, halvings: Sequence[Halving], a: int, b: int) -> Gap:
    """Test for a gap between clusters `a` and `b` in a standardised space.

    Each halving is two folds with the halves swapped, whose counts are added; the p-values are
    medians over the halvings. If the first two show no sign of a gap, the rest are skipped.
    """
    whole = np.zeros((len(halvings), 7))
    close_up = np.zeros_like(whole)
    for number, folds in enumerate(halvings):
        if number == 2 and min(_valley(whole[:2]).depth, _valley(close_up[:2]).depth) >= 1:
            return Gap(_valley(whole[:2]), _valley(close_up[:2]))
        for fold in folds:
            train = [space[fold.train[fold.train_labels == side]] for side in (a, b)]
            test = [space[fold.test[fold.test_labels == side]] for side in (a, b)]
            if min(map(len, train)) < 2:
                continue
            counts = _count(train, test)
            whole[number] += counts
            if max(map(len, train)) > CLOSE_UP_ROWS:
                counts = _count(*_close_up(train, test))
            close_up[number] += counts
    return Gap(_valley(whole), _valley(close_up))


def closest_pairs(space: np.ndarray, labels: np.ndarray) -> list[tuple[int, int]]:
    """Every pair of clusters, those first whose centres are closest: the likeliest to touch."""
    pairs = list(combinations(range(labels.max() + 1), 2))
    return [pairs[number] for number in pdist(centroids(space, labels)).argsort()]


def gap_positions(space: np.ndarray, labels: np.ndarray, a: int, b: int) -> np.ndarray:
    """The members of `a` and `b`, in row order, on the line from a's centre (0) to b's (1)."""
    space = standardise(space)
    direction, origin = _line(space[labels == a], space[labels == b])
    return space[(labels == a) | (labels == b)] @ direction - origin


def _valley(counts: np.ndarray) -> Valley:
    """From `_count`'s figures, a row for each halving."""
    valleys, ends = counts[:, 1], np.minimum(counts[:, 0], counts[:, 2])
    end_a, valley, end_b, own_a, own_b, rows_a, rows_b = counts.sum(axis=0)
    return Valley(
        p_value=float(np.median(bdtr(valleys, (valleys + ends).astype(int), 0.5))),
        depth=float(valley / min(end_a, end_b)) if min(end_a, end_b) else 1.0,
        on_own_side=float(min(own_a / max(rows_a, 1), own_b / max(rows_b, 1))),
    )


def _middle(values: np.ndarray) -> np.ndarray:
    # np.median's checks cost several times more than this on such small arrays.
    return np.partition(values, len(values) // 2, axis=0)[len(values) // 2]


def _line(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, float]:
    """Fisher's discriminant, shrunk, as (direction, origin) that put the centres at 0 and 1."""
    centres, residuals = [], []
    for rows in (a, b):
        # Wild rows would set the direction on their own.
        distances = np.square(rows - _middle(rows)).sum(axis=1)
        ordinary = rows[distances <= 16 * _middle(distances)]
        centres.append(ordinary.mean(axis=0))
        residuals.append(ordinary - centres[-1])
    pooled = np.concatenate(residuals)
    count, columns = pooled.shape
    covariance = pooled.T @ pooled / count
    variances = np.diag(covariance)
    shrinkage = max(0.05, columns / (columns + count))
    target = np.diag(variances + 1e-3 * variances.mean() + 1e-12)
    shrunk = (1 - shrinkage) * covariance + shrinkage * target
    direction = np.linalg.solve(shrunk, centres[1] - centres[0])
    start, end = _middle(a @ direction), _middle(b @ direction)
    length = end - start if end > start else np.inf
    return direction / length, float(start / length)


def _windows(positions: np.ndarray) -> np.ndarray:
    """The (low, high) edges of the three windows that show the training rows' valley best."""
    valley = VALLEYS - WIDTHS / 2
    # An end window moves outward where it would overlap the valley.
    lows = np.stack(
        [
            np.minimum(-WIDTHS / 2, valley - WIDTHS),
            valley,
            np.maximum(1 - WIDTHS / 2, valley + WIDTHS),
        ]
    )
    edges = np.stack([lows, lows + WIDTHS])
    # Soft edges keep the choice from chasing single rows.
    grid = np.linspace(-1, 2, 61)
    below = expit((grid[:, None] - positions) / WINDOW_SOFTNESS).sum(axis=1)
    low, high = np.interp(edges, grid, below)
    end_a, middle, end_b = high - low
    end = np.minimum(end_a, end_b)
    return edges[:, :, np.argmax((end - middle) / np.sqrt(end + middle + 1))]


def _count(train: list[np.ndarray], test: list[np.ndarray]) -> np.ndarray:
    """Held-out rows in the three windows, on their own side of the valley, and in each cluster."""
    direction, origin = _line(*train)
    low, high = _windows(np.concatenate(train) @ direction - origin)
    a, b = (rows @ direction - origin for rows in test)
    both = np.concatenate([a, b])[:, None]
    inside = ((both >= low) & (both < high)).sum(axis=0)
    divide = (low[1] + high[1]) / 2
    return np.array([*inside, (a < divide).sum(), (b >= divide).sum(), len(a), len(b)])


def _close_up(
    train: list[np.ndarray], test: list[np.ndarray]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The rows of both halves around the densest contact that the training half shows."""
    contact = _contact(*train)
    near_train, near_test = [], []
    for train_rows, test_rows in zip(train, test, strict=True):
        distances = np.square(train_rows - contact).sum(axis=1)
        count = max(CLOSE_UP_ROWS, round(CLOSE_UP_SHARE * len(train_rows)))
        reach = np.partition(distances, count - 1)[count - 1] if count < len(distances) else np.inf
        near_train.append(train_rows[distances <= reach])
        near_test.append(test_rows[np.square(test_rows - contact).sum(axis=1) <= reach])
    return near_train, near_test


def _contact(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The point between two clusters at which several rows of each are closest together."""
    # Thinning very large clusters evenly keeps the cost from growing with the square of the rows.
    a, b = (rows[:: len(rows) // CONTACT_CANDIDATES + 1] for rows in (a, b))
    distances = cdist(a, b, "sqeuclidean")
    few = min(CONTACT_NEIGHBOURS, len(a), len(b))
    reach_a = np.partition(distances, few - 1, axis=1)[:, few - 1]
    reach_b = np.partition(distances, few - 1, axis=0)[few - 1]
    i, j = np.unravel_index((reach_a[:, None] + reach_b + distances).argmin(), distances.shape)
    return (
        a[distances[:, j].argsort()[:few]].mean(axis=0)
        + b[distances[i].argsort()[:few]].mean(axis=0)
    ) / 2
