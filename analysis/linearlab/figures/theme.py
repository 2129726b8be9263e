"""The look that every figure shares, on a light or a dark page and in the report."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray

# After Okabe and Ito's colour-blind-safe set, with the lightness evened out to show on white and on near-black.
BLUE, ORANGE, GREEN, PINK, RED, SKY, GOLD, GREY = PALETTE = (
    "#2f80c4",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#a89a1c",
    "#8691a0",
)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "cross", "triangle-down")
MOST_POINTS = 4000
GUIDE = {"color": GREY, "width": 1.5, "dash": "dash"}

_AXIS = {"automargin": True, "zeroline": False, "gridcolor": "rgba(134,145,160,0.2)"}
_TEMPLATE = {"layout": {"xaxis": _AXIS, "yaxis": _AXIS, "font": {"family": "system-ui, sans-serif"}}}


def literal(text: object) -> str:
    """A user's text, escaped so that plotly reads no tag, formula or template field in it."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def marker(index: int, **style: Any) -> dict[str, Any]:
    """The marker of a class: shape as well as colour tells it apart."""
    return {"color": colour(index), "symbol": SYMBOLS[index % len(SYMBOLS)], "size": 6, "opacity": 0.75} | style


def faded(hex_colour: str, opacity: float = 0.2) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def figure(x_title: str, y_title: str, *, height: int = 380, **layout: Any) -> go.Figure:
    """An empty figure with titled axes. The titles are plain text; `layout` goes to plotly as it is."""
    shared = {
        "template": _TEMPLATE,
        "colorway": PALETTE,
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": {"title": {"text": literal(x_title)}},
        "yaxis": {"title": {"text": literal(y_title)}},
    }
    return go.Figure(layout=shared).update_layout(**layout)


def thinned(*columns: ArrayLike, most: int = MOST_POINTS) -> NDArray[np.intp]:
    """The positions of at most `most` rows to draw: both extremes of every column, and a fixed sample of the rest."""
    arrays = [np.asarray(column, dtype=float) for column in columns]
    rows = len(arrays[0])
    if rows <= most:
        return np.arange(rows)
    tail = max(1, most // (40 * len(arrays)))
    extremes = [np.argpartition(sign * values, tail)[:tail] for values in arrays for sign in (1, -1)]
    sample = np.random.default_rng(0).choice(rows, most - tail * len(extremes), replace=False)
    return np.unique(np.concatenate([sample, *extremes]))
