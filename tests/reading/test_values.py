"""Cells as spreadsheets and locales write them."""

import numpy as np
import pandas as pd
import pytest

from linearlab.preparation import as_table, column_role, is_affirmative, label_key, read_table

NAN = np.nan


def read(cells, beside=None, separator=",", **options):
    frame = pd.DataFrame({"who": "someone", "x": cells} | ({"other": beside} if beside else {}))
    return read_table(frame.to_csv(index=False, sep=separator).encode(), **options)


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["1,234.5", "12", "1,234"], [1234.5, 12, 1234]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["69,54", "1,234"], [69.54, 1.234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1\u202f234,5", "2\xa0000", "3 000"], [1234.5, 2000, 3000]),
        (["1'234.50", "2’000"], [1234.5, 2000]),
        (["12,34,567", "1,00,000.5"], [1234567, 100000.5]),
        (["1,5", "2.25"], [1.5, 2.25]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "$ (6)", "7"], [1200.5, -3, -4, -5, -6, 7]),
        (["1.200,50 €", "-3 €"], [1200.5, -3]),
        (["Rs.12", "Rs. 1,300.5"], [12, 1300.5]),
        (["EUR 12", "EUR 13.5"], [12, 13.5]),
        (["7%", "12.5 %", "0"], [0.07, 0.125, 0]),
        (["−1.5", "2.5-", "(3)", "+4"], [-1.5, -2.5, -3, 4]),
        (["１２．５", " 3 ", "'4"], [12.5, 3, 4]),
        (["1,5E+03", "2,5e-1"], [1500, 0.25]),
        ([" 36 months", " 60 months"], [36, 60]),
        (["1.5", "NA", "n/a", "?", "-", "..", "NULL", "None", " ", "#DIV/0!", "#N/A"], [1.5, *[NAN] * 10]),
        (["0", "1", "NA", "1", "0", "0"], [0, 1, NAN, 1, 0, 0]),
        (["NA", "NA"], [NAN, NAN]),
        (["123456789012345", "1"], [123456789012345, 1]),
    ],
)
def test_numbers(cells, expected):
    table = read(cells)
    np.testing.assert_array_equal(table.frame["x"].to_numpy(), expected)
    assert all(finding.severity == "info" for finding in table.findings)


@pytest.mark.parametrize("decimal", ".,")
def test_floats_are_rounded_correctly(decimal):
    rng = np.random.default_rng(0)
    values = rng.normal(size=3000) * 10.0 ** rng.integers(-200, 200, 3000)
    cells = [repr(value).replace(".", decimal) for value in values.tolist()]
    assert list(read(cells).frame["x"]) == list(values)
    assert list(read([f"€{cell}" for cell in cells]).frame["x"]) == list(values)


@pytest.mark.parametrize("late, expected", [("12.5", 12.5), ("12,5", 12.5), ("1,234.5", 1234.5), ("007", "007")])
def test_every_row_has_a_say(late, expected):
    cells = [str(i % 900) for i in range(3000)]
    cells[2222] = late
    assert read(cells).frame["x"][2222] == expected


@pytest.mark.parametrize("stray", ["about 3", "inf", "1e999", "12 kg", "5%", "10²", "1.2.3", "0x1F", "--5"])
def test_stray_cells_are_named(stray):
    cells = [str(i + 0.5) for i in range(300)]
    cells[40] = stray
    table = read(cells)
    assert list(np.flatnonzero(table.frame["x"].isna())) == [40]
    assert f"'{stray}' (line 42)" in table.findings[0].message and table.findings[0].severity == "warning"


@pytest.mark.parametrize("first", ["1.5", "$1.5"])
def test_words_for_missing_are_reported(first):
    assert read([first, "?", " ", "NA"]).findings[-1].message == "Counted '?' and 'NA' as missing in 'x'."


def test_spreadsheet_day_numbers_get_a_hint():
    findings = read_table(b"order_date,price\n46053,46053\n46060,46060\n").findings
    assert [(finding.code, finding.columns) for finding in findings] == [("serial_dates", ("order_date",))]


def test_one_slip_does_not_turn_a_rating_into_labels():
    table = read(["1", "2", "3"] * 9 + ["tw0"])
    assert table.frame["x"].sum() == 54 and "'tw0'" in table.findings[0].message


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "012", "100"],
        ["12345678901234567890", "12345678901234567891"],
        ["4111111111111111", "4111111111111112"],
        ["0", "1", "2", "3+"] * 5,
        ["2G", "3G", "4G"],
        ["1st", "2nd", "3rd"],
        ["<25", "25-29", "30-35", ">35"],
        ["1.2.10", "1.3.11"],
        ["NA", "None", "EU", "null"],
        ["yes", "no", "unknown"],
        ["N", "T", "F", "Y"],
        ["two\nlines", 'a "quote", and a comma'],
    ],
)
def test_labels_stay_as_written(cells):
    assert list(read(cells).frame["x"]) == cells


def test_spellings_of_a_label_are_merged_unless_it_is_text():
    cells = ["Köln", "KÖLN ", "Ko\u0308ln", "Bonn", " bonn.", "Bonn"]
    table = read(cells)
    assert list(table.frame["x"]) == ["Köln"] * 3 + ["Bonn"] * 3
    assert "'KÖLN'" in table.findings[0].message
    assert list(read(cells, types={"x": "text"}).frame["x"]) == cells


def test_yes_and_no_spellings_are_merged():
    column = read(["Yes", "Y", "yes", "Yes", "TRUE", "No", "n", "No", "0", "N/A"]).frame["x"]
    assert list(column.fillna("")) == ["Yes"] * 5 + ["No"] * 4 + [""]


