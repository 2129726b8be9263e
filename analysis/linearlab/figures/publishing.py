"""Figures of adjusted means, subgroup effects and optimism."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.figures.estimates import ratio_axis, shortened
from linearlab.figures.theme import literal
from linearlab.presentation import wording
from linearlab.saved import Model

_DIVIDER = {"color": theme.faded(theme.GREY), "width": 1}


def _bars(estimate: np.ndarray, low: np.ndarray, high: np.ndarray) -> dict[str, object]:
    return {"array": high - estimate, "arrayminus": estimate - low, "width": 0, "thickness": 2}


def means_chart(means: pd.DataFrame) -> go.Figure:
    """`means` has a row for each level: the mean on the response's scale, then its interval's ends."""
    ends = means.to_numpy(float).T
    chart = theme.figure(str(means.index.name), str(means.columns[0]), height=320)
    levels, marker = [literal(level) for level in means.index], theme.marker(0, size=10, opacity=1)
    chart.add_scatter(x=levels, y=ends[0], error_y=_bars(*ends), mode="markers", marker=marker, name="Adjusted mean")
    return chart.update_layout(xaxis_type="category")


def subgroup_forest(model: Model, effects: pd.DataFrame) -> go.Figure:
    """A row for each subgroup, labelled with its events and size."""
    ratio, rows = wording.ratio_name(model), np.arange(len(effects))
    ends = effects[["estimate", "conf_low", "conf_high"]].to_numpy(float).T
    ends = np.where(np.isfinite(ends), ends, np.nan)
    estimate, low, high = np.exp(np.clip(ends, -40, 40)) if ratio else ends
    title = f"{ratio or 'Effect'} ({model.spec.confidence * 100:g}% CI)"
    chart = theme.figure(title, "", height=max(260, 110 + 28 * len(effects)))
    is_overall = effects["is_overall"].to_numpy()
    sizes = [f"{row.events:,}/{row.n:,}" if "events" in effects else f"n = {row.n:,}" for row in effects.itertuples()]
    chart.add_scatter(
        x=estimate,
        y=rows,
        error_x=_bars(estimate, low, high),
        mode="markers",
        marker=theme.marker(0, opacity=1)
        | {"size": 9 + 4 * is_overall, "symbol": np.where(is_overall, "diamond", "square")},
        hovertext=[wording.estimate_text(model, row) for row in ends.T],
        hoverinfo="text",
    )
    none = int(bool(ratio))
    chart.add_shape(type="line", x0=none, x1=none, y0=0, y1=1, yref="paper", line=theme.GUIDE)
    for row, p in enumerate(effects["p_interaction"]):
        if effects["is_first"].iloc[row] and not is_overall[row]:
            chart.add_shape(type="line", x0=0, x1=1, y0=row - 0.5, y1=row - 0.5, xref="paper", line=_DIVIDER)
            if not np.isnan(p):
                said = literal(f"interaction {wording.p_phrase(p)}")
                chart.add_annotation(x=1, xref="paper", xanchor="left", y=row, text=said, showarrow=False)
    labels = [literal(f"{shortened(label)} ({size})") for label, size in zip(effects.index, sizes, strict=True)]
    chart.update_yaxes(tickvals=rows, ticktext=labels, range=[len(rows) - 0.4, -0.6], showgrid=False)
    reached = [0.0, *ends[np.isfinite(ends)]]
    chart.update_xaxes(ratio_axis(min(reached), max(reached)) if ratio else {}, showgrid=True)
    return chart.update_layout(margin_r=140)


def optimism_chart(measures: pd.DataFrame) -> go.Figure:
    """Apparent against corrected, for the measures that are 1 for a perfect model."""
    shown = measures.loc[measures.index.intersection(["C statistic", "Accuracy", "R²", "Calibration slope"])]
    chart = theme.figure("1 is perfect", "", height=240, showlegend=True)
    for index, name in enumerate(["Corrected", "Apparent"]):
        marker = theme.marker(index, size=11, opacity=1)
        chart.add_scatter(x=shown[name], y=shown.index, mode="markers", marker=marker, name=name, zorder=-index)
    chart.add_shape(type="line", x0=1, x1=1, y0=0, y1=1, yref="paper", line=theme.GUIDE)
    return chart.update_yaxes(range=[len(shown) - 0.5, -0.5])
