"""The Data page, without a browser."""

import datetime

import pandas as pd
import pytest

from linearlab.preparation import read_table

SALES = b"""Sales by shop

shop;sales;level;opened;visits
north;1,5;-200;03/04/2026;1
north;2,5;3;04/04/2026;2
south;3,5;-200;05/04/2026;3
south;4,5;5;06/04/2026;4
east;5,5;;07/04/2026;5
west;6,5;7;08/04/2026;6
"""


def upload(page, content, name="sales.csv"):
    return page.file_uploader[0].set_value((name, content, "text/csv")).run()


def frame_of(page):
    return page.visitor.table.frame


def overview(page):
    return page.dataframe[0].value.set_index("Column")


def edit(page, column, **values):
    page.labelled("Column").set_value(column).run()
    for label, value in values.items():
        page.labelled(label).set_value(value)
    return page.labelled("Apply").click().run()


@pytest.fixture
def page(open_page):
    return open_page("data", read_table(SALES, name="sales.csv"))


def test_it_opens_on_an_example_and_offers_others(open_page):
    page = open_page("data")
    assert "Penguins · 333 rows, 8 columns" in page.words and "upload a table" in page.words
    assert overview(page).loc["species", "Values"] == "Adelie, Gentoo, Chinstrap"
    assert "Wine · 178 rows" in page.labelled("Or open an example").set_value("Wine").run().words


def test_an_upload_is_described(open_page):
    page = upload(open_page("data"), SALES)
    for said in ("sales.csv · 6 rows, 5 columns", "semicolons", "Skipped 1 line above", "decimal comma"):
        assert said in page.words
    columns = overview(page)
    assert list(columns["Type"]) == ["Label", "Number", "Number", "In doubt", "Number"]
    assert columns.loc["level", "Missing"] == pytest.approx(1 / 6)
    assert list(columns.loc["shop", "Distribution"]) == [2, 2, 1, 1]
    assert list(columns.loc["visits", "Distribution"]) == [1] * 6
    assert columns.loc["sales", "Values"] == "1.5 to 6.5, median 4"


@pytest.mark.parametrize("content, cause", [(b"\n", "empty"), (bytes(range(256)), "not a table")])
def test_a_bad_upload_leaves_the_table(page, content, cause):
    upload(page, content, "bad.csv")
    assert cause in page.error[0].value and "sales.csv · 6 rows" in page.words
    assert not page.labelled("Dismiss").click().run().error


def test_a_ragged_upload_is_one_click_from_loading(page):
    upload(page, b"x,y\n1,2\n3,4,5\n6,7\n", "ragged.csv")
    assert "Line 3 has 3 fields" in page.words
    page.labelled("Leave those rows out").click().run()
    assert list(frame_of(page)["x"]) == [1, 6] and "Skipped line 3" in page.words


def test_one_click_settles_a_doubt_or_a_missing_code(page):
    page.labelled("Month first").click().run()
    page.labelled("Treat \\-200 as missing").click().run()
    assert frame_of(page)["opened"][0] == pd.Timestamp(2026, 3, 4) and frame_of(page)["level"].isna().sum() == 3
    assert not page.warning and "may stand for" not in page.words


def test_choices_add_up_and_can_be_undone(page):
    page.labelled("Day first").click().run()
    edit(page, "shop", **{"Pool labels rarer than": 2})
    edit(page, "sales", **{"Keep rows from": 2.0})
    edit(page, "opened", **{"Keep rows up to": datetime.date(2026, 4, 7)})
    edit(page, "visits", Type="label")
    edit(page, "shop", **{"Keep only the rows with": ["south", "east"]})
    assert frame_of(page)[["shop", "visits"]].to_numpy().tolist() == [
        ["south", "3"],
        ["south", "4"],
        ["Other (pooled)", "5"],
    ]
    assert "Kept 3 of 6 rows" in page.words
    page.labelled("Undo changes to this column").click().run()
    assert list(frame_of(page)["shop"]) == ["north", "south", "south", "east"]


def test_a_filter_that_keeps_nothing_is_set_aside(page):
    edit(page, "sales", **{"Keep rows from": 99.0})
    assert "no row where" in page.words and len(frame_of(page)) == 6


def test_reading_options(page):
    page.labelled("Rows to drop at the end").set_value(2)
    assert len(frame_of(page.labelled("Read again").click().run())) == 4


def test_correlations_and_rows(open_page):
    table = read_table(SALES)
    page = open_page("data", table, **{"data-tab": "Correlations"})
    assert "**sales** with **visits** (r = 1.00)" in page.words and "correlations" in page.charts
    pd.testing.assert_frame_equal(
        open_page("data", table, **{"data-tab": "Rows"}).dataframe[0].value, table.frame.set_axis(range(1, 7))
    )


def test_extreme_columns_draw(open_page):
    table = read_table(b"empty,same,huge,tiny,day\n,1,1e308,1e-320,1066-10-14\n,1,-1e308,0,9999-12-31\n")
    for name in table.frame:
        page = open_page("data", table, **{"data-column": name})
        assert ("distribution" in page.charts) == (name != "empty")


def test_each_doubt_is_one_click_and_a_skipped_line_comes_back(visitor):
    rows = ["a,AA,<0.5,4.10,10", "b,aa,1.5,4.1,25", "c,Aa,2.5,4.2,40", "Total,,,,75"]
    page = visitor.upload("\n".join(["who,gene,lead,clause,sales", *rows]).encode())
    assert len(visitor.table.frame) == 3 and "Sums up other rows" in page.printed
    page.click("Half of a lower limit").click("Labels").click("Keep them apart")
    assert visitor.table.frame.iloc[0].tolist() == ["a", "AA", 0.25, "4.10", 10] and not page.warning
    page.click("Put back as data")
    assert len(visitor.table.frame) == 4
    page.click("Judge the kept lines again")
    assert len(visitor.table.frame) == 3
