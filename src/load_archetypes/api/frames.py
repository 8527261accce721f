"""A DataFrame is read as a Parquet file of it is, so both ways in give one result."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from load_archetypes.api.options import absolute
from load_archetypes.errors import InputError
from load_archetypes.runs.messages import PlainError, plain_errors
from load_archetypes.support import atomic

Table: TypeAlias = pd.DataFrame | pd.Series | str | os.PathLike[str]
"""A DataFrame, or the path of a file, folder, glob or archive."""

FROM_PYTHON = "01_raw/from_python"


def is_path(table: object) -> bool:
    return isinstance(table, str | os.PathLike)


def as_file(table: Table, folder: Path, name: str) -> str:
    """The table's full path. A DataFrame is first written to `folder`, under that name."""
    if isinstance(table, str | os.PathLike):
        return absolute(table)
    with atomic.new_file(folder / f"{name}.parquet") as partial, partial.open("wb") as file:
        _flat(table).to_parquet(file, index=False)
    return absolute(folder / f"{name}.parquet")


def with_files(
    values: dict[str, Any], folder: Path, save: Callable[[Table, Path, str], str] = as_file
) -> dict[str, Any]:
    """The parameters, with the path of a copy in place of each DataFrame given as a `file`."""
    return values | {
        name: {**group, "file": save(group["file"], folder, name)}
        for name, group in values.items()
        if isinstance(group, Mapping) and isinstance(group.get("file"), pd.DataFrame | pd.Series)
    }


@contextmanager
def named_as_given(folder: Path) -> Iterator[None]:
    """Plain errors, which speak of the user's DataFrame and not of our copy in `folder`."""
    try:
        with plain_errors():
            yield
    except PlainError as error:
        message = error.message
        for copy in folder.glob("*.parquet"):
            message = message.replace(absolute(copy), f"the DataFrame of {copy.stem}")
        raise PlainError(message) from None


def _flat(table: object) -> pd.DataFrame:
    """Plain columns with text names. The index becomes columns, unless it only numbers the rows."""
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Give a pandas DataFrame or a path, and not a {type(table).__name__}.")
    if table.columns.nlevels > 1:
        raise InputError(
            "The DataFrame's columns have several levels. Select one quantity, as in "
            "frame['kwh'], and give its `unit`."
        )
    names = table.columns.map(str)
    if names.has_duplicates:
        raise InputError(
            f"The DataFrame has several columns called {names[names.duplicated()][0]!r}. "
            "Give each its own name."
        )
    flat = table.set_axis(names, axis=1).reset_index(drop=True)
    for level in reversed(range(table.index.nlevels)):
        values = table.index.get_level_values(level)
        name = "" if values.name is None else str(values.name)
        if name not in flat and (name or values.dtype.kind not in "iu"):
            flat = pd.concat([pd.Series(values, name=name), flat], axis=1)
        elif not name and values.dtype.kind not in "iu":
            raise InputError("Name the levels of the DataFrame's index, with rename_axis.")
    for name, dtype in flat.dtypes.items():
        if isinstance(dtype, pd.PeriodDtype):
            flat[name] = flat[name].dt.start_time
        elif pd.api.types.is_object_dtype(dtype):  # may mix numbers and words, as a file's cells do
            plain = flat[name].infer_objects()
            flat[name] = plain.astype("str") if plain.dtype == object else plain
    return flat
