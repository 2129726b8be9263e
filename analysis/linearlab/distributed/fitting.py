"""Partitions and a Spec -> a Fit, by the solvers that fit a table in memory."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from linearlab.distributed.folders import partitions_of
from linearlab.distributed.held_out import check_policy, with_curve, with_threshold
from linearlab.distributed.partitions import Partitions
from linearlab.distributed.quantiles import learned
from linearlab.distributed.survey import surveyed
from linearlab.findings import InputError
from linearlab.fitting import Fit, fit_problem
from linearlab.model.decision import Policy
from linearlab.preparation import Preparation
from linearlab.spec import Spec


def fitted(data: Any, spec: Spec, policy: Policy | None, options: Mapping[str, Any]) -> Fit:
    _check_distributes(spec)
    if policy:
        check_policy(spec, policy)
    is_files = isinstance(data, str | PathLike)
    partitions = partitions_of(data, spec, Preparation.of(**options)) if is_files else Partitions.of(data)
    head = partitions.head(spec)
    problem = surveyed(partitions, head, spec)
    problem = replace(problem, encoding=learned(problem.encoding, problem.source, spec.missing == "fill"))
    fit = fit_problem(replace(head, frame=head.frame.take([])), problem)
    if policy:
        fit = with_threshold(fit, policy)
    elif problem.response.is_binary:
        fit = with_curve(fit)
    fit.model  # noqa: B018 (a Fit works its tables out when first asked, and by then the cluster may be gone)
    return fit


def _check_distributes(spec: Spec) -> None:
    for option, value in spec.options.items():
        if option in spec.traits.needs_memory or (option in ("model", "method") and value in spec.traits.needs_memory):
            raise InputError(
                f"The option {option}='{value}' does not distribute: it needs the rows in memory. "
                "Leave it out, or fit a sample that fits in memory."
            )
