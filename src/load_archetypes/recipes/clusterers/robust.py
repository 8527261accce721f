"""k-means that spends no cluster on a few odd rows."""

import numpy as np
from scipy.spatial.distance import cdist

from load_archetypes.recipes.clusterers.kmeans import quick_fits
from load_archetypes.support.centres import PULL, centre_rule, centroids, scores_by, squares_within

# A cluster with this share of the least size, and more than one row, is a kind and no oddity.
WORTH_FILLING = 0.4
_MOST_FITS = 10
_MOST_STEPS = 20
_SETTLED = 0.005  # of the rows, which a further step would move
_SOFT_STEPS = 5


def robust_kmeans(
    points: np.ndarray, k: int, seed: int, *, least: int, trim: float, softness: float
) -> np.ndarray:
    """k-means in which every cluster has at least `least` rows, if there are enough.

    The share `trim` of rows that lie farthest from the mean play no part in the fit, and nor does
    a row that would be a cluster by itself; they join the nearest cluster afterwards. A cluster
    that is only somewhat short takes the rows that it costs least to move. With `softness`, rows
    near a boundary count on both sides of it, so that the centres follow the sample's luck less,
    and larger clusters then get a head start, so that labels last.
    """
    rows = np.arange(len(points))
    if trim:
        oddest_last = np.square(points - points.mean(axis=0)).sum(axis=1).argsort(kind="stable")
        rows = np.sort(oddest_last[: max(len(points) - int(np.ceil(trim * len(points))), k)])
    least = min(least, len(rows) // k)
    fits = quick_fits(points[rows], k, seed)
    for _ in range(_MOST_FITS):
        usual = np.bincount(fits[0])[fits[0]] >= max(2, WORTH_FILLING * least)
        if usual.all() or usual.sum() < k * least:
            break
        rows = rows[usual]
        fits = quick_fits(points[rows], k, seed)
    fitted = points[rows]
    labels = _best_once_filled(fitted, fits, least)
    pull = PULL if softness else 0
    if softness:
        labels = _settled(fitted, _softened(fitted, labels, softness), least, pull)
    everyone = scores_by(centre_rule(fitted, labels, pull), points).argmax(axis=1)
    everyone[rows] = labels
    return everyone


def _best_once_filled(points: np.ndarray, fits: list[np.ndarray], least: int) -> np.ndarray:
    """Filling costs some `fits` more than others. The first that needs none beats all after it."""
    filled = []
    for fit in fits:
        labels = np.unique(fit, return_inverse=True)[1]
        is_short = np.bincount(labels).min() < least
        filled.append(_settled(points, labels, least, pull=0) if is_short else labels)
        if not is_short:
            break
    return min(filled, key=lambda each: squares_within(points, each))


def _softened(points: np.ndarray, labels: np.ndarray, softness: float) -> np.ndarray:
    """Soft k-means from `labels`, at a temperature in units of the median squared distance."""
    centred = points - points.mean(axis=0)
    centres = centroids(centred, labels)
    temperature = softness * np.median(cdist(centred, centres, "sqeuclidean").min(axis=1))
    if temperature <= 0:
        return labels
    for _ in range(_SOFT_STEPS):
        scores = (2 * centres @ centred.T - np.square(centres).sum(axis=1)[:, None]) / temperature
        shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))
        shares /= shares.sum(axis=0)
        centres = shares @ centred / shares.sum(axis=1, keepdims=True)
    soft = shares.argmax(axis=0)
    return soft if np.bincount(soft, minlength=len(shares)).all() else labels


def _settled(points: np.ndarray, labels: np.ndarray, least: int, pull: float) -> np.ndarray:
    """Lloyd's iterations, with each short cluster filled up from those that can spare a row."""
    for _ in range(_MOST_STEPS):
        scores = scores_by(centre_rule(points, labels, pull), points)
        new = scores.argmax(axis=1)
        sizes = np.bincount(new, minlength=scores.shape[1])
        while sizes.min() < least:
            short = sizes.argmin()
            cost = scores[np.arange(len(new)), new] - scores[:, short]
            row = np.where(sizes[new] > least, cost, np.inf).argmin()
            sizes[[new[row], short]] += [-1, 1]
            new[row] = short
        moved, labels = np.mean(new != labels), new
        if moved <= _SETTLED:
            break
    return labels
