"""The descent solvers, against statsmodels, a linear programme and finite differences."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import linearlab as ll
from linearlab.fitting.traced_descent import DescentFailed, surface_of
from linearlab.solvers.descent import descend
from linearlab.solvers.likelihood import Evaluation
from linearlab.solvers.step_rules import RULES, Surface

every_solver = pytest.mark.parametrize("solver", RULES)


def awkward(seed=0, rows=300):
    """Columns correlated at 0.999 in wildly different units, the same columns tamed, and a signal that needs both."""
    rng = np.random.default_rng(seed)
    tame = rng.normal(size=(rows, 1)) + 0.03 * rng.normal(size=(rows, 3))
    frame = pd.DataFrame(tame * [1e-4, 1, 6e4] + [0, 500, 1.7e12], columns=list("abc"))
    return frame, sm.add_constant(tame), tame[:, 0] + 15 * (tame[:, 1] - tame[:, 2]), rng


@every_solver
@pytest.mark.parametrize(
    "model, family, draw",
    [
        ("linear", sm.families.Gaussian(), lambda rng, signal: 1e6 + rng.normal(signal)),
        ("logistic", sm.families.Binomial(), lambda rng, signal: 1 * (rng.logistic(3 * signal - 4) > 0)),
        ("poisson", sm.families.Poisson(), lambda rng, signal: rng.poisson(np.exp(signal))),
    ],
    ids=["squared", "cross-entropy", "poisson"],
)
def test_converges_untuned_on_correlated_columns_of_any_units(solver, model, family, draw):
    frame, tame, signal, rng = awkward()
    frame["y"] = draw(rng, signal)
    fit = ll.fit(frame, "y ~ a + b + c", model=model, solver=solver)
    expected = sm.GLM(frame.y, tame, family).fit(tol=1e-12)
    assert fit.coefficients.loc["b", "estimate"] == pytest.approx(expected.params.iloc[2], rel=1e-5)
    assert fit.statistics["deviance"] == pytest.approx(expected.deviance, rel=1e-7)
    assert len(fit.trace) < 1000
    assert (fit.trace["loss"].diff().dropna() <= 1e-9 * fit.trace["loss"][0]).all()


@every_solver
@pytest.mark.parametrize("unit, level", [(1, 0), (1e-12, 0), (1, 1e9)])
def test_absolute_loss_reaches_the_linear_programme(solver, unit, level):
    frame, tame, signal, rng = awkward(1, rows=120)
    y, eye = signal + rng.standard_cauchy(120), np.eye(120)
    bounds = [(None, None)] * 4 + [(0, None)] * 240
    best = linprog([0] * 4 + [1] * 240, A_eq=np.hstack([tame, eye, -eye]), b_eq=y, bounds=bounds).fun
    fit = ll.fit(frame.assign(y=level + unit * y), "y ~ .", method="lad", solver=solver)
    assert np.abs(y - (fit.predict(frame)["prediction"] - level) / unit).sum() == pytest.approx(best, rel=1e-5)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.sampled_from(["squared", "absolute", "cross-entropy", "softmax"]))
def test_derivatives_match_finite_differences(seed, loss):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": rng.normal(size=120), "g": np.arange(120) % 3, "w": rng.uniform(0.5, 2, 120)})
    y, options = {
        "squared": (rng.normal(size=120), {}),
        "absolute": (rng.normal(size=120), {"method": "lad"}),
        "cross-entropy": (rng.integers(2, size=120), {"model": "logistic"}),
        "softmax": (rng.choice(list("pqr"), 120), {"model": "multinomial"}),
    }[loss]
    fit = ll.fit(frame.assign(y=y), "y ~ x + C(g)", weights="w", **options)
    surface = surface_of(fit.problem, fit.estimate)
    surface = surface.stages(surface.null_point)[0].rebased(surface.null_point, surface.basis("standard"))
    point = rng.normal(size=len(fit.estimate.beta))
    value = surface.loss(point, True)
    pairs = [(surface.at(point + h).value, surface.at(point - h).value) for h in 1e-6 * np.eye(len(point))]
    assert value.gradient == pytest.approx([(up.loss - down.loss) / 2e-6 for up, down in pairs], abs=1e-7)
    assert value.hessian == pytest.approx(
        np.array([up.gradient - down.gradient for up, down in pairs]) / 2e-6, abs=1e-7
    )
    batches = [surface.batch(index)(point, False).gradient for index in np.split(rng.permutation(120), 4)]
    assert np.mean(batches, axis=0) == pytest.approx(value.gradient)


def quadratic(curvatures):
    def loss(point, _):
        return Evaluation(1 + curvatures @ point**2 / 2, curvatures * point, np.diag(curvatures))

    return [Surface(loss, lambda _: loss, rows=1)]


def test_textbook_behaviour_on_a_quadratic():
    curvatures, start = np.array([1.0, 4.0, 20.0]), np.ones(3)
    runs = {solver: descend(quadratic(curvatures), start, solver, np.eye(3)) for solver in RULES}
    assert runs["newton"].iterations == 1
    assert runs["cg"].iterations <= 4 < runs["steepest"].iterations < runs["gd"].iterations
    assert runs["gd"].points[10] == pytest.approx((1 - curvatures / 20) ** 10)
    first, second = np.diff(runs["steepest"].points[:3], axis=0)
    assert abs(first @ second) < 0.02 * np.linalg.norm(first) * np.linalg.norm(second)


@pytest.mark.parametrize("rate, outcome", [(0.09, "converged"), (0.11, "diverged"), (1e-5, "unfinished")])
def test_a_fixed_rate_diverges_beyond_two_over_the_curvature(rate, outcome):
    run = descend(quadratic(np.array([1.0, 20.0])), np.ones(2), "gd", np.eye(2), rate=rate, iterations=500)
    assert run.outcome == outcome


@pytest.fixture
def line():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 100, 200)
    return pd.DataFrame({"x": x, "twice": 2 * x, "y": rng.normal(x), "event": 1 * (rng.logistic(x / 20 - 2) > 0)})


def test_an_unscaled_step_is_the_textbook_step_on_the_columns_as_written(line):
    matrix, start = sm.add_constant(line[["x", "twice"]]).to_numpy(), np.array([3.0, 1.0, -2.0])
    stepped = start - 1e-5 * matrix.T @ (matrix @ start - line.y) / 200
    with pytest.raises(DescentFailed, match="still going downhill after 1 iteration") as failure:
        ll.fit(line, "y ~ x + twice", solver="gd", scaling="none", rate=1e-5, start=tuple(start), iterations=1)
    expected = [np.mean((matrix @ point - line.y) ** 2) / 2 for point in (start, stepped)]
    assert list(failure.value.trace["loss"]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "formula, options, message",
    [
        ("y ~ x", {"solver": "gd", "rate": 3}, "diverged.*Lower the rate"),
        ("y ~ x", {"solver": "sgd", "rate": 1e200}, "diverged"),
        ("event ~ x", {"solver": "gd", "rate": 100, "iterations": 200, "model": "logistic"}, "bouncing"),
        ("y ~ x", {"solver": "newton", "rate": 1}, "own step length"),
        ("y ~ x", {"solver": "cg", "start": (1, 2, 3)}, "needs 2 numbers"),
        ("x ~ y", {"solver": "cg", "start": (-1, 0), "model": "gamma", "link": "identity"}, "impossible mean"),
        ("high ~ x", {"solver": "gd", "model": "logistic"}, "never end"),
    ],
)
def test_failure_is_explained(line, formula, options, message):
    with pytest.raises(ll.InputError, match=message):
        ll.fit(line.assign(high=line.x > 50), formula, **options)


@every_solver
def test_a_far_start_and_a_redundant_column_change_nothing(line, solver):
    fit = ll.fit(line, "event ~ x + twice", model="logistic", solver=solver, start=(5, 1, -1))
    expected = sm.Logit(line.event, sm.add_constant(line.x)).fit(disp=0).params
    assert list(fit.coefficients["estimate"][:2]) == pytest.approx(list(expected), rel=1e-5)
    assert fit.trace["distance"].iloc[-1] < 1e-6 < fit.trace["distance"].iloc[0]
