"""Gaussian mixture."""

import numpy as np
from sklearn.mixture import GaussianMixture


def gaussian_mixture(points: np.ndarray, k: int, seed: int) -> np.ndarray:
    kind = "full" if points.shape[1] <= 8 else "diag"
    return GaussianMixture(k, covariance_type=kind, random_state=seed).fit_predict(points)
