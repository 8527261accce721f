"""Our clusterers against scikit-learn's."""

import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn import cluster, datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KDTree, kneighbors_graph

from load_archetypes.recipes.clusterers.dbscan import dbscan, k_distance_elbow
from load_archetypes.recipes.clusterers.kmeans import kmeans
from load_archetypes.recipes.clusterers.mixture import gaussian_mixture
from load_archetypes.recipes.clusterers.spectral import eigengap_k, spectral
from load_archetypes.recipes.clusterers.ward import ward

widths = pytest.mark.parametrize("width", [1, 2, 6, 24])


def overlapping(width, seed, copies=False):
    points = datasets.make_blobs(300, width, centers=5, cluster_std=2.5, random_state=seed)[0]
    return np.random.default_rng(seed).choice(points, 300) if copies else points


def inertia(points, labels):
    return sum(points[labels == c].var(axis=0).sum() * np.sum(labels == c) for c in set(labels))


@widths
def test_kmeans_reaches_as_low_an_inertia(width):
    ratios = []
    for k in range(2, 13):
        points = overlapping(width, k)
        stock = cluster.KMeans(k, n_init=10, random_state=0).fit(points)
        ratios.append(inertia(points, kmeans(points, k, 0)) / stock.inertia_)
    assert np.mean(ratios) < 1.01
    assert max(ratios) < 1.05


@pytest.mark.parametrize("width", [1, 2, 6])
@pytest.mark.parametrize("k", [2, 4, 7])
def test_mixture_matches_from_the_same_start(width, k):
    points = overlapping(width, k) ** 2
    groups = [points[kmeans(points, k, 0) == c] for c in range(k)]
    stock = GaussianMixture(
        k,
        weights_init=[len(group) / len(points) for group in groups],
        means_init=[group.mean(axis=0) for group in groups],
        precisions_init=[np.linalg.inv(np.atleast_2d(np.cov(g.T, bias=True))) for g in groups],
    )
    assert np.mean(gaussian_mixture(points, k, 0) == stock.fit_predict(points)) > 0.99


def test_mixture_parts_a_tight_group_from_a_loose_one_in_many_columns():
    random = np.random.default_rng(0)
    flat = np.r_[random.normal(0, 0.3, (150, 3)), random.normal(2, 2, (150, 3))]
    points = flat @ random.normal(size=(3, 100)) + random.normal(0, 0.1, (300, 100))
    truth = np.arange(300) < 150
    assert adjusted_rand_score(truth, gaussian_mixture(points, 2, 0)) > 0.9
    assert adjusted_rand_score(truth, kmeans(points, 2, 0)) < 0.7


@widths
@pytest.mark.parametrize("copies", [False, True])
def test_ward_gives_the_same_partition(width, copies):
    for k in (2, 5, 12):
        points = overlapping(width, k, copies)
        expected = cluster.AgglomerativeClustering(k).fit_predict(points)
        assert adjusted_rand_score(expected, ward(points, k, 0)) == 1


def test_ward_ends_on_a_grid_where_every_merge_ties():
    grid = np.indices((8, 8, 4)).reshape(3, -1).T / 10
    assert set(ward(grid, 6, 0)) == set(range(6))


@widths
@pytest.mark.parametrize("copies", [False, True])
def test_dbscan_gives_the_same_labels(width, copies):
    points = overlapping(width, 1, copies)
    for radius, least in ((0.5, 5), (0.9, 10), (1.0, 5), (2.0, 20)):
        eps = radius * k_distance_elbow(KDTree(points).query(points, least)[0][:, -1]) * (1 + 1e-9)
        expected = cluster.DBSCAN(eps, min_samples=least).fit_predict(points)
        assert np.array_equal(dbscan(points, None, 0, radius=radius, min_samples=least), expected)


def test_dbscan_finds_the_same_moons_in_a_half_and_beside_a_wild_row():
    points, moon = datasets.make_moons(800, noise=0.05, random_state=0)
    for rows, extra in ((800, []), (400, []), (800, [[1e6, 1e6]])):
        sample = np.vstack([points[:rows], *extra])
        labels = dbscan(sample, None, 0, radius=1.4, min_samples=10)[:rows]
        assert adjusted_rand_score(moon[:rows], labels) > 0.95


@pytest.mark.parametrize("width", [2, 24])
@pytest.mark.parametrize("rows", [120, 400])
def test_spectral_agrees_on_touching_groups(width, rows):
    points = datasets.make_blobs(rows, centers=[[0, 0], [4.5, 0], [2, 4]], random_state=0)[0]
    points = np.pad(points, ((0, 0), (0, width - 2)))
    stock = cluster.SpectralClustering(
        3, affinity="nearest_neighbors", n_neighbors=11, random_state=0
    )
    labels = spectral(points, 3, 0, k_rule="given", n_neighbors=10)
    assert adjusted_rand_score(stock.fit_predict(points), labels) > 0.9


def test_spectral_follows_rings_in_a_bootstrap():
    points, ring = datasets.make_circles(600, noise=0.04, factor=0.4, random_state=0)
    drawn = np.random.default_rng(0).integers(600, size=600)
    labels = spectral(points[drawn], 2, 0, k_rule="given", n_neighbors=10)
    assert adjusted_rand_score(ring[drawn], labels) == 1


def test_spectral_joins_the_nearest_of_too_many_pieces():
    points, blob = datasets.make_blobs(
        200, centers=[[0, 0], [20, 0], [90, 0], [110, 0]], random_state=0
    )
    assert (
        adjusted_rand_score(blob < 2, spectral(points, 2, 0, k_rule="given", n_neighbors=10)) == 1
    )


@pytest.mark.parametrize("width", [2, 6, 24])
@pytest.mark.parametrize("seed", range(4))
def test_eigengap_matches_the_dense_spectrum(width, seed):
    points = overlapping(width, seed)
    graph = kneighbors_graph(points, 10)
    values = np.linalg.eigvalsh(laplacian((graph + graph.T).toarray(), normed=True))
    expected = np.diff(values[1:13]).argmax() + 2
    assert eigengap_k(points) == expected
    assert len(set(spectral(points, None, 0, k_rule="eigengap", n_neighbors=10))) == expected
