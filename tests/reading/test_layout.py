"""However a table is laid out and packed, it reads as the clean file does."""

import gzip
import io
import zipfile

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from linearlab import InputError
from linearlab.preparation import read_table, reread, stream_cells
from linearlab.reading import delimited

HEADER = "name,city,amount,visits\n"
ROWS = "Zoë,Köln,1234.5,3\nBob,Bonn,-12.25,1200\nAnn,Köln,0.5,8\nEve,Bonn,25000.75,7\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.DataFrame(
    {
        "name": ["Zoë", "Bob", "Ann", "Eve"],
        "city": ["Köln", "Bonn", "Köln", "Bonn"],
        "amount": [1234.5, -12.25, 0.5, 25000.75],
        "visits": [3, 1200, 8, 7],
    }
)


def read(text, **options):
    return read_table(text.encode(), **options)


def codes(table):
    return [finding.code for finding in table.findings]


def zipped(**files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(packed)
    return packed.getvalue()


LAYOUTS = {
    "clean": CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",Köln", ', "Köln"'),
    "title": "Visits, by person\n\n" + CLEAN,
    "padded title": "Visits,,,\n,,,\nExported:,2026-01-31,,\n" + CLEAN,
    "comments": "# made by a, b, c, d, e and f\n# second\n" + CLEAN,
    "many comments": "# Use of these data, and credit\n# ---\n" * 200 + CLEAN,
    "commented header over spaces": "# notes\n# " + CLEAN.replace(",", " "),
    "markdown": "".join(f"|{line}|\n" for line in (HEADER + "---,---,---,---\n" + ROWS).replace(",", "|").split()),
    "commented header": "# " + CLEAN,
    "group names": "Who,,What,\n" + CLEAN,
    "units": HEADER + ",,EUR,count\n" + ROWS,
    "empty rows": CLEAN.replace("Ann", "\n,,,\n  \nAnn") + ",,,\n,,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing separator in the header only": HEADER.replace("\n", ",\n") + ROWS,
    "trailing separator in the rows only": HEADER + ROWS.replace("\n", ",\n"),
    "trailing separator in one row": CLEAN.replace("1200", "1200,"),
    "repeated header": CLEAN.replace("Ann", HEADER + "Ann"),
    "total": CLEAN + "Total,,26223.5,1218\n",
    "unnamed total": CLEAN + ",,26223.5,1218\n",
    "total and average": CLEAN + "Grand total,,26223.5,1218\nAverage,,6555.875,304.5\n",
    "source": CLEAN + "Source: the front desk, 2026\n",
    "padded notes": CLEAN + ",,,\nFigures are provisional,,,\nAsk the desk,,,\n",
    "row count": CLEAN + "\n(4 rows affected)\n",
    "end-of-file mark": CLEAN + "\x1a",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_clean_table(layout):
    assert_frame_equal(read(LAYOUTS[layout]).frame, EXPECTED)


@pytest.mark.parametrize(
    "layout, code", [("title", "preamble"), ("total", "summary_rows"), ("source", "footer"), ("units", "units_row")]
)
def test_what_is_skipped_is_reported(layout, code):
    assert codes(read(LAYOUTS[layout])) == [code]
    assert codes(read(CLEAN)) == []


@pytest.mark.parametrize("last", ["Max,Bonn,1.5,2", "Average,Köln,1.5,2", "Zed,,,", "Total Oil,Bonn,1.5,2", ",,1.5,"])
def test_a_last_row_of_data_is_kept(last):
    assert len(read(CLEAN + last).frame) == 5


def test_header_and_footer_can_be_given():
    assert len(read(LAYOUTS["total"], footer=0).frame) == 5
    assert_frame_equal(read(CLEAN + "Zed,Bonn,1,2\n", footer=1).frame, EXPECTED)
    assert_frame_equal(read("a,b,c,d\n" + CLEAN, header=2).frame, EXPECTED)
    assert read(CLEAN, header=0).frame["column_1"][0] == "name"


@pytest.mark.parametrize(
    "text, names, rows",
    [
        (ROWS, ["column_1", "column_2", "column_3", "column_4"], 4),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column_1", "column_2", "column_3"], 3),
        ("?,2.5,a\n4,5.5,b\n7,8.5,a\n", ["column_1", "column_2", "column_3"], 3),
        ("p,x,s\ne,x,y\ne,b,s\np,x,y\n", ["column_1", "column_2", "column_3"], 4),
        ("colour,size\nred,big\nblue,big\n", ["colour", "size"], 2),
        ("country,2019,2020\nChad,15,16\nPeru,32,31\n", ["country", "2019", "2020"], 2),
        ("Report,Sales,\nRows,2,\n\ncountry,2020,2019\nChad,15,16\nPeru,32,31\n", ["country", "2020", "2019"], 2),
        ("Year,2020\nname,score\nAnn,3\nBob,5\n", ["name", "score"], 2),
        ("0,1,2\n0.5,1.5,7\n2.5,0.1,3\n", ["0", "1", "2"], 2),
        ("y,1,2\n0.5,1.5,7\n2.5,0.1,3\n", ["y", "1", "2"], 2),
        (" a ,a,,a_2,a\n1,2,3,4,5\n", ["a", "a_3", "column_3", "a_2", "a_4"], 1),
        (",x\n0,1.5\n1,2.5\n", ["row_name", "x"], 2),
        ('"x" "y"\n"Fiat 128" 1.5 2\n"Volvo" 2.5 3\n', ["row_name", "x", "y"], 2),
        ('"x\n(kg)",y\n1,2\n', ["x (kg)", "y"], 1),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ("city\nNew York\nSan Jose\n", ["city"], 2),
        ("# of rooms,#,y\n1,2,4\n", ["# of rooms", "#", "y"], 1),
    ],
)
def test_column_names(text, names, rows):
    frame = read(text).frame
    assert (list(frame), len(frame)) == (names, rows)


@pytest.mark.parametrize(
    "text, message",
    [
        (CLEAN.replace("Bob,Bonn", "Bob"), "Line 3 has 3 fields where the table has 4"),
        (CLEAN.replace("0.5", "0,5"), "Line 4 has 5 fields"),
        (CLEAN.replace("Zoë", '"Z\noë"').replace("0.5", "0,5"), "Line 5 has 5 fields"),
        (CLEAN[:-8], "Line 5 has 3 fields .* cut short"),
        ("x,y\n1,2,5\n2,3,5\n3,4,5\n", "Line 2 has 3 fields"),
        (CLEAN.replace("Bob", '"Bob'), "quote on line 3 is never closed"),
        (CLEAN.replace(",1200", ',"1200'), "quote on line 3 is never closed"),
        (CLEAN.replace("Bob", '"Bob').replace("Eve", '"Eve"'), "quote on line 3 is never closed"),
        (CLEAN.replace(",7\n", ',"7'), "quote on line 5 is never closed"),
    ],
)
def test_broken_rows_are_refused_by_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_ragged_rows_can_be_skipped_or_padded():
    text = CLEAN.replace(",1200", "")
    skipped, padded = read(text, ragged="skip"), read(text, ragged="pad")
    assert list(skipped.frame["name"]) == ["Zoë", "Ann", "Eve"]
    assert list(padded.frame["visits"].isna()) == [False, True, False, False]
    assert "line 3" in skipped.findings[0].message


def test_block_boundaries_change_nothing(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 900)
    notes = [f'line one\nline "two", {i}' if i % 7 == 0 and i < 400 else f"note {i}" for i in range(900)]
    expected = pd.DataFrame({"x": range(5, 905), "note": notes})
    text = expected.to_csv(index=False)
    assert_frame_equal(read(text + "\nSource: nobody\n").frame, expected)
    chunks = list(stream_cells((text + "\nSource: nobody\n").encode()))
    assert len(chunks) > 2 and chunks[-1].attrs["progress"] == 1
    assert_frame_equal(pd.concat(chunks, ignore_index=True), expected.astype("str"))
    line = text[: text.index("805,")].count("\n") + 1
    with pytest.raises(InputError, match=f"Line {line} has 3"):
        read(text.replace("805,", "805,,"))


@pytest.mark.parametrize("late", ["1.5", "", "n/a", "1,5", "oops", "inf", "$3.50"])
@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_long_file_reads_as_it_would_in_one_block(monkeypatch, late, mark, line_end):
    rows = [f"{i / 8};{i % 5};{-i / 4};".replace(".", mark) for i in range(1, 1500)]
    rows[1400] = f"{late};2;7;"
    text = "x;n;z;\n" + line_end.join(rows) + "\n\nSource: nobody\n"
    whole = read(text)
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 900)
    pieces = read(text)
    assert whole.frame["z"].iloc[-1] == -1499 / 4
    assert_frame_equal(pieces.frame, whole.frame)
    assert (pieces.findings, pieces.preparation) == (whole.findings, whole.preparation)


