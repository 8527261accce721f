"""Principal components, and two rules for how many to keep."""

import numpy as np


def principal_components(
    points: np.ndarray, count: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows' scores on the leading `count` principal axes (default: all), and their variances.

    Signs follow scikit-learn: each axis's largest loading is positive.
    """
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / (len(points) - 1))
    count = min(count or len(points), *points.shape)
    variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
    return centred @ axes, np.maximum(variances, 0)


def starting_layout(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Where a neighbour embedding starts: the first two principal components, the first of unit
    spread, with a little noise to part equal rows and to lift a single column off its line.
    """
    scores, variances = principal_components(points, 2)
    layout = random.normal(scale=0.01, size=(len(points), 2))
    layout[:, : scores.shape[1]] += scores / np.sqrt(variances[0])
    return layout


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
