import numpy as np
import pandas as pd
import pytest

from load_archetypes.archetypes.assign.model import Assigner
from load_archetypes.archetypes.assign.population import label_population
from load_archetypes.archetypes.attributes.effects import compare_attributes
from load_archetypes.archetypes.attributes.parameters import AttributeParameters
from load_archetypes.archetypes.names import name_clusters
from load_archetypes.archetypes.profiles.describe import describe_clusters
from load_archetypes.clustering.audit.answers import choose_answer
from load_archetypes.clustering.audit.parameters import AuditParameters
from load_archetypes.clustering.audit.stage import audit_recipes
from load_archetypes.clustering.evaluation.evaluator import Evaluator
from load_archetypes.features.extract import extract_features
from load_archetypes.features.parameters import FeatureParameters
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.source import ArraySource
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.report.results import StudyResults
from load_archetypes.support.workers import Workers

STARTS = pd.date_range("2023-02-13", periods=24 * 35, freq="h", tz="Europe/Madrid")


def study(folder, peak_hours, ks, sample=None):
    """Audit k-means on simulated meters that peak at the given hours; one more meter is dead."""
    rng = np.random.default_rng(0)
    hours_away = (STARTS.hour.to_numpy() - np.asarray(peak_hours)[:, None] + 12) % 24 - 12
    kwh = (0.2 + np.exp(-(hours_away**2) / 8)) * rng.gamma(8, 1 / 8, hours_away.shape)
    kwh = np.vstack([kwh * rng.lognormal(0, 0.3, (len(kwh), 1)), np.zeros(len(STARTS))])
    ids = [f"secret{number:04d}" for number in range(len(kwh))]
    readings = ingest(ArraySource(ids, STARTS, kwh.astype("float32"), simulated=True), folder)
    features = extract_features(readings, FeatureParameters(), Workers())
    studied = features.sample(sample or len(features), 0)
    evaluator = Evaluator(studied, Workers())
    recipes = [Recipe("daily_curve", "none", "none", "kmeans", k) for k in ks]
    audit = audit_recipes(evaluator, recipes, AuditParameters(), 0)
    answer = choose_answer(audit, None)
    names = name_clusters(studied, answer.labels)
    assigner = Assigner.fit(
        studied, answer.recipe, answer.labels, [], names, 0, readings, Workers()
    )
    assigner, assignments = label_population(assigner, readings, Workers())
    profiles = describe_clusters(readings, assignments, None, Workers(), 0)
    repeat = {"seed": 0, "versions": {"numpy": np.__version__}, "parameters": {"trials": 0}}
    results = StudyResults(
        "test", readings, features, audit, answer, assignments, profiles, assigner.held_out, repeat
    )
    return results, evaluator


@pytest.fixture(scope="session")
def three_groups(tmp_path_factory):
    """The results and the evaluator of a study of 300 out of 450 meters."""
    hours = np.repeat([19, 2, 11], [230, 130, 90]) + np.random.default_rng(0).normal(0, 0.2, 450)
    return study(tmp_path_factory.mktemp("groups"), hours, ks=[2, 3, 7], sample=300)


@pytest.fixture(scope="session")
def continuum(tmp_path_factory):
    hours = np.random.default_rng(0).normal(19, 1, 400)
    return study(tmp_path_factory.mktemp("continuum"), hours, ks=[2])[0]


@pytest.fixture(scope="session")
def three_oddities(tmp_path_factory):
    """The only clustering tried cuts off three meters, so no candidate passes."""
    return study(tmp_path_factory.mktemp("oddities"), [19] * 83 + [4] * 3, ks=[2])[0]


@pytest.fixture(scope="session")
def awkward_attributes(three_groups):
    """Attributes whose names and values would run as HTML, as a formula or as a number."""
    assignments = three_groups[0].assignments.dropna(subset="cluster")
    clusters = assignments.set_index("meter_id")["cluster"]
    values = clusters.map({1: "<b>x</b>", 2: "=1+1", 3: "007"}).astype("str")
    values.iloc[:2] = "a rare value"
    values.iloc[2:5] = "007"
    table = pd.DataFrame(
        {
            "</script><i>tariff": values,
            "feeder": np.resize(["<img src=x>", "0042"], len(values)),
            "account": clusters.index,
            "area": np.arange(len(values), dtype=float),
        }
    )
    parameters = AttributeParameters(protected=["</script><i>tariff"])
    return compare_attributes(table, assignments, parameters, 0)
