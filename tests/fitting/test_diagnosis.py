"""Each check fails on the fault that it is for, and none fails on a right model or a trivial fault."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import linearlab as ll
from linearlab.fitting.checks import Diagnosis

RIGHT = {
    "linear": lambda rng, x: rng.normal(x),
    "logistic": lambda rng, x: rng.random(len(x)) < expit(x),
    "poisson": lambda rng, x: rng.poisson(np.exp(x / 2)),
    "negative_binomial": lambda rng, x: rng.poisson(rng.gamma(2, np.exp(x / 2))),
    "gamma": lambda rng, x: rng.gamma(2, np.exp(x / 2)),
    "inverse_gaussian": lambda rng, x: rng.wald(np.exp(x / 4), 3),
    "tweedie": lambda rng, x: rng.gamma(rng.poisson(np.exp(x / 4)), np.exp(x / 4)),
}


def diagnose(draw, model="linear", rows=2000, formula="y ~ x", **options):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    frame = pd.DataFrame({"x": x, "y": draw(rng, x), "twin": x + rng.normal(0, 0.1, rows)})
    return Diagnosis(ll.fit(frame, formula, model=model, power=1.5 if model == "tweedie" else None, **options))


def failures(diagnosis):
    return {name for name, check in diagnosis.checks.items() if not check.passed}


@pytest.mark.parametrize("model", RIGHT)
def test_a_right_model_passes_and_its_quantile_residuals_are_normal(model):
    diagnosis = diagnose(RIGHT[model], model)
    assert failures(diagnosis) == set()
    assert stats.kstest(diagnosis.quantiles["residual"], "norm").pvalue > 0.01


@pytest.mark.parametrize(
    "fault, draw, options",
    [
        ("shape", lambda rng, x: rng.normal(x + x**2 / 3), {}),
        ("shape", lambda rng, x: rng.random(len(x)) < expit(x + x**2 - 2), {"model": "logistic"}),
        ("spread", lambda rng, x: rng.normal(x, np.exp(x / 3)), {}),
        ("distribution", lambda rng, x: x + rng.exponential(size=len(x)), {}),
        ("influence", lambda rng, x: rng.normal(x) + 40 * (x == x.max()), {"rows": 50}),
        ("overdispersion", RIGHT["negative_binomial"], {"model": "poisson"}),
        ("collinearity", RIGHT["linear"], {"formula": "y ~ x + twin"}),
        ("events", lambda rng, x: np.arange(len(x)) < 6, {"model": "logistic"}),
    ],
)
def test_a_fault_is_found_with_a_remedy(fault, draw, options):
    check = diagnose(draw, **options).checks[fault]
    assert not check.passed
    assert check.remedy


def test_trivial_faults_pass_however_many_rows():
    assert (
        failures(diagnose(lambda rng, x: x + x**2 / 30 + rng.standard_t(20, len(x)) * np.exp(x / 20), rows=300_000))
        == set()
    )


def test_actual_against_expected_is_per_unit_of_exposure():
    frame = pd.DataFrame({"claims": [1, 3, 0, 4], "years": [1.0, 3, 2, 10], "area": ["a", "a", "b", None]})
    table = Diagnosis(ll.fit(frame, "claims ~ 1", model="poisson", exposure="years")).by_column("area")
    assert table["actual"].to_dict() == pytest.approx({"a": 1, "b": 0, "(missing)": 0.4})
    assert list(table["ratio"]) == pytest.approx([2, 0, 0.8])


def test_three_classes_have_one_family_and_no_actual_against_expected():
    rng = np.random.default_rng(0)
    fit = ll.fit(pd.DataFrame({"x": rng.normal(size=90), "y": rng.choice([*"abc"], 90)}), "y ~ x", model="multinomial")
    assert ll.compare_families(fit).index.tolist() == ["multinomial"]
    with pytest.raises(ll.InputError, match="three or more classes"):
        ll.Diagnosis(fit).by_column("x")
