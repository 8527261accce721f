"""Nodes of the audit stage."""

import logging
from dataclasses import replace
from typing import Any

import pandas as pd

from load_archetypes.archetypes.assign.model import Assigner
from load_archetypes.archetypes.assign.population import label_population
from load_archetypes.archetypes.comparable import comparable
from load_archetypes.archetypes.disclosure import without_small_counts
from load_archetypes.archetypes.given_names import renamed
from load_archetypes.archetypes.names import name_clusters
from load_archetypes.archetypes.profiles.describe import mean_loads
from load_archetypes.clustering.audit.answers import Answer, choose_answer
from load_archetypes.clustering.audit.confirm import confirm_answer
from load_archetypes.clustering.audit.parameters import AuditParameters
from load_archetypes.clustering.audit.refitting import refits_for_confidence
from load_archetypes.clustering.audit.result import Audit, read_recipe
from load_archetypes.clustering.audit.stage import audit_recipes, audit_study
from load_archetypes.clustering.parameters import SearchParameters
from load_archetypes.datasets.workspace import Workspace
from load_archetypes.features.table import Features
from load_archetypes.meters.store import Readings

logger = logging.getLogger(__name__)


def audit_candidates(
    sample: Features,
    trials: pd.DataFrame,
    recipe: dict[str, Any] | None,
    k: int | None,
    weights: dict[str, float],
    parameters: AuditParameters,
    seed: int,
    workspace: Workspace,
) -> Audit:
    """Audit the search's shortlist, or only the recipe that the user wrote."""
    evaluator = workspace.evaluator(sample)
    if recipe is not None:
        return audit_recipes(evaluator, map(read_recipe, trials["recipe"]), parameters, seed)
    return audit_study(evaluator, trials, parameters, seed, SearchParameters(k=k, weights=weights))


def tabulate_evidence(audit: Audit) -> tuple[pd.DataFrame, ...]:
    """The tables of trials, candidates, their clusters, and the gaps between those."""
    tables = (audit.trials, audit.candidates, audit.clusters, audit.gaps)
    return tuple(map(without_small_counts, tables))


def settle_answer(audit: Audit, choose: str | None) -> Answer:
    """The recommended candidate, or the one that the user chose."""
    return choose_answer(audit, choose)


def label_meters(
    answer: Answer,
    sample: Features,
    readings: Readings,
    given_names: dict[str, str],
    seed: int,
    workspace: Workspace,
) -> tuple[Assigner, pd.DataFrame]:
    """Name the clusters and label every meter, those outside the sample too."""
    names = name_clusters(sample, answer.labels)
    workers, recipe = workspace.workers, answer.recipe
    refits = refits_for_confidence(workspace.evaluator(sample), recipe, seed)
    assigner = Assigner.fit(sample, recipe, answer.labels, refits, names, seed, readings, workers)
    assigner, assignments = label_population(assigner, readings, workers)
    # The curves that are drawn, and so the final names, are known only once all have a label.
    drawn = mean_loads(readings, assignments, workers)
    names = renamed(name_clusters(sample, answer.labels, drawn), given_names)
    assignments["name"] = assignments["cluster"].map(names).astype("str")
    return replace(assigner, names=names), assignments


def confirm_on_second_sample(
    answer: Answer,
    sample: Features,
    features: Features,
    parameters: AuditParameters,
    seed: int,
    workspace: Workspace,
) -> pd.DataFrame:
    """Check the answer on other meters; an empty table if the sample was the whole population."""
    features = comparable(features, sample.by)
    if len(sample) == len(features):
        return pd.DataFrame()
    logger.info("audit: checking the answer on a second sample")
    return confirm_answer(workspace.evaluator(sample), features, answer.recipe, parameters, seed)
