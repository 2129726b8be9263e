"""Curves and measures, held against scikit-learn, SciPy and plain counting."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics

import linearlab as ll
from linearlab.thresholds.curve import ThresholdCurve

SHAPES = {
    "smooth": lambda x: expit(x - 3),
    "ties": lambda x: np.round(expit(x - 3), 1),
    "constant": lambda x: np.full(len(x), 0.3),
    "huge": lambda x: 1e12 + np.round(x * 50),
    "negative": lambda x: -np.exp(-3 * x),
    "saturated": lambda x: expit(60 * (x - 1)),
}


def sample(shape, rows=2000):
    rng = np.random.default_rng(0)
    labels = rng.random(rows) < 0.1
    return labels, SHAPES[shape](rng.normal(1.5 * labels))


@pytest.mark.parametrize(("shape", "rows"), [*((shape, 2000) for shape in SHAPES), ("smooth", 120_001)])
def test_areas_match_scikit_learn(shape, rows):
    labels, scores = sample(shape, rows)
    curve = ll.threshold_curve(labels, scores)
    assert curve.roc_auc == pytest.approx(metrics.roc_auc_score(labels, scores), abs=1e-12)
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(labels, scores), abs=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_stops_run_from_everything_to_nothing_with_exact_counts(shape):
    labels, scores = sample(shape)
    curve = ll.threshold_curve(labels, scores)
    point = curve.at(curve.stops())
    flagged = scores >= point.threshold[:, None]
    assert (point.tp == flagged[:, labels].sum(axis=1)).all()
    assert (point.fp == flagged[:, ~labels].sum(axis=1)).all()
    assert (point.alerts[0], point.alerts[-1]) == (len(labels), 0)
    assert len(point.threshold) < 1100


def test_measures_match_scikit_learn():
    labels, scores = sample("ties")
    point, flagged = ll.threshold_curve(labels, scores).at(0.2), scores >= 0.2
    assert [point.tn, point.fp, point.fn, point.tp] == metrics.confusion_matrix(labels, flagged).ravel().tolist()
    for ours, theirs in [
        (point.precision, metrics.precision_score),
        (point.recall, metrics.recall_score),
        (point.f1, metrics.f1_score),
        (point.mcc, metrics.matthews_corrcoef),
        (point.accuracy, metrics.accuracy_score),
        (point.balanced_accuracy, metrics.balanced_accuracy_score),
        (point.f_beta(2), lambda *pair: metrics.fbeta_score(*pair, beta=2)),
    ]:
        assert ours == pytest.approx(theirs(labels, flagged))
    assert point.precision_interval() == pytest.approx(binomtest(point.tp, point.tp + point.fp).proportion_ci())
    assert point.recall_interval() == pytest.approx(binomtest(point.tp, point.tp + point.fn).proportion_ci())


@pytest.mark.parametrize("label", [0, 1])
def test_one_class_has_counts_but_no_roc(label):
    curve = ll.threshold_curve([label] * 3, [0.1, 0.5, 0.9])
    assert (curve.at(0.5).tp, curve.at(0.5).fp) == (2 * label, 2 - 2 * label)
    assert np.isnan(curve.roc_auc)
    assert curve.average_precision == 1 if label else np.isnan(curve.average_precision)


def test_frequencies_equal_repeated_rows():
    labels, scores = sample("ties", 300)
    counts = np.random.default_rng(1).integers(0, 5, 300)
    weighted = ll.threshold_curve(labels, scores, frequency=counts)
    repeated = ll.threshold_curve(labels.repeat(counts), scores.repeat(counts))
    assert weighted.at(0.2) == repeated.at(0.2)
    assert (weighted.roc_auc, weighted.average_precision) == pytest.approx(
        (repeated.roc_auc, repeated.average_precision)
    )


def test_precision_of_95_percent_at_five_to_one_is_16_percent_at_two_in_a_thousand():
    curve = ll.threshold_curve([1, 0, 0], [1, 1, 0], frequency=[95, 5, 470])
    assert curve.at(1).precision == pytest.approx(0.95)
    assert curve.at_prevalence(0.002).at(1).precision == pytest.approx(0.002 / (0.002 + 0.998 * 5 / 475))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_saved_curve_keeps_exact_counts(shape):
    labels, scores = sample(shape)
    curve = ll.threshold_curve(labels, scores)
    restored = ThresholdCurve.from_saved(curve.saved(float(np.median(scores))))
    assert float(np.median(scores)) in restored.stops()
    assert all(restored.at(threshold) == curve.at(threshold) for threshold in restored.stops())


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["no", "Yes", " yes", "no", "yes"], {}),
        (pd.Categorical(["N", "Y", "Y", "N", "Y"]), {}),
        ([-1, 1, 1, -1, 1], {}),
        (["a", "b", "b", "c", "b"], {"positive": "b"}),
        ([1, 0, 0, 1, 0], {"positive": 0}),
    ],
)
def test_labels_may_be_of_any_kind(labels, options):
    assert ll.threshold_curve(labels, [0, 1, 1, 0, 1], **options).roc_auc == 1


@pytest.mark.parametrize(
    ("labels", "scores", "cause"),
    [
        ([0, 1], [0.1], "2 labels and 1 score"),
        ([], [], "0 labels"),
        ([0, 1], [0.1, np.nan], "missing or infinite in 1 row"),
        ([0, 1], [-np.inf, 1], "missing or infinite in 1 row"),
        ([0, 1, np.nan], [1, 2, 3], "label is missing in 1 row"),
        ([0, 1, 2], [1, 2, 3], "more than two classes"),
        ([0, 1], ["low", "high"], "must be numbers"),
    ],
)
def test_bad_input_is_explained(labels, scores, cause):
    with pytest.raises(ll.InputError, match=cause):
        ll.threshold_curve(labels, scores)
