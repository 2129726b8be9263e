from pathlib import Path

import pandas as pd
import pytest

import linearlab as ll

DATA = Path(__file__).parents[2] / "data"
PENGUINS = pd.read_csv(DATA / "penguins.csv")


def upload(page, **files):
    page.file_uploader[0].set_value([(name, content.encode(), "text/plain") for name, content in files.items()])
    return page.run()


def outer_tabs(page):
    return [tab for tab in page.tabs if tab.label not in ("All rows", "Segments", "Calibration")]


def on_tab(page, name):
    page.session_state[f"tabs-score-{len(outer_tabs(page))}"] = name
    return page.run()


def with_fit(open_page, fit, table=None):
    return upload(open_page("score", table), **{"model.json": fit.model.to_json()})


def test_it_opens_on_an_example_scored_on_a_later_year(open_page):
    page, later = open_page("score"), PENGUINS[PENGUINS["year"] == 2009]
    fit = ll.fit(PENGUINS[PENGUINS["year"] < 2009], "body_mass_g ~ flipper_length_mm + species + sex")
    expected = fit.predict(later)["prediction"]
    assert f"Scored all {len(later)} rows" in page.words and "predictions" in page.charts
    assert list(page.dataframe[0].value["prediction"]) == pytest.approx(list(expected))
    error = (later["body_mass_g"] - expected).abs().mean()
    assert f"Mean absolute error: {error:.0f}" in on_tab(page, "Against the outcome").words


def test_it_takes_up_the_latest_fit_and_says_that_training_rows_flatter(open_page):
    page = open_page("logistic").visitor.open("score")
    assert "Logistic regression of vote" in page.words and "Scored all 944 rows" in page.words
    assert "trained on these rows" in on_tab(page, "Against the outcome").words


def test_it_takes_up_the_threshold_of_the_imbalance_page(open_page):
    before = open_page("imbalance")
    page, threshold = before.visitor.open("score"), before.dial["threshold"]
    rows = page.dataframe[0].value
    assert f"threshold {threshold:.6g}" in page.words and rows["probability"].is_monotonic_decreasing
    assert list(rows["flag"]) == list(rows["probability"] >= threshold)


def test_an_uploaded_model_scores_an_uploaded_file(open_page):
    fit = ll.fit(PENGUINS, "bill_length_mm ~ island + log(body_mass_g)", cov="HC3")
    text = "Row;body_mass_g;island\n1;4000;dream\n2;4000;**Mars**\n"
    page = upload(open_page("score"), **{"m.json": fit.model.to_json(), "new.csv": text})
    assert "Scored 1 of 2 rows" in page.words and "'island' is '**Mars**'" in page.words
    assert "**bill_length_mm** column" in on_tab(page, "Against the outcome").words


def test_bad_uploads_get_a_message_and_leave_the_model_in_place(open_page):
    page = upload(open_page("score"), **{"m.json": '{"linearlab_format": 99}'})
    assert "newer Linear Lab" in page.words and "Scored all" in page.words
    page = upload(page, **{"new.csv": "species,sex\nAdelie,male\n"})
    assert "needs the column 'flipper_length_mm'" in page.words
    assert "Predicted body_mass_g" in on_tab(page, "What if").words


def test_the_what_if_form_gives_the_models_prediction_with_no_file(open_page):
    fit = ll.fit(PENGUINS, "sex ~ body_mass_g + species", model="logistic")
    page = with_fit(open_page, fit)
    page.labelled("species").set_value("Gentoo")
    page.number_input[0].set_value(5100).run()
    expected = fit.predict(pd.DataFrame({"species": ["Gentoo"], "body_mass_g": [5100]}))["probability"][0]
    assert "No file yet" in page.words and f"{100 * expected:.1f}%" in page.metric[0].value


@pytest.mark.parametrize(
    ("file", "formula", "options"),
    [
        ("penguins", "species ~ bill_length_mm + C(year)", {"model": "lda"}),
        ("penguins", "body_mass_g ~ 1", {}),
        ("election", "tv_news_days ~ party", {"model": "binomial", "trials": "age"}),
        (
            "motor_policies",
            "claims ~ area + average_cost",
            {"model": "poisson", "exposure": "exposure", "missing": "fill"},
        ),
        ("network_alerts", "intrusion ~ time + off_hours", {"model": "logistic"}),
    ],
)
def test_every_tab_shows_every_kind_of_model(open_page, file, formula, options):
    table = ll.read_table((DATA / f"{file}.csv").read_bytes())
    page = with_fit(open_page, ll.fit(table, formula, **options), table)
    for position, name in enumerate([tab.label for tab in outer_tabs(page)]):
        assert outer_tabs(on_tab(page, name))[position].children and not page.error
