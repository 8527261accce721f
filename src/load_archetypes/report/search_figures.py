"""Figures of the search."""

import pandas as pd
import plotly.graph_objects as go

from load_archetypes.report.style import FAINT, INK, MUTED, figure, plain

OBJECTIVES = {
    "silhouette": "Silhouette (−1 to 1)",  # noqa: RUF001
    "balance": "Balance of cluster sizes (0 to 1)",
    "cheap_stability": "Quick stability (0 to 1)",
}
MOST_POINTS = 2000  # of each kind, which bounds the page's size


def pareto_front(trials: pd.DataFrame, against: str = "balance") -> go.Figure:
    """Every trial's silhouette against another objective, with the Pareto front marked."""
    scored = trials[trials["failure"].isna()]
    on_front = scored["on_front"].astype(bool)
    audited = scored.get("shortlisted", pd.Series(False, scored.index)).astype(bool)
    kinds = {
        "Other trials": (~on_front, {"color": FAINT, "size": 5}),
        "Pareto front": (on_front, {"color": INK, "size": 6}),
        "Audited": (audited, {"color": MUTED, "size": 13, "symbol": "circle-open"}),
    }
    traces = []
    for name, (chosen, marker) in kinds.items():
        rows = scored[chosen].tail(MOST_POINTS)
        traces.append(
            {
                # Two decimals: exact balance would give away the size of a tiny cluster.
                "x": rows[against].round(2).tolist(),
                "y": rows["silhouette"].round(3).tolist(),
                "text": [
                    f"Trial {row.trial}, K = {row.k:.0f}<br>{plain(row.feature_set)}, {row.scaler}"
                    f"<br>{row.reducer}, {row.clusterer}"
                    for row in rows.itertuples()
                ],
                "name": name,
                "mode": "markers",
                "marker": marker,
                "hovertemplate": "%{text}<extra></extra>",
            }
        )
    across = {"title": OBJECTIVES[against], "range": [-0.03, 1.03]}
    return figure(traces, across, {"title": OBJECTIVES["silhouette"]}, showlegend=True)
