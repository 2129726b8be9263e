"""Cases in which two tables of one fit, or a table and the truth, could disagree. The data is synthetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.optimize import minimize
from scipy.special import expit

import linearlab as ll
from linearlab.export.methods import methods
from linearlab.export.relativities import relativities
from linearlab.presentation.narrative import sentences


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def frame(rng):
    columns = {name: rng.normal(size=400) for name in ("x", "z", "noise")}
    return pd.DataFrame(columns).assign(g=rng.choice(list("abc"), 400), site=np.arange(400) // 10)


@pytest.fixture
def no_events(frame, rng):
    """The level 'c' has twelve rows and no event."""
    g = np.where(frame.index < 12, "c", frame.g.replace("c", "a"))
    return frame.assign(g=g, y=(rng.logistic(size=400) < frame.x - 1.2) & (g != "c"))


@pytest.mark.parametrize("model", ["poisson", "logistic"])
def test_a_level_of_zeros_leaves_the_other_tests_clustered(no_events, model):
    small, large = (ll.fit(no_events, formula, model, cluster="site") for formula in ("y ~ x + g", "y ~ x + g + z"))
    expected = pytest.approx(large.coefficients.loc["z", "p_value"], rel=1e-6)
    assert large.joint_tests().loc["z", "p_value"] == expected and ll.compare([small, large])["p_value"][1] == expected


@pytest.mark.parametrize("smaller", ["noise ~ g - 1", "noise ~ g"])
@pytest.mark.parametrize("cov", [None, "HC2"])
def test_nesting_goes_by_the_span(frame, smaller, cov):
    frame = frame.assign(noise=frame.noise + 9, total=frame.x + frame.z)
    large = ll.fit(frame, "noise ~ g + x", cov=cov)
    assert ll.compare([ll.fit(frame, smaller, cov=cov), large])["p_value"][1] == pytest.approx(
        large.coefficients["p_value"]["x"]
    )
    apart, summed, other = (ll.fit(frame, f"noise ~ {terms}", cov=cov) for terms in ("x + z", "total", "g + site"))
    plain = smf.ols("noise ~ x + z", frame).fit(cov_type=cov or "nonrobust", use_t=True)
    assert ll.compare([summed, apart])["p_value"][1] == pytest.approx(plain.t_test("x = z").pvalue)
    assert "p_value" not in ll.compare([summed, other])


def test_firth_has_a_nested_test_and_effects_that_agree_with_its_profile(no_events):
    small, large = (ll.fit(no_events, formula, "logistic") for formula in ("y ~ g", "y ~ g + z"))
    assert ll.compare([small, large])["p_value"][1] == pytest.approx(large.coefficients.loc["z", "p_value"], rel=1e-3)
    p_value = small.coefficients.loc["g[c]", "p_value"]
    assert small.marginal_effects().loc["g[c]", "p_value"] == pytest.approx(p_value, rel=1e-6)
    # At the confidence at which the coefficient's interval touches zero, so does the effect's.
    touching = ll.fit(no_events, "y ~ g", "logistic", confidence=1 - p_value).marginal_effects().loc["g[c]"]
    base = no_events.y[no_events.g == "a"].mean()
    assert touching["conf_high"] == pytest.approx(0, abs=1e-3) and touching["conf_low"] > -base - 0.06
    assert "Crude estimates are by maximum likelihood" in methods(large)


def test_firths_method_by_choice_keeps_the_profile_for_a_separated_level(no_events):
    asked, switched = (ll.fit(no_events, "y ~ x + g", "logistic", cov="HC1", method=m) for m in ("firth", None))
    pd.testing.assert_frame_equal(asked.coefficients, switched.coefficients)


@pytest.mark.parametrize("seed", [4, 9, 20, 33, 56, 71])
def test_no_start_of_another_optimiser_beats_firths_estimate(seed):
    rng = np.random.default_rng(seed)
    x, second = np.exp(2 * rng.normal(size=60)), rng.random(60) < 0.5
    y, design = rng.logistic(size=60) < x / 2 - 3, np.column_stack([np.ones(60), x, second, x * second])

    def loss(beta):
        eta = design @ beta
        information = design.T * (expit(eta) * expit(-eta) + 1e-300) @ design
        return np.sum(np.logaddexp(0, eta) - y * eta) - np.linalg.slogdet(information)[1] / 2

    ours = ll.fit(pd.DataFrame({"x": x, "g": second, "y": y}), "y ~ x*g", "logistic", method="firth")
    theirs = min(
        minimize(loss, start, method="Nelder-Mead").fun for start in rng.normal(size=(12, 4)) * [3, 0.5, 2, 0.5]
    )
    assert loss(ours.coefficients["estimate"].to_numpy()) <= theirs + 1e-6


def test_an_infinite_level_has_a_marginal_effect_but_no_test_of_it(no_events):
    effect = ll.fit(no_events, "y ~ g", "poisson").marginal_effects().loc["g[c]"]
    assert effect["estimate"] == pytest.approx(-no_events.y[no_events.g == "a"].mean()) and effect[1:].isna().all()


@pytest.mark.parametrize("model", ["poisson", "logistic"])
def test_an_empty_reference_level_is_the_one_that_is_named(no_events, model):
    (warning,) = (
        f for f in ll.fit(no_events, "y ~ x + g", model, reference={"g": "c"}).findings if f.code == "separation"
    )
    assert "perfectly by 'g[c]'." in warning.message


def test_only_a_sign_that_every_separating_direction_shares_is_shown(frame):
    apart = frame[frame.x.abs() > 0.5]
    estimates = ll.fit(apart.assign(y=apart.x > 0), "y ~ x + z", "logistic", link="probit").coefficients["estimate"]
    assert estimates["x"] == np.inf and np.isnan(estimates["z"])


@pytest.mark.parametrize(
    ("formula", "cluster"), [("noise ~ x + C(site)", "site"), ("noise ~ x + z + spline(site, 3) + g", "g")]
)
def test_a_level_that_is_its_own_cluster_has_no_interval_anywhere(frame, formula, cluster):
    fit = ll.fit(frame, formula, cluster=cluster)
    for table in (fit.coefficients, fit.marginal_effects()):
        assert table["std_error"][table.index.str.startswith(f"{cluster}[")].isna().all()
    plain = smf.ols(formula.replace("spline(site, 3)", "1"), frame).fit(
        cov_type="cluster", cov_kwds={"groups": frame.site}
    )
    assert cluster == "g" or fit.coefficients.loc["x", "std_error"] == pytest.approx(plain.bse["x"])
    assert np.isnan(fit.joint_tests().loc[cluster, "p_value"]) and np.isfinite(fit.joint_tests().loc["x", "p_value"])
    assert fit.predict(frame[:3], intervals=True)["conf_low"].isna().all()


def test_a_tweedie_rate_balances_when_short_policies_cost_more_a_year(frame, rng):
    frame = frame.loc[frame.index.repeat(50)].assign(years=rng.uniform(0.01, 1, 20_000))
    claims = rng.poisson(0.4 * frame.years**0.3)
    frame["cost"] = rng.gamma(claims + 1e-12, 100) * (claims > 0)
    fit = ll.fit(frame, "cost ~ g", "tweedie", power=1.7, exposure="years")
    family = sm.families.Tweedie(var_power=1.7)
    plain = smf.glm("I(cost / years) ~ g", frame, family=family, var_weights=frame.years).fit(tol=1e-13)
    assert fit.coefficients[["estimate", "std_error"]].to_numpy() == pytest.approx(
        np.c_[plain.params, plain.bse], rel=1e-5
    )
    assert fit.predict(frame)["prediction"].sum() == pytest.approx(frame.cost.sum())
    with_offset = ll.fit(frame.assign(shift=np.log(frame.years)), "cost ~ g", "tweedie", power=1.7, offset="shift")
    assert [ll.Diagnosis(each).checks["balance"].passed for each in (fit, with_offset)] == [True, False]


def test_every_mean_of_a_logged_response_follows_uneven_scatter(frame, tmp_path):
    frame["y"] = np.exp(0.4 * frame.x + frame.noise * frame.g.map({"a": 0.1, "b": 0.5, "c": 1.2}))
    fit = ll.fit(frame, "log(y) ~ x + g")
    fit.save(tmp_path / "model.json")
    predicted = ll.load_model(tmp_path / "model.json").predict(frame, intervals=True)
    plain = smf.glm("y ~ g + x", frame, family=sm.families.Poisson()).fit()
    assert predicted["prediction"].to_numpy() == pytest.approx(plain.fittedvalues.to_numpy())
    gap = (plain.predict(frame.assign(g="c")) - plain.predict(frame.assign(g="a"))).mean()
    assert fit.marginal_effects().loc["g[c]", "estimate"] == pytest.approx(gap)
    assert relativities(fit)["Relativity"].iloc[-1] == pytest.approx(np.exp(plain.params["g[T.c]"]))
    logged = smf.ols("np.log(y) ~ g + x", frame).fit().get_prediction().conf_int(obs=True)
    assert predicted[["pred_low", "pred_high"]].to_numpy() == pytest.approx(np.exp(logged))


def test_families_beside_a_logged_response_are_fitted_to_the_response(frame):
    frame["y"] = np.exp(frame.x / 2 + frame.noise / 3)
    table = ll.compare_families(ll.fit(frame, "log(y) ~ x"))
    assert table.loc["gamma", "aic"] == pytest.approx(ll.fit(frame, "y ~ x", "gamma").statistics["aic"])
    assert table["aic"].idxmin() == "linear"


def test_sentences_follow_the_model(frame, rng):
    frame = frame.assign(
        y=rng.gamma(30, 1 / (2 - 0.3 * frame.x) / 30), far=1000 + frame.noise, ill=1 * (frame.noise < frame.x)
    )
    assert (
        "y is higher for each rise of 1 in x (its inverse is 0.3"
        in sentences(ll.fit(frame, "y ~ x", "gamma", link="inverse").model)[1]
    )
    share = smf.ols("far ~ g", frame).fit().rsquared
    assert f"explains {share:.1%}" in sentences(ll.fit(frame, "far ~ g - 1").model)[0]
    crude = ll.crude_coefficients(ll.fit(frame, "far ~ g + x - 1"))
    assert list(crude["estimate"][:3]) == pytest.approx(list(frame.groupby("g").far.mean()))
    assert "the risk of ill" in sentences(ll.fit(frame, "ill ~ x", "poisson", cov="HC0").model)[1].lower()
    lost = {name: ll.fit(frame.assign(**{name: frame[name][100:]}), "y ~ x").findings[0].remedy for name in "xy"}
    assert "fill" in lost["x"] and not lost["y"]


def test_true_and_false_are_one_and_zero_to_a_linear_model(frame):
    frame["y"] = (frame.noise < frame.x).astype(object).mask(frame.index < 5)
    expected = smf.ols("y ~ x", frame.astype({"y": float})).fit().params
    for data in (frame, ll.read_table(frame.to_csv(index=False).upper().replace("X", "x").replace("Y", "y").encode())):
        assert list(ll.fit(data, "y ~ x").coefficients["estimate"]) == pytest.approx(list(expected))


@pytest.mark.parametrize("offset", [0, 1e9])
def test_an_exact_fit_is_named(frame, offset):
    fit = ll.fit(frame.assign(y=offset + frame.x - frame.z), "y ~ x + z")
    assert "exact_fit" in [finding.code for finding in fit.findings]
