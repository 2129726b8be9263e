"""Finds totals, subtotals, means and the like among the rows. A word only names a candidate; arithmetic decides."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.reading.blocks import CellBlock
from linearlab.reading.cells import distinct, matches, plain
from linearlab.reading.clock import HOURS, time_readings
from linearlab.reading.numerals import decimal_mark, decimals, number_readings

_TOTAL = r"total(?:s|e|es)?\b|totaal|gesamt|summ[ea]\b|razem|toplam|итог|всего|合计|总计|小计|合計|小計|総計|합계|소계"
_Statistic = Callable[[np.ndarray], float]
# The words for a row -> what its figures may be. The first are those of a total.
_STATISTICS: dict[str, tuple[_Statistic, ...]] = {
    f".*({_TOTAL}).*|sum|suma|somme|soma|all|overall": (np.sum,),
    "(.+ )?(mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|среднее|平均.?)( .+)?|media": (np.mean,),
    r"s\.?d|st(d|andard)?\.? ?dev.*|std|standardabw.*": (lambda x: x.std(ddof=1), np.std),
    r"s\.?e|sem|st(d|andard)\.? ?err.*": (lambda x: x.std(ddof=1) / np.sqrt(len(x)),),
    "var|variance": (lambda x: x.var(ddof=1), np.var),
    "median": (np.median,),
    "min|minimum": (np.min,),
    "max|maximum": (np.max,),
    "n|count": (len,),
    "cv|range|iqr": (),
}
_WORDS = [re.compile(rf"\W*({words})\W*", re.I) for words in _STATISTICS]
_ANY_WORD = rf"(?is)[^\pL\pN]*({'|'.join(_STATISTICS)})[^\pL\pN]*"
_LAST_ROWS = 15
# A word that fails this many times more than it passes is tried no more.
_MOST_FAILURES = 20
_MOST_COLUMNS, _FEW_COLUMNS = 60, 8


class _Candidate(NamedTuple):
    position: int
    # The column and the text that name the row, and that word's place in `_STATISTICS`. An unnamed row has no word.
    column: int
    text: str
    word: int | None

    @property
    def name(self) -> tuple[int, str]:
        return self.column, self.text


def may_have_summaries(block: CellBlock, figure_columns: Collection[int], is_last: bool) -> bool:
    """A quick look: for the word of a total anywhere, and at the end for any such word or a row that towers."""
    if not (figure_columns and len(block.lines)):
        return False
    if any(map(_mentions_total, block.cells.columns)):
        return True
    if not is_last:
        return False
    texts = {cell for row in block.tail(_LAST_ROWS) for cell in row.cells if not cell[-1:].isdigit()}
    if any(pattern.fullmatch(text) for text in texts for pattern in _WORDS):
        return True
    end = block.cells.slice(max(len(block.lines) - 4 * _LAST_ROWS, 0))
    return _towers(end, figure_columns, [len(end) - 1], 1 if len(end) == len(block.lines) else 1.2)


def _towers(cells: pa.Table, figure_columns: Collection[int], rows: list[int], factor: float) -> bool:
    """Whether one of these rows is that many times larger than all the others, in a third of its figures."""
    sizes = np.abs([_numbers(cells[column])[0] for column in sorted(figure_columns)[:_MOST_COLUMNS]])
    towers = sizes[:, rows] > factor * np.fmax.reduce(np.delete(sizes, rows, 1), axis=1, initial=0, keepdims=True)
    return bool(np.any(3 * towers.sum(axis=0) >= np.isfinite(sizes[:, rows]).sum(axis=0).clip(1)))


def columns_to_check(block: CellBlock, figure_columns: Collection[int], is_last: bool) -> list[int]:
    """The few columns to hold for a check of all a long file's rows; none, unless this part of it shows a summary."""
    candidates, size = _candidates(block, figure_columns), len(block.lines)
    totals = [each.position for each in candidates if each.word == 0] + [size - 1] * is_last
    if not (any(map(len, summary_rows(block, figure_columns))) or _towers(block.cells, figure_columns, totals, 1.2)):
        return []
    words = {each.column for each in candidates if each.word is not None}
    return sorted({0, *words, *sorted(figure_columns)[-_FEW_COLUMNS:]})


