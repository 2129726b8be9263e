"""Texts that look like numbers or dates, but may be codes that typing would change or merge."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.cells import matches

LONG_ID_DIGITS = 16
NAMED_AS_DATE = re.compile(r"(?i)(\b|_)(date|datum|fecha|day|time|timestamp|when|at|dob)(\b|_)|日期|[a-z](?-i:Date)")
# With more different values than this, most of them seen once, a column is a measurement.
_MANY_VALUES = 200
_MANY_DATES = 12
_MOST_ANSWERS = 30
_LIST = r"[1-9]\d?(,[1-9]\d?)*"
_NAMED_AS_TIME = re.compile(r"(?i)time|dur|hour|min|pace|start|end|zeit|dauer|hora|heure")


def are_codes(texts: pa.Array | pa.ChunkedArray) -> bool:
    """Whole numbers that only name things: some have leading zeros, or are too long for a float to keep apart."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        return False
    return has_leading_zeros(texts) or pc.max(pc.binary_length(texts)).as_py() >= LONG_ID_DIGITS


def has_leading_zeros(texts: pa.Array | pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.and_(pc.starts_with(texts, "0"), pc.greater(pc.binary_length(texts), 1))).as_py())


def is_unevenly_padded(cells: pa.ChunkedArray, mark: str) -> bool:
    """Whether decimals such as 4.10 stand among others with fewer or more places. Only then can two be equal."""
    at = pc.find_substring(cells, mark)
    places = pc.if_else(pc.greater(at, 0), pc.subtract(pc.binary_length(cells), at), None)
    ends = pc.min_max(places).as_py()
    return ends["min"] != ends["max"] and bool(pc.any(pc.and_(pc.ends_with(cells, "0"), pc.greater(places, 2))).as_py())


def doubt_of_numbers(cells: pa.ChunkedArray, sample: pa.Array) -> str:
    """Why a column of numbers may hold codes; empty if nothing suggests it."""
    if matches(sample, r"\d*").all() or matches(sample, r"-.*\d.*").any():
        return ""
    if len(padded := sample.filter(matches(sample, r"0\d+\.\d+"))):
        return f"'{padded[0]}' has a leading zero, as a code may"
    if len(powers := sample.filter(matches(sample, r"\d+E\d+"))):
        return f"'{powers[0]}' could be a power of ten or a code"
    if not (matches(sample, r"\d+\.\d+").any() and is_unevenly_padded(cells, ".")):
        return ""
    texts = pc.unique(cells).drop_null()
    if len(texts) > max(_MANY_VALUES, len(cells) / 2) or matches(texts, r"-.*\d.*").any():
        return ""
    texts = texts.filter(matches(texts, r"\d+\.\d+"))
    values = texts.cast(pa.float64()).to_numpy()
    order = np.argsort(values, kind="stable")
    same = np.flatnonzero(np.diff(values[order]) == 0)
    return (
        f"'{texts[order[same[0]]]}' and '{texts[order[same[0] + 1]]}' are one number, but two codes"
        if len(same)
        else ""
    )


def doubt_of_lists(cells: pa.ChunkedArray, sample: pa.Array, expects_commas: bool) -> str:
    """Whether 1,2 may be two ticked answers. Where a decimal comma is usual, they must also rise and recur."""
    if not (matches(sample, _LIST).all() and matches(sample, ".*,.*").any()):
        return ""
    texts = pc.unique(cells).drop_null()
    if len(texts) > _MANY_VALUES or not matches(texts, _LIST).all():
        return ""
    answers = [[int(part) for part in text.split(",")] for text in texts.to_pylist()]
    lists = [parts for parts in answers if len(parts) > 1]
    seconds, firsts = {parts[1] for parts in lists}, {parts[0] for parts in answers}
    are_lists = seconds != {5} and all(len(set(parts)) == len(parts) and max(parts) <= _MOST_ANSWERS for parts in lists)
    if expects_commas:
        are_lists &= all(parts == sorted(parts) for parts in lists) and 2 * len(seconds & firsts) > len(seconds)
    if not (are_lists or max(map(len, lists)) > 2):
        return ""
    longest = max(lists, key=len)
    return f"'{','.join(map(str, longest))}' could be a decimal or a list of answers"


def doubt_of_times(name: str, texts: pa.Array) -> str:
    """A few pairs such as 60:40, 21:19 or 1:20 may be shares, scores or dilutions."""
    is_round_hour = matches(texts, r"([2-9]|1\d|2[0-3]):\d[05]")
    if len(texts) > _MANY_DATES or _NAMED_AS_TIME.search(name) or is_round_hour.all():
        return ""
    return f"'{texts[0]}' could be a time or a ratio" if matches(texts, r"[1-9]\d*:\d\d").all() else ""


def doubt_of_dates(name: str, texts: pa.Array) -> str:
    """The same for dates. `texts` are the different ones that can be read so."""
    is_short = matches(texts, r"\d\d?[-.]\d\d?[-.]\d\d")
    if len(texts) > _MANY_DATES or not is_short.all() or NAMED_AS_DATE.search(name):
        return ""
    return f"'{texts[0]}' could be a date or a code"
