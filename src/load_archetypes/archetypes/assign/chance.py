"""What the luck of the days does to a label: how sure it is, and how far a meter may stray."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from load_archetypes.archetypes.assign.sighting import Sighting, Viewpoint

if TYPE_CHECKING:
    from load_archetypes.archetypes.assign.classifier import Prediction

LEAST_WOBBLE = 0.25  # of the usual one: two halves can be alike by luck


@dataclass(frozen=True, eq=False)
class Chance:
    """The arrays from `days` on have a row a level, and are interpolated between the levels.

    `weights` give the log odds that other days agree. `moves[level, from, to]` is the chance of a
    class given that from the rest of the window. `strayings` is the least that counts as a change,
    and `drifts` the most that the classes' mean days moved. `agreements` is what was observed.
    `slacks` widen the limits of remoteness, since a few days look odder than a whole window.
    """

    usual_margin: float
    usual_wobble: float
    directions: np.ndarray
    days: np.ndarray
    weights: np.ndarray
    moves: np.ndarray
    strayings: np.ndarray
    drifts: np.ndarray
    agreements: np.ndarray
    slacks: np.ndarray

    def confidence(self, seen: Sighting) -> np.ndarray:
        """The chance that as many other days of each meter would give it the same class."""
        evidence = self.evidence(signs_of(seen), seen.prediction.votes.shape[1])
        log_odds = (evidence * self.at(seen.days, self.weights)).sum(axis=1)
        return 1 / (1 + np.exp(-log_odds.clip(-30, 30)))

    def places(self, view: Viewpoint, seen: Sighting) -> np.ndarray:
        """The meters' points along only those directions in which the classes differ."""
        clipped = view.classifier.linear.clipped(seen.points)
        return np.einsum("ij,kj->ik", clipped, self.directions)

    def straying(self, distances: np.ndarray, wobbles: np.ndarray) -> np.ndarray:
        """The distances that meters went between two places, for how much they wobbled before.

        Their later wobble does not count, since a change of habit within those days raises it.
        """
        return distances / (wobbles + self.usual_wobble)

    def at(self, days: np.ndarray, by_level: np.ndarray) -> np.ndarray:
        """`by_level`'s values for each of these amounts of days."""
        level = np.interp(np.log(np.maximum(days, 1)), np.log(self.days), range(len(self.days)))
        below, above = by_level[np.floor(level).astype(int)], by_level[np.ceil(level).astype(int)]
        return below + (above - below) * (level % 1).reshape(-1, *[1] * (by_level.ndim - 1))

    def evidence(self, signs: pd.DataFrame, class_count: int) -> np.ndarray:
        """[meters, terms]: a constant, the signs of a firm label, and the class."""
        margins = signs["margin"].to_numpy() / self.usual_margin
        wobbles = signs["wobble"].to_numpy() / self.usual_wobble + LEAST_WOBBLE
        firmness = np.arcsinh([margins / wobbles, margins])
        own = np.eye(class_count)[signs["class"]]
        return np.column_stack([np.ones(len(own)), *firmness, signs["votes"], own])


def firmness_of(prediction: Prediction) -> dict[str, np.ndarray]:
    votes = prediction.votes[np.arange(len(prediction.classes)), prediction.classes]
    return {"margin": prediction.margins, "votes": votes}


def signs_of(seen: Sighting) -> pd.DataFrame:
    own = {"class": seen.classes, "wobble": seen.wobbles}
    return pd.DataFrame(own | firmness_of(seen.prediction))


def drift(
    shapes: np.ndarray, classes: np.ndarray, new_shapes: np.ndarray, new_classes: np.ndarray
) -> float:
    """How far the classes' mean days moved, as a share of mean load, beyond the luck of the draw.

    It is the root mean square over the hours and the new meters.
    """
    squares = 0.0
    for each in np.unique(new_classes):
        old, new = shapes[classes == each], new_shapes[new_classes == each]
        if min(len(old), len(new)) > 1:
            luck = sum(some.var(axis=0, ddof=1).mean() / len(some) for some in (old, new))
            squares += len(new) * (((new.mean(axis=0) - old.mean(axis=0)) ** 2).mean() - 2 * luck)
    return float(np.sqrt(max(squares, 0) / max(len(new_shapes), 1)))
