"""Tests and intervals for coefficients, and for any other linear function of them."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import ndtr
from statsmodels.base.model import LikelihoodModelResults

from linearlab.inference.covariance import Covariance
from linearlab.inference.profile_likelihood import profiled
from linearlab.kernel.rows import Array
from linearlab.kernel.threads import one_blas_thread
from linearlab.model.record import COLUMNS
from linearlab.solvers.estimate import Estimate
from linearlab.spec import Spec

_HEADINGS = pd.Index(COLUMNS)


class _Results(LikelihoodModelResults):
    """statsmodels' results at our estimates. Built from standard errors, it needs no design matrix."""

    def __init__(self, estimates: Array, errors: Array, df: float | None) -> None:
        super().__init__(SimpleNamespace(), estimates, use_t=df is not None)
        self.df_resid = df
        self._cache = {"bse": errors}


def wald_columns(estimates: Array, errors: Array, df: float | None, confidence: float) -> Array:
    results = _Results(estimates, errors, df)
    with np.errstate(all="ignore"):
        return np.column_stack([estimates, errors, results.tvalues, results.pvalues, results.conf_int(1 - confidence)])


def as_frame(values: Array, labels: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index(labels, name="term"), _HEADINGS, copy=False)


def coefficient_columns(spec: Spec, estimate: Estimate, covariance: Covariance) -> Array:
    """A row for each coefficient as written; an aliased one has NaN."""
    columns = np.full((len(estimate.is_aliased), len(COLUMNS)), np.nan)
    kept = ~estimate.is_aliased
    columns[kept] = contrast_columns(spec, estimate, covariance, estimate.contrasts[kept])
    return columns


@one_blas_thread()
def contrast_columns(spec: Spec, estimate: Estimate, covariance: Covariance, contrasts: Array) -> Array:
    """A row for each row of `contrasts`, which weigh the solver's coefficients."""
    values, errors = contrasts @ estimate.beta, np.full(len(contrasts), np.nan)
    if covariance.factor is not None:
        errors = np.linalg.norm(contrasts @ covariance.factor, axis=1)
    if covariance.blind is not None:
        assert estimate.root is not None
        unseen, whole = (np.linalg.norm(contrasts @ factor, axis=1) for factor in (covariance.blind, estimate.root))
        errors[unseen > 1e-5 * whole] = np.nan
    if estimate.separation and not estimate.is_firth:
        unbounded, signs = estimate.separation.affects(contrasts)
        values = np.where(unbounded, np.where(signs, signs, np.nan) * np.inf, values)
        errors = np.where(unbounded, np.nan, errors)
    columns = wald_columns(values, errors, covariance.df, spec.confidence)
    if (rows := needs_profile(spec, estimate, contrasts) & contrasts.any(axis=1)).any():
        columns[rows, 1] = np.linalg.norm(contrasts[rows] @ estimate.root, axis=1)
        columns[np.flatnonzero(rows)[:, None], [2, 4, 5]] = profiled(estimate, contrasts[rows], spec.confidence)
        columns[rows, 3] = 2 * ndtr(-np.abs(columns[rows, 2]))
    return columns


def needs_profile(spec: Spec, estimate: Estimate, contrasts: Array) -> Array:
    """Which contrasts of a Firth fit get profile inference.

    With robust errors only the separated ones do: their residuals are near zero, so a sandwich would be far too small.
    """
    if not estimate.is_firth or spec.rebalance:
        return np.zeros(len(contrasts), bool)
    if not (spec.cov or spec.cluster):
        return np.ones(len(contrasts), bool)
    return estimate.separation.affects(contrasts)[0] if estimate.separation else np.zeros(len(contrasts), bool)
