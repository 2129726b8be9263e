"""Other libraries' ways to the same answers. Each takes a DataFrame and returns slopes, with no intercept.

Only statsmodels also computes standard errors.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import glum
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import linear_model
from sklearn.preprocessing import StandardScaler

Contender = Callable[[Any], np.ndarray]

# glum's name and scikit-learn's power. statsmodels' GLM is left out: on 1M x 20 it needs a minute and over 20 GB.
_FAMILIES = {
    "poisson": ("poisson", 1),
    "quasipoisson": ("poisson", 1),
    "gamma": ("gamma", 2),
    "inverse_gaussian": ("inverse.gaussian", 3),
    "tweedie": ("tweedie(1.5)", 1.5),
}


def predictors(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.drop(columns=["y", "exposure"], errors="ignore")


def with_constant(frame: pd.DataFrame) -> pd.DataFrame:
    return sm.add_constant(predictors(frame), has_constant="add")


def estimator(make: Callable[[], Any], standardise: bool = False) -> Contender:
    def run(frame: pd.DataFrame) -> np.ndarray:
        x, scale = predictors(frame), 1.0
        if standardise:
            scaler = StandardScaler()
            x, scale = scaler.fit_transform(x), scaler.scale_
        slopes = np.atleast_2d(make().fit(x, frame["y"]).coef_) / scale
        return (slopes[1:] - slopes[0] if len(slopes) > 1 else slopes).ravel()

    return run


def statsmodels(model: Any, errors: bool = False, fit: dict[str, Any] | None = None, **options: Any) -> Contender:
    def run(frame: pd.DataFrame) -> np.ndarray:
        results = model(frame["y"], with_constant(frame), **options).fit(**fit or {})
        table = np.asarray([results.params, results.bse][errors])[1 : predictors(frame).shape[1] + 1]
        return table.T.ravel()

    return run


def negative_binomial(frame: pd.DataFrame) -> np.ndarray:
    """It converges only on standardised columns."""
    scaler = StandardScaler()
    x = sm.add_constant(scaler.fit_transform(predictors(frame)))
    return sm.NegativeBinomial(frame["y"].to_numpy(), x).fit(disp=False).params[1:-1] / scaler.scale_


def formula_interface(model: str, frame: pd.DataFrame) -> np.ndarray:
    formula = "y ~ " + " + ".join(predictors(frame))
    make = {"linear": smf.ols, "logistic": smf.logit, "poisson": partial(smf.glm, family=sm.families.Poisson())}[model]
    results = make(formula, frame).fit(**({"disp": False} if model == "logistic" else {}))
    return np.column_stack([results.params, results.bse, results.pvalues, results.conf_int()])[1:, 0]


def glum_regressor(family: str, **options: Any) -> Callable[[], Any]:
    return partial(glum.GeneralizedLinearRegressor, family=family, alpha=0, gradient_tol=1e-6, **options)


def for_model(model: str) -> dict[str, Contender]:
    logistic = partial(linear_model.LogisticRegression, C=np.inf, max_iter=1000)
    classifiers = {
        "scikit-learn newton-cholesky": estimator(
            partial(logistic, solver="newton-cholesky", tol=1e-7), standardise=True
        ),
        "scikit-learn lbfgs": estimator(partial(logistic, tol=1e-7), standardise=True),
    }
    if model == "linear":
        return {
            "scikit-learn cholesky": estimator(partial(linear_model.Ridge, alpha=0, solver="cholesky")),
            "glum": estimator(glum_regressor("normal")),
            "statsmodels": statsmodels(sm.OLS),
        }
    if model == "logistic":
        return classifiers | {
            "scikit-learn newton-cholesky, unscaled": estimator(partial(logistic, solver="newton-cholesky", tol=1e-4)),
            "glum": estimator(glum_regressor("binomial")),
            "statsmodels": statsmodels(sm.Logit, fit={"disp": False}),
        }
    if model == "multinomial":
        return classifiers
    if model == "negative_binomial":
        return {"statsmodels": negative_binomial}
    name, power = _FAMILIES[model]
    tweedie = partial(linear_model.TweedieRegressor, power=power, link="log", alpha=0, tol=1e-7, max_iter=1000)
    return {
        "scikit-learn newton-cholesky": estimator(partial(tweedie, solver="newton-cholesky"), standardise=True),
        "scikit-learn lbfgs": estimator(tweedie, standardise=True),
        "glum": estimator(glum_regressor(name, link="log")),
    }


def glum_fit(frame: pd.DataFrame) -> Any:
    """A Poisson model of policies, with their factors and exposure."""
    x = predictors(frame)
    x = x.astype(dict.fromkeys(x.select_dtypes("str"), "category"))
    return glum_regressor("poisson", drop_first=True)().fit(x, frame["y"], offset=np.log(frame["exposure"]))


def glum_robust_errors(frame: pd.DataFrame) -> np.ndarray:
    fitted = glum_regressor("binomial", robust=True)().fit(predictors(frame), frame["y"], store_covariance_matrix=True)
    return fitted.std_errors()[1:]
