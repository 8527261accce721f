"""The reducers that are projections: none, PCA and kernel PCA."""

from collections.abc import Callable

import numpy as np

from load_archetypes.errors import DegenerateError
from load_archetypes.recipes.components import (
    components_by_profile_likelihood,
    components_by_variance,
    principal_components,
)

KERNEL_ROWS = 5000

_COMPONENT_RULES: dict[str, Callable[[np.ndarray], int]] = {
    "two": lambda variances: 2,
    "variance": components_by_variance,
    "profile_likelihood": components_by_profile_likelihood,
}


def unreduced(points: np.ndarray, seed: int) -> np.ndarray:
    """The scaled features themselves."""
    return points


def pca(points: np.ndarray, seed: int, *, components: str, whiten: bool) -> np.ndarray:
    """The leading principal components: two, or as many as the named rule keeps."""
    scores, variances = principal_components(points)
    # Whitening would blow an axis that holds only rounding up to the size of the others.
    rank = int((variances > 1e-13 * variances[0]).sum())
    kept = min(_COMPONENT_RULES[components](variances), rank)
    return scores[:, :kept] / (np.sqrt(variances[:kept]) if whiten else 1)


def kernel_pca(points: np.ndarray, seed: int, *, kernel: str, gamma: float) -> np.ndarray:
    """Two kernel components. `gamma` is in units of one over the rows' total variance.

    The kernel matrix is quadratic, so above `KERNEL_ROWS` a seeded sample gives the axes.
    """
    from sklearn.decomposition import KernelPCA

    unit = (points - points.mean(axis=0)) / np.sqrt(points.var(axis=0).sum())
    model = KernelPCA(2, kernel=kernel, gamma=gamma, random_state=seed % 2**32)
    try:
        if len(unit) <= KERNEL_ROWS:
            return model.fit_transform(unit)
        model.fit(np.random.default_rng(seed).choice(unit, KERNEL_ROWS, replace=False))
    except (ValueError, RuntimeError) as error:
        raise DegenerateError("the kernel matrix has no two sound components") from error
    blocks = range(0, len(unit), KERNEL_ROWS)
    return np.vstack([model.transform(unit[start : start + KERNEL_ROWS]) for start in blocks])
