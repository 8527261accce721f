from kedro.pipeline import Pipeline

from load_archetypes.pipelines.planning import nodes
from load_archetypes.pipelines.wiring import step


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            step(
                nodes.model_loads,
                [
                    "readings",
                    "assignments",
                    "weather",
                    "attribute_file",
                    "params:features.country",
                    "params:seed",
                    "technologies",
                    "workspace",
                ],
                ["load_model", "back_test", "load_model_fit", "planning_metrics"],
                "modelling every meter's load, and testing it on held-out homes and weeks",
            ),
            step(nodes.tabulate_responses, "load_model", "weather_response"),
        ]
    )
