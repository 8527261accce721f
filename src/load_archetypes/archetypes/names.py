"""Name each cluster after what sets its load apart.

Names describe load and never its cause: readings can show a night peak, but not a storage heater.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from load_archetypes.features.table import Features

PERIOD_OF_HOUR = (
    ["night"] * 6
    + ["morning"] * 5
    + ["midday"] * 4
    + ["afternoon"] * 2
    + ["evening"] * 4
    + ["late-evening"] * 3
)
# Where a word starts to apply. These are choices of wording: no verdict depends on them.
FLAT_BELOW = 1.25  # the day's peak over its mean
SHARP_ABOVE = 2.4
SECOND_PEAK_ABOVE = 0.85  # of the first
EXPORT_BELOW = -0.1  # of the mean absolute load
HIGH_USE, HIGH_SEASON, BUSY_WEEKEND = 1.4, 1.35, 1.2  # ratios; their inverses are "low"


@dataclass(frozen=True)
class _Load:
    """A cluster's typical meter."""

    shape: np.ndarray  # 24 hours, in units of the meter's mean absolute load
    level_kw: float
    weekend_ratio: float
    season_ratios: pd.Series  # each season's load over the mean of all seasons


def name_clusters(features: Features, labels: pd.Series) -> dict[int, str]:
    """Give each cluster a unique name, such as "night peak, high winter use".

    `labels` maps meter ids to cluster numbers. A name is the shape of the day, then the trait in
    which the cluster differs most from the other meters, then whatever tells namesakes apart.
    """
    rows = features.table.index.get_indexer(labels.index)
    curves = features.week_curves()[rows]
    seasons = features.season_means().iloc[rows]
    members = {int(cluster): (labels == cluster).to_numpy() for cluster in sorted(labels.unique())}
    usual_kw = _typical_load(curves, seasons).level_kw
    loads, phrases = {}, {}
    for cluster, inside in members.items():
        outside = inside if inside.all() else ~inside
        loads[cluster] = _typical_load(curves[inside], seasons[inside])
        others = _typical_load(curves[outside], seasons[outside])
        traits = _traits(loads[cluster], others, usual_kw)
        phrases[cluster] = [_day_shape(loads[cluster].shape), *traits]
    return _made_unique(phrases, loads)


def _typical_load(curves: np.ndarray, seasons: pd.DataFrame) -> _Load:
    weekday, weekend = curves[:, :24], curves[:, 24:]
    day = (5 * weekday + 2 * weekend) / 7
    level = np.abs(day).mean(axis=1)
    imported = seasons.clip(lower=0)
    return _Load(
        shape=(day / _above_zero(level)[:, None]).mean(axis=0),
        level_kw=float(np.median(level)),
        weekend_ratio=float(
            np.median(np.abs(weekend).mean(axis=1) / _above_zero(np.abs(weekday).mean(axis=1)))
        ),
        season_ratios=imported.div(_above_zero(imported.mean(axis=1).to_numpy()), axis=0).median(),
    )


def _above_zero(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 1e-12)


def _day_shape(shape: np.ndarray) -> str:
    if shape.min() < EXPORT_BELOW:
        return "midday export" if 9 <= shape.argmin() <= 15 else "net export"
    if shape.max() < FLAT_BELOW:
        return "flat load"
    if shape[9:17].min() > max(0.75 * shape.max(), 1.15):
        return "daytime load"
    if shape[:5].min() > max(0.7 * shape.max(), 3 * shape[9:17].mean()):
        return "overnight load"
    morning, evening = shape[6:10].max(), shape[17:23].max()
    if min(morning, evening) > max(SECOND_PEAK_ABOVE * shape.max(), 1.15 * shape[11:16].min()):
        return "morning and evening peaks"
    period = PERIOD_OF_HOUR[shape.argmax()]
    return f"sharp {period} peak" if shape.max() > SHARP_ABOVE else f"{period} peak"


def _peak_hour(shape: np.ndarray) -> str:
    # After "midday export", a bare "highest" would read as the export's own peak.
    subject = "load " if shape.min() < EXPORT_BELOW else ""
    return f"{subject}highest at {shape.argmax():02d}:00"


def _traits(load: _Load, others: _Load, usual_kw: float) -> list[str]:
    """The phrases that apply, strongest first; a strength of 1 is the edge of applying."""

    def strength(ratio: float, edge: float) -> float:
        return float(np.log(max(ratio, 1e-6)) / np.log(edge))

    use = strength(load.level_kw / max(usual_kw, 1e-12), HIGH_USE)
    strengths = {"high use": use, "low use": -use}
    # These two must hold of the cluster itself, and be more marked than among the other meters.
    weekend = strength(load.weekend_ratio, BUSY_WEEKEND)
    usual = strength(others.weekend_ratio, BUSY_WEEKEND)
    strengths["busy weekends"] = min(weekend, 2 * (weekend - usual))
    strengths["quiet weekends"] = min(-weekend, 2 * (usual - weekend))
    if load.shape.min() >= EXPORT_BELOW:  # an exporter's seasons show the sun, not its use
        for season in load.season_ratios.index.intersection(["winter", "summer"]):
            own = strength(load.season_ratios[season], HIGH_SEASON)
            usual = strength(others.season_ratios[season], HIGH_SEASON)
            # Weighted up, since a season's ratio cannot grow as far as the level of use can.
            marked = min(own, 2 * (own - usual))
            strengths[f"high {season} use"] = marked * 3 if marked >= 1 else marked
    else:
        del strengths["high use"], strengths["low use"]
    applying = [phrase for phrase, value in strengths.items() if value >= 1]
    return sorted(applying, key=lambda phrase: -strengths[phrase])


def _made_unique(phrases: dict[int, list[str]], loads: dict[int, _Load]) -> dict[int, str]:
    names = {cluster: ", ".join(words[:2]) for cluster, words in phrases.items()}
    details = [
        lambda cluster: "".join(phrases[cluster][2:3]),
        lambda cluster: _peak_hour(loads[cluster].shape),
        lambda cluster: f"about {float(f'{24 * loads[cluster].level_kw:.2g}'):g} kWh a day",
        lambda cluster: f"group {cluster}",
    ]
    for detail in details:
        namesakes = defaultdict(list)
        for cluster, name in names.items():
            namesakes[name].append(cluster)
        for clusters in namesakes.values():
            added = {cluster: detail(cluster) for cluster in clusters}
            if len(set(added.values())) > 1:
                names |= {c: f"{names[c]}, {words}" for c, words in added.items() if words}
    return names
