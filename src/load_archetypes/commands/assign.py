"""The assign subcommand. It reads the published model, and needs no Kedro session."""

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
from load_archetypes.meters.parameters import ReadingOptions
from load_archetypes.parameters import Parameters, merged, parse_parameters
from load_archetypes.plain_errors import plain_errors
from load_archetypes.reporting_folder import MODEL, read_summary, reporting_folder
from load_archetypes.spreadsheet import to_csv_text, to_workbook_bytes
from load_archetypes.workers import Workers

# These say which days to read, and not how.
PERIOD = {"start", "end"}


@plain_errors()
def run_assign(
    folder: Path, source: str, out: Path, any_season: bool, given: dict[str, Any]
) -> None:
    """Write each meter's cluster to `out`, and say how many went where."""
    values = parameters_of(given)
    _refuse_overwriting(out)
    parameters = _parameters(folder, values)
    change_answer(folder, values)
    summary = read_summary(folder)
    if not summary["usable"]:
        raise InputError(
            f"No clustering passed the audit in {folder}, so there are no clusters to assign to. "
            "To use a candidate of its candidates.csv all the same, add --choose CANDIDATE."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the output, since a temporary folder may be in memory, or shared with other users.
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".assign-") as name:
        scratch = Path(name)
        # A copy, so that a study that finishes meanwhile cannot change the model halfway.
        atomic.copy_folder(reporting_folder(folder) / MODEL, scratch / MODEL)
        table, moves = assign_source(
            scratch / MODEL,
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
    click.echo(describe_assignment(table, moves))
    click.echo(f"The clusters are candidate {summary['candidate']}, verdict {summary['verdict']}.")
    click.echo(f"\nEach meter's cluster: {out}")


def _parameters(folder: Path, values: dict[str, Any]) -> Parameters:
    """The study's quality rules, and its way of reading files unless the user gives another."""
    study = parameters_of_study(folder)
    parameters = parse_parameters(merged({"quality": study["quality"]}, values))
    given = parameters.reading.model_dump(exclude_unset=True, exclude=PERIOD)
    studied = ReadingOptions(**study["reading"]).model_dump(exclude_defaults=True, exclude=PERIOD)
    others = {name: value for name, value in studied.items() if name not in given}
    if not others:
        return parameters
    listed = ", ".join(f"{name} {value}" for name, value in others.items())
    if given:
        click.echo(f"As you gave reading options, the study's are not used: {listed}.", err=True)
        return parameters
    click.echo(f"Reading the files as the study's were: {listed}.", err=True)
    return parameters.model_copy(update={"reading": parameters.reading.model_copy(update=others)})


def _refuse_overwriting(out: Path) -> None:
    """Only what `assign` wrote earlier may be overwritten, so not a study's assignments.csv."""
    if out.exists() and out.stat().st_size:
        with out.open("rb") as file:
            header = file.readline(1000)
        if b"previous_cluster" not in header:
            raise InputError(
                f"{out} exists and is not a CSV that assign wrote. Give --out another name."
            )
