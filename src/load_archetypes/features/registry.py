"""Every feature set. A new one is a function of `Days` and an entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from load_archetypes.features import curves, energy
from load_archetypes.features.calendar import SEASONS, WEEKDAYS
from load_archetypes.features.curves import Columns, hour_names
from load_archetypes.features.days import Days
from load_archetypes.features.window import MIN_SEASON_DAYS, Window


@dataclass(frozen=True)
class FeatureSet:
    """One way to describe a meter.

    `parts` compute the columns; sets may share a part, which then runs once.
    `unsupported` gives the columns that a window is too short for, and `needs` says why.
    `gap_in_mean_day` is for sets built on an arg-max or divided by a peak, which show gaps that
    are not in the load: their gaps are sought in the mean day instead.
    `tied_to` is what another window must share for the values to be comparable: its mix of
    seasons; its length as well (extremes and spreads); or its dates of the year too (slopes).
    """

    description: str
    parts: tuple[Callable[[Days], Columns], ...]
    unsupported: Callable[[Window], list[str]] = lambda window: []
    needs: str = ""
    gap_in_mean_day: bool = False
    tied_to: Literal["seasons", "length", "dates"] = "seasons"
    in_chapter: bool = True


def _absent_seasons(window: Window) -> list[str]:
    present = window.seasons if len(window.seasons) > 1 else ()
    return hour_names(season for season in SEASONS if season not in present)


def _absent_seasons_or_everything(window: Window) -> list[str]:
    # Without seasons, `profile` would be `profile_weekly` under another name.
    return _absent_seasons(window) + ([] if len(window.seasons) > 1 else hour_names(WEEKDAYS))


_SEASONS_NEEDED = f"it needs two seasons or more, and {MIN_SEASON_DAYS} days of each"

FEATURE_SETS: dict[str, FeatureSet] = {
    "profile_weekly": FeatureSet(
        "each day's shape, by weekday and hour", (curves.profile_weekly,), gap_in_mean_day=True
    ),
    "profile_seasonal": FeatureSet(
        "each day's shape, by season and hour",
        (curves.profile_seasonal,),
        _absent_seasons,
        _SEASONS_NEEDED,
        gap_in_mean_day=True,
    ),
    "profile": FeatureSet(
        "each day's shape, by weekday and by season",
        (curves.profile_weekly, curves.profile_seasonal),
        _absent_seasons_or_everything,
        _SEASONS_NEEDED,
        gap_in_mean_day=True,
    ),
    "magnitude": FeatureSet("how much energy is used a day", (energy.magnitude,), tied_to="length"),
    "volatility": FeatureSet(
        "how much daily energy varies",
        (energy.volatility,),
        lambda window: ["rolling_std_kwh"] if window.days < energy.ROLLING_DAYS else [],
        f"the rolling standard deviation needs {energy.ROLLING_DAYS} days",
        tied_to="length",
    ),
    "trend": FeatureSet("whether daily energy rises or falls", (energy.trend,), tied_to="dates"),
    "shape": FeatureSet(
        "peak hour, morning against evening, and load factor", (curves.shape,), gap_in_mean_day=True
    ),
    "autocorr": FeatureSet(
        "how closely load repeats after an hour to a week",
        (curves.autocorr,),
        lambda window: [f"autocorr_{lag}h" for lag in curves.LAG_HOURS if lag > 12 * window.days],
        "a lag needs a window twice as long",
    ),
    "calendar_peak": FeatureSet(
        "peak load, weekdays against weekends, and morning against evening",
        (curves.calendar_peak,),
        gap_in_mean_day=True,
        tied_to="length",
    ),
    "distribution": FeatureSet(
        "the quartiles and tails of daily energy", (energy.distribution,), tied_to="length"
    ),
    "daily_curve": FeatureSet(
        "the shape of the mean day", (curves.daily_curve,), gap_in_mean_day=True, in_chapter=False
    ),
    "timing": FeatureSet(
        "time of the peak, and shares of energy by part of the day",
        (curves.timing,),
        gap_in_mean_day=True,
        in_chapter=False,
    ),
}

CHAPTER_SETS = tuple(name for name, entry in FEATURE_SETS.items() if entry.in_chapter)
