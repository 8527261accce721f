"""Principal components, and two rules for how many to keep."""

import numpy as np


def principal_components(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' scores on every principal axis, and the axes' variances, largest first.

    Signs follow scikit-learn: each axis's largest loading is positive.
    """
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / (len(points) - 1))
    count = min(points.shape)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    return centred @ axes, np.maximum(variances, 0)


def components_by_variance(variances: np.ndarray, share: float = 0.9) -> int:
    """The fewest leading components whose `variances` add up to `share` of the total."""
    cumulative = np.cumsum(np.sort(np.asarray(variances, np.float64))[::-1])
    return int(np.argmax(cumulative >= share * cumulative[-1] * (1 - 1e-12))) + 1


def components_by_profile_likelihood(variances: np.ndarray) -> int:
    """The elbow of a scree plot, by Zhu and Ghodsi (2006).

    The leading q values and the rest are modelled as two normal samples with one pooled variance
    (divisor p - 2; p - 1 when q = p and there is one sample); the most likely q is returned.
    """
    values = np.sort(np.asarray(variances, np.float64))[::-1]
    count = len(values)
    if count < 3:
        return count
    likelihoods = []
    for kept in range(1, count + 1):
        groups = [group for group in (values[:kept], values[kept:]) if len(group)]
        freedom = count - len(groups)
        pooled = sum(group.var() * len(group) for group in groups) / freedom
        likelihoods.append(-(count * np.log(pooled) + freedom) / 2 if pooled > 0 else np.inf)
    return int(np.argmax(likelihoods)) + 1
