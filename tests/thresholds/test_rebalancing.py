"""Rebalanced fits stay at the real prevalence, and the comparison's intervals and verdict are sound."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import linearlab as ll
from linearlab.comparison.paired import precision_influence
from linearlab.comparison.rebalancing import compare_rebalancing
from linearlab.fitting.rebalance import rebalanced
from linearlab.model.decision import Policy

METHODS = ["weights", "undersample", "oversample", "smote"]
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.normal(size=4000), "kind": RNG.choice([*"pqr"], 4000), "on": RNG.integers(0, 2, 4000)})
FRAME["y"] = RNG.random(4000) < expit(2 * FRAME.a + FRAME.on - 5)


@pytest.mark.parametrize("model", ["logistic", "lda"])
@pytest.mark.parametrize("method", METHODS)
def test_rows_reach_the_ratio_and_probabilities_return_to_the_prevalence(method, model):
    fit = ll.fit(FRAME, "y ~ .", model=model, rebalance=method, ratio=5)
    rows = rebalanced(fit.problem).rows
    negatives, positives = np.bincount(rows.y, rows.weights)
    assert negatives / positives == pytest.approx(5, rel=0.01)
    assert fit.predict(FRAME)["probability"].mean() == pytest.approx(
        FRAME.y.mean(), rel=0.2 if model == "lda" else 1e-6
    )


def test_class_weights_give_scikit_learns_slopes():
    fit = ll.fit(FRAME, "y ~ a + on", model="logistic", rebalance="weights")
    peer = LogisticRegression(C=np.inf, class_weight="balanced", tol=1e-10).fit(FRAME[["a", "on"]], FRAME.y)
    assert fit.coefficients["estimate"][1:].to_numpy() == pytest.approx(peer.coef_[0], rel=1e-5)


def test_smote_blends_amounts_and_copies_labels():
    frame = FRAME[~(FRAME.y & (FRAME.kind == "p") & (FRAME.on == 1))]
    problem = ll.fit(frame, "y ~ .", model="logistic", rebalance="smote").problem
    made, real = rebalanced(problem).rows.take(slice(len(frame), None)), frame[frame.y]
    assert set(zip(made.codes["kind"], made.numbers["on"], strict=True)) == {(0, 0), (1, 0), (1, 1), (2, 0), (2, 1)}
    assert real.a.min() <= made.numbers["a"].min() < made.numbers["a"].max() <= real.a.max()
    assert not np.isin(made.numbers["a"], real.a).any()


@pytest.mark.parametrize("prevalence", [None, 0.01])
def test_a_rows_influence_is_the_slope_of_average_precision_in_its_weight(prevalence):
    y, scores = FRAME.y.to_numpy(), FRAME.a.round(1).to_numpy()
    curve = ll.threshold_curve(y, scores).at_prevalence(prevalence)
    influence, weights = precision_influence(curve, y, scores), np.where(y, *curve.mix)
    for row in [*np.flatnonzero(y)[:3], *np.argsort(scores * ~y)[-3:], scores.argmin()]:
        nudged = weights * (1 + 1e-4 * (np.arange(len(y)) == row))
        change = average_precision_score(y, scores, sample_weight=nudged) - curve.average_precision
        assert influence[row] == pytest.approx(change / 1e-4, rel=1e-3, abs=1e-9)


def test_rebalancing_does_not_help_a_model_that_is_right():
    comparison = compare_rebalancing(ll.fit(FRAME, "y ~ .", model="logistic"), Policy(), ratio=1)
    assert comparison.verdict[0] == "No"
    smote = ll.out_of_fold(FRAME, "y ~ .", rebalance="smote")["probability"]
    assert comparison.gains.average_precision["SMOTE"] == pytest.approx(average_precision_score(FRAME.y, smote))
    assert comparison.recall_at(100)["SMOTE"] == FRAME.y[smote.nlargest(100).index].sum() / FRAME.y.sum()


def test_rebalancing_helps_when_a_few_negatives_pull_the_plain_fit_astray():
    rng = np.random.default_rng(1)
    y = rng.random(6000) < 0.03
    frame = pd.DataFrame({"y": y, "a": rng.normal(2.5 * y), "b": rng.normal(2.5 * y)})
    frame.loc[np.flatnonzero(~y)[:8], "a"] = 300
    assert compare_rebalancing(ll.fit(frame, "y ~ .", model="logistic"), Policy(), ratio=1).verdict[0] == "Yes"
