"""Learn what the luck of the days does to a label, from stretches of the study's own window.

The studied meters are labelled on halves, quarters and shorter stretches. Each length is a level,
which holds how often two of its stretches agree, and how far a meter strays between one stretch and
the rest of the window.

Boundaries settle where the studied meters happen to be few, so those meters keep their labels more
often than new ones will. Agreement is therefore counted under refits that did not see the meter.

The whole window has no other days, so its level pools two stand-ins. Alternate blocks of days span
it, but miss the slow wandering of habits. The two halves show that, and their luck is shrunk to
that of twice as many days. Alternate single days are so alike that they count only if a window is
too short for halves.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from load_archetypes.archetypes.assign.atypical import limit_of
from load_archetypes.archetypes.assign.chance import Chance, drift, firmness_of, signs_of
from load_archetypes.archetypes.assign.sighting import Sighting, Viewpoint
from load_archetypes.features.days import divide, whole_days
from load_archetypes.features.window import MIN_WINDOW_DAYS, Window

if TYPE_CHECKING:
    from load_archetypes.archetypes.assign.classifier import Classifier
    from load_archetypes.support.workers import Workers
    from load_archetypes.validation.use import Fold

STRETCHES = 4  # of each length, at most
DAYS_FOR_WEEKLY_BLOCKS = 28
SIGNS = 3  # of a firm label: its margin, that over its wobble, and its neighbours' votes
FALSE_ALARMS = 0.025  # of unchanged meters, which move and are called changed
ORDINARY_STRAYING = 0.75  # a move is never a change if a quarter of all meters stray as far

Remoteness = Callable[[Sighting], np.ndarray]


def stretches_of(window: Window) -> list[list[np.ndarray]]:
    """For each level, shortest first, sets of days (bool[days]) that share no day."""
    day, count = np.arange(window.days), window.days
    lengths = {count // 2, count // 4, count // 12, MIN_WINDOW_DAYS}
    levels = []
    for length in sorted(n for n in lengths if MIN_WINDOW_DAYS <= n <= count // 2):
        slots = min(STRETCHES, count // length)
        firsts = ((2 * np.arange(slots) + 1) * count // slots - length) // 2
        levels.append([(day >= first) & (day < first + length) for first in firsts])
    # Blocks of about a twelfth, in whole weeks, since neighbouring days share their luck.
    block = 1 if count < DAYS_FOR_WEEKLY_BLOCKS else 7 * max(count // 84, 1)
    return [*levels, [day // block % 2 == turn for turn in (0, 1)]]


def learn_chance(
    view: Viewpoint,
    kw: np.ndarray,
    rows: np.ndarray,
    refits: Sequence[Fold],
    remoteness: Remoteness,
    workers: Workers,
) -> Chance:
    """Learn from kW[meters, the study's days, 24] of the studied meters in these `rows`."""
    whole = view.sight(kw, pd.Index(rows), view.window)
    margin = float(np.median(np.abs(whole.prediction.margins))) or 1.0
    wobble = float(np.median(whole.wobbles)) or margin
    blank = Chance(margin, wobble, view.classifier.linear.directions(), *np.empty((7, 0)))
    strangers = [
        (view.classifier.relearnt(fold.train, fold.train_labels), np.isin(rows, fold.test))
        for fold in refits
    ]
    compare = partial(_compare, blank, view, kw, rows, strangers, remoteness)
    compared = list(workers.map(compare, stretches_of(view.window)))
    pools = {each: [each] for each in compared if each}
    if len(compared) > 1 and (blocks := compared[-1]) and (halves := compared[-2]):
        in_weeks = view.window.days >= DAYS_FOR_WEEKLY_BLOCKS
        pools[blocks] = [halves.shrunk(np.sqrt(2))] + [blocks] * in_weeks
    levels = sorted(map(partial(_level, blank), pools, pools.values()), key=lambda level: level[0])
    if not levels:  # no meter has days on both sides of any split, so nothing is known
        count = len(view.classifier.linear.intercepts)
        levels = [(view.window.days, np.zeros(SIGNS + 1 + count), np.eye(count), 0, 0, 0.5, (1, 1))]
    chance = Chance(margin, wobble, blank.directions, *map(np.array, zip(*levels, strict=True)))
    chance.slacks[-1] = 1  # the limits are those of the whole window
    return replace(chance, moves=_moves_as_often_as_stated(chance, whole))


def _compare(
    chance: Chance,
    view: Viewpoint,
    kw: np.ndarray,
    rows: np.ndarray,
    strangers: Sequence[tuple[Classifier, np.ndarray]],
    remoteness: Remoteness,
    sets: list[np.ndarray],
) -> _Comparison | None:
    """None if no meter was read in two of these sets of days.

    `strangers` are refitted classifiers, each with a mark on the meters that it did not see.
    """
    parts = [_sight_on(view, kw, rows, days) for days in sets]
    # A recipe that finds no clusters in half of the meters leaves only the study's own labels.
    labellings = [[part.labelled_by(*each) for part in parts] for each in strangers] or [
        [signs_of(seen).assign(label=seen.classes)[enough] for seen, enough in parts]
    ]
    pairs = pd.concat(
        one.join(other["label"].rename("other"), how="inner")
        for labelling in labellings
        for one, other in permutations(labelling, 2)
    )
    pairs["same"] = pairs["label"] == pairs["other"]
    if pairs.empty:
        return None
    # A meter's pairs are far from independent: together they count as one or two.
    pairs["weight"] = pairs.index.nunique() * len(sets) / 2 / len(pairs)

    # The rest of the window stands for a study, and the stretch for a later period.
    rests = parts[::-1] if len(sets) == 2 else [_sight_on(view, kw, rows, ~d) for d in sets]
    moves, drifts = [], []
    for (before, had), (after, has) in zip(rests, parts, strict=True):
        both, went = had & has, chance.places(view, after) - chance.places(view, before)
        move = signs_of(before).assign(to=after.classes, distance=np.linalg.norm(went, axis=1))
        moves.append(move[both])
        shapes = [(s.features.day_shapes()[both], s.classes[both]) for s in (before, after)]
        drifts.append(drift(*shapes[0], *shapes[1]))
    days = np.median(np.concatenate([seen.days[enough] for seen, enough in parts]))
    count = len(view.classifier.linear.intercepts)
    slack = limit_of(np.vstack([remoteness(seen)[enough] for seen, enough in parts]))
    return _Comparison(float(days), count, pairs, pd.concat(moves), max(drifts), slack)


def _level(chance: Chance, own: _Comparison, pool: list[_Comparison]) -> tuple[Any, ...]:
    """One row of each array, for the days of `own`, with luck as in the `pool`."""
    pairs = pd.concat(each.pairs for each in pool)
    evidence, weights = chance.evidence(pairs, own.class_count), pairs["weight"] / len(pool)
    fitted = _fit_log_odds(evidence, pairs["same"].to_numpy(), weights.to_numpy())

    moves = pd.concat(each.moves for each in pool)
    start, end = moves["class"].to_numpy(), moves["to"].to_numpy()
    counts = 1e-6 * np.eye(own.class_count)
    np.add.at(counts, (start, end), 1)
    strayed = chance.straying(moves["distance"].to_numpy(), moves["wobble"].to_numpy())
    least_change = max(
        np.quantile(strayed * (start != end), 1 - FALSE_ALARMS),
        np.quantile(strayed, ORDINARY_STRAYING),
    )
    return (
        own.days,
        fitted,
        counts / counts.sum(axis=1, keepdims=True),
        least_change,
        max(each.drift for each in pool),
        own.pairs["same"].mean(),
        np.maximum(own.slack, 1),
    )


def _moves_as_often_as_stated(chance: Chance, whole: Sighting) -> np.ndarray:
    """The study's own moves say where meters go, but are too few, as its boundaries suit them.

    Half of the variance behind a move is the study's luck, and half the later stretch's.
    """
    doubts = np.append(1 - chance.agreements[:-1], 1 - chance.confidence(whole).mean())
    wanted = np.sqrt((doubts**2 + doubts[-1] ** 2) / 2)
    stays = np.eye(chance.moves.shape[1])
    leaving = (chance.moves * (1 - stays)).sum(axis=2)
    times = divide(wanted, leaving[:, whole.classes].mean(axis=1))
    times = np.minimum(times[:, None], divide(np.ones_like(leaving), leaving))
    return stays + times[:, :, None] * (chance.moves - stays)


@dataclass(frozen=True, eq=False)
class _Comparison:
    """A level's meters: their `pairs` of stretches, and their `moves` from the rest to each."""

    days: float
    class_count: int
    pairs: pd.DataFrame
    moves: pd.DataFrame
    drift: float
    slack: np.ndarray

    def shrunk(self, times: float) -> _Comparison:
        """As if luck were so many times smaller: it does the same that much nearer a boundary."""
        pairs, moves = self.pairs.copy(), self.moves.copy()
        pairs[["margin", "wobble"]] /= times
        moves[["distance", "wobble"]] /= times
        return replace(self, pairs=pairs, moves=moves)


class _Part(NamedTuple):
    """Meters as some days show them, and which had `enough` of those days."""

    seen: Sighting
    enough: np.ndarray

    def labelled_by(self, classifier: Classifier, chosen: np.ndarray) -> pd.DataFrame:
        """The signs of the `label` that another classifier gives. `class` is still the study's."""
        chosen = chosen & self.enough
        prediction = classifier.predict(self.seen.points[chosen])
        return signs_of(self.seen)[chosen].assign(
            label=prediction.classes, **firmness_of(prediction)
        )


def _sight_on(view: Viewpoint, kw: np.ndarray, rows: np.ndarray, days: np.ndarray) -> _Part:
    first, last = np.flatnonzero(days)[[0, -1]]
    window = replace(
        view.window, first_day=f"{view.window.dates[first]:%Y-%m-%d}", days=int(last - first + 1)
    )
    part = np.where(days[first : last + 1, None], kw[:, first : last + 1], np.nan)
    read = whole_days(part).sum(axis=1)
    enough = read >= max(0.7 * np.median(read), 2)
    return _Part(view.sight(part, pd.Index(rows), window, without=rows), enough)


def _fit_log_odds(evidence: np.ndarray, same: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Logistic regression in which a firmer label is never less sure, and classes differ little."""
    from scipy.optimize import minimize
    from scipy.special import expit

    classes = evidence.shape[1] - SIGNS - 1
    expected = np.array([0, 0.7, 0.7, 0] + [0] * classes)
    precision = np.array([0.1, 0.5, 0.5, 0.5] + [10] * classes)
    signs = np.where(same, 1, -1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        wrong, apart = -signs * (evidence @ weights), weights - expected
        value = counts @ np.logaddexp(0, wrong) + precision @ apart**2 / 2
        return value, precision * apart - (counts * signs * expit(wrong)) @ evidence

    bounds = [(None, None)] + [(0, None)] * SIGNS + [(None, None)] * classes
    return minimize(loss, expected, jac=True, bounds=bounds).x
