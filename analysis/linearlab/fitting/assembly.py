"""Turns a solver's estimate into the Equation that predicts."""

from dataclasses import replace

import numpy as np

from linearlab.design.problem import Problem
from linearlab.design.response import Response
from linearlab.inference.covariance import Covariance
from linearlab.kernel.rows import Array
from linearlab.model.equation import Equation
from linearlab.models import kind_of_model
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Glm
from linearlab.solvers.maximum_likelihood import NotConverged
from linearlab.solvers.retransformation import is_uneven, mean_estimate, smearing


def equation_of(problem: Problem, estimate: Estimate, covariance: Covariance | None = None) -> Equation:
    spec, covariance = problem.spec, covariance or Covariance(0, 0, None)

    def centred(factor: Array | None, scale: float = 1.0) -> Array | None:
        return (
            None
            if factor is None or not factor.size
            else scale * estimate.centred(factor.T).reshape(factor.shape[1], -1).T
        )

    return Equation(
        model=spec.model,
        encoding=problem.encoding,
        link="log" if problem.response.log else spec.link_name,
        centre=estimate.design.layout.centre,
        coefficients=estimate.centred(estimate.beta),
        covariance_factor=centred(covariance.factor),
        undetermined=_undetermined(problem, estimate),
        blind_factor=centred(covariance.blind, np.sqrt(covariance.dispersion or 1.0)),
        df=covariance.df,
        residual_variance=covariance.dispersion if spec.is_least_squares else None,
        # The median needs no factor.
        smearing=smearing(estimate) if problem.response.log and spec.method != "lad" else 1.0,
    )


def for_the_mean(problem: Problem, estimate: Estimate) -> tuple[Problem, Estimate]:
    """The fit that predicts means. That is this one, unless it is of log(y) and its scatter follows the predictors."""
    spec = problem.spec
    if not (problem.response.log and spec.method is None and is_uneven(estimate)):
        return problem, estimate
    spec = spec.changed(model="quasipoisson", link=None, cov=spec.cov or ("HC1" if spec.cluster else "HC3"))
    of_mean = replace(problem, spec=spec, response=Response(column=problem.response.column))
    poisson = kind_of_model(spec.model).likelihood(of_mean)
    assert isinstance(poisson, Glm)
    try:
        return of_mean, mean_estimate(estimate, poisson)
    except NotConverged:
        return problem, estimate


def _undetermined(problem: Problem, estimate: Estimate) -> Array | None:
    directions = estimate.columns.null
    if estimate.separation and not estimate.is_firth:
        directions = np.vstack([directions, *estimate.centred(estimate.separation.free)])
    if not len(directions):
        return None
    sizes = np.abs(directions * estimate.design.layout.typical_sizes(problem.source.preview)).max(axis=1)
    kept = sizes > 1e-9 * sizes.max()
    return directions[kept] / sizes[kept, None]
