"""Properties that hold for every family, and agreement with plain statsmodels on the route that large data takes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import linearlab as ll

LOG = sm.families.links.Log()
FAMILIES = {
    "linear": ("amount", {}, sm.families.Gaussian()),
    "logistic": ("event", {}, sm.families.Binomial()),
    "binomial": ("event", {"link": "probit"}, sm.families.Binomial(sm.families.links.Probit())),
    "poisson": ("count", {}, sm.families.Poisson()),
    "gamma": ("amount", {}, sm.families.Gamma(LOG)),
    "inverse_gaussian": ("amount", {}, sm.families.InverseGaussian(LOG)),
    "gaussian": ("amount", {"link": "log"}, sm.families.Gaussian(LOG)),
    "tweedie": ("count", {"power": 1.5}, sm.families.Tweedie(LOG, 1.5)),
}
ALL = {name: case[:2] for name, case in FAMILIES.items()} | {
    "negative_binomial": ("count", {}),
    "multinomial": ("kind", {}),
}


def synthetic(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"x": rng.normal(size=rows), "z": rng.normal(size=rows), "g": rng.choice(list("abcdefgh"), rows)}
    )
    eta = 0.5 * frame.x - 0.3 * frame.z + 0.4 * (frame.g == "b")
    return frame.assign(
        amount=rng.gamma(5, np.exp(eta) / 5),
        event=1 * (rng.logistic(size=rows) < eta - 1),
        count=rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, rows)),
        kind=np.digitize(eta + rng.logistic(size=rows), [-1, 1]),
        times=rng.integers(0, 4, rows),
    )


def fit(frame, model, terms="x + z + g", **more):
    response, options = ALL[model]
    return ll.fit(frame, f"{response} ~ {terms}", model=model, **options, **more)


def assert_same(ours, theirs, columns=("estimate", "std_error"), rtol=2e-6):
    np.testing.assert_allclose(ours[list(columns)], theirs[list(columns)], rtol=rtol, atol=1e-8)


@pytest.mark.parametrize("model", FAMILIES)
def test_many_sorted_rows_with_a_rare_level_match_statsmodels(model):
    response, _, family = FAMILIES[model]
    frame = synthetic(25_000)
    frame.loc[np.flatnonzero(frame.event)[:2], "g"] = frame.loc[np.flatnonzero(1 - frame.event)[:3], "g"] = "rare"
    frame = frame.sort_values(response)
    dense = sm.add_constant(pd.get_dummies(frame[["x", "z", "g"]], drop_first=True, dtype=float))
    plain = sm.GLM(frame[response], dense, family).fit(tol=1e-10, tol_criterion="params")
    ours = fit(frame, model)
    assert_same(ours.coefficients, pd.DataFrame({"estimate": plain.params, "std_error": plain.bse}))
    assert ours.statistics["deviance"] == pytest.approx(plain.deviance)


@pytest.mark.parametrize("model", ALL)
@pytest.mark.parametrize("errors", [{}, {"cov": "HC1"}, {"cluster": "g"}], ids=str)
def test_frequency_equals_repeated_rows(model, errors):
    frame = synthetic(300)
    short = fit(frame, model, "x + spline(z, 2)", frequency="times", **errors)
    long = fit(frame.loc[frame.index.repeat(frame.times)], model, "x + spline(z, 2)", **errors)
    assert_same(short.coefficients, long.coefficients, ("estimate", "std_error", "p_value"), rtol=1e-4)
    assert short.statistics == pytest.approx(long.statistics, rel=1e-5)
    assert_same(short.marginal_effects(), long.marginal_effects(), rtol=1e-4)


@pytest.mark.parametrize("model", ALL)
def test_units_and_origins_change_no_test(model):
    frame = synthetic(400)
    plain, moved = (
        fit(data, model, "z + x*g") for data in (frame, frame.assign(x=1.7e12 + 6e4 * frame.x, z=frame.z * 1e-9))
    )
    assert_same(moved.joint_tests(), plain.joint_tests(), ["statistic"], rtol=1e-5)
    assert moved.statistics == pytest.approx(plain.statistics, rel=1e-5)


@pytest.mark.parametrize("model", ALL)
def test_a_redundant_column_is_named_and_changes_nothing(model):
    frame = synthetic(400).assign(both=lambda data: (0.1 * data.x - 3.7 * data.z + 2).round(7), flat=0.1)
    plain, padded = fit(frame, model), fit(frame, model, "x + z + both + flat + g")
    assert_same(padded.coefficients.loc[plain.coefficients.index], plain.coefficients)
    assert padded.coefficients.filter(regex="both|flat", axis=0).isna().all(axis=None)
    assert [finding.columns for finding in padded.findings if finding.code == "aliased"] == [("both", "flat")]


def test_a_high_degree_polynomial_keeps_its_digits():
    x = np.linspace(3, 9, 80)
    truth = np.array([(-1) ** power * 10.0 ** (2 - power / 2) for power in range(9)])
    frame = pd.DataFrame({"x": x, "y": np.polynomial.polynomial.polyval(x, truth)})
    table = ll.fit(frame, "y ~ " + " + ".join(f"x^{power}" for power in range(1, 9))).coefficients
    assert table["estimate"].to_numpy() == pytest.approx(truth, rel=1e-5)


def test_a_badly_misclassified_outlier_counts_in_full():
    rng = np.random.default_rng(2)
    x = np.append(rng.normal(size=5000), 40)
    y = np.append(rng.logistic(size=5000) < 3 * x[:-1], False)
    intercept, slope = ll.fit(pd.DataFrame({"x": x, "y": y}), "y ~ x", model="logistic").coefficients["estimate"]
    assert 40 * slope > 100
    assert (y - expit(intercept + slope * x)) @ x == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("model", ["logistic", "poisson", "gamma"])
@pytest.mark.parametrize("scale", [1, 1e60], ids=["plain", "past single precision"])
def test_many_dense_columns_match_statsmodels(model, scale):
    response, _, family = FAMILIES[model]
    frame = synthetic(20_000)
    dense = pd.DataFrame(np.random.default_rng(1).normal(frame[["x"]], size=(20_000, 18))).add_prefix("v")
    plain = sm.GLM(frame[response], sm.add_constant(dense), family).fit(tol=1e-10, tol_criterion="params")
    ours = fit((dense * scale).assign(**{response: frame[response]}), model, ".").coefficients
    ours.iloc[1:] *= scale
    assert_same(ours, pd.DataFrame({"estimate": plain.params, "std_error": plain.bse}))


@pytest.mark.parametrize("model", ["logistic", "poisson"])
def test_skewed_rare_distant_and_redundant_columns_match_statsmodels(model):
    response, _, family = FAMILIES[model]
    frame, rng = synthetic(60_000), np.random.default_rng(1)
    near = frame[["x"]].assign(skewed=np.exp(1.5 * frame.z), rare=1.0 * (rng.random(60_000) < 0.001), time=frame.times)
    plain = sm.GLM(frame[response], sm.add_constant(near), family).fit(tol=1e-10, tol_criterion="params")
    far = near.assign(time=near.time + 1.7e9, total=near.x + near.skewed, **{response: frame[response]})
    ours = fit(far, model, ".").coefficients
    assert_same(ours[1:-1], pd.DataFrame({"estimate": plain.params, "std_error": plain.bse})[1:])
    assert ours.loc["total"].isna().all()


@pytest.mark.parametrize("model", ["linear", "poisson"])
def test_a_wide_factor_alone_gives_the_means_of_its_levels(model):
    frame = synthetic(45_000)
    means = frame.groupby("g")[ALL[model][0]].mean().to_numpy()
    estimates = fit(frame, model, "g - 1").coefficients["estimate"].to_numpy()
    assert estimates == pytest.approx(means if model == "linear" else np.log(means))


def test_an_extreme_row_outside_the_sample_does_no_harm():
    frame = synthetic(40_000)
    frame.loc[np.flatnonzero(frame["count"] == 0)[:3], "x"] = [300, 400, 500]
    plain = sm.GLM(frame["count"], sm.add_constant(frame.x), sm.families.Poisson()).fit()
    assert fit(frame, "poisson", "x").coefficients["estimate"].to_numpy() == pytest.approx(plain.params, rel=1e-6)


def test_counts_without_overdispersion_get_the_poisson_fit():
    frame = synthetic(500).assign(count=np.random.default_rng(0).binomial(4, 0.5, 500))
    result = fit(frame, "negative_binomial")
    assert result.statistics["theta"] == np.inf
    assert_same(result.coefficients, fit(frame, "poisson").coefficients)


def test_a_fit_on_the_boundary_is_refused():
    frame = pd.DataFrame({"x": np.arange(30), "y": [0, 0, 0, 1, 0, 1, 0, 1, 1, 0] + [1] * 20})
    with pytest.raises(ll.InputError, match="boundary"):
        ll.fit(frame, "y ~ x", model="binomial", link="log")
