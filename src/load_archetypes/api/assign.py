"""Label new meters. It reads the published model, and needs no Kedro session."""

from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from load_archetypes.api.assign_files import labels_file, write_labels
from load_archetypes.api.frames import Table, with_files
from load_archetypes.api.new_readings import like_study, scratch_for
from load_archetypes.api.options import ASSIGN, parameters_of
from load_archetypes.api.stages import change_answer
from load_archetypes.archetypes.assign.model import FILES
from load_archetypes.archetypes.assign.source import assign_source, describe_assignment
from load_archetypes.errors import InputError
from load_archetypes.meters.describe import describe
from load_archetypes.meters.store import Readings
from load_archetypes.parameters import merged, parse_parameters
from load_archetypes.planning.parameters import WeatherParameters
from load_archetypes.runs import reporting_folder as outputs
from load_archetypes.runs.conclusion import caution
from load_archetypes.runs.messages import conclude, plain_errors
from load_archetypes.support import atomic
from load_archetypes.support.workers import Workers

_say = partial(click.echo, err=True)


@plain_errors()
def assign(
    folder: Path, readings: Table, out: Path | None, any_season: bool, given: dict[str, Any]
) -> pd.DataFrame:
    """Each meter's cluster, also written to `out` if that is given."""
    values = parameters_of(given, ASSIGN)
    labels = labels_file(out).checked() if out else None
    quality = {"quality": outputs.read_parameters(folder)["quality"]}
    with scratch_for(folder, out) as scratch:
        parameters = parse_parameters(merged(quality, with_files(values, scratch)))
        source = like_study(folder, readings, parameters.reading, scratch)
        change_answer(folder, values)
        summary = outputs.read_summary(folder)
        if summary["verdict"] == "none":
            raise InputError(
                f"No clustering passed the audit in {folder}, so there are no clusters to assign "
                "to. To use a candidate of its candidates.csv all the same, add --choose CANDIDATE."
            )
        # A copy, so that a study that finishes meanwhile cannot change the model halfway.
        model = outputs.reporting_folder(folder) / outputs.MODEL
        for name in filter(lambda name: (model / name).exists(), FILES):
            atomic.copy(model / name, scratch / outputs.MODEL / name)
        table, moves = assign_source(
            scratch / outputs.MODEL,
            source,
            parameters.quality,
            Workers(parameters.workers, parameters.scheduler),
            any_season=any_season,
            scratch=scratch,
            on_read=lambda read: _say(describe(read)),
            say=_say,
            celsius_for=partial(_daily_celsius, parameters.weather),
        )
    written = write_labels(labels, table, moves) if labels else []
    answer = f"The clusters are candidate {summary['candidate']}, verdict {summary['verdict']}."
    conclude(
        "\n".join([describe_assignment(table, moves), answer, *caution(summary), "", *written])
    )
    return table


def _daily_celsius(parameters: WeatherParameters, readings: Readings) -> pd.Series | None:
    if parameters.file is None:
        return None
    from load_archetypes.planning.weather_file import read_weather

    weather = read_weather(parameters, readings.timezone)
    return weather.daily_means() if weather else None
