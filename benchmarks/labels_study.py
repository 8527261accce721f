"""A study's stored model, made in this process, for the benchmarks of labels."""

from pathlib import Path

import numpy as np
import pandas as pd

from load_archetypes.archetypes.assign.model import Assigner
from load_archetypes.archetypes.assign.population import label_population
from load_archetypes.archetypes.assign.source import assign_source
from load_archetypes.clustering.audit.answers import choose_answer
from load_archetypes.clustering.audit.parameters import AuditParameters
from load_archetypes.clustering.audit.refitting import refits_for_confidence
from load_archetypes.clustering.audit.stage import audit_study
from load_archetypes.clustering.evaluation.evaluator import Evaluator
from load_archetypes.clustering.parameters import SearchParameters
from load_archetypes.clustering.search.trials import run_search
from load_archetypes.features.extract import extract_features
from load_archetypes.features.parameters import FeatureParameters
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.parameters import QualityParameters
from load_archetypes.meters.source import ArraySource
from load_archetypes.recipes.fit import cluster, embed
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.support.workers import Workers

WORKERS = Workers(1)


def read_recipe(text: str) -> Recipe:
    """From "week_shape,none,none,kmeans,4"."""
    feature_set, scaler, reducer, clusterer, k = text.split(",")
    return Recipe(feature_set, scaler, reducer, clusterer, int(k))


def only_days(wide: pd.DataFrame, days: np.ndarray | None) -> ArraySource:
    """A column a meter as a source, blank but for the rows that `days` marks."""
    kwh = wide.to_numpy().T if days is None else np.where(days, wide.to_numpy().T, np.nan)
    return ArraySource(list(wide.columns), pd.DatetimeIndex(wide.index), kwh)


def store_model(source: ArraySource, recipe: Recipe | None, seed: int, folder: Path) -> str:
    """Study `source` by `recipe`, or else at the default settings, and say what the answer was."""
    readings = ingest(source, folder / "readings", QualityParameters(), WORKERS)
    features = extract_features(readings, FeatureParameters(), WORKERS)
    evaluator = Evaluator(features, WORKERS)
    if recipe:
        found = cluster(embed(features.frame(recipe.feature_set), recipe, seed), recipe, seed)
        labels = pd.Series(found + 1, features.table.index)
    else:
        trials = run_search(evaluator, SearchParameters(), seed, folder / "search")
        answer = choose_answer(audit_study(evaluator, trials, AuditParameters(), seed))
        recipe, labels = answer.recipe, answer.labels
    names = {number: f"class {number}" for number in labels.unique()}
    refits = refits_for_confidence(evaluator, recipe, seed)
    assigner = Assigner.fit(features, recipe, labels, refits, names, seed, readings, WORKERS)
    label_population(assigner, readings, WORKERS)[0].save(folder / "model")
    return recipe.describe()


def assign(folder: Path, source: ArraySource) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What `assign --any-season` gives, by meter, and its moves."""
    table, moves = assign_source(folder / "model", source, QualityParameters(), WORKERS, True)
    return table.set_index("meter_id"), moves
