import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from linearlab.presentation.narrative import sentences
from linearlab.presentation.tables import equation_text, rounded_table, term_table


@pytest.fixture
def frame():
    rng = np.random.default_rng(9)
    frame = pd.DataFrame(
        {"x": rng.gamma(3, size=300), "g": rng.choice(["north", "south"], 300), "h": rng.integers(1, 4, 300)}
    )
    return frame.assign(y=2 * np.log(frame.x) + 3 * (frame.g == "south") + rng.normal(size=300))


def test_a_row_that_cannot_be_scored_is_kept_with_its_reason(frame):
    fit = ll.fit(frame, "y ~ log(x) + g + C(h)")
    new = pd.DataFrame(
        {
            "h": [1, 1, 1, 9, 1, 1],
            "g": [" South", "east", None, "north", "north", "north"],
            "x": ["2", "2", None, "2", "-1", "two"],
        },
        index=list("fedcba"),
    )
    predicted = fit.predict(new)
    estimates = fit.coefficients["estimate"]
    assert list(predicted.index) == list("fedcba")
    assert predicted["prediction"].iloc[0] == pytest.approx(estimates.iloc[:3] @ np.array([1, np.log(2), 1]))
    assert predicted["prediction"].iloc[1:].isna().all()
    for note, cause in zip(
        predicted["note"].iloc[1:],
        ["'east'", "'x' is missing. 'g' is missing.", "'9'", "undefined", "two"],
        strict=True,
    ):
        assert cause in note
    with pytest.raises(ll.InputError, match="'h'"):
        fit.predict(new.drop(columns="h"))
    assert fit.predict(new[:0]).empty


def test_a_combination_that_training_never_saw_is_called_a_guess(frame):
    fit = ll.fit(frame[(frame.g == "north") | (frame.h < 3)], "y ~ g*C(h)")
    predicted = fit.predict(pd.DataFrame({"g": ["south", "south"], "h": [2, 3]}), intervals=True)
    assert list(predicted["note"].str.contains("guess")) == [False, True]
    assert list(predicted["conf_low"].isna()) == [False, True]


def test_contributions_add_up_to_the_distance_from_the_average(frame):
    fit = ll.fit(frame, "y ~ log(x) + g*h")
    parts = fit.model.contributions(frame)
    assert list(parts) == ["log(x)", "g", "h", "g:h"]
    assert parts.sum(axis=1).to_numpy() == pytest.approx(fit.predict(frame)["prediction"] - frame.y.mean())


def test_the_answer_is_given_in_words():
    table = pd.DataFrame({"drug": ["new", "new", "old", "old"], "cured": ["yes", "no"] * 2, "n": [60, 40, 30, 70]})
    model = ll.fit(table, "cured ~ drug", model="logistic", frequency="n", reference={"drug": "old"}).model
    # Woolf's interval: 3.5 * exp(+-1.96 * sqrt(1/60 + 1/40 + 1/30 + 1/70)).
    assert (
        sentences(model)[1]
        == "The odds of cured = yes are 3.50 times as high for drug = new as for old (95% CI 1.95 to 6.29)."
    )
    assert rounded_table(term_table(model), model)["Odds ratio"].to_dict() == {
        "Intercept": "0.429",
        "drug[old]": "1",
        "drug[new]": "3.50",
    }
    assert equation_text(model).split() == [
        "logit(P(cured",
        "=",
        "yes))",
        "=",
        "−",
        "0.84730",
        "+",
        "1.2528",
        "×",
        "drug[new]",
    ]


def test_a_notebook_shows_names_as_text(frame):
    page = ll.fit(frame.rename(columns={"x": "<b>x</b>"}), "y ~ .")._repr_html_()
    assert "&lt;b&gt;x" in page
    assert "<b>" not in page


@pytest.mark.parametrize("yes, no", [(1, 0), ("yes", "No"), ("TRUE", "false")])
def test_a_boolean_predictor_takes_any_spelling_of_yes_and_no(frame, yes, no):
    fit = ll.fit(frame.assign(q=frame.g == "north"), "x ~ q")
    predicted = fit.predict(pd.DataFrame({"q": [yes, no]}))["prediction"]
    assert list(predicted) == pytest.approx(list(frame.groupby("g").x.mean()))


def test_a_blank_level_that_was_trained_is_scored(frame):
    blank = frame.assign(g=frame.g.replace("north", ""))
    predicted = ll.fit(blank, "x ~ g").predict(blank)["prediction"]
    assert list(predicted) == pytest.approx(list(frame.groupby("g").x.transform("mean")))


def test_dates_in_any_century_count_days(frame):
    dated = frame.assign(until=np.where(frame.g == "north", "1500-01-01", "9999-12-31").astype("datetime64[s]"))
    fit = ll.fit(dated, "x ~ until")
    assert list(fit.predict(dated)["prediction"]) == pytest.approx(list(frame.groupby("g").x.transform("mean")))
    spread = dated.assign(until=dated.until - frame.index.to_numpy().astype("timedelta64[h]"))
    assert ll.fit(spread, "x ~ until").effect_curve("until")["value"].dt.year.iloc[-1] == 9999


@pytest.mark.parametrize("terms", ["x", "spline(x, 3)", "x:g", "x^2", "sqrt(x)"])
@pytest.mark.parametrize("options", [{}, {"method": "lasso", "penalty": 1e6}, {"model": "gamma"}], ids=str)
@pytest.mark.parametrize(("bad", "cause"), [(np.nan, "missing"), (np.inf, "infinite"), (-np.inf, "infinite")])
def test_one_bad_number_among_many_rows_is_found(frame, terms, options, bad, cause):
    fit = ll.fit(frame.assign(y=frame.y.abs()), f"y ~ {terms}", **options)
    new = frame.sample(50_000, replace=True, random_state=0, ignore_index=True)
    new.loc[45_678, "x"] = bad
    predicted = fit.predict(new)
    assert predicted["note"][predicted["note"] != ""].to_dict() == {45_678: f"'x' is {cause}."}
    assert np.flatnonzero(predicted["prediction"].isna()).tolist() == [45_678]
