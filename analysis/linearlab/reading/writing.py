"""DataFrames -> CSV in which no spreadsheet finds a formula, and in which numbers stay numbers."""

import codecs
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.frames import text_cells

_FORMULA = r"^[\t\r]|^\s*[-=+@]"
_SIGNED_NUMBER = r"^ *[-+][\p{Sc} ]*[\d.,' ]*([eE][-+]?\d+)?[ %\p{Sc}]*$"
_FORMULA_STARTS = np.isin(np.arange(256), list(b"-=+@ \t\r\n\f"))
# Semicolons and tabs are the separators of other locales' spreadsheets.
_QUOTED = '",;\t\r\n'


def csv_of(frame: pd.DataFrame) -> bytes:
    return for_excel(csv_header(frame.columns) + csv_rows(frame))


def csv_header(names: Sequence[object]) -> bytes:
    return bytes(csv_rows(pd.DataFrame([[str(name) for name in names]], dtype="str")))


def csv_rows(frame: pd.DataFrame) -> memoryview:
    """UTF-8 lines. Text is kept as written, but for an apostrophe before any that would be read as a formula.

    Arrow's own writer would put quotes round every text, and so round all the numbers that were read as text.
    """
    *cells, last = (_cells(column) for _, column in frame.items())
    last = pc.binary_join_element_wise(last, "\n", "", null_handling="replace")
    return _characters(pc.binary_join_element_wise(*cells, last, ",", null_handling="replace"))


def for_excel(csv: bytes) -> bytes:
    """Excel reads UTF-8 as such only after a byte order mark."""
    return csv if csv.isascii() else codecs.BOM_UTF8 + csv


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "fiu":
        return pa.array(column).cast(pa.string())
    if column.dtype.kind == "b":
        return pc.if_else(pa.array(column), "True", "False")
    texts = text_cells(column).combine_chunks()
    if not len(characters := _characters(texts)):
        return texts
    firsts = np.frombuffer(characters, np.uint8).take(_offsets(texts)[:-1] - _offsets(texts)[0], mode="clip")
    if _FORMULA_STARTS[firsts].any() and not _are_numbers(texts):
        is_formula = pc.and_not(*(pc.match_substring_regex(texts, pattern) for pattern in (_FORMULA, _SIGNED_NUMBER)))
        texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
    if any(map(characters.tobytes().__contains__, _QUOTED.encode())):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        texts = pc.if_else(pc.match_substring_regex(texts, f"[{_QUOTED}]"), quoted, texts)
    return texts


def _are_numbers(texts: pa.Array) -> bool:
    """Several times quicker than the patterns, for the columns that most often have a minus sign."""
    try:
        return bool(pc.all(pc.is_finite(texts.cast(pa.float64())), min_count=0).as_py())
    except pa.ArrowInvalid:
        return False


def _offsets(texts: pa.Array) -> np.ndarray:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def _characters(texts: pa.Array) -> memoryview:
    """All the texts, end to end."""
    if not len(texts):
        return memoryview(b"")
    offsets = _offsets(texts)
    return memoryview(texts.buffers()[2])[offsets[0] : offsets[-1]]
