import re
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel

from load_archetypes.errors import InputError
from load_archetypes.parameters import Parameters, flattened, parse_parameters, population_name

ROOT = Path(__file__).parents[1]
NAMED = yaml.safe_load((ROOT / "conf/base/parameters_recipes.yml").read_text())


def groups(model=Parameters, path=()):
    yield path, model
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from groups(type(field.default), (*path, name))


@pytest.mark.parametrize(("path", "model"), list(groups()))
def test_a_misspelt_key_is_refused_at_every_level(path, model):
    right = max(model.model_fields, key=len)
    written = {f"{right}x": 1}
    for group in reversed(path):
        written = {group: written}
    key = ".".join([*path, right])
    with pytest.raises(InputError, match=re.escape(f"no parameter {key}x. Did you mean {key}?")):
        parse_parameters(written)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"trials": 50}, "Did you mean search.trials"),
        ({"search": {"trials": 0}}, "search.trials cannot be 0"),
        ({"recipe": "chaptre", **NAMED}, "no recipe named 'chaptre'; use one of: chapter"),
        ({"recipe": NAMED["named_recipes"]["chapter"] | {"kk": 3}}, "no 'kk'"),
        ({"ablation": {"recipe": {"feature_set": "shape"}}}, "needs a name for each"),
    ],
)
def test_wrong_values_name_their_cause(written, message):
    with pytest.raises(InputError, match=message):
        parse_parameters(written)


def test_the_chapters_recipe_can_be_named_for_audit_and_for_ablation():
    parameters = parse_parameters({"recipe": "chapter", "ablation": {"around": "chapter"}, **NAMED})
    assert parameters.recipe == parameters.ablation.recipe
    named = [
        parameters.recipe[key] for key in ("feature_set", "scaler", "reducer", "clusterer", "k")
    ]
    assert named == ["shape", "robust", "pacmap", "gmm", 2]


def test_conf_repeats_the_models_defaults_and_sets_no_others():
    written = yaml.safe_load((ROOT / "conf/base/parameters.yml").read_text())
    assert parse_parameters(written) == parse_parameters({})


def test_settled_parameters_read_back_the_same():
    parameters = parse_parameters({"recipe": "chapter", "source": "/a/b.csv", **NAMED})
    assert parse_parameters(parameters.model_dump(mode="json")) == parameters


def test_the_manual_lists_every_parameter():
    manual = (ROOT / "docs/configuration.md").read_text()
    described_elsewhere = ("reading.", "london.", "ausnet.", "goiener.", "transfer.")
    keys = [
        k for k in flattened(Parameters().model_dump()) if not k.startswith(described_elsewhere)
    ]
    assert [key for key in keys if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("/x/homes.csv.gz", "homes"),
        ("/x/north/*/*.csv", "north"),
        ("demo", "demo"),
        ("/", "meters"),
    ],
)
def test_a_population_is_named_after_its_source(source, name):
    assert population_name(source) == name
