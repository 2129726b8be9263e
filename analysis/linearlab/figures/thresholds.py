"""The charts of a threshold curve: precision-recall, measures against the threshold, ROC, gains and the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import plotly.graph_objects as go
from scipy.special import expit

from linearlab.figures.theme import BLUE, GREEN, GREY, GUIDE, ORANGE, RED, faded, figure, literal
from linearlab.kernel.rows import Array
from linearlab.model.decision import Decision, Policy
from linearlab.spec import Label
from linearlab.thresholds.calibration import log_odds
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.metrics import Point, Values

SHARE_AXIS = {"range": [-0.02, 1.03], "tickformat": ".0%"}
_HOVER = "%{x:.1%}, %{y:.1%} at threshold %{customdata}<extra></extra>"
_BINS = 36


@dataclass(frozen=True)
class Scale:
    """An axis for scores: log odds for probabilities, so that 0.001 and 0.999 have room; near-log for long tails."""

    name: str
    kind: str
    unit: float
    # -1 when the scores were negated so that high means positive.
    sign: int
    ends: tuple[float, float]

    @classmethod
    def of(cls, curve: ThresholdCurve, name: str = "probability", sign: int = 1) -> Self:
        rows, events = curve.rows, curve.events
        low = min(rows.top(0.98 * rows.total), events.top(0.98 * events.total))
        high = max(rows.top(max(0.0002 * rows.total, min(5, rows.total / 100))), events.top(0.02 * events.total))
        unit = float(abs(rows.top(rows.total / 2))) or float(np.abs(rows.scores).mean()) or 1.0
        kind = "log" if high - low > 30 * (rows.top(rows.total / 4) - rows.top(0.75 * rows.total)) else "linear"
        if curve.is_probability:
            kind, (low, high) = "odds", np.clip([low, high], 1e-7, 1 - 1e-6)
        low, high = cls(name, kind, unit, sign, (0, 0)).place(np.array([low, high]))
        margin = (high - low) / 40 or 1.0
        return cls(name, kind, unit, sign, (low - margin, high + margin))

    def place(self, scores: Values) -> Values:
        return (
            log_odds(scores)
            if self.kind == "odds"
            else np.arcsinh(scores / self.unit)
            if self.kind == "log"
            else scores
        )

    def score(self, places: Array) -> Array:
        return expit(places) if self.kind == "odds" else np.sinh(places) * self.unit if self.kind == "log" else places

    def axis(self, most: int) -> dict[str, Any]:
        """At most `most` round ticks, no closer than their labels allow."""
        if self.kind == "odds":
            small = [float(f"1e-{power}") for power in range(1, 8)]
            candidates = np.array([0.5, *small, *(round(1 - value, 7) for value in small), 0.3, 0.7, 0.03])
        elif self.kind == "linear":
            rough = np.ptp(self.ends) / most
            step = min(size for digit in (2, 5, 10) if (size := digit * 10 ** np.floor(np.log10(rough))) > rough)
            candidates = step * (np.ceil(self.ends[0] / step) + np.arange(most))
        else:
            even = self.score(np.linspace(*self.ends, most + 2))
            step = 10 ** np.floor(np.log10(np.diff(even)))
            candidates = np.round(even[1:] / step) * step
        ticks: dict[float, str] = {}
        for score, place in zip(candidates, self.place(candidates), strict=True):
            if self.ends[0] <= place <= self.ends[1] and all(abs(place - t) > np.ptp(self.ends) / most for t in ticks):
                ticks[float(place)] = f"{self.sign * score + 0:,.10g}".replace("e-0", "e-")
        return {"range": self.ends, "tickvals": list(ticks), "ticktext": list(ticks.values()), "tickangle": 0}


def precision_recall(curve: ThresholdCurve, point: Point, scale: Scale) -> go.Figure:
    chart = figure("Recall: positives caught", "Precision: alerts that are right", xaxis=SHARE_AXIS, yaxis=SHARE_AXIS)
    shown, (low, high) = point.alerts > 0, point.precision_interval()
    chart.add_scatter(
        x=_short(np.concatenate([point.recall[shown], point.recall[shown][::-1]])),
        y=_short(np.concatenate([low[shown], high[shown][::-1]])),
        mode="none",
        fill="toself",
        fillcolor=faded(BLUE, 0.13),
        hoverinfo="skip",
        name="95% interval",
        showlegend=False,
    )
    _line(
        chart, point.recall, point.precision, point, scale, f"Average precision {_area(curve, curve.average_precision)}"
    )
    return _guide(chart, [0, 1], [curve.prevalence] * 2, "Guessing")


def measures(point: Point, scale: Scale) -> go.Figure:
    # Below the weakest positives the lines are flat, so little of that is shown.
    start = float(scale.place(point.threshold[point.recall >= 0.99][-1]))
    start -= (scale.ends[1] - start) / 12
    scale = replace(scale, ends=(start, scale.ends[1])) if scale.ends[0] < start < scale.ends[1] else scale
    chart = figure("Threshold", "Share", xaxis=scale.axis(9), yaxis=SHARE_AXIS)
    lines = {"Precision": (point.precision, BLUE, "solid"), "Recall": (point.recall, ORANGE, "solid")}
    for name, (values, colour, dash) in (lines | {"F1": (point.f1, GREEN, "dot")}).items():
        chart.add_scatter(
            x=scale.place(point.threshold).tolist(),
            y=_short(values),
            customdata=(scale.sign * point.threshold).tolist(),
            mode="lines",
            line={"color": colour, "width": 2, "dash": dash},
            name=name,
            hovertemplate="%{y:.1%} at threshold %{customdata}",
        )
    return chart


def roc(curve: ThresholdCurve, point: Point, scale: Scale) -> go.Figure:
    chart = figure("False-positive rate", "Recall", xaxis=SHARE_AXIS, yaxis=SHARE_AXIS)
    _line(chart, point.false_positive_rate, point.recall, point, scale, f"ROC, area {_area(curve, curve.roc_auc)}")
    return _guide(chart, [0, 1], [0, 1])


def gains(curve: ThresholdCurve, point: Point, scale: Scale) -> go.Figure:
    chart = figure("Share of rows flagged", "Positives caught", xaxis=SHARE_AXIS, yaxis=SHARE_AXIS)
    _line(chart, point.alerts / curve.rows.total, point.recall, point, scale, "Gains")
    return _guide(chart, [0, 1], [0, 1])


def score_histograms(curve: ThresholdCurve, scale: Scale, classes: Sequence[Label]) -> go.Figure:
    """Each class is scaled to its own size, or the rare one could not be seen. The end bins hold the tails."""
    edges = np.linspace(*scale.ends, _BINS + 1)
    above = curve.at(np.concatenate([[-np.inf], scale.score(edges[1:-1]), [np.inf]]))
    chart = figure(f"Rows by {scale.name}", "Share of its class", xaxis=scale.axis(4), yaxis={"tickformat": ".0%"})
    for name, counts, colour in zip(classes, (-np.diff(above.fp), -np.diff(above.tp)), (GREY, ORANGE), strict=True):
        chart.add_bar(
            x=((edges[:-1] + edges[1:]) / 2).tolist(),
            y=_short(counts / counts.sum()),
            customdata=counts.tolist(),
            marker={"color": faded(colour, 0.65), "line": {"width": 0}},
            name=literal(str(name)[:12]),
            hovertemplate="%{customdata:,} rows",
        )
    return chart.update_layout(barmode="overlay", bargap=0)


def decision_charts(decision: Decision) -> list[go.Figure]:
    """A saved decision's curve with its threshold marked, or nothing if it has no curve."""
    if decision.curve is None:
        return []
    curve = ThresholdCurve.from_saved(decision.curve).at_prevalence((decision.policy or Policy()).prevalence)
    point, chosen, scale = curve.at(curve.stops()), curve.at(decision.threshold), Scale.of(curve)
    marked = precision_recall(curve, point, scale).add_scatter(
        x=[chosen.recall], y=[chosen.precision], mode="markers", marker={"color": RED, "size": 11}, name="Threshold"
    )
    return [marked, measures(point, scale).add_vline(float(scale.place(decision.threshold)), line={"color": RED})]


def _line(chart: go.Figure, x: Array, y: Array, point: Point, scale: Scale, name: str) -> None:
    chart.add_scatter(
        x=_short(x),
        y=_short(y),
        customdata=(scale.sign * point.threshold).tolist(),
        mode="lines",
        line={"color": BLUE, "width": 2},
        name=name,
        showlegend=True,
        hovertemplate=_HOVER,
    )


def _guide(chart: go.Figure, x: list[float], y: list[float], name: str = "") -> go.Figure:
    return chart.add_scatter(x=x, y=y, mode="lines", line=GUIDE, name=name, showlegend=bool(name), hoverinfo="skip")


def _area(curve: ThresholdCurve, area: float) -> str:
    return f"about {area:.2f}" if curve.is_saved else f"{area:.3f}"


def _short(shares: Array) -> Array:
    return shares.astype(np.float32)
