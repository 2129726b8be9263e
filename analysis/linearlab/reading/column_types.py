"""Decides what each column of text holds, over all its rows, and reads it."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import Finding
from linearlab.reading.cells import Readings, as_strings, distinct, is_missing, is_word_for_missing, matches, plain
from linearlab.reading.dates import date_readings, plain_dates
from linearlab.reading.labels import as_written, read_labels
from linearlab.reading.limits import THREADS
from linearlab.reading.numerals import are_codes, is_currency, number_readings, plain_numbers
from linearlab.reading.preparation import ColumnType, Preparation, Style

SAMPLE_STRETCH = 100
# Up to this many different whole numbers, with words among them, are a scale such as 0, 1, 2, 3+.
_SCALE_POINTS = 12
_NO_CELLS = pd.Series(dtype="str")


@dataclass(frozen=True)
class TypedColumn:
    """`unread` and `doubtful` hold, by row position, the cells that are no number or date, or could be two.

    A column with doubtful cells also keeps its text, as `written`.
    """

    kind: ColumnType
    values: pd.Series
    style: Style = field(default_factory=Style)
    findings: list[Finding] = field(default_factory=list)
    unread: pd.Series = field(default_factory=lambda: _NO_CELLS)
    doubtful: pd.Series = field(default_factory=lambda: _NO_CELLS)
    written: pd.Series | None = None
    missing_words: tuple[str, ...] = ()
    # The declared missing codes that were found among the cells as text, in lower case.
    codes_found: frozenset[str] = frozenset()
    is_assumed: bool = False
    shows_convention: bool = False
    # The cells of a column like 1.234 throughout, to read again if the file turns out to group with points.
    unproven: pa.ChunkedArray | None = None

    def without_last(self) -> Self:
        return replace(self, values=self.values[:-1], written=None if self.written is None else self.written[:-1])


@dataclass(frozen=True)
class _Draft:
    """A number or date column, read once for each different text, whose convention is yet to be settled."""

    kind: ColumnType
    texts: pa.Array
    codes: np.ndarray
    readings: Readings
    strays: np.ndarray
    unit: str

    @cached_property
    def style(self) -> Style:
        proven = self.readings.proven
        return Style(convention=proven[0] if len(proven) == 1 else "", unit=self.unit)

    def cells(self, chosen: np.ndarray) -> pd.Series:
        rows = np.flatnonzero(chosen[self.codes])
        return as_strings(self.texts.take(self.codes[rows])).set_axis(rows)


def read_columns(
    cells: dict[str, pa.ChunkedArray | TypedColumn],
    types: Mapping[str, ColumnType],
    preparation: Preparation,
    trust_point: bool,
) -> dict[str, TypedColumn]:
    """Empties `cells` as it goes, to free their memory.

    A column's own cells settle its decimal mark or date order. Failing that, the option does, then the other
    columns if they agree, then the style learned earlier. With `trust_point`, 1.234 is last of all a decimal.
    """

    blanked: dict[str, frozenset[str]] = {}

    def draft(name: str) -> TypedColumn | _Draft:
        codes = [code.strip().lower() for code in preparation.missing_codes.get(name, ()) if isinstance(code, str)]
        if isinstance(column := cells.pop(name), TypedColumn):
            return column
        if codes:
            written = column
            column = _blanked(written, lambda texts: pc.is_in(pc.utf8_lower(texts), pa.array(codes)))
            blanked[name] = frozenset(word.lower() for word in _words(pc.unique(written.filter(column.is_null()))))
        return _draft(name, column, types.get(name), preparation.styles.get(name))

    names = list(cells)
    with ThreadPoolExecutor(THREADS) as pool:
        drafts = dict(zip(names, pool.map(draft, names), strict=True))
    options: dict[str, str | None] = {"number": preparation.decimal, "date": preparation.date_order}
    shown = {kind: {d.style.convention for d in drafts.values() if d.kind == kind} - {""} for kind in options}

    def settled(name: str, found: TypedColumn | _Draft) -> TypedColumn:
        others = shown.get(found.kind, set())
        likely = "".join(others) if len(others) == 1 else preparation.styles.get(name, Style()).convention
        point_stands = trust_point and "," not in others
        if isinstance(found, TypedColumn) and found.unproven is not None:
            convention = preparation.decimal or likely
            if convention == "," or not (convention or point_stands):
                found = _read_distinct(found.unproven, "number", True, None)
        is_mixed = isinstance(found, _Draft) and len(found.readings.proven) > 1
        given = found.style.convention or options.get(found.kind)
        style = found.style.model_copy(update={"convention": given or ("" if is_mixed else likely)})
        if isinstance(found, TypedColumn):
            return replace(found, style=style, unproven=None)
        return _finished(found, style, point_stands and not is_mixed, not given)

    return {
        name: replace(settled(name, drafts.pop(name)), codes_found=blanked.get(name, frozenset())) for name in names
    }


def _finished(draft: _Draft, style: Style, trust_point: bool, is_assumed: bool) -> TypedColumn:
    doubtful = draft.readings.doubtful & ~draft.strays
    if style.convention != "," and trust_point and draft.kind == "number":
        doubtful &= matches(draft.texts, ".*,.*")
    values = pd.Series(draft.readings.under(style.convention)).mask(draft.strays).to_numpy()
    is_settled = style.convention or not doubtful.any()
    return TypedColumn(
        draft.kind,
        pd.Series(values[draft.codes]),
        style,
        unread=draft.cells(draft.strays),
        doubtful=_NO_CELLS if is_settled else draft.cells(doubtful),
        written=None if is_settled else as_written(draft.texts.take(draft.codes)),
        missing_words=_words(draft.texts.filter(~draft.readings.readable & ~draft.strays)),
        is_assumed=is_assumed and bool(style.convention and doubtful.any()),
        shows_convention=bool(draft.style.convention),
    )


def _words(texts: pa.Array) -> tuple[str, ...]:
    return tuple(sorted({text.strip() for text in texts.drop_null().to_pylist()} - {""}))


def _draft(name: str, cells: pa.ChunkedArray, wanted: ColumnType | None, learned: Style | None) -> TypedColumn | _Draft:
    if wanted == "text":
        return TypedColumn("text", as_written(cells))
    if wanted != "label":
        sample = _sample(cells)
        if (column := _plain(cells, sample, wanted)) is not None:
            return column
        if (draft := _formatted(cells, sample, wanted, learned)) is not None:
            return draft
    return TypedColumn("label", *read_labels(name, cells))


def _blanked(cells: pa.ChunkedArray, is_blank: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.ChunkedArray:
    trimmed = pc.utf8_trim_whitespace(cells)
    return pc.if_else(is_blank(trimmed), None, trimmed)


def _sample(cells: pa.ChunkedArray) -> pa.Array:
    """Different texts from three places. A sample only picks the way to try; every cell is then checked."""
    present = cells.drop_null() if cells.null_count > len(cells) / 2 else cells
    third = SAMPLE_STRETCH
    starts = (0, max(len(present) // 2, third), max(len(present) - third, 2 * third))
    chunks = [chunk for start in starts for chunk in present[start : start + third].chunks]
    sample = pc.unique(pa.chunked_array(chunks, cells.type)).drop_null()
    return sample if len(sample) or present is not cells else pc.unique(cells).drop_null()[: 3 * third]


def decimal_column(values: np.ndarray, mark: str) -> TypedColumn:
    return TypedColumn("number", pd.Series(values, copy=False), Style(convention=mark), shows_convention=bool(mark))


def _plain(cells: pa.ChunkedArray, sample: pa.Array, wanted: ColumnType | None) -> TypedColumn | None:
    if wanted != "date" and (numbers := plain_numbers(cells, sample)):
        values, mark = numbers
        return replace(decimal_column(values, mark or ""), unproven=cells if mark is None else None)
    if wanted != "number" and (dates := plain_dates(cells, sample)) is not None:
        return TypedColumn("date", pd.Series(dates))
    return None


def _formatted(
    cells: pa.ChunkedArray, sample: pa.Array, wanted: ColumnType | None, learned: Style | None
) -> TypedColumn | _Draft | None:
    kind = wanted or _likely_kind(plain(sample))
    if kind is None:
        return None
    cleaned = _blanked(cells, is_word_for_missing)
    # Several words with no number among them, such as None and Unknown, are labels.
    is_empty = cleaned.null_count == len(cleaned) and len(sample) == 1
    sample = _sample(cleaned)
    if (len(sample) or is_empty) and (column := _plain(cleaned, sample, wanted)) is not None:
        return replace(column, missing_words=_words(pc.unique(cells.filter(cleaned.is_null()))))
    if not wanted and are_codes(cleaned):
        return None
    draft = _read_distinct(cells, kind, bool(wanted), learned)
    return draft if wanted or _is_convincing(draft) else None


def _read_distinct(cells: pa.ChunkedArray, kind: ColumnType, forced: bool, learned: Style | None) -> _Draft:
    written, codes = distinct(cells)
    texts = plain(written)
    readings = date_readings(texts, forced) if kind == "date" else number_readings(texts)
    unit, readable = _with_unit(readings, np.bincount(codes, minlength=len(texts)), learned)
    return _Draft(kind, written, codes, readings, ~readable & ~is_missing(texts), unit)


def _likely_kind(sample: pa.Array) -> ColumnType | None:
    sample = sample.filter(~is_missing(sample))
    if len(sample) and not matches(sample, r"(?s).*\d.*").any():
        return None
    numbers, dates = number_readings(sample).readable.sum(), date_readings(sample, False).readable.sum()
    if max(numbers, dates) < len(sample) / 5:
        return None
    return "date" if dates > numbers else "number"


def _with_unit(readings: Readings, counts: np.ndarray, learned: Style | None) -> tuple[str, np.ndarray]:
    """The column's one unit, and the texts that are numbers in it. 3 lb among kilograms is not."""
    readable = readings.readable
    if readings.units is None or not readable.any():
        return "", readable
    names, codes = distinct(pa.chunked_array([pc.utf8_trim_whitespace(readings.units)]))
    units, uses = names.to_pylist(), np.bincount(codes, counts * readable)
    used = [units[i] for i in np.argsort(-uses, kind="stable") if uses[i]]
    unit = learned.unit if learned else used[0]
    # A currency sign is often on some cells only, and does not change what a number means.
    unit = unit or next((name for name in used[:2] if name and is_currency(name)), "")
    bare_fits = (learned is not None or is_currency(unit)) or (readings.under("") == 0)
    is_bare, has_unit = (np.array([name == wanted for name in units])[codes] for wanted in ("", unit))
    return unit, readable & (has_unit | (is_bare & bare_fits))


