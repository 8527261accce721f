import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid

from load_archetypes.errors import DegenerateError
from load_archetypes.validation.neighbours import (
    attach_noise,
    label_by_centroid,
    label_by_neighbours,
)


@pytest.mark.parametrize("columns", [2, 10, 30])
def test_labels_agree_with_scikit_learn(columns):
    rng = np.random.default_rng(columns)
    train, points = rng.normal(size=(2, 400, columns))
    labels = rng.choice([4, 9], size=400)  # five votes between two labels cannot tie
    for ours, theirs in [
        (label_by_neighbours, KNeighborsClassifier(5)),
        (label_by_centroid, NearestCentroid()),
    ]:
        assert (ours(train, labels, points) == theirs.fit(train, labels).predict(points)).all()
        assert len(ours(train, labels, points[:0])) == 0


def test_a_tie_goes_to_the_nearest_row():
    train = np.array([[0.0], [1.0]])
    assert label_by_neighbours(train, [8, 3], np.array([[0.1], [0.9]])).tolist() == [8, 3]


def test_noise_joins_its_neighbours_and_the_input_is_left_alone():
    points = np.array([[0], [1], [2], [10], [11], [12], [-5], [20.0]])
    labels = np.array([0, 0, 0, 1, 1, 1, -1, -1])
    assert attach_noise(points, labels).tolist() == [0, 0, 0, 1, 1, 1, 0, 1]
    assert labels[-1] == -1
    with pytest.raises(DegenerateError):
        attach_noise(points, np.full(8, -1))
