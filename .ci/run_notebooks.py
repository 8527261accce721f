"""Run every notebook against a small demo study, in a scratch copy of the project."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import yaml
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
SMALL = {
    "demo": {"meters": 200, "days": 28, "step_minutes": 60},
    "search": {"trials": 12},
    "audit": {"bootstraps": 20},
    "ablation": {"seeds": 1},
    "workers": 1,
    "tracking": False,
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        shutil.copytree(ROOT / "conf/base", project / "conf/base")
        for file in ("pyproject.toml", ".telemetry", "conf/logging.yml"):
            shutil.copy(ROOT / file, project / file)
        for folder in ("src", "notebooks", "conf/local"):
            (project / folder).mkdir()
        (project / "conf/local/parameters.yml").write_text(yaml.safe_dump(SMALL))
        subprocess.run([sys.executable, "-m", "kedro", "run"], cwd=project, check=True)
        for path in sorted(ROOT.glob("notebooks/*.ipynb")):
            print(f"Running {path.name}", flush=True)
            place = {"metadata": {"path": project / "notebooks"}}
            NotebookClient(nbformat.read(path, as_version=4), resources=place).execute()


if __name__ == "__main__":
    main()
