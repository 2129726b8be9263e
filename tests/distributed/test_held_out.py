"""The threshold curve of a fit to partitions."""

import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from linearlab.thresholds.curve import ThresholdCurve

FORMULA = "fraud ~ x + z + region"


def fifth(units):
    return np.asarray(units) * (5**0.5 - 1) / 2 % 1 < 0.2


def counts_by_hand(frame, is_held, thresholds, **options):
    """From a fit in memory to the other rows."""
    held = frame[is_held]
    scores = ll.fit(frame[~is_held], FORMULA, **options).predict(held)["probability"].to_numpy()
    flagged = (scores >= np.array(thresholds)[:, None]) * (held.copies.to_numpy() if "frequency" in options else 1)
    return flagged @ (held.fraud == "fraud"), flagged @ (held.fraud == "honest")


@pytest.mark.parametrize("options", [{"model": "logistic"}, {"model": "lda", "frequency": "copies"}])
def test_counts_are_those_of_rows_that_the_fit_never_saw(claims, cut, options):
    frame = claims[claims.copies > 0]
    curve = ll.fit(cut(frame), FORMULA, **options).model.decision.curve
    tp, fp = counts_by_hand(frame, fifth(range(len(frame))), curve.thresholds, **options)
    assert (curve.tp, curve.fp) == (tuple(tp), tuple(fp))
    assert ll.fit(cut(frame, [0.7]), FORMULA, **options).model.decision.curve.tp == curve.tp


def test_a_cluster_is_held_out_whole(claims, cut):
    curve = ll.fit(cut(claims), FORMULA, model="logistic", cluster="broker").model.decision.curve
    tp, fp = counts_by_hand(claims, fifth(claims.broker), curve.thresholds, model="logistic")
    assert (curve.tp, curve.fp) == (tuple(tp), tuple(fp))


def test_noise_shows_no_skill(claims, cut):
    rng = np.random.default_rng(1)
    noise = claims[["fraud"]].join(pd.DataFrame(rng.normal(size=(len(claims), 150))))
    fit = ll.fit(cut(noise, [0.5]), "fraud ~ .", model="logistic")
    assert ll.threshold_curve(noise.fraud, fit.predict(noise)["probability"]).roc_auc > 0.7
    assert ThresholdCurve.from_saved(fit.model.decision.curve).roc_auc < 0.6


@pytest.fixture(scope="module")
def large_fit(many_claims, cut):
    return ll.fit(cut(many_claims, [0.3]), FORMULA, model="logistic")


def test_the_saved_model_carries_the_table_and_the_curve(large_fit, tmp_path):
    large_fit.save(tmp_path / "model.json")
    model = ll.load_model(tmp_path / "model.json")
    assert model.coefficients.equals(large_fit.coefficients)
    assert model.decision.curve.tp[0] + model.decision.curve.fp[0] == fifth(range(200_000)).sum()


def test_rules_hold_on_the_whole_table(large_fit, many_claims):
    def flags(**policy):
        return ll.choose_threshold(large_fit, **policy).predict(many_claims)["flag"].to_numpy(bool)

    assert 0.4 <= (many_claims.fraud[flags(rule="precision", target=0.4)] == "fraud").mean() < 0.43
    assert flags(rule="alerts", target=10_000).sum() == pytest.approx(10_000, rel=0.06)


@pytest.mark.parametrize("option", [{"amount": "cost"}, {"recalibrate": True}, {"time": "years"}, {"frozen": True}])
def test_options_that_need_rows_are_refused_by_name(large_fit, option):
    with pytest.raises(ll.InputError, match=f"option {next(iter(option))} does not distribute"):
        ll.choose_threshold(large_fit, rule="cost", **option)


def test_too_few_events_give_a_fit_and_no_curve(claims, cut):
    frame = claims.head(40).assign(fraud=lambda rows: rows.index.isin([1, 2, 3]))
    fit = ll.fit(cut(frame), "fraud ~ x", model="logistic")
    assert fit.model.decision is None
    assert "all of one class" in next(finding.message for finding in fit.findings if finding.code == "no_curve")


@pytest.mark.parametrize("seed", range(4))
def test_a_certified_threshold_holds_for_the_cells_as_the_saved_model_scores_them(cut, seed):
    rng, risk = np.random.default_rng(seed), np.array([0.6, 0.3, 0.1])
    drawn = rng.integers(3, size=9000)
    frame = pd.DataFrame({"g": np.array([*"abc"])[drawn], "y": 1 * (rng.random(9000) < risk[drawn])})
    fit, cells = ll.fit(cut(frame), "y ~ g", model="logistic"), pd.DataFrame({"g": [*"abc"]})
    # Cell a has 60% of the positives and 20% of the negatives; with b, 90% and 55%.
    assert ll.choose_threshold(fit, "recall", 0.7).predict(cells)["flag"].tolist()[:2] == [True, True]
    assert not ll.choose_threshold(fit, "false_positive_rate", 0.4).predict(cells)["flag"].tolist()[1]
