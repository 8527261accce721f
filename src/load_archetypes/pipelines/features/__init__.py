"""From readings to feature sets."""

from load_archetypes.pipelines.features.pipeline import create_pipeline

__all__ = ["create_pipeline"]
