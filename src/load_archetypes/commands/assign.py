"""The assign subcommand. It reads the published model, and needs no Kedro session."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import click

from load_archetypes import atomic
from load_archetypes.archetypes.assignment_source import assign_source, describe_assignment
from load_archetypes.commands.arguments import absolute, parameters_of, parameters_of_study
from load_archetypes.commands.stages import change_answer
from load_archetypes.errors import InputError
from load_archetypes.meters.describe import describe
from load_archetypes.meters.files import FileSource
from load_archetypes.parameters import Parameters, merged, parse_parameters
from load_archetypes.plain_errors import plain_errors
from load_archetypes.reporting_folder import MODEL, read_summary, reporting_folder
from load_archetypes.spreadsheet import to_csv_text, to_workbook_bytes
from load_archetypes.workers import Workers


@plain_errors()
def run_assign(
    folder: Path, source: str, out: Path, any_season: bool, given: dict[str, Any]
) -> None:
    """Write each meter's cluster to `out`, and say how many went where."""
    values = parameters_of(given)
    change_answer(folder, values)
    if not read_summary(folder)["usable"]:
        raise InputError(
            f"No clustering passed the audit in {folder}, so there are no clusters to assign to. "
            "To use a candidate of its candidates.csv all the same, add --choose CANDIDATE."
        )
    parameters = _parameters(folder, values)
    _refuse_overwriting(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the output, since a temporary folder may be in memory, or shared with other users.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".assign-") as name:
        scratch = Path(name)
        # A copy, so that a study that finishes meanwhile cannot change the model halfway.
        model = shutil.copytree(reporting_folder(folder) / MODEL, scratch / MODEL)
        table, moves = assign_source(
            model,
            FileSource(absolute(source), parameters.reading),
            parameters.quality,
            Workers(parameters.workers, parameters.scheduler),
            any_season=any_season,
            scratch=scratch,
            on_read=lambda readings: click.echo(describe(readings), err=True),
        )
    if out.suffix.lower() == ".xlsx":
        atomic.write_bytes(out, to_workbook_bytes({"assignments": table}))
    else:
        atomic.write_text(out, to_csv_text(table))
    click.echo(f"{describe_assignment(table, moves)}\n\nEach meter's cluster: {out}")


def _parameters(folder: Path, values: dict[str, Any]) -> Parameters:
    """The study's quality rules, and its way of reading files unless the user gives another."""
    study = parameters_of_study(folder)
    if "reading" not in values:
        reading = {k: v for k, v in study["reading"].items() if v and k not in ("start", "end")}
        if study["reading"]["cumulative"] is False:
            reading["cumulative"] = False
        if reading:
            listed = ", ".join(f"{name} {value}" for name, value in reading.items())
            click.echo(f"Reading the files as the study's were: {listed}.", err=True)
        values = values | {"reading": reading}
    return parse_parameters(merged({"quality": study["quality"]}, values))


def _refuse_overwriting(out: Path) -> None:
    """Only an earlier table of assignments may be overwritten."""
    if out.exists() and out.stat().st_size:
        with out.open("rb") as file:
            header = file.readline(1000)
        if b"atypical" not in header:
            raise InputError(
                f"{out} exists and is not an earlier CSV of assignments. Give --out another name."
            )
