"""NSGA-II (Deb et al. 2002) over recipes, for use on other days or the chapter's objectives."""

import json
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from tqdm import tqdm

from load_archetypes.clustering.evaluation.evaluator import Evaluator
from load_archetypes.clustering.evaluation.scoring import CHEAP_BOOTSTRAPS, SCORES, Evaluation
from load_archetypes.clustering.parameters import SearchParameters
from load_archetypes.clustering.search.space import (
    check_weights,
    distributions,
    recipe_at,
    require_weights_searched,
    weights_within,
)
from load_archetypes.errors import InputError
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.support import atomic
from load_archetypes.validation.composite import pareto_front
from load_archetypes.validation.verdict import smallest_real_cluster

if TYPE_CHECKING:
    import optuna

CHAPTER_OBJECTIVES = ("silhouette", "balance", "cheap_stability")
USE_OBJECTIVES = ("cheap_explained", "cheap_lasting")
COMPONENTS = ("feature_set", "scaler", "reducer", "clusterer")
GENERATION = 50
STUDY_NAME = "search"
STUDY_FILE = "optuna.journal"
_WORST = {"balance": 0.0, "cheap_stability": 0.0}  # and -1 for the others


def objectives_of(space: str) -> tuple[str, ...]:
    """The columns that a search of this space maximises."""
    return CHAPTER_OBJECTIVES if space == "chapter" else USE_OBJECTIVES


def bootstraps_in(space: str) -> int:
    """Behind a trial's `cheap_stability`. The default search reports it, and never acts on it."""
    return 1 if space == "useful" else CHEAP_BOOTSTRAPS


def run_search(
    evaluator: Evaluator,
    parameters: SearchParameters,
    seed: int,
    folder: Path | str,
    on_generation: Callable[[pd.DataFrame], None] | None = None,
) -> pd.DataFrame:
    """Search, write the Optuna study into `folder`, and return a row for each trial.

    A whole generation is asked for and told at once, so the trials do not depend on the workers.
    To resume is to run again: the sampler repeats its draws, and the evaluator's cache holds
    whatever had been computed. `on_generation` receives each generation's rows, replayed ones
    too and without `on_front`, while the workers compute the next.
    """
    features = evaluator.features
    check_weights(parameters.weights, list(features.table.columns))
    require_weights_searched(features, parameters)
    space = distributions(features, parameters)
    objectives, count = objectives_of(parameters.space), parameters.trials
    evaluations: list[Evaluation] = []
    with _study(Path(folder), objectives, seed) as study, _progress(count) as progress:

        def record(first: int) -> None:
            if on_generation:
                on_generation(_rows(evaluations[first:], first))

        for first in range(0, count, GENERATION):
            trials = [study.ask(space) for _ in range(min(GENERATION, count - first))]
            recipes = [recipe_at(trial.params, features, parameters.weights) for trial in trials]
            running = evaluator.start([(r, seed) for r in recipes], bootstraps_in(parameters.space))
            if first:
                record(first - GENERATION)
            repeats, done = Counter(recipes), {}
            for evaluation in running:
                done[evaluation.recipe] = evaluation
                progress.update(repeats[evaluation.recipe])
            for trial, recipe in zip(trials, recipes, strict=True):
                _tell(study, trial, done[recipe], parameters)
                evaluations.append(done[recipe])
        record(first)
    return _table(evaluations, parameters.space)


def trials_of(
    evaluator: Evaluator,
    recipes: Iterable[Recipe],
    seed: int,
    weights: Mapping[str, float] | None = None,
) -> pd.DataFrame:
    """The table that `run_search` returns, for recipes that were written down instead.

    The study's declared `weights` apply to the columns that a recipe does not weight itself.
    """
    features, declared = evaluator.features, weights or {}
    check_weights(declared, list(features.table.columns))
    weighted = []
    for recipe in recipes:
        check_recipe(evaluator, recipe)
        inherited = weights_within(features, recipe.feature_set, declared)
        weighted.append(replace(recipe, weights=(*inherited, *recipe.weights)))
    return _table(evaluator.evaluate(weighted, seed), "given")


