"""What becomes of the work when the table changes."""

import io

import numpy as np
import pandas as pd
import pytest

import linearlab as ll
from pages.ui.examples import PENGUINS


def workbook(**sheets):
    with pd.ExcelWriter(content := io.BytesIO(), engine="xlsxwriter") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return content.getvalue()


def test_another_table_starts_afresh_and_undo_brings_the_work_back(visitor, trial):
    visitor.upload(trial, "trial.csv")
    visitor.open("regression").set("Formula", "weight ~ log(dose)")
    page = visitor.upload(b"u,v\n1,2\n2,4.5\n3,5\n4,9\n")
    assert "Undo brings back your work on 'trial.csv'" in page.words
    assert page.labelled("Undo").help == "Undo: Open mine.csv"
    page.click("Undo")
    assert visitor.open("regression").labelled("Formula").value == "weight ~ log(dose)"


def test_a_corrected_file_keeps_a_proposal_that_was_seen_and_names_what_it_lacks(visitor, trial):
    visitor.upload(trial)
    visitor.edit("age", **{"Keep rows from": 30.0})
    visitor.edit("arm", Type="text")
    formula = visitor.open("regression").labelled("Formula").value
    visitor.upload(trial.rename(columns={"arm": "group"}))
    page = visitor.open("regression")
    assert page.labelled("Formula").value == formula and "There is no column 'arm'" in page.words
    assert "Not applied: the type of 'arm'. The table has no such column" in page.words
    page.set("Predictors", ["dose"]).click("Remove it")
    assert f"on {(trial.age >= 30).sum()} rows" in page.words and not page.warning


def test_a_corrected_file_is_read_as_before_only_while_that_suits_it(visitor, trial):
    content = trial.to_csv(index=False, sep=";").encode()
    page = visitor.upload(content)
    page.labelled("Separator").set_value(";")
    page.click("Read again")
    assert "with your earlier 'Separator'" in visitor.upload(content[:-1]).words
    assert "earlier 'Separator' did not suit it" in visitor.upload(trial).words
    assert visitor.table.frame.shape == trial.shape


def test_each_sheet_keeps_its_work_even_in_a_corrected_workbook(visitor, trial):
    other = pd.DataFrame({"u": np.arange(20.0) ** 1.5, "v": np.sin(np.arange(20))})
    visitor.upload(workbook(first=trial, second=other), "book.xlsx")
    visitor.edit("age", **{"Keep rows from": 40.0})
    visitor.open("regression").set("Formula", "weight ~ dose^2")
    visitor.open("data").set("Sheet", "second")
    page = visitor.open("regression").set("Formula", "u ~ v^3")
    assert "sheet **second**" in page.button("table-in-use").label
    visitor.upload(workbook(first=trial[:100], second=other[:15]), "book.xlsx")
    assert "on 15 rows" in visitor.open("regression").words
    visitor.open("data").set("Sheet", "first")
    page = visitor.open("regression")
    assert page.labelled("Formula").value == "weight ~ dose^2"
    assert f"on {(trial[:100].age >= 40).sum()} rows" in page.words


def test_a_filter_outlives_a_change_of_type(visitor, trial):
    visitor.upload(trial)
    visitor.edit("age", **{"Keep rows from": 40.0})
    page = visitor.edit("age", Type="label")
    assert "It holds labels, which cannot be at least 40" in page.words and len(visitor.table.frame) == 240
    assert page.labelled("Keep rows from").value == 40
    visitor.edit("age", Type="number")
    assert len(visitor.table.frame) == (trial.age >= 40).sum()


def test_kept_labels_and_the_pooling_size_can_be_revised(visitor, trial):
    visitor.upload(trial)
    visitor.edit("arm", **{"Keep only the rows with": ["a"]})
    visitor.edit("arm", **{"Keep only the rows with": ["b", "c"]})
    counts = trial.site[trial.arm != "a"].value_counts()
    for fewest in (15, 11):
        page = visitor.edit("site", **{"Pool labels rarer than": fewest})
        assert page.labelled("Pool labels rarer than").value == fewest
        assert (visitor.table.frame.site == "Other (pooled)").sum() == counts[counts < fewest].sum() > 0


def test_reading_again_with_everything_automatic_changes_nothing(visitor, trial):
    assert "240 rows" in visitor.upload(trial).click("Read again").click("Read again").words
    page = visitor.upload(b"x,y\n1,2\n3,4,5\n6,7\n", "ragged.csv")
    page.button[[button.label for button in page.button].index("Read again")].click().run()
    assert "Line 3 has 3 fields" in page.words and "ragged=" not in page.words
    page = visitor.open("score").upload(**{"new.csv": PENGUINS.path.read_bytes()})
    assert "Scored all 333 rows" in page.click("Read again").click("Read again").words


