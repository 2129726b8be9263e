"""Did rebalancing help? Every method on the same folds, with paired intervals and a verdict."""

from dataclasses import dataclass, replace

import pandas as pd

from linearlab.comparison.paired import paired_gains
from linearlab.fitting import Fit, fit_problem
from linearlab.fitting.optimism import Progress
from linearlab.model.decision import Policy
from linearlab.model.new_data import NewData
from linearlab.spec import Spec
from linearlab.thresholds.calibration import Calibration
from linearlab.thresholds.choose import scored_apart
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.study import Study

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
        gains = self.gains
        if best := self.winner:
            change = f"average precision by {gains.gain[best]:.3f}"
            if gains.gain[best] >= _WORTHWHILE:
                return "Yes", f"{best} raised {change}, which is more than chance would explain."
            return "Barely", f"{best} raised {change}. Moving the threshold does far more."
        harmful = gains.index[(gains.high < 0) & (gains.gain <= -_WORTHWHILE)]
        harm = f" Clearly worse: {', '.join(harmful)}." if len(harmful) else ""
        return "No", f"No method clearly beat the plain model.{harm} Keep the plain model and move the threshold."


def compare_rebalancing(
    fit: Fit, policy: Policy, ratio: float, test: NewData | None = None, progress: Progress = lambda done: None
) -> Comparison:
    """`ratio` is common rows to each rare one. The cost weights are the Policy's miss cost over its alarm cost."""
    policy, rows = policy.changed(recalibrate=False, frozen=False), fit.problem.rows
    specs = {name: fit.spec.changed(rebalance=method, ratio=ratio) for method, name in METHODS.items()}
    if policy.miss_cost and policy.alarm_cost and policy.miss_cost != policy.alarm_cost:
        negatives, positives = rows.class_weights()
        odds = negatives * policy.alarm_cost / (positives * policy.miss_cost)
        specs[COST_WEIGHTS] = fit.spec.changed(rebalance="weights", ratio=odds if negatives >= positives else 1 / odds)

    studies = {}
    for done, (name, spec) in enumerate(specs.items()):
        problem = replace(fit.problem, spec=spec)
        # Folds need no fit to all the rows.
        variant = fit_problem(fit.table, problem) if test else replace(fit, problem=problem)
        held = scored_apart(variant, policy, test, lambda part, done=done: progress((done + part) / len(specs)))  # type: ignore[misc]
        studies[name] = Study(held, policy)
    curves, calibrations = (
        {name: getattr(study, part) for name, study in studies.items()} for part in ("curve", "calibration")
    )
    return Comparison(curves, calibrations, paired_gains(studies, "average_precision"), specs)
