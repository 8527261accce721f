"""Nodes of the ingestion stage."""

import pandas as pd

from load_archetypes.datasets.workspace import Workspace
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.parameters import QualityParameters
from load_archetypes.meters.source import Source
from load_archetypes.meters.store import Readings


def ingest_readings(source: Source, quality: QualityParameters, workspace: Workspace) -> Readings:
    """Stream the source into clean blocks of kWh."""
    return ingest(source, workspace.scratch(), quality, workspace.workers)


def list_meters(readings: Readings) -> pd.DataFrame:
    """A row for every input meter, kept or set aside."""
    return readings.meters
