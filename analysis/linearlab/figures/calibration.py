"""Calibration, and the decision curve."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from linearlab.figures.theme import BLUE, GUIDE, ORANGE, colour, figure, marker
from linearlab.figures.thresholds import SHARE_AXIS
from linearlab.thresholds.calibration import Calibration
from linearlab.thresholds.curve import ThresholdCurve


def calibration_chart(calibrations: Mapping[str, Calibration]) -> go.Figure:
    """One model alone gets intervals. Rare events get log axes, where a bin with no positive sits at the foot."""
    is_alone, first = len(calibrations) == 1, next(iter(calibrations.values()))
    is_rare = first.prevalence < 0.05
    foot = max(min(first.bins.predicted.min(), first.prevalence), first.prevalence / 100) / 2 if is_rare else 0
    axis = (
        {"type": "log", "range": [np.log10(foot) - 0.1, 0.15], "dtick": 1, "tickformat": "~%"}
        if is_rare
        else SHARE_AXIS
    )
    chart = figure("Predicted probability", "Observed share of positives", xaxis=axis, yaxis=axis)
    chart.add_scatter(x=[foot, 1], y=[foot, 1], mode="lines", line=GUIDE, showlegend=False, hoverinfo="skip")
    for index, (name, found) in enumerate(calibrations.items()):
        bins = found.bins
        observed, low, high = (bins[column].clip(lower=foot) for column in ("observed", "low", "high"))
        chart.add_scatter(
            x=bins.predicted.clip(lower=foot),
            y=observed,
            error_y={"array": high - observed, "arrayminus": observed - low, "width": 0, "visible": is_alone},
            customdata=bins[["positives", "rows", "predicted"]],
            mode="lines+markers",
            line={"color": colour(index), "width": 1.5},
            marker=marker(index, size=8, opacity=1),
            name=name,
            showlegend=not is_alone,
            hovertemplate="%{customdata[0]:,} of %{customdata[1]:,} rows; predicted %{customdata[2]:.3~%}",
        )
    return chart


def decision_curve(curve: ThresholdCurve) -> go.Figure:
    """Net benefit (Vickers and Elkin 2006), per 1,000 rows."""
    thresholds = np.union1d(np.geomspace(curve.prevalence / 10, 0.95, 60), np.linspace(0.01, 0.95, 95))
    most = 1000 * curve.prevalence
    everyone = most - (1000 - most) * thresholds / (1 - thresholds)
    chart = figure(
        "Probability at which acting is worth it",
        "Net true positives per 1,000 rows",
        xaxis={"tickformat": ".0%", "range": [0, 0.95]},
        yaxis={"range": [-0.15 * most, 1.05 * most]},
    )
    lines = {
        "Use the model": (1000 * curve.at(thresholds).net_benefit, {"color": BLUE, "width": 2.5}),
        "Flag all": (everyone, {"color": ORANGE, "dash": "dot"}),
        "Flag none": (0 * thresholds, GUIDE),
    }
    for name, (benefit, line) in lines.items():
        chart.add_scatter(
            x=thresholds, y=benefit, mode="lines", line=line, name=name, hovertemplate="%{y:.3~f} at %{x}"
        )
    return chart
