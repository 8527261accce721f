"""Feeder peaks and yearly profiles. They read the published model, and need no Kedro session."""

from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

import click
import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from load_archetypes.api.frames import Table, as_file, with_files
from load_archetypes.api.new_readings import like_study, scratch_for
from load_archetypes.api.options import PEAKS, PROFILES, Options, parameters_of
from load_archetypes.api.out_files import OutFile
from load_archetypes.errors import InputError
from load_archetypes.parameters import Parameters, merged, parse_parameters
from load_archetypes.planning import plan, profiles
from load_archetypes.planning.feeders.customers import read_customers
from load_archetypes.planning.parameters import Scenario
from load_archetypes.planning.peaks import Network, fit_new_meters
from load_archetypes.planning.series import require_own_folder, write_series
from load_archetypes.planning.stored import LoadModel
from load_archetypes.planning.weather import Weather
from load_archetypes.runs import reporting_folder as outputs
from load_archetypes.runs.messages import conclude, plain_errors
from load_archetypes.support.workers import Workers
from load_archetypes.technologies.uptake.addition import Uptake
from load_archetypes.technologies.uptake.behaviour import Behaviour
from load_archetypes.technologies.uptake.wanted import Add, parse_wanted

MODEL = f"{outputs.MODEL}/planning"
BEHAVIOUR = f"{outputs.MODEL}/technologies"
MOST_SHOWN = 10
_say = partial(click.echo, err=True)


@plain_errors()
def peaks(
    folder: Path,
    customers: Table,
    out: str | Path | None,
    readings: Table | None,
    add: Add | None,
    design_days: str | Path | None,
    series: str | Path | None,
    given: dict[str, Any],
) -> pd.DataFrame:
    """A row for each feeder. `attrs["notes"]` has what the command says of them."""
    file = OutFile(_path(out), "peaks", plan.COLUMNS, optional="added").checked() if out else None
    days = None
    if design_days:
        days = OutFile(_path(design_days), "design days", plan.DESIGN_COLUMNS, "--design-days")
        days.checked()
    if series:
        require_own_folder(_path(series))
    _require_apart(out, design_days, series)
    model = LoadModel.load(outputs.reporting_folder(folder) / MODEL)
    uptake = None
    if add:
        wanted = parse_wanted(add)
        uptake = Uptake(Behaviour.load(outputs.reporting_folder(folder) / BEHAVIOUR), wanted)
    with scratch_for(folder, file.path if file else None) as scratch:
        parameters, scenario, weather = _request(model, given, PEAKS, scratch)
        period, notes = model.period(scenario, weather)
        workers, reading = Workers(parameters.workers, parameters.scheduler), parameters.reading
        listed = read_customers(
            as_file(customers, scratch, "customers"),
            model.population.donors.attributes,
            reading.encoding,
            reading.decimal,
        )
        new = None
        if readings is not None:
            new, more = _fit_new(folder, model, readings, parameters, weather, scratch)
            notes += more
    network = Network(model, listed, new)
    table = network.peaks(period, uptake, workers, progress=True)
    if uptake:
        table, notes = uptake.marked(table), notes + uptake.notes(period)
    written = []
    if file:
        file.write(table)
        written.append(f"Each feeder's peak: {file.path}")
    if days:
        days.write(
            pd.concat((p.design_day() for p in network.plans(period, uptake)), ignore_index=True)
        )
        written.append(f"Each feeder's design day: {days.path}")
    if series:
        write_series(network.plans(period, uptake), _path(series), len(network))
        written.append(f"Made-up series for OpenDSS and pandapower: {series}")
    shown = table[[*plan.COLUMNS[:4], "p90_kw", "export_p90_kw", "velander_kw"]]
    summary = shown.to_string(
        index=False, max_rows=MOST_SHOWN, float_format="{:.1f}".format, na_rep=""
    )
    return _concluded(table, notes + network.notes, [summary, "", *written])


@plain_errors()
def year(
    folder: Path, out: str | Path | None, step: int | None, given: dict[str, Any]
) -> pd.DataFrame:
    """A row for each cluster and interval. `attrs["notes"]` has what the command says of them."""
    file = OutFile(_path(out), "profiles", profiles.COLUMNS).checked() if out else None
    model = LoadModel.load(outputs.reporting_folder(folder) / MODEL)
    with scratch_for(folder, file.path if file else None) as scratch:
        _, scenario, weather = _request(model, given, PROFILES, scratch)
        table, notes = profiles.year_profiles(model, scenario, weather, step)
    if outputs.holds_a_study(folder) and not outputs.read_summary(folder)["usable"]:
        notes.append("These clusters failed the audit: rely on their sum, and not on the split.")
    if file:
        file.write(table)
    return _concluded(table, notes, [f"Each cluster's year: {out}"])


def _request(
    model: LoadModel, given: dict[str, Any], options: Options, scratch: Path
) -> tuple[Parameters, Scenario, Weather | None]:
    asked: dict[str, Any] = {name: given.pop(name) for name in ("year", "colder") if name in given}
    parameters = parse_parameters(with_files(parameters_of(given, options), scratch))
    asked |= {"country": parameters.features.country, "seed": parameters.seed}
    try:
        scenario = Scenario(**{name: value for name, value in asked.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"--{problem['loc'][0]} cannot be {problem['input']!r}: {problem['msg']}."
        ) from None
    if parameters.weather.file is None:
        return parameters, scenario, None
    from load_archetypes.planning.weather_file import read_weather

    return (
        parameters,
        scenario,
        read_weather(parameters.weather, model.population.terms.clock.timezone),
    )


def _fit_new(
    folder: Path,
    model: LoadModel,
    readings: Table,
    parameters: Parameters,
    weather: Weather | None,
    scratch: Path,
) -> tuple[pa.Table, list[str]]:
    from load_archetypes.archetypes.assign.reading import read_like_study
    from load_archetypes.meters.describe import describe
    from load_archetypes.technologies.detect import detect
    from load_archetypes.technologies.table import hidden_solar_kw

    given = parameters.quality.model_dump(exclude_unset=True)
    quality = parse_parameters(
        {"quality": merged(outputs.read_parameters(folder)["quality"], given)}
    )
    workers = Workers(parameters.workers, parameters.scheduler)
    read, notes = read_like_study(
        like_study(folder, readings, parameters.reading, scratch),
        scratch / "read",
        quality.quality,
        workers,
        hemisphere=model.population.terms.clock.hemisphere,
        usual_kw=float(model.meters["size"].median()),
    )
    _say("\n".join([*notes, describe(read)]))
    hidden_kw = hidden_solar_kw(detect(read, workers=workers).table)
    return fit_new_meters(model, read, weather, workers, hidden_kw)


def _path(name: str | Path) -> Path:
    return Path(name).expanduser()


def _require_apart(*names: str | Path | None) -> None:
    paths = [_path(name).resolve() for name in names if name]
    if any(one.is_relative_to(other) for one, other in permutations(paths, 2)):
        raise InputError(
            "Give --out, --design-days and --series a place each, none inside another."
        )


def _concluded(table: pd.DataFrame, notes: list[str], lines: list[str]) -> pd.DataFrame:
    _say("\n".join(notes))
    conclude("\n".join(["", *lines]))
    table.attrs["notes"] = notes
    return table
