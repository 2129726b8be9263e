"""The user's choices, and how they carry over to new rows."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from linearlab import InputError
from linearlab.preparation import Preparation, conform, read_table, reread, stream_cells
from linearlab.preparation.steps import likely_missing_codes

FILE = b"""level;weight;day;kind;paid;score
1,5;70 kg;13/01/2026 09:00;a;Yes;1
-200,0;80 kg;14/01/2026 09:00;b;No;2
2,5;90 kg;15/01/2026 09:00;c;Yes;refused
3,5;60 kg;16/01/2026 09:00;a;No;1
4,5;75 kg;17/01/2026 09:00;?;No;2
5,5;75 kg;18/01/2026 09:00;a;No;2
"""
CHOICES = {"missing_codes": {"level": [-200], "kind": ["?"], "score": ["Refused"]}, "pooled": {"kind": ["b", "c"]}}
KINDS = {"level": "number", "weight": "number", "day": "date", "kind": "label", "paid": "label", "score": "number"}


@pytest.fixture(scope="module")
def table():
    return read_table(FILE, **CHOICES)


def test_missing_codes_and_pooling(table):
    np.testing.assert_array_equal(table.frame["level"], [1.5, np.nan, 2.5, 3.5, 4.5, 5.5])
    np.testing.assert_array_equal(table.frame["score"], [1, 2, np.nan, 1, 2, 2])
    assert list(table.frame["kind"].fillna("")) == ["a", "Other (pooled)", "Other (pooled)", "a", "", "a"]


@pytest.mark.parametrize(
    "filters, weights",
    [
        ({"level": {"high": 2.5}}, [70, 90]),
        ({"kind": {"labels": ["A"]}, "weight": {"low": 70}}, [70, 75]),
        ({"day": {"low": "2026-01-14", "high": "2026-01-15"}}, [80, 90]),
    ],
)
def test_filters(table, filters, weights):
    filtered = reread(table, filters=filters)
    assert list(filtered.frame["weight"]) == weights
    assert f"Kept {len(weights)} of 6 rows" in filtered.findings[-1].message
    assert_frame_equal(reread(filtered, filters=None).frame, table.frame)


def test_the_digest_follows_the_bytes_and_the_choices(table):
    others = [read_table(FILE), read_table(FILE.replace(b"5,5", b"5,6"), **CHOICES)]
    assert reread(table).digest == table.digest
    assert len({found.digest for found in [table, *others]}) == 3


@pytest.mark.parametrize(
    "options, message",
    [
        ({"types": {"levle": "label"}}, "Did you mean 'level'"),
        ({"decimals": ","}, "Did you mean 'decimal'"),
        ({"decimal": ";"}, "decimal cannot be ';'"),
        ({"separator": "ab"}, "one punctuation mark"),
        ({"encoding": "morse"}, "no encoding 'morse'"),
        ({"header": 99}, "Line 99"),
        ({"filters": {"level": {"low": 99}}}, "no row where 'level' is at least 99"),
        ({"filters": {"kind": {"low": 1}}}, "'kind' holds labels"),
        ({"pooled": {"level": ["1"]}}, "Only labels"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        read_table(FILE, **options)


def test_the_training_file_conforms_to_itself_after_a_round_trip_through_json(table):
    preparation = Preparation.model_validate_json(table.preparation.model_dump_json())
    for rows in (next(stream_cells(FILE)), read_table(FILE).frame, table.frame):
        frame, notes = conform(rows, KINDS, preparation)
        assert_frame_equal(pd.DataFrame(frame), table.frame, check_dtype=False)
        assert not notes


def test_new_rows_are_read_as_training_was(table):
    new = pd.DataFrame(
        {
            "Level ": ["1,234", "-200", "lots"],
            "weight": ["70", "150 lb", ""],
            "day": ["03/04/2026", "2026-01-01", None],
            "kind": ["B ", "new", "?"],
            "paid": [1, 0, 1],
        },
        index=[9, 9, 2],
    )
    frame, notes = conform(new, {name: KINDS[name] for name in list(KINDS)[:5]}, table.preparation)
    np.testing.assert_array_equal([frame["level"], frame["weight"]], [[1.234, np.nan, np.nan], [70, np.nan, np.nan]])
    assert frame["day"][0] == pd.Timestamp(2026, 4, 3)
    assert list(frame["kind"].fillna("")) == ["Other (pooled)", "new", ""]
    assert list(frame["paid"]) == ["Yes", "No", "Yes"]
    assert {name: note.to_dict() for name, note in notes.items()} == {
        "level": {2: "level: 'lots' is not a number"},
        "weight": {1: "weight: '150 lb' is not a number in kg"},
    }


def test_a_new_cell_in_doubt_gets_a_note_and_no_value():
    frame, notes = conform(pd.DataFrame({"x": ["1,234", "5"]}), {"x": "number"}, Preparation())
    np.testing.assert_array_equal(frame["x"], [np.nan, 5])
    assert "thousands" in notes["x"][0]


def test_a_unit_that_training_lacked_gets_a_note():
    frame, notes = conform(pd.DataFrame({"x": ["12%", "13%", "5"]}), {"x": "number"}, Preparation())
    assert list(notes["x"].index) == [0, 1] and frame["x"][2] == 5


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="needs the column 'age'"):
        conform(pd.DataFrame({"x": [1]}), {"age": "number"}, Preparation())


@pytest.mark.parametrize(
    "values, expected",
    [
        ([2.6, 900, -200, -200, 1500], [-200]),
        ([20, 35, 80, 999, 999], [999]),
        ([1, 2, 3, 9, 9], [9]),
        ([-1, -1, 1, 30, 300], [-1]),
        ([-1, -1, 0, 1, 1], []),
        ([-1, -1, 1, 1], []),
        ([60, 80, 98, 99, 99], []),
        (["a", "?", "None", "unknown"], ["?", "unknown"]),
    ],
)
def test_suggested_missing_codes(values, expected):
    assert likely_missing_codes(pd.Series(values)) == expected
