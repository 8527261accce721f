"""Set a later period's labels against the study's: who changed, and whether the classes hold."""

import numpy as np
import pandas as pd

from load_archetypes.archetypes.assign.chance import Chance, drift
from load_archetypes.archetypes.assign.model import SHAPE, Assigner

FEWEST_TO_JUDGE = 30
# Beyond any of these, the study's classes or their profiles no longer describe the meters.
MOST_ATYPICAL, MOST_CHANGED = 0.1, 0.15
MOST_DRIFT = 0.1  # of mean load, or else this many times the most within the study's own window:
TIMES_OWN_DRIFT = 1.25


def with_moves(assigner: Assigner, table: pd.DataFrame) -> pd.DataFrame:
    """`Assigner.label`'s table, with `previous_cluster`, `moved` and `changed`."""
    before, chance = assigner.known.reindex(table.index), assigner.chance
    previous = before["cluster"].astype("Int64")
    moved = table["cluster"] != previous
    changed = pd.Series(pd.NA, table.index, dtype="boolean")
    if isinstance(chance, Chance) and (both := moved.notna()).any():
        start, end = (each[both].filter(like="place_").to_numpy(float) for each in (before, table))
        distances = np.linalg.norm(end - start, axis=1)
        strayed = chance.straying(distances, before.loc[both, "wobble"].to_numpy())
        least = chance.at(table.loc[both, "days"].to_numpy(), chance.strayings)
        changed[both] = moved[both] & (strayed > least)
    return table.assign(previous_cluster=previous, moved=moved, changed=changed)


def count_moves(assigner: Assigner, table: pd.DataFrame) -> pd.DataFrame:
    """How many of the study's meters went from each cluster to each, staying put included.

    `by_chance` is how many would if no habit had changed, and `changed` how many are marked so.
    """
    table, clusters, chance = table[table["moved"].notna()], assigner.clusters, assigner.chance
    start, end = (
        clusters.searchsorted(table[name].to_numpy(int)) for name in ("previous_cluster", "cluster")
    )
    pair, size = start * len(clusters) + end, len(clusters) ** 2
    moves = pd.DataFrame(
        {
            "from_cluster": clusters.repeat(len(clusters)),
            "to_cluster": np.tile(clusters, len(clusters)),
            "meters": np.bincount(pair, minlength=size),
            "by_chance": np.nan,
            "changed": pd.array([pd.NA] * size, dtype="Int64"),
        }
    )
    if isinstance(chance, Chance) and len(table):
        days = table["days"].to_numpy()
        rows = (chance.at(days[start == at], chance.moves[:, at]) for at in range(len(clusters)))
        moves["by_chance"] = np.concatenate([row.sum(axis=0) for row in rows]).round(1)
        changed = np.bincount(pair[table["changed"].to_numpy(bool)], minlength=size)
        moves["changed"] = pd.array(changed, dtype="Int64")
    moves.insert(1, "from_name", moves["from_cluster"].map(assigner.names))
    moves.insert(3, "to_name", moves["to_cluster"].map(assigner.names))
    return moves[(moves["meters"] > 0) | (moves["by_chance"] >= 0.5)].reset_index(drop=True)


def misfits(assigner: Assigner, table: pd.DataFrame, moves: pd.DataFrame) -> list[str]:
    """The signs that the classes no longer fit these meters; none if they are too few to tell."""
    table, chance = table[table["cluster"].notna()], assigner.chance
    signs: list[str] = []
    if len(table) < FEWEST_TO_JUDGE:
        return signs
    if _surely_over(table["atypical"], MOST_ATYPICAL):
        signs.append(f"{table['atypical'].mean():.0%} of the meters resemble no cluster")
    if not isinstance(chance, Chance):
        return signs
    if _surely_over(table["changed"].dropna(), MOST_CHANGED):
        signs.append(f"{table['changed'].mean():.0%} of the study's meters have changed")
    elif len(moved := table["moved"].dropna()):
        by_chance = moves.query("from_cluster != to_cluster")["by_chance"].sum() / len(moved)
        if _surely_over(moved, min(by_chance + MOST_CHANGED, 1)):
            signs.append(
                f"{moved.mean():.0%} of the study's meters have moved, "
                f"and chance would move {by_chance:.0%}"
            )
    classes = assigner.clusters.searchsorted(table["cluster"].to_numpy(int))
    found = drift(assigner.shapes, assigner.classifier.classes, table[SHAPE].to_numpy(), classes)
    own = float(chance.at(table["days"].to_numpy(), chance.drifts).mean())
    if found > max(MOST_DRIFT, TIMES_OWN_DRIFT * own):
        signs.append(f"the clusters' mean days have moved by {found:.0%} of their mean load")
    return signs


def _surely_over(marks: pd.Series, share: float) -> bool:
    """By two standard errors."""
    count = len(marks)
    return count >= FEWEST_TO_JUDGE and marks.mean() > share + 2 * np.sqrt(
        share * (1 - share) / count
    )


def describe_moves(moves: pd.DataFrame) -> list[str]:
    """The moves between clusters, commonest first, beside those that chance would give."""
    if not moves["meters"].sum():
        return []
    moved = moves[moves["from_cluster"] != moves["to_cluster"]]
    lines = [f"{moves['meters'].sum():,} were in the study, and {moved['meters'].sum():,} moved."]
    if moves["changed"].isna().all():
        lines[0] += " To learn how many would by chance, run the study again with this version."
    else:
        lines[0] += (
            f" Chance alone would move about {moved['by_chance'].sum():,.0f}. "
            f"{moved['changed'].sum():,} moved further than chance does, and are marked changed."
        )
    counts = ["meters", "by_chance", "changed"] if moves["changed"].notna().any() else ["meters"]
    if len(moved):
        lines.append("".join(f"{name.replace('_', ' '):>11}" for name in counts))
    for move in moved.sort_values("meters", ascending=False, kind="stable").to_dict("records"):
        lines.append(
            "".join(f"{move[name]:>11,}" for name in counts)
            + "  {from_cluster} ({from_name}) to {to_cluster} ({to_name})".format_map(move)
        )
    return lines
