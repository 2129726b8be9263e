import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linearlab as ll
from linearlab.reading.writing import csv_header, csv_rows
from linearlab.scoring import score_file, streaming
from linearlab.scoring.batch import top_terms
from linearlab.scoring.preview import Preview


@pytest.fixture(scope="module")
def model():
    """y = 10 + 2 x + 5 for the west, to within rounding."""
    rows = [
        f"{10 + 2 * x + 5 * west + 1e-9 * (x % 3)},{x}.5,{['east', 'west'][west]}" for x in range(20) for west in (0, 1)
    ]
    table = ll.read_table("\n".join(["y,x,side", *rows]).encode(), missing_codes={"x": [-999]})
    return ll.fit(table, "y ~ x + side").model


@pytest.fixture
def score(model, tmp_path):
    def run(text, **options):
        summary = score_file(model, text.encode(), tmp_path / "out.csv", **options)
        with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file)), summary

    return run


def test_other_columns_stay_as_they_were_written(score):
    own = ["007", "1.50", "NA", "1e3", "-3,5", " padded ", 'say "hi"', "two\nlines", "12345678901234567890", "é是", ""]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [["own", "SIDE", "x"], *([cell, "West ", "1.50"] for cell in own)]
    )
    rows, _ = score(text.getvalue())
    assert [(row["own"], row["SIDE"], row["x"]) for row in rows] == [(cell, "West ", "1.50") for cell in own]
    assert [float(row["prediction"]) for row in rows] == pytest.approx([17] * len(own))


def test_a_row_that_cannot_be_scored_keeps_its_place_and_says_why(score):
    rows, summary = score("x,side\n1.5,east\nabc,east\n2.5,north\n-999,west\n,\t\n3.5,\n4.5,west\n")
    assert [bool(row["prediction"]) for row in rows] == [True, False, False, False, False, True]
    for row, cause in zip(rows[1:], ["'abc'", "'north'", "'x' is missing", "'side' is missing"], strict=False):
        assert cause in row["note"] and not row["top_terms"] and not row["conf_low"]
    assert (summary.rows, summary.scored, summary.notes.total()) == (6, 2, 4)


def test_the_files_own_columns_win_a_clash_of_names(score):
    rows, summary = score("x,side,Prediction,prediction_2,note\n1.5,east,a,b,c\n")
    assert [rows[0][name] for name in ("Prediction", "prediction_2", "note", "note_2")] == ["a", "b", "c", ""]
    assert float(rows[0]["prediction_3"]) == pytest.approx(12)
    assert "prediction_3" in str(summary.findings[0])


def test_a_decimal_mark_given_for_the_new_file_outranks_trainings(score):
    text = "x;side\n1,500;east\n2,500;east\n"
    assert float(score(text)[0][0]["prediction"]) == pytest.approx(9 + 2 * 1500)
    assert float(score(text, decimal=",")[0][0]["prediction"]) == pytest.approx(12)


@pytest.mark.parametrize("proof_at", [0, -1])
def test_one_cell_settles_the_decimal_mark_of_every_stretch(score, monkeypatch, proof_at):
    cells = ["1,500"] * 3
    cells[proof_at] = "1,5"
    stretches = [pd.DataFrame({"x": [cell], "side": "east"}) for cell in cells]
    monkeypatch.setattr(streaming, "stream_cells", lambda source: iter(stretches))
    assert [float(row["prediction"]) for row in score("")[0]] == pytest.approx([12] * 3)


@pytest.mark.parametrize(
    ("text", "cause"), [("x,other\n1,2\n", "'side'"), ("x,side\n" + "1,east\n" * 99 + "1,east,9\n2,west\n", "Line 101")]
)
def test_a_failure_leaves_the_earlier_output_alone(score, tmp_path, text, cause):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(ll.InputError, match=cause):
        score(text)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_the_input_is_never_the_output(model, tmp_path):
    (tmp_path / "new.csv").write_text("x,side\n1,east\n")
    with pytest.raises(ll.InputError, match="overwritten"):
        score_file(model, tmp_path / "new.csv", tmp_path / "." / "new.csv")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_stretches_add_up_to_the_whole(model, tmp_path, monkeypatch, ending):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.normal(30, 9, 500), "x": rng.uniform(0, 30, 500), "side": "east"})
    frame.loc[[7, 400], "side"] = "north"
    frame.to_parquet(tmp_path / "new.parquet")
    whole = score_file(model, tmp_path / "new.parquet", tmp_path / f"whole.{ending}")
    monkeypatch.setattr(streaming, "_MOST_ROWS", 64)
    parts = score_file(model, tmp_path / "new.parquet", tmp_path / f"parts.{ending}")
    first, second = (getattr(pd, f"read_{ending}")(tmp_path / f"{name}.{ending}") for name in ("whole", "parts"))
    pd.testing.assert_frame_equal(first, second)
    pd.testing.assert_frame_equal(second[frame.columns], frame)
    assert parts.metrics == pytest.approx(whole.metrics) and (parts.notes, parts.headline) == (
        whole.notes,
        whole.headline,
    )
    assert [drift.index for drift in parts.drift] == pytest.approx([drift.index for drift in whole.drift])

    preview = Preview()
    streaming.summarised(streaming.batches(model, tmp_path / "new.parquet"), preview.add)
    assert list(preview.noted.cells.index) == [8, 401]
    assert list(preview.highest.cells.index - 1) == list(frame.drop([7, 400])["x"].sort_values(ascending=False).index)


