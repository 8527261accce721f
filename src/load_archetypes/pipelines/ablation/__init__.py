"""What changes when one part of the recipe does."""

from load_archetypes.pipelines.ablation.pipeline import create_pipeline

__all__ = ["create_pipeline"]
