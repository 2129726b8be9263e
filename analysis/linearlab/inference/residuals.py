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
from linearlab.solvers.likelihood import Glm
from linearlab.spec import BINOMIAL_MODELS, Spec

_MOST_CLAIMS = 400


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


def quantile_residuals(spec: Spec, rows: Rows, table: pd.DataFrame, dispersion: float, theta: float) -> Array:
    """Dunn and Smyth's residuals, which are normal when the family is right, however discrete the response.

    A family that names no distribution falls back on the standardised residuals.
    """
    y, mean = rows.y.astype(float), table["fitted"].to_numpy()
    with np.errstate(all="ignore"):
        bounds = _distribution_bounds(spec, rows, y, mean, dispersion / (rows.weights / rows.counts), theta)
    if bounds is None:
        return table["standardised"].to_numpy()
    below, up_to = bounds
    shares = below + np.random.default_rng(0).random(len(y)) * (up_to - below)
    return special.ndtri(np.clip(shares, 1e-15, 1 - 1e-15))


def _distribution_bounds(
    spec: Spec, rows: Rows, y: Array, mean: Array, scale: Array, theta: float
) -> tuple[Array, Array] | None:
    """The chance of a response below y, and of one up to y. `scale` is each row's dispersion."""
    model = spec.model
    if model in BINOMIAL_MODELS[:2]:
        trials = (
            np.ones(len(y))
            if rows.y.dtype.kind != "f"
            else rows.weights / rows.counts
            if rows.trials is None
            else rows.trials
        )
        hits = np.round(y * trials)

        def binomial(k: Array) -> Array:
            return np.where(k < 0, 0, np.where(k >= trials, 1, special.betainc(trials - k, k + 1, 1 - mean)))

        return binomial(hits - 1), binomial(hits)
    if model in ("poisson", "negative_binomial") and not (y % 1).any():

        def count(k: Array) -> Array:
            return np.where(
                k < 0,
                0,
                special.pdtr(k, mean) if np.isinf(theta) else special.betainc(theta, k + 1, theta / (theta + mean)),
            )

        return count(y - 1), count(y)
    if model == "gamma":
        return (special.gammainc(1 / scale, y / (mean * scale)),) * 2
    if model == "inverse_gaussian":
        root = np.sqrt(y * scale)
        tail = np.exp(2 / (scale * mean) + special.log_ndtr(-(y / mean + 1) / root))
        return (special.ndtr((y / mean - 1) / root) + tail,) * 2
    return _tweedie_bounds(y, mean, scale, spec.power) if spec.power else None


def _tweedie_bounds(y: Array, mean: Array, scale: Array, power: float) -> tuple[Array, Array] | None:
    """A Tweedie amount is a Poisson number of Gamma claims."""
    rate, shape = mean ** (2 - power) / (scale * (2 - power)), (2 - power) / (power - 1)
    if (most := int(rate.max() + 8 * np.sqrt(rate.max()) + 8)) > _MOST_CLAIMS:
        return None
    size = scale * (power - 1) * mean ** (power - 1)
    claims = np.arange(1, most + 1)[:, None]
    chances = np.exp(special.xlogy(claims, rate) - rate - special.gammaln(claims + 1))
    up_to = np.exp(-rate) + np.sum(chances * special.gammainc(claims * shape, y / size), axis=0)
    return np.where(y > 0, up_to, 0), up_to
