"""Refuse tables whose rows are not all of one kind: export among import, or a second meter."""

import re

import numpy as np
import pyarrow as pa

from load_archetypes.errors import InputError
from load_archetypes.meters import vocabulary
from load_archetypes.meters.columns import Roles
from load_archetypes.meters.headers import date_cells
from load_archetypes.meters.numbers import is_blank
from load_archetypes.meters.selection import distinct_texts
from load_archetypes.meters.tables import Table

_MARKET_EXPORT = re.compile(r"B\d")
"""The Australian market's channels of export."""
_ID = re.compile(r"(?=.*\d)(?=.*[^\W\d]).{3,}|[\d-]{5,}")
_MEASURE = re.compile(r"-?\d*[.,]\d*[1-9]\d*|.*\d:\d\d.*")
_FEWEST_READINGS_A_METER = 20


class IdWatch:
    """Watches the spare columns of a table that names no meter, for one that does after all.

    Meters whose dates never overlap cause no conflicts, so nothing later could tell them apart.
    """

    def __init__(self, table: Table, roles: Roles, taken: list[int]) -> None:
        self._header, self._width, self._readings = table.header, len(roles.values), 0
        spare = set(range(len(table.header))) - {*roles.times, *roles.values, *taken}
        self.columns = [at for at in sorted(spare) if _may_hold_ids(table, at)]
        self._values: dict[int, set[str]] = {at: set() for at in self.columns}
        self._runs, self._last = dict.fromkeys(self.columns, 0), dict.fromkeys(self.columns, "")

    def add(self, batch: dict[int, pa.Array], rows: np.ndarray) -> None:
        self._readings += int(rows.sum()) * self._width
        for at, values in self._values.items():
            texts, codes = distinct_texts(batch[at])
            codes = codes[rows & ~np.array([is_blank(text) for text in texts])[codes]]
            for code in codes[np.diff(codes, prepend=-1) != 0].tolist():
                self._runs[at] += texts[code] != self._last[at]
                self._last[at] = texts[code]
                values.add(texts[code])

    def refuse_several_meters(self) -> None:
        """Values that look like ids, or that each hold one block of rows, as no tariff does."""
        for at, values in self._values.items():
            if 1 < len(values) <= self._readings / _FEWEST_READINGS_A_METER and (
                self._runs[at] == len(values) or all(map(_ID.fullmatch, values))
            ):
                name = self._header[at]
                raise InputError(
                    f"the column '{name[:40]}' seems to tell {len(values):,} meters apart. Give "
                    f"--meter-column '{name}', or --where '{name}=*' if all rows are one meter's."
                )


def _may_hold_ids(table: Table, column: int) -> bool:
    name, cells = table.header[column], table.sample(column)[:20]
    is_other = not name or vocabulary.names_state(name) or vocabulary.names_readings(name)
    return not (is_other or any(map(_MEASURE.fullmatch, cells)) or any(date_cells(cells)))


def refuse_mixed_channels(table: Table, roles: Roles, unit_column: int | None) -> None:
    """Name the column that tells apart rows for one meter and time, if the first rows do."""
    keys = [at for at in (roles.meter, unit_column, *roles.times) if at is not None]
    rows = list(zip(*map(table.sample, keys), strict=False))
    if len(set(rows)) > 0.7 * len(rows):
        return
    for at in sorted(set(range(len(table.header))) - {*keys, *roles.values}):
        cells = table.sample(at)
        if not table.is_numeric(at) and len(set(zip(rows, cells, strict=False))) > 0.9 * len(rows):
            name, found = table.header[at], list(dict.fromkeys(cells))
            raise InputError(
                f"several rows share a meter and time, and differ in '{name}': "
                f"{', '.join(found[:6])} in the first rows. Choose all rows of import with "
                f"--where '{name}=VALUE' (repeat it, or write * for any text), "
                f"or give --meter-column '{name}' if these are meters."
            )


def channel_columns(table: Table, roles: Roles) -> list[int]:
    """The columns that may mark some rows as export, however far down."""
    others = sorted(set(range(len(table.header))) - {roles.meter, *roles.times, *roles.values})
    return [
        at
        for at in others
        if table.sample(at)
        and not table.is_numeric(at)
        and vocabulary.may_name_channel(table.header[at], table.sample(at))
    ]


def refuse_export_rows(name: str, column: pa.Array, imported: np.ndarray) -> None:
    texts, rows = distinct_texts(column)
    is_channel = bool(re.search("channel|suffix|register|stream", name, re.IGNORECASE))
    for text in (texts[code] for code in np.flatnonzero(np.bincount(rows[imported]))):
        if vocabulary.names_export(text) or (is_channel and _MARKET_EXPORT.fullmatch(text)):
            raise InputError(
                f"rows with '{text[:40]}' in '{name}' seem to be export. Choose the rows of import "
                f"with --where '{name}=VALUE' (* is any text), or subtract these with "
                f"--export-where '{name}={text[:40]}'."
            )


def refuse_other_header(table: Table, batch: dict[int, pa.Array], headers: np.ndarray) -> None:
    """Under a header in another order or unit, the rows would be read by the first one."""
    if not headers.any():
        return
    for at, column in batch.items():
        for text in distinct_texts(column.cast(pa.string()).filter(headers))[0]:
            if vocabulary.words_of(text) != vocabulary.words_of(table.header[at]):
                raise InputError(
                    f"a second header has '{text[:40]}' where the first has "
                    f"'{table.header[at][:40]}'. Save each table as a file of its own."
                )
