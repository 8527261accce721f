"""The colours and the layout that every figure shares."""

import colorsys
import html
from typing import Any

import plotly.graph_objects as go

INK, MUTED, FAINT, GRID = "#1f2933", "#5b6773", "#b4bcc5", "#e8ebee"
FONT = '-apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif'
# From Okabe and Ito's and Paul Tol's palettes, which readers with colour blindness can tell apart.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#aa4499", "#c98a00", "#332288"),
    *("#3fa7d6", "#882255", "#7d8a1e", "#cc6677", "#117733", "#6b5a45"),
)
GOLDEN_TURN = 0.618  # steps round the colour wheel that never land on the same hue


def colour(cluster: int) -> str:
    """The one colour of a cluster, numbered from 1."""
    if cluster <= len(PALETTE):
        return PALETTE[cluster - 1]
    channels = colorsys.hls_to_rgb(cluster * GOLDEN_TURN % 1, 0.4, 0.5)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def tint(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def plain(text: object) -> str:
    """Text that Plotly shows as it is, though it reads some tags and `%{}` in labels."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def figure(traces: list[Any], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> go.Figure:
    """A figure in the report's style; `x` and `y` are axis settings, each with a `title`."""

    def axis(settings: dict[str, Any]) -> dict[str, Any]:
        title = {"text": settings["title"], "standoff": 6, "font": {"size": 11}}
        base = {"gridcolor": GRID, "zerolinecolor": FAINT, "automargin": True, "fixedrange": True}
        return base | {"ticklabelstandoff": 4} | settings | {"title": title}

    base = {
        "template": "none",
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "margin": {"l": 48, "r": 18, "t": 8, "b": 40},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemwidth": 30},
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "namelength": -1},
        "dragmode": False,  # so that a finger on a figure still scrolls the page
        "xaxis": axis(x),
        "yaxis": axis(y),
    }
    return go.Figure(traces, base | layout)
