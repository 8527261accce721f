"""The clusterers that are made for use: robust k-means, the tied mixture, and bands."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from load_archetypes.recipes.clusterers.bands import bands
from load_archetypes.recipes.clusterers.kmeans import kmeans
from load_archetypes.recipes.clusterers.robust import robust_kmeans
from load_archetypes.recipes.clusterers.tied_mixture import mixture_score, tied_mixture
from load_archetypes.validation.indices import inertia
from load_archetypes.validation.refit import LABELLERS


@pytest.mark.parametrize("softness", [0, 0.4])
def test_one_wild_row_costs_kmeans_a_cluster_and_robust_kmeans_none(softness):
    groups = np.arange(200) % 3
    points = np.random.default_rng(0).normal(size=(200, 3)) + 8 * np.eye(3)[groups]
    points[0] *= 100
    assert np.bincount(kmeans(points, 3, 0)).min() == 1
    labels = robust_kmeans(points, 3, 0, least=5, trim=0, softness=softness)
    assert adjusted_rand_score(groups, labels) == 1


def test_a_kind_that_is_a_little_too_rare_is_filled_up_to_the_least_size():
    points = np.random.default_rng(0).normal(size=(150, 4))
    points[:3] += 15
    labels = robust_kmeans(points, 2, 0, least=5, trim=0, softness=0.4)
    assert np.bincount(labels)[labels[:3]].tolist() == [5, 5, 5]


def test_the_tied_mixture_parts_groups_that_kmeans_cuts_across_and_prefers_their_number():
    groups = np.arange(400) % 2
    points = np.random.default_rng(0).normal(size=(400, 3)) * [7, 1, 1] + np.outer(
        groups, [0, 7, 0]
    )
    assert adjusted_rand_score(groups, kmeans(points, 2, 0)) < 0.1
    found = {k: tied_mixture(points, k, 0) for k in (2, 3, 4)}
    assert adjusted_rand_score(groups, found[2]) > 0.98
    assert max(found, key=lambda k: mixture_score(points, found[k])) == 2


def test_no_other_cuts_explain_more_than_the_bands():
    key, outcomes = np.arange(24.0), np.random.default_rng(0).normal(size=(24, 2)).cumsum(axis=0)
    labels = bands(key[:, None], 3, 0, least=1, outcomes=outcomes, along="line")
    every = (np.searchsorted(cuts, key, "right") for cuts in combinations(range(1, 24), 2))
    assert inertia(outcomes, labels) == pytest.approx(min(inertia(outcomes, e) for e in every))


def test_a_band_of_the_clock_may_run_through_any_hour():
    hours = np.arange(48) % 24
    clock = np.column_stack([np.sin(hours * np.pi / 12), np.cos(hours * np.pi / 12)])
    night = (hours >= 22) | (hours < 4)
    labels = bands(clock, 2, 0, least=1, outcomes=night[:, None] * 1.0, along="circle")
    assert adjusted_rand_score(night, labels) == 1


def test_a_head_start_keeps_more_labels_in_a_skewed_continuum_and_explains_nearly_as_much():
    rng = np.random.default_rng(0)
    habits = rng.gamma(2, size=(6000, 3))
    first, second = habits + rng.normal(0, 0.5, (2, *habits.shape))
    kept, left = [], []
    for softness in (0, 0.4):
        labels = robust_kmeans(first[:2000], 4, 0, least=10, trim=0, softness=softness)
        label = partial(LABELLERS["head_start"], first[:2000], labels)
        assert np.mean(label(first[:2000]) == labels) > 0.99
        kept.append(np.mean(label(first[2000:]) == label(second[2000:])))
        left.append(inertia(second[2000:], label(first[2000:])))
    assert kept[1] > kept[0] and left[1] < 1.02 * left[0]


def test_a_head_start_does_not_swallow_a_rare_group():
    rare = np.arange(2000) < 20
    points = np.random.default_rng(0).normal(size=(2000, 1)) + 14 * rare[:, None]
    labels = robust_kmeans(points, 2, 0, least=10, trim=0, softness=0.4)
    assert adjusted_rand_score(rare, labels) == 1
