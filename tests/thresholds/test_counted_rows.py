"""Held-out figures of a table of counts are those of the rows that it stands for. The data is synthetic."""

import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from linearlab.design.folds import make_folds
from linearlab.model.decision import Policy
from linearlab.thresholds.choose import settled
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.segments import Segments
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import held_out

COUNTS = pd.DataFrame(
    {"a": [*"pppqqq"] * 2, "b": [*"xyz"] * 4, "y": [1] * 6 + [0] * 6, "day": [0, 1, 2] * 4}
    | {"n": [420, 300, 250, 150, 80, 200, 30, 50, 260, 350, 440, 1300]}
)
ROWS = COUNTS.loc[COUNTS.index.repeat(COUNTS.n)].reset_index(drop=True)


def both(formula="y ~ a + b", **options):
    return ll.fit(COUNTS, formula, frequency="n", **options), ll.fit(ROWS, formula, **options)


@pytest.mark.parametrize("seed", range(5))
def test_every_copy_is_dealt_once_and_each_class_evenly(seed):
    rng = np.random.default_rng(seed)
    frame = COUNTS.assign(n=rng.integers(1, 10 ** (1 + seed), 12), w=rng.uniform(1, 2, 12))
    rows = ll.fit(frame, "y ~ a", model="logistic", frequency="n", weights="w").problem.rows
    folds = make_folds(rows)
    pieces, number, origin = folds.rows, folds.number, folds.origin
    assert np.bincount(origin, pieces.frequency).tolist() == frame.n.tolist()
    assert np.bincount(origin, pieces.weights) == pytest.approx(frame.n * frame.w)
    for label in (0, 1):
        assert np.ptp(np.bincount(number, pieces.frequency * (pieces.y == label))) <= 1


def test_billions_are_dealt_too():
    rows = ll.fit(COUNTS.assign(n=COUNTS.n * 10**7), "y ~ a", model="logistic", frequency="n").problem.rows
    folds = make_folds(rows)
    assert folds.rows.frequency == pytest.approx(rows.frequency[folds.origin] / 5, rel=1e-3)


@pytest.mark.parametrize("model", ["logistic", "lda"])
@pytest.mark.parametrize("options", [{}, {"frozen": True}, {"time": "day"}], ids=str)
def test_the_curve(model, options):
    decisions = [ll.choose_threshold(fit, **options).decision for fit in both("y ~ a", model=model)]
    counted, spelled = (ThresholdCurve.from_saved(decision.curve) for decision in decisions)
    assert counted.rows.total == pytest.approx(spelled.rows.total, abs=2)
    assert counted.roc_auc == pytest.approx(spelled.roc_auc, abs=0.02)


@pytest.mark.parametrize(("options", "error"), [({"model": "logistic"}, "log_loss"), ({}, "rmse")])
def test_the_errors_and_the_lasso(options, error):
    counted, spelled = (ll.compare([fit])[error][0] for fit in both(**options))
    assert counted == pytest.approx(spelled, rel=0.01)
    counted, spelled = (fit.coefficients["estimate"].to_numpy() for fit in both(method="lasso", **options))
    assert counted == pytest.approx(spelled, rel=0.05)


def test_a_frozen_model_trains_on_half_of_every_count():
    held = held_out(both(model="logistic")[0], Policy(frozen=True))
    assert held.fit.statistics["n"] == held.counts.sum() == len(ROWS) / 2
    assert held.event.tolist() == (COUNTS.y[held.positions] == 1).tolist()


def test_each_counted_row_gets_a_probability():
    scores = ll.out_of_fold(COUNTS, "y ~ a + b", frequency="n")["probability"]
    assert scores.to_numpy() == pytest.approx(both(model="logistic")[1].predict(COUNTS)["probability"], abs=0.03)


def test_a_frozen_half_is_not_compared_with_the_whole():
    smaller, larger = both("y ~ a", model="logistic")[0], both(model="logistic")[0]
    table = ll.compare([smaller, ll.choose_threshold(larger, frozen=True)])
    assert table["n"].tolist() == [len(ROWS)] * 2
    assert table["statistic"][1] == pytest.approx(smaller.statistics["deviance"] - larger.statistics["deviance"])


@pytest.mark.parametrize("x", [[0, 1, 0, 1], [*"abab"]], ids=["number", "label"])
def test_a_leak_is_judged_by_the_counts(x):
    frame = pd.DataFrame({"x": x, "y": [0, 1, 1, 0], "n": [500, 500, 1, 1]})
    fit = ll.choose_threshold(ll.fit(frame, "y ~ x", model="logistic", frequency="n"))
    assert "leak" in [finding.code for finding in fit.findings]


@pytest.mark.parametrize("as_shares", [False, True])
def test_trials_are_split_as_the_rows_that_they_stand_for(as_shares):
    cells = ROWS.groupby(["a", "b"], as_index=False).agg(y=("y", "mean" if as_shares else "sum"), n=("y", "size"))
    fits = [
        [ll.fit(data, "y ~ a + b", method=method, **options) for method in (None, "lasso")]
        for data, options in [(cells, {"model": "binomial", "trials": "n"}), (ROWS, {"model": "logistic"})]
    ]
    trials, spelled = (ll.compare(pair)[["log_loss", "brier", "roc_auc"]].to_numpy() for pair in fits)
    assert trials == pytest.approx(spelled, rel=0.015)
    plain, lasso = fits[0]
    assert list(lasso.coefficients["estimate"]) == pytest.approx(list(fits[1][1].coefficients["estimate"]), rel=0.05)
    assert 0 < lasso.statistics["deviance"] - plain.statistics["deviance"] < 5


@pytest.mark.parametrize("options", [{}, {"frequency": "age"}, {"cluster": "site"}, {"model": "lda"}], ids=str)
def test_a_model_has_one_brier_score(trial, options):
    fit = ll.fit(trial, "relapse ~ dose + arm", **{"model": "logistic"} | options)
    study, compared = Study(held_out(fit, settled(fit, Policy())), Policy()), ll.compare([fit]).iloc[0]
    assert list(compared[["brier", "log_loss", "roc_auc", "average_precision"]]) == pytest.approx(
        [study.calibration.brier, study.calibration.log_loss, study.curve.roc_auc, study.curve.average_precision]
    )


@pytest.mark.parametrize("budget", range(500, 2600, 150))
def test_an_alert_budget_holds_for_the_saved_model(budget):
    fit = ll.choose_threshold(ll.fit(COUNTS, "y ~ a + b", model="logistic", frequency="n"), "alerts", budget)
    assert 0 < fit.predict(ROWS)["flag"].sum() <= budget


def test_segments_are_the_saved_models_where_folds_split_a_cell():
    fit = ll.fit(COUNTS, "y ~ a + b", model="logistic", frequency="n")
    cut = fit.predict(COUNTS)["probability"][2] * 0.9999
    found = Segments.of(Study(held_out(fit, Policy()), Policy()), "b").at(cut)
    assert list(found.tp) == list(ll.evaluate(ll.choose_threshold(fit, "manual", cut), COUNTS, by="b").tp)
