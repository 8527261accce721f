"""DBSCAN (Ester, Kriegel, Sander and Xu, 1996), its radius set from the k-distance elbow."""

import numpy as np

from load_archetypes.errors import DegenerateError
from load_archetypes.support.compiled import kernel
from load_archetypes.support.neighbours import nearest_others

# The curve's top is cut here, or one wild meter would put the elbow beside itself.
_ELBOW_QUANTILE = 0.99


def dbscan(
    points: np.ndarray, k: None, seed: int, *, radius: float, min_samples: int
) -> np.ndarray:
    """Labels, -1 for noise. `radius` is a multiple of the elbow, so it suits any scale or size."""
    if len(points) < min_samples:
        raise DegenerateError(f"DBSCAN needs {min_samples} meters and has {len(points)}")
    distances = nearest_others(points, min_samples - 1)[1][:, -1]
    # The elbow is one of the distances, and rounding must not put that pair outside it.
    reach = radius * k_distance_elbow(distances) * (1 + 1e-9)
    count, rows = len(points), np.ascontiguousarray(points, np.float64)
    labels, stack = np.full(count, -1), np.empty(count + 1, np.int64)
    _expand(rows, distances <= reach, reach**2, labels, stack, np.arange(count))
    return labels


def k_distance_elbow(distances: np.ndarray) -> float:
    """The radius at which the sorted k-distance curve lies farthest below its chord.

    A row's k-distance is the radius that holds `min_samples` rows, itself included.
    """
    curve = np.sort(distances)[: int(_ELBOW_QUANTILE * len(distances))]
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    # Sought in the upper half: copies of rows bend the curve at zero, where all else is noise.
    half = len(curve) // 2
    return float(curve[half + np.argmax(sag[half:])])


@kernel(fastmath={"reassoc", "contract"})
def _expand(
    points: np.ndarray,
    is_core: np.ndarray,
    squared_reach: float,
    labels: np.ndarray,
    stack: np.ndarray,
    unclaimed: np.ndarray,
) -> None:
    """Grow clusters from core rows, measuring only the rows that no cluster has yet claimed.

    scikit-learn keeps every row's neighbours: gigabytes for 20,000 rows at a wide radius.
    """
    count, width = points.shape
    left, label = count, 0
    for first in range(count):
        if labels[first] >= 0 or not is_core[first]:
            continue
        stack[0], depth = first, 1
        while depth:
            depth -= 1
            core, still = stack[depth], 0
            for position in range(left):
                i, square = unclaimed[position], 0.0
                for j in range(width):
                    apart = points[i, j] - points[core, j]
                    square += apart * apart
                if square > squared_reach:
                    unclaimed[still] = i
                    still += 1
                    continue
                labels[i] = label
                if is_core[i]:
                    stack[depth] = i
                    depth += 1
            left = still
        label += 1
