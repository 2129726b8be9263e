"""What the threshold control sends to the browser: a table with one row for each stop, and the charts."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from typing import Any, Self
from uuid import uuid4

import numpy as np

from linearlab.comparison.rivals import Match, Rivals
from linearlab.design.response import Response
from linearlab.figures import thresholds
from linearlab.figures.comparisons import overlaid_curves
from linearlab.figures.theme import colour
from linearlab.kernel.rows import Array
from linearlab.model.decision import Policy
from linearlab.thresholds.curve import Tally, ThresholdCurve
from linearlab.thresholds.metrics import Point
from linearlab.thresholds.rules import cost, percent
from pages.ui.server import PLOTLY_JS

_RATES = ("precision", "recall", "f1", "specificity", "false_positive_rate", "mcc", "balanced_accuracy", "accuracy")


@dataclass(frozen=True, eq=False)
class Dial:
    curve: ThresholdCurve
    response: Response
    score_name: str = "probability"
    sign: int = 1
    has_rows: bool = False
    id: str = field(default_factory=lambda: uuid4().hex)

    @cached_property
    def scale(self) -> thresholds.Scale:
        return thresholds.Scale.of(self.curve, self.score_name, self.sign)

    @cached_property
    def stops(self) -> Array:
        return self.curve.stops()

    @cached_property
    def charts(self) -> dict[str, Any]:
        curve, point, scale = self.curve, self.curve.at(self.stops), self.scale
        figures = {
            "precision-recall": thresholds.precision_recall(curve, point, scale),
            "measures": thresholds.measures(point, scale),
            "roc": thresholds.roc(curve, point, scale),
            "gains": thresholds.gains(curve, point, scale),
            "scores": thresholds.score_histograms(curve, scale, self.response.classes),
        }
        return {name: json.loads(figure.to_json()) for name, figure in figures.items()}

    def data(self, policy: Policy, extra: Array, amounts: Tally | None = None) -> dict[str, Any]:
        curve, point = self.curve, self.curve.at(np.union1d(self.stops, extra))
        # F1 has a place of its own, so this one leans to recall unless the visitor has chosen.
        beta = 2.0 if policy.beta == 1 else policy.beta
        is_priced = bool(amounts or not policy.amount)
        figures = {name: getattr(point, name) for name in _RATES} | {
            "f_beta": point.f_beta(beta),
            "alerts": point.alerts,
            "flagged": point.alerts / curve.rows.total,
            "cost": cost(point, policy, amounts) * (1 if is_priced else np.nan),
            "place": self.scale.place(point.threshold),
        }
        figures["precision_low"], figures["precision_high"] = point.precision_interval()
        figures["recall_low"], figures["recall_high"] = point.recall_interval()
        miss = policy.amount or f"{policy.miss_cost:,g}"
        at_production = f" at {percent(policy.prevalence)}" if policy.prevalence else ""
        words = {
            "score": f"Flag when {self.score_name} {'≥' if self.sign > 0 else '≤'}",
            "negative": str(self.response.classes[0]),
            "positive": str(self.response.event),
            "precision": f"Precision{at_production}",
            "alerts": f"Alerts{at_production}",
            "f_beta": f"F{beta:g}",
            "prices": f"miss {miss}, alarm {policy.alarm_cost:,g}" if is_priced else f"needs each row's {miss}",
        }
        return {
            "id": self.id,
            "plotly": PLOTLY_JS.lstrip("/"),
            "sign": self.sign,
            "isProbability": curve.is_probability,
            "hasRows": self.has_rows,
            "flagNothing": 1 - curve.prevalence,
            "words": words,
            "stops": _stops(point, figures),
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class RivalDial(Dial):
    """The stops are those of the first score. Each other one has a matching point for every stop."""

    rivals: Rivals
    match: Match

    @classmethod
    def of(cls, rivals: Rivals, match: Match) -> Self:
        held = rivals.first.held
        return cls(rivals.first.curve, held.response, held.score_name, held.sign, rivals=rivals, match=match)

    @cached_property
    def charts(self) -> dict[str, Any]:
        curves = {name: study.curve for name, study in self.rivals.studies.items()}
        figures = {
            "precision-recall": overlaid_curves(curves),
            "roc": overlaid_curves(curves, "false_positive_rate", "recall"),
        }
        return {name: json.loads(chart.update_layout(showlegend=False).to_json()) for name, chart in figures.items()}

    def data(self, policy: Policy, extra: Array, amounts: Tally | None = None) -> dict[str, Any]:
        thresholds = np.union1d(self.stops, extra)
        points = [self.curve.at(thresholds), *self.rivals.matched(thresholds, self.match).values()]
        shown = ("alerts", "precision", "recall", "false_positive_rate")
        rivals = [
            {
                "name": name,
                "colour": colour(index),
                "sign": study.held.sign,
                "stops": point and _stops(point, {measure: getattr(point, measure) for measure in shown}),
            }
            for index, ((name, study), point) in enumerate(zip(self.rivals.studies.items(), points, strict=True))
        ]
        return super().data(policy, extra, amounts) | {"rivals": rivals}


def _stops(point: Point, figures: dict[str, Array]) -> dict[str, list]:
    stops = {name: getattr(point, name).tolist() for name in ("threshold", "tp", "fp", "fn", "tn")}
    return stops | {name: [None if isnan(x) else x for x in np.round(xs, 8).tolist()] for name, xs in figures.items()}
