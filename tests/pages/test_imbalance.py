"""The Imbalance page says what the API computes."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import linearlab as ll
from pages.ui.examples import ALERTS

FORMULA = ALERTS.specs["imbalance"].formula


def figure(page, name):
    data = page.dial
    return data["stops"][name][data["stops"]["threshold"].index(data["threshold"])]


def scoring_decision(page):
    return page.visitor.model("imbalance").decision


def table_of(frame):
    return ll.read_table(frame.to_csv(index=False).encode())


@pytest.fixture(scope="module")
def fit():
    return ll.fit(ALERTS.table, FORMULA, model="logistic")


def test_it_opens_on_the_best_f1_and_each_rule_moves_the_model_that_is_scored(open_page, fit):
    page = open_page("imbalance")
    assert "103 of 20,000 rows (0.52%) have intrusion = yes" in page.words
    assert page.dial["threshold"] == ll.choose_threshold(fit).decision.threshold
    assert len(json.dumps(page.dial)) < 500_000
    for rule in ("recall", "false_positive_rate", "alerts", "odds", "cost"):
        page.labelled("Choose by a rule").set_value(rule).run()
        decision = scoring_decision(page)
        assert (decision.policy.rule, decision.threshold) == (rule, page.dial["threshold"])
    page.labelled("or its row's").set_value("amount").run()
    assert page.dial["threshold"] == ll.choose_threshold(fit, "cost", amount="amount").decision.threshold


def test_a_floor_that_cannot_be_certified_offers_one_that_can(open_page):
    page = open_page("imbalance")
    page.labelled("Choose by a rule").set_value("precision").run()
    page.labelled("Precision at least (%)").set_value(99).run()
    assert "cannot certify precision of at least 99%" in page.words
    assert "The model has no threshold" in page.visitor.open("score").words
    next(button for button in page.button if button.label.startswith("Certify")).click().run()
    assert scoring_decision(page).guarantee.startswith("Certified: precision")


def test_time_folds_and_production_prevalence_reach_the_control(open_page, fit):
    page = open_page("imbalance")
    page.labelled("Hold rows out").set_value("Forward in time").run()
    page.labelled("Prevalence in production (%)").set_value(0.1).run()
    assert "forward in 'time'" in page.words
    assert (
        scoring_decision(page).threshold == ll.choose_threshold(fit, time="time", prevalence=0.001).decision.threshold
    )
    caught, false = 0.001 * figure(page, "recall"), 0.999 * figure(page, "false_positive_rate")
    assert figure(page, "precision") == pytest.approx(caught / (caught + false), rel=1e-4)


@pytest.mark.parametrize(
    ("tab", "words", "chart"),
    [("Rebalancing", "Did rebalancing help? No.", "rebalancing-gain"), ("Calibration", "face value", "decision-curve")],
)
def test_the_other_tabs_end_in_a_verdict(open_page, tab, words, chart):
    page = open_page("imbalance", **{"tabs-imbalance": tab})
    assert words in page.words
    assert chart in page.charts


def test_an_own_score_may_run_downwards_on_any_scale(open_page):
    rng = np.random.default_rng(0)
    bad = rng.random(2000) < 0.1
    frame = pd.DataFrame(
        {"age": rng.integers(20, 70, 2000), "score": rng.normal(700 - 90 * bad, 50).round(), "bad": bad}
    )
    page = open_page("imbalance", table_of(frame))
    page.labelled("Scores from").set_value("My own score column").run()
    assert page.dial["words"]["score"] == "Flag when score ≤"
    assert figure(page, "tp") == (bad & (frame.score <= -page.dial["threshold"])).sum()
    page.labelled("Choose by a rule").set_value("odds").run()
    assert "needs probabilities" in page.words
    page.labelled("Recalibrate").set_value(True).run()
    line = ll.fit(frame, "bad ~ score", model="logistic").coefficients["estimate"]
    assert -page.dial["threshold"] == pytest.approx((logit(bad.mean()) - line["Intercept"]) / line["score"], abs=1.5)


def test_an_own_probability_keeps_its_units_at_another_prevalence(open_page):
    rng = np.random.default_rng(0)
    risk = rng.beta(1, 4, 3000).round(4)
    frame = pd.DataFrame({"risk": risk, "bad": rng.random(3000) < risk})
    page = open_page("imbalance", table_of(frame)).set("Scores from", "My own score column")
    page.set("Prevalence in production (%)", 4).set("Choose by a rule", "cost")
    flagged = frame.risk >= page.dial["threshold"]
    assert (figure(page, "tp"), figure(page, "fp")) == ((flagged & frame.bad).sum(), (flagged & ~frame.bad).sum())
    assert page.dial["threshold"] == pytest.approx(0.375, abs=0.07)  # Odds of 1/10, times 6 for the rarer event.
    assert page.report(threshold=0.3, byHand=True).set("Prevalence in production (%)", 1).dial["threshold"] == 0.3


def test_pins_and_columns_share_one_control(visitor, trial):
    visitor.upload(trial)
    page = visitor.open("imbalance", **{"tabs-imbalance": "Compare"}).set("Formula", "relapse ~ age")
    page = page.click("Pin this fit").set("Formula", "relapse ~ dose").set("Score columns", ["weight"])
    assert "In ROC area, this fit beats pin A" in page.words
    alerts = [rival["stops"]["alerts"] for rival in page.dial["rivals"]]
    assert (
        len(alerts) == 3
        and np.all(np.subtract(alerts[0], alerts) >= 0)
        and np.mean(np.equal(alerts[0], alerts[2])) > 0.8
    )
    assert f"{ll.threshold_curve(trial.relapse, trial.weight).roc_auc:.3f}" in page.printed


def test_a_test_file_gives_the_figures_of_evaluate_here_and_on_score(visitor, trial):
    train, test = trial[:140], trial[140:]
    visitor.upload(train)
    page = visitor.open("imbalance").set("Formula", "relapse ~ dose").set("Hold rows out", "In a separate test file")
    assert "no test file yet" in page.words
    content = test.to_csv(index=False).encode()
    page.labelled("Test file").set_value(("later.csv", content, "text/csv")).run()
    expected = ll.choose_threshold(ll.fit(train, "relapse ~ dose", model="logistic"), test=test)
    by_arm = ll.evaluate(expected, test, by="arm")
    assert (page.dial["threshold"], figure(page, "tp")) == (expected.decision.threshold, by_arm.tp["all"])
    segments = visitor.open("imbalance", **{"tabs-imbalance": "Segments"})
    assert list(pd.read_csv(io.BytesIO(segments.download("Table of segments"))).tp) == list(by_arm.tp)
    assert "Did rebalancing help?" in visitor.open("imbalance", **{"tabs-imbalance": "Rebalancing"}).words

    visitor.open("logistic").set("Formula", "relapse ~ dose + age")
    visitor.open("score").upload(**{"other.csv": content})
    visitor.workspace.commit("", visitor.project.with_scoring(choice="logistic"))
    score = visitor.open("score", **{"tabs-score-6": "Threshold"}).report(threshold=0.2, byHand=True)
    flagged = ll.fit(train, "relapse ~ dose + age", model="logistic").predict(test).probability >= 0.2
    assert figure(score, "alerts") == flagged.sum() and f"Flagged {flagged.sum()} as" in score.words


def test_a_leak_is_flagged_and_too_few_positives_are_explained(open_page):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "churn": np.arange(300) % 10 == 0})
    page = open_page("imbalance", table_of(frame.assign(fee=frame.churn * 20 + rng.random(300))))
    page.labelled("Formula").set_value("churn ~ x + fee").run()
    assert "'fee' alone all but gives away 'churn'" in page.words
    assert "only 3 rows" in open_page("imbalance", table_of(frame[:30])).words


def test_with_no_date_the_time_column_is_asked_for(open_page):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"flag": rng.integers(2, size=400), "week": np.arange(400) % 50, "x": rng.normal(size=400)})
    page = open_page("imbalance", table_of(frame.assign(fraud=np.where(rng.random(400) < 0.2, "yes", "no"))))
    page.labelled("Hold rows out").set_value("Forward in time").run()
    assert "No column is chosen as the time" in page.words
    page.labelled("Time column").set_value("week").run()
    assert "forward in 'week'" in page.words


def test_the_winning_way_to_rebalance_is_one_click_away(open_page):
    """A few negatives lie far out on z, which misleads the plain fit more than one that weighs positives up."""
    rng = np.random.default_rng(2)
    fraud = rng.random(6000) < 0.04
    frame = pd.DataFrame({"x": rng.normal(1.5 * fraud), "z": rng.normal(3 * fraud) + 30 * (rng.random(6000) < 0.01)})
    table = table_of(frame.assign(fraud=np.where(fraud, "yes", "no")))
    page = open_page("imbalance", table, **{"tabs-imbalance": "Rebalancing"})
    next(button for button in page.button if button.label.startswith("Use it")).click().run()
    assert "The model uses it now" in page.words
    assert page.visitor.model("imbalance").spec.rebalance


def test_the_page_says_when_certifying_halves_the_model(open_page):
    page = open_page("imbalance")
    page.labelled("Rebalance by").set_value("Undersampling").run()
    assert "half of the rows" not in page.words
    page.labelled("Choose by a rule").set_value("recall").run()
    assert "trained on half of the rows" in page.words
