"""A planner's jobs, in Chromium and Firefox, on the report of a whole study of simulated homes."""

import csv
import json
import re
import shutil
import struct
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import load_archetypes as la
from benchmarks.calculator import compare, customers_of
from load_archetypes.meters.sources.simulate import DemoParameters, DemoSource
from tests.archives import simulated
from tests.studies import Study, succeed, write_config

pytestmark = pytest.mark.slow

PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# An ordinary Firefox is driven over WebDriver BiDi. Its list of downloads would take the focus.
FIREFOX = {
    "channel": "moz-firefox",
    "firefox_user_prefs": {"browser.download.alwaysOpenPanel": False},
}
NAMES = {1: '</script><img src=x>"a", b', 2: "=1+1"}
VALUES = ["<b>x</b>", "=2+2", "007"]
LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Winter and spring, with weather, and with users' text that would run as HTML or a formula."""
    place = tmp_path_factory.mktemp("browsers")
    kwh = simulated("2023-01-09", 150, 77, 60).rename_axis("timestamp")
    kwh.to_parquet(place / "homes.parquet")
    source = DemoSource(DemoParameters(meters=1, days=78, start="2023-01-09"))
    source.temperatures().tz_localize(None).rename_axis("time").to_csv(place / "weather.csv")
    facts = pd.DataFrame({"meter_id": kwh.columns, "=<i>tariff": np.resize(VALUES, kwh.shape[1])})
    facts.to_csv(place / "facts.csv", index=False)
    (place / "names.yml").write_text(json.dumps(NAMES))
    study = Study(place / "homes.parquet", place / "out", write_config(place / "quick.yml"))
    files = {"--weather": "weather.csv", "--attributes": "facts.csv", "--names": "names.yml"}
    succeed(*study.arguments(*(f"{option}={place / name}" for option, name in files.items())))
    return study


@pytest.fixture(scope="module")
def driver():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module", params=PROGRAMS)
def tab(request, driver):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program:
        pytest.skip(f"no {request.param} on PATH to open the page with")
    options = FIREFOX if request.param == "firefox" else {}
    browser = driver[request.param].launch(executable_path=program, **options)
    yield browser.new_page(offline=True)
    browser.close()


