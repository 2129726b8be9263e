"""The guarantee where many rows share a score, in a synthetic population of cells whose true rates are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

import linearlab as ll
from linearlab.model.decision import Policy
from linearlab.thresholds.choose import validated
from linearlab.thresholds.study import Study

CELLS = pd.DataFrame({"a": [*"pppqqq"], "b": [*"xyzxyz"]})
RISK = expit(np.array([1.5, 0.5, -1, 0, -1, -2.5]) - 1)
# The first two cells just miss each target, so a threshold that takes part of a cell for the whole is fooled.
TARGETS = {
    "recall": RISK[:2].sum() / RISK.sum() + 0.01,
    "false_positive_rate": (1 - RISK[:2]).sum() / (1 - RISK).sum() - 0.01,
    "precision": RISK[:2].mean() + 0.005,
}
RUNS, ROWS = 40, 3000


def study_of(rng):
    drawn = rng.integers(len(CELLS), size=ROWS)
    frame = CELLS.iloc[drawn].reset_index(drop=True)
    return frame.assign(y=rng.random(ROWS) < RISK[drawn], pair=np.arange(ROWS) // 2)


def is_miss(rule, flag):
    if rule == "false_positive_rate":
        return (1 - RISK[flag]).sum() > TARGETS[rule] * (1 - RISK).sum()
    return RISK[flag].sum() < TARGETS[rule] * (RISK.sum() if rule == "recall" else flag.sum())


@pytest.mark.parametrize(
    ("model", "options"),
    [("logistic", {}), ("lda", {"group": "pair"}), ("logistic", {"time": "pair", "recalibrate": True})],
    ids=str,
)
def test_the_saved_model_keeps_every_rule(model, options):
    rng, results = np.random.default_rng(0), []
    for _ in range(RUNS):
        fit = ll.fit(study_of(rng), "y ~ a + b", model=model)
        study = Study(validated(fit, Policy(**options), None), Policy(**options))
        scores = study.adjustment.adjust(fit.predict(CELLS)["probability"])
        for rule, target in TARGETS.items():
            if (threshold := study.choice(Policy(rule=rule, target=target)).threshold) is not None:
                results.append((rule, is_miss(rule, scores >= threshold)))
    misses = pd.DataFrame(results, columns=["rule", "miss"]).groupby("rule")["miss"]
    assert misses.count().reindex(TARGETS).min() >= 0.7 * RUNS
    assert misses.sum().max() <= binom.isf(0.005, RUNS, 0.05)


@pytest.mark.parametrize(("rule", "target"), [("precision", 0.6), ("false_positive_rate", 0.05)])
def test_continuous_scores_give_up_little_recall_for_it(rule, target):
    rng, recalls = np.random.default_rng(1), []
    for _ in range(10):
        y = rng.random(2000) < 0.15
        frame = pd.DataFrame(rng.normal(size=(2000, 4)) + np.outer(y, [2, 0, 0, 0]), columns=[*"abcd"]).assign(y=y)
        scores = ll.out_of_fold(frame, "y ~ .")["probability"]
        both = ll.choose_threshold(ll.fit(frame, "y ~ .", model="logistic"), rule, target).decision.threshold
        recalls.append([np.mean(scores[y] >= cut) for cut in (both, ll.certify_threshold(y, scores, **{rule: target}))])
    ours, folds_alone = np.mean(recalls, axis=0)
    assert ours >= 0.97 * folds_alone


@pytest.mark.parametrize("seed", range(8))
def test_uncertified_limits_hold_for_the_saved_model_on_its_own_rows(seed):
    rng = np.random.default_rng(seed)
    cell = rng.integers(6, size=1200)
    frame = pd.DataFrame({"cell": cell.astype(str), "y": rng.random(1200) < (cell + 1) / 8})
    fit, share = ll.fit(frame, "y ~ cell", model="logistic"), rng.uniform(0.3, 0.6)

    def flags(rule, target):
        return ll.choose_threshold(fit, rule, target, certify=False).predict(frame)["flag"]

    assert 0 < flags("alerts", round(1200 * share)).sum() <= round(1200 * share)
    assert flags("recall", share)[frame.y].mean() >= share
    assert flags("false_positive_rate", share)[~frame.y].mean() <= share
    assert frame.y[flags("precision", share)].mean() >= share
