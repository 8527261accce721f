"""Keep the ledger in step with the nodes of one run."""

import logging
from collections.abc import Callable
from typing import Any

import pandas as pd
from kedro.framework.hooks import hook_impl
from kedro.pipeline import Node

from load_archetypes.runs.ledger import Ledger

logger = logging.getLogger(__name__)

# The nodes that can take long enough to wonder what the run is doing.
_ANNOUNCED = {
    "ingest_readings": "reading the meters",
    "compute_features": "computing the feature sets",
    "score_recipes": "scoring recipes",
    "audit_candidates": "resampling and refitting the candidates",
    "label_meters": "labelling every meter",
    "rank_choices": "weighing the search's choices",
    "change_one_thing": "changing one thing at a time",
    "refit_and_audit": "refitting the answers",
    "refit_on_files": "refitting the answers",
    "profile_clusters": "profiling the clusters and writing the page",
}


class RunHooks:
    """Erases a node's entry as it starts, and writes it when the last of its outputs is saved."""

    def __init__(self, ledger: Ledger, on_generation: Callable[[pd.DataFrame], None] | None):
        self._ledger = ledger
        self._on_generation = on_generation
        self._unsaved: set[str] = set()

    @hook_impl
    def before_node_run(self, node: Node, inputs: dict[str, Any]) -> dict[str, Any]:
        namespace, _, name = node.name.rpartition(".")
        if name in _ANNOUNCED:
            whose = f" ({namespace})" if namespace else ""
            logger.info("%s: %s%s", self._ledger.stage_of(node), _ANNOUNCED[name], whose)
        self._ledger.erase(node)
        self._unsaved = set(node.outputs)
        if "workspace" in inputs:
            inputs["workspace"].on_generation = self._on_generation
        return {
            name: pd.DataFrame()
            for name in inputs
            if self._ledger.is_optional(name) and not self._ledger.token(name)
        }

    @hook_impl
    def after_dataset_saved(self, dataset_name: str, node: Node) -> None:
        self._unsaved.discard(dataset_name)
        if not self._unsaved:
            self._ledger.record(node)
