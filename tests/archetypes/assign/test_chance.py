import numpy as np
import pandas as pd
import pytest

from benchmarks import labels_confidence
from load_archetypes.archetypes.assign.calibration import stretches_of
from load_archetypes.clustering.audit.refitting import refits_for_confidence
from load_archetypes.clustering.evaluation.evaluator import Evaluator
from load_archetypes.features.window import Window
from load_archetypes.meters.source import ArraySource
from load_archetypes.recipes.fit import cluster, embed
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.support.workers import Workers
from tests.archetypes.assign.simulated import assign, featured, fitted

RECIPE = Recipe("daily_curve", "none", "none", "kmeans", 2)


def homes(habits, first="2023-01-02", days=56, seed=0):
    """Each day a home leans to the morning or to the evening by its habit, and by luck."""
    rng = np.random.default_rng(seed)
    starts = pd.date_range(first, periods=24 * days, freq="h")
    lean = (habits[:, None] + rng.normal(0, 0.3, (len(habits), days))).clip(-0.9, 0.9)
    morning, evening = (np.exp(-((np.arange(24) - hour) ** 2) / 4) for hour in (8, 19))
    kwh = 0.2 + (1 + lean[:, :, None]) * morning + (1 - lean[:, :, None]) * evening
    kwh = kwh.reshape(len(habits), -1) * rng.gamma(20, 1 / 20, (len(habits), len(starts)))
    return ArraySource([f"{n:04d}" for n in range(len(habits))], starts, kwh, simulated=True)


def studied(source, folder, recipe=RECIPE):
    study = featured(source, folder / "readings")
    found = cluster(embed(study[1].frame(recipe.feature_set), recipe, 0), recipe, 0)
    refits = refits_for_confidence(Evaluator(study[1], Workers(1)), recipe, 0)
    assigner, table = fitted(study, recipe, pd.Series(found + 1, study[1].table.index), refits)
    assigner.save(folder)
    return table


@pytest.mark.parametrize("days", [7, 13, 14, 27, 28, 100, 365, 1000])
def test_a_levels_sets_of_days_are_alike_in_size_and_share_no_day(days):
    for sets in stretches_of(Window("2023-01-01", days)):
        sizes = np.sum(sets, axis=1)
        assert len(sets) > 1 and np.sum(sets, axis=0).max() == 1
        assert sizes.min() >= 0.7 * sizes.max()


@pytest.mark.parametrize("first_day", range(2, 9))
def test_every_set_of_days_has_weekdays_and_a_weekend_day(first_day):
    for days in range(8, 60):
        window = Window(f"2023-01-{first_day:02d}", days)
        for sets in stretches_of(window):
            assert (np.array(sets)[:, None] & window.day_types).any(axis=2).all()


def test_identical_homes_get_the_confidence_of_a_coin(tmp_path):
    assert studied(homes(np.zeros(400)), tmp_path)["confidence"].mean() == pytest.approx(
        0.5, abs=0.08
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "recipe", [RECIPE, Recipe("timing", "quantile", "pca", "agglomerative", 3)]
)
def test_confidence_is_the_agreement_of_other_days_and_falls_with_fewer(tmp_path, recipe):
    studied(homes(np.random.default_rng(1).normal(0, 0.15, 400)), tmp_path, recipe)
    habits, means = np.random.default_rng(2).normal(0, 0.15, 1000), []
    for days in (56, 21, 7):
        one, other = (
            assign(tmp_path, homes(habits, days=days, seed=seed), any_season=True)
            for seed in (3, 4)
        )
        same, is_surer = one["cluster"] == other["cluster"], one["confidence"].rank(pct=True) > 0.5
        for rows in (is_surer, ~is_surer):
            assert one["confidence"][rows].mean() == pytest.approx(same[rows].mean(), abs=0.08)
        assert one["atypical"].mean() < 0.02
        means.append(one["confidence"].mean())
    assert means[0] > means[1] > means[2]


@pytest.mark.slow
def test_confidence_holds_on_london_homes_that_the_study_never_saw(test_data):
    recipe = Recipe("week_shape", "none", "none", "kmeans", 4)
    cases = [labels_confidence.Case("london", 0, turn, recipe) for turn in (0, 1)]
    pairs = pd.concat(pd.concat(labels_confidence.comparisons(case)) for case in cases)
    means = pairs.groupby(level=0)[["confidence", "same"]].mean().astype(float)
    np.testing.assert_allclose(means["confidence"], means["same"], atol=0.05)
    assert means["confidence"][["quarter", "half", "alternate"]].is_monotonic_increasing
