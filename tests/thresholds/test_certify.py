"""The guarantees hold at their stated rate in seeded simulations whose truth is known in closed form."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtr
from scipy.stats import binom

import linearlab as ll
from linearlab.thresholds.certify import Evidence, Scored

RUNS = 200
# More misses than this would be rarer than 1 in 200 if each run missed with chance 5%.
MOST_MISSES = binom.isf(0.005, RUNS, 0.05)

# Each maps a normal score to what the user sees, and a threshold back to the normal cut with the same effect.
SCALES = {
    "normal": (lambda x: x, lambda t: t),
    "probability": (lambda x: expit(2 * x - 9), lambda t: (logit(t) + 9) / 2),
    "long tail": (lambda x: 1e6 * np.exp(3 * x), lambda t: np.log(t / 1e6) / 3),
    "ties": (lambda x: np.floor(2 * x), lambda t: np.ceil(t) / 2),
}


def truth(prior, recall, false_alarms):
    precision = prior * recall / (prior * recall + (1 - prior) * false_alarms)
    return {"precision": precision, "recall": recall, "false_positive_rate": false_alarms}


def is_miss(rule, target, true):
    return true[rule] > target if rule == "false_positive_rate" else true[rule] < target


@pytest.mark.parametrize(
    ("rule", "target", "rows", "prior", "distance", "scale"),
    [
        ("precision", 0.9, 20_000, 0.02, 3.5, "probability"),
        ("precision", 0.8, 4000, 0.1, 2.5, "ties"),
        ("precision", 0.95, 3000, 0.5, 2.0, "long tail"),
        ("precision", 0.3, 20_000, 0.01, 2.5, "normal"),
        ("precision", 0.5, 5000, 0.3, 0.7, "normal"),
        ("false_positive_rate", 0.01, 3000, 0.05, 3.0, "probability"),
        ("false_positive_rate", 0.05, 500, 0.3, 2.0, "ties"),
        ("recall", 0.9, 2000, 0.1, 2.0, "long tail"),
        ("recall", 0.7, 1000, 0.1, 2.0, "ties"),
    ],
)
def test_a_guarantee_holds_and_is_worth_having(rule, target, rows, prior, distance, scale):
    rng, (shown, cut_of), results = np.random.default_rng(0), SCALES[scale], []
    for _ in range(RUNS):
        labels = rng.random(rows) < prior
        threshold = ll.certify_threshold(labels, shown(rng.normal(distance * labels)), **{rule: target})
        if threshold is not None:
            results.append(truth(prior, ndtr(distance - cut_of(threshold)), ndtr(-cut_of(threshold))))
    assert len(results) >= 0.9 * RUNS
    assert sum(is_miss(rule, target, true) for true in results) <= MOST_MISSES
    # It keeps most of what the best threshold would give to someone who knew the truth.
    cuts = np.linspace(-3, 7, 1000)
    every = truth(prior, ndtr(distance - cuts), ndtr(-cuts))
    merit, met = "precision" if rule == "recall" else "recall", ~is_miss(rule, target, every)
    assert np.mean([true[merit] for true in results]) >= 0.6 * every[merit][met].max()


def test_a_floor_that_no_threshold_meets_is_rarely_certified():
    """Every threshold is just short of the floor, which gives a search over thresholds every chance to be fooled."""
    rng = np.random.default_rng(1)
    runs = (ll.certify_threshold(rng.random(3000) < 0.499, rng.random(3000), precision=0.5) for _ in range(RUNS))
    assert sum(threshold is not None for threshold in runs) <= MOST_MISSES


@pytest.mark.parametrize(("prevalence", "floor"), [(0.01, 0.3), (0.5, 0.9)])
def test_a_floor_holds_at_another_prevalence(prevalence, floor):
    rng, misses = np.random.default_rng(4), 0
    for _ in range(RUNS):
        labels = rng.random(4000) < 0.15
        curve = ll.threshold_curve(labels, rng.normal(2.5 * labels)).at_prevalence(prevalence)
        if (cut := Evidence(Scored(curve), 0.95).threshold("precision", floor)) is not None:
            misses += truth(prevalence, ndtr(2.5 - cut), ndtr(-cut))["precision"] < floor
    assert 0 < misses <= MOST_MISSES


def test_copies_within_a_group_are_not_fresh_evidence():
    rng, misses = np.random.default_rng(2), {"grouped": 0, "naive": 0}
    for _ in range(RUNS):
        labels = rng.random(600) < 0.3
        rows = labels.repeat(10), rng.normal(2 * labels).repeat(10)
        for name, groups in {"grouped": np.arange(600).repeat(10), "naive": None}.items():
            cut = ll.certify_threshold(*rows, precision=0.8, groups=groups)
            misses[name] += cut is not None and truth(0.3, ndtr(2 - cut), ndtr(-cut))["precision"] < 0.8
    assert misses["grouped"] <= MOST_MISSES < misses["naive"]


def test_the_cap_sits_at_tongs_order_statistic():
    negatives = np.arange(1.0, 1001)
    rank = next(k for k in range(1, 1001) if binom.sf(k - 1, 1000, 0.95) <= 0.05)
    threshold = ll.certify_threshold([0] * 1000 + [1], [*negatives, 2000], false_positive_rate=0.05)
    assert rank < threshold <= rank + 1


@pytest.mark.parametrize(("negatives", "is_enough"), [(58, False), (59, True)])
def test_a_cap_of_5_percent_takes_59_negatives(negatives, is_enough):
    labels = [0] * negatives + [1]
    assert (ll.certify_threshold(labels, range(len(labels)), false_positive_rate=0.05) is not None) == is_enough


@pytest.mark.parametrize("labels", [[0] * 500, [1] * 10 + [0] * 490])
def test_too_little_evidence_certifies_nothing(labels):
    assert ll.certify_threshold(labels, np.linspace(1, 0, 500), precision=0.9) is None


@pytest.mark.parametrize(
    "options", [{}, {"precision": 90}, {"precision": 0.9, "recall": 0.5}, {"recall": 0.5, "confidence": 95}]
)
def test_a_bad_target_is_explained(options):
    with pytest.raises(ll.InputError, match=r"0\.9"):
        ll.certify_threshold([0, 1], [0, 1], **options)


@pytest.mark.parametrize(
    ("rule", "target", "options", "policy"),
    [
        ("precision", 0.8, {"model": "logistic"}, {}),
        ("false_positive_rate", 0.02, {"model": "logistic"}, {"time": "day"}),
        ("recall", 0.8, {"model": "lda"}, {}),
        ("false_positive_rate", 0.02, {"model": "logistic", "rebalance": "undersample"}, {}),
    ],
)
def test_the_guarantee_is_true_of_the_model_that_is_saved(rule, target, options, policy):
    rng, runs, misses = np.random.default_rng(3), 60, []
    for _ in range(runs):
        y = rng.random(1500) < 0.12
        frame = pd.DataFrame(rng.normal(size=(1500, 4)) + np.outer(y, [3, 0, 0, 0]), columns=[*"abcd"])
        fit = ll.fit(frame.assign(y=y, day=np.arange(1500)), "y ~ a + b + c + d", **options)
        fit = ll.choose_threshold(fit, rule, target, **policy)
        intercept, *slopes = fit.coefficients["estimate"]
        cut, spread = logit(fit.decision.threshold) - intercept, np.linalg.norm(slopes)
        misses.append(is_miss(rule, target, truth(0.12, ndtr((3 * slopes[0] - cut) / spread), ndtr(-cut / spread))))
    assert sum(misses) <= binom.isf(0.005, runs, 0.05)
    assert fit.decision.policy.frozen == ("rebalance" in options)
