"""The tables of a paper, and the Word file. The data is synthetic."""

import io
import runpy

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import linearlab as ll
from linearlab import export
from linearlab.export.contents import Contents
from linearlab.export.report_tables import available
from linearlab.figures.estimates import forest
from linearlab.inference.means import grouping_levels
from linearlab.presentation.narrative import sentences


def cells_of(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_every_table_that_is_offered_reaches_word_as_it_is(any_fit):
    names = [name for name in available(any_fit, Contents()) if name != "validation"]
    factors = [] if any_fit.equation.is_multiclass else list(grouping_levels(any_fit.problem))
    paper = export.paper_of(
        any_fit, tables=names + ["means"] * bool(factors), means=factors, by="rare", group_tests=True
    )
    document = docx.Document(io.BytesIO(export.word(paper)))
    for written, table in zip(document.tables, paper.tables, strict=True):
        assert cells_of(written)[1:] == table.text.reset_index().to_numpy().tolist()
        assert "nan" not in table.text.to_csv().lower()
    assert document.paragraphs[-1].text == paper.methods


def test_every_kind_of_model_is_validated(any_fit):
    found = any_fit.validate(3)
    assert np.isfinite(found.iloc[0][["apparent", "corrected"]]).all() and found.resamples.iloc[0] == 3


def test_the_script_reproduces_every_table(survey, tmp_path, capsys):
    fit = ll.fit(survey, "ill ~ x + area", model="logistic", interest="x", cluster="day")
    options = {"by": "ill", "means": "area", "subgroups": ["area"], "models": [ll.fit(survey, "amount ~ z"), fit]}
    export.save_script(fit, tmp_path / "paper.py", **options)
    repeated, tables = runpy.run_path(tmp_path / "paper.py")["tables"], export.tables(fit, **options)
    assert list(map(repr, repeated)) == list(map(repr, tables)) and len(tables) == 10
    assert "Crude odds ratio" in capsys.readouterr().out and "clustered by day" in tables[1].note
    export.save_tables(fit, tmp_path / "paper.xlsx", **options)
    assert len(openpyxl.load_workbook(tmp_path / "paper.xlsx").sheetnames) == 11


def test_only_the_chosen_tables_go_in(survey):
    fit = ll.fit(survey, "amount ~ x")
    assert [table.title for table in export.tables(fit, tables=["statistics", "data"])] == [
        "Data summary",
        "Model statistics",
    ]
    for options, words in (
        ({"tables": "crude"}, "two predictors"),
        ({"tables": "al"}, "no table"),
        ({"means": "x"}, "Band"),
    ):
        with pytest.raises(ll.InputError, match=words):
            export.tables(fit, **options)


def test_users_text_stays_text_in_word_and_sheet_names(tmp_path):
    frame = pd.DataFrame(
        {"a/[b]": ["<w:p>&", "bell\x07", "x"] * 8, "a:[b]": ["p", "q"] * 12, "y": np.sin(np.arange(24))}
    )
    fit = ll.fit(frame, "y ~ `a/[b]` + `a:[b]`")
    export.save_report(fit, tmp_path / "a.docx", tables="means", means="a/[b]")
    assert [row[0] for row in cells_of(docx.Document(tmp_path / "a.docx").tables[0])] == [
        "a/[b]",
        "<w:p>&",
        "bell ",
        "x",
    ]
    export.save_tables(fit, tmp_path / "a.xlsx", tables="means", means=["a/[b]", "a:[b]"])
    assert len(openpyxl.load_workbook(tmp_path / "a.xlsx").sheetnames) == 5


def test_table_one_by_hand():
    frame = pd.DataFrame(
        {"arm": [*"aaaabbbb", None], "x": [1, 2, 3, np.nan, 3, 4, 5, 4, 3], "smoke": [1, 0, 0, 0, 1, 1, 1, 0, 0]}
    )
    text = ll.describe(frame, by="arm")
    assert list(text.columns) == ["All", "arm = a", "arm = b", "arm (missing)", "SMD"]
    assert text.to_numpy().tolist() == [
        ["9", "4", "4", "1", ""],
        ["3.1 (1.2)", "2.0 (1.0)", "4.0 (0.8)", "3.0 (–)", f"{2 / np.sqrt((1 + 2 / 3) / 2):.2f}"],
        ["1", "1", "0", "0", ""],
        ["4 (44.4%)", "1 (25.0%)", "3 (75.0%)", "0 (0.0%)", f"{0.5 / np.sqrt(0.1875):.2f}"],
    ]


def test_standardised_coefficients_are_those_of_standardised_columns(survey):
    frame = survey.frame[["amount", "x", "z"]].assign(town=(survey.frame.area == "town") * 1.0)
    scores = (frame - frame.mean()) / frame.std()
    pd.testing.assert_frame_equal(
        ll.fit(frame, "amount ~ .").standardised(), ll.fit(scores, "amount ~ .").coefficients[1:]
    )
    own, expected = (
        ll.fit(rows.assign(ill=survey.frame.ill), "ill ~ x + z", model="logistic") for rows in (frame, scores)
    )
    pd.testing.assert_frame_equal(own.standardised(), expected.coefficients[1:])


def test_a_mean_over_an_empty_cell_is_not_estimable(survey):
    frame = survey.frame.query("not (area == 'town' and ill == 'yes')")
    means = ll.fit(frame, "amount ~ area * ill").marginal_means("area").estimate
    cells = frame.groupby(["area", "ill"]).amount.mean().unstack()
    assert list(means) == pytest.approx(list(cells.mean(axis=1, skipna=False)), nan_ok=True)


def test_models_side_by_side_keep_their_own_rows_and_scales(survey):
    first, second = ll.fit(survey, "amount ~ area"), ll.fit(survey, "ill ~ patchy + area", model="logistic")
    table = ll.side_by_side([first, second])
    assert list(table.loc["Shown as"]) == ["Estimate (95% CI)", "Odds ratio (95% CI)"]
    assert list(table.loc["Rows used"]) == ["300", str(survey.frame.patchy.count())]
    assert table.loc["patchy", "Model 1"] == "" and list(table.loc["area[city]"]) == ["reference"] * 2
    assert table.loc["patchy", "Model 2"].startswith(f"{np.exp(second.coefficients.estimate['patchy']):.2f} (")


def test_the_predictor_of_interest_leads_even_if_it_is_weak(survey):
    fit = ll.fit(survey, "amount ~ x + C(day) + z", interest="z")
    assert sentences(fit.model)[1].startswith("Adjusted for x and day, amount is") and "in z" in sentences(fit.model)[1]
    assert forest(fit.model, most=5).layout.yaxis.ticktext[0] == "z"
    with pytest.raises(ll.InputError, match="no predictor"):
        ll.fit(survey, "amount ~ x", interest="z")


def test_no_clear_effect_goes_unmentioned():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6)), columns=[*"abcde", "y"])
    frame["y"] += frame[[*"abcde"]] @ [5, 4, 3, 2, 1]
    assert sentences(ll.fit(frame, "y ~ .").model)[-1] == "There are smaller clear effects of 'd' and 'e' too."


