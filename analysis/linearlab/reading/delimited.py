"""Delimited text -> blocks of cells. Regular stretches go through Arrow; the rest, row by row, through `csv`."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.csv

from linearlab.findings import Finding, InputError, quoted
from linearlab.reading.blocks import CellBlock, Row
from linearlab.reading.header import HEAD_ROWS, FileLayout, comment_count, find_layout
from linearlab.reading.limits import MOST_LINE_CHARACTERS, THREADS
from linearlab.reading.preparation import Preparation
from linearlab.reading.separators import find_separator, head_rows, reader_of
from linearlab.reading.source import ENCODINGS, NOT_A_TABLE, Opened, encoding_of

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas", " ": "spaces"}

_HEAD_CHARACTERS = 1 << 19
_BLOCK_CHARACTERS = 1 << 21
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:|\s*<([!?]|html|table|svg|.*?(</\w+|/)>)|%!PS|\{\\rtf', re.I | re.S)
_NOT_ASCII = re.compile(r"\w{0,10}[^\x00-\x7f][^\x00-/:-@|]{0,10}")
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Delimited:
    """A text file whose layout is known."""

    text: io.TextIOWrapper
    separator: str
    # Where the lines are cut, if the columns are of fixed width.
    cuts: tuple[int, ...]
    layout: FileLayout
    # R quotes every label, so there a bare NA is missing and a quoted one is a label.
    bare_na_is_missing: bool
    # Arrow takes a quote after a space as part of the value.
    pads_quotes: bool

    @classmethod
    def open(cls, content: Opened, preparation: Preparation) -> Self:
        encoding = preparation.encoding or encoding_of(content.stream)
        content.stream.seek(0)
        try:
            text = content.cleanup.enter_context(io.TextIOWrapper(content.stream, encoding))
        except (LookupError, ValueError):
            raise InputError(f"There is no encoding '{encoding}'. Try utf-8, utf-16, cp1252 or gb18030.") from None
        head = _whole_lines(text, _HEAD_CHARACTERS).removeprefix("\ufeff")
        start = head[:8192]
        if (
            len(_CONTROL.findall(start)) > len(start) / 200
            or start.count("\0") > len(start) / 3
            or _MARKUP.match(start)
        ):
            raise InputError(NOT_A_TABLE)
        lines = _split(head)
        comments = comment_count(lines)
        del lines[comments + HEAD_ROWS + (preparation.header or 0) :]
        declared = re.fullmatch(r'"?sep=([\t;|,])"?\W*', lines[0]) if lines else None
        if declared:
            lines[0] = "\n"
        given = preparation.separator or (declared and declared[1])
        separator, cuts = (given, ()) if given else find_separator(lines[max(comments - 1, 0) :])
        body = "".join(lines[1:])
        quotes_labels = '"' in body and not re.search(
            r"[^\W\d]", re.sub(r"NaN|NA|TRUE|FALSE|Inf|e[-+]", "", _QUOTED.sub("", body))
        )
        # In a comma-separated file an extra field is as likely to be an unquoted decimal comma as a row name.
        row_names = separator != "," or body.startswith('"')
        layout = find_layout(head_rows(lines, separator, cuts), preparation, row_names)
        if preparation.header is None and _is_prose(lines[comments:], layout):
            raise InputError(f"{NOT_A_TABLE} If it is a column of text, give the line of its header.")
        layout = replace(layout, findings=(*_assumed(encoding, separator, cuts, head, layout), *layout.findings))
        return cls(text, separator, cuts, layout, quotes_labels, separator != " " and f'{separator} "' in body)

    def blocks(self) -> Iterator[CellBlock]:
        names, line = self.layout.names, self.layout.first_line
        self.text.seek(0)
        if self.text.read(1) != "\ufeff":
            self.text.seek(0)
        for _ in range(line - 1):
            self.text.readline()
        parsed = self._parsed_ahead(names)
        for text, cells in parsed:
            if cells is None:
                lines = _split(text)
                yield CellBlock.of(list(self._rows(lines, line, (text for text, _ in parsed))), names)
                line += len(lines)
            else:
                yield CellBlock(cells, np.arange(line, line + len(cells)), np.full(len(cells), len(names)))
                line += len(cells)

    def _parsed_ahead(self, names: list[str]) -> Iterator[tuple[str, pa.Table | None]]:
        """Each stretch of lines with its cells, which threads work on a few stretches in advance."""
        waiting: deque[tuple[str, Future[pa.Table | None]]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            while (text := _whole_lines(self.text, _BLOCK_CHARACTERS)) or waiting:
                if text:
                    waiting.append((text, pool.submit(self._regular_cells, text, names)))
                if not text or len(waiting) > THREADS:
                    oldest, cells = waiting.popleft()
                    yield oldest, cells.result()

    def _regular_cells(self, text: str, names: list[str]) -> pa.Table | None:
        """The cells, if every line is one row of the full width."""
        if self.pads_quotes or self.cuts or (self.separator == " " and ("  " in text or "\t" in text or "\n " in text)):
            return None
        data = text.encode(errors="replace")
        try:
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=b'"' in data, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    check_utf8=False,
                    null_values=["", "NA"] if self.bare_na_is_missing else [""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=not self.bare_na_is_missing,
                ),
            )
        except pa.ArrowInvalid:
            return None
        line_count = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        is_regular = cells.num_rows == line_count and "\n" not in (cells.columns[-1][-1].as_py() or "")
        return cells if is_regular else None

    def _rows(self, lines: list[str], first_line: int, later: Iterator[str]) -> Iterator[Row]:
        """If a row runs past the last of `lines`, the next stretch of `later` is added to them."""

        def supply() -> Iterator[str]:
            for position in count():
                if position == len(lines):
                    lines.extend(_split(next(later, "")))
                if position == len(lines):
                    return
                yield lines[position]

        reader = reader_of(supply(), self.separator, self.cuts)
        while (start := reader.line_num) < len(lines):
            try:
                cells = next(reader)
                if reader.line_num > start + 1 or (cells and cells[-1].endswith("\n")):
                    # A stray quote swallows the rows after it, so a value of several lines must be quoted properly.
                    next(reader_of(iter(lines[start : reader.line_num]), self.separator, strict=True))
            except csv.Error:
                raise InputError(
                    f"A quote on line {first_line + start} is never closed, or a value there is over "
                    f"{csv.field_size_limit():,} characters long. Correct that line; the file may be cut short."
                ) from None
            if self.bare_na_is_missing and '"NA"' not in lines[start]:
                cells = ["" if cell == "NA" else cell for cell in cells]
            yield Row(first_line + start, cells)


def _whole_lines(text: io.TextIOWrapper, size: int) -> str:
    lines = text.read(size)
    rest = text.readline(MOST_LINE_CHARACTERS)
    if len(rest) == MOST_LINE_CHARACTERS:
        raise InputError(
            f"A line is over {MOST_LINE_CHARACTERS:,} characters long. Save the table with one row a line."
        )
    lines += rest
    return lines + "\n" if lines and not lines.endswith("\n") else lines


def _split(text: str) -> list[str]:
    """Unlike `splitlines`, this does not break at form feeds or Unicode separators inside a value."""
    return io.StringIO(text).readlines()


def _is_prose(lines: list[str], layout: FileLayout) -> bool:
    """A letter has sentences, paragraphs and no name on top. A column of comments has only the first of those."""
    filled = [line.strip() for line in lines if line.strip()]
    if layout.figure_columns or any(re.search(r"[,;][^\s\d]|[\t|]", line) for line in filled):
        return False
    has_paragraphs = "".join(lines).strip().count("\n\n") > 0
    is_unnamed = filled[0][-1] in ",.:!" or len(filled[0].split()) > 8
    return sum(len(line.split()) > 4 for line in filled) >= len(filled) / 4 and (has_paragraphs or is_unnamed)


def _assumed(encoding: str, separator: str, cuts: tuple[int, ...], head: str, layout: FileLayout) -> Iterator[Finding]:
    codec = codecs.lookup(encoding).name
    if not codec.startswith(("utf", "ascii")) and (samples := list(dict.fromkeys(_NOT_ASCII.findall(head)))):
        message = f"The text is read as {ENCODINGS.get(codec, codec)}, which gives {quoted(samples[:4])}."
        yield Finding("encoding", "info", message, "If that is garbled, name the file's encoding.")
    elif not codec.startswith(("utf-8", "ascii")):
        yield Finding("encoding", "info", f"The text is read as {ENCODINGS.get(codec, codec)}.")
    if len(layout.header) == 1 and re.search(r"[,;|\t]|  ", layout.header[0]):
        message = "The table has only one column, though its name looks like several."
        yield Finding("one_column", "warning", message, "Choose the separator, or remove the quotes round each line.")
    if cuts:
        yield Finding("separator", "info", "The columns are of fixed width.")
    elif separator != "," and len(layout.header) > 1:
        yield Finding("separator", "info", f"Fields are separated by {_SEPARATORS.get(separator, repr(separator))}.")
