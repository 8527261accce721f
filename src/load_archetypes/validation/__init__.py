"""Judge a clustering of any table. Nothing here assumes meters."""

from load_archetypes.validation.api import ClusteringAudit, audit_clustering
from load_archetypes.validation.composite import composite_score, pareto_front
from load_archetypes.validation.indices import balance
from load_archetypes.validation.resampling import cluster_stability, prediction_strength
from load_archetypes.validation.verdict import GAP_LEVEL, GAP_LEVEL_AFTER_SEARCH

__all__ = [
    "GAP_LEVEL",
    "GAP_LEVEL_AFTER_SEARCH",
    "ClusteringAudit",
    "audit_clustering",
    "balance",
    "cluster_stability",
    "composite_score",
    "pareto_front",
    "prediction_strength",
]
