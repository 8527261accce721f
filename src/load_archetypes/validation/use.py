"""How much of something that matters a grouping explains, on rows that it did not learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Fold:
    """Rows that a grouping was learnt on and rows held out from it, with the labels of both."""

    train: np.ndarray
    train_labels: np.ndarray
    test: np.ndarray
    test_labels: np.ndarray


def group_means(values: np.ndarray, labels: np.ndarray, groups: int) -> np.ndarray:
    """Each group's mean row; an empty group gets the mean of all rows."""
    members = (labels == np.arange(groups)[:, None]).astype(float)
    sizes = members.sum(axis=1, keepdims=True)
    return np.where(sizes > 0, members @ values / np.maximum(sizes, 1), values.mean(axis=0))


def explained_share(values: np.ndarray, folds: Iterable[Fold], evenly: bool = False) -> float:
    """The share of held-out variation in `values` that the groups' training means explain.

    One minus the held-out rows' squared distance from their group's mean, over their squared
    distance from the overall mean. Best is 1; a useless grouping gives about 0, or less.
    With `evenly`, every group counts the same however few its rows.
    """
    residual = total = 0.0
    for fold in folds:
        train, test = values[fold.train], values[fold.test]
        groups = max(fold.train_labels.max(), fold.test_labels.max()) + 1
        means = group_means(train, fold.train_labels, groups)
        overall = means[np.unique(fold.train_labels)].mean(axis=0) if evenly else train.mean(axis=0)
        weights = 1 / np.bincount(fold.test_labels)[fold.test_labels] if evenly else 1
        residual += (weights * np.square(test - means[fold.test_labels]).sum(axis=1)).sum()
        total += (weights * np.square(test - overall).sum(axis=1)).sum()
    return float(1 - residual / total) if total > 0 else 0.0


def leave_one_out_share(values: np.ndarray, labels: np.ndarray) -> float:
    """`explained_share` of fixed labels, with each row held out in turn (in closed form)."""
    rows = len(labels)
    sizes = np.bincount(labels)[labels]
    from_all = np.square(values - values.mean(axis=0)).sum(axis=1) * (rows / (rows - 1)) ** 2
    from_own = np.square(values - group_means(values, labels, labels.max() + 1)[labels]).sum(axis=1)
    residual = np.where(sizes > 1, from_own * (sizes / np.maximum(sizes - 1, 1)) ** 2, from_all)
    return float(1 - residual.sum() / from_all.sum()) if from_all.sum() > 0 else 0.0


def band_fold(
    key: np.ndarray, values: np.ndarray, train: np.ndarray, test: np.ndarray, bands: int
) -> Fold:
    """Group rows into bands of one number, `key`: a simple rule to compare a clustering with.

    The bands hold equal counts or have equal widths, whichever explains `values` better on the
    training rows, so that the rule is not a straw man.
    """
    cuts = np.arange(1, bands) / bands
    low, high = key[train].min(), key[train].max()
    options = [
        np.searchsorted(edges, key)
        for edges in (np.quantile(key[train], cuts), low + cuts * (high - low))
    ]
    labels = max(options, key=lambda option: leave_one_out_share(values[train], option[train]))
    return Fold(train, labels[train], test, labels[test])
