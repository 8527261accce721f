"""Which choices of the search mattered."""

from load_archetypes.pipelines.importance.pipeline import create_pipeline

__all__ = ["create_pipeline"]
