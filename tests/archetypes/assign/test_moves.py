import numpy as np
import pytest

from benchmarks import labels_changed
from load_archetypes.archetypes.assign.model import Assigner
from load_archetypes.archetypes.assign.moves import count_moves, misfits
from load_archetypes.archetypes.assign.source import (
    assign_readings,
    assign_source,
    describe_assignment,
)
from load_archetypes.meters.ingest import ingest
from load_archetypes.meters.parameters import QualityParameters
from load_archetypes.meters.source import ArraySource
from load_archetypes.recipes.recipe import Recipe
from load_archetypes.support.workers import Workers
from tests.archetypes.assign.test_chance import homes, studied

HABITS = np.random.default_rng(1).normal(0, 0.15, 500)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The model of a continuum of habits."""
    folder = tmp_path_factory.mktemp("continuum")
    studied(homes(HABITS), folder)
    return folder


@pytest.fixture(scope="module")
def a_year_on(folder):
    """Labels and moves of later readings."""
    return lambda source: assign_source(folder, source, QualityParameters(), Workers(1))


def later(habits, days=56):
    return homes(habits, "2024-01-01", days, seed=5)


@pytest.mark.parametrize("days", [56, 14])
def test_with_no_change_the_moves_are_those_of_chance(a_year_on, days):
    table, moves = a_year_on(later(HABITS, days))
    moved = moves.query("from_cluster != to_cluster")
    assert moved["meters"].sum() == table["moved"].sum() > 30
    assert moved["by_chance"].sum() == pytest.approx(table["moved"].sum(), rel=0.25)
    assert moves["by_chance"].sum() == pytest.approx(500, abs=1)
    assert table["changed"].mean() < 0.04
    assert "no longer fit" not in describe_assignment(table, moves)


def test_changed_habits_are_told_from_moves_by_chance(a_year_on):
    truly = np.isin(np.arange(500), np.flatnonzero(np.abs(HABITS) > 0.1)[:50])
    table, moves = a_year_on(later(np.where(truly, -0.3 * np.sign(HABITS), HABITS)))
    assert table["changed"][truly].mean() >= 0.9
    assert table["changed"][~truly].mean() < 0.04 < table["moved"][~truly].mean()
    printed = describe_assignment(table, moves)
    assert f"{table['changed'].sum()} moved further than chance does" in printed
    assert "by chance" in printed and "no longer fit" not in printed


def test_a_meter_is_judged_alone_as_in_its_batch(a_year_on):
    source = later(-HABITS)
    few = ArraySource(source.meter_ids[:20], source.starts, source.kwh[:20])
    alone, together = a_year_on(few)[0], a_year_on(source)[0]
    assert alone.equals(together.iloc[:20]) and 0 < alone["changed"].sum() < 20
    assert not alone.attrs["misfits"]  # too few to tell
    assert "of the study's meters have changed" in together.attrs["misfits"][0]


def test_far_more_moves_than_chance_gives_are_a_misfit_even_if_none_goes_far(folder, tmp_path):
    assigner = Assigner.load(folder)
    table = assign_readings(assigner, ingest(later(-HABITS), tmp_path), Workers(1))
    signs = misfits(assigner, table.assign(changed=False), count_moves(assigner, table))
    assert "have moved, and chance would move" in signs[0]


def test_new_meters_with_another_day_are_said_not_to_fit(a_year_on):
    source = later(HABITS)
    ids = [f"new {meter}" for meter in source.meter_ids]
    table, moves = a_year_on(ArraySource(ids, source.starts, np.roll(source.kwh, 1, axis=1)))
    assert table["changed"].isna().all() and moves.empty
    printed = describe_assignment(table, moves)
    assert "no longer fit" in printed and "mean days have moved" in printed


def test_homes_that_gain_or_lose_equipment_are_found():
    found = labels_changed.outcome(200, 56, Recipe("week_shape", "none", "none", "kmeans", 4), 0)
    assert found["found"] >= 0.9 and found["others_marked"] < 0.05 and not found["misfits"]
