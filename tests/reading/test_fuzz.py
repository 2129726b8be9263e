"""Seeded fuzzing: the reader gives a table or an InputError, and what is written properly comes back unchanged."""

import csv
import gzip
import io
from contextlib import suppress

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from linearlab import InputError
from linearlab.preparation import Preparation, column_role, conform, read_table

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)

PIECES = [
    *",;\t| \"'\n\r.-+%$€()#e0\0\ufeff",
    *["1", "12", "1,234", "1.5", "2020", "03/04/2026", "2026-01-31", "9" * 20, "1e999", "٣", "²", "12:30", "Jan"],
    *["NA", "yes", "no", "x", "é", "Total", "Mean", "Source:", "sep=;", " kg", "\n\n"],
]
cells = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)
grids = st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(cells, min_size=n, max_size=n), min_size=1, max_size=7))
options = st.fixed_dictionaries(
    {},
    optional={
        "header": st.integers(0, 2),
        "footer": st.integers(0, 2),
        "ragged": st.sampled_from(["skip", "pad"]),
        "decimal": st.sampled_from(".,"),
    },
)


def written(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode()


def check_outcome(content, **options):
    with suppress(InputError):
        frame = read_table(content, **options).frame
        assert frame.size and frame.columns.is_unique
        assert all(column_role(frame[name]) for name in frame)


@seeded
@given(
    st.lists(st.sampled_from(PIECES), max_size=40).map(lambda pieces: "".join(pieces).encode()) | st.binary(), options
)
def test_any_bytes(content, options):
    check_outcome(content, **options)


@seeded
@given(grids, st.sampled_from(",;\t"), options)
def test_any_grid(rows, separator, options):
    check_outcome(written(rows, separator), **options)


def packed_files():
    frame, book = pd.DataFrame({"x": [1.5, 2.5], "g": ["a", "b"]}), io.BytesIO()
    frame.to_excel(book)
    return [book.getvalue(), frame.to_parquet(), gzip.compress(frame.to_csv().encode(), mtime=0)]


@seeded
@given(st.sampled_from(range(3)).map(packed_files().__getitem__), st.integers(0, 10_000), st.binary(max_size=3))
def test_damaged_files(content, position, damage):
    position %= len(content)
    check_outcome(content[:position] + damage + content[position + len(damage) :])


@seeded
@given(st.lists(cells, max_size=6), st.sampled_from(["number", "date", "label"]))
def test_conforming_keeps_every_row(texts, kind):
    frame, notes = conform(pd.DataFrame({"x": pd.Series(texts, dtype="str")}), {"x": kind}, Preparation())
    assert len(frame["x"]) == len(texts)
    assert all(frame["x"][note.index].isna().all() for note in notes.values())


@seeded
@given(
    st.lists(st.tuples(st.integers(-(10**11), 10**11), st.sampled_from(["a,b", "c;d", 'e"f', "g\nh"])), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "€{}", "{} USD"]),
)
def test_amounts_and_labels_come_back(rows, separator, marks, pattern):
    local = str.maketrans(",.", marks)
    body = [(pattern.format(f"{cents / 100:,.2f}".translate(local)), label) for cents, label in rows]
    frame = read_table(written([("amount", "label"), *body], separator)).frame
    assert frame.to_dict("list") == {"amount": [c / 100 for c, _ in rows], "label": [label for _, label in rows]}
