"""Several models and score columns on the same held-out rows, and their operating points side by side."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from linearlab.comparison.fits import on_shared_rows
from linearlab.comparison.paired import Area, paired_gains
from linearlab.design.coding import numbers_of
from linearlab.findings import InputError, listed
from linearlab.fitting import Fit
from linearlab.kernel.rows import Array
from linearlab.model.decision import Policy
from linearlab.preparation import kind_of
from linearlab.thresholds.curve import ThresholdCurve, threshold_curve
from linearlab.thresholds.metrics import Point
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import HeldOut, column_of
from linearlab.validation.labelled import require_both_classes

Match = Literal["alerts", "recall", "threshold"]
AREAS: dict[Area, str] = {"average_precision": "average precision", "roc_auc": "ROC area"}


class Column(NamedTuple):
    """A column of scores. With no `sign`, it runs in the direction that the rows bear out."""

    name: str
    sign: int | None = None


@dataclass(frozen=True, eq=False)
class Rivals:
    """The others are measured against the first study."""

    studies: dict[str, Study]

    @property
    def first(self) -> Study:
        return next(iter(self.studies.values()))

    @cached_property
    def gains(self) -> dict[Area, pd.DataFrame]:
        return {area: paired_gains(self.studies, area) for area in AREAS}

    @property
    def verdicts(self) -> list[str]:
        """A sentence for each area."""
        first, sentences = next(iter(self.studies)), []
        for area, words in AREAS.items():
            gains = self.gains[area]
            sides = {"beats": gains.index[gains.high < 0], "loses to": gains.index[gains.low > 0]}
            clear = " and ".join(f"{verb} {listed(names)}" for verb, names in sides.items() if len(names))
            said = f"{first} {clear}, beyond chance" if clear else f"no difference from {first} is beyond chance"
            sentences.append(f"In {words}, {said}.")
        return sentences

    def matched(self, thresholds: Array, match: Match) -> dict[str, Point | None]:
        """Each other score's points, for those of the first at these thresholds; None if it is on another scale."""
        (_, first), *others = self.studies.items()
        point = first.curve.at(thresholds)
        return {
            name: None
            if match == "threshold" and not _share_a_scale(first, study)
            else study.curve.at(_matching(study.curve, point, match))
            for name, study in others
        }


def _share_a_scale(one: Study, other: Study) -> bool:
    """A fit's probabilities follow the prevalence and the recalibration, and a column's do not."""
    is_adjusted = bool(one.policy.prevalence or one.policy.recalibrate)
    are_alike = not is_adjusted or bool(one.held.fit) == bool(other.held.fit)
    return one.curve.is_probability and other.curve.is_probability and are_alike


def _matching(curve: ThresholdCurve, point: Point, match: Match) -> Array:
    """Where scores are tied, the threshold that raises no more alerts, or that catches no fewer positives."""
    if match == "threshold":
        return point.threshold
    if match == "recall":
        scores = np.where(point.tp > 0, curve.events.top(point.tp), np.inf)
    else:
        # A binary search for every point at once, since under another prevalence alerts are no count of rows.
        candidates = np.append(curve.rows.scores, np.inf)
        low, high = np.zeros(len(point.tp), np.intp), np.full(len(point.tp), len(candidates) - 1)
        while (low < high).any():
            is_within = curve.at(candidates[middle := (low + high) // 2]).alerts <= point.alerts * (1 + 1e-12)
            low, high = np.where(is_within, low, middle + 1), np.where(is_within, middle, high)
        scores = candidates[high]
    return np.array([curve.tidy(score) if score < np.inf else curve.above_all for score in scores])


def rivals_of(
    held: HeldOut, others: Mapping[str, Fit | Column], policy: Policy, score: Callable[[Fit], HeldOut]
) -> Rivals:
    """`others` begins with what `held` is of. `score` holds rows out from a fit, in the same way for each."""
    fits = {name: fit for name, fit in others.items() if isinstance(fit, Fit)}
    shared = list(fits.values()) if policy.test or not fits else on_shared_rows(list(fits.values()))
    scored = {name: score(fit) for name, fit in zip(fits, shared, strict=True)}
    if len(scored) > 1 and policy.test:
        positions = reduce(np.intersect1d, (each.positions for each in scored.values()))
        scored = {name: each.only(np.isin(each.positions, positions)) for name, each in scored.items()}
    base = next(iter(scored.values()), held)
    scored = {name: scored[name] if isinstance(each, Fit) else _of_column(base, each) for name, each in others.items()}
    known = np.all([np.isfinite(each.scores) for each in scored.values()], axis=0)
    if not known.any():
        raise InputError("No row has a score from every one of these. Leave out the emptiest.")
    require_both_classes(base.only(known))
    return Rivals({name: Study(each.only(known), policy) for name, each in scored.items()})


def _of_column(base: HeldOut, column: Column) -> HeldOut:
    values = column_of(base.table, column.name)
    if kind_of(values) != "number":
        raise InputError(f"'{column.name}' does not hold numbers, so it is no score. Choose another column.")
    scores, sign = numbers_of(values)[base.positions], column.sign
    if sign is None:
        known = np.isfinite(scores)
        counts = None if base.counts is None else base.counts[known]
        sign = (
            -1
            if known.any() and threshold_curve(base.event[known], scores[known], frequency=counts).roc_auc < 0.5
            else 1
        )
    return replace(base, scores=sign * scores, fit=None, refit_scores=None, score_name=column.name, sign=sign)
