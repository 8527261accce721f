"""Plain tables of text for the page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from load_archetypes.report.formats import DASH, is_known

MOST_ROWS = 150

Columns = dict[
    str, tuple[str, Callable[[Any], str]]
]  # by name: the title, and how to write a value


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool


@dataclass(frozen=True)
class Row:
    cells: list[str]
    marked: bool


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[Row]
    left_out: int


def text(value: Any) -> str:
    return str(value) if is_known(value) else DASH


def yes_or_no(value: Any) -> str:
    return ("yes" if value else "no") if is_known(value) else DASH


def table(frame: pd.DataFrame, columns: Columns, marked: str | None = None) -> Table:
    """Write out the named columns only, each under its title; `marked` names a column of flags."""
    return Table(
        columns=[
            Column(title, write not in (text, yes_or_no)) for title, write in columns.values()
        ],
        rows=[
            Row([write(row[name]) for name, (_, write) in columns.items()], bool(row.get(marked)))
            for row in frame.head(MOST_ROWS).to_dict("records")
        ],
        left_out=max(0, len(frame) - MOST_ROWS),
    )
