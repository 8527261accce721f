import numpy as np
import pytest

from load_archetypes.validation.composite import composite_score, pareto_front, separation_score

# Silhouette, Calinski-Harabasz, Davies-Bouldin, balance and stability of the chapter's finalists.
FINALISTS = np.array(
    [
        [0.784203, 7204.961816, 0.272857, 0.786971, 1.000000],
        [0.608491, 3311.485168, 0.558540, 0.988487, 0.985515],
        [0.588867, 3138.718700, 0.590206, 0.995794, 0.989180],
        [0.570801, 4432.848835, 0.603476, 0.998915, 0.965516],
        [0.575562, 2929.900183, 0.596423, 0.998207, 0.980830],
    ]
).T


def test_the_published_scores_of_the_five_finalists():
    assert separation_score(*FINALISTS[:3]).round(3).tolist() == [1, 0.719, 0.519, 0.444, 0.319]
    assert composite_score(*FINALISTS).round(3).tolist() == [0.787, 0.708, 0.513, 0.429, 0.312]


def test_an_isolated_outlier_wins_on_separation_and_comes_last():
    pool = np.column_stack([FINALISTS, [0.994, 3.18e6, 0.002, 0.009, 0.63]])
    assert separation_score(*pool[:3]).argmax() == composite_score(*pool).argmin() == 5


def test_failed_trials_stay_out_of_the_pool():
    scores = composite_score(*np.column_stack([FINALISTS, np.full(5, np.nan)]))
    assert scores[:5] == pytest.approx(composite_score(*FINALISTS))
    assert np.isnan(scores[5])


def test_pools_without_variation():
    assert separation_score([0.5], [10], [1]) == pytest.approx([1])
    assert separation_score([0.5, 0.5], [10, 10], [1, 1]) == pytest.approx([0.75, 0.75])
    assert len(separation_score([], [], [])) == 0


def test_the_front_is_the_rows_that_nothing_dominates():
    values = np.random.default_rng(0).integers(6, size=(60, 3)).astype(float)
    expected = [not any((b >= a).all() and (b > a).any() for b in values) for a in values]
    assert pareto_front(np.vstack([values, [9, 9, np.nan]])).tolist() == [*expected, False]
