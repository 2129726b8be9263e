"""Several scores on one chart, and one threshold across segments."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.comparison.rebalancing import BASELINE, Comparison
from linearlab.figures.theme import BLUE, GREY, GUIDE, RED, colour, figure, literal, marker
from linearlab.figures.thresholds import SHARE_AXIS
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.segments import MEASURES

MOST_SEGMENTS_DRAWN = 25
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
_TITLES = {"recall": "Recall", "precision": "Precision", "false_positive_rate": "False-positive rate"}


def overlaid_curves(curves: Mapping[str, ThresholdCurve], x: str = "recall", y: str = "precision") -> go.Figure:
    """The first is drawn boldest."""
    chart = figure(_TITLES[x], _TITLES[y], xaxis=SHARE_AXIS, yaxis=SHARE_AXIS)
    for index, (name, curve) in enumerate(curves.items()):
        point = curve.at(curve.stops(600))
        across, up = (getattr(point, measure).astype(np.float32) for measure in (x, y))
        line = {"color": colour(index), "dash": _DASHES[index % len(_DASHES)], "width": 1.5 if index else 3}
        chart.add_scatter(x=across, y=up, mode="lines", line=line, name=literal(name))
    return chart.update_traces(hovertemplate="%{x:.1%}, %{y:.1%}")


def gain_intervals(comparison: Comparison) -> go.Figure:
    gains = comparison.gains.drop(BASELINE)
    chart = figure("Change in average precision, against none", "", yaxis={"autorange": "reversed"})
    for index, (name, gain) in enumerate(gains.iterrows(), 1):
        chart.add_scatter(
            x=[gain.gain],
            y=[name],
            error_x={"array": [gain.high - gain.gain], "width": 0, "color": colour(index)},
            mode="markers",
            marker=marker(index, size=10, opacity=1),
            showlegend=False,
            hovertemplate=f"{gain.gain:+.3f} ({gain.low:+.3f} to {gain.high:+.3f})<extra></extra>",
        )
    return chart.add_vline(0, line={"color": GREY, "width": 1.5})


def segment_chart(table: pd.DataFrame, measure: str) -> go.Figure:
    """From `Segments.at`. Of too many segments, it draws those that fall short and then the largest."""
    whole, parts = table.iloc[0], table.iloc[1:]
    is_drawn = np.lexsort((-parts["rows"], parts["falls_short"] == "")).argsort() < MOST_SEGMENTS_DRAWN
    parts = parts[is_drawn]
    value, is_short = parts[measure], parts["falls_short"].str.contains(measure)
    names = [literal(str(level)[:24]) for level in parts.index]
    levels = {"tickvals": list(range(len(names))), "ticktext": names, "range": [len(names) - 0.5, -0.5]}
    across = {"tickformat": "~%", "rangemode": "tozero"} if measure == "false_positive_rate" else SHARE_AXIS
    chart = figure(MEASURES[measure][0].capitalize(), "", height=110 + 26 * len(parts), xaxis=across, yaxis=levels)
    reach = {"array": parts[f"{measure}_high"] - value, "arrayminus": value - parts[f"{measure}_low"]}
    chart.add_scatter(
        x=value,
        y=levels["tickvals"],
        error_x=reach | {"width": 0, "color": GREY},
        mode="markers",
        marker={"color": np.where(is_short, RED, BLUE), "symbol": np.where(is_short, "diamond", "circle"), "size": 10},
        hovertemplate="%{x:.1%}<extra></extra>",
    )
    return chart if np.isnan(whole[measure]) else chart.add_vline(whole[measure], line=GUIDE)
