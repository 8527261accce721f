"""The `assign` command's work: read any source, label its meters, and count who moved."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from load_archetypes.archetypes.assign.model import Assigner, FirstConfidence
from load_archetypes.archetypes.assign.moves import count_moves, describe_moves, misfits, with_moves
from load_archetypes.archetypes.assign.reading import LikeStudy, read_like_study
from load_archetypes.archetypes.assign.window import Match
from load_archetypes.errors import InputError
from load_archetypes.features.days import whole_days
from load_archetypes.features.extract import map_blocks
from load_archetypes.features.hourly import hourly_days
from load_archetypes.features.window import Window
from load_archetypes.meters.parameters import QualityParameters
from load_archetypes.meters.source import Source
from load_archetypes.meters.store import Readings
from load_archetypes.support.workers import Workers

LABELS = {"cluster": "Int64", "name": "str", "confidence": "float64", "atypical": "boolean"}
NOTES = ["reason", "first_day", "last_day"]
HEADER = ["meter_id", *LABELS, *NOTES, "previous_cluster", "moved", "changed"]


def _assign_block(
    assigner: Assigner, match: Match, weather: Window, readings: Readings, number: int
) -> pd.DataFrame:
    """Label each meter of a block on its own days. `weather` gives holidays and temperatures."""
    block = readings.block(number)
    dates, kw = hourly_days(block)
    first_day = f"{dates[0]:%Y-%m-%d}"
    grid = replace(weather, first_day=first_day, days=len(dates), hemisphere=readings.hemisphere)
    counted = whole_days(kw)
    sharing: dict[tuple[int, Window], list[int]] = defaultdict(list)
    for row, days_read in enumerate(counted):
        sharing[match.choose(grid, days_read)].append(row)

    ids, notes, labelled = pd.Index(block.meter_ids), np.empty((len(kw), 3), object), []
    for (first, window), members in sharing.items():
        rows, days = np.array(members), slice(first, first + window.days)
        notes[rows, 0] = match.objections(window, counted[rows, days])
        rows = rows[notes[rows, 0] == ""]
        if len(rows):
            notes[rows, 1:] = window.first_day, window.last_day
            labelled.append(assigner.label(kw[rows, days], ids[rows], window))
    table = pd.DataFrame(notes, ids, NOTES, dtype="str")
    if not labelled:
        return table
    labels = pd.concat(labelled)
    table.loc[labels.index, "reason"] = labels.pop("reason")
    return table.join(labels)


def assign_readings(
    assigner: Assigner,
    readings: Readings,
    workers: Workers,
    *,
    any_season: bool = False,
    celsius: pd.Series | None = None,
) -> pd.DataFrame:
    """`Assigner.label`'s row for every meter, with its days and moves. One that cannot be labelled
    has no cluster, and a `reason`. `celsius` replaces the study's daily temperatures."""
    match = Match(
        assigner.window, assigner.feature_set, tuple(assigner.scaling.columns), any_season
    )
    # A job does not need every known meter's label.
    labeller = replace(assigner, known=assigner.known.iloc[:0])
    job = partial(_assign_block, labeller, match, assigner.window.with_weather(celsius), readings)
    meters = readings.meters.set_index("meter_id")
    table = pd.concat(map_blocks(job, readings, workers)).reindex(meters.index)
    table = table.reindex(columns=table.columns.union([*LABELS, "steady", "days"], sort=False))
    table = table.astype(LABELS)
    # A constant load is no use to a study, but it is an answer here: an atypical one.
    unfit = (meters["status"] != "kept") & ~table.pop("steady").eq(True)
    table = table[~unfit].reindex(meters.index)
    table.loc[unfit, "reason"] = meters.loc[unfit, "reason"]
    return with_moves(assigner, table)


def assign_source(
    model_folder: Path | str,
    source: Source | LikeStudy,
    quality: QualityParameters,
    workers: Workers,
    any_season: bool = False,
    scratch: Path | None = None,
    on_read: Callable[[Readings], None] | None = None,
    say: Callable[[str], None] | None = None,
    celsius_for: Callable[[Readings], pd.Series | None] = lambda readings: None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Label the meters of `source` from a stored model: (a row a meter, moves between clusters).

    The readings pass through a temporary folder under `scratch`; `on_read` may look at them.
    `say` is told which of the study's reading options were used. The first table's
    `attrs["misfits"]` lists any signs that the classes no longer fit.
    """
    assigner = Assigner.load(model_folder)
    if isinstance(assigner.chance, FirstConfidence):  # its study took long runs of zeros as load
        quality = quality.model_copy(update={"absent_days": None})
    with TemporaryDirectory(prefix=".assign-", dir=scratch) as folder:
        readings, notes = read_like_study(
            source,
            Path(folder) / "readings",
            quality,
            workers,
            hemisphere=assigner.window.hemisphere,
            usual_kw=assigner.limits.usual_kw,
        )
        if say and notes:
            say("\n".join(notes))
        if on_read:
            on_read(readings)
        celsius = celsius_for(readings)
        table = assign_readings(assigner, readings, workers, any_season=any_season, celsius=celsius)
    if table["cluster"].isna().all():
        raise InputError(f"No meter in {source.name} can be labelled: {_commonest(table)}.")
    labels, moves = table.reset_index()[HEADER], count_moves(assigner, table)
    labels.attrs["misfits"] = misfits(assigner, table, moves)
    return labels, moves


def _commonest(table: pd.DataFrame) -> str:
    return table["reason"].mode().iloc[0]


def describe_assignment(table: pd.DataFrame, moves: pd.DataFrame) -> str:
    """What `assign` prints."""
    labelled, rest = table[table["cluster"].notna()], table[table["cluster"].isna()]
    lines = [
        f"Labelled {len(labelled):,} of {len(table):,} meters on readings from "
        f"{labelled['first_day'].min()} to {labelled['last_day'].max()}; "
        f"{labelled['atypical'].sum():,} atypical."
    ]
    for (cluster, name), members in labelled.groupby(["cluster", "name"]):
        confidence = members["confidence"].mean()
        lines.append(f"  {cluster}  {name}: {len(members):,}, mean confidence {confidence:.0%}")
    if len(rest):
        lines.append(f"{len(rest):,} not labelled. The commonest reason: {_commonest(rest)}.")
    lines += describe_moves(moves)
    if signs := table.attrs.get("misfits"):
        lines.append(
            f"The classes no longer fit these meters: {'; '.join(signs)}. "
            "Run a new study on these readings."
        )
    return "\n".join(lines)
