"""The Gaussian model with the inverse link, against SciPy's least squares set out from the truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

import linearlab as ll

INVERSE = {"model": "gaussian", "link": "inverse"}


def optimum(frame, start):
    matrix = np.column_stack([np.ones(len(frame)), frame.drop(columns="y")])
    return least_squares(lambda beta: 1 / (matrix @ beta) - frame.y, start, xtol=1e-14, ftol=1e-14).x


def estimates(frame, formula="y ~ ."):
    return ll.fit(frame, formula, **INVERSE).coefficients["estimate"].to_numpy()


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("rows", [300, 20_000])
@pytest.mark.parametrize("seed", range(4))
def test_noise_that_crosses_zero_does_not_lead_to_a_false_optimum(seed, rows, sign):
    rng, truth = np.random.default_rng(seed), sign * np.array([0.3, 2, 1])
    x = rng.random((rows, 2))
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=1 / (truth[0] + x @ truth[1:]) + 1.5 * rng.normal(size=rows))
    assert estimates(frame) == pytest.approx(optimum(frame, truth), rel=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_curve_that_suits_the_data_badly_keeps_every_row_on_one_side_in_any_order(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(50_000, 2))
    frame = pd.DataFrame(x, columns=["a", "b"]).assign(y=1 + x @ [1, 0.5] + rng.normal(size=len(x)))
    found = estimates(frame)
    assert (found[0] + x @ found[1:]).min() > 0
    assert found == pytest.approx(optimum(frame, found), rel=1e-4)
    assert estimates(frame[::-1]) == pytest.approx(found, rel=1e-5)


def test_a_response_that_does_change_sign_is_fitted_on_both_sides():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 400) * rng.choice([-1, 1], 400)
    frame = pd.DataFrame({"x": x, "y": 1 / (0.1 + x) + 0.05 * rng.normal(size=400)})
    assert estimates(frame) == pytest.approx(optimum(frame, [0.1, 1]), rel=1e-6)


@pytest.mark.parametrize("means", [(-4, 5), (-1, 10), (-10, 1), (-3, 3)])
def test_groups_of_either_sign_get_their_own_means(means):
    frame = pd.DataFrame({"g": ["a", "b"] * 50, "y": np.tile(means, 50) + np.random.default_rng(0).normal(0, 0.2, 100)})
    assert 1 / estimates(frame, "y ~ g - 1") == pytest.approx(frame.groupby("g").y.mean().to_numpy())


def test_a_fault_in_the_columns_is_named_and_not_blamed_on_the_link():
    with pytest.raises(ll.InputError, match="Every predictor is zero"):
        estimates(pd.DataFrame({"x": 0.0, "y": np.arange(1.0, 21)}), "y ~ x - 1")
