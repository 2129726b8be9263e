"""Did rebalancing help? Every method on the same folds, with paired intervals and a verdict."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linearlab.fitting import Fit
from linearlab.kernel.rows import Array
from linearlab.model.decision import Policy
from linearlab.spec import Spec
from linearlab.thresholds.calibration import Calibration
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import held_out
from linearlab.validation.refits import Progress

METHODS = {
    None: "None",
    "weights": "Class weights",
    "undersample": "Undersampling",
    "oversample": "Oversampling",
    "smote": "SMOTE",
}
BASELINE, COST_WEIGHTS = METHODS[None], "Cost weights"
# A gain in average precision below this is not worth a more fragile model.
_WORTHWHILE = 0.005


@dataclass(frozen=True, eq=False)
class Comparison:
    curves: dict[str, ThresholdCurve]
    calibrations: dict[str, Calibration]
    # One row a method: average_precision, and its gain over none with low and high, which hold jointly at 95%.
    gains: pd.DataFrame
    specs: dict[str, Spec]

    @property
    def winner(self) -> str | None:
        """The method with the largest gain, among those whose gain is beyond chance."""
        better = self.gains[self.gains.low > 0]
        return str(better.gain.idxmax()) if len(better) else None

    def recall_at(self, alerts: float) -> pd.Series:
        """Each method's recall when it may raise this many alerts."""
        return pd.Series(
            {
                name: curve.at(curve.lowest_where(lambda point: point.alerts <= alerts)).recall
                for name, curve in self.curves.items()
            }
        )

    @property
    def verdict(self) -> tuple[str, str]:
        """Whether rebalancing helped, in a word, and the reasons."""
        gains, base = self.gains, self.gains.average_precision[BASELINE]
        if best := self.winner:
            change = f"average precision from {base:.3f} to {gains.average_precision[best]:.3f}"
            if gains.gain[best] >= _WORTHWHILE:
                return "Yes", f"{best} raised {change}, which is more than chance would explain."
            return "Barely", f"{best} raised {change}. Moving the threshold does far more."
        harmful = gains.index[(gains.high < 0) & (gains.gain <= -_WORTHWHILE)]
        harm = f" Clearly worse: {', '.join(harmful)}." if len(harmful) else ""
        return "No", f"No method clearly beat the plain model.{harm} Keep the plain model and move the threshold."


def compare_rebalancing(fit: Fit, policy: Policy, ratio: float, progress: Progress = lambda done: None) -> Comparison:
    """`ratio` is common rows to each rare one. The cost weights are the Policy's miss cost over its alarm cost."""
    policy, rows = policy.changed(recalibrate=False, frozen=False), fit.problem.rows
    specs = {name: fit.spec.changed(rebalance=method, ratio=ratio) for method, name in METHODS.items()}
    if policy.miss_cost and policy.alarm_cost and policy.miss_cost != policy.alarm_cost:
        negatives, positives = rows.class_weights()
        odds = negatives * policy.alarm_cost / (positives * policy.miss_cost)
        specs[COST_WEIGHTS] = fit.spec.changed(rebalance="weights", ratio=odds if negatives >= positives else 1 / odds)

    curves, calibrations, errors = {}, {}, {}
    for done, (name, spec) in enumerate(specs.items()):
        variant = replace(fit, problem=replace(fit.problem, spec=spec))
        study = Study(held_out(variant, policy, lambda part, done=done: progress((done + part) / len(specs))), policy)  # type: ignore[misc]
        curves[name], calibrations[name] = study.curve, study.calibration
        influence = precision_influence(study.curve, study.held.event, study.scores)
        if name == BASELINE:
            baseline = influence
        errors[name] = _standard_error(influence - baseline, study.held.counts, study.held.groups)
    precision = pd.Series({name: curve.average_precision for name, curve in curves.items()})
    gain, margin = precision - precision[BASELINE], pd.Series(errors) * ndtri(1 - 0.025 / (len(specs) - 1))
    gains = pd.DataFrame({"average_precision": precision, "gain": gain, "low": gain - margin, "high": gain + margin})
    return Comparison(curves, calibrations, gains, specs)


def precision_influence(curve: ThresholdCurve, event: Array, scores: Array) -> Array:
    """How much one more copy of each row would change average precision (the infinitesimal jackknife)."""
    corners = curve.corners
    reach = -np.diff(corners.tp, append=0) * curve.mix[0] * curve.mix[1] / corners.alerts**2
    # A row enters the precision of every positive that scores no higher than it does.
    passed = np.searchsorted(corners.threshold, scores, "right")
    as_positive, as_negative = (np.cumsum([0, *(reach * count)])[passed] for count in (corners.fp, corners.tp))
    own = corners.precision[passed - 1] - curve.average_precision
    return np.where(event, own + as_positive, -as_negative) / curve.positives


def _standard_error(influence: Array, counts: Array | None, groups: Array | None) -> float:
    total = influence if counts is None else influence * counts
    return float(np.sqrt(total @ influence if groups is None else np.square(np.bincount(groups, total)).sum()))
