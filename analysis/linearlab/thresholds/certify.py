"""Thresholds whose precision, recall or false-positive rate holds on new rows, at a stated confidence.

Precision uses Learn-then-Test (Angelopoulos et al. 2021); the rates use the order statistic of Tong et al. (2018).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainc

from linearlab.findings import InputError
from linearlab.spec import Label
from linearlab.thresholds.curve import Tally, ThresholdCurve, events_of, threshold_curve
from linearlab.thresholds.metrics import Point, Values, odds_scaled, share

# Each test of precision flags this many times more rows than the last.
_STEP = 1.025
_FEWEST_ALERTS = 8


@dataclass(frozen=True)
class Clumping:
    """Sums of squared group sizes. Rows of one group may all be right or wrong together, and are counted as if so."""

    flagged: Tally
    positives: float
    negatives: float

    @classmethod
    def of(cls, groups: NDArray, event: NDArray, scores: NDArray, counts: NDArray | None = None) -> "Clumping":
        counts = np.ones(len(scores)) if counts is None else counts.astype(float)
        order = np.argsort(-scores)
        size = pd.Series(counts[order]).groupby(groups[order]).cumsum().to_numpy()
        squares = [float(np.sum(np.bincount(groups, counts * rows) ** 2)) for rows in (event, ~event)]
        return cls(Tally.of(scores[order], size**2 - (size - counts[order]) ** 2), *squares)


class Scored(NamedTuple):
    """The curve of some scores, and how its rows clump if they come in groups."""

    curve: ThresholdCurve
    clumping: Clumping | None = None


@dataclass(frozen=True)
class Evidence:
    """Held-out scores, and the confidence asked of them. `scale` imagines that many times the rows.

    If the scores are from folds, `refit` has the saved model's own scores of the same rows, and a threshold must pass
    on both. Folds score a cell of tied rows slightly differently, so can split one that the saved model flags whole.
    """

    held: Scored
    confidence: float
    refit: Scored | None = None
    scale: float = 1.0

    def threshold(self, rule: str, target: float) -> float | None:
        """The most useful threshold at which `target` is certified, if there is one."""
        curve, risk = self.held.curve, 1 - self.confidence
        if not (curve.negatives if rule == "false_positive_rate" else curve.positives):
            return None
        if rule == "precision":
            return self._precise(odds_scaled(target, curve.mix[1] / curve.mix[0]), risk)
        test, safest = (self._thorough, min) if rule == "recall" else (self._capped, max)
        found = [test(scored, target, risk) for scored in (self.held, self.refit) if scored]
        return None if None in found else safest(threshold for threshold in found if threshold is not None)

    def best_target(self, rule: str, target: float) -> float | None:
        """The round target nearest to `target` that can be certified."""
        if rule == "false_positive_rate":
            easier = [cap for power in range(7, 0, -1) for cap in np.arange(1, 10) / 10**power if cap > target]
        else:
            easier = [floor for floor in np.arange(99, 0, -1) / 100 if floor < target]
        return next((float(goal) for goal in easier if self.threshold(rule, goal) is not None), None)

    def scale_needed(self, rule: str, target: float) -> float | None:
        """How many times the rows it would take to certify `target`, if the new ones look like these."""
        scales = np.geomspace(1.1, 1000, 72)
        return next((float(s) for s in scales if replace(self, scale=s).threshold(rule, target) is not None), None)

    def _precise(self, floor: float, risk: float) -> float | None:
        """Test ever longer lists of alerts in an order that is fixed before any label is seen.

        A short list proves nothing and a long one may already be too loose, and only the labels could tell which start
        is right. So the risk is split over starts that double in length. A passed test hands its share on to the next
        and a failed one loses it (the fallback procedure), so the chance of any false pass stays within `risk`.
        """
        curve, rows = self.held.curve, self.held.curve.rows
        first = max(np.ceil(np.log(risk / 2) / np.log(floor)), _FEWEST_ALERTS) / self.scale
        steps = np.arange(max(np.log(rows.total / first), 0) // np.log(_STEP) + 2)
        point = curve.at(rows.top(first * _STEP**steps))
        chances = self._chance_of_precision(self.held, point.threshold, floor)
        # The shares 1/2, 1/6, 1/12, ... add up to less than one.
        start, later = np.divmod(steps, round(np.log(2) / np.log(_STEP)))
        shares = np.where(later == 0, risk / ((start + 1) * (start + 2)), 0)
        level, passed = 0.0, {}
        for step, chance in enumerate(chances):
            level += shares[step]
            if level and chance <= level:
                passed[step] = level
            else:
                level = 0.0
        # More alerts are only worth having if they catch more.
        for step in sorted(passed, key=lambda step: -point.tp[step]):
            threshold = curve.tidy(point.threshold[step])
            if not self.refit or self._chance_of_precision(self.refit, threshold, floor) <= passed[step]:
                return threshold
        return None

    def _chance_of_precision(self, scored: Scored, threshold: Values, floor: float) -> Values:
        point, clumping = scored.curve.at(threshold), scored.clumping
        worth = self.scale * (share(point.tp + point.fp, clumping.flagged.at_least(threshold)) if clumping else 1)
        return _chance_of_at_least(point.tp * worth, point.fp * worth, floor)

    def _capped(self, scored: Scored, cap: float, risk: float) -> float | None:
        curve, clumping = scored
        worth = self.scale * (curve.negatives / clumping.negatives if clumping else 1)

        def holds(point: Point) -> bool:
            return _chance_of_at_least(point.tn * worth, point.fp * worth, 1 - cap) <= risk

        threshold = curve.lowest_where(holds)
        return threshold if holds(curve.at(threshold)) else None

    def _thorough(self, scored: Scored, floor: float, risk: float) -> float | None:
        curve, clumping = scored
        worth, corners = self.scale * (curve.positives / clumping.positives if clumping else 1), curve.corners
        passed = _chance_of_at_least(corners.tp * worth, corners.fn * worth, floor) <= risk
        return curve.tidy(corners.threshold[passed][-1]) if passed.any() else None


def _chance_of_at_least(hits: Values, misses: Values, rate: float) -> Values:
    """The exact binomial test of a true rate no higher than `rate`."""
    return np.where(hits > 0, betainc(hits, misses + 1, rate), 1.0)


def certify_threshold(
    labels: ArrayLike,
    scores: ArrayLike,
    *,
    precision: float | None = None,
    recall: float | None = None,
    false_positive_rate: float | None = None,
    confidence: float = 0.95,
    positive: Label | None = None,
    groups: ArrayLike | None = None,
) -> float | None:
    """A threshold that keeps a floor on precision or recall, or a cap on the false-positive rate; or None.

    The scores must come from rows that the model did not train on. Name `groups` if rows are not independent.
    """
    targets = {"precision": precision, "recall": recall, "false_positive_rate": false_positive_rate}
    asked = {rule: target for rule, target in targets.items() if target is not None}
    if len(asked) != 1:
        raise InputError("Give exactly one of precision, recall and false_positive_rate, such as precision=0.9.")
    for name, value in (asked | {"confidence": confidence}).items():
        if not (isinstance(value, int | float | np.floating) and 0 < value < 1):
            raise InputError(f"The option {name} cannot be {value}. Give a share between 0 and 1, such as 0.9 for 90%.")
    event = events_of(labels, positive)
    curve, clumping = threshold_curve(event, scores), None
    if groups is not None:
        codes, _ = pd.factorize(pd.Series(groups), use_na_sentinel=False)
        if len(codes) != len(event):
            raise InputError("The groups and the labels differ in length. Give one of each a row.")
        clumping = Clumping.of(codes, event, np.asarray(scores, dtype=float))
    return Evidence(Scored(curve, clumping), confidence).threshold(*asked.popitem())
