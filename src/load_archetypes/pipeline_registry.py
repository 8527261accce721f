"""The pipelines that `kedro run --pipelines` knows."""

from importlib import import_module

from kedro.pipeline import Pipeline

STAGES = (
    "ingestion",
    "features",
    "search",
    "audit",
    "importance",
    "ablation",
    "transfer",
    "report",
)


def register_pipelines() -> dict[str, Pipeline]:
    """Each stage alone, in order, and by default all but transfer, which needs more readings."""
    stages = {
        name: import_module(f"load_archetypes.pipelines.{name}").create_pipeline()
        for name in STAGES
    }
    study = Pipeline([stage for name, stage in stages.items() if name != "transfer"])
    return {"__default__": study, **stages}
