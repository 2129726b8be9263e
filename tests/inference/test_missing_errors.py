"""Where the data say nothing of an error, no table makes one up. The data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import linearlab as ll


def sample(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=rows), "g": rng.choice([*"abc"], rows), "site": np.arange(rows) % 30})
    return frame.assign(y=np.exp(rng.normal(size=rows) * np.where(frame.g == "a", 1, 0.3))), rng


@pytest.mark.parametrize(("formula", "cov"), [("log(y) ~ g", None), ("y ~ g", "HC0"), ("y ~ g", "HC1")])
def test_a_level_of_one_row_has_no_robust_interval(formula, cov):
    frame, _ = sample()
    frame.loc[0, "g"] = "single"
    fit = ll.fit(frame, formula, cov=cov)
    predicted = fit.predict(frame[:2], intervals=True)
    assert predicted["conf_low"].isna().tolist() == [True, False]
    assert "single row" in predicted["note"][0]
    assert fit.marginal_effects()["p_value"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize("effect", [0, 2])
def test_a_robust_test_without_a_separated_level_never_clears_its_term(effect):
    frame, rng = sample(rows=900)
    frame["y"] = (rng.random(900) < expit(effect * (frame.g == "b"))) & (frame.g != "c")
    small, large = (ll.fit(frame, formula, model="logistic", cluster="site") for formula in ("y ~ x", "y ~ x + g"))
    for p_value in large.joint_tests().loc["g", "p_value"], ll.compare([small, large])["p_value"].iloc[1]:
        assert p_value < 0.001 if effect else np.isnan(p_value)


@pytest.mark.parametrize("seed", range(4))
def test_under_firth_an_effect_with_an_interaction_is_tested_on_its_own_scale(seed):
    frame, rng = sample(seed, 600)
    frame["y"] = rng.random(600) < expit(np.where(frame.g == "a", 2 * frame.x, -3.5 - frame.x))
    effects = ll.fit(frame, "y ~ x * g", model="logistic", method="firth").marginal_effects()
    assert (np.sign(effects["statistic"]) == np.sign(effects["estimate"])).all()
    assert ((effects["p_value"] < 0.05) == (effects["conf_low"] * effects["conf_high"] > 0)).all()


def test_rounding_noise_is_neither_described_nor_checked():
    frame, _ = sample()
    fit = ll.fit(frame.assign(y=2 * frame.x + 1), "y ~ x + g")
    assert " for g = " not in str(fit)
    assert not ll.Diagnosis(fit).checks


def test_a_mean_outside_the_range_of_new_rows_is_noted():
    frame, rng = sample(rows=2000)
    frame["y"] = np.exp(rng.normal(size=2000) * np.exp(0.5 * frame.x))
    predicted = ll.fit(frame, "log(y) ~ x").predict(pd.DataFrame({"x": [0, 12]}), intervals=True)
    assert (predicted["prediction"] > predicted["pred_high"]).tolist() == [False, True]
    assert "outside" in predicted["note"][1]
