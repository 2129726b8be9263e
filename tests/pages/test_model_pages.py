"""The Regression, Logistic and GLM pages, and the form that all pages share."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import linearlab as ll
from pages.ui.examples import ELECTION, PENGUINS, POLICIES


def spec_of(page):
    return page.visitor.model(page.visitor.project.visited[-1]).spec


def show_tab(page, name, tab):
    page.session_state[f"tabs-{name}"] = tab
    return page.run()


def upload(frame):
    return ll.read_table(frame.to_csv(index=False).encode(), name="mine.csv")


def test_regression_opens_on_a_fitted_example(open_page):
    page = open_page("regression")
    plain = smf.ols("body_mass_g ~ flipper_length_mm + species + sex", PENGUINS.table.frame).fit()
    assert f"explains {plain.rsquared:.1%} of the variation" in page.words
    assert f"<td>{plain.params['sex[T.male]']:.0f}</td>" in page.printed
    assert {"forest", "fit"} <= page.charts.keys()


def test_logistic_gives_odds_ratios_and_flips_with_the_event(open_page):
    frame = ELECTION.table.frame.assign(dole=lambda data: 1 * (data.vote == "Dole"))
    slope = (
        smf.logit("dole ~ conservatism + age + education + income_band", frame).fit(disp=False).params["conservatism"]
    )
    page = open_page("logistic")
    assert f"odds of vote = Dole are {np.exp(slope):.2f} times as high" in page.words
    assert f"odds ratio {np.exp(-slope):.3f}" in page.labelled("Event").set_value("Clinton").run().words


@pytest.mark.parametrize(
    "name, tab, words, chart",
    [
        ("regression", "Effects", "Average marginal effects", "effect"),
        ("regression", "Checks", "Are the residuals normal?", "distribution-0"),
        ("logistic", "Tests", "Crude and adjusted odds ratios", "crude-and-adjusted"),
        ("logistic", "Checks", "Are there enough events?", "shape-1"),
        ("glm", "Actual vs expected", "of 10 groups", "actual-against-expected"),
        ("glm", "Families", "Negative binomial** has the lowest AIC", None),
    ],
)
def test_each_tab_answers_its_question(open_page, name, tab, words, chart):
    page = open_page(name, **{f"tabs-{name}": tab})
    assert words in page.words
    assert chart is None or chart in page.charts


def test_picking_and_typing_make_the_same_spec(open_page):
    picked = open_page("regression")
    picked.labelled("Predictors").set_value(["flipper_length_mm", "sex"]).run()
    picked.labelled("Logarithm of").set_value(["flipper_length_mm"]).run()
    picked.labelled("Interactions").set_value([("flipper_length_mm", "sex")]).run()
    formula = "body_mass_g ~ log(flipper_length_mm) + sex + log(flipper_length_mm):sex"
    typed = open_page("regression").labelled("Formula").set_value(formula).run()
    assert spec_of(picked) == spec_of(typed) == ll.Spec.of(formula)
    assert typed.labelled("Logarithm of").value == ["flipper_length_mm"]


def test_a_mistyped_formula_keeps_the_form_and_shows_no_stale_result(open_page):
    page = open_page("regression").labelled("Formula").set_value("body_mass_g ~ speceis").run()
    assert "Did you mean 'species'?" in page.words
    assert not page.charts
    assert page.labelled("Formula").value == "body_mass_g ~ speceis"
    assert "forest" in page.labelled("Predictors").set_value(["species"]).run().charts


def test_an_option_that_means_nothing_to_the_method_is_named_and_kept(open_page):
    page = open_page("regression").labelled("Standard errors").set_value("Robust (HC3)").run()
    assert spec_of(page).cov == "HC3"
    page.labelled("Method").set_value("Lasso").run()
    assert (spec_of(page).method, spec_of(page).cov) == ("lasso", None)
    assert {"path", "penalty-error"} <= page.charts.keys()
    assert "Not in use: robust errors" in page.words
    assert spec_of(page.set("Method", "Least squares")).cov == "HC3"


def test_overdispersion_offers_a_way_out(open_page):
    page = open_page("glm").labelled("Family").set_value("Poisson").run()
    assert "overdispersed" in page.warning[0].value
    page.labelled("Switch to the negative binomial family").click().run()
    assert spec_of(page) == POLICIES.specs["glm"]
    assert not page.warning


def test_the_family_and_exposure_follow_the_response(open_page):
    page = open_page("glm").labelled("Response").set_value("average_cost").run()
    assert (spec_of(page).model, spec_of(page).exposure) == ("gamma", None)
    page.labelled("Response").set_value("total_cost").run()
    assert (spec_of(page).model, spec_of(page).exposure) == ("tweedie", "exposure")


def test_pinned_fits_are_compared_only_with_their_like(open_page):
    page = open_page("regression", **{"tabs-regression": "Compare"})
    for widget, value in [("Pin this fit", True), ("Predictors", ["flipper_length_mm"])]:
        page.labelled(widget).set_value(value)
        show_tab(page, "regression", "Compare")
    assert "Current and A are nested. F test" in page.words
    page.labelled("Response").set_value("bill_depth_mm")
    assert "Not compared" in show_tab(page, "regression", "Compare").words


def test_an_upload_gets_a_proposal_with_its_lost_rows_in_view(open_page):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"P{n:04}" for n in range(200)], "dose": rng.normal(size=200), "flat": 1})
    frame["relapse"] = np.where(rng.logistic(size=200) < frame.dose, "yes", "no")
    page = open_page("logistic", upload(frame.assign(dose=frame.dose.mask(frame.index < 7))))
    assert spec_of(page).formula == "relapse ~ dose"
    assert "7 of 200 rows are left out: 'dose' is missing in 7." in page.words


def test_a_table_with_no_suitable_response_says_so(open_page):
    page = open_page("logistic", upload(pd.DataFrame({"a": np.linspace(0, 1, 50), "b": np.linspace(0, 1, 50) ** 2})))
    assert "needs a column with two classes" in page.words
    assert page.labelled("Explain a number")


def test_successes_out_of_trials_need_no_column_of_classes(open_page):
    dose, tried = np.linspace(-2, 2, 30), np.random.default_rng(0).integers(40, 90, 30)
    died = np.random.default_rng(1).binomial(tried, 1 / (1 + np.exp(-dose)))
    page = open_page("logistic", upload(pd.DataFrame({"dose": dose, "tried": tried, "died": died})))
    page.labelled("Successes").set_value("died").run().labelled("Out of").set_value("tried").run()
    assert (spec_of(page).formula, spec_of(page).trials) == ("died ~ dose", "tried")
    assert "forest" in page.charts


def test_a_missing_code_that_is_fitted_as_a_number_gets_a_warning(open_page):
    frame = pd.DataFrame(np.random.default_rng(0).normal(20, 3, (200, 3)), columns=["heat", "damp", "y"])
    page = open_page("regression", upload(frame.assign(heat=frame.heat.mask(frame.index < 9, -999))))
    assert "'-999' may stand for a missing value in 'heat'" in page.words
    assert not page.labelled("Predictors").set_value(["damp"]).run().warning


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("regression", "OLS Regression"),
        ("logistic", "Logit Regression"),
        ("glm", "NegativeBinomial"),
        ("lda", "no statsmodels"),
    ],
)
def test_each_page_shows_the_statsmodels_summary_or_why_there_is_none(open_page, name, words):
    page = open_page(name, **{"statsmodels-summary": True})
    shown = page.words + "".join(code.value for code in page.code)
    assert words in shown
    assert name == "lda" or "[0.025 " in shown
