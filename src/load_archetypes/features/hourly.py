"""Readings at any step as mean kW by hour of the local wall clock.

Every feature starts here, which is why features mean the same at 5, 15, 30 and 60 minutes.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from load_archetypes.meters.store import Block

HOUR = pd.Timedelta(hours=1)


class WallClock:
    """Where each interval of a regular grid falls among the local days and hours."""

    def __init__(self, starts: pd.DatetimeIndex) -> None:
        wall = starts.tz_localize(None)
        self.dates = pd.date_range(wall.min().normalize(), wall.max().normalize(), freq="D")
        self._intervals_an_hour = HOUR / (starts[1] - starts[0]) if len(starts) > 1 else 1.0
        self._hours = ((wall - self.dates[0]) // HOUR).to_numpy()
        counts = np.bincount(self._hours, minlength=24 * len(self.dates))
        self.hours_covered = np.count_nonzero(counts.reshape(-1, 24), axis=1)
        self._runs = self._regular_runs()

    def _regular_runs(self) -> list[tuple[int, int, int, int]]:
        """(first interval, first hour, hours, intervals an hour) of each evenly divided stretch.

        Clock changes and the window's ends break a year into a handful of these, and each can
        be summed with strided slices, which is several times faster than a group-by.
        """
        firsts = np.flatnonzero(np.diff(self._hours, prepend=-1))
        hours, widths = self._hours[firsts], np.diff(firsts, append=len(self._hours))
        breaks = np.flatnonzero((np.diff(hours) != 1) | (np.diff(widths) != 0)) + 1
        return [
            (firsts[run[0]], hours[run[0]], len(run), widths[run[0]])
            for run in np.split(np.arange(len(firsts)), breaks)
        ]

    def _sum_by_hour(self, values: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(values), 24 * len(self.dates)), dtype=values.dtype)
        for first, hour, hours, width in self._runs:
            for offset in range(width):
                sums[:, hour : hour + hours] += values[
                    :, first + offset : first + hours * width : width
                ]
        return sums

    def hourly_kw(self, kwh: np.ndarray) -> np.ndarray:
        """float32[meters, days, 24]: the mean power of the intervals read in each hour.

        An hour with no reading, like the one that the clock skips, is NaN. The hour that the
        clock repeats is the mean of both.
        """
        missing = np.isnan(kwh)
        energy = kwh.astype(np.float32)
        energy[missing] = 0
        kw = self._sum_by_hour(energy)
        kw *= np.float32(self._intervals_an_hour)
        with np.errstate(invalid="ignore"):
            kw /= self._sum_by_hour((~missing).view(np.uint8))
        return kw.reshape(len(kwh), len(self.dates), 24)


def hourly_days(block: Block) -> tuple[pd.DatetimeIndex, np.ndarray]:
    """The local dates that a block touches, and its kW as float32[meters, days, 24]."""
    clock = WallClock(block.starts)
    return clock.dates, clock.hourly_kw(block.kwh)