def test_whole_clusters_are_resampled():
    """Copies of a row carry no news. Resampled one by one, they would hide most of the optimism of pure noise."""
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(60, 9)), columns=[*"abcdefgh", "y"])
    copies, formula = frame.reset_index(names="id").iloc[np.arange(600) % 60], "y ~ a + b + c + d + e + f + g + h"
    once, clustered = ll.fit(frame, formula).validate(40), ll.fit(copies, formula, cluster="id").validate(40)
    assert list(clustered.corrected) == pytest.approx(list(once.corrected)) and once.corrected["r_squared"] < 0


def test_a_subgroups_footnote_is_of_its_own_refit(survey):
    frame = survey.frame.assign(
        arm=survey.frame.index % 2, half=np.where(survey.frame.patchy.isna(), None, survey.frame.z > 5)
    )
    fit = ll.fit(frame, "ill ~ arm + x", model="logistic", interest="arm")
    [table] = export.tables(fit, tables="subgroups", subgroups=["rare", "half"])
    assert "For 'rare': Estimates are Firth's" in table.note and "penalised likelihood-ratio" in table.note
    assert f"'half' is missing in {frame.patchy.isna().sum()} rows" in table.note


def test_no_option_is_ignored_and_no_model_is_swapped(survey):
    fit = ll.fit(survey, "ill ~ x + C(day)", model="logistic", method="ridge", penalty=0.1)
    assert [table.title for table in export.tables(fit, tables="means", means="day")] == ["Adjusted means by day"]
    with pytest.raises(ll.InputError, match="is for the table 'means'"):
        export.tables(fit, tables="coefficients", means="day")
    frozen = ll.choose_threshold(ll.fit(survey, "ill ~ x", model="logistic"), frozen=True)
    for other in (frozen, fit.model):
        with pytest.raises(ll.InputError, match="side_by_side"):
            export.tables(fit, models=[fit, other])