def test_a_model_waits_for_numbers_in_doubt_and_the_answer_leaves_a_trace(visitor):
    rows = "".join(f'"{n + 1},{100 + 7 * n}",{3 * n + n % 4}\n' for n in range(40))
    visitor.upload(f"amount,y\n{rows}".encode())
    page = visitor.open("regression")
    assert "has to wait for one answer" in page.words and "decimal=" not in page.words and not page.charts
    assert page.click("1.234,5 (decimal comma)").labelled("Formula").value == "y ~ amount"
    page = visitor.open("data")
    assert "Numbers in doubt, as you chose: 1.234,5 (decimal comma)" in page.words
    assert "Which way is it written?" in page.click("Ask again").words


def test_a_missing_code_that_matches_nothing_is_not_said_to_count():
    content = b"x,kind\n1,a\n999,b\nRefused,?\n4,a\n"
    codes = {"x": ["999, 19", 999, "refused", 19], "kind": ["?", "zz"]}
    said = [f.message for f in ll.read_table(content, missing_codes=codes).findings if "missing_codes" in f.code]
    assert said == [
        "Counted '999' and 'refused' as missing in 'x'.",
        "Counted '?' as missing in 'kind'.",
        "No cell of 'x' matches '999, 19' and '19', given as missing.",
        "No cell of 'kind' matches 'zz', given as missing.",
    ]


def test_the_rows_download_has_every_row_and_digit(visitor):
    frame = pd.DataFrame({"x": np.random.default_rng(0).lognormal(-8, 2, 2500), "kind": ["=a", "b"] * 1250})
    visitor.upload(frame)
    page = visitor.open("data", **{"data-tab": "Rows"})
    page.session_state["data-tab"] = "Rows"
    saved = pd.read_csv(io.BytesIO(page.download("Download all 2,500 rows")), float_precision="round_trip")
    assert list(saved.x) == list(frame.x) and saved.kind[0] == "'=a"


def test_rows_keep_their_number_in_the_file_through_a_filter(trial):
    trial.loc[86, ["age", "dose", "weight"]] = 70, 12.0, 10.0
    table = ll.read_table(trial.to_csv(index=False).encode(), filters={"age": {"low": 40}})
    diagnosis = ll.Diagnosis(ll.fit(table, "weight ~ dose"))
    assert "in row 87 (patient P087)" in diagnosis.checks["influence"].verdict
    assert diagnosis.influential_rows().loc[87, "patient"] == "P087"
    table.frame.loc[table.frame.patient == "P087", "dose"] = -1.0
    with pytest.raises(ll.InputError, match=r"first in row 87 \(patient P087\)"):
        ll.fit(table, "weight ~ age", weights="dose")


@pytest.mark.parametrize("is_like_the_first", [True, False])
def test_a_renamed_sheet_takes_its_work_along_and_leaves_the_others(visitor, trial, is_like_the_first):
    second = trial[:90] if is_like_the_first else trial[["weight", "age"]][:90].assign(u=1, v=2, w=3)
    visitor.upload(workbook(A=trial, B=second), "book.xlsx")
    visitor.open("regression").set("Formula", "weight ~ dose")
    visitor.open("data").set("Sheet", "B")
    visitor.open("regression").set("Formula", "weight ~ age")
    page = visitor.upload(workbook(A=trial, B2=second), "book.xlsx")
    assert "The sheet 'B2' is open, in place of 'B'" in page.words and "no place" not in page.words
    assert {name: work.drafts["regression"].formula for name, work in visitor.project.sheets.items()} == {
        "A": "weight ~ dose",
        "B2": "weight ~ age",
    }
    page = visitor.upload(workbook(A=trial, C=pd.DataFrame({"p": [1, 2], "q": [3, 5]})), "book.xlsx")
    assert "Your work on the sheet 'B2' has no place" in page.words
    assert visitor.open("regression").labelled("Formula").value == "weight ~ dose"


def test_a_proposal_takes_in_a_column_once_its_gaps_are_filled(visitor, trial):
    frame = trial[["dose", "weight"]]
    visitor.upload(frame.assign(dose=frame.dose.mask(frame.index < 70)))
    assert "'dose' (too many gaps)" in visitor.open("regression").words
    visitor.upload(frame)
    page = visitor.open("regression")
    assert page.labelled("Formula").value == "weight ~ dose"
    assert "now takes in 'dose'" in page.words and "too many gaps" not in page.words


def test_work_on_an_example_that_goes_out_of_sight_is_named_and_kept(visitor, trial):
    visitor.open("logistic").set("Formula", "vote ~ age")
    assert "Your work on 'election.csv' is kept" in visitor.edit("year", **{"Keep rows from": 2008.0}).words
    assert "Your work on 'penguins.csv' is kept" in visitor.upload(trial).words
    visitor.open("data").set("Or open an example", "1996 US election")
    assert visitor.open("logistic").labelled("Formula").value == "vote ~ age"


def test_a_class_that_returns_is_not_merged_into_the_rest(visitor, trial):
    visitor.upload(trial)
    visitor.edit("arm", **{"Keep only the rows with": ["a", "b"]})
    visitor.open("lda").set("Response", "arm")
    visitor.edit("arm", **{"Keep only the rows with": []})
    assert visitor.model("lda").response.classes == ("a", "b", "c")