def check_recipe(evaluator: Evaluator, recipe: Recipe) -> None:
    """Refuse a written recipe whose feature set or weighted columns these meters lack."""
    check_weights(dict(recipe.weights), list(evaluator.features.frame(recipe.feature_set).columns))


def _tell(
    study: "optuna.Study",
    trial: "optuna.Trial",
    evaluation: Evaluation,
    parameters: SearchParameters,
) -> None:
    """A failed trial would leave its generation unfilled, so tell it as worst and infeasible."""
    objectives = objectives_of(parameters.space)
    trial.set_constraint("degenerate", 1 if evaluation.failure else 0)
    if parameters.space != "chapter":
        # Cutting off a few odd meters lasts very well, and can never pass the audit.
        sound = evaluation.smallest_cluster >= smallest_real_cluster(len(evaluation.labels))
        trial.set_constraint("artefact", 0 if sound else 1)
    trial.set_user_attr("recipe", evaluation.recipe.describe())
    if evaluation.failure:
        trial.set_user_attr("failure", evaluation.failure)
        study.tell(trial, [_WORST.get(objective, -1.0) for objective in objectives])
    else:
        trial.set_user_attr("clusters_found", evaluation.k)
        study.tell(trial, [getattr(evaluation, objective) for objective in objectives])


def _rows(evaluations: list[Evaluation], first_trial: int = 0) -> pd.DataFrame:
    rows = [
        {
            "trial": trial,
            **{name: getattr(evaluation.recipe, name) for name in COMPONENTS},
            "k": evaluation.k,
            "recipe": json.dumps(evaluation.recipe.to_dict()),
            **evaluation.scores(),
            "failure": evaluation.failure,
        }
        for trial, evaluation in enumerate(evaluations, first_trial)
    ]
    return pd.DataFrame(rows, columns=["trial", *COMPONENTS, "k", "recipe", *SCORES, "failure"])


def _table(evaluations: list[Evaluation], space: str) -> pd.DataFrame:
    table = _rows(evaluations)
    if evaluations and table["failure"].notna().all():
        raise InputError(
            f"No recipe that was tried could cluster these meters: {table['failure'].mode()[0]}. "
            "Check that the meters' readings differ, or try other recipes."
        )
    return table.assign(space=space, on_front=pareto_front(table[list(objectives_of(space))]))


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Keep Optuna's line for each study and trial, and its API notices, off the screen."""
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


@contextmanager
def _study(folder: Path, objectives: tuple[str, ...], seed: int) -> Iterator["optuna.Study"]:
    """A study in memory, which is stored when it has finished.

    Sampling on disk would sync the file once for every parameter of every trial.
    """
    import optuna
    from optuna.storages.journal import BaseJournalBackend, JournalStorage

    entries: list[dict[str, Any]] = []

    class Journal(BaseJournalBackend):
        def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
            return entries[log_number_from:]

        def append_logs(self, logs: list[dict[str, Any]]) -> None:
            entries.extend(logs)

    memory = optuna.storages.InMemoryStorage()
    with quiet_optuna():
        study = optuna.create_study(
            storage=memory,
            study_name=STUDY_NAME,
            sampler=optuna.samplers.NSGAIISampler(population_size=GENERATION, seed=seed),
            directions=[optuna.study.StudyDirection.MAXIMIZE] * len(objectives),
        )
        study.set_metric_names(list(objectives))
        yield study
        journal = JournalStorage(Journal())
        optuna.copy_study(from_study_name=STUDY_NAME, from_storage=memory, to_storage=journal)
    lines = "".join(f"{json.dumps(entry)}\n" for entry in entries)
    atomic.write_bytes(folder / STUDY_FILE, lines.encode())


def _progress(trials: int) -> tqdm:
    seconds = 0.2 if sys.stderr.isatty() else 20  # a log file keeps every redraw
    return tqdm(
        total=trials, desc="Search", unit="trial", mininterval=seconds, miniters=1, smoothing=0
    )
