"""Several scores on the same rows. The data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import linearlab as ll
from linearlab.comparison.rivals import Column, rivals_of
from linearlab.model.decision import Policy
from linearlab.preparation import as_table
from linearlab.spec import Spec
from linearlab.validation.held_out import held_out, own_scores


def draw(rng, size=1000):
    y, shared = rng.random(size) < 0.15, rng.normal(size=size)
    a, b = (gap * y + 0.8 * shared + 0.6 * rng.normal(size=size) for gap in (1.5, 1.2))
    return pd.DataFrame({"y": y, "a": a, "b": b})


def of_columns(frame, **policy):
    held = own_scores(as_table(frame), Spec.of("y ~ a", model="logistic"))
    return rivals_of(held, {name: Column(name) for name in "ab"}, Policy(**policy), None)


def test_the_roc_interval_is_delongs():
    frame = draw(np.random.default_rng(0)).round(1)
    wins = [(np.sign(frame[c][frame.y].to_numpy()[:, None] - frame[c][~frame.y].to_numpy()) + 1) / 2 for c in "ab"]
    change = wins[1] - wins[0]
    variance = sum(change.mean(axis=axis).var() / change.shape[1 - axis] for axis in (0, 1))
    found = of_columns(frame).gains["roc_auc"].loc["b"]
    assert (found.gain, found.high - found.gain) == pytest.approx((change.mean(), 1.959964 * variance**0.5))


def test_the_paired_intervals_cover():
    rng = np.random.default_rng(1)
    truth = {"average_precision": of_columns(draw(rng, 400_000)).gains["average_precision"].gain["b"]}
    truth["roc_auc"] = ndtr(1.2 / 2**0.5) - ndtr(1.5 / 2**0.5)
    studies = [of_columns(draw(rng)).gains for _ in range(200)]
    for area, gain in truth.items():
        assert 0.91 <= np.mean([each[area].low["b"] < gain < each[area].high["b"] for each in studies]) <= 0.99


@pytest.mark.parametrize("prevalence", [None, 0.01])
@pytest.mark.parametrize("digits", [1, 9])
def test_matched_points_are_the_nearest_on_the_safe_side(prevalence, digits):
    frame = draw(np.random.default_rng(2), 400).round(digits)
    rivals = of_columns(frame.assign(b=-frame.b), prevalence=prevalence)
    stops = rivals.first.curve.stops()
    first, every = rivals.first.curve.at(stops), rivals.studies["b"].curve.at(np.append(np.unique(frame.b), 99))
    alerts, recall = (rivals.matched(stops, match)["b"] for match in ("alerts", "recall"))
    assert list(alerts.alerts) == pytest.approx([every.alerts[every.alerts <= n + 1e-9].max() for n in first.alerts])
    assert list(recall.fp) == [every.fp[every.tp >= caught].min() for caught in first.tp]
    assert rivals.matched(stops, "threshold") == {"b": None}


def test_fits_that_lost_different_rows_are_judged_on_those_they_share():
    frame = draw(np.random.default_rng(3))
    frame = frame.assign(b=frame.b.mask(frame.index < 100), c=frame.a.mask(frame.index >= 950))
    fits = {"one": ll.fit(frame, "y ~ a", model="logistic"), "two": ll.fit(frame, "y ~ a + b", model="lda")}
    rivals = rivals_of(
        held_out(fits["one"], Policy()), fits | {"c": Column("c")}, Policy(), lambda f: held_out(f, Policy())
    )
    for study in rivals.studies.values():
        assert list(study.held.table.row_numbers(study.held.positions)) == list(range(101, 951))
    assert list(rivals.studies["c"].scores) == list(frame.c[100:950])
    assert rivals.studies["two"].scores == pytest.approx(
        ll.out_of_fold(frame[100:], "y ~ a + b", "lda").probability[:850]
    )


@pytest.mark.parametrize("digits", [0, 9])
def test_a_fit_does_not_differ_from_its_one_predictor(digits):
    fit = ll.fit(draw(np.random.default_rng(4)).round(digits), "y ~ a", model="logistic")
    held = held_out(fit, Policy())
    rivals = rivals_of(held, {"fit": fit, "a": Column("a")}, Policy(), lambda _: held)
    assert all(gains.gain["a"] == pytest.approx(0, abs=1e-12) for gains in rivals.gains.values())
    assert all("no difference" in verdict for verdict in rivals.verdicts)


def test_two_fits_of_equal_worth_seldom_differ():
    rng, verdicts = np.random.default_rng(5), []
    for _ in range(60):
        y = rng.random(600) < 0.1
        frame = pd.DataFrame({"y": y, "a": rng.normal(y), "b": rng.normal(y)})
        fits = {name: ll.fit(frame, f"y ~ {name}", model="logistic") for name in "ab"}
        verdicts += rivals_of(None, fits, Policy(), lambda fit: held_out(fit, Policy())).verdicts
    assert np.mean(["no difference" not in verdict for verdict in verdicts]) <= 0.1
