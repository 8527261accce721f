"""Figures of the audit's evidence."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from load_archetypes.report.disclosure import FEWEST, Counts
from load_archetypes.report.style import FAINT, FONT, INK, colour, figure, tint
from load_archetypes.validation.gap import gap_positions

POSITIONS = np.linspace(-0.75, 1.75, 101)
SMOOTHING = 0.06  # of the distance between the two centres


def gap_picture(space: np.ndarray, labels: np.ndarray, a: int, b: int) -> go.Figure:
    """How densely two clusters' meters lie along the line between their centres.

    The two are stacked, so the outline dips only if the meters really thin out. The curves are
    smoothed shares: they hold no count and no single meter's position.
    """
    positions = gap_positions(space, labels, a, b)
    sides = labels[(labels == a) | (labels == b)]
    traces = []
    for cluster in (a, b):
        distances = (POSITIONS[:, None] - positions[sides == cluster]) / SMOOTHING
        density = np.exp(-(distances**2) / 2).sum(axis=1) / (SMOOTHING * np.sqrt(2 * np.pi))
        traces.append(
            {
                "x": POSITIONS.round(3).tolist(),
                "y": (10 * density / len(positions)).round(1).tolist(),
                "name": f"Cluster {cluster}",
                "mode": "lines",
                "stackgroup": "meters",
                "line": {"width": 0},
                "fillcolor": tint(colour(cluster), 0.75),
                "hoverinfo": "skip",
            }
        )
    line = {
        "title": "Position between the two centres",
        "tickvals": [0, 1],
        "ticktext": [f"centre of {a}", f"centre of {b}"],
        "tickangle": 0,
        "zeroline": False,
    }
    share = {"title": "% of meters", "rangemode": "tozero"}
    return figure(traces, line, share, showlegend=False)


def flow_between(labels: pd.Series, others: pd.Series, other_name: str) -> go.Figure:
    """How the meters of each cluster spread over another answer's clusters."""
    sizes = labels.groupby([labels.rename("own"), others.rename("other")]).size()
    counts = Counts.among(sizes)
    links = sizes[sizes >= FEWEST].map(counts.value).rename("meters").reset_index()
    sources, own = pd.factorize(links["own"], sort=True)
    targets, other = pd.factorize(links["other"], sort=True)
    about = "about " if counts.rounded else ""
    flow = go.Sankey(
        arrangement="fixed",
        valueformat=",d",
        textfont={"family": FONT, "color": INK, "size": 12, "shadow": "none"},
        node={
            "label": [f"Cluster {c}" for c in own] + [f"{other_name} · {c}" for c in other],
            "color": [colour(cluster) for cluster in own] + [FAINT] * len(other),
            "line": {"width": 0},
            "thickness": 12,
            "pad": 12,
            "hoverinfo": "skip",
        },
        link={
            "source": sources.tolist(),
            "target": (targets + len(own)).tolist(),
            "value": links["meters"].tolist(),
            "color": [tint(colour(cluster), 0.28) for cluster in links["own"]],
            "hovertemplate": f"{about}%{{value}} meters<extra></extra>",
        },
    )
    hidden = {"title": "", "visible": False}
    return figure([flow], hidden, hidden, margin={"l": 2, "r": 2, "t": 8, "b": 12})
