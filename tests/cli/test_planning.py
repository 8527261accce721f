import csv
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import load_archetypes as la
from tests.studies import homes, refusal, succeed

IDS = homes().columns


@pytest.fixture
def customers(tmp_path):
    table = pd.DataFrame({"feeder": ["a"] * 30 + ["b"] * 2, "meter_id": [*IDS[:30], "new", "lost"]})
    table.loc[30, "annual_kwh"] = 4000
    table.to_csv(tmp_path / "customers.csv", index=False)
    return tmp_path / "customers.csv"


def test_the_command_and_python_give_the_same_peaks(small_study, customers, tmp_path):
    said = succeed("peaks", small_study.folder, customers, "--out", tmp_path / "peaks.csv").stderr
    written = pd.read_csv(tmp_path / "peaks.csv")
    assert written[["customers", "metered", "unknown"]].values.tolist() == [[30, 30, 0], [2, 0, 1]]
    assert "such as 'lost'" in said
    assert written["p10_kw"][0] < homes()[IDS[:30]].sum(axis=1).max() < written["p95_kw"][0]
    returned = la.open_study(small_study.folder).peaks(pd.read_csv(customers))
    assert returned["p90_kw"].tolist() == written["p90_kw"].tolist()


def test_new_readings_are_used_and_a_study_without_weather_refuses_cold(small_study, customers):
    study, street = la.open_study(small_study.folder), pd.DataFrame({"meter_id": IDS[:30]})
    new = homes()[IDS[:30]].add_prefix("new ")
    fresh = study.peaks(("new " + street).assign(feeder="a"), readings=new, workers=1).iloc[0]
    assert fresh["metered"] == 30
    assert fresh["peak_kw"] == pytest.approx(study.peaks(customers)["peak_kw"][0], rel=0.03)
    out = customers.with_name("peaks.csv")
    assert "--weather" in refusal("peaks", study.folder, customers, "--out", out, "--colder", 3)


def test_peaks_never_overwrites_the_list(small_study, customers):
    assert "another name" in refusal("peaks", small_study.folder, customers, "--out", customers)


def test_peaks_replaces_its_own_table_until_a_column_is_added(small_study, customers):
    out = customers.with_name("peaks.csv")
    peaks = ["peaks", small_study.folder, customers, "--out", out]
    succeed(*peaks, "--add", "ev=10%")
    succeed(*peaks)
    pd.read_csv(out).assign(note="visit").to_csv(out, index=False, quoting=csv.QUOTE_NONNUMERIC)
    assert "another name" in refusal(*peaks)


def test_profiles_cover_the_year(small_study, tmp_path):
    succeed("profiles", small_study.folder, "--year", 2028, "--out", tmp_path / "year.csv")
    table = pd.read_csv(tmp_path / "year.csv")
    assert set(table.groupby("cluster")["kw"].count()) == {366 * 24}
    assert table["kw_per_mwh"].isna().all()  # three weeks of January show no year's energy


def test_the_back_test_is_in_a_table_the_report_and_mlflow(small_study):
    table = small_study.table("back_test").set_index(["homes", "feeders", "method"])
    error = table.loc[(30, "alike", "velander"), "error"]
    assert f"{error:.1%}" in (small_study.reporting / "report.html").read_text(encoding="utf-8")
    (store,) = small_study.folder.rglob("mlflow.db")
    query = "select value from metrics where key = 'back_test_30_alike_velander_error'"
    with closing(sqlite3.connect(store)) as database:
        assert database.execute(query).fetchall() == [(error,)]
