"""The one stored form of readings: kWh an interval on one grid, in Parquet blocks of meters."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from load_archetypes.errors import InputError
from load_archetypes.meters.parameters import Hemisphere

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
METERS = "meters.parquet"
BLOCKS = "block-*.parquet"


@dataclass(frozen=True, eq=False)
class Block:
    """`kwh[meters, intervals]` as float32, NaN where missing.

    `starts` is regular in absolute time and in the households' zone; naive if none is known.
    """

    meter_ids: list[str]
    starts: pd.DatetimeIndex
    kwh: np.ndarray


def block_path(folder: Path, index: int) -> Path:
    return folder / BLOCKS.replace("*", f"{index:05d}")


def write_block(path: Path, meter_ids: list[str], kwh: np.ndarray) -> None:
    """Store meter after meter in one column, which is much faster than a column a meter."""
    schema = pa.schema(
        [pa.field("kwh", pa.float32(), nullable=False)], {"meter_ids": json.dumps(meter_ids)}
    )
    pq.write_table(
        pa.table([kwh.ravel()], schema=schema),
        path,
        row_group_size=max(kwh.size, 1),
        use_dictionary=False,
        write_statistics=False,
        compression="none",
        write_batch_size=2**16,
    )


@dataclass(frozen=True)
class Readings:
    """A small, picklable handle on a folder that `ingest` wrote."""

    folder: Path
    first_start: str
    interval_count: int
    step_minutes: int
    timezone: str | None
    hemisphere: Hemisphere
    block_count: int
    fingerprint: str
    """Of the content: the same for the same readings in any layout, order or unit."""
    simulated: bool
    how_read: dict[str, Any]

    @classmethod
    def open(cls, folder: str | Path) -> "Readings":
        folder = Path(folder).resolve()
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} holds no finished readings. Run the ingestion stage.")
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest.pop("format_version", None) != FORMAT_VERSION:
            raise InputError(f"{folder} is in another version's format. Run the ingestion stage.")
        return cls(folder, **manifest)

    def write_manifest(self) -> None:
        manifest = {"format_version": FORMAT_VERSION} | self.__getstate__()
        del manifest["folder"]
        (self.folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")

    def __getstate__(self) -> dict[str, Any]:
        # Leave the cached tables behind: a handle travels with every job.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def starts(self) -> pd.DatetimeIndex:
        """The start of every interval, shared by all blocks."""
        starts = pd.date_range(
            self.first_start, periods=self.interval_count, freq=f"{self.step_minutes}min"
        )
        return starts.tz_convert(self.timezone) if self.timezone else starts

    @property
    def days(self) -> float:
        return self.interval_count * self.step_minutes / 1440

    @cached_property
    def meters(self) -> pd.DataFrame:
        """A row for every input meter, sorted by `meter_id`, with what quality control found."""
        return pd.read_parquet(self.folder / METERS)

    def block(self, index: int) -> Block:
        """One block, short gaps filled. It holds the meters that were set aside too."""
        with pq.ParquetFile(block_path(self.folder, index)) as file:
            table = file.read(use_threads=False)
        meter_ids = json.loads(table.schema.metadata[b"meter_ids"])
        kwh = np.require(table["kwh"].to_numpy(), requirements="W")
        return Block(meter_ids, self.starts, kwh.reshape(len(meter_ids), self.interval_count))

    def block_meter_ids(self, index: int) -> list[str]:
        """A block's meters, without reading its readings."""
        return json.loads(pq.read_schema(block_path(self.folder, index)).metadata[b"meter_ids"])

    def blocks(self) -> Iterator[Block]:
        return (self.block(index) for index in range(self.block_count))
