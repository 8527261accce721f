"""Fit a whole pipeline again on random halves of the rows, and compare what comes back."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from load_archetypes.support.centres import likeliest_centre_rule
from load_archetypes.support.neighbours import nearest_others
from load_archetypes.validation.gap import Gap, Halving, closest_pairs, gap_between, standardise
from load_archetypes.validation.lasting import Twice, agreement, use
from load_archetypes.validation.neighbours import (
    label_by_centroid,
    label_by_discriminant,
    label_by_neighbours,
)
from load_archetypes.validation.resampling import best_jaccard, pair_agreement
from load_archetypes.validation.use import Fold
from load_archetypes.validation.verdict import Evidence, is_close_call

OTHER_SEEDS = 2  # further fits on all rows, for the agreement between seeds
MOST_ROUNDS = 6
LABELLERS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "centroid": label_by_centroid,
    "head_start": partial(label_by_centroid, rule_of=likeliest_centre_rule),
    "discriminant": label_by_discriminant,
    "nearest": partial(label_by_neighbours, neighbours=1),
}

Split = tuple[np.ndarray, np.ndarray]
"""Row numbers to train on, and row numbers held out."""

Folds = list[Fold | None]
"""One pipeline's refits on `half_splits`; None where that half could not be clustered."""

RefitRound = Callable[[list[int], list[tuple[Split, int]]], list[Folds]]
"""Refit the pipelines with these numbers on each split, with that split's seed."""


def half_splits(originals: np.ndarray, halvings: int, seed: int) -> list[Split]:
    """Two splits for each random halving, the second with the halves swapped.

    Each row goes with its original (see `first_copies`): one whose copy was learnt from is not
    held out.
    """
    rng = np.random.default_rng([seed, len(originals)])
    splits: list[Split] = []
    for _ in range(halvings):
        order = rng.permutation(len(originals))
        different = order[originals[order] == order]
        in_first = np.isin(originals[order], np.array_split(different, 2)[0])
        a, b = order[in_first], order[~in_first]
        splits += [(a, b), (b, a)]
    return splits


def refit_halves(
    refit: RefitRound, originals: np.ndarray, is_cheap: Sequence[bool], halvings: int, seed: int
) -> list[Folds]:
    """Each pipeline's folds, in rounds of `halvings`. Of copies, they list only the original.

    A pipeline is fitted on copies too, as it was on the whole table. But five copies of one row are
    one piece of evidence, and counted as five they would turn any thin patch into a gap.

    Near the threshold, one round would leave the verdict to the seed. So pipelines that are cheap
    to refit go on until their prediction strength is clearly on one side of it.
    """
    if not originals.any():  # every row is a copy of the first, so there are no halves
        return [[None, None] for _ in is_cheap]
    splits = half_splits(originals, MOST_ROUNDS * halvings, seed)
    seeds = np.random.default_rng(seed).integers(2**31, size=len(splits)).tolist()
    halves = list(zip(splits, seeds, strict=True))
    folds: list[Folds] = [[] for _ in is_cheap]
    unsettled = list(range(len(folds)))
    for first in range(0, len(halves), 2 * halvings):
        if not unsettled:
            break
        further = refit(unsettled, halves[first : first + 2 * halvings])
        for number, more in zip(unsettled, further, strict=True):
            folds[number] += [fold and _without_copies(fold, originals) for fold in more]
        unsettled = [
            n for n in unsettled if is_cheap[n] and is_close_call(strength_by_halving(folds[n]))
        ]
    return folds


def carried_fold(
    geometry: np.ndarray,
    split: Split,
    labels: np.ndarray,
    again: Sequence[np.ndarray] = (),
    labeller: str | None = None,
) -> Fold:
    """The fold in which the training half's `labels` are carried over to the other half.

    They are carried to each further measurement of the table in `again` too. `labeller` is a key
    of `LABELLERS`, if one is known to follow the clusters' boundaries.
    """
    train, test = split
    label = LABELLERS[labeller] if labeller else carry_over
    carried = label(geometry[train], labels, np.vstack([geometry[test], *again]))
    others = carried[len(test) :].reshape(len(again), len(geometry))
    return Fold(train, labels, test, carried[: len(test)], tuple(others))


