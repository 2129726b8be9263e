"""Text -> numbers, as spreadsheets and locales write them. Arrow's parser rounds correctly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.cells import Readings, distinct, matches, parts
from linearlab.reading.codes import LONG_ID_DIGITS, has_leading_zeros

_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|Rs\.?|kr\.?|zł|Kč|元|円"
)
_FIGURE = r"[.,]?\d(?:[\d.,' ]*[\d.])?(?:[eE][-+]?\d+)?"
# What may stand round a figure, here written 0.
_FRAME = (
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?) ?0(?P<close>\)?)"
    rf"(?P<after> ?(?:%|{_CURRENCY}|[\pL°][\pL/]{{0,11}}|[\pL/]*m\^?[23]))?(?P<end>[-)]?)"
)
_EXPONENT = r"([eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(( \d{3})+|('\d{3})+|%s)"
_DIGITS = {
    # The second kind of comma grouping is India's: 12,34,567. e-2 stands for a percent sign.
    ".": rf"(\d+\.?\d*|\.\d+){_EXPONENT}|" + _GROUPED % r"(,\d{3})+|(,\d\d)+,\d{3}" + r"(\.\d*)?(e-2)?",
    ",": rf"(\d+(,\d+)?|,\d+){_EXPONENT}|" + _GROUPED % r"(\.\d{3})+" + r"(,\d+)?(e-2)?",
}
# One such cell settles the decimal mark: it cannot be a thousands mark there.
_DECISIVE = r"-?(\d*{0}(\d\d?|\d{{4,}})|(0|\d{{4,}})?{0}\d{{3}})([eE][-+]?\d+)?"
_SWAP_MARKS = bytes.maketrans(b",.", b".,")


def plain_numbers(cells: pa.ChunkedArray, sample: pa.Array) -> tuple[np.ndarray, str | None] | None:
    """The quick way, for bare numbers: their values and decimal mark.

    The mark is "" for whole numbers. It is None if the sample, all like 1.234, does not prove the point assumed.
    """
    if (mark := decimal_mark(sample)) or matches(sample, r"-?\d+\.\d+").any():
        values = decimals(cells, mark or ".")
        return None if values is None else (values, mark)
    try:
        pc.cast(sample, pa.int64())
        values = pc.cast(cells, pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    is_long = (pc.max(pc.binary_length(cells)).as_py() or 0) >= LONG_ID_DIGITS
    return None if is_long or has_leading_zeros(cells) else (values, "")


def decimal_mark(texts: pa.Array) -> str | None:
    return next((mark for mark in ".," if matches(texts, _DECISIVE.format(f"[{mark}]")).any()), None)


def decimals(cells: pa.ChunkedArray, mark: str) -> np.ndarray | None:
    """None unless each cell is empty, or a bare and finite number with this mark."""
    try:
        values = pc.cast(_marks_swapped(cells) if mark == "," else cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def _marks_swapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Works on the bytes, which is several times quicker than replacing cell by cell."""

    def swapped(chunk: pa.Array) -> pa.Array:
        validity, offsets, text = chunk.buffers()
        buffers = [validity, offsets, pa.py_buffer(text.to_pybytes().translate(_SWAP_MARKS))]
        return pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset)

    return pa.chunked_array([swapped(chunk) for chunk in cells.chunks if len(chunk)], cells.type)


def number_readings(texts: pa.Array) -> Readings:
    """Each text read with a decimal point and with a decimal comma. 12% is 0.12, as in a spreadsheet."""
    if matches(texts, r"(-?[\d.,]+)?").all():
        signs = np.where(pc.starts_with(texts, "-").to_numpy(zero_copy_only=False), -1.0, 1.0)
        return Readings({mark: signs * _values(pc.ascii_ltrim(texts, "-"), mark) for mark in ".,"})
    texts = pc.replace_substring_regex(texts, r"^(Rs|kr)\.", r"\1")
    figures = parts(texts, rf"(?s)\D*?(?P<figure>{_FIGURE}).*")["figure"]
    # A column has many figures but few frames, so each frame is worked out once.
    frames, codes = distinct(pa.chunked_array([pc.replace_substring_regex(texts, _FIGURE, "0", max_replacements=1)]))
    part = parts(frames, _FRAME)
    opened = matches(part["open"], r"\(") | matches(part["inner"], r"\(")
    closed = matches(part["close"], r"\)") | matches(part["end"], r"\)")
    minuses = sum(matches(part[name], "-").astype(int) for name in ("sign", "inner", "end")) + opened
    signs = np.where(matches(frames, _FRAME) & (opened == closed) & (minuses <= 1), 1.0 - 2 * minuses, np.nan)
    if (is_percent := matches(part["after"], " ?%")[codes]).any():
        # Moving the point in the text keeps 0.07 exact, where 7 / 100 need not be.
        figures = pc.if_else(is_percent, pc.binary_join_element_wise(figures, "e-2", ""), figures)
    units = pc.binary_join_element_wise(part["before"], part["after"], "").take(codes)
    return Readings({mark: signs[codes] * _values(figures, mark) for mark in ".,"}, units)


def _values(figures: pa.Array, mark: str) -> np.ndarray:
    digits = pc.if_else(matches(figures, _DIGITS[mark]), figures, None)
    for grouping in " ',.".replace(mark, ""):
        digits = pc.replace_substring(digits, grouping, "")
    values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)


def is_currency(unit: str) -> bool:
    return bool(matches(pa.array([unit]), _CURRENCY)[0])
