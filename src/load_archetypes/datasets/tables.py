"""Tables, stored as Parquet."""

import json
from typing import Any, NewType

import pandas as pd
from kedro_datasets.pandas import ParquetDataset

# Kedro-Viz picks its display by the name of the type that `preview` returns.
TablePreview = NewType("TablePreview", dict)
PREVIEW_ROWS = 25


def table_preview(table: pd.DataFrame) -> TablePreview:
    """The first rows as plain JSON values, with a named index as a column."""
    rows = table.head(PREVIEW_ROWS).reset_index(drop=table.index.name is None)
    return TablePreview(
        json.loads(rows.to_json(orient="split", double_precision=3, date_format="iso"))
    )


class TableDataset(ParquetDataset):
    """A ParquetDataset whose preview copes with missing values and dates.

    An `optional` table loads as empty while the stage that makes it has not run.
    """

    def __init__(
        self, filepath: str, optional: bool = False, metadata: dict[str, Any] | None = None
    ):
        super().__init__(filepath=filepath, metadata=metadata)
        self.optional = optional

    def load(self) -> pd.DataFrame:
        return pd.DataFrame() if self.optional and not self.exists() else super().load()

    def preview(self) -> TablePreview:  # type: ignore[override]
        """The first rows, for Kedro-Viz."""
        return table_preview(self.load())


class TransfersDataset(TableDataset):
    """Transfer results, which add up: saving keeps other populations' rows for the same answers."""

    def save(self, data: pd.DataFrame) -> None:
        earlier = self.load()
        if len(earlier):
            same_answers = earlier["answers"].isin(data["answers"])
            others = earlier[same_answers & ~earlier["population"].isin(data["population"])]
            data = pd.concat([others, data], ignore_index=True)
        super().save(data)