@pytest.fixture
def page(tab, study):
    """It must raise no error, and ask for nothing but itself."""
    faults = []
    listeners = {
        "console": lambda message: message.type == "error" and faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
        "request": lambda asked: re.match("file|data", asked.url) or faults.append(asked.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size(LAPTOP)
    tab.goto("about:blank")
    tab.goto((study.reporting / "report.html").as_uri())
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def chromium(page):
    """For what does not depend on the browser, or only Chromium lets a test do."""
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("tested in Chromium")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, act):
    with page.expect_download() as download:
        act()
    return download.value


def csv_rows(download):
    return list(csv.reader(download.path().read_text(encoding="utf-8-sig").splitlines()))


def test_a_clusters_winter_weekday_load_reaches_a_spreadsheet_by_keyboard(page, study):
    profiles = study.table("profiles").query("cluster == 2")
    true = profiles.query("season == 'winter' and day_type == 'weekday'").set_index("time")["kw"]
    page.get_by_role("link", name="Typical days").focus()
    press(page, "Enter", "Tab", "ArrowDown", "ArrowDown", "Tab", "ArrowDown", "Tab", "ArrowDown")
    press(page, "Tab", "Tab", "Tab", "PageUp", "PageUp", "PageUp", "ArrowRight", "ArrowLeft")
    read = page.locator(":focus").get_attribute("aria-valuetext")
    assert read == f"From 18:00; kW per meter; 2. =1+1: {true['18:00']:.3g}"
    assert f"{true['18:00']:.3g}" in page.inner_text("#days .readout")

    press(page, "Tab", "Enter", "Tab")
    download = saved(page, lambda: press(page, "Enter"))
    assert download.suggested_filename.startswith("mean-load-winter-weekdays")
    head, *rows = csv_rows(download)
    assert head == ["From", "2. =1+1 (kW per meter)"]
    assert {time: float(kw) for time, kw in rows} == pytest.approx(true.to_dict(), rel=1e-4)
    assert f"{true['18:00']:.3g}" in page.inner_text("#days tr:has-text('18:00')")

    page.select_option("[name=unit]", "per_mwh")
    _, *rows = csv_rows(saved(page, page.locator("#days button").first.click))
    mwh = 8.76 * np.average(profiles["kw"], weights=profiles["hours"])
    assert [float(kw) for _, kw in rows] == pytest.approx((true / mwh).tolist(), rel=1e-4)


def test_pointing_at_a_time_reads_that_time_and_scales_can_be_shared(page):
    area = page.locator(".card .area").first.bounding_box()
    assert area["y"] + area["height"] < LAPTOP["height"]
    for off in (-2, 2):
        page.mouse.move(area["x"] + 0.75 * area["width"] + off, area["y"] + 20)
        assert page.inner_text(".card .readout strong") == "From 18:00"

    def scales():
        return {curves.get_attribute("viewBox") for curves in page.locator(".card .curves").all()}

    page.get_by_label("One scale for all", exact=True).check()
    assert len(scales()) == 1
    page.get_by_label("One scale for all", exact=True).uncheck()
    assert len(scales()) > 1


def test_another_answer_has_curves_and_names_and_its_picture_a_title_and_key(page, study):
    candidates = study.table("candidates").set_index("candidate")
    page.focus("#other-answer")
    press(page, "End")
    name = page.input_value("#other-answer")
    shown = page.locator("[data-answer]:visible")
    assert shown.get_attribute("data-answer") == name != study.summary["candidate"]
    key = shown.locator(".lines > span").all_inner_texts()
    sizes = [size for size in candidates["sizes"][name].split() if size != "<5"]
    assert shown.locator("polyline").count() == len(key) == len(sizes)
    assert all(re.match(r"\d+\. \w.*(peak|export|flat)", entry, re.IGNORECASE) for entry in key)

    page.evaluate(
        """() => {
          const draw = CanvasRenderingContext2D.prototype.drawImage;
          CanvasRenderingContext2D.prototype.drawImage = function (image, ...place) {
            window.drawn = image.src;
            draw.call(this, image, ...place);
          };
        }"""
    )
    press(page, "Tab", "Tab", "Enter", "Tab", "Tab")
    picture = saved(page, lambda: press(page, "Enter")).path().read_bytes()
    assert picture.startswith(b"\x89PNG") and struct.unpack(">I", picture[16:20]) == (1800,)
    drawn = unquote(page.evaluate("window.drawn"))
    assert all(text in drawn for text in (f"Answer {name}", "kW of a typical meter", *key))

    by_k = page.locator("figure:has-text('What more clusters explain')")
    by_k.locator("summary").click()
    _, *rows = csv_rows(saved(page, by_k.locator("button").first.click))
    passing = candidates[candidates["verdict"].isin(["distinct", "segments"])]
    best = 100 * passing.groupby("k")["explained"].max()
    assert {int(row[0]): float(row[1]) for row in rows if row[1]} == pytest.approx(
        best.to_dict(), abs=0.06
    )


def test_the_calculator_works_by_keyboard_and_gives_what_peaks_does(page, study):
    page.get_by_role("link", name="Size a feeder").focus()
    press(page, "Enter", "Tab", "ArrowRight")
    for typed in ("70", "3300", "45", "8200", "", "", "3.5", "30", "", "20"):
        press(page, "Tab")
        page.keyboard.type(typed)
    answer = page.inner_text("#feeder-answer")
    found = re.fullmatch(r"115 homes: about (\d+) kW, 9 in 10 under (\d+) kW", answer).groups()
    options = page.inner_text("#feeder-command").partition("peaks.csv ")[2]
    assert options == "--colder 3.5 --add ev=30% --add heat_pump=20%"
    customers, out = study.folder.with_name("customers.csv"), study.folder.with_name("peaks.csv")
    customers_of([{"byKwh": [[3300, 70], [8200, 45]]}]).to_csv(customers, index=False)
    succeed("peaks", study.folder, customers, "--out", out, *options.split())
    exact = pd.read_csv(out).loc[0, ["peak_kw", "p90_kw"]].tolist()
    assert list(map(float, found)) == pytest.approx(exact, rel=0.05)

    page.locator("#feeders .numbers summary").click()
    _, *rows = csv_rows(saved(page, page.locator("#feeders button").first.click))
    highest = np.array(rows)[:, 2:].astype(float).max(axis=0)
    assert highest == pytest.approx(list(map(float, found)), abs=1)

    for wrong, said in (("-3", "whole number from 0 to 500"), ("480", "10 to 500 homes in all")):
        page.get_by_label("Homes in group 1").select_text()
        page.keyboard.type(wrong)
        assert said in page.inner_text("#feeder-answer")
        assert not page.locator("#feeders figure").is_visible()


def test_on_mixed_feeders_the_calculator_is_close_to_peaks_and_leans_high(chromium, study):
    errors = compare(chromium, la.open_study(study.folder), 6, 10, sizes=(30, 500))
    given, share = errors["export_p90_kw"].notna(), errors["export_share"]
    assert (share > 0.25).sum() >= 5 and given[share > 0.25].all()  # promised over a fifth
    exports = errors["export_p90_kw"][given]
    assert np.isfinite(exports).all()  # none is given where `peaks` has none
    assert exports.abs().median() < 0.05 and exports.min() > -0.15
    errors = errors[["peak_kw", "p90_kw"]].to_numpy()
    assert np.mean(np.abs(errors) <= 0.05) >= 0.8
    assert np.mean(errors < -0.05) <= 0.05
    assert errors.mean() > 0


def test_users_text_stays_text_on_the_page_and_in_downloads(page, study):
    text = page.inner_text("main")
    assert all(literal in text for literal in (*NAMES.values(), *VALUES))
    assert page.locator("main img, main b:text('x'), main i:text('tariff')").count() == 0
    head, *rows = csv_rows(saved(page, page.get_by_role("button", name="By =<i>tariff").click))
    assert head[0] == "'=<i>tariff"
    assert sorted(row[0] for row in rows) == ["'=2+2", "007", "<b>x</b>"]
    page.locator("#days summary").click()
    head, *rows = csv_rows(saved(page, page.locator("#days button").first.click))
    assert head[1] == f"1. {NAMES[1]} (kW per meter)"
    assert head[-1] == "All meters (kW per meter)"
    mean_kw = pd.read_parquet(study.source).mean(axis=None)
    assert np.mean([float(row[-1]) for row in rows]) == pytest.approx(mean_kw, rel=0.01)


def test_axe_finds_nothing_serious_and_every_chart_and_button_has_a_name_of_its_own(page):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page.evaluate(
        "all('#days details, details:not(.numbers)').forEach((each) => (each.open = true))"
    )
    found = axe.run(page).response["violations"]
    assert [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ] == []
    names = page.evaluate(
        "all('button, summary, .plot').map((each) => each.ariaLabel ?? each.textContent)"
    )
    assert len(set(names)) == len(names)


def test_on_a_phone_nothing_overflows_and_row_names_and_contents_stay_in_view(page):
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    table = page.locator("#clusters .scroll").first
    table.scroll_into_view_if_needed()
    assert table.evaluate("(each) => ((each.scrollLeft = 999), each.scrollLeft)") > 100
    assert table.locator("tbody th").first.bounding_box()["x"] >= 0
    assert page.locator("nav").bounding_box()["y"] == 0


def test_paper_has_no_analysts_part_and_charts_need_no_script(chromium, study):
    plain = chromium.context.browser.new_page(java_script_enabled=False)
    plain.goto(chromium.url)
    assert "Scripts are off" in plain.inner_text("#answer")
    assert "Scripts are off" not in chromium.inner_text("#answer")
    assert plain.locator(".card polyline").first.bounding_box()["width"] > 100
    plain.emulate_media(media="print")
    printed = plain.inner_text("body")
    assert "Other answers" in printed and "Pareto" not in printed
    plain.close()


def test_the_file_is_small_and_names_no_meter(study):
    page = (study.reporting / "report.html").read_text(encoding="utf-8")
    assert len(page.encode()) < 2_000_000
    assert not any(meter in page for meter in study.table("assignments")["meter_id"])
