"""Gives a fit a threshold that was chosen on held-out rows."""

from dataclasses import replace
from typing import Any

from linearlab.fitting import Fit
from linearlab.fitting.optimism import Progress
from linearlab.model.decision import Policy
from linearlab.model.new_data import Data, NewData
from linearlab.thresholds.leaks import leak_findings
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import HeldOut, held_out
from linearlab.validation.labelled import on_test_rows


def choose_threshold(
    fit: Fit, rule: str = "f_beta", target: float | None = None, *, test: Data | None = None, **options: Any
) -> Fit:
    """The fit with its threshold, guarantee and curve, ready to save. The options are the fields of `Policy`."""
    rows = None if test is None else NewData.of(test, fit.table.preparation)
    policy = settled(fit, Policy.of(rule=rule, target=target, test=rows and rows.name, **options))
    held = validated(fit, policy, rows)
    assert held.fit is not None
    return held.fit.with_decision(Study(held, policy).decision(policy))


def scored_apart(fit: Fit, policy: Policy, test: NewData | None, progress: Progress = lambda done: None) -> HeldOut:
    """Scores of the test rows if there are some, or else of rows held out from the fit's own."""
    return on_test_rows(fit, test, policy.group) if test else held_out(fit, policy, progress)


def validated(fit: Fit, policy: Policy, test: NewData | None, progress: Progress = lambda done: None) -> HeldOut:
    """Held-out scores, whose fit also carries what was noticed about leaks and folds."""
    held = scored_apart(fit, policy, test, progress)
    assert held.fit is not None
    if not (noticed := (*leak_findings(fit.problem), *held.findings)):
        return held
    problem = replace(held.fit.problem, findings=(*noticed, *held.fit.problem.findings))
    return replace(held, fit=replace(held.fit, problem=problem, decided=None))


def settled(fit: Fit, policy: Policy) -> Policy:
    """Clusters stay whole, and a model is frozen unless a guarantee from folds would carry over to its refit."""
    if fit.spec.cluster and not (policy.group or policy.time):
        policy = policy.changed(group=fit.spec.cluster)
    is_steady = fit.spec.rebalance in (None, "weights") and not fit.spec.is_penalised
    return policy.changed(frozen=True) if policy.is_certified and not (is_steady or policy.test) else policy
