"""Each rule against a brute-force search, and the decision that is saved."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import _sigmoid_calibration

import linearlab as ll
from linearlab.model.decision import Policy
from linearlab.thresholds.calibration import calibration, platt
from linearlab.thresholds.rules import apply_rule, decide

RNG = np.random.default_rng(0)
X = RNG.normal(size=1500)
FRAME = pd.DataFrame({"x": X, "y": RNG.random(1500) < expit(2.5 * X - 3), "amount": RNG.lognormal(2, 1.5, 1500)})
FIT = ll.fit(FRAME, "y ~ x", model="logistic")
Y, SCORES = FRAME.y.to_numpy(), ll.out_of_fold(FRAME, "y ~ x")["probability"].to_numpy()
CURVE = ll.threshold_curve(Y, SCORES)
EVERY_FLAGGING = np.append(SCORES, 2)[:, None] <= SCORES


def tp(flags):
    return flags @ Y.astype(int)


def fp(flags):
    return flags @ (1 - Y)


@pytest.mark.parametrize(
    ("options", "merit"),
    [
        ({"rule": "f_beta", "beta": 2}, lambda f: 5 * tp(f) / (4 * Y.sum() + tp(f) + fp(f))),
        ({"rule": "precision", "target": 0.7}, lambda f: tp(f) * (0.3 * tp(f) >= 0.7 * fp(f))),
        ({"rule": "recall", "target": 0.9}, lambda f: (tp(f) >= 0.9 * Y.sum()) / (1 + fp(f))),
        ({"rule": "false_positive_rate", "target": 0.02}, lambda f: tp(f) * (fp(f) <= 0.02 * (~Y).sum())),
        ({"rule": "alerts", "target": 77}, lambda f: -abs(tp(f) + fp(f) - 77)),
        ({"rule": "cost", "miss_cost": 7, "alarm_cost": 2}, lambda f: 7 * tp(f) - 2 * fp(f)),
        ({"rule": "cost", "miss_cost": 0}, lambda f: -fp(f)),
        (
            {"rule": "cost", "amount": "amount", "alarm_cost": 5},
            lambda f: f @ (Y * FRAME.amount.to_numpy()) - 5 * fp(f),
        ),
    ],
)
def test_a_rule_finds_the_best_threshold(options, merit):
    threshold = ll.choose_threshold(FIT, certify=False, **options).decision.threshold
    assert merit(threshold <= SCORES) == pytest.approx(merit(EVERY_FLAGGING).max())


def test_the_odds_rule_flags_odds_above_the_observed_ones():
    threshold = ll.choose_threshold(FIT, "odds").decision.threshold
    assert np.array_equal(threshold <= SCORES, Y.sum() / (~Y).sum() < SCORES / (1 - SCORES))


def test_a_refusal_says_what_can_be_certified_and_what_more_it_would_take():
    labels = np.arange(1000) < 20
    choice = apply_rule(ll.threshold_curve(labels, -np.arange(1000)), Policy(rule="precision", target=0.9))
    # Twenty clean alerts prove 0.025 ** (1 / 20) = 83%, and 90% takes 36 of them.
    assert (choice.threshold, choice.attainable) == (None, 0.83)
    assert any(f"about {more} more positives" in choice.reason for more in range(16, 21))
    with pytest.raises(ll.InputError, match=r"cannot certify precision of at least 99\.9%.*They can certify"):
        ll.choose_threshold(FIT, "precision", 0.999)


def test_a_saved_model_flags_at_its_threshold_and_can_be_reproduced(tmp_path):
    fit = ll.choose_threshold(FIT, "precision", 0.2, prevalence=0.02, recalibrate=True)
    fit.save(tmp_path / "model.json")
    model = ll.load_model(tmp_path / "model.json")
    assert "precision of at least 20%" in model.decision.guarantee
    assert ll.choose_threshold(FIT, **model.decision.policy.options).decision == model.decision
    scored = model.predict(FRAME)
    assert (scored["flag"] == (scored["probability"] >= model.decision.threshold)).all()
    assert np.average(scored["probability"], weights=np.where(Y, 0.02 / Y.mean(), 0.98 / (~Y).mean())) == pytest.approx(
        0.02, rel=0.1
    )


def test_counts_alone_give_the_same_kind_of_decision():
    decision = decide(CURVE.saved(), Policy(rule="precision", target=0.3, prevalence=0.02, certify=False))
    flagged = expit(logit(SCORES) + logit(0.02) - logit(Y.mean())) >= decision.threshold
    caught, false = 0.02 * flagged[Y].mean(), 0.98 * flagged[~Y].mean()
    assert 0.3 <= caught / (caught + false) < 0.33


def test_calibration_matches_scikit_learn():
    found = calibration(Y, SCORES)
    assert found.brier == pytest.approx(metrics.brier_score_loss(Y, SCORES))
    assert found.log_loss == pytest.approx(metrics.log_loss(Y, SCORES))
    assert (found.bins.rows.sum(), found.bins.positives.sum()) == (len(Y), Y.sum())
    assert "face value" in found.verdict
    assert "are off" in calibration(Y, np.sqrt(SCORES)).verdict
    slope, shift = _sigmoid_calibration(X, Y)
    assert platt(Y, X) == pytest.approx((-shift, -slope), rel=1e-3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": "precision", "target": 90}, "Write 90% as 0.9"),
        ({"rule": "cost", "amount": "x"}, "missing or negative"),
        ({"rule": "cost", "amount": "amuont"}, "Did you mean 'amount'"),
        ({"group": "x"}, "cannot also be a predictor"),
    ],
)
def test_a_bad_policy_is_explained(options, cause):
    with pytest.raises(ll.InputError, match=cause):
        ll.choose_threshold(FIT, **options)


@pytest.mark.parametrize("threshold", [30, -1])
def test_a_threshold_must_be_a_probability(threshold):
    rng = np.random.default_rng(0)
    fit = ll.fit(pd.DataFrame({"x": rng.normal(size=100), "y": rng.random(100) < 0.3}), "y ~ x", model="logistic")
    with pytest.raises(ll.InputError, match="no probability"):
        ll.choose_threshold(fit, "manual", threshold)
