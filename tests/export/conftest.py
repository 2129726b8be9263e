"""One fit of every kind, on a synthetic file as people save it."""

import numpy as np
import pandas as pd
import pytest

import linearlab as ll

KINDS = {
    "linear": ("amount ~ x*area + spline(z, 3) + day", {}),
    "intercept only": ("amount ~ 1", {}),
    "no intercept": ("amount ~ area + x - 1", {}),
    "log response": ("log(amount) ~ x + area", {"weights": "years", "cov": "HC3"}),
    "aliased": ("amount ~ x + twice_x + area", {"solver": "gd"}),
    "filled": ("amount ~ patchy + area", {"missing": "fill", "frequency": "tries"}),
    "lad": ("amount ~ x + area", {"method": "lad"}),
    "ridge": ("amount ~ x + z + area", {"method": "ridge"}),
    "lasso": ("ill ~ x + z + area", {"model": "logistic", "method": "lasso", "penalty": 0.02}),
    "logistic": ("ill ~ x*area + z", {"model": "logistic", "reference": {"area": "town"}, "confidence": 0.9}),
    "firth": ("ill ~ x + rare", {"model": "logistic"}),
    "rebalanced": ("ill ~ x + z", {"model": "logistic", "rebalance": "smote"}),
    "trials": ("hits ~ x + area", {"model": "binomial", "link": "probit", "trials": "tries"}),
    "multinomial": ("area ~ x + ill", {"model": "multinomial"}),
    "lda": ("area ~ x + z", {"model": "lda", "priors": "equal"}),
    "infinite": ("claims ~ x + rare", {"model": "poisson", "exposure": "years"}),
    "negative binomial": ("claims ~ z + area", {"model": "negative_binomial", "exposure": "years", "cluster": "day"}),
    "gamma": ("amount ~ log(z) + area", {"model": "gamma", "weights": "tries"}),
    "tweedie": ("claims ~ x^2 + C(tries)", {"model": "tweedie", "power": 1.5}),
}


@pytest.fixture(scope="session")
def survey_file(tmp_path_factory):
    rng, size = np.random.default_rng(3), 300
    x, rare = rng.normal(size=size).round(3), np.arange(size) < 9
    frame = pd.DataFrame(
        {
            "x": x,
            "twice_x": 2 * x,
            "z": rng.uniform(1, 9, size).round(2),
            "patchy": np.where(rng.random(size) < 0.1, np.nan, x + rng.normal(size=size)).round(2),
            "area": rng.choice(["city", "rural", "town"], size),
            "rare": np.where(rare, "odd", "usual"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 40, size), "D"),
            "years": rng.uniform(0.5, 2, size).round(2),
            "tries": rng.integers(3, 6, size),
            "hits": rng.integers(0, 4, size),
            "amount": np.exp(2 + 0.3 * x + rng.normal(0, 0.3, size)).round(2),
            "claims": rng.poisson(rng.gamma(2, 1, size)) * ~rare,
            "ill": np.where((2 * x + rng.logistic(size=size) > 0.5) & ~rare, "yes", "no"),
        }
    )
    path = tmp_path_factory.mktemp("survey") / "survey.csv"
    frame.to_csv(path, sep=";", decimal=",", index=False)
    return path


@pytest.fixture(scope="session")
def survey(survey_file):
    return ll.read_table(survey_file)


@pytest.fixture(scope="session", params=[*KINDS, "threshold"])
def any_fit(request, survey):
    if request.param == "threshold":
        fit = ll.fit(survey, "ill ~ x + z", model="logistic")
        return ll.choose_threshold(fit, "recall", 0.7, recalibrate=True, prevalence=0.1, confidence=0.9)
    formula, options = KINDS[request.param]
    return ll.fit(survey, formula, **options)
