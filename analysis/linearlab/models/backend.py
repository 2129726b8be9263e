"""statsmodels' models and results, built at our estimates.

A model is made on one column of ones, which spares a decomposition of the design; the real design is built only when
something such as `summary()` or `get_influence()` reads it. statsmodels does not promise this workflow, so its version
is bounded and the tests hold each class against a plain `fit()`.

What stays ours, and why:
- The covariance. statsmodels' HC1 to HC3 all equal HC0 in a GLM, and it would need the whole design for any of them.
- "No error". It reports ordinary errors under separation, at leverage 1 and for a level that lies within one cluster.
- Firth's profile intervals, which it lacks.
- The log-likelihood, AIC and BIC, where its conventions are not R's.
"""

from copy import copy
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.base.wrapper import populate_wrapper
from statsmodels.discrete import discrete_model as discrete
from statsmodels.genmod import generalized_linear_model as genmod
from statsmodels.regression import linear_model as linear
from statsmodels.regression import quantile_regression as quantile

from linearlab.kernel.rows import Array
from linearlab.models.at_estimates import AtEstimates

_METHOD = "Linear Lab"


class _DesignOnDemand:
    at: AtEstimates
    whiten: Any

    @cached_property
    def exog(self) -> Array:
        return self.at.exog()

    @cached_property
    def wexog(self) -> Array:
        return self.whiten(self.exog)

    @cached_property
    def pinv_wexog(self) -> Array:
        return np.linalg.pinv(self.wexog)

    @cached_property
    def _tmp_like_exog(self) -> Array:
        return np.empty_like(self.exog)


def _figure(name: str) -> Any:
    return property(
        lambda self: self.at.figures[name] if name in self.at.figures else getattr(super(_Ours, self), name)
    )


def _profiled(name: str, column: int) -> Any:
    def value(self: Any) -> Array:
        return (
            self.at.profile(self.at.spec.confidence)[:, column]
            if self.at.profile
            else getattr(super(_Ours, self), name)
        )

    return property(value)


class _Ours:
    """The parts of a results object that the module's docstring lists."""

    model: Any
    llf, llnull, aic, bic = map(_figure, ("llf", "llnull", "aic", "bic"))
    bse, tvalues, pvalues = map(_profiled, ("bse", "tvalues", "pvalues"), (1, 2, 3))

    @property
    def at(self) -> AtEstimates:
        """Kept on the model, which any results that statsmodels derives from these will share."""
        return self.model.at

    def cov_params(self: Any, r_matrix: Any = None, column: Any = None, *arguments: Any, **options: Any) -> Array:
        covariance = super().cov_params(r_matrix, column, *arguments, **options)  # type: ignore[misc]
        if self.at.lacks_error is None or column is not None:
            return covariance
        lacking = self.at.lacks_error(np.eye(len(covariance)) if r_matrix is None else np.atleast_2d(r_matrix))
        return np.where(lacking | lacking[:, None], np.nan, covariance)

    def conf_int(self, alpha: float = 0.05) -> Array:
        return self.at.profile(1 - alpha)[:, 4:] if self.at.profile else super().conf_int(alpha)  # type: ignore[misc]

    def summary(self, *arguments: Any, **options: Any) -> Any:
        with np.errstate(all="ignore"):
            summary = super().summary(*arguments, **options)  # type: ignore[misc]
        summary.add_extra_txt([*filter(None, [summary.extra_txt]), *self.at.notes])
        return summary


# A summary prints the name of its model's class, so these keep statsmodels' names.
class GLM(_DesignOnDemand, genmod.GLM): ...


class OLS(_DesignOnDemand, linear.OLS): ...


class WLS(_DesignOnDemand, linear.WLS): ...


class QuantReg(_DesignOnDemand, quantile.QuantReg): ...


class Logit(_DesignOnDemand, discrete.Logit): ...


class MNLogit(_DesignOnDemand, discrete.MNLogit): ...


class GLMResults(_Ours, genmod.GLMResults):
    null_deviance = _figure("null_deviance")

    def get_influence(self, observed: bool = False) -> Any:
        """By default with R's leverage, which is from the expected information."""
        return super().get_influence(observed)


class OLSResults(_Ours, linear.OLSResults):
    @property
    def fvalue(self) -> float:
        """NaN if a slope has no error, or there are too few clusters to test them all."""
        slopes = np.eye(len(self.params))[int(self.at.has_intercept) :]
        if np.isnan(slopes @ self.bse).any() or (self.at.spec.cluster and len(slopes) > (self.at.df or 0)):
            return np.nan
        return super().fvalue

    def get_influence(self) -> Any:
        """statsmodels has none for weighted rows, but the weighted fit is a plain one of whitened rows."""
        is_plain = isinstance(self.model, OLS)
        return (
            super().get_influence()
            if is_plain
            else linear.OLS(self.model.wendog, self.model.wexog).fit().get_influence()
        )


