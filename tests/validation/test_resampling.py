import json

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.vq import kmeans2
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons

from load_archetypes.errors import DegenerateError
from load_archetypes.validation.resampling import (
    best_jaccard,
    cluster_stability,
    pair_agreement,
    prediction_strength,
)

pytestmark = pytest.mark.filterwarnings("ignore:One of the clusters is empty")


def random_start_kmeans(k, starts=20):
    """The best of several random starts, which is how R's kmeans made the reference values."""

    def fit(points, seed):
        rng = np.random.default_rng(seed)
        fits = [kmeans2(points, k, minit="points", rng=rng) for _ in range(starts)]
        return min(fits, key=lambda f: ((points - f[0][f[1]]) ** 2).sum())[1]

    return fit


def reference_points(test_data, name):
    return pd.read_csv(test_data / f"reference/sets/{name}.csv").drop(columns="label").to_numpy()


@pytest.mark.parametrize(
    ("name", "k"),
    [("tetra", 3), ("tetra", 4), ("twodiamonds", 2), ("lsun", 2), ("lsun", 4), ("wingnut", 2),
     ("x1", 3), ("x1", 4), ("iris", 2), ("wine", 2), ("aggregation", 3), ("hepta", 3), ("r15", 2),
     ("golfball", 2)],
)  # fmt: skip
def test_prediction_strength_agrees_with_fpc(test_data, name, k):
    table = pd.read_csv(test_data / "reference/fpc_prediction_strength.csv")
    fpc = table.set_index(["set", "k"]).loc[name, k]
    ours = prediction_strength(reference_points(test_data, name), random_start_kmeans(k), splits=8)
    error = np.sqrt(fpc["sd"] ** 2 / fpc["M"] + max(fpc["sd"], ours.std()) ** 2 / len(ours))
    assert ours.mean() == pytest.approx(fpc["mean"], abs=3 * error + 0.005)


@pytest.mark.parametrize("name", ["tetra", "twodiamonds", "lsun", "wingnut", "x1", "iris", "wine"])
def test_cluster_stability_agrees_with_fpc(test_data, name):
    fpc = pd.read_csv(test_data / "reference/fpc_clusterboot.csv").query("set == @name")
    partitions = json.loads((test_data / "reference/fpc_clusterboot_partitions.json").read_text())
    points, fit = reference_points(test_data, name), random_start_kmeans(len(fpc))
    ours = cluster_stability(points, np.array(partitions[name]), fit, bootstraps=20)
    error = fpc["jaccard_sd"] * np.sqrt(1 / 20 + 1 / fpc["B"])
    assert (abs(ours - fpc["jaccard_mean"]) <= 3 * error + 0.01).all()


def test_an_isolated_point_is_as_stable_as_its_chance_of_being_drawn():
    points = np.append(np.random.default_rng(0).normal(size=299), 1e4)[:, None]

    def cut_at_mid_range(rows, seed):
        return (rows[:, 0] > (rows.min() + rows.max()) / 2).astype(int)

    labels = cut_at_mid_range(points, 0)
    stability = cluster_stability(points, labels, cut_at_mid_range, bootstraps=1500)
    assert stability[1] == pytest.approx(1 - 1 / np.e, abs=0.035)


def test_curved_clusters_repeat_by_neighbours_but_not_by_centroid():
    points, labels = make_moons(500, noise=0.04, random_state=0)

    def fit(rows, seed):
        return DBSCAN(eps=0.25).fit_predict(rows)

    assert prediction_strength(points, fit, splits=3, by_centroid=False).min() > 0.99
    assert cluster_stability(points, labels, fit, bootstraps=3, by_centroid=False).min() > 0.99
    assert prediction_strength(points, fit, splits=3).max() < 0.8


def give_up(rows, seed):
    raise DegenerateError("no clustering")


@pytest.mark.parametrize(
    "fit",
    [give_up, lambda rows, _: np.zeros(len(rows), int), lambda rows, _: np.full(len(rows), -1)],
)
def test_a_degenerate_resample_is_a_failure_to_repeat(fit):
    points, labels = np.arange(20.0)[:, None], np.arange(20) // 10
    assert prediction_strength(points, fit, splits=2).tolist() == [0, 0]
    assert cluster_stability(points, labels, fit, bootstraps=2).tolist() == [0, 0]


def test_a_fit_can_be_given_row_numbers():
    labels = np.arange(40) % 2
    points, rows = labels[:, None] * 10.0, np.arange(40)
    assert prediction_strength(points, lambda drawn, _: labels[drawn], fit_on=rows).min() == 1
    assert cluster_stability(points, labels, lambda drawn, _: labels[drawn], fit_on=rows).min() == 1


def test_the_cores_by_hand():
    own, other = np.array([0, 0, 0, 0, 1, 1, 2]), np.array([5, 5, 5, 6, 6, 6, 5])
    assert pair_agreement(own, other) == 3 / 6
    assert best_jaccard(own, other) == pytest.approx([3 / 5, 2 / 3, 1 / 4])
    assert pair_agreement(np.arange(3), np.arange(3)) == 0
