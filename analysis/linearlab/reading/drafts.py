"""Reads one column of text as numbers or dates, if its cells bear that out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import quoted
from linearlab.reading.cells import Readings, as_strings, distinct, is_missing, is_word_for_missing, matches, plain
from linearlab.reading.clock import HOURS, MINUTES, are_times, time_readings
from linearlab.reading.codes import are_codes, doubt_of_dates, doubt_of_lists, doubt_of_numbers, doubt_of_times
from linearlab.reading.dates import date_readings, plain_dates
from linearlab.reading.labels import as_written
from linearlab.reading.numerals import is_currency, number_readings, plain_numbers
from linearlab.reading.preparation import ColumnType, Preparation, Style
from linearlab.reading.typed_column import NO_CELLS, Question, TypedColumn

SAMPLE_STRETCH = 100
# Up to this many different whole numbers, with words among them, are a scale such as 0, 1, 2, 3+.
_SCALE_POINTS = 12


@dataclass(frozen=True)
class Draft:
    """A number or date column, read once for each different text, whose convention is yet to be settled."""

    kind: ColumnType
    texts: pa.Array
    codes: np.ndarray
    readings: Readings
    strays: np.ndarray
    unit: str
    # -1 for a text such as <0.5, 1 for >90 or 90+, and otherwise 0.
    sides: np.ndarray

    @cached_property
    def style(self) -> Style:
        proven = self.readings.proven
        return Style(convention=proven[0] if len(proven) == 1 else "", unit=self.unit)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.texts))

    def cells(self, chosen: np.ndarray) -> pd.Series:
        rows = np.flatnonzero(chosen[self.codes])
        return as_strings(self.texts.take(self.codes[rows])).set_axis(rows)


def words_of(texts: pa.Array) -> tuple[str, ...]:
    return tuple(sorted({text.strip() for text in texts.drop_null().to_pylist()} - {""}))


def figures_in(
    name: str, cells: pa.ChunkedArray, wanted: ColumnType | None, told: Preparation, expects_commas: bool | None
) -> TypedColumn | Draft | None:
    """The column as numbers or dates, or as a question if it may be either those or labels. None for labels.

    `expects_commas` says whether a decimal comma is usual in such a file, or is None if the file is known to have one.
    """
    sample = _sample(cells)
    found = _plain(cells, sample, wanted) or _formatted(cells, sample, wanted, told.styles.get(name), told)
    if wanted or found is None:
        return found
    doubt = doubt_of_numbers(cells, sample) if found.kind == "number" and not found.style.unit else ""
    if expects_commas is not None and found.kind == "number":
        doubt = doubt_of_lists(cells, sample, expects_commas) or doubt
    if isinstance(found, Draft) and not doubt:
        doubt = _doubt_of_words(found)
        if found.unit in (HOURS, MINUTES) and not doubt:
            doubt = doubt_of_times(name, plain(found.texts.filter(found.readings.readable)))
        if found.kind == "date" and not (doubt or told.date_order):
            doubt = doubt_of_dates(name, plain(found.texts.filter(found.readings.readable)))
    if not doubt:
        return found
    labels = as_written(pc.utf8_trim_whitespace(cells))
    return TypedColumn("label", labels, question=Question(f"{found.kind}s_or_labels", doubt, NO_CELLS))


def _doubt_of_words(draft: Draft) -> str:
    """Words among figures count as missing only if they are few, and do not look like codes among other codes."""
    strays, words = draft.counts[draft.strays].sum(), draft.texts.filter(draft.strays)
    filled = draft.counts[draft.strays | draft.readings.readable].sum()
    is_like_codes = draft.kind == "number" and matches(words, r"[A-Z]\d[\d.]*").sum() > 1
    is_like_codes |= bool(matches(words, "<.*").any())  # <LOD is a low value, and not a missing one.
    if strays <= max(filled / 10, 1 + (filled > 9)) and not is_like_codes:
        return ""
    return f"{strays:,} of its {filled:,} cells are not {draft.kind}s, such as {quoted(words[:3].to_pylist())}"


def blanked_where(cells: pa.ChunkedArray, is_blank: Callable[[pa.ChunkedArray], pa.ChunkedArray]) -> pa.ChunkedArray:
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
    cells: pa.ChunkedArray, sample: pa.Array, wanted: ColumnType | None, learned: Style | None, told: Preparation
) -> TypedColumn | Draft | None:
    kind = wanted or _likely_kind(plain(sample))
    if kind is None:
        return None
    cleaned = blanked_where(cells, is_word_for_missing)
    # Several words with no number among them, such as None and Unknown, are labels.
    is_empty = cleaned.null_count == len(cleaned) and len(sample) == 1
    sample = _sample(cleaned)
    if (len(sample) or is_empty) and (column := _plain(cleaned, sample, wanted)) is not None:
        return replace(column, missing_words=words_of(pc.unique(cells.filter(cleaned.is_null()))))
    if not wanted and are_codes(cleaned):
        return None
    draft = read_distinct(cells, kind, bool(wanted), learned, told)
    return draft if wanted or _is_convincing(draft) else None


def read_distinct(
    cells: pa.ChunkedArray, kind: ColumnType, forced: bool, learned: Style | None, told: Preparation
) -> Draft:
    written, codes = distinct(cells)
    texts, sides, unit = plain(written), np.zeros(len(written), int), learned.unit if learned else ""
    is_absent = is_missing(texts)
    if kind == "number" and (
        unit in (HOURS, MINUTES) or (learned is None and are_times(texts.filter(~is_absent)[:300]))
    ):
        readings, unit = time_readings(texts, unit)
        if learned:  # A bare number is in the unit that was learned.
            bare = number_readings(pc.if_else(matches(texts, r"\d+(\.\d+)?"), texts, "")).under(".")
            readings = Readings(dict.fromkeys(".,", np.fmax(readings.under(""), bare)))
        return Draft(kind, written, codes, readings, ~readings.readable & ~is_absent, unit, sides)
    if kind == "date":
        readings = date_readings(texts, forced, told.last_year)
    else:
        figures, sides = _uncensored(texts)
        readings = number_readings(figures)
    unit, readable = _with_unit(readings, np.bincount(codes, minlength=len(texts)), learned)
    return Draft(kind, written, codes, readings, ~readable & ~is_absent, unit, sides)


def _uncensored(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each text without a mark of being below (-1) or above (1) its figure, and which that was."""
    if not (is_marked := matches(texts, r"[<>≤≥].*|.*\+.*")).any():
        return texts, is_marked.astype(int)
    sides = matches(texts, r"[>≥].*|[^-+]*\d ?\+( ?\pL+)?").astype(int) - matches(texts, "[<≤].*")
    bare = pc.replace_substring_regex(pc.replace_substring_regex(texts, "^[<>≤≥]=? ?", ""), r"(\d) ?\+", r"\1")
    return pc.if_else(sides != 0, bare, texts), sides


