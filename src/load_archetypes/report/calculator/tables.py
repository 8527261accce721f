"""Everything that the page's calculator is given."""

from dataclasses import replace
from typing import Any

import numpy as np

from load_archetypes.archetypes.dominance import sole_exporter
from load_archetypes.planning.feeders.donors import LEAST_ALIKE, Donors
from load_archetypes.planning.feeders.period import Period
from load_archetypes.planning.feeders.simulate import Peaks
from load_archetypes.planning.model.loads import Loads
from load_archetypes.planning.population import Population
from load_archetypes.report.calculator import feeders
from load_archetypes.report.calculator.feeders import ANNUAL_KWH, TECHNOLOGIES, Planner
from load_archetypes.report.calculator.lookup import Lookup, interpolation
from load_archetypes.report.calculator.rows import PARTS, rows_on, stand_ins
from load_archetypes.report.formats import day_text
from load_archetypes.technologies.uptake.behaviour import Behaviour

SIZED_FEEDERS = 120
FEWEST_DONORS, FEWEST_EXPORTING = 20, 10
MOST_KINDS = {"import": 8, "export": 3}
MOST_NUMBERS = 680_000  # about 2 MB of the page
FIGURES = {"import": ("peak_kw", "p90_kw"), "export": ("export_peak_kw", "export_p90_kw")}
SLIGHT_EXPORT = 0.2
"""As a share of the import peak. Less is a small difference of large loads, and is not given."""
CLOSE = 0.05


def calculator_tables(
    population: Population, behaviour: Behaviour, shown: list[int]
) -> dict[str, Any] | None:
    """For homes of the clusters `shown`, or of any annual kWh. None among too few meters."""
    donors = _donors_to_show(population.donors, shown)
    if len(donors.loads) < FEWEST_DONORS:
        return None
    sizes = donors.clusters.value_counts()
    clusters = [cluster for cluster in shown if sizes.get(str(cluster), 0) >= LEAST_ALIKE]
    planner = Planner(replace(population, donors=donors), behaviour, clusters)
    entries = list(planner.entries(SIZED_FEEDERS, np.random.default_rng(0)))
    sized = [(plan.row, plan.draws) for plan in map(planner.plan, entries)]
    homes, periods, places = stand_ins(planner), planner.periods, _places(len(clusters))
    clock = population.terms.clock
    room = MOST_NUMBERS / (len(periods) * len(places) * len(PARTS) * clock.slots)

    def direction(name: str, chosen: list[int]) -> dict[str, Any]:
        export = name == "export"
        most = np.clip(int(room * MOST_KINDS[name] / sum(MOST_KINDS.values())), 1, MOST_KINDS[name])
        draws = [peaks for at in chosen if (peaks := sized[at][1][export])]
        kinds = _likeliest_kinds(draws, periods[0], most)
        rows = np.array([rows_on(planner, homes, each, kinds, export) for each in periods.values()])
        lookup = Lookup.of(rows, [len(periods[0].groups[kind]) for kind in kinds], places)
        own = [entries[at] for at in chosen]
        read = [lookup.read(e, planner.counts(e), list(periods).index(e.colder)) for e in own]
        kw = np.array([[sized[at][0][figure] for figure in FIGURES[name]] for at in chosen])
        table, checked = interpolation(read, np.array([entry.homes for entry in own]), kw)
        errors = checked / kw.clip(1e-6) - 1
        return lookup.data() | table | {
            "days": [_day_like(periods[0], kind) for kind in kinds],
            "close": float(np.mean(np.abs(errors) <= CLOSE)),
            "low": float(np.mean(errors < -CLOSE)),
            "lowest": float(-min(errors.min(), 0)),
        }  # fmt: skip

    exporting = [
        at
        for at, (row, _) in enumerate(sized)
        if row["export_peak_kw"] > SLIGHT_EXPORT * 0.75 * row["peak_kw"]
    ]
    minutes = np.arange(clock.slots) * clock.step_minutes
    return {
        "clusters": clusters,
        "annual_kwh": ANNUAL_KWH,
        "technologies": TECHNOLOGIES,
        "colder": list(periods),
        "homes": (feeders.FEWEST_HOMES, feeders.MOST_HOMES),
        "times": [f"{minute // 60:02d}:{minute % 60:02d}" for minute in minutes],
        "slight_export": SLIGHT_EXPORT,
        "most_export": _most_export(homes, behaviour),
        "import": direction("import", list(range(len(entries)))),
        "export": direction("export", exporting) if len(exporting) >= FEWEST_EXPORTING else None,
    }


def _donors_to_show(donors: Donors, shown: list[int]) -> Donors:
    """Without those whose load the page hides, which sums of stand-ins could give away."""
    clusters = donors.clusters
    kept = (clusters.isna() | clusters.isin(map(str, shown))).to_numpy().copy()
    export = donors.loads["export"] + donors.loads["hidden"]
    for rows in clusters.groupby(clusters, dropna=False).indices.values():
        kept[rows[sole_exporter(export[rows])]] = False
    attributes = donors.attributes[kept].reset_index(drop=True)
    return Donors(donors.loads.take(kept), donors.annual_kwh[kept], attributes)


def _most_export(homes: list[tuple[Loads, Loads, int]], behaviour: Behaviour) -> list[float]:
    """Each row's kW at the very most, to one decimal."""
    kw = [(summed["export"][0] + summed["hidden"][0]) / count for summed, _, count in homes]
    kw += [np.mean(behaviour.roofs.sizes) * (name == "solar") for name in TECHNOLOGIES]
    return np.round(np.array(kw, float), 1).tolist()


def _places(clusters: int) -> np.ndarray:
    """Each cluster and technology has a direction of its own; annual kWh lie along one line."""
    kinds = [*range(clusters), *[clusters] * len(ANNUAL_KWH)]
    kinds += range(clusters + 1, clusters + 1 + len(TECHNOLOGIES))
    along = np.pad(np.linspace(-1, 1, len(ANNUAL_KWH)), (clusters, len(TECHNOLOGIES)))
    return np.column_stack([np.eye(kinds[-1] + 1)[kinds], along.round(3)])


def _likeliest_kinds(draws: list[Peaks], period: Period, most: int) -> list[int]:
    """Each next kind of day is the one that helps most the feeders whose peak is least covered."""
    count, slots = len(period.groups), period.terms.clock.slots
    held = np.array([np.bincount(each.cells // slots, minlength=count) for each in draws])
    chosen: list[int] = []
    for _ in range(min(most, count)):
        gains = np.sqrt(held + held[:, chosen].sum(axis=1, keepdims=True)).sum(axis=0)
        gains[chosen] = 0
        chosen.append(int(gains.argmax()))
    return chosen


def _day_like(period: Period, kind: int) -> str:
    days = period.groups[kind]
    day = period.dates[days[len(days) // 2]]
    return f"{day:%a} {day_text(day)}"
