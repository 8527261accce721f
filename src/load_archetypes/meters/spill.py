"""Sort a stream of chunks into buckets of meters on disk, so that row order costs no memory.

The buckets are scratch files of this process and its workers, gone when ingestion ends.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from load_archetypes.errors import InputError
from load_archetypes.meters import limits
from load_archetypes.meters.clocks import StampCounts
from load_archetypes.meters.headers import plain_text
from load_archetypes.meters.parameters import Convention, Unit
from load_archetypes.meters.source import LongChunk, Stamps, WideChunk

BUCKET_METERS = 128
BUFFERED_ROWS = 4_000_000
Channel = tuple[str, bool]
"""A channel's name, and whether it is export."""


@dataclass(frozen=True)
class Rows:
    """Some of one channel's rows, in the order of the file."""

    stamps: np.ndarray
    values: np.ndarray
    unit: Unit | None
    listed: bool
    """Whether a blank is a row of the meter's own, not a cell of a table shared by all."""


class Codebook:
    """Numbers distinct texts in the order in which they first appear."""

    def __init__(self, limit: int, what: str) -> None:
        self.codes: dict[str, int] = {}
        self._limit, self._what = limit, what
        self._last = (pa.array([], pa.null()), np.empty(0, np.int32))

    def encode(self, column: pa.Array | pa.ChunkedArray) -> np.ndarray:
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if pa.types.is_dictionary(column.type) and column.null_count:
            column = column.dictionary_decode()
        column = pc.dictionary_encode(column, null_encoding="encode")
        if not column.dictionary.equals(self._last[0]):
            texts = plain_text(column.dictionary.cast(pa.string()).fill_null(""))
            known = self.codes
            codes = [known.setdefault(text, len(known)) for text in texts.to_pylist()]
            self._last = (column.dictionary, np.array(codes, np.int32))
            if len(known) > self._limit:
                raise InputError(
                    f"there are more than {self._limit:,} {self._what}, which is the limit. "
                    "Check --meter-column and --time-column, or study a part."
                )
        return self._last[1].take(column.indices.to_numpy())


class Spill:
    """Takes chunks; leaves a file a bucket, and what must be known of the whole source."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.meters = Codebook(limits.MAX_METERS, "meters")
        self.units: set[Unit | None] = set()
        self.conventions: set[Convention | None] = set()
        self.zone: str | None = None
        self._stamps = Codebook(limits.MAX_DISTINCT_STAMPS, "different stamps")
        self._counts = np.zeros((2, 0), np.int64)
        self._buffers: dict[tuple[Channel, Unit | None], list] = defaultdict(list)
        self._buffered = 0

    @property
    def bucket_count(self) -> int:
        return -(-len(self.meters.codes) // BUCKET_METERS)

    def stamp_counts(self) -> StampCounts:
        texts = pa.array(list(self._stamps.codes), pa.string())
        return StampCounts(texts, *self._counts[:, : len(texts)])

    def add(self, chunk: LongChunk | WideChunk) -> None:
        if not chunk.values.size:
            return
        self.conventions.add(chunk.stamp)
        stamps = self._encode_stamps(chunk.stamps)
        kind = ((chunk.channel, chunk.export), chunk.unit)
        present = np.isfinite(chunk.values)
        if present.any():
            self.units.add(chunk.unit)
        flags = (present, present & (chunk.values != 0))
        if isinstance(chunk, LongChunk):
            for counts, flag in zip(self._counts, flags, strict=True):
                found = np.bincount(stamps[flag])
                counts[: found.size] += found
            self._buffers[kind].append((self.meters.encode(chunk.meters), stamps, chunk.values))
            self._buffered += stamps.size
            if self._buffered >= BUFFERED_ROWS:
                self.flush()
            return
        for counts, flag in zip(self._counts, flags, strict=True):
            np.add.at(counts, stamps, flag.sum(axis=0, dtype=np.int32).astype(np.int64))
        self.flush()
        meters = self.meters.encode(pa.array(chunk.meter_ids, pa.string()))
        for bucket, rows in _groups(meters // BUCKET_METERS):
            self._append(bucket, (kind, meters[rows], None, stamps, chunk.values[rows]))

    def flush(self) -> None:
        for kind, parts in self._buffers.items():
            meters, stamps, values = (np.concatenate(part) for part in zip(*parts, strict=True))
            parts.clear()
            for bucket, rows in _groups(meters // BUCKET_METERS):
                within = (meters[rows] % BUCKET_METERS).astype(np.uint8)
                rows = rows[np.argsort(within, kind="stable")]
                sizes = np.bincount(within)
                codes = np.flatnonzero(sizes) + bucket * BUCKET_METERS
                self._append(bucket, (kind, codes, sizes[sizes > 0], stamps[rows], values[rows]))
        self._buffers.clear()
        self._buffered = 0

    def _encode_stamps(self, stamps: Stamps) -> np.ndarray:
        column = pa.array(stamps) if isinstance(stamps, pd.Index) else stamps
        if pa.types.is_timestamp(column.type):
            self.zone = self.zone or column.type.tz
        codes = self._stamps.encode(column)
        if len(self._stamps.codes) > self._counts.shape[1]:
            self._counts = np.pad(self._counts, ((0, 0), (0, len(self._stamps.codes))))
        return codes

    def _append(self, bucket: int, record: tuple) -> None:
        append_record(_bucket_path(self.folder, bucket), record)


def take_bucket(folder: Path, bucket: int) -> dict[int, dict[Channel, list[Rows]]]:
    """Each meter's rows by channel, keyed by the meter's code. The bucket's file is removed."""
    meters: dict[int, dict[Channel, list[Rows]]] = defaultdict(lambda: defaultdict(list))
    path = _bucket_path(folder, bucket)
    for (channel, unit), codes, sizes, stamps, values in read_records(path):
        if sizes is None:
            parts = [Rows(stamps, row, unit, listed=False) for row in values]
        else:
            ends = np.cumsum(sizes).tolist()
            bounds = zip([0, *ends], ends, strict=False)
            parts = [Rows(stamps[a:b], values[a:b], unit, listed=True) for a, b in bounds]
        for code, part in zip(codes.tolist(), parts, strict=True):
            meters[code][channel].append(part)
    path.unlink(missing_ok=True)
    return meters


def append_record(path: Path, record: Any) -> None:
    with path.open("ab") as file:
        pickle.dump(record, file, protocol=5)


def read_records(path: Path) -> Iterator[Any]:
    if path.exists():
        with path.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def _bucket_path(folder: Path, bucket: int) -> Path:
    return folder / f"rows-{bucket}"


def _groups(buckets: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each bucket's rows, in order. Sixteen bits let NumPy sort in linear time."""
    order = np.argsort(buckets.astype(np.uint16), kind="stable")
    sizes = np.bincount(buckets)
    ends = np.cumsum(sizes)
    for bucket in np.flatnonzero(sizes).tolist():
        yield bucket, order[ends[bucket] - sizes[bucket] : ends[bucket]]
