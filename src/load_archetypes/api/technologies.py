"""Find technologies in any readings. It needs neither a study nor a Kedro session."""

import tempfile
from pathlib import Path
from typing import Any

import click
import pandas as pd

from load_archetypes.api.frames import Table, as_file, named_as_given, with_files
from load_archetypes.api.options import DETECT, parameters_of
from load_archetypes.api.out_files import OutFile
from load_archetypes.meters.describe import describe
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.sources.files import FileSource
from load_archetypes.parameters import parse_parameters
from load_archetypes.runs.messages import conclude, plain_errors
from load_archetypes.support.scratch import scratch_folder
from load_archetypes.support.spreadsheet import altered_by_spreadsheets
from load_archetypes.support.workers import Workers
from load_archetypes.technologies import detect as detection
from load_archetypes.technologies.known import NOTHING_KNOWN, read_known
from load_archetypes.technologies.table import COLUMNS, describe_table


@plain_errors()
def detect(readings: Table, out: str | Path | None = None, **options: Any) -> pd.DataFrame:
    """A row for each meter: how likely it is to have solar, a car, electric heating, timed night
    load and cooling, with sizes and a reason. It is also written to `out` if that is given.

    `attrs["notes"]` has what the command says of the table.
    """
    file = OutFile(Path(out).expanduser(), "technologies", COLUMNS).checked() if out else None
    values = parameters_of(options, DETECT)
    # Beside the table, since the system's temporary folder may be in memory.
    place = file.path.parent if file else Path(tempfile.gettempdir())
    with scratch_folder(place, "detect") as scratch, named_as_given(scratch):
        found = _detect(readings, values, scratch)
    table, lines = found.table, []
    click.echo("\n".join(found.notes), err=True)
    if file:
        file.write(table)
        lines.append(f"Each meter's technologies, which are personal data: {file.path}")
        if not file.is_workbook and altered_by_spreadsheets(table["meter_id"]):
            lines.append("A spreadsheet would turn ids such as 007 into 7: give --out FILE.xlsx.")
    conclude("\n".join(["", describe_table(table), "", *lines]))
    table.attrs["notes"] = found.notes
    return table


def _detect(readings: Table, values: dict[str, Any], scratch: Path) -> detection.Detection:
    parameters = parse_parameters(with_files(values, scratch))
    workers = Workers(parameters.workers, parameters.scheduler)
    source = FileSource(as_file(readings, scratch, "readings"), parameters.reading)
    read = ingest(source, scratch / "read", parameters.quality, workers)
    click.echo(describe(read), err=True)
    weather = None
    if parameters.weather.file:
        from load_archetypes.planning.weather_file import read_weather

        weather = read_weather(parameters.weather, read.timezone)
    known = read_known(parameters.attributes, read)
    found = detection.detect(
        read,
        weather,
        parameters.technologies.peak_hours,
        parameters.features.country,
        workers,
        known,
        parameters.seed,
    )
    if parameters.attributes.file and known.empty:
        found.notes.append(NOTHING_KNOWN)
    return found
