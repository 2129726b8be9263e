"""Figures for a model as a whole, by R's conventions."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, fdtrc

from linearlab.design.problem import Problem
from linearlab.inference.covariance import Covariance
from linearlab.kernel.rows import Rows, response_sums, weighted
from linearlab.models import kind_of_model
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.null import null_estimate

_BLOCK_ROWS = 2**16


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
    if not problem.encoding.intercept:  # R's figure is then measured from zero, and says little of the fit.
        about_mean = null_estimate(responses, estimate.likelihood, True).deviance
        figures["explained_about_mean"] = 1 - deviance / about_mean if 0 < about_mean < np.inf else None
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
    if (maximum := log_likelihood(problem, estimate, n, estimate.deviance)) is not None:
        count = len(estimate.beta) + (kind_of_model(spec.model).family.has_dispersion or estimate.theta is not None)
        figures |= {"log_likelihood": maximum, "aic": 2 * count - 2 * maximum, "bic": np.log(n) * count - 2 * maximum}
    return _present(figures)


def deviance_test(fall: float, df: float, larger: Covariance) -> tuple[float, float]:
    """The statistic and p-value for a fall in deviance: F where the dispersion is estimated, else chi-squared."""
    fall = float(np.maximum(fall, 0.0))
    if larger.df is None:
        return fall, float(chdtrc(df, fall))
    ratio = fall / df / larger.dispersion if larger.dispersion else np.inf
    return ratio, float(fdtrc(df, larger.df_resid, ratio))


def _present(figures: dict[str, Any]) -> dict[str, float]:
    return {name: v if isinstance(v, int) else float(v) for name, v in figures.items() if v is not None}


def _events(rows: Rows) -> float:
    return float(np.sum(weighted(rows.y if rows.trials is None else rows.y * rows.trials, rows.counts)))


def log_likelihood(problem: Problem, estimate: Estimate, n: float, deviance: float) -> float | None:
    """The saturated model's log-likelihood less half the scaled deviance; as in R, the scale is the mean deviance."""
    family, responses, scale = kind_of_model(problem.spec.model).family, problem.source.without_predictors(), 1.0
    if family.saturated is None:
        return None
    if family.has_dispersion:
        scale = deviance / (n if family.weighs_precision else response_sums(responses).weight)
    if not scale:
        return np.inf
    of_rows = partial(family.saturated, getattr(estimate.likelihood, "family", None), scale)
    saturated = responses.total(of_rows, _BLOCK_ROWS)
    return None if np.isnan(saturated) else saturated - deviance / (2 * scale)
