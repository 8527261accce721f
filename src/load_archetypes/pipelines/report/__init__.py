"""Profiles, figures and the page."""

from load_archetypes.pipelines.report.pipeline import create_pipeline

__all__ = ["create_pipeline"]
