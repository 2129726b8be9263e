"""Figures of scored rows: their predictions, their drift, and what moves one row's prediction."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.figures.theme import literal
from linearlab.kernel.rows import Array
from linearlab.model.decision import Decision
from linearlab.presentation import wording
from linearlab.saved import Model
from linearlab.scoring import Summary
from linearlab.scoring.drift import Drift

_MOST_BARS = 15


def predictions_chart(summary: Summary, sample: pd.DataFrame) -> go.Figure:
    """How the predictions are spread, from a random sample of the added columns."""
    model, response = summary.model, summary.model.response
    if len(response.classes) > 2:
        chart = theme.figure(f"Predicted {response.column}", "Rows", height=240, xaxis_type="category")
        return chart.add_bar(x=[literal(label) for label in response.classes], y=summary.predicted, name="Rows")
    values = sample.get("probability", sample["prediction"]).to_numpy(float)
    # The probabilities of a rare event span orders of magnitude.
    is_log = response.is_binary and np.median(values) < 0.02
    counts, edges = np.histogram(np.log10(np.maximum(values, 1e-8)) if is_log else values, 30)
    edges = 10**edges if is_log else edges
    title = (
        wording.mean_name(model)
        if "probability" in sample
        else f"Predicted {model.preparation.display_name(response.column)}"
    )
    note = f" ({len(values):,} sampled)" if len(values) < summary.scored else ""
    chart = theme.figure(title, f"Rows{note}", height=240, showlegend=False)
    chart.add_scatter(
        x=np.repeat(edges, 2),
        y=[0, *np.repeat(counts, 2), 0],
        mode="lines",
        fill="tozeroy",
        fillcolor=theme.faded(theme.BLUE, 0.35),
        name="Rows",
    )
    if response.is_binary and (threshold := (model.decision or Decision()).threshold) > 0:
        label = {"text": "threshold", "textposition": "end", "textangle": 0, "yanchor": "bottom"}
        chart.add_shape(
            type="line", x0=threshold, x1=threshold, y0=0, y1=1, yref="paper", line=theme.GUIDE, label=label
        )
    return chart.update_xaxes({"type": "log", "dtick": 1, "tickformat": "~g"} if is_log else {})


def drift_chart(drift: Drift) -> go.Figure:
    shares = drift.shares
    if len(shares) > _MOST_BARS:
        shares = shares.iloc[np.sort(np.argsort(-shares.max(axis=1).to_numpy())[:_MOST_BARS])]
    chart = theme.figure("Share of rows", drift.column, height=max(240, 100 + 30 * len(shares)), xaxis_tickformat=".0%")
    rows = np.arange(len(shares))
    for name, column, colour in (("Training", "training", theme.GREY), ("This file", "new", theme.BLUE)):
        chart.add_bar(x=shares[column], y=rows, orientation="h", name=name, marker_color=colour, hoverinfo="x+name")
    labels = [literal(label) for label in shares.index]
    return chart.update_yaxes(tickvals=rows, ticktext=labels, autorange="reversed", showgrid=False)


def actual_chart(model: Model, predicted: Array, actual: Array) -> go.Figure:
    name = model.preparation.display_name(model.response.column)
    chart = theme.figure(f"Predicted {name}", f"Actual {name}", showlegend=False)
    chart.add_scatter(x=predicted, y=actual, mode="markers", marker=theme.marker(0, opacity=0.5), name="Rows")
    low, high = predicted.min(), predicted.max()
    return chart.add_shape(type="line", x0=low, x1=high, y0=low, y1=high, line=theme.GUIDE)


def contributions_chart(model: Model, contributions: pd.Series) -> go.Figure:
    """How far each term moves one row from the average training row."""
    shown = contributions.iloc[np.argsort(-contributions.abs().to_numpy())[:_MOST_BARS]]
    link = model.equation.link
    scale = model.response.name if link == "identity" else "log odds" if link == "logit" else f"{link} scale"
    chart = theme.figure(f"Difference from the average row ({scale})", "", height=max(200, 90 + 28 * len(shown)))
    chart.add_bar(
        x=shown,
        y=[literal(name) for name in shown.index],
        orientation="h",
        marker_color=np.where(shown > 0, theme.ORANGE, theme.BLUE),
        hovertemplate="%{y}: %{x:+.3g}<extra></extra>",
    )
    return chart.update_yaxes(autorange="reversed", type="category", showgrid=False).update_xaxes(zeroline=True)
