import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import linearlab as ll
from linearlab.scoring import score_file
from linearlab.scoring.batch import score_batch


def rows(size, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(shift, size=size)
    return pd.DataFrame(
        {
            "x": x,
            "kind": rng.choice(["a", "b", "c"], size),
            "weight": rng.integers(1, 4, size),
            "y": 1e9 + x + rng.normal(size=size),
            "bad": np.where(x + rng.logistic(size=size) > 1, "yes", "no"),
            "grade": np.array(["low", "mid", "top"])[np.digitize(x + rng.normal(size=size), [-0.5, 0.5])],
        }
    )


TRAINING, NEW = rows(2000, 0), rows(1500, 1)


def summary_of(fit, frame):
    return score_batch(fit.model, frame).summary


def test_two_class_metrics_match_scikit_learn():
    fit = ll.choose_threshold(ll.fit(TRAINING, "bad ~ x + kind", model="logistic"), "manual", 0.3)
    new = NEW.assign(bad=NEW["bad"].str.upper().mask(NEW.index < 100))
    actual, probability = NEW["bad"][100:] == "yes", fit.predict(NEW)["probability"][100:]
    summary = summary_of(fit, new)
    expected = {
        "precision": metrics.precision_score(actual, probability >= 0.3),
        "recall": metrics.recall_score(actual, probability >= 0.3),
        "false_positive_rate": 1 - metrics.recall_score(~actual, probability < 0.3),
        "accuracy": metrics.accuracy_score(actual, probability >= 0.3),
        "log_loss": metrics.log_loss(actual, probability),
        "roc_auc": pytest.approx(metrics.roc_auc_score(actual, probability), abs=1e-4),
    }
    assert summary.labelled == 1400 and summary.metrics == pytest.approx(expected)
    assert f"Flagged {fit.predict(NEW)['flag'].sum()} as bad = yes" in summary.headline


def test_many_class_metrics_match_scikit_learn():
    fit = ll.fit(TRAINING, "grade ~ x", model="lda")
    predicted = fit.predict(NEW)
    expected = {
        "accuracy": metrics.accuracy_score(NEW["grade"], predicted["prediction"]),
        "balanced_accuracy": metrics.balanced_accuracy_score(NEW["grade"], predicted["prediction"]),
        "log_loss": metrics.log_loss(NEW["grade"], predicted.filter(like="probability")),
    }
    assert summary_of(fit, NEW).metrics == pytest.approx(expected)


def test_one_class_against_the_rest_counts_every_other_label():
    fit = ll.fit(TRAINING, "grade ~ x", model="logistic", positive="top")
    expected = metrics.accuracy_score(NEW["grade"] == "top", fit.predict(NEW)["prediction"] == "top")
    assert summary_of(fit, NEW).metrics["accuracy"] == pytest.approx(expected)


def test_weighted_errors_match_scikit_learn_far_from_zero():
    fit = ll.fit(TRAINING, "y ~ x", weights="weight")
    predicted = fit.predict(NEW, intervals=True)
    pair, weights = (NEW["y"], predicted["prediction"]), {"sample_weight": NEW["weight"]}
    expected = {
        "rmse": metrics.root_mean_squared_error(*pair, **weights),
        "mean_absolute_error": metrics.mean_absolute_error(*pair, **weights),
        "r_squared": metrics.r2_score(*pair, **weights),
        "actual_over_predicted": 1,
        "coverage": NEW["y"].between(predicted["pred_low"], predicted["pred_high"]).mean(),
    }
    assert summary_of(fit, NEW.astype("str")).metrics == pytest.approx(expected)


def test_rows_without_the_response_have_no_metrics():
    fit = ll.fit(TRAINING, "bad ~ x", model="logistic")
    assert summary_of(fit, NEW[["x"]]).metrics == summary_of(fit, NEW.assign(bad=np.nan)).metrics == {}


def test_the_drift_index_follows_its_definition():
    fit, moved = ll.fit(TRAINING, "y ~ kind + x"), rows(1500, 2, shift=0.7)
    edges = [-np.inf, *np.quantile(TRAINING["x"], np.arange(1, 10) / 10, method="inverted_cdf"), np.inf]
    old, new = (pd.cut(frame["x"], edges).value_counts(normalize=True, sort=False) for frame in (TRAINING, moved))
    first, second = summary_of(fit, moved).drift
    assert (first.column, first.verdict, second.verdict) == ("x", "moved far", "steady")
    assert first.index == pytest.approx(((new - old) * np.log(new / old)).sum())


def test_new_labels_and_gaps_count_as_drift():
    fit = ll.fit(TRAINING, "y ~ kind + x")
    summary = summary_of(fit, NEW.assign(kind=NEW["kind"].replace("c", "d"), x=NEW["x"].mask(NEW.index < 150)))
    kind, x = summary.drift
    assert kind.has_moved and kind.shares["new"].iloc[-1] == pytest.approx((NEW["kind"] == "c").mean())
    assert x.missing == pytest.approx(0.1) and not x.has_moved


def test_an_empty_predictor_is_not_passed_as_steady():
    summary = summary_of(ll.fit(TRAINING, "y ~ kind + x"), NEW.assign(x=np.nan))
    assert summary.drift_sentence.startswith("'x' is empty") and "No other predictor" in summary.drift_sentence


def test_rows_with_an_unknown_label_are_counted_and_named():
    fit = ll.fit(
        TRAINING.assign(paid=np.where(TRAINING["y"] > TRAINING["y"].mean(), "yes", "no")), "paid ~ x", model="logistic"
    )
    summary = summary_of(fit, NEW[:100].assign(paid=["yes", "no", "late", None] * 25))
    assert summary.labelled == 50
    assert "leave out 25 rows where 'paid' is 'late'" in summary.unknown_labels


def test_a_rare_zero_that_becomes_common_is_drift():
    fit = ll.fit(TRAINING.assign(on=(TRAINING["x"] > -2).astype(int)), "y ~ on")
    assert summary_of(fit, NEW.assign(on=(NEW["x"] > 0).astype(int))).drift[0].has_moved


def test_small_files_from_the_same_population_raise_no_alarm():
    fit = ll.fit(TRAINING, "y ~ kind + x")
    drifts = [drift for seed in range(10, 50) for drift in summary_of(fit, rows(40, seed)).drift]
    assert sum(drift.index > 0.1 for drift in drifts) > 20
    assert sum(drift.has_moved for drift in drifts) <= 1


@pytest.mark.parametrize("share", [0.02, 0.08])
def test_a_mostly_zero_count_that_grows_has_drifted(tmp_path, share):
    rng = np.random.default_rng(0)

    def draw(size):
        return pd.DataFrame({"k": (rng.random(size) < share) * rng.integers(1, 4, size), "y": rng.normal(size=size)})

    def drift(frame):
        return score_file(model, frame.to_csv(index=False).encode(), tmp_path / "out.csv").drift[0]

    model = ll.fit(draw(3000), "y ~ k").model
    assert not any(drift(draw(size)).has_moved for size in [30, 60, 400] * 5)
    grown = drift((new := draw(400)).assign(k=100 * new.k))
    assert grown.has_moved and grown.means[1] == pytest.approx(100 * new.k.mean())
