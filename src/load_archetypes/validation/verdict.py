"""From the evidence about one clustering to a verdict, with its reason in plain words."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from load_archetypes.validation.gap import Gap

Verdict = Literal["distinct", "segments", "unstable", "artefact"]
PASSING = ("distinct", "segments")

LEAST_PREDICTION_STRENGTH = 0.8  # Tibshirani and Walther (2005)
LEAST_STABILITY = 0.75  # Hennig (2007)
GAP_LEVEL = 0.01
# The best of hundreds of clusterings has had hundreds of chances at a thin patch. This level was
# set on simulated populations with no groups; docs/method.md gives its measured false alarms.
GAP_LEVEL_AFTER_SEARCH = 0.001
MEMBERS_FOR_A_GAP = 15  # with fewer, even an empty valley beside a group could be chance


def smallest_real_cluster(rows: int) -> int:
    """A cluster under 5 rows or 0.5% of them, whichever is more, is an artefact."""
    return max(5, math.ceil(rows / 200))


def is_artefact(sizes: np.ndarray) -> bool:
    return bool(sizes.min() < smallest_real_cluster(int(sizes.sum())))


def repeats(prediction_strength: float, weakest_stability: float) -> bool:
    return prediction_strength >= LEAST_PREDICTION_STRENGTH and weakest_stability >= LEAST_STABILITY


def is_close_call(strengths: np.ndarray) -> bool:
    """Whether these halvings' mean strength is within two standard errors of its threshold."""
    if len(strengths) < 2:
        return False
    error = strengths.std(ddof=1) / np.sqrt(len(strengths))
    return bool(abs(strengths.mean() - LEAST_PREDICTION_STRENGTH) < 2 * error)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What resampling showed about clusters 0..K-1.

    `gaps` has every pair, or is empty if they were not tested; a pair is parted by a gap when its
    `p_value` is at most `level`.
    """

    sizes: np.ndarray
    prediction_strength: float
    stability: np.ndarray
    gaps: dict[tuple[int, int], Gap]
    level: float

    @property
    def natural_groups(self) -> np.ndarray:
        """Each cluster's group, from 0, once clusters with no gap between them are joined."""
        touching = np.ones((len(self.sizes), len(self.sizes)), dtype=bool)
        for (a, b), gap in self.gaps.items():
            touching[a, b] = touching[b, a] = gap.p_value > self.level
        return connected_components(touching, directed=False)[1]

    @property
    def stands_apart(self) -> np.ndarray:
        """Which clusters are stable and have a gap to every other. Balance plays no part."""
        groups = self.natural_groups
        real = self.sizes >= smallest_real_cluster(int(self.sizes.sum()))
        return (np.bincount(groups)[groups] == 1) & (self.stability >= LEAST_STABILITY) & real

    @property
    def verdict(self) -> Verdict:
        if is_artefact(self.sizes):
            return "artefact"
        if not repeats(self.prediction_strength, self.stability.min()):
            return "unstable"
        return "distinct" if self.stands_apart.all() else "segments"

    def reason(self, rows: str = "rows") -> str:
        """The verdict's reason, as one sentence without its full stop. Clusters count from 1."""
        k = len(self.sizes)
        come_back = f"The {k} clusters come back when half of the {rows} are left out"
        sentences = {
            "artefact": (
                f"A cluster has fewer than {smallest_real_cluster(int(self.sizes.sum()))} {rows}, "
                "so this isolates oddities rather than finding groups"
            ),
            "unstable": f"Other samples of the {rows} give other clusters ({self._shortfall()})",
            "distinct": f"{come_back}, and few {rows} lie between any two, so they are real groups",
            "segments": f"{come_back}, but {self._why_not_distinct(rows)}",
        }
        apart = [str(cluster + 1) for cluster in np.flatnonzero(self.stands_apart)]
        if self.verdict == "distinct" or not apart:
            return sentences[self.verdict]
        if len(apart) == 1:
            return f"{sentences[self.verdict]}; only cluster {apart[0]} stands apart"
        listed = f"{', '.join(apart[:-1])} and {apart[-1]}"
        return f"{sentences[self.verdict]}; only clusters {listed} stand apart"

    def cluster_table(self) -> pd.DataFrame:
        """A row for each cluster, numbered from 1."""
        return pd.DataFrame(
            {
                "cluster": np.arange(len(self.sizes)) + 1,
                "size": self.sizes,
                "stability": self.stability,
                "natural_group": self.natural_groups + 1,
                "stands_apart": self.stands_apart,
            }
        )

    def gap_table(self) -> pd.DataFrame:
        """A row for each pair of clusters. `bridged` marks a valley that the close-up refuted."""
        rows = [
            (
                *(a + 1, b + 1, gap.p_value, gap.whole.p_value, gap.close_up.p_value),
                *(gap.whole.depth, gap.whole.on_own_side),
                gap.whole.is_clear and gap.whole.p_value <= self.level < gap.p_value,
                gap.p_value <= self.level,
            )
            for (a, b), gap in self.gaps.items()
        ]
        figures = ("p_value", "whole_p_value", "close_up_p_value", "depth", "on_own_side")
        columns = {"cluster_a": int, "cluster_b": int, **dict.fromkeys(figures, float)}
        columns |= {"bridged": bool, "has_gap": bool}
        return pd.DataFrame(rows, columns=list(columns)).astype(columns)

    def _why_not_distinct(self, rows: str) -> str:
        smaller = [self.sizes[[*p]].min() for p, g in self.gaps.items() if g.p_value > self.level]
        if smaller and max(smaller) < MEMBERS_FOR_A_GAP:
            return (
                f"a cluster of under {MEMBERS_FOR_A_GAP} {rows} may be too small to show "
                "whether it is a real group or a slice of a continuum"
            )
        return "at least one boundary has no clear gap, so treat them as slices of a continuum"

    def _shortfall(self) -> str:
        if self.prediction_strength < LEAST_PREDICTION_STRENGTH:
            name, value = "prediction strength", self.prediction_strength
            needed = LEAST_PREDICTION_STRENGTH
        else:
            name, value, needed = "weakest stability", self.stability.min(), LEAST_STABILITY
        # Rounded down, so that a near miss never reads as the threshold itself.
        return f"{name} {math.floor(value * 100) / 100:.2f}, where {needed:.2f} is needed"
