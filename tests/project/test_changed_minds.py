"""Choices that meet each other, and models that go from page to page."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import linearlab as ll
from pages.ui.examples import POLICIES, WINE


def test_clusters_are_never_dropped_for_another_kind_of_error(visitor, trial):
    visitor.upload(trial)
    page = visitor.open("regression").set("Formula", "weight ~ dose").set("Clusters", "site")
    assert "Errors clustered by site" in page.words
    page.set("Standard errors", "Robust (HC3)")
    assert "Clustered errors come as HC0 or HC1 only" in page.words and not page.charts
    assert page.labelled("Clusters").value == "site"
    assert "Errors clustered by site (HC1)" in page.set("Standard errors", "Robust (HC1)").words


def test_an_exposure_is_never_dropped_for_another_link(open_page):
    page = open_page("glm")
    assert "Exposure: exposure" in page.words
    page.set("Link", "identity")
    assert "needs a log link" in page.words and not page.charts and page.labelled("Exposure").value == "exposure"


@pytest.mark.parametrize(
    "steps",
    [
        [("Response", "average_cost")],
        [("Formula", "average_cost ~ driver_age + vehicle_power + area + no_claims_years")],
        [("Response", "total_cost"), ("Family", "Gamma"), ("Response", "average_cost")],
    ],
)
def test_a_severity_has_no_exposure_and_the_counts_get_it_back(open_page, steps):
    page, said = open_page("glm"), ""
    for label, value in steps:
        said += page.set(label, value).words
    assert "The exposure 'exposure' is taken off" in said
    model = page.visitor.model("glm")
    plain = smf.glm(model.spec.formula, POLICIES.table.frame, family=sm.families.Gamma(sm.families.links.Log())).fit()
    assert model.coefficients["estimate"].iloc[0] == pytest.approx(plain.params["Intercept"], rel=1e-6)
    assert "Exposure: exposure" in page.set("Response", "claims").words


def test_the_reference_picker_offers_the_levels_in_use(visitor, trial):
    visitor.upload(trial.assign(age=trial.age.mask(trial.arm == "a")))
    page = visitor.open("regression").set("Formula", "weight ~ arm + age")
    assert (page.labelled("arm").options, page.labelled("arm").value) == (["c", "b"], "c")
    page.set("Formula", "weight ~ arm").set("arm", "c").set("arm", "a").set("Formula", "weight ~ arm + age")
    assert "the reference level 'a' of 'arm', which none of the rows used has" in page.words
    assert page.labelled("arm").value == "a (does not apply)"


def test_pins_show_their_options_and_one_that_no_longer_fits_stays(visitor, trial):
    visitor.upload(trial)

    def compare():
        page = visitor.open("regression", **{"tabs-regression": "Compare"})
        page.session_state["tabs-regression"] = "Compare"
        return page

    visitor.open("regression").set("Formula", "weight ~ arm")
    compare().click("Pin this fit")
    visitor.open("regression").set("Standard errors", "Robust (HC3)").set("arm", "b")
    words = compare().click("Pin this fit").visitor.open("regression", **{"tabs-regression": "Compare"}).words
    assert ":small[Classical errors]" in words and "Robust errors (HC3) · Reference of arm: b" in words
    visitor.open("regression").set("Formula", "weight ~ dose")
    visitor.upload(trial.drop(columns="arm"))
    assert compare().words.count("No longer fits") == 2


def test_a_small_table_keeps_its_predictors_for_lda_and_other_proposals_name_those_left_out(visitor):
    frame = WINE.table.frame[::3]
    visitor.upload(frame)
    assert len(visitor.open("lda").labelled("Predictors").value) == 13
    page = visitor.open("logistic")
    left_out = set(frame) - {"cultivar", *page.labelled("Predictors").value}
    assert left_out and all(f"'{name}'" in page.words for name in left_out) and "too few rows for more" in page.words


def test_imbalance_follows_logistic_until_it_is_changed_there(visitor, trial):
    visitor.upload(trial)
    visitor.open("imbalance").report(threshold=0.3, byHand=True)
    visitor.open("logistic").set("Formula", "relapse ~ dose").set("Link", "probit").set("Clusters", "site")
    followed = visitor.model("imbalance")
    assert followed.spec == visitor.model("logistic").spec
    assert (followed.decision.threshold, followed.decision.policy.group) == (0.3, "site")
    visitor.open("logistic").set("Response", "arm")
    assert visitor.open("imbalance").labelled("Formula").value == "relapse ~ dose"
    visitor.open("imbalance").set("Formula", "relapse ~ age")
    visitor.open("logistic").set("Formula", "relapse ~ dose + age")
    assert visitor.open("imbalance").labelled("Formula").value == "relapse ~ age"


def test_a_model_built_on_the_logistic_example_is_followed_too(visitor):
    visitor.open("logistic").set("Formula", "vote ~ age")
    assert "of 944 rows" in visitor.open("imbalance").words


@pytest.mark.parametrize(("label", "value"), [("Recalibrate", True), ("Prevalence in production (%)", 2.0)])
def test_a_threshold_and_pins_flag_the_same_rows_on_another_scale(open_page, label, value):
    def counts(dial):
        stops = [dial["stops"]["threshold"].index(each["threshold"]) for each in (dial, *dial["pins"])]
        return [(dial["stops"]["tp"][stop], dial["stops"]["fp"][stop]) for stop in stops]

    page = open_page("imbalance").report(threshold=0.123, byHand=True, pins=[{"threshold": 0.02, "name": "By hand"}])
    before = counts(page.dial)
    assert counts(page.set(label, value).dial) == before and len(before) == 2
    assert page.dial["byHand"] and page.dial["threshold"] != 0.123 and "flags the same rows" in page.words
    assert page.click("Undo").dial["threshold"] == 0.123


def test_score_uses_the_fit_to_the_table_as_it_is_now(visitor, trial):
    coded = trial.assign(dose=trial.dose.mask(trial.index < 9, 999))
    visitor.upload(coded)
    visitor.open("regression").set("Formula", "weight ~ dose")
    visitor.open("data").click("Treat 999 as missing")
    for frame in (trial, trial.assign(weight=-trial.weight)):
        visitor.upload(frame.assign(dose=coded.dose))
        shown = visitor.open("score").dataframe[0].value["prediction"]
        assert list(shown[9:]) == pytest.approx(list(smf.ols("weight ~ dose", frame[9:]).fit().fittedvalues))


def test_a_glance_at_a_page_replaces_neither_a_built_nor_a_loaded_model(visitor, trial):
    visitor.upload(trial)
    visitor.open("imbalance").set("Formula", "relapse ~ age").report(threshold=0.3, byHand=True)
    visitor.open("glm")
    assert "threshold 0.3**" in visitor.open("score").words
    work = visitor.project.own
    saved = ll.choose_threshold(ll.fit(trial, "relapse ~ dose", "logistic"), "recall", 0.6).model
    visitor.open("score").upload(**{"saved.json": saved.to_json().encode()})
    assert visitor.project.own == work
    visitor.open("logistic")
    assert "Loaded from saved.json" in visitor.open("score").words


def test_refitting_a_loaded_model_gives_that_model(visitor, trial):
    options = {
        "filters": {"age": {"low": 35}, "site": {"labels": ["s00", "s01", "s02", "s03", "Other (pooled)"]}},
        "pooled": {"site": ["s04", "s05", "s06"]},
        "missing_codes": {"arm": ["c"]},
    }
    table = ll.read_table(trial.to_csv(index=False).encode(), **options)
    fit = ll.fit(table, "relapse ~ dose + arm + site", "logistic", reference={"arm": "b"}, cov="HC1")
    saved = ll.choose_threshold(fit, "cost", miss_cost=3, folds=4).model
    visitor.upload(trial)
    visitor.open("score").upload(**{"saved.json": saved.to_json().encode()}).click("Refit it on mine.csv")
    refitted = visitor.model("imbalance")
    pd.testing.assert_frame_equal(refitted.coefficients, saved.coefficients)
    assert refitted.decision == saved.decision and refitted.statistics["n"] < 120


def test_the_usual_event_does_not_flip_with_the_rows(visitor):
    x = np.linspace(-2, 3, 200)
    frame = pd.DataFrame({"x": x, "side": np.where(np.random.default_rng(0).logistic(size=200) < x, "up", "down")})
    visitor.upload(frame)
    assert visitor.open("logistic").labelled("Event").value == "down"
    visitor.edit("x", **{"Keep rows up to": 0.0})
    assert visitor.open("logistic").labelled("Event").value == "down"


def test_a_second_tab_on_the_same_work_does_not_act_on_an_old_screen(visitor, trial):
    visitor.upload(trial)
    stale = visitor.open("regression")
    visitor.open("regression").set("Formula", "weight ~ age")
    stale.set("Predictors", ["dose"])
    assert "Another browser tab has changed" in stale.words and stale.labelled("Formula").value == "weight ~ age"
    assert stale.set("Predictors", ["dose"]).labelled("Formula").value == "weight ~ dose"


def test_a_threshold_set_by_hand_belongs_to_its_event(open_page):
    page = open_page("imbalance").report(threshold=0.4, byHand=True).set("Event", "no")
    assert not page.dial["byHand"] and "that you set for 'intrusion = yes' are kept" in page.words
    assert page.set("Event", "yes").dial["threshold"] == 0.4


def test_a_picker_says_when_it_replaces_a_mistyped_formula(open_page):
    page = open_page("regression").set("Formula", "body_mass_g ~ (sex").set("Predictors", ["island"])
    assert "replaces the formula body_mass_g ~ (sex" in page.words
