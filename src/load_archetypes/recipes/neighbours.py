"""Exact nearest neighbours, and the distinct rows of a table."""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

_TREE_COLUMNS = 5
_BLOCK_CELLS = 100_000


def nearest_neighbours(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` nearest other rows, nearest first, and the distances to them."""
    search = _by_tree if points.shape[1] <= _TREE_COLUMNS else _by_products
    return search(points, min(count, len(points) - 1))


def distinct_rows(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The different rows, each original row's index among them, and how often each occurs."""
    # Rows sort far quicker as byte strings; adding zero turns -0.0 into 0.0.
    rows = np.ascontiguousarray(points + 0.0)
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, inverse, counts = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    return rows[first], inverse, counts


def _by_tree(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    distances, indices = KDTree(points).query(points, count + 1)
    # A row with copies need not come first in its own list: the copy that did takes its place.
    own = indices == np.arange(len(points))[:, None]
    return np.where(own, indices[:, :1], indices)[:, 1:], distances[:, 1:]


def _by_products(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    centred = points - points.mean(axis=0)
    norms = np.einsum("ij,ij->i", centred, centred)
    # One product gives every |a|² + |b|² - 2 a·b.
    ones = np.ones(len(points))
    left = np.column_stack([-2 * centred, norms, ones])
    right = np.vstack([centred.T, ones, norms])
    indices = np.zeros((len(points), count), np.int64)
    squares = np.full((len(points), count), np.inf)
    step = max(_BLOCK_CELLS // len(points), 64)
    for start in range(0, len(points), step):
        block = left[start : start + step] @ right
        _keep_least(block, start, indices, squares)
    # What is left of the distance between copies is rounding.
    squares[squares < 1e-14 * norms[:, None]] = 0
    return indices, np.sqrt(squares)


@njit(cache=True)
def _keep_least(block: np.ndarray, start: int, indices: np.ndarray, squares: np.ndarray) -> None:
    """Insert each row of `block` into its sorted list; most entries fail the one comparison."""
    last = squares.shape[1] - 1
    for row in range(start, start + len(block)):
        offered, kept, names = block[row - start], squares[row], indices[row]
        offered[row], bar = np.inf, np.inf
        for other in range(len(offered)):
            square = offered[other]
            if square < bar:
                place = last
                while place > 0 and kept[place - 1] > square:
                    kept[place], names[place] = kept[place - 1], names[place - 1]
                    place -= 1
                kept[place], names[place] = square, other
                bar = kept[last]
