"""From features to scored recipes."""

from load_archetypes.pipelines.search.pipeline import create_pipeline

__all__ = ["create_pipeline"]