def test_top_terms_are_measured_from_the_average_row(score):
    """x averages 10, and half of the rows are in the west."""
    rows, _ = score("x,side\n16,east\n9.5,west\n")
    assert [row["top_terms"] for row in rows] == ["x (+12) | side (-2.5)", "side (+2.5) | x (-1)"]


def test_top_terms_match_a_plain_sort():
    parts = pd.DataFrame(np.random.default_rng(1).standard_cauchy((200, 6)), columns=list("abcdef"))
    expected = [
        " | ".join(f"{name} ({float(f'{row[name]:.2g}'):+.10g})" for name in row.abs().nlargest(3).index)
        for _, row in parts.iterrows()
    ]
    assert list(top_terms(parts, np.ones(200, bool))) == expected


def read_back(texts):
    content = csv_header(["=a", "b"]) + csv_rows(pd.DataFrame({"a": pd.Series(texts, dtype="str"), "b": -1.5}))
    header, *rows = csv.reader(io.StringIO(content.decode(), newline=""))
    assert header == ["'=a", "b"] and {row[1] for row in rows} == {"-1.5"}
    return [row[0] for row in rows]


def test_formulas_are_neutralised_and_numbers_are_not():
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+2", " =1", "\t1", "\r=1", "-2+3+cmd|' /C calc'!A0", "-inf"]
    numbers = ["-5", "+5", "-1.5e-3", "-1.234,5", "-12%", "-$5", "-5 €", "-", "a=1"]
    assert read_back(formulas + numbers) == [f"'{text}" for text in formulas] + numbers
    assert [read_back([text])[0] for text in formulas + numbers] == read_back(formulas + numbers)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('=+-@ \t\r\n",;1eA(é', max_size=6), min_size=1, max_size=5))
def test_any_text_comes_back_whole_and_is_no_formula(texts):
    for text, back in zip(texts, read_back(texts), strict=True):
        assert back in (text, f"'{text}")
        assert not back.lstrip().startswith(("=", "@")) and not (back.startswith(("+", "-")) and "A" in back)


def test_parquet_columns_pass_through_whatever_the_first_stretch_holds(model, tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "_MOST_ROWS", 2)
    own = {
        "id": [None, None, 2**60 + 1, 2**60 + 2],
        "key": [Decimal(10**20 + at) for at in range(4)],
        "day": [None, None, date(2020, 1, 2), None],
        "uuid": [b"\xff\x01", None, b"\xfe", b""],
        "tags": [None, None, ["a"], []],
        "small": pa.array([1.5, float("nan"), None, 2], pa.float32()),
    }
    new = pa.table({"x": [1, None, 3, 4], "side": pa.array(["east"] * 4).dictionary_encode(), **own})
    pq.write_table(new, tmp_path / "new.parquet")
    assert score_file(model, tmp_path / "new.parquet", tmp_path / "out.parquet").scored == 3
    kept = pq.read_table(tmp_path / "out.parquet", columns=["x", *own])
    assert repr(kept.to_pydict()) == repr(new.select(["x", *own]).to_pydict())
    assert kept.schema.types == pq.read_table(tmp_path / "new.parquet", columns=["x", *own]).schema.types
    score_file(model, tmp_path / "new.parquet", tmp_path / "out.csv")
    assert f"{2**60 + 1},{10**20 + 2},2020-01-02" in (tmp_path / "out.csv").read_text()
    assert list(ll.read_table(tmp_path / "new.parquet").frame[["id", "key"]].nunique()) == [2, 4]


def test_a_scored_file_scores_again(tmp_path):
    frame = pd.DataFrame({"y": [1, 2, 5, 6], "=test": ["+ve", "+ve", "-ve", "-ve"]})
    model = ll.fit(frame, "y ~ .").model
    score_file(model, frame.to_csv(index=False).encode(), tmp_path / "once.csv")
    assert "'+ve" in (tmp_path / "once.csv").read_text()
    assert list(model.predict(tmp_path / "once.csv").prediction) == pytest.approx([1.5, 1.5, 5.5, 5.5])


def test_a_file_is_predicted_as_trainings_was_read(tmp_path):
    (tmp_path / "t.csv").write_bytes("y^пункт\n10^4.1\n15^4.10\n20^4.2\n20^4.2\n".encode("koi8-r"))
    table = ll.read_table(tmp_path / "t.csv", encoding="koi8-r", separator="^", types={"пункт": "text"})
    fit = ll.fit(table, "y ~ пункт")
    assert list(fit.predict(tmp_path / "t.csv").prediction) == pytest.approx([10, 15, 20, 20])
    assert list(fit.predict("пункт,z\n4.10,1\n".encode()).prediction) == pytest.approx([15])


def test_a_label_whose_case_matters_is_not_scored_as_another():
    fit = ll.fit(pd.DataFrame({"y": [1, 2, 5, 6], "unit": ["mW", "mW", "Watt", "Watt"]}), "y ~ unit")
    assert list(fit.predict(pd.DataFrame({"unit": ["MW", "WATT"]})).prediction.isna()) == [True, False]


def test_an_output_keeps_its_permissions_and_a_pipe_stays_a_pipe(model, tmp_path):
    (private := tmp_path / "private.csv").touch(0o600)
    score_file(model, b"x,side\n1,east\n", private)
    assert private.stat().st_mode & 0o777 == 0o600
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(pipe.read_bytes)
        score_file(model, b"x,side\n1,east\n", pipe)
    assert received.result() == private.read_bytes() and pipe.is_fifo()
