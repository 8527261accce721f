"""Nodes of the planning stage."""

import pandas as pd

from load_archetypes.archetypes.attributes.joining import feeder_column, read_attributes
from load_archetypes.archetypes.attributes.parameters import AttributeParameters
from load_archetypes.datasets.workspace import Workspace
from load_archetypes.meters.store import Readings
from load_archetypes.planning import study
from load_archetypes.planning.backtest import back_test
from load_archetypes.planning.feeders.customers import with_annual_kwh
from load_archetypes.planning.population import Sample
from load_archetypes.planning.stored import LoadModel
from load_archetypes.planning.weather import Weather
from load_archetypes.support.workers import Workers
from load_archetypes.technologies.table import hidden_solar_kw


def model_loads(
    readings: Readings,
    assignments: pd.DataFrame,
    hours: pd.DataFrame,
    file: AttributeParameters,
    country: str | None,
    seed: int,
    technologies: pd.DataFrame,
    workspace: Workspace,
) -> tuple[LoadModel, pd.DataFrame, pd.DataFrame, dict[str, float]]:
    """What `peaks` and `profiles` work from, and its back-test, on one sample of the meters."""
    clusters, names = study.clusters_of(assignments, readings)
    attributes = pd.DataFrame()
    if file.file:
        attributes = read_attributes(file, readings.meters["meter_id"])
        attributes = attributes.drop(columns=[feeder_column(attributes, file)], errors="ignore")
    sample = study.draw_sample(readings, clusters, with_annual_kwh(attributes), country, seed)
    weather, hidden_kw = Weather.from_table(hours), hidden_solar_kw(technologies)
    folder, workers = workspace.scratch(), workspace.workers
    tested = _test_on_held_out(sample, weather, seed, workers)
    model = study.fit_load_model(
        readings, sample, clusters, names, weather, folder, workers, seed, hidden_kw
    )
    return model, *tested


def tabulate_responses(model: LoadModel) -> pd.DataFrame:
    """Each cluster's kW per degree."""
    return study.weather_response(model)


def _test_on_held_out(
    sample: Sample, weather: Weather | None, seed: int, workers: Workers
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, float]]:
    """The errors in feeders' peaks, those in the load itself, and both as metrics."""
    table, facts = back_test(sample, weather, seed, workers)
    metrics = {f"load_error_{name}": value for name, value in facts.items()}
    fit = metrics | (weather.facts(sample.dates) if weather else {})
    for row in table.to_dict("records"):
        name = f"back_test_{row['homes']}_{row['feeders']}_{row['method']}"
        figures = ("error", "within_p10_p90", "above_p90")
        metrics |= {f"{name}_{figure}": row[figure] for figure in figures if pd.notna(row[figure])}
    return table, pd.DataFrame([fit] if fit else []), metrics
