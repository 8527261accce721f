"""Real homes as the earlier half of their days shows them, and as the later half does."""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.search_inputs import REAL
from load_archetypes.features.extract import assemble, block_features, day_set_features, window_of
from load_archetypes.features.table import Features
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.parameters import ReadingOptions
from load_archetypes.meters.sources.files import FileSource
from load_archetypes.meters.store import Block

HOMES = REAL | {"goiener": ("goiener/households.parquet", REAL["goiener"][1])}


@cache
def blocks_of(population: str) -> tuple[list[Block], pd.Index]:
    """The readings of the earlier days and of the later, and the homes that quality keeps."""
    if not (data := os.environ.get("LOAD_ARCHETYPES_TEST_DATA")):
        raise SystemExit("Set LOAD_ARCHETYPES_TEST_DATA to the real readings' folder.")
    name, options = HOMES[population]
    source = FileSource(str(Path(data) / name), ReadingOptions(unit="kWh", **options))
    with tempfile.TemporaryDirectory() as folder:
        readings = ingest(source, Path(folder) / "readings")
        blocks, starts = list(readings.blocks()), readings.starts
        kept = pd.Index(readings.meters.query("status == 'kept'")["meter_id"])
        kwh = np.vstack([block.kwh for block in blocks])
    ids = [meter for block in blocks for meter in block.meter_ids]
    earlier = starts < starts[len(starts) // 2].normalize()
    return [Block(ids, starts[part], kwh[:, part]) for part in (earlier, ~earlier)], kept


@cache
def periods(population: str) -> tuple[Features, Features]:
    """The features of the homes that were read in both halves of the days, in each half."""
    (blocks, kept), halves = blocks_of(population), []
    for block in blocks:
        window = window_of(block.starts, "north", None)
        table, day_sets = block_features(block, window), day_set_features(block, window)
        halves.append(assemble(table, kept, window, day_sets))
    both = halves[0].table.index.intersection(halves[1].table.index)
    return halves[0].take(both), halves[1].take(both)


@cache
def wide_readings(population: str) -> pd.DataFrame:
    """kWh, with a column for each home that was read in both halves of the days."""
    parts = [pd.DataFrame(b.kwh.T, b.starts, b.meter_ids) for b in blocks_of(population)[0]]
    return pd.concat(parts)[periods(population)[0].table.index]


def halves_of(homes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    studied, others = np.array_split(np.random.default_rng(seed).permutation(homes), 2)
    return np.sort(studied), others
