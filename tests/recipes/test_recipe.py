import json
from dataclasses import replace

import numpy as np
import pytest

from load_archetypes.errors import InputError
from load_archetypes.recipes.recipe import Recipe

WRITTEN = {
    "feature_set": "shape",
    "scaler": "robust",
    "reducer": "umap",
    "clusterer": "gmm",
    "k": 2,
}
RECIPE = Recipe.from_dict(WRITTEN)


def test_survives_json_even_when_built_from_numpy_numbers():
    settings = (("n_neighbors", np.int64(42)), ("min_dist", np.float32(0.25)))
    recipe = replace(RECIPE, k=np.int64(5), reducer_settings=settings, weights=(("a", 2),))
    assert Recipe.from_dict(json.loads(json.dumps(recipe.to_dict()))) == recipe


def test_recipes_that_compute_the_same_are_equal():
    settings = (("n_neighbors", 15.0), ("perplexity", 5))
    assert {replace(RECIPE, reducer_settings=settings, weights=(("a", 1),))} == {RECIPE}
    assert replace(RECIPE, clusterer="dbscan", k=3) == replace(RECIPE, clusterer="dbscan", k=9)


def test_only_the_steps_before_clustering_name_the_embedding():
    assert (
        replace(RECIPE, clusterer="kmeans", k=7, merge_to=2).embedding_key == RECIPE.embedding_key
    )
    changes = {
        "feature_set": "trend",
        "scaler": "power",
        "reducer": "pca",
        "reducer_settings": (("min_dist", 0.5),),
        "weights": (("a", 2.0),),
    }
    for name, value in changes.items():
        assert replace(RECIPE, **{name: value}).embedding_key != RECIPE.embedding_key


def test_description_names_only_what_was_changed():
    recipe = replace(RECIPE, k=6, reducer_settings=(("min_dist", 0.5),), merge_to=2)
    assert recipe.describe() == (
        "shape + robust scaling + UMAP (min_dist 0.5) + Gaussian mixture, K = 6, merged to 2"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scaler": "robsut"}, "no scaler 'robsut'.*robust"),
        ({"reducer": None}, "needs a name"),
        ({"K": 3}, "no 'K'"),
        ({"k": None}, "whole number from 2"),
        ({"k": 2.5}, "whole number"),
        ({"k": "two"}, "whole number"),
        ({"clusterer": "dbscan"}, "leave k out"),
        ({"reducer_settings": {"perplexity": 30}}, "no 'perplexity'.*min_dist"),
        ({"reducer_settings": {"min_dist": 3}}, "from 0 to 1"),
        ({"reducer_settings": [1]}, "name: value"),
        ({"clusterer": "spectral", "clusterer_settings": {"k_rule": "gap"}}, "given, eigengap"),
        ({"weights": {"a": -1}}, "weight of a"),
        ({"weights": {"a": float("nan")}}, "weight of a"),
    ],
)
def test_mistakes_are_refused_with_the_cure(change, message):
    with pytest.raises(InputError, match=message):
        Recipe.from_dict(WRITTEN | change)