def _mentions_total(cells: pa.ChunkedArray) -> bool:
    """Searches a column's bytes as one text, and passes over those with no letter."""
    for chunk in cells.chunks:
        if (text := chunk.buffers()[2]) and np.frombuffer(text, np.uint8).max(initial=0) > ord("9"):
            ends = pa.py_buffer(np.array([0, len(text)], np.int64))
            if pc.match_substring_regex(
                pa.Array.from_buffers(pa.large_string(), 1, [None, ends, text]),
                _TOTAL.replace(r"\b", ""),
                ignore_case=True,
            )[0].as_py():
                return True
    return False


def summary_rows(block: CellBlock, figure_columns: Collection[int]) -> tuple[np.ndarray, np.ndarray]:
    """Of all a table's rows, the positions of those that sum up others, and of last rows that only claim to."""
    size, candidates = len(block.lines), _candidates(block, figure_columns)
    uses = Counter(candidate.name for candidate in candidates)
    # The rows whose word no other row has, and those with an empty label.
    named = {each.position: each for each in candidates if each.word is not None and uses[each.name] == 1}
    unlabelled = {each.position for each in candidates if each.word is None and each.column >= 0}

    def is_set_apart(candidate: _Candidate) -> bool:
        at = candidate.position
        return at in unlabelled or candidate.column in figure_columns or at - 1 in named or at + 1 in named

    readings = [_numbers(block.cells[column]) for column in sorted(figure_columns)[:_MOST_COLUMNS]]
    proved = _proved(readings, candidates, is_set_apart)
    if not proved and size > 3:  # Totals can also head their rows, which is the same thing upside down.
        heads = {
            each._replace(position=size - 1 - each.position): each
            for each in reversed(candidates)
            if each.word == 0 and (each.position in unlabelled or (each.position == 0 and 0 in named))
        }
        flipped = [[values[::-1] for values in each] for each in readings]
        proved = [heads[each] for each in _proved(flipped, list(heads), lambda _: False)]
    passed, is_summary = Counter(candidate.name for candidate in proved), np.zeros(size, bool)
    # A name that fails in as many rows as it passes in is an ordinary label, and passed by luck.
    is_summary[[each.position for each in proved if 2 * passed[each.name] > uses[each.name]]] = True

    # In the closing run of such rows, one that is proved vouches for the statistics below it.
    run = size
    while run > max(size - _LAST_ROWS, 1) and (run - 1 in named or is_summary[run - 1]):
        run -= 1
    # Subtotals come in numbers, so one alone among the rows must also have an empty cell.
    if (
        is_summary.sum() == 1
        and 0 < (lone := int(is_summary.argmax())) < run
        and all(block.rows(np.array([lone]))[0].cells)
    ):
        is_summary[lone] = False
    closing = [each for at, each in named.items() if at >= run]
    is_summary[[each.position for each in closing if each.word and is_summary[run : each.position].any()]] = True
    # SD and Max are also a country and a name, so those are asked about only where they stand in place of a label.
    claims = [
        each.position
        for each in closing
        if each.word in (0, 1) or each.position in unlabelled or each.column in figure_columns
    ]
    claims += [each.position for each in proved if each.position == size - 1 and each.word == 0]
    return np.flatnonzero(is_summary), np.array(sorted({at for at in claims if not is_summary[at]}), int)


def _proved(
    readings: list[list[np.ndarray]], candidates: list[_Candidate], is_set_apart: Callable[[_Candidate], bool]
) -> list[_Candidate]:
    """Those that sum up the rows since the last summary of some level, or since the top."""
    size, proved, failures = len(readings[0][0]), [], Counter[tuple]()
    is_summary = np.zeros(size, bool)
    # Level -> where the rows begin that no summary of that level has covered yet.
    starts: dict[int, int] = {}
    last_start = 0

    def covers(candidate: _Candidate, rows: slice) -> bool:
        kept = ~is_summary[rows]
        figures = [[(values[rows][kept], values[candidate.position]) for values in each] for each in readings]
        return bool(kept.any()) and _sums_up(candidate.word, figures, is_set_apart(candidate))

    for candidate in candidates:
        at, kind = candidate.position, (candidate.column, candidate.word)
        if at < size - _LAST_ROWS and failures[kind] > _MOST_FAILURES:
            continue
        tried = sorted({0, *starts.values(), *[last_start] * bool(at and is_summary[at - 1])}, reverse=True)
        if (start := next((start for start in tried if covers(candidate, slice(start, at))), None)) is None:
            failures[kind] += 1
            continue
        proved.append(candidate)
        failures[kind] -= 1
        if not is_summary[at]:
            level = 1 + max((level for level, begun in starts.items() if begun > start), default=0)
            starts |= dict.fromkeys(range(1, level + 1), at + 1)
            is_summary[at], last_start = True, start
    return proved


