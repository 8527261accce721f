"""Does a grouping hold when the same rows are measured again?

Resampling rows cannot tell a row's nature from the luck of one measurement. Here each refit labels
the rows that it did not learn from twice, once from each of two measurements.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtrc

from load_archetypes.support.centres import centroids
from load_archetypes.validation.indices import encode
from load_archetypes.validation.use import Fold, explained_share, group_means, leave_one_out_share

Twice = tuple[np.ndarray, np.ndarray]
"""Something about every row, from the first measurement and from the second."""


@dataclass(frozen=True, eq=False)
class Agreement:
    """How held-out rows' labels agree between two measurements.

    `kept` is the share with the same label. The others are corrected for chance (Cohen 1960), so
    that 0 is chance and 1 is every row: `lasting` over all clusters, `by_cluster` for each against
    the rest, and `weakest_boundary` for the two clusters that are most often confused.
    `p_value` is the chance that so many rows keep their labels by luck.
    """

    kept: float
    lasting: float
    by_cluster: np.ndarray
    weakest_boundary: float
    p_value: float


@dataclass(frozen=True)
class Use:
    """Shares of the variation in one measurement's outcomes that labels from the other explain.

    `evenly` counts every cluster the same, and `with_half` is what the clusters explain once
    merged to half as many. `ceiling` is the share that repeats at all.
    """

    explained: float
    evenly: float
    with_half: float
    ceiling: float


def agreement(folds: Sequence[Fold | None], k: int) -> Agreement:
    """From folds whose clusters are numbered alike. One that is None agrees only by chance."""
    fitted = [fold for fold in folds if fold]
    if not fitted:
        return Agreement(0.0, 0.0, np.zeros(k), 0.0, 1.0)
    tables = np.array([_table(f.again[0][f.test], f.again[1][f.test], k) for f in fitted])
    # Chance is worked out fold by fold, since the clusters' sizes differ between them.
    rows, firsts, seconds = tables.sum(axis=(1, 2)), tables.sum(axis=2), tables.sum(axis=1)
    chance = firsts[:, :, None] * seconds[:, None] / rows[:, None, None]
    stayed, moved = np.einsum("fii->fi", tables), tables * (1 - np.eye(k))
    share = len(fitted) / len(folds)

    def corrected(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return share * np.where(expected > 0, 1 - seen / np.maximum(expected, 1e-12), 0)

    def crossing(table: np.ndarray) -> np.ndarray:
        total = table.sum(axis=0) * (1 - np.eye(k))
        return total + total.T

    # Chance for a boundary is among the rows that are in its two clusters both times.
    among = stayed[:, :, None] + stayed[:, None] + moved + moved.transpose(0, 2, 1)
    pair_chance = (stayed[:, :, None] + moved) * (stayed[:, None] + moved) / np.maximum(among, 1)
    seen, expected = crossing(tables), crossing(chance)
    lasting = float(corrected(seen.sum(), expected.sum()))
    by_luck = 1 - expected.sum() / 2 / rows.sum()
    everyone = len(fitted[0].train) + len(fitted[0].test)
    keeping = int(everyone * (by_luck + lasting * (1 - by_luck)))
    return Agreement(
        kept=kept_share(folds),
        lasting=lasting,
        by_cluster=corrected(seen.sum(axis=1), expected.sum(axis=1)),
        weakest_boundary=float(corrected(seen, crossing(pair_chance))[np.triu_indices(k, 1)].min()),
        p_value=float(bdtrc(keeping - 1, everyone, by_luck)),
    )


def kept_share(folds: Sequence[Fold | None]) -> float:
    """The share of held-out rows that get the same label from both measurements."""
    same = [(fold.again[0] == fold.again[1])[fold.test] for fold in folds if fold]
    return float(np.concatenate(same).mean()) if same else 0.0


def explained_again(outcomes: Twice, folds: Sequence[Fold | None], evenly: bool = False) -> float:
    """`explained_share` with labels from one measurement and outcomes from the other, both ways.

    A fold that is None explains nothing.
    """
    fitted = [fold for fold in folds if fold]
    shares = [
        explained_share(values, (fold.labelled_by(fold.again[other]) for fold in fitted), evenly)
        for values, other in zip(outcomes, (1, 0), strict=True)
    ]
    return float(np.mean(shares)) * len(fitted) / len(folds)


def use(outcomes: Twice, folds: Sequence[Fold | None]) -> Use:
    """What the folds' clusters explain of other rows, in the other measurement."""
    mean = (outcomes[0] + outcomes[1]) / 2
    halved = [fold and _merged_to_half(mean, fold) for fold in folds]
    return Use(
        explained=explained_again(outcomes, folds),
        evenly=explained_again(outcomes, folds, evenly=True),
        with_half=explained_again(outcomes, halved),
        ceiling=repeating_share(outcomes),
    )


def repeating_share(outcomes: Twice) -> float:
    """The share of the variation that is in both measurements: no grouping explains more."""
    first, second = (values - values.mean(axis=0) for values in outcomes)
    total = np.sqrt(np.square(first).sum() * np.square(second).sum())
    return max(float((first * second).sum() / total), 0.0) if total > 0 else 0.0


def without_refitting(
    points: np.ndarray, labels: np.ndarray, again: Twice, outcomes: Twice
) -> tuple[float, float]:
    """Quick estimates of `explained` and `lasting`, with each row held out of its centroid only."""
    codes, sizes = encode(labels)
    centres, rows = centroids(points, codes), np.arange(len(codes))
    size = sizes[codes, None]
    own = (size * centres[codes] - points) / np.maximum(size - 1, 1)
    found = []
    for measured in again:
        distances = np.square(centres).sum(axis=1) - 2 * measured @ centres.T
        to_own = np.einsum("ij,ij->i", own, own - 2 * measured)
        distances[rows, codes] = np.where(size[:, 0] > 1, to_own, np.inf)
        found.append(distances.argmin(axis=1))
    table = _table(found[0], found[1], len(sizes)) / len(codes)
    by_luck = table.sum(axis=0) @ table.sum(axis=1)
    lasting = (np.trace(table) - by_luck) / (1 - by_luck) if by_luck < 1 - 1e-9 else 0.0
    explained = np.mean(list(map(leave_one_out_share, outcomes, found[::-1])))
    return float(explained), float(lasting)


def _table(first: np.ndarray, second: np.ndarray, k: int) -> np.ndarray:
    return np.bincount(first * k + second, minlength=k * k).reshape(k, k)


def _merged_to_half(values: np.ndarray, fold: Fold) -> Fold:
    """The fold with its clusters joined by Ward's rule, on the training rows' `values`."""
    k = max(fold.train_labels.max(), *(labels.max() for labels in fold.again)) + 1
    sizes = np.bincount(fold.train_labels, minlength=k) + 1e-9
    means, names = group_means(values[fold.train], fold.train_labels, k), np.arange(k)
    for _ in range(k // 2):
        costs = np.square(means[:, None] - means).sum(axis=2) / np.add.outer(1 / sizes, 1 / sizes)
        gone = names != np.arange(k)
        costs[np.eye(k, dtype=bool) | gone | gone[:, None]] = np.inf
        a, b = np.unravel_index(costs.argmin(), costs.shape)
        means[a] = np.average(means[[a, b]], axis=0, weights=sizes[[a, b]])
        sizes[a] += sizes[b]
        names[names == b] = a
    return fold.renamed(names)