class QuantRegResults(_Ours, quantile.QuantRegResults):
    nobs = property(lambda self: self.at.n)


class LogitResults(_Ours, discrete.LogitResults):
    llr_pvalue = _figure("llr_pvalue")

    def get_influence(self) -> Any:
        """The GLM's, as Logit's own would change with robust errors, and be wrong at Firth's estimates."""
        return glm(self.at).get_influence()


class MultinomialResults(_Ours, discrete.MultinomialResults):
    llr_pvalue = _figure("llr_pvalue")


def _wrapper(results: type, base: type) -> type:
    """A wrapper labels the results, and calls the methods of the class that it was made for."""
    wrapper = type(base.__name__, (base,), {})
    populate_wrapper(wrapper, results)
    return wrapper


_WRAPPERS = {
    GLMResults: _wrapper(GLMResults, genmod.GLMResultsWrapper),
    OLSResults: _wrapper(OLSResults, linear.RegressionResultsWrapper),
    QuantRegResults: _wrapper(QuantRegResults, linear.RegressionResultsWrapper),
    LogitResults: _wrapper(LogitResults, discrete.BinaryResultsWrapper),
    MultinomialResults: _wrapper(MultinomialResults, discrete.MultinomialResultsWrapper),
}


def glm(at: AtEstimates) -> Any:
    rows, family = at.rows, copy(at.family)
    family.safe_links = [type(family.link)]  # Our solver has kept the means in range, so no warning is due.
    model = _model(
        GLM, at, rows.y, family=family, offset=rows.offset, freq_weights=rows.frequency, var_weights=at.precisions
    )
    results = GLMResults(model, at.params, at.unscaled_covariance, at.scale)
    results.method, results.fit_history, results.nobs = _METHOD, {"iteration": 0}, at.n
    return _finished(results, at)


def least_squares(at: AtEstimates) -> Any:
    """OLS and WLS have neither frequencies nor an offset, which the Gaussian GLM has."""
    if at.spec.frequency or at.spec.offset:
        return glm(at)
    weights = {} if at.precisions is None else {"weights": at.precisions}
    model = _model(WLS if weights else OLS, at, at.rows.y, **weights)
    return _finished(OLSResults(model, at.params, at.unscaled_covariance, at.scale), at)


def median_regression(at: AtEstimates) -> Any:
    """QuantReg has no offset, so that is taken off the response."""
    rows = at.rows
    results = QuantRegResults(
        _model(QuantReg, at, rows.y - (0 if rows.offset is None else rows.offset)), at.params, at.covariance
    )
    results.q, results.sparsity, results.bandwidth = 0.5, np.nan, np.nan
    return _finished(results, at)


def logit(at: AtEstimates) -> Any:
    return _discrete(LogitResults, _model(Logit, at, at.rows.y, check_rank=False), at.params, at)


def multinomial(at: AtEstimates) -> Any:
    """Its parameters have a column for each class after the first."""
    classes = [str(label) for label in at.response.classes]
    model = _model(MNLogit, at, pd.Categorical.from_codes(at.rows.y, classes), check_rank=False)
    model.K, model.df_model = len(at.names), (len(at.names) - at.has_intercept) * (len(classes) - 1)
    model.data.cov_names = pd.MultiIndex.from_product([classes[1:], at.names])
    return _discrete(MultinomialResults, model, at.params.reshape(len(classes) - 1, -1).T, at)


def _discrete(kind: type, model: Any, params: Array, at: AtEstimates) -> Any:
    fitted = SimpleNamespace(
        params=params, normalized_cov_params=at.unscaled_covariance, scale=1.0, mle_retvals={"converged": True}
    )
    results = kind(model, fitted)
    results.nobs, results.k_constant, results.method = at.n, model.k_constant, _METHOD
    return _finished(results, at)


def _model(kind: type, at: AtEstimates, y: Any, **options: Any) -> Any:
    endog = pd.Series(y if isinstance(y, pd.Categorical) else y.astype(float), at.index, name=at.response.name)
    model = kind(endog, pd.DataFrame(np.ones((len(y), 1)), endog.index), hasconst=at.has_intercept, **options)
    model.at, model.data.xnames, model.df_resid = at, list(at.names), at.df_resid
    model.df_model, model.rank = len(at.names) - at.has_intercept, len(at.names)
    return model


def _finished(results: Any, at: AtEstimates) -> Any:
    """From here on, the model's design is the real one."""
    for name in vars(_DesignOnDemand).keys() & vars(results.model).keys():
        delattr(results.model, name)
    results.cov_params_default, results.use_t = at.covariance, at.df is not None
    results.df_resid_inference = at.df or at.df_resid
    if at.spec.cluster or at.spec.cov:
        results.cov_type = "cluster" if at.spec.cluster else at.spec.cov
        results.cov_kwds = {"description": f"Standard errors are robust ({results.cov_type})."}
    return _WRAPPERS[type(results)](results)
