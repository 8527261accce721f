import numpy as np
import pandas as pd
import pytest

from load_archetypes.archetypes.names import name_clusters
from load_archetypes.features import extract
from load_archetypes.meters.store import Block

STARTS = pd.date_range("2023-01-01", periods=24 * 364, freq="h")
HOUR, WINTER = STARTS.hour.to_numpy(), STARTS.month.isin([12, 1, 2])
EVENING = 0.3 + 0.3 * (HOUR == 19)


def names_of(*loads):
    kwh = np.repeat(np.array(loads, dtype="float32"), 3, axis=0)
    ids = [f"m{number:02d}" for number in range(len(kwh))]
    window = extract.window_of(STARTS, "north", None)
    table = extract.block_features(Block(ids, STARTS, kwh), window)
    labels = pd.Series(1 + np.arange(len(ids)) // 3, ids)
    return name_clusters(extract.assemble(table, table.index, window), labels.iloc[::-1])


@pytest.mark.parametrize(
    ("load", "name"),
    [
        (0.2 + (HOUR < 6) * (0.1 + 0.5 * WINTER), "night peak, high winter use"),
        (0.05 + 0.6 * (abs(HOUR - 14) > 7), "overnight load"),
        (EVENING - 1.0 * (abs(HOUR - 12) < 3), "midday export"),
        (np.full(len(HOUR), 5), "flat load, high use"),
        (
            0.2 + 0.5 * (abs(HOUR - 12) < 6) * (STARTS.day_of_week < 5),
            "daytime load, quiet weekends",
        ),
        (0.3 + 0.3 * np.isin(HOUR, [7, 19]), "morning and evening peaks"),
    ],
)
def test_a_name_says_what_sets_the_cluster_apart(load, name):
    assert names_of(EVENING, load)[2] == name


def test_a_trait_that_all_share_names_nobody():
    assert "winter" not in str(
        names_of(EVENING * (1 + WINTER), np.roll(EVENING, 12) * (1 + WINTER))
    )


def test_namesakes_are_told_apart_by_what_differs():
    assert names_of(EVENING, np.roll(EVENING, 1)) == {
        1: "evening peak, highest at 19:00",
        2: "evening peak, highest at 20:00",
    }


def test_an_exporters_peak_hour_is_said_to_be_of_its_load():
    solar = EVENING - 1.0 * (abs(HOUR - 12) < 3)
    assert names_of(solar, np.roll(solar, 1))[1] == "midday export, load highest at 19:00"


def test_even_identical_clusters_get_unique_names():
    assert len(set(names_of(EVENING, EVENING, EVENING, 1.2 * EVENING).values())) == 4
