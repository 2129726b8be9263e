"""Keeps the rows that are data: not empty rows, repeated headers, notes or summaries. Reports ragged ones."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import Finding, InputError, counted, in_code
from linearlab.reading.blocks import CellBlock, Row, Skipped
from linearlab.reading.header import NO_ROWS, FileLayout
from linearlab.reading.preparation import Preparation
from linearlab.reading.shapes import shape_of
from linearlab.reading.summary_rows import columns_to_check, may_have_summaries, summary_rows

POSSIBLE_SUMMARY = "possible_summary"
MOST_LISTED = 1000
_TAIL_ROWS = 60
# After this many blocks with the word of a total but no total, the word is taken for a label until the last block.
_MOST_LOOKS = 2
_NOTE = re.compile(
    r"(sources?|notes?|quelle|fuente|copyright|generated|exported|printed|end of)\b.|[#*©`(].*\s|[*©`]", re.I
)
# Finding code -> what the lines are.
_REASONS = {
    "repeated_header": "a repeat of the header",
    "summary_rows": "a total or other summary of the rows",
    "footer": "below the data",
    "chosen_lines": "by the option skip",
    "ragged_rows": "with the wrong number of fields",
}


class RaggedRows(InputError):
    """Rows with too few or too many fields. `fixes` are the values of the option `ragged` that would read the file."""

    def __init__(self, message: str, fixes: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.fixes = fixes


@dataclass
class DataRows:
    """One pass over a file's blocks, and what it has left out so far.

    `again` gives the blocks once more. That happens only if a long file seems to have totals, to check their sums.
    """

    layout: FileLayout
    preparation: Preparation
    again: Callable[[], Iterable[CellBlock]]
    # Finding code -> the lines left out, and the first few of those rows.
    lines: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    padded: list[int] = field(default_factory=list)
    # Last rows that are kept, though they call themselves a summary.
    doubted: list[Row] = field(default_factory=list)
    is_done: bool = False
    # The lines that sum up others, and those that only claim to, once they have been looked for.
    _summaries: list[np.ndarray] | None = None
    _looks: int = 0

    def of(self, blocks: Iterable[CellBlock]) -> Iterator[CellBlock]:
        is_whole = True
        for block, is_last in self._without_notes(blocks):
            is_whole &= is_last
            block = self._regular(self._without_summaries(block, is_last, is_whole))
            self.is_done = is_last
            if is_whole and not len(block.lines):
                raise InputError(NO_ROWS)
            cells = dict(zip(self.layout.names, block.cells.columns, strict=True))
            yield replace(block, cells=block.cells.drop_columns(unused_columns(cells, self.layout) if is_whole else []))

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        below = (Skipped(row.line, code, row.text) for code, rows in self.rows.items() for row in rows)
        return tuple(sorted([*self.layout.skipped, *below]))

    @property
    def findings(self) -> list[Finding]:
        found = list(self.layout.findings)
        for code, lines in self.lines.items():
            first, more = self.rows[code][0], ", and so on" * (len(lines) > 1)
            message = f"Skipped {_lines(lines)}, {_REASONS[code]}: {first.excerpt}{more}."
            remedy = "" if code in ("chosen_lines", "ragged_rows") else "To keep a line, give it in the option keep."
            found.append(Finding(code, "warning" if code == "ragged_rows" else "info", message, remedy))
        if self.padded:
            message = f"Added empty cells to the end of {counted(len(self.padded), 'row')} ({_lines(self.padded)})."
            found.append(Finding("ragged_rows", "warning", message))
        for row in self.doubted:
            message = f"Line {row.line}, {row.excerpt}, is kept as data, as it is not clearly a summary of others."
            remedy = f"If it is a summary, leave it out{in_code(f'skip=[{row.line}]')}."
            found.append(Finding(POSSIBLE_SUMMARY, "warning", message, remedy))
        return found

    @cached_property
    def _kept(self) -> np.ndarray:
        return np.array(self.preparation.keep, int)

    def _drop(self, block: CellBlock, unwanted: np.ndarray, code: str) -> CellBlock:
        if code != "ragged_rows":
            unwanted = unwanted & ~np.isin(block.lines, self._kept)
        if unwanted.any():
            self.lines[code] += block.lines[unwanted].tolist()
            self.rows[code] += block.rows(np.flatnonzero(unwanted)[: MOST_LISTED - len(self.rows[code])])
        return block.without(unwanted)

    def _without_notes(self, blocks: Iterable[CellBlock]) -> Iterator[tuple[CellBlock, bool]]:
        """Each block, and whether it is the last. Each waits for the next, since the last can end in notes."""
        header, footer, held = self.layout.header, self.preparation.footer, None
        for block in blocks:
            block = block.without(_matching(block, [""] * len(header)) & (block.fields <= len(header)))
            if any(header):
                block = self._drop(block, _matching(block, header), "repeated_header")
            if self.preparation.skip:
                block = self._drop(block, np.isin(block.lines, self.preparation.skip), "chosen_lines")
            if held is not None and len(block.lines) < _TAIL_ROWS + (footer or 0):
                block = CellBlock.joined([held, block])
            elif held is not None:
                yield held, False
            held = block
        if held is None:
            raise InputError(NO_ROWS)
        count = _notes_at_end(held.tail(_TAIL_ROWS), self.layout) if footer is None else footer
        yield self._drop(held, np.arange(len(held.lines)) >= len(held.lines) - count, "footer"), True

    def _without_summaries(self, block: CellBlock, is_last: bool, is_whole: bool) -> CellBlock:
        figures = self.layout.figure_columns
        is_sought = self._summaries is None and self.preparation.footer != 0 and (is_last or self._looks < _MOST_LOOKS)
        if is_sought and may_have_summaries(block, figures, is_last):
            self._looks += 1
            if is_whole:
                self._summaries = [block.lines[rows] for rows in summary_rows(block, figures)]
            elif columns := columns_to_check(block, figures, is_last):
                again = DataRows(self.layout, self.preparation, self.again)._without_notes(self.again())
                whole = CellBlock.joined([replace(each, cells=each.cells.select(columns)) for each, _ in again])
                held = [at for at, column in enumerate(columns) if column in figures]
                self._summaries = [whole.lines[rows] for rows in summary_rows(whole, held)]
        if self._summaries is None:
            return block
        proved, claimed = self._summaries
        self.doubted += block.rows(np.flatnonzero(np.isin(block.lines, np.setdiff1d(claimed, self._kept))))
        return self._drop(block, np.isin(block.lines, proved), "summary_rows")

    def _regular(self, block: CellBlock) -> CellBlock:
        layout, answer = self.layout, self.preparation.ragged
        long = block.fields > len(layout.header)
        odd = long | ((block.fields < layout.needed_fields) & ~np.isin(block.lines, self._kept))
        if not odd.any():
            return block
        if answer == "skip":
            return self._drop(block, odd, "ragged_rows")
        if answer == "pad" and not long.any():
            self.padded += block.lines[odd].tolist()
            return block
        first, others = int((long if answer else odd).argmax()), block.lines[odd][1:].tolist()
        if long[first]:
            cause = "A separator inside a value may need quotes round it"
        else:
            cause = "The file may be cut short" if first == len(odd) - 1 else "A value or a separator may be missing"
        skip, pad = in_code("ragged='skip'"), in_code("ragged='pad'")
        raise RaggedRows(
            f"Line {block.lines[first]} has {counted(block.fields[first], 'field')} where the table has "
            f"{layout.needed_fields}{f' (also {_lines(others)})' if others else ''}. {cause}. "
            f"Correct the file, or leave such rows out{skip}"
            + ("." if long.any() else f", or add empty cells at their end{pad}."),
            ("skip",) if long.any() else ("skip", "pad"),
        )


def unused_columns(cells: Mapping[str, object], layout: FileLayout) -> list[str]:
    """The columns with neither a name nor a value, such as a trailing separator leaves."""
    unnamed = [name for name, written in zip(layout.names, layout.header, strict=True) if not written]
    return [name for name in unnamed if isinstance(text := cells.get(name), pa.ChunkedArray) and _equal(text, "").all()]


def _equal(cells: pa.ChunkedArray, text: str) -> np.ndarray:
    return pc.equal(pc.ascii_trim(cells, " \t\x1a\0"), text).fill_null(not text).to_numpy()


def _matching(block: CellBlock, texts: Sequence[str]) -> np.ndarray:
    """The rows that read as `texts`. The first column rules out nearly all of them."""
    rows = np.flatnonzero(_equal(block.cells[0], texts[0]))
    for position, text in enumerate(texts):
        if not len(rows):
            break
        rows = rows[_equal(block.cells[position].take(rows), text)]
    matches = np.zeros(len(block.lines), bool)
    matches[rows] = True
    return matches


def _lines(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines[:5]))}{more}"


def _notes_at_end(tail: Sequence[Row], layout: FileLayout) -> int:
    """Walks up through the rows of text alone. The notes start at the highest that is worded or set apart as one."""
    start = len(tail)
    usual_step = np.median(np.diff([row.line for row in tail])) if len(tail) > 2 else 1
    for i in range(len(tail) - 1, 0, -1):
        row = tail[i]
        column, label = next(((c, cell.strip()) for c, cell in enumerate(row.cells) if cell.strip()), (0, ""))
        has_figures = any(shape_of(row.cells[c]) == "number" for c in layout.figure_columns if c < len(row.cells))
        is_sparse = len(row.filled) <= min(2, (layout.needed_fields + 1) // 3)
        is_unlike = is_sparse or len(row.cells) != len(layout.header)
        if shape_of(label) in ("number", "date") or not is_unlike or (has_figures and not label.endswith(":")):
            break
        is_new = not any(above.cells[column : column + 1] == row.cells[column : column + 1] for above in tail[:i])
        is_phrase = label.count(" ") > (0 if len(row.cells) == 1 else 1 if column in layout.figure_columns else np.inf)
        leads_notes = (
            start == i + 1 < len(tail)
            and len(row.filled) == 1
            and (len(row.cells) == 1 or " " in label or _NOTE.match(f"{label} "))
        )
        is_set_apart = row.line - tail[i - 1].line > usual_step
        if (
            is_new
            and shape_of(label) == "word"
            and (_NOTE.match(row.text) or label.endswith(":") or is_phrase or leads_notes or is_set_apart)
        ):
            start = i
    return len(tail) - start
