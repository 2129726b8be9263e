"""What is timed: for each piece of work, the data, Linear Lab's way, the peers' ways and the bar."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import glum
import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import discriminant_analysis, linear_model, metrics, model_selection
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import linearlab as ll
from benchmarks import datasets, peers
from benchmarks.peers import Contender, predictors

MILLION = 1_000_000


@dataclass(frozen=True)
class Case:
    """`bar` is the speed-up to reach, and `tolerance` how far a peer's answer may lie from ours, for its size."""

    title: str
    data: Callable[[], Any]
    ours: Contender
    peers: dict[str, Contender]
    bar: float = 2
    tolerance: float = 1e-4


def fitting(model: str, column: str = "estimate", **options: Any) -> Contender:
    """From the DataFrame to the table with its standard errors, the statistics and the findings."""

    def run(frame: pd.DataFrame) -> np.ndarray:
        fit = ll.fit(frame, "y ~ .", model=model, power=1.5 if model == "tweedie" else None, **options)
        table, _ = fit.coefficients, fit.findings
        return table[column].to_numpy().reshape(fit.estimate.likelihood.equations, -1)[:, 1:].ravel()

    return run


def family(title: str, model: str, rows: int, columns: int, bar: float = 2) -> Case:
    return Case(title, partial(datasets.table, model, rows, columns), fitting(model), peers.for_model(model), bar)


def small(model: str, rows: int) -> Case:
    formula = {"statsmodels formula": partial(peers.formula_interface, model)}
    return Case(
        f"{model.capitalize()}, {rows:,} x 8", partial(datasets.table, model, rows, 8), fitting(model), formula, 1
    )


def scores() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    y = rng.random(5 * MILLION) < 0.05
    return pd.DataFrame({"y": y, "score": rng.normal(1.5 * y)})


def our_curve(frame: pd.DataFrame) -> np.ndarray:
    curve = ll.threshold_curve(frame["y"], frame["score"])
    return np.array([curve.roc_auc, curve.average_precision])


def scikit_curve(frame: pd.DataFrame) -> np.ndarray:
    """One sort, with both areas worked out from its counts."""
    fpr, tpr, _ = metrics.roc_curve(frame["y"], frame["score"], drop_intermediate=False)
    tp, fp = tpr[1:] * frame["y"].sum(), fpr[1:] * (~frame["y"]).sum()
    return np.array([np.trapezoid(tpr, fpr), np.diff(tpr) @ (tp / (tp + fp))])


def scikit_folds(solver: str, frame: pd.DataFrame) -> np.ndarray:
    pipeline = make_pipeline(StandardScaler(), linear_model.LogisticRegression(C=np.inf, solver=solver, tol=1e-6))
    return model_selection.cross_val_predict(pipeline, predictors(frame), frame["y"], method="predict_proba")[:, 1]


def with_empty_level() -> pd.DataFrame:
    frame = datasets.table("logistic", MILLION, 50)
    rare = (frame["y"] == 0) & (np.arange(MILLION) % 5_000 == 0)
    return frame.assign(g=pd.Categorical.from_codes(1 * rare, ["common", "rare"]))


def untidy() -> pd.DataFrame:
    """Ten skewed amounts, ten flags from common to rare, and ten plain columns."""
    frame = datasets.table("logistic", MILLION, 30)
    scores = (predictors(frame) - predictors(frame).mean()) / predictors(frame).std()
    amounts = {name: np.exp(scores[name]) for name in scores.columns[:10]}
    flags = {name: 1 * (scores[name] > cut / 3) for cut, name in enumerate(scores.columns[10:20])}
    return frame.assign(**amounts, **flags)


def ill_conditioned() -> pd.DataFrame:
    frame = datasets.table("linear", MILLION, 42)
    return frame.assign(**{f"power{power}": frame["x2"] ** power for power in range(2, 10)})


def fitted_both() -> tuple[pd.DataFrame, Any, Any, Any]:
    frame = datasets.table("logistic", MILLION, 20)
    scikit = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-7)
    plain = sm.Logit(frame["y"], peers.with_constant(frame)).fit(disp=False)
    return frame, ll.fit(frame, "y ~ .", model="logistic"), plain, scikit.fit(predictors(frame), frame["y"])


def fitted_on_one_array() -> tuple[pd.DataFrame, Any, Any, Any]:
    frame, *fits = fitted_both()
    return datasets.in_one_array(frame), *fits


def fitted_with_factors() -> tuple[pd.DataFrame, Any, Any]:
    frame = datasets.policies(MILLION)
    return frame, ll.fit(frame, "y ~ .", model="poisson", exposure="exposure"), peers.glum_fit(frame)


def penalised(method: str, model: str, **others: Callable[[], Any]) -> Case:
    """Libraries draw their own folds and penalties, so the answers agree only roughly."""
    title = f"{method.capitalize()} {model} with cross-validation, 200,000 x 30"
    contenders = {name.replace("_", "-"): peers.estimator(make, standardise=True) for name, make in others.items()}
    return Case(title, partial(datasets.table, model, 200_000, 30), fitting(model, method=method), contenders, 2, 0.05)


LOGISTIC = family("Logistic, 1M x 50", "logistic", MILLION, 50, 4)
LINEAR = family("Linear, 1M x 50", "linear", MILLION, 50)
SCORING = Case(
    "Scoring, 1M x 20",
    fitted_both,
    lambda both: both[1].predict(both[0])["probability"].to_numpy(),
    {
        "scikit-learn": lambda both: both[3].predict_proba(predictors(both[0]))[:, 1],
        "statsmodels": lambda both: both[2].predict(peers.with_constant(both[0])).to_numpy(),
    },
)
POISSON = {
    "ours": fitting("poisson", exposure="exposure"),
    "peers": {"glum": lambda frame: peers.glum_fit(frame).coef_},
}
_LDA = partial(discriminant_analysis.LinearDiscriminantAnalysis, solver="lsqr")
_PROBIT = partial(peers.statsmodels, sm.Probit, fit={"disp": False})

