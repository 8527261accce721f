import numpy as np
import pytest
from sklearn import metrics

from load_archetypes.validation import indices


def labels_of(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


@pytest.mark.parametrize(
    ("sizes", "published", "digits"),
    [([982, 302], 0.787, 3), ([1282, 1, 1], 0.0116, 4), ([1283, 1], 0.009, 3), ([5, 5, 5], 1, 12)],
)
def test_balance_reproduces_the_chapter(sizes, published, digits):
    assert round(indices.balance(labels_of(sizes)), digits) == published


@pytest.mark.parametrize(("rows", "columns", "k"), [(9, 1, 4), (700, 2, 12), (500, 40, 3)])
def test_indices_agree_with_scikit_learn(rows, columns, k):
    rng = np.random.default_rng(rows)
    labels = rng.integers(k, size=rows) * 3 + 1
    labels[0] = 99  # a cluster of one
    points = rng.normal(size=(rows, columns)) + labels[:, None] % 5 + 100
    points[2] = points[1]
    for ours, theirs in [
        (indices.silhouette, metrics.silhouette_score),
        (indices.calinski_harabasz, metrics.calinski_harabasz_score),
        (indices.davies_bouldin, metrics.davies_bouldin_score),
    ]:
        assert ours(points, labels) == pytest.approx(theirs(points, labels), rel=1e-5)


def test_identical_rows_give_finite_indices():
    points, labels = np.ones((10, 20)), labels_of([5, 5])
    assert indices.silhouette(points, labels) == 0
    assert indices.davies_bouldin(points, labels) == 0
    assert indices.calinski_harabasz(points, labels) == 1


def test_one_cluster_is_refused():
    with pytest.raises(ValueError, match="at least 2"):
        indices.silhouette(np.eye(3), [0, 0, 0])


def test_adjusted_rand_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    cases = [([0, 0], [1, 1]), ([0, 1, 2], [2, 0, 1]), ([0, 0, 0], [0, 1, 2]), ([0], [0])]
    for rows in (5, 50, 200_000):
        a = rng.integers(-1, 4, size=rows)
        cases.append((a, np.where(rng.random(rows) < 0.3, 7, a)))
    for a, b in cases:
        assert indices.adjusted_rand(a, b) == pytest.approx(metrics.adjusted_rand_score(a, b))


def test_order_by_size_ignores_the_names_that_clusters_came_with():
    labels = np.array([7, 3, 3, 5, 5, 9, 9, 9])
    expected = [3, 1, 1, 2, 2, 0, 0, 0]
    assert indices.order_by_size(labels).tolist() == expected
    assert indices.order_by_size(20 - labels).tolist() == expected