def test_streamed_cells_are_as_written():
    (cells,) = stream_cells(b"Title\n\nid;x;g;\n007;1,50;White ;\n=1+1;NA;;\n")
    assert cells.fillna("").to_dict("list") == {"id": ["007", "=1+1"], "x": ["1,50", "NA"], "g": ["White ", ""]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert_frame_equal(read_table(CLEAN.encode(encoding)).frame, EXPECTED)


def test_chinese_and_named_encodings():
    text = "城市,价格\n北京,1\n上海,2\n"
    assert list(read_table(text.encode("gb18030")).frame) == ["城市", "价格"]
    assert list(read_table("город,цена\nОмск,1\n".encode("cp1251"), encoding="cp1251").frame) == ["город", "цена"]
    with pytest.raises(InputError, match="name its encoding"):
        read_table(text.encode("gb18030"), encoding="utf-8")


def test_an_accent_far_down_the_file_sets_the_encoding():
    text = "city,x\n" + "Bonn,1\n" * 200_000 + "Bogotá,2\n"
    assert read_table(text.encode("cp1252")).frame["city"].iloc[-1] == "Bogotá"


SHEET = [list(EXPECTED), *EXPECTED.to_numpy().tolist()]
PACKINGS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"__MACOSX/._a.csv": "x" * 999, "a.csv": CLEAN}),
    "parquet": EXPECTED.to_parquet(),
    "workbook": workbook(Notes=[["About"]], Data=[["Title"], [], *([None, *row] for row in SHEET)]),
    "zipped workbook": zipped(book=workbook(Data=SHEET)),
}


