import pytest
from kedro.pipeline import Pipeline

from load_archetypes.parameters import Parameters, flattened
from load_archetypes.pipeline_registry import register_pipelines
from tests.studies import CONF, kedro_session

LAYERS = [
    "raw", "primary", "feature", "model_input",
    "models", "model_output", "reporting",
]  # fmt: skip
PIPELINES = register_pipelines()
EVERYTHING = sum(PIPELINES.values(), Pipeline([]))


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    with kedro_session(tmp_path_factory.mktemp("project")) as session:
        return session.load_context().config_loader["catalog"]


def test_the_catalog_declares_exactly_the_datasets_that_nodes_use(entries):
    assert set(entries) == {name for name in EVERYTHING.datasets() if "params:" not in name}


def test_data_never_flows_to_an_earlier_layer(entries):
    layer = {n: LAYERS.index(e["metadata"]["kedro-viz"]["layer"]) for n, e in entries.items()}
    for node in EVERYTHING.nodes:
        latest_input = max(layer[name] for name in node.inputs if name in layer)
        assert all(layer[name] >= latest_input for name in node.outputs), node.name


def test_every_parameter_is_used():
    catalogs = "".join(path.read_text() for path in CONF.glob("base/catalog*.yml"))
    read_by_the_session = {"tracking", "transfer.to"}

    def used(key):
        groups = [key.rsplit(".", depth)[0] for depth in range(key.count(".") + 1)]
        return any(
            f"params:{name}" in EVERYTHING.inputs() or f"${{parameter:{name}}}" in catalogs
            for name in groups
        )

    unused = {key for key in flattened(Parameters().model_dump()) if not used(key)}
    assert unused == read_by_the_session


def test_the_default_run_has_every_stage_but_transfer():
    left_out = set(EVERYTHING.nodes) - set(PIPELINES["__default__"].nodes)
    assert left_out == set(PIPELINES["transfer"].nodes)
    assert {"london.source", "ausnet.source", "goiener.source"} <= PIPELINES["transfer"].inputs()
