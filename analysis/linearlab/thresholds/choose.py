"""Gives a fit a threshold that was chosen on held-out rows."""

from dataclasses import replace
from typing import Any

from linearlab.fitting import Fit
from linearlab.model.decision import Policy
from linearlab.thresholds.leaks import leak_findings
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import HeldOut, held_out
from linearlab.validation.refits import Progress


def choose_threshold(fit: Fit, rule: str = "f_beta", target: float | None = None, **options: Any) -> Fit:
    """The fit with its threshold, guarantee and curve, ready to save. The options are the fields of `Policy`."""
    return decided(fit, Policy.of(rule=rule, target=target, **options))


def decided(fit: Fit, policy: Policy) -> Fit:
    policy = settled(fit, policy)
    held = validated(fit, policy)
    assert held.fit is not None
    return held.fit.with_decision(Study(held, policy).decision(policy))


def validated(fit: Fit, policy: Policy, progress: Progress = lambda done: None) -> HeldOut:
    """Held-out scores, whose fit also carries what was noticed about leaks and folds."""
    held = held_out(fit, policy, progress)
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
    return policy.changed(frozen=True) if policy.is_certified and not is_steady else policy