CASES = [
    LOGISTIC,
    LINEAR,
    Case("Poisson, 1M rows, 8 numbers and 5 factors", partial(datasets.policies, MILLION), **POISSON, bar=3),
    Case(
        "LDA, 1M x 50, 5 classes",
        partial(datasets.table, "lda", MILLION, 50),
        fitting("lda"),
        {
            f"scikit-learn {solver}": peers.estimator(partial(_LDA, solver=solver))
            for solver in ("lsqr", "eigen", "svd")
        },
        bar=5,
    ),
    Case("Threshold curve, 5M scores", scores, our_curve, {"scikit-learn": scikit_curve}, bar=5),
    Case(
        "Five-fold scores, 1M x 30",
        partial(datasets.table, "logistic", MILLION, 30),
        lambda frame: ll.out_of_fold(frame, "y ~ .", model="logistic")["probability"].to_numpy(),
        {f"scikit-learn {solver}": partial(scikit_folds, solver) for solver in ("newton-cholesky", "lbfgs")},
        bar=6,
        tolerance=0.05,  # The folds differ.
    ),
    *(
        family(f"{model.replace('_', ' ').capitalize()}, 1M x 20", model, MILLION, 20)
        for model in ("gamma", "inverse_gaussian", "tweedie", "quasipoisson", "multinomial")
    ),
    replace(family("Negative binomial, 200,000 x 20", "negative_binomial", 200_000, 20), tolerance=1e-3),
    Case(
        "Probit, 1M x 20",
        partial(datasets.table, "logistic", MILLION, 20),
        fitting("logistic", link="probit"),
        {"statsmodels": _PROBIT()},
    ),
    Case(
        "Least absolute deviations, 200,000 x 20",
        partial(datasets.table, "linear", 200_000, 20),
        fitting("linear", method="lad"),
        {"statsmodels": peers.statsmodels(sm.QuantReg)},
        tolerance=1e-2,
    ),
    penalised("lasso", "linear", scikit_learn=partial(linear_model.LassoCV, alphas=40, eps=1e-4)),
    penalised("ridge", "linear", scikit_learn=partial(linear_model.RidgeCV, alphas=np.geomspace(1, 1e8, 40))),
    penalised(
        "lasso", "logistic", glum=partial(glum.GeneralizedLinearRegressorCV, family="binomial", l1_ratio=1, n_alphas=40)
    ),
    penalised(
        "ridge", "logistic", scikit_learn=partial(linear_model.LogisticRegressionCV, Cs=40, scoring="neg_log_loss")
    ),
    Case(
        "Logistic with robust errors, 1M x 20",
        partial(datasets.table, "logistic", MILLION, 20),
        fitting("logistic", "std_error", cov="HC1"),
        {
            "glum": peers.glum_robust_errors,
            "statsmodels": peers.statsmodels(sm.Logit, True, {"disp": False, "cov_type": "HC1"}),
        },
    ),
    Case(
        "Marginal effects, 1M x 20",
        fitted_both,
        lambda both: both[1].marginal_effects()["std_error"].to_numpy(),
        {"statsmodels": lambda both: both[2].get_margeff().margeff_se},
    ),
    SCORING,
    Case(
        "Scoring, 1M rows, 8 numbers and 5 factors",
        fitted_with_factors,
        lambda both: both[1].predict(both[0])["prediction"].to_numpy(),
        {"glum": lambda both: both[2].predict(predictors(both[0]), offset=np.log(both[0]["exposure"]))},
    ),
    *(small(model, rows) for rows in (200, 20_000) for model in ("linear", "logistic", "poisson")),
    family("Logistic, 100,000 x 500", "logistic", 100_000, 500),
    Case("Logistic, 1M x 50, sorted by class", lambda: LOGISTIC.data().sort_values("y"), LOGISTIC.ours, LOGISTIC.peers),
    replace(LINEAR, title="Linear, 1M x 50, in one array", data=lambda: datasets.in_one_array(LINEAR.data())),
    replace(SCORING, title="Scoring, 1M x 20, in one array", data=fitted_on_one_array),
    Case("Logistic, 1M x 30, skewed and with rare flags", untidy, LOGISTIC.ours, LOGISTIC.peers),
    Case("Poisson, with the factors as text", partial(datasets.policies, MILLION, "str"), **POISSON),
    Case(
        "Firth for a level with no events, 1M x 50",
        with_empty_level,
        lambda frame: fitting("logistic")(frame)[:-1],
        {"our plain fit": lambda frame: fitting("logistic")(frame.drop(columns="g"))},
        bar=0.1,
        tolerance=1e-2,
    ),
    Case(
        "Linear, 1M x 50, with powers to the ninth",
        ill_conditioned,
        fitting("linear"),
        {
            "scikit-learn": peers.estimator(partial(linear_model.LinearRegression, tol=1e-15), standardise=True),
            "statsmodels QR": peers.statsmodels(sm.OLS, fit={"method": "qr"}),
        },
    ),
    Case(
        "Logistic, 10M x 50",
        partial(datasets.table, "logistic", 10 * MILLION, 50),
        LOGISTIC.ours,
        {"our fit of 1M of the rows": lambda frame: LOGISTIC.ours(frame[:MILLION])},
        bar=1 / 12,
        tolerance=0.2,
    ),
]
