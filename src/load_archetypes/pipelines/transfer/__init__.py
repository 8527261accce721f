"""The answers, refitted and audited on other populations."""

from load_archetypes.pipelines.transfer.pipeline import create_pipeline

__all__ = ["create_pipeline"]