def carry_over(train_points: np.ndarray, labels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Label `points` by centroids or by neighbours, whichever suits the training clusters better.

    Neighbours blur a straight cut in many dimensions, and centroids cannot follow a curved one.
    Either fault would be blamed on the clustering.
    """
    by_centroid = np.mean(label_by_centroid(train_points, labels, train_points) == labels)
    if by_centroid < 1:
        others = labels[nearest_others(train_points, 5)[0]]
        by_neighbours = np.mean((others == labels[:, None]).mean(axis=1) > 0.5)
        if by_neighbours > by_centroid:
            return label_by_neighbours(train_points, labels, points)
    return label_by_centroid(train_points, labels, points)


def refit_prediction_strength(folds: Sequence[Fold | None]) -> float:
    """The mean `pair_agreement` of each half's own clusters with the other half's labels for it."""
    return float(strength_by_halving(folds).mean())


def strength_by_halving(folds: Sequence[Fold | None]) -> np.ndarray:
    """Each halving's prediction strength, as the mean of its two directions."""
    strengths = [
        pair_agreement(own.train_labels, other.test_labels) if own and other else 0.0
        for first, second in zip(folds[::2], folds[1::2], strict=True)
        for own, other in ((first, second), (second, first))
    ]
    return np.reshape(strengths, (-1, 2)).mean(axis=1)


def weigh_refits(
    space: np.ndarray,
    labels: np.ndarray,
    folds: Sequence[Fold | None],
    level: float,
    outcomes: Twice | None = None,
    halvings: int | None = None,
    brief: bool = False,
) -> Evidence:
    """The evidence about `labels` (0..K-1) from refits on `half_splits`.

    A fold is None where that half could not be clustered, which counts as a failure to repeat.
    Gaps are sought in `space`, which should be continuous and neither embedded nor ranked.
    With the `outcomes` of two measurements, the folds must have labelled both. Only the first
    `halvings` count for that, so that every pipeline is judged on the same rows.
    With `brief`, two clusters that are already joined through others are not tested for a gap.
    """
    k = int(labels.max()) + 1
    stabilities = [_jaccards(labels, fold) if fold else np.zeros(k) for fold in folds]
    renamed = [fold and _renamed(fold, labels) for fold in folds]
    first = slice(halvings and 2 * halvings)
    pairs = [list(filter(None, pair)) for pair in zip(renamed[::2], renamed[1::2], strict=True)]
    return Evidence(
        sizes=np.bincount(labels),
        prediction_strength=refit_prediction_strength(folds),
        stability=np.mean(stabilities, axis=0),
        gaps=_gaps(standardise(space), pairs, labels, level if brief else 1),
        level=level,
        agreement=outcomes and agreement(renamed[first], k),
        use=outcomes and use(outcomes, folds[first]),
    )


def _without_copies(fold: Fold, originals: np.ndarray) -> Fold:
    train, test = (originals[rows] == rows for rows in (fold.train, fold.test))
    return Fold(
        fold.train[train],
        fold.train_labels[train],
        fold.test[test],
        fold.test_labels[test],
        fold.again,
    )


def _gaps(
    space: np.ndarray, halvings: Sequence[Halving], labels: np.ndarray, joined_above: float
) -> dict[tuple[int, int], Gap]:
    groups, gaps = np.arange(labels.max() + 1), {}
    for a, b in closest_pairs(space, labels):
        if groups[a] != groups[b]:
            gaps[a, b] = gap_between(space, halvings, a, b)
            if gaps[a, b].p_value > joined_above:
                groups[groups == groups[b]] = groups[a]
    return dict(sorted(gaps.items()))


def _jaccards(labels: np.ndarray, fold: Fold) -> np.ndarray:
    rows = np.concatenate([fold.train, fold.test])
    return best_jaccard(labels[rows], np.concatenate([fold.train_labels, fold.test_labels]))


def _renamed(fold: Fold, labels: np.ndarray) -> Fold:
    """The fold with each refitted cluster numbered as the one it matches.

    A spare one joins the cluster that it overlaps most: dropping its rows could empty a valley.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and no search needs it

    shared = np.zeros(
        (
            np.concatenate([fold.train_labels, fold.test_labels, *fold.again]).max() + 1,
            labels.max() + 1,
        )
    )
    np.add.at(shared, (fold.train_labels, labels[fold.train]), 1)
    refitted, matched = linear_sum_assignment(shared, maximize=True)
    names = shared.argmax(axis=1)
    names[refitted] = matched
    return fold.renamed(names)
