"""Keeps the rows that are data: not empty rows, repeated headers, notes or totals. Reports ragged ones."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from linearlab.findings import Finding, InputError, counted, in_code
from linearlab.reading.header import NO_ROWS, FileLayout, Row, excerpt, shape_of
from linearlab.reading.preparation import Preparation

_TAIL_ROWS = 60
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|totale|totaal|gesamt|summe|gesamtergebnis|итого|合计|总计|合計)\W*", re.I)
_SUMMARY = re.compile(r"(sum|mean|average|avg|median|min|max|count|std|sd|all|overall|totals?\b.*)\W*", re.I)
_NOTE = re.compile(r"(sources?|notes?|quelle|fuente|copyright|generated|exported|printed|end of)\b|[#*©`(]", re.I)


class RaggedRows(InputError):
    """Rows with too few or too many fields. `fixes` are the values of the option `ragged` that would read the file."""

    def __init__(self, message: str, fixes: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.fixes = fixes


@dataclass(frozen=True)
class CellBlock:
    """Rows of text cells (null when empty), with the line of each and the number of fields that it had."""

    cells: pa.Table
    lines: np.ndarray
    fields: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Row], names: list[str]) -> Self:
        width = len(names)
        # The row of names gives every column a place, even if all the rows are short.
        columns = zip_longest(names, *(row.cells[:width] for row in rows))
        arrays = [pa.array([cell or None for cell in column[1:]], pa.string()) for column in columns]
        fields = [len(row.cells) if len(row.cells) <= width else max(width, row.extent) for row in rows]
        return cls(pa.table(arrays, names), np.array([row.line for row in rows], int), np.array(fields, int))

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> Self:
        return cls(
            pa.concat_tables(block.cells for block in blocks),
            np.concatenate([block.lines for block in blocks]),
            np.concatenate([block.fields for block in blocks]),
        )

    def without(self, unwanted: np.ndarray) -> Self:
        kept = len(unwanted) - np.count_nonzero(unwanted)
        if kept == len(unwanted):
            return self
        cells = self.cells.filter(~unwanted) if unwanted[:kept].any() else self.cells.slice(0, kept)
        return type(self)(cells, self.lines[~unwanted], self.fields[~unwanted])

    def tail(self, count: int) -> list[Row]:
        start = max(len(self.lines) - count, 0)
        rows = zip(*(column.to_pylist() for column in self.cells.slice(start).columns), strict=True)
        return [
            Row(int(line), [cell or "" for cell in cells][:fields])
            for line, fields, cells in zip(self.lines[start:], self.fields[start:], rows, strict=True)
        ]


def data_rows(
    blocks: Iterable[CellBlock], layout: FileLayout, preparation: Preparation, findings: list[Finding]
) -> Iterator[CellBlock]:
    """Each block is held until the next arrives, since only the last can end in notes. Adds to `findings`."""
    held, is_whole, repeats = None, True, 0
    ragged: list[int] = []
    for block in blocks:
        fits = block.fields <= len(layout.header)
        block = block.without(_matching(block, [""] * len(layout.header)) & fits)
        if any(layout.header) and (repeated := _matching(block, layout.header)).any():
            block, repeats = block.without(repeated), repeats + int(repeated.sum())
        if held is not None and len(block.lines) < _TAIL_ROWS + (preparation.footer or 0):
            block = CellBlock.joined([held, block])
        elif held is not None:
            yield _regular(held, layout, preparation, ragged)
            is_whole = False
        held = block
    if held is not None:
        held = _regular(_without_footer(held, layout, preparation.footer, findings), layout, preparation, ragged)
    if held is None or (is_whole and not len(held.lines)):
        raise InputError(NO_ROWS)
    unused = unused_columns(dict(zip(layout.names, held.cells.columns, strict=True)), layout) if is_whole else []
    yield replace(held, cells=held.cells.drop_columns(unused))

    if repeats:
        findings.append(Finding("repeated_header", "info", f"Skipped {counted(repeats, 'repeat')} of the header."))
    if ragged:
        action = "Skipped" if preparation.ragged == "skip" else "Added empty cells to the end of"
        message = f"{action} {counted(len(ragged), 'row')} with the wrong number of fields ({_lines(ragged)})."
        findings.append(Finding("ragged_rows", "warning", message))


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


def _regular(block: CellBlock, layout: FileLayout, preparation: Preparation, ragged: list[int]) -> CellBlock:
    short, long = block.fields < layout.needed_fields, block.fields > len(layout.header)
    odd = short | long
    if not odd.any():
        return block
    ragged.extend(block.lines[odd].tolist())
    if preparation.ragged == "skip":
        return block.without(odd)
    if preparation.ragged == "pad" and not long.any():
        return block
    first = int((long if preparation.ragged else odd).argmax())
    if long[first]:
        cause = "A separator inside a value may need quotes round it"
    else:
        cause = "The file may be cut short" if first == len(odd) - 1 else "A value or a separator may be missing"
    skip, pad = in_code("ragged='skip'"), in_code("ragged='pad'")
    raise RaggedRows(
        f"Line {block.lines[first]} has {counted(block.fields[first], 'field')} where the table has "
        f"{layout.needed_fields}{f' (also {_lines(ragged[1:])})' if len(ragged) > 1 else ''}. {cause}. "
        f"Correct the file, or leave such rows out{skip}"
        + ("." if long.any() else f", or add empty cells at their end{pad}."),
        ("skip",) if long.any() else ("skip", "pad"),
    )


def _lines(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines[:5]))}{more}"


def footer_finding(count: int, line: int, content: str) -> Finding:
    message = f"Skipped {counted(count, 'line')} below the data, from line {line}: {content}."
    return Finding("footer", "info", message, "To keep every line, set the footer to 0.")


def ends_in_sums(columns: Sequence[pd.Series]) -> bool:
    """A row of totals in any language, or with no name: a first cell like no other, then only column sums."""
    first, *others = columns
    if len(first) < 5 or not (pd.isna(first.iloc[-1]) or first.dtype == "str"):
        return False
    figures = [column for column in others if column.dtype.kind in "fi" and pd.notna(column.iloc[-1])]
    return (
        all(np.isclose(column[:-1].sum(), column.iloc[-1], rtol=1e-6, atol=0) for column in figures)
        # One small count can equal the sum of the rest by chance.
        and sum(column[:-1].nunique() for column in figures if column.iloc[-1]) > 4
        and (first.isna().sum() == 1 if pd.isna(first.iloc[-1]) else (first == first.iloc[-1]).sum() == 1)
    )


def _without_footer(block: CellBlock, layout: FileLayout, count: int | None, findings: list[Finding]) -> CellBlock:
    tail = block.tail(_TAIL_ROWS if count is None else count)
    footer = tail[_footer_start(tail, layout) :] if count is None else tail
    if not footer:
        return block
    findings.append(footer_finding(len(footer), footer[0].line, excerpt(footer[0])))
    return block.without(block.lines >= footer[0].line)


def _footer_start(tail: Sequence[Row], layout: FileLayout) -> int:
    """Walks up through the rows that could be notes or totals; the footer starts at the highest that surely is."""
    start = len(tail)
    usual_step = np.median(np.diff([row.line for row in tail])) if len(tail) > 2 else 1
    for i in range(len(tail) - 1, 0, -1):
        row = tail[i]
        column, label = next(((c, cell.strip()) for c, cell in enumerate(row.cells) if cell.strip()), (0, ""))
        set_apart = row.line - tail[i - 1].line > usual_step or column in layout.figure_columns
        is_new = not any(above.cells[column : column + 1] == row.cells[column : column + 1] for above in tail[:i])
        has_figures = any(shape_of(row.cells[c]) == "number" for c in layout.figure_columns if c < len(row.cells))
        is_sparse = len(row.filled) <= min(2, (layout.needed_fields + 1) // 3)
        if is_new and _TOTAL.fullmatch(label):
            start = i
        elif is_new and _SUMMARY.fullmatch(label):
            start = i if set_apart or len(row.filled) < min(len(above.filled) for above in tail[:i]) else start
        elif shape_of(label) in ("number", "date") or not (is_sparse or len(row.cells) != len(layout.header)):
            break
        elif shape_of(label) == "word":
            is_remark = _NOTE.match(label) or label.endswith(":") or (len(row.cells) == 1 and " " in label)
            leads_notes = start == i + 1 < len(tail) and len(row.filled) == 1
            start = i if is_remark or leads_notes or (set_apart and not has_figures) else start
    return start
