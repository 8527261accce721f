"""Where a command may write its table. It replaces only a file that it wrote itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from load_archetypes.errors import InputError
from load_archetypes.support import atomic
from load_archetypes.support.spreadsheet import to_csv_text, to_workbook_bytes, unedited_sheets


@dataclass(frozen=True)
class OutFile:
    """A CSV file with these `columns`, and perhaps an `optional` last one; or a workbook whose
    sheets are called `name` and `further_sheets`."""

    path: Path
    name: str
    columns: Sequence[str]
    option: str = "--out"
    optional: str | None = None
    further_sheets: Sequence[str] = ()

    def checked(self) -> "OutFile":
        """Refuse to replace readings, a study's table, or anything else that is not ours."""
        atomic.require_closed(self.path)
        if not self.is_replaceable():
            raise InputError(
                f"{self.path} exists, and is no table of {self.name} or has been edited. "
                f"Give {self.option} another name."
            )
        return self

    def write(self, table: pd.DataFrame, *further: pd.DataFrame) -> None:
        """Times are written as ISO 8601 text, with their offset."""
        self.checked()  # again, since the work can take minutes
        times = [name for name, dtype in table.dtypes.items() if dtype.kind == "M"]
        table = table.assign(**{str(name): _as_text(table[name]) for name in times})
        if self.is_workbook:
            sheets = zip((self.name, *self.further_sheets), (table, *further), strict=True)
            atomic.write_bytes(self.path, to_workbook_bytes(dict(sheets)))
        else:
            atomic.write_text(self.path, to_csv_text(table))

    @property
    def is_workbook(self) -> bool:
        return self.path.suffix.lower() == ".xlsx"

    def is_replaceable(self) -> bool:
        if not self.path.is_file():
            return not self.path.exists()
        if not self.path.stat().st_size:
            return True
        if self.is_workbook:
            return unedited_sheets(self.path) == [self.name, *self.further_sheets]
        # A spreadsheet that saves the file drops the header's quotes.
        kinds = [*self.columns], [*self.columns, *filter(None, [self.optional])]
        headers = tuple(to_csv_text(pd.DataFrame(columns=each)).encode() for each in kinds)
        with self.path.open("rb") as file:
            return file.read(len(headers[1])).startswith(headers)


def _as_text(times: pd.Series) -> np.ndarray:
    rows, distinct = times.factorize()
    return np.array([*(time.isoformat() for time in distinct), None], object)[rows]
