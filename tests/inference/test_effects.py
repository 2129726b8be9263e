import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import linearlab as ll
from linearlab.comparison.fits import crude_coefficients


@pytest.fixture
def frame():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=400),
            "z": rng.gamma(3, size=400),
            "g": rng.choice(list("abcdefgh"), 400),
            "t": rng.uniform(1, 3, 400),
        }
    )
    eta = frame.x * np.where(frame.g < "d", 1, -0.5) + 0.2 * frame.z
    return frame.assign(
        event=1 * (rng.logistic(size=400) < eta),
        count=rng.poisson(frame.t * np.exp(eta / 2)),
        kind=np.digitize(eta + rng.logistic(size=400), [0, 1]),
    )


@pytest.mark.parametrize("response, plain", [("event", sm.Logit), ("count", sm.Poisson), ("kind", sm.MNLogit)])
def test_additive_effects_match_statsmodels(frame, response, plain):
    theirs = plain(frame[response], sm.add_constant(frame[["x", "z"]])).fit(disp=False).get_margeff()
    ours = ll.fit(
        frame, f"{response} ~ x + z", model="poisson" if response == "count" else "logistic"
    ).marginal_effects()
    assert ours["estimate"].to_numpy() == pytest.approx(theirs.margeff.T.ravel(), rel=1e-6)
    assert ours["std_error"].to_numpy() == pytest.approx(theirs.margeff_se.T.ravel(), rel=1e-5)


def test_effects_follow_the_predictions_through_every_kind_of_term(frame):
    fit = ll.fit(frame, "count ~ x*g + spline(x, 3):log(z) + z^2", model="poisson", exposure="t")

    def mean(**changes):
        return fit.predict(frame.assign(**changes))["prediction"].mean()

    effects = fit.marginal_effects()["estimate"]
    for name in "xz":
        assert effects[name] == pytest.approx((mean(**{name: frame[name] + 1e-6}) - mean()) / 1e-6, rel=1e-4)
    assert effects["g[f]"] == pytest.approx(mean(g="f") - mean(g="a"))
    point = fit.effect_curve("x", by="g").iloc[50]
    assert point["estimate"] == pytest.approx(mean(x=point["value"], g=point["by"], t=1.0))


@pytest.mark.parametrize("response, model, kind", [("event", "logistic", "conf"), ("z", "linear", "pred")])
def test_a_lone_predictors_band_is_the_interval_of_its_prediction(frame, response, model, kind):
    fit = ll.fit(frame, f"{response} ~ x", model=model)
    curve = fit.effect_curve("x")
    predicted = fit.predict(pd.DataFrame({"x": curve["value"]}), intervals=True)
    np.testing.assert_allclose(curve[[f"{kind}_low", f"{kind}_high"]], predicted[[f"{kind}_low", f"{kind}_high"]])


def test_an_effect_within_a_level_is_the_main_effect_at_that_reference(frame):
    within = ll.fit(frame, "event ~ x*g + z", model="logistic").effects_within_levels()
    releveled = ll.fit(frame, "event ~ x*g + z", model="logistic", reference={"g": "e"}).coefficients
    assert within.loc["x when g = e"].to_numpy() == pytest.approx(releveled.loc["x"].to_numpy(), rel=1e-6)


def test_crude_estimates_use_the_adjusted_fits_rows(frame):
    frame.loc[:50, "z"] = np.nan
    crude = crude_coefficients(ll.fit(frame, "event ~ g + z", model="logistic"))
    alone = ll.fit(frame.dropna(), "event ~ g", model="logistic").coefficients.drop("Intercept")
    np.testing.assert_allclose(crude.loc[alone.index], alone, rtol=1e-6)


def test_hc3_is_left_empty_where_one_row_decides(frame):
    frame.loc[0, "g"] = "single"
    fit, rest = ll.fit(frame, "z ~ x + g", cov="HC3"), ll.fit(frame[1:], "z ~ x + g", cov="HC3")
    assert np.isnan(fit.coefficients.loc["g[single]", "std_error"])
    assert fit.coefficients["std_error"].drop("g[single]").to_numpy() == pytest.approx(rest.coefficients["std_error"])
