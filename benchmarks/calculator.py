"""The report's feeder calculator, in Chromium, against `peaks` on feeders outside its tables.

python -m benchmarks.calculator STUDY [STUDY ...]
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import load_archetypes as la

FIGURES = ["peak_kw", "p90_kw", "export_peak_kw", "export_p90_kw"]
_ASK = """entries => entries.map(sizeFeeder).map((found) =>
  [found.peak, found.p90, found.export?.peak ?? null, found.export?.p90 ?? null])"""


def customers_of(entries):
    """The list of customers that says to `peaks` what each entry says to the calculator."""
    rows = []
    for feeder, entry in enumerate(entries):
        for cluster, homes in entry.get("byCluster", {}).items():
            rows += [(f"f{feeder}", str(cluster), np.nan)] * homes
        for kwh, homes in entry.get("byKwh", []):
            rows += [(f"f{feeder}", None, kwh)] * homes
    table = pd.DataFrame(rows, columns=["feeder", "cluster", "annual_kwh"])
    return table.assign(meter_id=[f"new{number}" for number in table.index])


def random_homes(rng, clusters, sizes):
    homes = int(np.exp(rng.uniform(*np.log(sizes))))
    if clusters and rng.random() < 0.5:
        counts = rng.multinomial(homes, rng.dirichlet(np.full(len(clusters), rng.choice([0.3, 2]))))
        return {"byCluster": dict(zip(map(str, clusters), counts.tolist(), strict=True))}
    counts = rng.multinomial(homes, rng.dirichlet(np.ones(rng.integers(1, 4))))
    return {"byKwh": [[round(np.exp(rng.uniform(7.3, 10))), n] for n in counts.tolist()]}


def compare(page, study, scenarios, feeders, sizes=(10, 500), other_seed=False):
    """A row for each feeder: its homes, its export peak as a share of its import peak, and each
    figure's error as a share of what `peaks` gives.

    With `other_seed`, the columns that begin "seed_" have the same for `peaks` with another seed.
    """
    rng, rows = np.random.default_rng(1), []
    known = page.evaluate(
        "({ clusters: tables.clusters, colder: tables.colder, added: tables.technologies })"
    )
    for _ in range(scenarios):
        colder = round(rng.uniform(0, max(known["colder"])), 1) * (rng.random() < 0.5)
        uptake = {
            name: round(rng.uniform(0.05, 0.9), 2) for name in known["added"] if rng.random() < 0.35
        }
        entries = [random_homes(rng, known["clusters"], sizes) for _ in range(feeders)]
        asked = [entry | {"colder": colder, "uptake": uptake} for entry in entries]
        options = {"colder": colder} | ({"add": uptake} if uptake else {})
        exact = study.peaks(customers_of(entries), **options)
        errors = (
            pd.DataFrame(page.evaluate(_ASK, asked), columns=FIGURES, dtype=float) / exact[FIGURES]
            - 1
        )
        if other_seed:
            again = (
                study.peaks(customers_of(entries), seed=1, **options)[FIGURES] / exact[FIGURES] - 1
            )
            errors = errors.join(again.where(errors.notna()).add_prefix("seed_"))
        export_share = exact["export_peak_kw"] / exact["peak_kw"]
        rows.append(errors.assign(homes=exact["customers"], export_share=export_share))
    return pd.concat(rows, ignore_index=True)


def summary(errors):
    errors = errors.stack().dropna()
    return {
        "figures": len(errors),
        "within 5%": (errors.abs() <= 0.05).mean(),
        "over 5% low": (errors < -0.05).mean(),
        "mean": errors.mean(),
        "lowest": errors.min(),
        "highest": errors.max(),
    }


def main(folders):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for folder in folders:
            page.goto(Path(folder, "08_reporting/report.html").resolve().as_uri())
            errors = compare(page, la.open_study(folder), 20, 12, other_seed=True)
            large, seeds = errors["homes"] >= 30, [f"seed_{name}" for name in FIGURES]
            parts = {
                "import": errors[FIGURES[:2]],
                "import, 30 homes or more": errors.loc[large, FIGURES[:2]],
                "import, peaks with another seed": errors[seeds[:2]],
                "export": errors[FIGURES[2:]],
                "export, peaks with another seed": errors[seeds[2:]],
            }
            table = pd.DataFrame({name: summary(part) for name, part in parts.items()}).T
            print(folder, table.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