def _is_convincing(draft: _Draft) -> bool:
    """Whether these are numbers or dates, perhaps with stray words, and not labels that have digits in them."""
    readable, counts = draft.readings.readable & ~draft.strays, np.bincount(draft.codes, minlength=len(draft.texts))
    different, words = readable.sum(), draft.strays.sum()
    cells, stray_cells = counts[readable].sum(), counts[draft.strays].sum()
    if not different or (words > max(3, different / 10) and stray_cells > cells / 4):
        return False
    if draft.kind == "date":
        return bool(stray_cells < cells / 2 or different > _SCALE_POINTS)
    figures = plain(draft.texts.filter(readable))
    if are_codes(figures):
        return False
    if draft.unit.isalpha() and not is_currency(draft.unit):
        # 4G and 12B are labels; 36 months and 71.5kg are amounts.
        is_set_off = matches(figures, r".*[ .,].*").any()
        if not is_set_off and (different <= _SCALE_POINTS or words or draft.unit.isupper()):
            return False
    if not words or different > _SCALE_POINTS or (cells >= 10 and stray_cells <= max(1, cells / 50)):
        return True
    is_scale = (draft.readings.under("")[readable] % 1 == 0).all() and different < 0.7 * cells
    return bool(stray_cells < cells / 2 and not is_scale)
