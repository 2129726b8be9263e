"""Turns a solver's estimate into the Equation that predicts."""

from functools import partial

import numpy as np

from linearlab.design.problem import Problem
from linearlab.inference.covariance import Covariance
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.model.equation import Equation
from linearlab.solvers.estimate import Estimate


def equation_of(problem: Problem, estimate: Estimate, covariance: Covariance | None = None) -> Equation:
    spec, layout = problem.spec, estimate.design.layout
    factor = None
    if covariance and covariance.factor is not None and covariance.factor.size:
        factor = estimate.centred(covariance.factor.T).reshape(covariance.factor.shape[1], -1).T
    smearing = 1.0
    if (
        problem.response.log and spec.method != "lad"
    ):  # exp() of a fitted log is a median; Duan's factor makes it a mean.
        total, count = estimate.design.total(partial(_exponentiated_residuals, estimate.beta))
        smearing = total / count
    return Equation(
        encoding=problem.encoding,
        link="log" if problem.response.log else spec.link_name,
        centre=layout.centre,
        coefficients=estimate.centred(estimate.beta),
        covariance_factor=factor,
        undetermined=_undetermined(problem, estimate),
        df=covariance.df if covariance else None,
        residual_variance=covariance.dispersion if covariance and spec.is_least_squares else None,
        smearing=smearing,
    )


def _exponentiated_residuals(beta: Array, block: Block) -> tuple[float, float]:
    counts = block.rows.counts
    return float(np.exp((block.rows.y - block.predictor(beta)) * (counts > 0)) @ counts), float(counts.sum())


def _undetermined(problem: Problem, estimate: Estimate) -> Array | None:
    directions = estimate.columns.null
    if estimate.separation and not estimate.is_firth:
        directions = np.vstack([directions, *estimate.centred(estimate.separation.free)])
    if not len(directions):
        return None
    sizes = np.abs(directions * estimate.design.layout.typical_sizes(problem.source.preview)).max(axis=1)
    kept = sizes > 1e-9 * sizes.max()
    return directions[kept] / sizes[kept, None]
