"""The numbers behind the How it works pictures."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.linear_model import Ridge

import linearlab as ll
from linearlab.teaching import imbalance, least_squares, logistic
from linearlab.teaching.collinear import RATE, STEPS, Classic
from linearlab.teaching.glm import TwoLogs
from linearlab.teaching.small_fit import SmallFit
from pages.ui.examples import COLLINEAR, ELECTION, PENGUINS


def small_fit(data, formula, model="linear"):
    return SmallFit.of(ll.fit(data, formula, model=model).problem, model=model)


def test_the_classics_shortcut_equals_stepping_one_by_one():
    classic = Classic(COLLINEAR.table.frame, (1.0, 1.0, 1.0))
    beta, y = np.ones(3), classic.frame["y"].to_numpy()
    for _ in range(500):
        beta -= RATE * classic.matrix.T @ (classic.matrix @ beta - y) / 100
    assert classic.unscaled_descent(500) == pytest.approx(beta)


@pytest.mark.parametrize("b1, b2", [(1, 1), (-1, 2), (0, 0)])
def test_descent_keeps_the_null_space_part_of_its_start(b1, b2):
    classic = Classic(COLLINEAR.table.frame, (1.0, b1, b2))
    kept = (b1 - 2 * b2) / 5 * np.array([1, -2])
    assert classic.unscaled_descent(STEPS)[1:] == pytest.approx(classic.shortest[1:] + kept, abs=1e-4)


def test_ridge_tends_to_the_shortest_solution():
    small = small_fit(PENGUINS.table, "body_mass_g ~ flipper_length_mm")
    pair, x = least_squares.TwoColumns.of(small, doubled=True), stats.zscore(PENGUINS.table.frame.flipper_length_mm)
    assert pair.rank == 1
    assert pair.ridge(0.5) == pytest.approx(Ridge(0.5 * len(x)).fit(np.column_stack([x, 2 * x]), small.rows.y).coef_)
    assert pair.ridge(1e-8) == pytest.approx(pair.shortest, rel=1e-6)


@pytest.mark.parametrize("formula", ["body_mass_g ~ bill_depth_mm + sex", "body_mass_g ~ bill_depth_mm - 1"])
def test_the_projections_angle_gives_r_squared(formula):
    view = least_squares.Projection(small_fit(PENGUINS.table, formula))
    assert np.cos(np.radians(view.angle)) ** 2 == pytest.approx(smf.ols(formula, PENGUINS.table.frame).fit().rsquared)
    assert view.cosine("bill_depth_mm", view.residuals) == pytest.approx(0, abs=1e-10)


def test_a_further_push_moves_only_the_squared_loss_line():
    small = small_fit(PENGUINS.table, "body_mass_g ~ flipper_length_mm")
    (_, near), (_, far) = (least_squares.outlier_lines(small, push) for push in (-5, -20))
    assert far["Absolute loss"]["x"] == pytest.approx(near["Absolute loss"]["x"], rel=1e-6)
    assert far["Squared loss"]["x"] < 0 < near["Squared loss"]["x"]


def test_entropy_and_divergence_are_scipys_and_cross_entropy_is_the_likelihood():
    assert logistic.entropy(0.3) == pytest.approx(stats.entropy([0.3, 0.7], base=2))
    assert logistic.divergence(0.3, 0.9) == pytest.approx(stats.entropy([0.3, 0.7], [0.9, 0.1], base=2))
    frame = ELECTION.table.frame.assign(dole=lambda rows: 1 * (rows.vote == "Dole"))
    small, expected = small_fit(frame, "dole ~ age", "logistic"), smf.logit("dole ~ age", frame).fit(disp=0).llf
    assert logistic.cross_entropy(small, small.eta) == pytest.approx(-expected / len(frame) / np.log(2))


def test_regression_on_log_y_falls_short_by_the_lognormal_factor():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    logs = TwoLogs.of(small_fit(pd.DataFrame({"x": x, "y": rng.lognormal(x / 2, 1)}), "y ~ x", "gamma"))
    assert logs.logged.mean() / logs.linked.mean() == pytest.approx(np.exp(-1 / 2), rel=0.05)


def test_the_trap_is_in_the_threshold_and_every_descent_ends_alike():
    small = imbalance.at_prevalence(small_fit(ELECTION.table, "vote ~ conservatism + age", "logistic"), 0.002)
    never, usual, lowered = imbalance.trap_table(imbalance.curve_of(small)).to_dict("records")
    assert (never["Accuracy"], never["Events missed"], usual["Recall"]) == pytest.approx((0.998, 2, 0), rel=1e-4)
    assert lowered["Recall"] > 0.6
    runs = imbalance.scattered_descents(small)
    assert np.ptp([run.losses[-1] for run in runs]) < 1e-12 < np.ptp([run.losses[0] for run in runs])


def test_a_sample_keeps_every_rare_event_and_the_event_rate():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=30_000), "y": rng.random(30_000) < 0.002})
    small = small_fit(frame, "y ~ x", "logistic")
    assert (small.rows.size, small.rows.y.sum()) == (5000, frame.y.sum())
    assert small.mean(small.rows.y) == pytest.approx(frame.y.mean())
