"""Least squares, and the Gaussian family with any link."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linearlab.design.problem import Problem
from linearlab.kernel.rows import Rows, is_ones, total_of
from linearlab.models.at_estimates import AtEstimates
from linearlab.models.kind import ModelKind
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family
from linearlab.solvers.inverse_link import best_of_either_sign
from linearlab.solvers.lad import least_absolute
from linearlab.solvers.least_squares import least_squares
from linearlab.solvers.likelihood import Glm, Likelihood
from linearlab.spec import Spec


def _saturated(_: Any, scale: float, rows: Rows) -> float:
    precision = 0.0 if is_ones(rows.weights) else np.sum(rows.counts * np.log(rows.weights / rows.counts))
    return float(precision - total_of(rows.counts) * np.log(2 * np.pi * scale)) / 2


@dataclass(frozen=True, kw_only=True, eq=False)
class _Gaussian(ModelKind):
    def unpenalised(self, problem: Problem, likelihood: Likelihood, like: Estimate | None) -> Estimate:
        assert isinstance(likelihood, Glm)
        if problem.spec.is_least_squares:
            fitted = least_squares(problem.design, likelihood)
            return least_absolute(fitted) if problem.spec.method == "lad" else fitted
        if problem.spec.link_name == "inverse":
            return best_of_either_sign(problem.design, likelihood)
        return super().unpenalised(problem, likelihood, like)

    def results(self, at: AtEstimates) -> Any:
        from linearlab.models import backend

        if not at.spec.is_least_squares:
            return backend.glm(at)
        return backend.median_regression(at) if at.spec.method == "lad" else backend.least_squares(at)

    def estimator(self, spec: Spec) -> str:
        plain = "least absolute deviations" if spec.method == "lad" else "least squares"
        return plain if spec.is_least_squares else super().estimator(spec)


GAUSSIAN = _Gaussian(
    name="gaussian",
    adjective="Gaussian",
    usual_title="linear regression",
    links=("identity", "log", "inverse", "sqrt"),
    support="real",
    family=Family("Gaussian", saturated=_saturated, has_dispersion=True, has_one_shape=True, weighs_precision=True),
    first_link_methods=("lad",),
)
LINEAR = replace(GAUSSIAN, name="linear", page="regression", clustered_as="HC1", is_closed_form=True)
