"""Pictures of the accuracy trap."""

from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import expit

from linearlab.figures import theme
from linearlab.solvers.descent import Descent
from linearlab.teaching.parts import add_curve, add_mark
from linearlab.teaching.small_fit import SmallFit
from linearlab.thresholds.curve import ThresholdCurve, threshold_curve

# Weighted rows are counted as this many, so that rounding them to whole numbers changes nothing.
_POPULATION = 10**9
_STARTS = 5


def at_prevalence(small: SmallFit, prevalence: float) -> SmallFit:
    """The same rows, weighted so that this share are events."""
    observed = small.mean(small.rows.y)
    factors = np.where(small.rows.y, prevalence / observed, (1 - prevalence) / (1 - observed))
    return small.changed(replace(small.rows, frequency=None).reweighted(factors))


def curve_of(small: SmallFit) -> ThresholdCurve:
    counts = np.round(small.rows.weights / small.rows.weights.sum() * _POPULATION)
    return threshold_curve(small.rows.y, expit(small.eta), frequency=counts)


def trap_table(curve: ThresholdCurve) -> pd.DataFrame:
    """Three rules, with their counts in every 1,000 rows."""
    rules = {"Never flag": 2.0, "Flag at 0.5": 0.5, f"Flag at the event rate, {curve.prevalence:.3g}": curve.prevalence}
    point, scale = curve.at(np.array(list(rules.values()))), 1000 / _POPULATION
    counts = {"Events caught": point.tp * scale, "Events missed": point.fn * scale, "False alarms": point.fp * scale}
    return pd.DataFrame({"Accuracy": point.accuracy, "Recall": point.recall} | counts, list(rules))


def trap_chart(curve: ThresholdCurve) -> go.Figure:
    point = curve.at(np.geomspace(curve.prevalence / 30, 1, 200))
    chart = theme.figure(
        "Threshold (log scale)", "Share", xaxis={"type": "log", "dtick": 1, "tickformat": "~g"}, yaxis_tickformat=".0%"
    )
    add_curve(chart, point.threshold, point.accuracy, "Accuracy", theme.BLUE)
    add_curve(chart, point.threshold, point.recall, "Recall: events caught", theme.ORANGE)
    return add_curve(chart, [0.5, 0.5], [0, 1], "The usual 0.5", theme.GREY, "dash")


def bowl_chart(small: SmallFit) -> go.Figure:
    """The loss on the straight line from the model with no predictors through the optimum."""
    surface = small.surface
    null, best = surface.null_point, small.estimate.beta
    (loss,), places = surface.stages(null), np.arange(-10, 61) / 40
    losses = [loss.at(null + place * (best - null)).value.loss for place in places]
    chart = theme.figure("Along the line from no predictors (0) to the fit (1)", "Cross-entropy")
    add_curve(chart, places, losses, "Loss", theme.BLUE)
    add_mark(chart, (0, loss.at(null).value.loss), "No predictors", theme.ORANGE)
    return add_mark(chart, (1, loss.at(best).value.loss), "The fit", theme.BLUE, "star")


def scattered_descents(small: SmallFit) -> list[Descent]:
    surface, rng = small.surface, np.random.default_rng(0)
    basis = surface.basis("whiten")
    starts = rng.normal(size=(_STARTS, basis.shape[1])) @ basis.T * 3 / np.sqrt(basis.shape[1])
    return [surface.descend("bfgs", start=tuple(small.estimate.written(start)), scaling="whiten") for start in starts]


def descents_chart(runs: list[Descent]) -> go.Figure:
    chart = theme.figure(
        "Iteration",
        "Cross-entropy (log scale)",
        yaxis={"type": "log", "dtick": "D2", "tickformat": "~g"},
        showlegend=False,
    )
    for number, run in enumerate(runs):
        add_curve(chart, np.arange(len(run.losses)), run.losses, f"Start {number + 1}", theme.colour(number))
    return chart
