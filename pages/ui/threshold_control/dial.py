"""What the threshold control sends to the browser: a table with one row for each stop, and the charts."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from typing import Any
from uuid import uuid4

import numpy as np

from linearlab.design.response import Response
from linearlab.figures import thresholds
from linearlab.kernel.rows import Array
from linearlab.model.decision import Policy
from linearlab.thresholds.curve import Tally, ThresholdCurve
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
        figures = {name: getattr(point, name) for name in _RATES} | {
            "f_beta": point.f_beta(beta),
            "alerts": point.alerts,
            "flagged": point.alerts / curve.rows.total,
            "cost": cost(point, policy, amounts),
            "place": self.scale.place(point.threshold),
        }
        figures["precision_low"], figures["precision_high"] = point.precision_interval()
        figures["recall_low"], figures["recall_high"] = point.recall_interval()
        stops = {name: getattr(point, name).tolist() for name in ("threshold", "tp", "fp", "fn", "tn")}
        stops |= {name: [None if isnan(x) else x for x in np.round(xs, 8).tolist()] for name, xs in figures.items()}
        miss = policy.amount if amounts else f"{policy.miss_cost:,g}"
        at_production = f" at {percent(policy.prevalence)}" if policy.prevalence else ""
        words = {
            "score": f"Flag when {self.score_name} {'≥' if self.sign > 0 else '≤'}",
            "negative": str(self.response.classes[0]),
            "positive": str(self.response.event),
            "precision": f"Precision{at_production}",
            "alerts": f"Alerts{at_production}",
            "f_beta": f"F{beta:g}",
            "prices": f"miss {miss}, alarm {policy.alarm_cost:,g}",
        }
        return {
            "id": self.id,
            "plotly": PLOTLY_JS.lstrip("/"),
            "sign": self.sign,
            "hasRows": self.has_rows,
            "flagNothing": 1 - curve.prevalence,
            "words": words,
            "stops": stops,
            "charts": self.charts,
        }