def test_a_bare_na_among_quoted_labels_is_missing_as_in_r():
    for extra in ("", "\n  \n"):
        frame = read_table(f'"g","x"\n"a",1\nNA,2{extra}\n"NA",NA\n'.encode()).frame
        assert list(frame["g"].fillna("missing")) == ["a", "missing", "NA"]


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-01-31", "2026-03-04"],
        ["31/01/2026", "04/03/2026"],
        ["1/31/26", "3/4/26"],
        ["31.01.2026", "4.3.2026"],
        ["2026/1/31", "2026年3月4日"],
        ["31-Jan-26", "04mar2026"],
        ["Saturday, January 31, 2026", "4th March 2026"],
        ["2026-01-31T01:30:00+01:30", "2026-03-04T00:00:00Z"],
        ["1/31/2026 12:00 AM", "3/3/2026 7:00:00 PM -05:00"],
    ],
)
def test_dates(cells):
    column = read([*cells, "n/a"]).frame["x"]
    assert list(column[:2]) == [pd.Timestamp(2026, 1, 31), pd.Timestamp(2026, 3, 4)] and pd.isna(column[2])


def test_numbers_can_be_declared_dates():
    column = read(["20260131", "46053", "2026-02"], types={"x": "date"}).frame["x"]
    assert list(column) == [pd.Timestamp(2026, 1, 31)] * 2 + [pd.Timestamp(2026, 2, 1)]


def test_an_impossible_date_is_named():
    table = read(["13/01/2026", "14/01/2026", "15/01/2026", "30/02/2026"])
    assert "'30/02/2026' (line 5)" in table.findings[0].message


@pytest.mark.parametrize(
    "cells, separator, option, answers",
    [
        (["1,234", "567"], ",", "decimal", {".": 1234, ",": 1.234}),
        (["1.234", "567"], ";", "decimal", {".": 1.234, ",": 1234}),
        (["1,234", "1,5", "2.5"], ",", "decimal", {".": 1234, ",": 1.234}),
        (["03/04/2026", "05/06/2026"], ",", "date_order", {"dmy": "2026-04-03", "mdy": "2026-03-04"}),
    ],
)
def test_an_ambiguous_column_waits_for_a_choice(cells, separator, option, answers):
    table = read(cells, separator=separator)
    assert list(table.frame["x"]) == cells
    assert list(table.unusable) == ["x"] and cells[0] in table.unusable["x"] and option in table.unusable["x"]
    for answer, expected in answers.items():
        table = read(cells, separator=separator, **{option: answer})
        assert table.frame["x"][0] == (expected if option == "decimal" else pd.Timestamp(expected))
        assert not table.unusable


@pytest.mark.parametrize("beside, expected", [(["2,5", "3"], 1.234), (["2.5", "3"], 1234)])
def test_the_other_columns_settle_a_doubt_and_say_so(beside, expected):
    table = read(["1,234", "567"], beside)
    assert table.frame["x"][0] == expected
    assert "like the rest of the file" in table.findings[0].message


def test_points_group_thousands_in_a_file_of_decimal_commas():
    assert list(read(["1.234", "567"], ["2,5", "3"]).frame["x"]) == [1234, 567]
    assert list(read(["1.234", "567"], ["2.5", "3"], ";").frame["x"]) == [1.234, 567]
    late_proof = ["1.234"] * 999
    late_proof[222] = "1.5"
    assert read(late_proof, ["2,5"] * 999).frame["x"][0] == 1.234


def test_label_keys():
    assert len({label_key(value) for value in (1, 1.0, "1", " 1.00", np.int8(1))}) == 1
    assert label_key(True) == label_key("TRUE") and label_key("007") != label_key("7")
    assert all(map(is_affirmative, [1, True, "Yes ", "Y", "Positive", "是"]))
    assert not any(map(is_affirmative, [0, -1, False, "no", "否", "churned"]))


def test_roles():
    rng = np.random.default_rng(0)
    rows = np.arange(20_000)
    columns = {
        "count": (rng.poisson(3, len(rows)), "number"),
        "rare": (rows == 12_345, "label"),
        "paid": (rng.normal(size=len(rows)), "number"),
        "n": (rows + 1, "identifier"),
        "PassengerId": (rng.permutation(rows), "identifier"),
        "code": ([f"C-{i}" for i in rows], "identifier"),
        "comment": ([f"called back {i} times" for i in rows], "text"),
        "region": (rng.integers(200, size=len(rows)).astype(str), "label"),
        "day": (pd.to_datetime(rows, unit="D"), "date"),
        "same": (np.where(rows % 2, 7, NAN), "constant"),
    }
    for name, (values, role) in columns.items():
        assert column_role(pd.Series(values, name=name)) == role, name


def test_a_dataframe_is_standardised_without_copying_or_changing_it():
    original = pd.DataFrame(
        {0: [1.5, 2.5], "n": pd.array([1, None], "Int64"), "g": pd.Series(["a", 1], dtype=object).values}, index=[7, 7]
    )
    frame = as_table(original).frame
    assert frame.dtypes.astype(str).to_dict() == {"0": "float64", "n": "float64", "g": "str"}
    assert list(frame.index) == [0, 1] and list(frame["g"]) == ["a", "1"]
    assert np.shares_memory(frame["0"].to_numpy(), original[0].to_numpy())
    assert list(original) == [0, "n", "g"] and original["n"].dtype == "Int64"