def _likely_kind(sample: pa.Array) -> ColumnType | None:
    sample = sample.filter(~is_missing(sample))
    if len(sample) and not matches(sample, r"(?s).*\d.*").any():
        return None
    if len(sample) and are_times(sample):
        return "number"
    numbers, dates = number_readings(_uncensored(sample)[0]).readable.sum(), date_readings(sample, False).readable.sum()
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
    is_bare, has_unit = (
        np.array([_singular(name) == _singular(wanted) for name in units])[codes] for wanted in ("", unit)
    )
    return unit, readable & (has_unit | (is_bare & bare_fits))


def _singular(unit: str) -> str:
    """1 day is in the unit of 2 days, but 1 m is not in that of 2 ms."""
    return unit.lower().removesuffix("s") if len(unit) > 3 or unit in ("hrs", "yrs", "lbs", "wks", "Day") else unit


def _is_convincing(draft: Draft) -> bool:
    """Whether these are numbers or dates, perhaps with stray words, and not labels that have digits in them."""
    readable, counts = draft.readings.readable & ~draft.strays & (draft.sides == 0), draft.counts
    censored = counts[draft.readings.readable & (draft.sides != 0)].sum()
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
    odd_cells = stray_cells + censored
    if (
        not odd_cells
        or different > _SCALE_POINTS
        or (cells >= 10 and not censored and stray_cells <= max(1, cells / 50))
    ):
        return True
    is_scale = (draft.readings.under("")[readable] % 1 == 0).all() and different < 0.7 * cells
    return bool(stray_cells < 2 * (cells + censored) and different > (stray_cells >= cells / 2) * 2 and not is_scale)
