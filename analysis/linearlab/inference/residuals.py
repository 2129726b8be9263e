"""The table with a row for each observation: fitted values, residuals and influence, all in closed form."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from linearlab.design.problem import Problem
from linearlab.inference.covariance import Covariance
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family
from linearlab.solvers.likelihood import Glm


def row_table(problem: Problem, estimate: Estimate, covariance: Covariance, index: pd.Index) -> pd.DataFrame:
    """On the modelled scale. `standardised` is R's rstandard(), and `cooks_distance` its cooks.distance()."""
    rows, root = problem.rows, estimate.root
    inverse = None if root is None or covariance.dispersion is None else root @ root.T
    fitted, pearson, deviance, leverage = estimate.design.each(
        partial(_of_rows, estimate.objective.glm, estimate.beta, inverse)
    )
    dispersion = covariance.dispersion or float(np.average(pearson**2, weights=rows.counts))
    with np.errstate(all="ignore"):
        left = np.where(leverage > 1 - 1e-8, np.nan, 1 - np.nan_to_num(leverage))
        columns = {
            "observed": rows.y,
            "fitted": fitted,
            "residual": rows.y - fitted,
            "pearson": pearson,
            "standardised": deviance / np.sqrt(dispersion * left),
            "leverage": leverage,
            "cooks_distance": (pearson / left) ** 2 * leverage / (dispersion * len(estimate.beta)),
        }
    return pd.DataFrame(columns, index[problem.positions] if problem.used is not None else index, copy=False)


@np.errstate(all="ignore")
def _of_rows(likelihood: Glm, beta: Array, inverse: Array | None, block: Block) -> Array:
    rows, row = block.rows, likelihood.pointwise(block, beta)
    weights = rows.weights if rows.frequency is None else rows.weights / rows.frequency
    miss = rows.y - row.mean
    leverage = np.full(rows.size, np.nan) if inverse is None else weights * row.information * block.quadratic(inverse)
    deviance = np.sign(miss) * np.sqrt(2 * weights * np.maximum(row.loss, 0))
    return np.vstack([row.mean, miss * np.sqrt(weights / row.variance), deviance, leverage])


def quantile_residuals(family: Family, likelihood: Glm, rows: Rows, mean: Array, dispersion: float) -> Array | None:
    """Dunn and Smyth's residuals, which are normal when the family is right, however discrete the response.

    None for a family that names no distribution.
    """
    with np.errstate(all="ignore"):
        bounds = family.cdf and family.cdf(likelihood.family, rows, mean, dispersion / likelihood.precisions(rows))
    if not bounds:
        return None
    below, up_to = bounds
    shares = below + np.random.default_rng(0).random(rows.size) * (up_to - below)
    return special.ndtri(np.clip(shares, 1e-15, 1 - 1e-15))
