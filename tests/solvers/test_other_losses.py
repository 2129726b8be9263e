"""Least absolute deviations, penalties and LDA."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import linearlab as ll


def least_total_deviation(matrix, y):
    """By duality, the largest y'd with X'd = 0 and |d| <= 1."""
    return -optimize.linprog(-y, A_eq=matrix.T, b_eq=np.zeros(matrix.shape[1]), bounds=(-1, 1)).fun


@pytest.mark.parametrize("rows, decimals", [(15, 0), (60, 0), (400, 6), (30_000, 6), (30_000, 0)])
def test_lad_reaches_the_linear_programmes_optimum(rows, decimals):
    rng = np.random.default_rng(rows)
    x = rng.normal(size=(rows, 2)).round(decimals)
    y = (x @ [1, -2] + rng.standard_t(2, rows) * (1 + np.abs(x[:, 0]))).round(decimals)
    fit = ll.fit(pd.DataFrame(x, columns=["a", "b"]).assign(y=y), "y ~ .", method="lad")
    best = least_total_deviation(np.column_stack([np.ones(rows), x]), y)
    assert fit.rows["residual"].abs().sum() == pytest.approx(best, rel=1e-9)


def sparse_truth(rows, columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=100 + 3 * frame.x0 - 2 * frame.x1 + rng.normal(size=rows))


def test_lasso_finds_the_signal_among_more_columns_than_rows():
    frame = sparse_truth(560, 150)
    fit = ll.fit(frame[:60], "y ~ .", method="lasso")
    assert set(fit.coefficients["estimate"].abs().nlargest(3).index) == {"Intercept", "x0", "x1"}
    assert np.std(fit.predict(frame[60:])["prediction"] - frame.y[60:]) < 1.4


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_one_event_is_named_as_why_no_penalty_can_be_chosen(model):
    frame = sparse_truth(50, 4).assign(y=[1] + 49 * [0])
    with pytest.raises(ll.InputError, match=r"only one row has an event\. Set the penalty"):
        ll.fit(frame, "y ~ .", model=model, method="lasso")
    assert ll.fit(frame, "y ~ .", model=model, method="lasso", penalty=0.01).rows["fitted"].sum() == pytest.approx(1)


def test_ridge_is_its_closed_form_in_any_units():
    frame = sparse_truth(30, 50)
    x = frame.drop(columns="y").to_numpy()
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    slopes = np.linalg.solve(z.T @ z / 30 + 0.5 * np.eye(50), z.T @ frame.y / 30)
    rescaled = frame.assign(x0=frame.x0 * 1e6 + 1e9, flat=2.0)
    predicted = ll.fit(rescaled, "y ~ .", method="ridge", penalty=0.5).predict(rescaled)["prediction"]
    assert predicted.to_numpy() == pytest.approx(frame.y.mean() + z @ slopes)


@pytest.mark.parametrize("model", ["logistic", "multinomial", "negative_binomial", "gamma"])
@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_cross_validation_shrinks_noise_to_almost_nothing(model, method):
    rng = np.random.default_rng(1)
    y = {"logistic": rng.integers(0, 2, 200), "multinomial": rng.integers(0, 3, 200)}.get(
        model, rng.geometric(0.3, 200)
    )
    frame = pd.DataFrame(rng.normal(size=(200, 12))).add_prefix("x").assign(y=y)
    shrunk, plain = (
        ll.fit(frame, "y ~ .", model=model, method=each).coefficients.filter(like="x", axis=0)
        for each in (method, None)
    )
    assert np.linalg.norm(shrunk["estimate"]) < 0.5 * np.linalg.norm(plain["estimate"])


def test_lda_ignores_a_redundant_column():
    rng = np.random.default_rng(2)
    y = rng.integers(0, 4, 4000)
    frame = pd.DataFrame(rng.normal(size=(4000, 3)) + np.eye(4, 3)[y], columns=list("abc"))
    fit = ll.fit(frame.assign(total=frame.sum(axis=1), y=y), "y ~ .", model="lda")
    ours = fit.predict(frame.assign(total=frame.sum(axis=1))).filter(like="probability")
    np.testing.assert_allclose(ours, LinearDiscriminantAnalysis().fit(frame, y).predict_proba(frame), atol=2e-3)
    assert fit.statistics["shrinkage"] == 0


def test_lda_shrinks_a_singular_scatter_and_says_so():
    rng = np.random.default_rng(3)
    y = np.arange(440) % 2
    frame = pd.DataFrame(rng.normal(size=(440, 80)) + 0.6 * y[:, None]).add_prefix("x").assign(y=y)
    fit = ll.fit(frame[:40], "y ~ .", model="lda")
    assert "shrinkage" in {finding.code for finding in fit.findings}
    assert (fit.predict(frame[40:])["prediction"] == y[40:]).mean() > 0.95


@pytest.mark.parametrize("method", ["ridge", "lasso"])
@pytest.mark.parametrize("model", ["linear", "logistic"])
def test_a_wide_fit_meets_the_conditions_for_a_minimum(model, method):
    frame = sparse_truth(50, 600)
    frame["y"] = frame.y if model == "linear" else 1 * (frame.y > 100)
    fit = ll.fit(frame, "y ~ .", model=model, method=method)
    x = frame.drop(columns="y").to_numpy()
    residuals = frame.y - fit.predict(frame)["prediction" if model == "linear" else "probability"]
    pull = residuals.to_numpy() @ x / x.std(axis=0) / 50 / fit.statistics["penalty"]
    slopes = fit.coefficients["estimate"].to_numpy()[1:] * x.std(axis=0)
    assert residuals.mean() == pytest.approx(0, abs=1e-8)
    if method == "ridge":
        assert pull == pytest.approx(slopes, abs=1e-6)
    else:
        assert slopes.any() and np.abs(pull).max() < 1 + 1e-5
        assert pull[slopes != 0] == pytest.approx(np.sign(slopes[slopes != 0]), abs=1e-5)
