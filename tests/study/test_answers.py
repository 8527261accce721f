import pandas as pd
import pytest

from load_archetypes.study.answers import recommend


def candidates(*rows):
    table = pd.DataFrame(rows, columns=["candidate", "verdict", "k", "explained"])
    return table.assign(cheap_explained=table["explained"], refit_prediction_strength=0.9)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("a", "distinct", 2, 0.3), ("b", "distinct", 3, 0.26), ("c", "segments", 6, 0.5)], "b"),
        ([("a", "distinct", 2, 0.24), ("c", "segments", 6, 0.5)], "c"),
        ([("a", "segments", 2, 0.44), ("b", "segments", 3, 0.46), ("c", "segments", 6, 0.5)], "b"),
        ([("a", "unstable", 2, 0.9), ("b", "artefact", 2, 0.9), ("c", "segments", 4, 0.1)], "c"),
        ([("a", "segments", 3, -0.01)], "a"),
        ([("a", "unstable", 2, 0.9), ("b", "artefact", 2, 0.9)], None),
    ],
)
def test_the_recommendation_rule(rows, expected):
    assert recommend(candidates(*rows)) == expected
