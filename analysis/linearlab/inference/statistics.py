"""Figures for a model as a whole, by R's conventions."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc, gammaln, xlog1py, xlogy

from linearlab.design.problem import Problem
from linearlab.inference.covariance import Covariance
from linearlab.kernel.rows import Rows, is_ones, response_sums, total_of, weighted
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import estimates_dispersion
from linearlab.solvers.likelihood import Glm
from linearlab.solvers.null import null_estimate
from linearlab.spec import BINOMIAL_MODELS, Spec

_BLOCK_ROWS = 2**16
_WITHOUT_LIKELIHOOD = ("quasibinomial", "quasipoisson", "tweedie")


def model_statistics(problem: Problem, estimate: Estimate, covariance: Covariance) -> dict[str, float]:
    """Only the figures that apply to this model are present."""
    spec, n = problem.spec, covariance.n
    responses = problem.source.without_predictors()
    _, weight, total = response_sums(responses)
    figures: dict[str, Any] = {"n": round(n), "clusters": covariance.clusters}
    if problem.response.is_binary or spec.trials:
        figures["events"] = round(responses.total(_events, _BLOCK_ROWS))
    if estimate.discriminant:
        return _present(figures | {"shrinkage": estimate.discriminant.shrinkage})
    figures["mean"] = None if len(problem.response.classes) > 2 else total / weight
    if spec.method == "lad":
        return _present(
            figures | {"df_resid": round(covariance.df_resid), "mean_absolute_error": estimate.deviance / weight}
        )

    deviance = 2 * estimate.objective(estimate.beta, False).loss if spec.rebalance else estimate.deviance
    null = null_estimate(responses, estimate.likelihood, problem.encoding.intercept).deviance
    explained = 1 - deviance / null if 0 < null < np.inf else None
    if explained is not None and abs(explained) < 1e-14:  # Rounding error, as when there is only an intercept.
        explained = 0.0
    figures |= {"deviance": deviance, "null_deviance": null if np.isfinite(null) else None, "theta": estimate.theta}
    figures["r_squared" if spec.is_least_squares else "deviance_explained"] = explained
    if estimate.path:
        nonzero = int(np.count_nonzero(estimate.path.coefficients[estimate.path.chosen]))
        return _present(figures | {"penalty": estimate.path.penalty, "nonzero_coefficients": nonzero})
    if spec.rebalance:
        return _present(figures)

    df_resid, df_null = covariance.df_resid, n - estimate.likelihood.equations * problem.encoding.intercept
    figures |= {"df_resid": round(df_resid), "df_model": round(df_null - df_resid), "dispersion": covariance.dispersion}
    if spec.is_least_squares and explained is not None:
        figures |= {"adj_r_squared": 1 - (1 - explained) * df_null / df_resid, "sigma": np.sqrt(deviance / df_resid)}
    if explained is not None and df_null > df_resid and not (spec.cov or spec.cluster or estimate.is_firth):
        figures["p_value"] = deviance_test(null - deviance, df_null - df_resid, covariance)[1]
    if (log_likelihood := _log_likelihood(spec, responses, estimate, n, weight)) is not None:
        count = len(estimate.beta) + (estimates_dispersion(spec) or spec.model == "negative_binomial")
        figures["log_likelihood"] = log_likelihood
        figures |= {"aic": 2 * count - 2 * log_likelihood, "bic": np.log(n) * count - 2 * log_likelihood}
    return _present(figures)


def deviance_test(fall: float, df: float, larger: Covariance) -> tuple[float, float]:
    """The statistic and p-value for a fall in deviance: F where the dispersion is estimated, else chi-squared."""
    fall = max(fall, 0.0)
    if larger.df is None:
        return fall, float(chdtrc(df, fall))
    ratio = fall / df / larger.dispersion if larger.dispersion else np.inf
    return ratio, float(fdtrc(df, larger.df_resid, ratio))


def _present(figures: dict[str, Any]) -> dict[str, float]:
    return {name: v if isinstance(v, int) else float(v) for name, v in figures.items() if v is not None}


def _events(rows: Rows) -> float:
    return float(np.sum(weighted(rows.y if rows.trials is None else rows.y * rows.trials, rows.counts)))


def _log_likelihood(spec: Spec, responses: Any, estimate: Estimate, n: float, weight: float) -> float | None:
    """The saturated model's log-likelihood less half the scaled deviance; as in R, the scale is the mean deviance."""
    if spec.model in _WITHOUT_LIKELIHOOD:
        return None
    if not isinstance(estimate.likelihood, Glm):
        return -estimate.deviance / 2
    scale = 1.0
    if estimates_dispersion(spec):
        scale = estimate.deviance / (n if spec.model in ("linear", "gaussian") else weight)
    if not scale:
        return np.inf
    saturated = responses.total(partial(_saturated, spec.model, estimate.likelihood.family, scale), _BLOCK_ROWS)
    return None if np.isnan(saturated) else saturated - estimate.deviance / (2 * scale)


def _saturated(model: str, family: Any, scale: float, rows: Rows) -> float:
    y, weights = rows.y, rows.weights
    if model in ("linear", "gaussian"):
        precision = 0.0 if is_ones(weights) else np.sum(rows.counts * np.log(weights / rows.counts))
        return float(precision - total_of(rows.counts) * np.log(2 * np.pi * scale)) / 2
    if model in BINOMIAL_MODELS:
        if y.dtype.kind != "f":
            return 0.0
        trials = weights / rows.counts if rows.trials is None else rows.trials
        hits, misses = trials * y, trials * (1 - y)
        ways = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(misses + 1)
        return float(np.sum(weights / trials * (ways + xlogy(hits, y) + xlog1py(misses, -y))))
    if model in ("poisson", "negative_binomial"):
        if (y != np.floor(y)).any():
            return np.nan
        y, weights = y[y > 0], weights[y > 0]
    return float(np.sum(weights * family.loglike_obs(y, y, scale=scale)))
