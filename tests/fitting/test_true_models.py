"""The checks pass a model that is right, and still fail one that is not. The data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import linearlab as ll

ROWS, RUNS = 1200, 20


def simulated(case, seed, bend=0.0):
    rng, site = np.random.default_rng(seed), np.arange(ROWS) // 24
    x = rng.normal(size=50)[site] + 0.3 * rng.normal(size=ROWS) if "clustered" in case else rng.normal(size=ROWS)
    eta, effect, weights = x + bend * x**2, rng.normal(size=50)[site], 800 * rng.lognormal(0, 0.8, ROWS)
    claims = rng.poisson(np.exp(0.5 * (eta - 1)))
    y, options = {
        "clustered": (eta + effect + rng.normal(size=ROWS), {"cluster": "site"}),
        "clustered counts": (
            rng.poisson(np.exp(0.5 * eta + 0.5 * effect)),
            {"model": "quasipoisson", "cluster": "site"},
        ),
        "quasipoisson": (rng.poisson(rng.gamma(np.exp(eta - 1) / 3, 3)), {"model": "quasipoisson"}),
        "tweedie": (rng.gamma(claims + 1e-12, np.exp(0.5 * eta)) * (claims > 0), {"model": "tweedie", "power": 1.5}),
        "survey": (eta + rng.normal(size=ROWS), {"weights": "w", "cov": "HC1"}),
        "survey events": (rng.random(ROWS) < expit(eta - 1), {"model": "logistic", "weights": "w", "cov": "HC1"}),
    }[case]
    return ll.Diagnosis(ll.fit(pd.DataFrame({"x": x, "y": y, "site": site, "w": weights}), "y ~ x", **options)).checks


@pytest.mark.parametrize(
    "case", ["clustered", "clustered counts", "quasipoisson", "tweedie", "survey", "survey events"]
)
def test_a_true_model_seldom_fails(case):
    failed = [name for seed in range(RUNS) for name, check in simulated(case, seed).items() if not check.passed]
    assert len(failed) <= 2, failed


@pytest.mark.parametrize("case", ["clustered", "survey", "survey events"])
def test_a_strong_bend_is_still_found(case):
    assert sum(not simulated(case, seed, bend=1.0)["shape"].passed for seed in range(10)) >= 7


def test_the_widening_that_is_promised_is_the_remedys_own():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"leverage": rng.normal(size=ROWS), "y": rng.poisson(rng.gamma(2, 1, ROWS))})
    plain, quasi = (ll.fit(frame, "y ~ leverage", model) for model in ("poisson", "quasipoisson"))
    wider = quasi.coefficients["std_error"].iloc[1] / plain.coefficients["std_error"].iloc[1] - 1
    assert (
        f"quasi-Poisson, whose intervals are {wider:.0%} wider" in ll.Diagnosis(plain).checks["overdispersion"].remedy
    )
    assert ll.Diagnosis(plain).influential_rows().columns.is_unique
