"""What `assign` writes: the labels, and a workbook beside a CSV whose ids need one."""

from itertools import chain
from pathlib import Path

import pandas as pd

from load_archetypes.api.out_files import OutFile
from load_archetypes.archetypes.assign.source import HEADER
from load_archetypes.support import atomic
from load_archetypes.support.spreadsheet import altered_by_spreadsheets


def labels_file(out: Path) -> OutFile:
    # Labels from before `changed` was a column are ours too.
    return OutFile(out, "assignments", HEADER[:-1], optional=HEADER[-1], further_sheets=["moves"])


def write_labels(file: OutFile, table: pd.DataFrame, moves: pd.DataFrame) -> list[str]:
    """Give a line on each file that is written."""
    lines = [f"Each meter's cluster: {file.path}"]
    if file.is_workbook:
        file.write(table, moves)
        return lines
    twin = file.path.with_name(f"{file.path.name}.xlsx")
    atomic.require_closed(twin)
    file.write(table)
    twins = map(labels_file, chain([twin], atomic.other_names(twin, "new")))
    workbook = next(filter(OutFile.is_replaceable, twins))
    # One from an earlier run must not stay beside newer labels.
    if workbook.path.exists() or altered_by_spreadsheets(table["meter_id"]):
        workbook.write(table, moves)
        lines.append(f"For a spreadsheet, which would turn ids such as 007 into 7: {workbook.path}")
    return lines
