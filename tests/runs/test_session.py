import json
import subprocess
import sys
import time

import pandas as pd
import pytest

from load_archetypes.errors import InputError
from load_archetypes.pipelines.ablation import nodes as ablation_nodes
from load_archetypes.runs.folder import held
from tests import archives
from tests.studies import CONF, PLAIN_RECIPE, command, homes, kedro_run, refusal, snapshot, succeed

SMALL = {"meters": 80, "days": 14, "step_minutes": 60}
AUDITED = {"trials.csv", "candidates.csv", "assignments.csv", "summary.json"}


def test_each_stage_runs_alone_on_current_results_only(tmp_path):
    reporting = tmp_path / "data/demo/08_reporting"

    def run(stage, **changes):
        settings = {
            "choose": "c01",
            "demo": SMALL,
            "recipe": PLAIN_RECIPE,
            "transfer": {"simulated": SMALL | {"seed": 1}},
        }
        kedro_run(tmp_path, stage, **settings | changes)
        return set(snapshot(reporting))

    with pytest.raises(
        InputError, match=r"ingestion .* are missing.*pipelines ingestion,features`"
    ):
        run("search")
    assert "meters.csv" in run("ingestion")
    run("features")
    run("search")
    assert run("audit") >= AUDITED
    with pytest.raises(InputError, match=r"--pipelines importance,ablation`"):
        run("report")
    assert "importance.csv" in run("importance")
    assert "ablation.csv" in run("ablation")
    assert "report.html" in run("report")
    assert {"report.html", "transfer.csv"} <= run("transfer")

    with pytest.raises(InputError, match=r"search stage .*\(seed was 0, and is now 1\)"):
        run("ablation", seed=1)
    with pytest.raises(InputError, match=r"ingestion stage .*demo.days was 14"):
        run("audit", demo=SMALL | {"days": 15})

    with pytest.raises(InputError, match=r"this run changes.*--pipelines search,audit`"):
        kedro_run(
            tmp_path, "search", "ablation", demo=SMALL, recipe=PLAIN_RECIPE, search={"trials": 5}
        )

    # A new search leaves the finished study alone, and its audit then replaces all of it.
    finished = snapshot(reporting)
    run("search", seed=1)
    assert snapshot(reporting) == finished
    (reporting / "my notes.txt").write_text("mine")
    after = run("audit", seed=1)
    assert after >= AUDITED | {"my notes.txt"}
    assert not after & {"report.html", "ablation.csv", "transfer.csv", "profiles.csv"}


def test_an_edited_file_makes_later_stages_stale_but_a_removed_one_does_not(tmp_path):
    source = tmp_path / "homes.parquet"
    homes(meters=30, days=8).to_parquet(source)
    kedro_run(tmp_path, "ingestion", source=str(source))
    homes(meters=31, days=8).to_parquet(source)
    with pytest.raises(InputError, match=r"made from other input.*--pipelines ingestion`"):
        kedro_run(tmp_path, "features", source=str(source))
    kedro_run(tmp_path, "ingestion", source=str(source))
    source.unlink()
    kedro_run(tmp_path, "features", source=str(source))
    assert (tmp_path / "data/homes/04_feature/features").is_dir()


def test_a_failed_run_leaves_the_finished_study(own_study, monkeypatch):
    finished = snapshot(own_study.reporting)
    monkeypatch.setattr(ablation_nodes, "ablate", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        command(*own_study.arguments("--recipe", "chapter"))
    assert snapshot(own_study.reporting) == finished


def test_a_killed_run_holds_the_lock_until_then_and_leaves_the_finished_study(own_study, tmp_path):
    finished = snapshot(own_study.reporting)
    homes(seed=5).to_parquet(tmp_path / "other.parquet")
    arguments = ["study", tmp_path / "other.parquet", "--out", own_study.folder, "--workers", "1"]
    script = "from load_archetypes.cli import main; main()"
    ledger = own_study.folder / "06_models/ledger.json"
    with subprocess.Popen([sys.executable, "-c", script, *arguments]) as run:
        try:
            while "score_recipes" in json.loads(ledger.read_text()):
                assert run.poll() is None
                time.sleep(0.05)
            assert "Another run is using" in refusal(*own_study.arguments())
        finally:
            run.kill()

    assert snapshot(own_study.reporting) == finished
    succeed(
        "assign", own_study.folder, own_study.source, "--out", tmp_path / "a.csv", "--workers", 1
    )
    succeed(*own_study.arguments())
    assert snapshot(own_study.reporting)["assignments.csv"] == finished["assignments.csv"]


def test_the_lock_is_free_again_after_an_error(tmp_path):
    with pytest.raises(ZeroDivisionError), held(tmp_path):
        raise ZeroDivisionError
    with held(tmp_path), pytest.raises(InputError, match="Another run"), held(tmp_path):
        pass


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    """Parameters that point all three public sources at small archives on a loopback server."""
    folder = tmp_path_factory.mktemp("archives")
    with archives.serve(folder) as address:
        yield {
            name: getattr(archives, f"build_{name}")(folder).parameters(address)
            for name in ("london", "ausnet", "goiener")
        }


@pytest.mark.parametrize("env", ["ausnet", "goiener"])
def test_a_public_population_is_downloaded_and_audited(env, public, tmp_path):
    kedro_run(tmp_path, "ingestion", "features", "audit", env=env, recipe=PLAIN_RECIPE, **public)
    assert set(snapshot(tmp_path / "data" / env / "08_reporting")) >= AUDITED
    assert [path.parent.name for path in tmp_path.glob("data/*/01_raw")] == [env]


def test_kedro_run_studies_london_and_transfers_to_the_other_two(public, tmp_path):
    project = CONF.parent
    values = {"workers": 1, "tracking": "false", "recipe": "chapter", "choose": "c01"}
    values |= {"audit.bootstraps": 10, "audit.halvings": 2, "ablation.seeds": 1}
    values |= {"downloads": tmp_path, "folder": tmp_path / "london"}
    values |= {
        f"{name}.{key}": f"'{value}'" for name in public for key, value in public[name].items()
    }
    parameters = ",".join(f"{key}={value}" for key, value in values.items())
    stages = "ingestion,features,audit,transfer"
    arguments = ["run", "--env", "london", "--pipelines", stages, "--params", parameters]
    done = subprocess.run(
        [sys.executable, "-m", "kedro", *arguments], cwd=project, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Warning" not in done.stdout + done.stderr
    table = pd.read_csv(tmp_path / "london/08_reporting/transfer.csv")
    assert list(table["population"]) == ["london", "ausnet", "goiener"]
