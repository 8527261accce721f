"""Each cluster's load for a whole year, on any calendar and in any weather."""

import numpy as np
import pandas as pd

from load_archetypes.errors import InputError
from load_archetypes.planning.feeders.period import unseen_seasons
from load_archetypes.planning.parameters import Scenario
from load_archetypes.planning.stored import LoadModel
from load_archetypes.planning.weather import Weather

COLUMNS = ["cluster", "name", "start", "kw", "kw_per_mwh", "sd_kw"]


def year_profiles(
    model: LoadModel, scenario: Scenario, weather: Weather | None = None, step: int | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each cluster and interval, and notes on what was planned for.

    `kw` is the mean customer's load, `kw_per_mwh` the same for 1 MWh over the year, and `sd_kw`
    how far single customers lie from `kw`.
    """
    own = model.population.terms.clock.step_minutes
    allowed = [minutes for minutes in range(own, 61, own) if 60 % minutes == 0]
    if (step := own if step is None else step) not in allowed:
        raise InputError(
            f"The study's readings are {own} minutes apart, so --step must be one of: "
            f"{', '.join(map(str, allowed))}."
        )
    if not model.clusters:
        raise InputError("No cluster of this study is large enough to show. Study more meters.")
    period, notes = model.period(scenario, weather)
    days, clock = period.days.usual(), period.terms.clock
    terms = days.design + days.further
    starts = clock.starts(period.dates)
    cells = clock.cells(starts, period.dates[0]).reshape(-1, step // own)
    kept = model.population.variance_kept(step // own)

    def by_interval(values: np.ndarray) -> np.ndarray:
        return values.ravel()[cells].mean(axis=1, dtype=float)

    unseen = unseen_seasons(period.terms, period.dates)
    measured = "winter" not in unseen and not model.population.annual_doubt
    tables = []
    for cluster, load in model.clusters.items():
        moments = days.moments(load.loads)
        kw = by_interval(moments.mean)
        between = np.einsum("dsp,spq,dsq->ds", terms, load.covariance, terms, optimize=True)
        between += load.covariance[:, -1, -1] + load.loads["mean"][0, :, -1] ** 2
        variance = kept * by_interval(moments.variance) + by_interval(between).clip(0)
        variance += (period.widening * kw) ** 2
        mwh = kw.sum() * step / 60_000
        if unseen:
            mwh = _measured_mwh(model, cluster) if measured else np.nan
        if mwh <= 0:
            notes.append(f"{load.name} exports more than it takes, so its kw_per_mwh is empty.")
        values = kw, kw / mwh if mwh > 0 else np.nan, np.sqrt(variance)
        columns = cluster, load.name, starts[:: step // own], *(np.round(v, 6) for v in values)
        tables.append(pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))))
    if unseen and measured:
        notes.append(
            "kw_per_mwh is by the studied meters' annual_kwh. The summer is a guess, so the year "
            "does not add up to 1 MWh."
        )
    elif unseen:
        notes.append(
            f"kw_per_mwh is empty: the study has seen no {' or '.join(unseen)}, so a year's energy "
            "is unknown. Study both seasons, or a winter with an attribute annual_kwh."
        )
    return pd.concat(tables, ignore_index=True), notes


def _measured_mwh(model: LoadModel, cluster: int) -> float:
    """The mean customer's year, by the annual kWh that the study was given."""
    donors = model.population.donors
    own = (donors.clusters == str(cluster)).to_numpy()
    rows = own if own.any() else slice(None)
    kw = donors.loads.kw[rows].sum()
    hours = donors.annual_kwh[rows].sum() / kw if kw > 0 else np.nan
    return float(model.clusters[cluster].loads.kw[0] * hours / 1000)