def _candidates(block: CellBlock, figure_columns: Collection[int]) -> list[_Candidate]:
    """In order: rows with such a word in any column, rows with an empty label, and the last row."""
    found = [_Candidate(len(block.lines) - 1, -1, "", None)]
    for column, cells in enumerate(block.cells.columns):
        if column in figure_columns and decimals(cells, ".") is not None:
            continue
        texts, codes = distinct(cells)
        names = {}
        for code in np.flatnonzero(matches(texts, _ANY_WORD)):
            text = texts[code].as_py()
            names[code] = text, next((word for word, pattern in enumerate(_WORDS) if pattern.fullmatch(text)), 0)
        found += [_Candidate(int(at), column, *names[codes[at]]) for at in np.flatnonzero(np.isin(codes, list(names)))]
        if column not in figure_columns and cells.null_count < len(cells) / 2:
            found += [_Candidate(int(at), column, "", None) for at in np.flatnonzero(cells.is_null().to_numpy())]
    return sorted(found, key=lambda candidate: candidate.position)


def _numbers(cells: pa.ChunkedArray) -> list[np.ndarray]:
    """The column as numbers; twice, if its decimal mark is in doubt."""
    for mark in ".,":
        values = decimals(cells, mark)
        if values is not None and (not np.any(values % 1 > 0) or decimal_mark(cells[:200].combine_chunks()) == mark):
            return [values]
    texts, codes = distinct(cells)
    texts = plain(texts)
    readings = time_readings(texts, HOURS)[0] if matches(texts, r"\d+:[\d:]+").any() else number_readings(texts)
    return [readings.under(mark)[codes] for mark in (".," if readings.doubtful.any() else ".")]


def _sums_up(word: int | None, columns: list[list[tuple[np.ndarray, float]]], is_set_apart: bool) -> bool:
    """Whether a row's figures are the word's statistic of some rows, by more than luck would explain."""
    columns = [column for column in columns if np.isfinite(column[0][1])]

    def chances(statistics: Collection[_Statistic]) -> list[float]:
        tried = ([_chance(statistic, *reading) for statistic in statistics for reading in each] for each in columns)
        return [min(each) for each in tried if min(each, default=np.inf) <= 1]

    statistics = list(_STATISTICS.values())[word or 0]
    if not (matched := chances(statistics) or chances([len] * (word == 0))):
        return False
    chance, rows = math.prod(matched), len(columns[0][0][0])
    if word is None:
        return len(matched) == len(columns) and rows > 1 and chance <= 1e-4
    # A total has means for its rates, and may count its rows.
    agreeing = len(chances((np.sum, np.mean, len))) if word == 0 else len(matched)
    if word == 0 and rows == 1:
        return len(matched) == len(columns)
    # Any row may hold the greatest or the middle value, but few hold a sum.
    allowed = 0.15 if word == 0 else 0.002 if statistics[0] in (np.min, np.max, np.median, len) else 0.02
    allowed *= 1 if agreeing == len(columns) else 0.2 if 2 * agreeing >= len(columns) else 0.02
    return chance <= allowed * (10 if is_set_apart else 1)


@np.errstate(all="ignore")
def _chance(statistic: _Statistic, values: np.ndarray, figure: float) -> float:
    """Roughly how often an ordinary row would match as closely; infinite if this one does not."""
    values = values[np.isfinite(values)]
    if len(values) < (1 if statistic is np.sum else 2):
        return np.inf
    digit = next(
        (10.0**-places for places in range(13) if abs(round(figure, places) - figure) < 1e-14 * abs(figure)), 0.0
    )
    # A total of unrounded figures strays from the total of the rounded ones.
    slack = min(digit * (1 + len(values) ** 0.5) / 2, abs(figure) / 200) if statistic is np.sum else digit / 2
    gap = abs(statistic(values) - figure)
    if not gap <= slack + 1e-9 * abs(figure):
        return np.inf
    spread = max(values.max(), figure) - min(values.min(), figure)
    return float(min(max(np.mean(values == figure), max(digit, 2 * gap) / spread if spread else 1), 1))
