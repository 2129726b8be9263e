"""Text -> numbers, as spreadsheets and locales write them. Arrow's parser rounds correctly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.tables.cells import Readings, matches, parts

_CURRENCY = (
    r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|Rs\.?|kr\.?|zł|Kč|元|円"
)
_AMOUNT = (
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(]?) ?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*[\d.])?(?:[eE][-+]?\d+)?)(?P<close>\)?)"
    rf"(?P<after> ?(?:%|{_CURRENCY}|[\pL°][\pL/^23]{{0,11}}))?(?P<end>[-)]?)"
)
_EXPONENT = r"([eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(( \d{3})+|('\d{3})+|%s)"
_DIGITS = {
    # The second kind of comma grouping is India's: 12,34,567.
    ".": rf"(\d+\.?\d*|\.\d+){_EXPONENT}|" + _GROUPED % r"(,\d{3})+|(,\d\d)+,\d{3}" + r"(\.\d*)?",
    ",": rf"(\d+(,\d+)?|,\d+){_EXPONENT}|" + _GROUPED % r"(\.\d{3})+" + r"(,\d+)?",
}
# One such cell settles the decimal mark: it cannot be a thousands mark there.
_DECISIVE = r"-?(\d*{0}(\d\d?|\d{{4,}})|(0|\d{{4,}})?{0}\d{{3}})([eE][-+]?\d+)?"
_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_LONG_ID_DIGITS = 16


def plain_numbers(cells: pa.ChunkedArray, sample: pa.Array) -> tuple[np.ndarray, str] | None:
    """The quick way, for bare numbers that leave no doubt: their values and decimal mark ("" for whole numbers)."""
    mark = next((mark for mark in ".," if matches(sample, _DECISIVE.format(f"[{mark}]")).any()), "")
    try:
        if mark:
            values = pc.cast(_marks_swapped(cells) if mark == "," else cells, pa.float64()).to_numpy()
            return None if np.isinf(values).any() else (values, mark)
        pc.cast(sample, pa.int64())
        values = pc.cast(cells, pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    is_long = (pc.max(pc.binary_length(cells)).as_py() or 0) >= _LONG_ID_DIGITS
    return None if is_long or pc.any(padded).as_py() else (values, "")


def _marks_swapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Works on the bytes, which is several times quicker than replacing cell by cell."""

    def swapped(chunk: pa.Array) -> pa.Array:
        validity, offsets, text = chunk.buffers()
        buffers = [validity, offsets, pa.py_buffer(text.to_pybytes().translate(_SWAP_MARKS))]
        return pa.Array.from_buffers(chunk.type, len(chunk), buffers, offset=chunk.offset)

    return pa.chunked_array([swapped(chunk) for chunk in cells.chunks if len(chunk)], cells.type)


def number_readings(texts: pa.Array) -> Readings:
    """Each text read with a decimal point and with a decimal comma. 12% is 0.12, as in a spreadsheet."""
    part = parts(texts, _AMOUNT)
    opened = matches(part["open"], r"\(") | matches(part["inner"], r"\(")
    closed = matches(part["close"], r"\)") | matches(part["end"], r"\)")
    minuses = sum(matches(part[name], "-").astype(int) for name in ("sign", "inner", "end")) + opened
    sign = np.where((opened == closed) & (minuses <= 1), 1.0 - 2 * minuses, np.nan)
    is_percent = matches(part["after"], " ?%")
    values = {}
    for mark, grouping in ((".", ","), (",", ".")):
        digits = pc.if_else(matches(part["digits"], _DIGITS[mark]), part["digits"], None)
        digits = pc.replace_substring(pc.replace_substring_regex(digits, f"[{grouping}' ]", ""), ",", ".")
        # Moving the point in the text keeps 0.07 exact, where 7 / 100 need not be.
        shifted = is_percent & ~matches(digits, ".*[eE].*")
        digits = pc.if_else(shifted, pc.binary_join_element_wise(digits, "e-2", ""), digits)
        number = sign * pc.cast(digits, pa.float64()).to_numpy(zero_copy_only=False)
        number[is_percent & ~shifted] /= 100
        values[mark] = np.where(np.isfinite(number), number, np.nan)
    return Readings(values, pc.binary_join_element_wise(part["before"], part["after"], ""))


def is_currency(unit: str) -> bool:
    return bool(matches(pa.array([unit]), _CURRENCY)[0])


def are_codes(texts: pa.Array) -> bool:
    """Whole numbers that only name things: with leading zeros, or all too long to be amounts."""
    if not matches(texts, r"\+?\d+").all():
        return False
    lengths = pc.binary_length(texts).to_numpy()
    return bool(matches(texts, r"0\d+").any() or lengths.min() + 1 >= _LONG_ID_DIGITS <= lengths.max())
