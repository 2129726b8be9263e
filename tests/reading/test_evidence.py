"""A row is dropped, and a value changed, only on evidence in the file. Otherwise it is kept, or asked about."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import linearlab as ll
from linearlab.preparation import reread, stream_cells
from linearlab.reading import delimited

SHOPS = "shop,area,sales,staff\nAsh,east,120.5,4\nBay,east,98,3\nElm,west,310.25,9\nFir,west,47,2\nOak,west,66,5\n"


def read(text, **options):
    return ll.read_table(text.encode(), **options)


def column(cells, name="x", **options):
    return read(pd.DataFrame({"who": "someone", name: cells}).to_csv(index=False), **options)


def workbook(rows, merges=(), start=1):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for line, row in enumerate(rows, start):
        for place, value in enumerate(row, 1):
            book.active.cell(line, place, value)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(packed)
    return packed.getvalue()


@pytest.mark.parametrize(
    "last",
    [
        "Total,,641.75,23",
        ",Total,641.75,23",
        "Yhteensä,,641.75,23",
        "Total,,642,4.6",
        "Mean,,128.35,4.6\nSD,,105.5,2.70\nMax,,310.25,9\nCV,,82%,59%",
        "Mean score,,128.35,4.6",
        "Total,,641.75,99",
        "Sum,,641.75,23\nSource: the tills",
    ],
)
def test_a_row_that_sums_up_the_others_is_skipped_and_can_be_put_back(last):
    table = read(SHOPS + last)
    assert_frame_equal(table.frame, read(SHOPS).frame)
    lines = [row.line for row in table.skipped]
    assert lines == list(range(7, 8 + last.count("\n")))
    assert len(reread(table, keep=lines).frame) == 5 + len(lines)
    assert len(pd.concat(stream_cells(table.source))) == 5


@pytest.mark.parametrize(
    "last", ["Total,west,219,7", "Max,,52,3", "SD,,80,4", "Mean,east,310.25,", ",,absent,", "#9,,3,"]
)
def test_a_word_alone_drops_no_row(last):
    assert len(read(SHOPS + last).frame) == 6


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("shop,sales,rate\nA,121,14%\nB,342,41%\nC,377,45%\nFruit total,840,\nD,211,33%\nE,98,27%\n", 5),
        ("season,x\nSpring,31\nSummer,31\nAutumn,20\nWinter,12\n", 4),
        ("wind,x\nW,31\nE,35\nN,20\nSE,12\n", 4),
        ("task,time\nA,1:30\nB,2:45\nC,3:10\nTotal,7:25\n", 3),
        ("zone,shop,x\nEast total,,35\nEast,A,10\nEast,B,25\nWest total,,38\nWest,C,30\nWest,D,8\n", 4),
        ("id,lead,zinc\nS1,n/q,b/d\n" + "S2,2.1,3\nS3,1.5,4\n" * 2, 5),
        ("id,agree,pets,\n,Response,Cats,Dogs\n11,Yes,Cats,\n12,No,,Dogs\n13,No,Cats,Dogs\n", 3),
        ("StartDate,Q1,Q2\nStart Date,Agree?,Why?\n2026-01-02,Yes,cheap\n2026-01-03,No,too far\n", 2),
    ],
)
def test_the_rows_that_are_data_with_no_question(text, rows):
    table = read(text)
    assert len(table.frame) == rows and not table.doubted_lines


def test_ticked_answers_settle_no_decimal_mark_but_a_decimal_comma_settles_them():
    assert list(read('pets,pay\n"1,4","45,000"\n"2,1","52,000"\n3,"38,000"\n').unusable) == ["pets", "pay"]
    assert list(read("grade;mass\n1,3;70,25\n2,3;81\n3;64\n").frame.grade) == [1.3, 2.3, 3]
    assert list(read("hours;y\n1,5;5\n2,5;6\n5;8\n").frame.hours) == [1.5, 2.5, 5]


@pytest.mark.parametrize("text", ["Price (£),area m²\n1,2\n", "name,x\nMuñoz,1\n", "t °C,µg\n1,2\n"])
def test_a_few_western_signs_are_read_as_western(text):
    assert_frame_equal(ll.read_table(text.encode("cp1252")).frame, read(text).frame)


def test_new_rows_follow_trainings_case_and_clock():
    text = "y,unit,x\n1,mW,20:30\n2,MW,25:10\n4,kW,31:00\n3,kW,45:15\n7,mW,58:00\n".replace(",x", ",time")
    fit = ll.fit(read(text, case="merge"), "y ~ unit + time")
    new = b"unit,time\nMW,0:20:30\n"
    for rows in (new, ll.read_table(new), b"unit,time\nmw,20.5\n"):
        assert fit.predict(rows).prediction[0] == pytest.approx(fit.rows.fitted[0])
    assert "not a number" in ll.fit(read("y,x\n1,10\n2,30\n4,40\n"), "y ~ x").predict(b"x\n1h 30m\n").note[0]


def test_a_total_that_does_not_add_up_is_asked_about():
    table = read(SHOPS + "Total,,900,30")
    assert [f.code for f in table.findings] == ["possible_summary"] and len(reread(table, skip=[7]).frame) == 5
    assert not reread(table, keep=[7]).findings


@pytest.mark.parametrize("block", [2**21, 700])
def test_subtotals_at_two_levels_in_any_number_of_blocks(monkeypatch, block):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"zone": np.repeat([*"ABC"], 200), "town": np.repeat(range(60), 10).astype(str)})
    frame = frame.assign(town="t" + frame.town, sales=rng.integers(100, 999, 600))
    lines = ["zone,town,sales"]
    for zone, towns in frame.groupby("zone"):
        for town, rows in towns.groupby("town", sort=False):
            lines += [*rows.to_csv(index=False, header=False).split(), f"{zone},{town} total,{rows.sales.sum()}"]
        lines.append(f"{zone} total,,{towns.sales.sum()}")
    text = "\n".join([*lines, f"Grand total,,{frame.sales.sum()}"])
    assert_frame_equal(read(text).frame, frame)
    assert len(pd.concat(stream_cells(text.encode()))) == 600


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,lead,zinc\nW1,<0.2,<1\nW2,0.7,3\nW3,0.9,4\nW4,0.3,2\n", 4),
        ("id,maths,art\nAnn,absent,excused\nBob,7,3\nCy,9,4\nDi,3,2\n", 4),
        (",maths,art\nAnn,5,6\nBob,absent,excused\nCy,9,4\nDi,3,2\nEd,1,1\n", 5),
        ("#ref,n,paid\n#11,2,3.5\n#12,1,4.5\nA13,1,2\n", 3),
        ("id,age,vote,area\n,Open-Ended Response,Response,Response\n1,30,Yes,a\n2,41,No,b\n3,52,No,b\n", 3),
        ('id,Q1,Q2\nYour ID,Age?,Vote?\n"{""ImportId"":""a""}","{""ImportId"":""b""}",\nR1,30,Yes\nR2,41,No\n', 2),
        ("id,mass,height\nname,kg,cm\nAnn,60,170\nBob,80,180\n", 2),
        ("Sales, by shop\nMade on Monday, by Ann\nshop;sales\nAsh;1,5\nBay;2,25\nElm;3,5\n", 3),
        ("Town list\ntown      size  area\nNew York  12.5  east\nSan Jose        west\nRio        3.0  far south", 3),
    ],
)
def test_the_rows_under_a_header(text, rows):
    frame = read(text).frame
    assert len(frame) == rows and frame.shape[1] > 1
    assert frame.columns[0] in ("id", "row_name", "#ref", "shop", "town")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<svg xmlns="x" width="1,2">\n<path d="M1,2 3,4"/>\n</svg>', "not a table"),
        (
            "Dear Ann,\n\nThank you for the figures, which came today.\nWe will look at them next week.\n\nYours,\nBob",
            "not a table",
        ),
        ("Sales report,,\nshop,area,sales\n", "no rows"),
        ("Sales report\n\nshop,area,sales\n", "no rows"),
    ],
)
def test_what_holds_no_table_is_refused(text, cause):
    with pytest.raises(ll.InputError, match=cause):
        read(text)


def test_a_sheet_may_start_far_down_and_merge_its_labels():
    rows = [["zone", "x"], ["north", 1], [None, 2], ["south", 3]]
    table = ll.read_table(workbook(rows, ["A501:A502"], start=500))
    assert table.frame.to_dict("list") == {"zone": ["north", "north", "south"], "x": [1, 2, 3]}


def test_stored_numbers_say_nothing_of_how_text_is_written():
    table = ll.read_table(workbook([["a", "b", "c"], [2.5, "1,250", 0.5], [1.234, "2,500", "1,250"]]))
    assert list(table.unusable) == ["b", "c"] and list(table.frame.a) == [2.5, 1.234]
    assert list(reread(table, decimal=",").frame.c) == [0.5, 1.25]


@pytest.mark.parametrize(
    "cells", [["AA", "Aa", "aa"], ["mW", "MW"], ["AABB", "aabb"], ["5 mg", "5 Mg"], ["x9Kq2a", "x9kQ2a"]]
)
def test_case_that_may_matter_is_kept_and_a_merge_is_offered(cells):
    table = column(cells)
    assert list(table.frame.x) == cells and table.findings[0].code == "labels_kept_apart"
    assert reread(table, case="merge").frame.x.nunique() == 1 and not reread(table, case="keep").findings
    assert list(reread(table, missing_codes={"x": cells[:1]}).frame.x.dropna()) == cells[1:]


def test_a_missing_code_takes_every_spelling_of_its_label():
    table = column(["Refused", "REFUSED", "Refused", "Yes", "y", "No"], missing_codes={"x": ["Refused"]})
    assert list(table.frame.x.fillna("")) == ["", "", "", "Yes", "Yes", "No"]


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [
        (["4.10", "4.1", "5.2"], "number", 4.1),
        (["250.0", "250.00", "3.1"], "number", 250),
        (["60:40", "70:30"], "number", 60 + 2 / 3),
        (["042.1", "401.9"], "number", 42.1),
        (["1,2", "2", "2,3", "3"], "number", 1.2),
        (["1.5", "2.5", "none given", "refused", "3.5", "4.5", "refused", "7"], "number", 1.5),
        (["10-10-10", "12-12-12"], "date", pd.Timestamp(2010, 10, 10)),
    ],
)
def test_what_may_be_codes_waits_for_its_type(cells, kind, first):
    table = column(cells)
    assert list(table.frame.x) == cells and list(table.unusable) == ["x"]
    assert reread(table, types={"x": kind}).frame.x[0] == (pytest.approx(first) if kind == "number" else first)
    assert list(reread(table, types={"x": "label"}).frame.x) == cells


@pytest.mark.parametrize(
    "cells", [["7", "9100000000000000017", "9100000000000000018"], ["2020.1/4", "2020.2/4"], ["1:20", "1:40"]]
)
def test_codes_stay_as_written(cells):
    assert list(column(cells).frame.x) == cells


def test_values_beyond_a_limit_are_asked_about_and_the_answer_scores_too():
    text = "y,x\n1,<0.5\n2,1.5\n2,2.25\n5,>8\n4,3.5\n7,9+\n"
    assert "censored=" in read(text).unusable["x"]
    expected = {"limit": [0.5, 8, 9], "half": [0.25, 8, 9], "missing": [np.nan] * 3}
    for answer, values in expected.items():
        np.testing.assert_array_equal(read(text, censored=answer).frame.x[[0, 3, 5]], values)
    fit = ll.fit(read(text, censored="half"), "y ~ x")
    assert list(fit.predict(text.encode()).prediction) == pytest.approx(list(fit.rows.fitted))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 day", "2 days", "14 days"], [1, 2, 14]),
        (["08:15", "18:00", "9:30:00"], [8.25, 18, 9.5]),
        (["12:30 AM", "2:45 pm"], [0.5, 14.75]),
        (["58:30", "1:02:15"], [58.5, 62.25]),
        (["1 day, 2:00:00", "0:30:00"], [26, 0.5]),
        (["1h 30m", "45m", "2h"], [1.5, 0.75, 2]),
        (["2.50", "2.75", "3", "3.0"], [2.5, 2.75, 3, 3]),
    ],
)
def test_amounts_and_times_are_numbers(cells, expected):
    assert list(column(cells).frame.x) == expected


def test_a_two_digit_year_far_ahead_is_asked_about():
    table = column(["05/14/55", "11/30/82"])
    assert "last_year=" in table.unusable["x"]
    assert list(reread(table, last_year=2026).frame.x.dt.year) == [1955, 1982]
    assert "from 1969 to 2068" in column(["05/14/15", "11/30/82"]).findings[-1].message


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", ["都道府県", "とうきょう", "大阪府", "北海道の店"]),
        ("euc_kr", ["지역", "서울특별시", "부산광역시", "제주도"]),
        ("cp1251", ["область", "Москва", "Новосибирск", "Казань"]),
        ("cp1250", ["město", "Plzeň", "České Budějovice", "Ústí nad Labem"]),
    ],
)
def test_legacy_encodings_are_read_and_shown(encoding, words):
    table = ll.read_table(
        "".join(f"{word},{at or 'n'}\n" for at, word in enumerate(words + words[1:] * 3)).encode(encoding)
    )
    assert [table.frame.columns[0], *table.frame.iloc[:3, 0]] == words
    assert words[0] in table.findings[0].message


def test_a_formula_finds_the_one_column_of_another_case():
    frame = pd.DataFrame({"VOTE": [1, 3, 2, 5], "Age": [1, 2, 3, 5], "AGE": [2, 1, 1, 3]})
    assert list(ll.fit(frame, "vote ~ Age").coefficients.index) == ["Intercept", "Age"]
    with pytest.raises(ll.InputError, match="no column 'age'"):
        ll.fit(frame, "vote ~ age")


AWKWARD = [
    *["Total", "Mean", "Max", "SD", "All", "Subtotal", "Average", "#101", "# 7", "absent", "Source", "Notes", "kg"],
    *["AA", "Aa", "aa", "mW", "MW", "<25", "a, b", "c; d", 'say "so"', "Köln", "50%+", "(none)", "=1+1", "two words"],
]


@pytest.mark.parametrize("seed", range(60))
def test_a_clean_table_comes_back_whatever_its_labels_say(seed):
    rng = np.random.default_rng(seed)
    size, shown = rng.choice([3, 8, 40]), rng.choice(AWKWARD, rng.integers(2, 12), replace=False)
    columns = {"first": rng.choice(shown, size), "second": rng.choice(shown, size)}
    columns |= {"amount": rng.normal(50, 20, size).round(2), "count": rng.integers(100, size=size)}
    frame = pd.DataFrame(columns)[rng.permutation(list(columns))[: rng.integers(3, 5)]]
    if seed % 5 == 0:
        frame.to_excel(
            content := io.BytesIO(),
            index=False,
            engine="xlsxwriter",
            engine_kwargs={"options": {"strings_to_formulas": False}},
        )
    else:
        style = {"sep": rng.choice([*",;\t|"]), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]).item()}
        style |= {"encoding": rng.choice(["utf-8", "utf-8-sig", "utf-16"]), "decimal": "," if seed % 3 else "."}
        frame.to_csv(content := io.BytesIO(), index=False, **style)
    assert_frame_equal(ll.read_table(content).frame, frame)
