"""The distribution of one column, and the correlations of many."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures.theme import BLUE, GREY, RED, figure, literal
from linearlab.preparation.profile import Profile

_MOST_BARS = 10
_LONGEST_TICK = 26


def distribution(column: Profile, height: int = 240) -> go.Figure:
    counts = column.counts
    if column.kind != "label":
        bars = figure(column.name, "Rows", height=height, bargap=0.05)
        return bars.add_bar(x=counts.index, y=counts, marker_color=BLUE, hovertemplate="%{y:,} rows<extra></extra>")
    labels, sizes = list(counts.index[:_MOST_BARS]), list(counts.iloc[:_MOST_BARS])
    colours = [BLUE] * len(labels)
    if len(rest := counts.iloc[_MOST_BARS:]):
        labels, sizes, colours = [*labels, f"{len(rest):,} more"], [*sizes, rest.sum()], [*colours, GREY]
    return figure("Rows", "", height=height, yaxis=_named_ticks(labels) | {"autorange": "reversed"}).add_bar(
        x=sizes,
        y=list(range(len(labels))),
        orientation="h",
        marker_color=colours,
        customdata=[literal(label) for label in labels],
        hovertemplate="%{customdata}: %{x:,} rows<extra></extra>",
    )


def correlation_map(matrix: pd.DataFrame) -> go.Figure:
    """The lower triangle, since the rest repeats it."""
    below = matrix.where(np.tri(len(matrix), k=-1, dtype=bool)).iloc[1:, :-1]
    axes = {"xaxis": _named_ticks(below.columns), "yaxis": _named_ticks(below.index) | {"autorange": "reversed"}}
    return figure("", "", height=min(160 + 32 * len(below), 800), **axes).add_heatmap(
        z=below.to_numpy(),
        zmin=-1,
        zmax=1,
        xgap=2,
        ygap=2,
        colorscale=[(0, RED), (0.5, "#eef1f5"), (1, BLUE)],
        colorbar={"thickness": 12, "title": {"text": "r"}},
        texttemplate="%{text}",
        text=below.map(lambda r: f"{r:z.2f}" if np.isfinite(r) and len(below) <= 20 else "").to_numpy(),
        textfont={"size": 12},
        customdata=[[f"{literal(row)} and {literal(column)}" for column in below.columns] for row in below.index],
        hovertemplate="%{customdata}: r = %{z:.3f}<extra></extra>",
        hoverongaps=False,
    )


def _named_ticks(names: Iterable[object]) -> dict[str, Any]:
    """Names on numbered places, so that plotly neither merges them nor takes them for numbers or dates."""
    texts = [text if len(text) <= _LONGEST_TICK else text[: _LONGEST_TICK - 1] + "…" for text in map(str, names)]
    return {"tickvals": list(range(len(texts))), "ticktext": [literal(text) for text in texts], "showgrid": False}
