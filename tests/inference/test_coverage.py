"""In seeded simulations, 95% intervals cover the truth about 95% of the time."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import linearlab as ll

SLOPE = 0.5


def noise_by_site(rng, rows):
    return rng.normal(size=12)[np.arange(rows) % 12]


# name: rows, runs, how the response arises from the linear predictor, options
CASES = {
    "linear on few rows": (8, 400, lambda rng, eta: rng.normal(eta), {}),
    "uneven scatter": (60, 400, lambda rng, eta: rng.normal(eta, np.exp(eta)), {"cov": "HC3"}),
    "clusters": (120, 400, lambda rng, eta: rng.normal(eta) + noise_by_site(rng, len(eta)), {"cluster": "site"}),
    "logistic": (150, 300, lambda rng, eta: rng.random(len(eta)) < expit(eta), {"model": "logistic"}),
    "firth": (30, 100, lambda rng, eta: rng.random(len(eta)) < expit(eta), {"model": "logistic", "method": "firth"}),
    "poisson": (80, 300, lambda rng, eta: rng.poisson(np.exp(eta)), {"model": "poisson"}),
    "quasi-poisson": (150, 300, lambda rng, eta: 3 * rng.poisson(np.exp(eta)), {"model": "quasipoisson"}),
    "negative binomial": (
        200,
        150,
        lambda rng, eta: rng.poisson(rng.gamma(2, np.exp(eta + 1))),
        {"model": "negative_binomial"},
    ),
    "gamma": (40, 300, lambda rng, eta: rng.gamma(4, np.exp(eta)), {"model": "gamma"}),
    "median, few rows": (50, 100, lambda rng, eta: eta + rng.standard_t(3, len(eta)) * np.exp(eta), {"method": "lad"}),
    "median, many rows": (
        1200,
        200,
        lambda rng, eta: eta + rng.standard_t(3, len(eta)) * np.exp(eta),
        {"method": "lad"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_slopes_interval_covers(name):
    rows, runs, draw, options = CASES[name]
    rng, covered = np.random.default_rng(0), 0
    for _ in range(runs):
        x = rng.normal(size=rows) + (noise_by_site(rng, rows) if "cluster" in options else 0)
        frame = pd.DataFrame({"x": x, "y": draw(rng, SLOPE * x), "site": np.arange(rows) % 12})
        row = ll.fit(frame, "y ~ x", **options).coefficients.loc["x"]
        covered += row["conf_low"] <= SLOPE <= row["conf_high"]
    assert covered / runs == pytest.approx(0.95, abs=0.015 + 2 * np.sqrt(0.95 * 0.05 / runs))


def test_a_model_of_log_y_predicts_the_mean_and_covers_new_rows():
    rng = np.random.default_rng(1)
    x = rng.normal(size=40_000)
    frame = pd.DataFrame({"x": x, "y": np.exp(SLOPE * x + rng.normal(size=40_000))})
    predicted = ll.fit(frame[:20_000], "log(y) ~ x").predict(frame[20_000:], intervals=True)
    assert predicted["prediction"].to_numpy() == pytest.approx(np.exp(SLOPE * x[20_000:] + 0.5), rel=0.08)
    assert frame.y[20_000:].between(predicted["pred_low"], predicted["pred_high"]).mean() == pytest.approx(
        0.95, abs=0.01
    )