@pytest.mark.parametrize("packing", PACKINGS)
def test_packings(packing, tmp_path):
    path = tmp_path / "no extension"
    path.write_bytes(PACKINGS[packing])
    for file in (path, str(path), PACKINGS[packing], io.BytesIO(PACKINGS[packing])):
        assert_frame_equal(read_table(file).frame, EXPECTED)
    assert list(next(stream_cells(path))["name"]) == list(EXPECTED["name"])


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_truncated_file_is_refused(packing):
    with pytest.raises(InputError, match="cut short"):
        read_table(PACKINGS[packing][:-30])


@pytest.mark.parametrize("content", [workbook(big=SHEET, small=[["x"], [1.234]]), zipped(big=CLEAN, small="x\n1.234")])
def test_another_sheet_can_be_chosen(content):
    table = read_table(content)
    assert table.sheets == ("big", "small") and codes(table) == ["sheet"]
    assert list(reread(table, sheet="small").frame["x"]) == [1.234]
    with pytest.raises(InputError, match="Did you mean 'small'"):
        reread(table, sheet="smal")


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (HEADER.encode(), "no rows"),
        (bytes(range(256)) * 9, "not a table"),
        (b"\0" * 500, "not a table"),
        (b'[{"a": 1, "b": 2}]', "not a table"),
        (b"<!DOCTYPE html><p>Sign in, please</p>", "not a table"),
        ("no such file.csv", "Cannot open"),
        (42, "not a table"),
    ],
)
def test_what_is_no_table_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)
