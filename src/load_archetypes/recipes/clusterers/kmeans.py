"""k-means: Lloyd's iterations from greedy k-means++ starts (Arthur and Vassilvitskii, 2007).

This is scikit-learn's algorithm and stopping rule.
"""

import numpy as np
import scipy.linalg  # noqa: F401  (numba calls its BLAS, which must be loaded to be held to one thread)

from load_archetypes.recipes.components import principal_components
from load_archetypes.support.compiled import kernel

_STARTS = 10
_MAX_ITERATIONS = 300
_TOLERANCE = 1e-4
_ROUGH_TOLERANCE = 0.1
_LEADING_AXES = 16
_FEW_ROWS = 300


def kmeans(
    points: np.ndarray, k: int, seed: int, starts: int = _STARTS, tolerance: float = _TOLERANCE
) -> np.ndarray:
    """The labels with the least inertia among `starts` seeded starts."""
    return _fits(points, k, seed, starts, tolerance)[0]


def _fits(
    points: np.ndarray, k: int, seed: int, starts: int = _STARTS, tolerance: float = _TOLERANCE
) -> list[np.ndarray]:
    centred = np.ascontiguousarray(points - points.mean(axis=0), np.float64)
    columns = np.ascontiguousarray(centred.T)
    norms = np.einsum("ij,ij->i", centred, centred)
    draws = np.random.default_rng(seed).random((starts, k, 2 + int(np.log(k))))
    tolerance *= norms.sum() / centred.size
    runs = [_lloyd(centred, columns, _seeded(centred, columns, norms, d), tolerance) for d in draws]
    return [labels for _, labels in sorted(runs, key=lambda run: run[0])]


def quick_fits(points: np.ndarray, k: int, seed: int) -> list[np.ndarray]:
    """The labels from each start that is worth finishing, best first.

    With few rows that is all of them. Otherwise they are compared roughly, on the leading axes.
    """
    if len(points) <= _FEW_ROWS:
        return _fits(points, k, seed)
    leading = principal_components(points, _LEADING_AXES)[0]
    inside = np.eye(k)[kmeans(leading, k, seed, tolerance=_ROUGH_TOLERANCE)]
    centred = np.ascontiguousarray(points - points.mean(axis=0), np.float64)
    centres = inside.T @ centred / np.maximum(inside.sum(axis=0), 1)[:, None]
    tolerance = _TOLERANCE * np.square(centred).mean()
    return [_lloyd(centred, np.ascontiguousarray(centred.T), centres, tolerance)[1]]


def _seeded(
    points: np.ndarray, columns: np.ndarray, norms: np.ndarray, draws: np.ndarray
) -> np.ndarray:
    """Each centre is the best of a few rows drawn in proportion to their squared distance."""
    (count, width), (k, tries) = points.shape, draws.shape
    centres, tried = np.empty((k, width)), np.empty((tries, width))
    scratch = np.empty((tries, count)), np.empty(tries), np.empty(count), np.empty(count)
    _seed(points, columns, norms, draws, centres, tried, *scratch)
    return centres


def _lloyd(
    points: np.ndarray, columns: np.ndarray, centres: np.ndarray, tolerance: float
) -> tuple[float, np.ndarray]:
    """Inertia (less a constant) and labels."""
    count, k = len(points), len(centres)
    labels, least = np.zeros(count, np.int64), np.empty(count)
    scratch = np.empty(count, np.int64), np.zeros(centres.shape), np.zeros(k), np.empty((k, count))
    return _iterate(points, columns, centres, tolerance, labels, least, *scratch), labels


@kernel(fastmath={"reassoc", "nsz"})
def _seed(
    points: np.ndarray,
    columns: np.ndarray,
    norms: np.ndarray,
    draws: np.ndarray,
    centres: np.ndarray,
    tried: np.ndarray,
    squares: np.ndarray,
    tried_norms: np.ndarray,
    nearest: np.ndarray,
    cumulative: np.ndarray,
) -> None:
    count, width = points.shape
    k, tries = draws.shape
    for centre in range(k):
        total = 0.0
        for i in range(count):
            total += nearest[i] if centre else 1.0
            cumulative[i] = total
        for t in range(tries):
            draw, row, last = draws[centre, t if centre else 0] * total, 0, count - 1
            while row < last:
                middle = (row + last) >> 1
                row, last = (middle + 1, last) if cumulative[middle] < draw else (row, middle)
            tried_norms[t] = norms[row]
            for j in range(width):
                tried[t, j] = points[row, j]
        np.dot(tried, columns, squares)
        best, least = 0, np.inf
        for t in range(tries):
            norm, potential = tried_norms[t], 0.0
            for i in range(count):
                square = norms[i] + norm - 2 * squares[t, i]
                square = square if square > 0 else 0.0
                squares[t, i] = square = nearest[i] if centre and nearest[i] < square else square
                potential += square
            if potential < least:
                best, least = t, potential
        for i in range(count):
            nearest[i] = squares[best, i]
        for j in range(width):
            centres[centre, j] = tried[best, j]


@kernel()
def _iterate(
    points: np.ndarray,
    columns: np.ndarray,
    centres: np.ndarray,
    tolerance: float,
    nearest: np.ndarray,
    least: np.ndarray,
    before: np.ndarray,
    sums: np.ndarray,
    sizes: np.ndarray,
    products: np.ndarray,
) -> float:
    """Only rows that change cluster update the sums."""
    count, width = points.shape
    shift = np.inf
    for iteration in range(_MAX_ITERATIONS + 1):
        np.dot(centres, columns, products)
        for i in range(count):
            least[i] = np.inf
        for c in range(len(centres)):
            half_norm = 0.0
            for j in range(width):
                half_norm += centres[c, j] * centres[c, j] / 2
            for i in range(count):
                score, record, holder = half_norm - products[c, i], least[i], nearest[i]
                nearest[i] = c if score < record else holder
                least[i] = score if score < record else record
        if shift <= tolerance or iteration == _MAX_ITERATIONS:
            break
        for i in range(count):
            old, new = before[i] if iteration else -1, nearest[i]
            if old != new:
                before[i] = new
                sizes[new] += 1
                for j in range(width):
                    sums[new, j] += points[i, j]
                if old >= 0:
                    sizes[old] -= 1
                    for j in range(width):
                        sums[old, j] -= points[i, j]
        shift = 0.0
        for c in range(len(centres)):
            if sizes[c]:
                for j in range(width):
                    mean = sums[c, j] / sizes[c]
                    shift += (mean - centres[c, j]) * (mean - centres[c, j])
                    centres[c, j] = mean
    inertia = 0.0
    for i in range(count):
        inertia += least[i]
    return inertia
