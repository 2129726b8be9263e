"""Held-out scores as they would be in production, and the decision that a Policy makes of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from linearlab.findings import InputError, counted
from linearlab.kernel.rows import Array
from linearlab.model.decision import CERTIFIABLE_RULES, Decision, Policy
from linearlab.thresholds.calibration import Calibration, calibration, log_odds, platt
from linearlab.thresholds.certify import Clumping, Scored
from linearlab.thresholds.curve import Tally, ThresholdCurve, threshold_curve
from linearlab.thresholds.rules import Choice, apply_rule
from linearlab.validation.held_out import HeldOut, column_of

_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Study:
    """It depends on a Policy's `recalibrate`, `prevalence` and `amount` only, so every rule can share one."""

    held: HeldOut
    policy: Policy

    @cached_property
    def is_probability(self) -> bool:
        """Whether the scores were probabilities before any recalibration."""
        return bool(self.held.scores.min() >= 0 and self.held.scores.max() <= 1)

    @cached_property
    def adjustment(self) -> Decision:
        held, prevalence = self.held, self.policy.prevalence
        shift, slope = platt(held.event, self._linear, held.counts) if self.policy.recalibrate else (0.0, 1.0)
        if prevalence:
            shift += logit(prevalence) - logit(np.average(held.event, weights=held.counts))
        return Decision(shift=shift, slope=slope)

    @cached_property
    def scores(self) -> Array:
        """What a threshold is applied to: a model's adjusted probabilities, or a column as it stands."""
        return self.adjusted if self.held.fit else self.held.scores

    @cached_property
    def adjusted(self) -> Array:
        if self.is_probability:
            return self.adjustment.adjust(self.held.scores)
        if self.policy.recalibrate:
            return expit(self.adjustment.shift + self.adjustment.slope * self.held.scores)
        return self.held.scores

    @cached_property
    def curve(self) -> ThresholdCurve:
        curve = threshold_curve(self.held.event, self.scores, frequency=self.held.counts)
        return curve.at_prevalence(self.policy.prevalence)

    @cached_property
    def adjusted_curve(self) -> ThresholdCurve:
        if self.adjusted is self.scores:
            return self.curve
        curve = threshold_curve(self.held.event, self.adjusted, frequency=self.held.counts)
        return curve.at_prevalence(self.policy.prevalence)

    @cached_property
    def amounts(self) -> Tally | None:
        """What each positive row costs if it is missed."""
        if (name := self.policy.amount) is None:
            return None
        held, column = self.held, column_of(self.held.table, name)
        if column.dtype.kind not in "iuf":
            raise InputError(f"'{name}' does not hold numbers, so it cannot price a miss. Choose a column of amounts.")
        amounts = column.to_numpy(float, na_value=np.nan)[held.positions[held.event]]
        if bad := int(np.sum(~(np.isfinite(amounts) & (amounts >= 0)))):
            raise InputError(
                f"'{name}' is missing or negative in {counted(bad, 'positive row')}, so a miss there has no price. "
                "Fill it in, leave those rows out, or give one cost for every miss."
            )
        return Tally.of(self.scores[held.event], amounts * (1 if held.counts is None else held.counts[held.event]))

    @cached_property
    def calibration(self) -> Calibration:
        """A recalibration is judged on rows that it was not fitted to: each half is mapped by the other's line."""
        held, scores = self.held, self.adjusted
        if not self.adjusted_curve.is_probability:
            raise InputError("These scores are not probabilities. Recalibrate them to get some.")
        if self.policy.recalibrate:
            scores = np.empty(len(scores))
            odd = np.where(held.event, np.cumsum(held.event), np.cumsum(~held.event)) % 2 == 1
            for half in (odd, ~odd):
                shift, slope = platt(
                    held.event[half], self._linear[half], None if held.counts is None else held.counts[half]
                )
                scores[~half] = expit(shift + slope * self._linear[~half] + np.log(np.divide(*self.curve.mix)))
        return calibration(held.event, scores, held.counts, self.curve.mix)

    @cached_property
    def _linear(self) -> Array:
        return log_odds(self.held.scores) if self.is_probability else self.held.scores

    @cached_property
    def _clumping(self) -> Clumping | None:
        return self._clumping_of(self.scores)

    def _clumping_of(self, scores: Array) -> Clumping | None:
        held = self.held
        return None if held.groups is None else Clumping.of(held.groups, held.event, scores, held.counts)

    @cached_property
    def saved_scores(self) -> Array | None:
        """The saved model's own scores of the rows, where the held-out ones are from other fits."""
        return None if self.held.refit_scores is None else self.adjustment.adjust(self.held.refit_scores())

    @cached_property
    def _refit(self) -> Scored | None:
        return self._at_worst(np.where(self.held.event, -1, 1))

    def _at_worst(self, side: Array | int) -> Scored | None:
        """Tied rows can differ in the last digit, here and in `predict`, so each row counts at its worse side."""
        if self.saved_scores is None:
            return None
        scores = self.saved_scores * (1 + side * _ROUNDING)
        curve = threshold_curve(self.held.event, scores, frequency=self.held.counts)
        return Scored(curve.at_prevalence(self.policy.prevalence), self._clumping_of(scores))

    @cached_property
    def is_tied(self) -> bool:
        """Whether most rows share their score under the saved model, so that the folds split what it cannot."""
        if self.saved_scores is None:
            return False
        ordered, rows = np.sort(self.saved_scores), self.curve.rows.total
        return bool(np.count_nonzero(np.diff(ordered) > _ROUNDING * ordered[1:]) < rows / 2)

    def saved_flags(self, threshold: float) -> Array | None:
        """The saved model's flags, if the folds split tied rows at this threshold and so misstate them."""
        if self.saved_scores is None or not self.is_tied:
            return None
        saved, shown = self.saved_scores >= threshold, self.scores >= threshold
        counts = np.ones(len(saved)) if self.held.counts is None else self.held.counts
        return saved if abs(counts @ saved - counts @ shown) > 0.02 * (counts @ shown) else None

    def choice(self, policy: Policy) -> Choice:
        if policy.rule == "odds" and self.adjusted is not self.scores:
            choice = apply_rule(self.adjusted_curve, policy)
            return replace(choice, threshold=self.threshold_for(self.adjusted >= choice.threshold))
        if policy.is_certified:
            return apply_rule(self.curve, policy, None, self._clumping, self._refit)
        if policy.rule in (*CERTIFIABLE_RULES, "alerts") and self.is_tied:
            return apply_rule(self.curve, policy, refit=self._at_worst(1) if policy.rule == "alerts" else self._refit)
        return apply_rule(self.curve, policy, self.amounts if policy.rule == "cost" else None)

    def threshold_for(self, is_flagged: Array) -> float:
        """The threshold that flags the same rows as one on another scale does."""
        return self.curve.tidy(self.scores[is_flagged].min()) if is_flagged.any() else self.curve.above_all

    def decision(self, policy: Policy) -> Decision:
        return self.choice(policy).decision(self.curve, policy, self.adjustment)

    def cell(self, threshold: float, is_positive: bool, is_flagged: bool) -> Array:
        """The held-out rows in one cell of the confusion matrix, the most confident first."""
        index = np.flatnonzero((self.held.event == is_positive) & ((self.scores >= threshold) == is_flagged))
        return index[np.argsort(-self.scores[index] if is_flagged else self.scores[index], kind="stable")]
