"""From a source to clean readings."""

from load_archetypes.pipelines.ingestion.pipeline import create_pipeline

__all__ = ["create_pipeline"]
