"""One-click rules: each turns a curve and a Policy into a threshold, and says what is known of it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from linearlab.findings import InputError, counted
from linearlab.model.decision import Decision, Policy, SavedCurve
from linearlab.thresholds.certify import Clumping, Evidence, Scored
from linearlab.thresholds.curve import Tally, ThresholdCurve
from linearlab.thresholds.metrics import Point, Values

NOT_COVERED = "It does not cover drift: new rows must come from the same population as the held-out ones."
_GOALS = {
    "precision": "precision of at least {}",
    "recall": "recall of at least {}",
    "false_positive_rate": "a false-positive rate of at most {}",
}


@dataclass(frozen=True)
class Choice:
    """A rule's threshold and the reason for it; or no threshold, and the reason why not."""

    threshold: float | None
    reason: str
    guarantee: str = ""
    # The nearest target that can be certified, when the one asked for cannot.
    attainable: float | None = None

    def decision(self, curve: ThresholdCurve, policy: Policy, adjustment: Decision) -> Decision:
        if self.threshold is None:
            raise InputError(self.reason)
        chosen = {"threshold": self.threshold, "reason": self.reason, "guarantee": self.guarantee}
        return adjustment.model_copy(update=chosen | {"policy": policy, "curve": curve.saved(self.threshold)})


def percent(share: float) -> str:
    """A target as it was typed: 90%, 99.95%, 0.01%."""
    return f"{np.format_float_positional(100 * share, precision=6, fractional=False, trim='-')}%"


def cost(point: Point, policy: Policy, amounts: Tally | None = None) -> Values:
    """Misses and false alarms, priced. With `amounts`, a miss costs its own row's amount."""
    missed = policy.miss_cost * point.fn if amounts is None else amounts.below(point.threshold)
    return missed * point.mix[0] + policy.alarm_cost * point.expected[1]


def apply_rule(
    curve: ThresholdCurve,
    policy: Policy,
    amounts: Tally | None = None,
    clumping: Clumping | None = None,
    refit: Scored | None = None,
) -> Choice:
    """A budget, floor or cap must also hold on `refit`, the saved model's own scores, if those are given."""
    corners, target = curve.corners, policy.target or 0.0
    curves = [curve, refit.curve] if refit else [curve]
    match policy.rule:
        case "manual":
            if curve.is_probability and not 0 <= target <= max(1, curve.above_all):
                return Choice(None, f"A threshold of {target:g} is no probability. Give 0 to 1: write 30% as 0.3.")
            return Choice(curve.nearest_known(target), "Set by hand.")
        case "f_beta":
            best = corners.threshold[np.argmax(corners.f_beta(policy.beta))]
            return Choice(curve.tidy(best), f"The best F{policy.beta:g} on the held-out rows.")
        case "alerts":
            threshold = max(each.lowest_where(lambda point: point.alerts <= target) for each in curves)
            return Choice(threshold, f"At most {counted(target, 'alert')} in {counted(curve.rows.total, 'row')}.")
        case "odds":
            if not curve.is_probability:
                raise InputError("Rescaling by the odds needs probabilities. Recalibrate the scores first.")
            return Choice(
                curve.nearest_known(curve.prevalence),
                "Flags a row when its odds exceed those of the positives overall.",
            )
        case "cost":
            candidates = np.append(corners.threshold, curve.above_all)
            best = candidates[np.argmin(cost(curve.at(candidates), policy, amounts))]
            miss = f"its '{policy.amount}'" if amounts else f"{policy.miss_cost:,g}"
            reason = f"The least cost when a miss costs {miss} and a false alarm {policy.alarm_cost:,g}."
            return Choice(float(best) if best == curve.above_all else curve.tidy(best), reason)
    if policy.certify:
        return _certified(Evidence(Scored(curve, clumping), policy.confidence, refit), policy.rule, target)
    return _read_off(curves, policy.rule, target)


def decide(saved: SavedCurve, policy: Policy, refit: SavedCurve | None = None) -> Decision:
    """A decision from held-out counts alone, for rules that need no rows. `refit` has the saved model's own counts."""
    if policy.amount or policy.recalibrate:
        raise InputError("Amounts and recalibration need the rows in memory. Leave them out, or fit a sample.")
    adjustment = Decision()
    if policy.prevalence:
        adjustment = Decision(shift=logit(policy.prevalence) - logit(ThresholdCurve.from_saved(saved).prevalence))

    def shifted(counts: SavedCurve) -> ThresholdCurve:
        thresholds, first = np.unique(adjustment.adjust(counts.thresholds), return_index=True)
        tp, fp = np.array([counts.tp, counts.fp])[:, first].tolist()
        moved = SavedCurve(thresholds=thresholds.tolist(), tp=tp, fp=fp)
        return ThresholdCurve.from_saved(moved).at_prevalence(policy.prevalence)

    curve, own = shifted(saved), Scored(shifted(refit)) if refit else None
    return apply_rule(curve, policy, refit=own).decision(curve, policy, adjustment)


def _read_off(curves: list[ThresholdCurve], rule: str, target: float) -> Choice:
    goal, corners = _GOALS[rule].format(percent(target)), curves[0].corners
    reason = f"Read off the curve at {goal}. Not certified: on new rows it misses about half the time."
    if rule == "false_positive_rate":
        return Choice(max(each.lowest_where(lambda at: at.false_positive_rate <= target) for each in curves), reason)
    if rule == "recall":
        return Choice(
            min(each.tidy(each.corners.threshold[each.corners.recall >= target][-1]) for each in curves), reason
        )
    precision = np.min([each.at(corners.threshold).precision for each in curves], axis=0)
    for corner in corners.threshold[precision >= target]:
        if curves[-1].at(threshold := curves[0].tidy(corner)).precision >= target:
            return Choice(threshold, reason)
    return Choice(None, f"No threshold reaches {goal}. The highest is {np.nan_to_num(precision).max():.1%}.")


def _certified(evidence: Evidence, rule: str, target: float) -> Choice:
    goal, sure = _GOALS[rule].format(percent(target)), f"{percent(evidence.confidence)} confidence"
    if (threshold := evidence.threshold(rule, target)) is not None:
        is_shifted = rule == "precision" and evidence.held.curve.mix != (1, 1)
        rows = f"new rows with {percent(evidence.held.curve.prevalence)} positives" if is_shifted else "new rows"
        guarantee = f"Certified: {goal} on {rows}, with {sure}. {NOT_COVERED}"
        return Choice(threshold, f"Chosen to keep {goal}.", guarantee)
    sentences = [f"These rows cannot certify {goal} with {sure}."]
    if (attainable := evidence.best_target(rule, target)) is not None:
        sentences.append(f"They can certify {percent(attainable)}.")
    if (scale := evidence.scale_needed(rule, target)) is None:
        sentences.append("More rows are unlikely to help: it takes a better model.")
    else:
        curve = evidence.held.curve
        have, noun = (curve.negatives, "negative") if rule == "false_positive_rate" else (curve.positives, "positive")
        more = float(f"{np.ceil(have * (scale - 1)):.2g}")
        sentences.append(
            f"{percent(target)} would take about {counted(more, f'more {noun}')}, if they look like these."
        )
    return Choice(None, " ".join(sentences), attainable=attainable)
