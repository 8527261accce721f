"""From scored recipes to an answer, and a label for every meter."""

from load_archetypes.pipelines.audit.pipeline import create_pipeline

__all__ = ["create_pipeline"]
