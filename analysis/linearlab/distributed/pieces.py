"""Cuts a file into pieces that a worker can hold, each read by the rules of `read_table`."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from linearlab.distributed.tasks import located
from linearlab.findings import InputError, quoted
from linearlab.preparation import Preparation, Table, read_table
from linearlab.preparation.loading import data_rows_of, typed_table
from linearlab.reading.delimited import Delimited
from linearlab.reading.header import NO_ROWS
from linearlab.reading.parquet import UNNAMED_INDEXES, frame_of
from linearlab.reading.source import DAMAGED, opened

PIECE_BYTES = 2**25
_END_BYTES = 2**18
PIECE_ROWS = 2**18
_MOST_LINES_IN_A_VALUE = 1_000


@dataclass(frozen=True)
class ParquetPiece:
    """Some row groups. `keys` holds the labels that folders named like region=north give to every row."""

    path: Path
    place: str
    groups: tuple[int, ...]
    keys: Mapping[str, str | None]

    def names(self, preparation: Preparation) -> list[str]:
        names = [name for name in pq.read_schema(self.path).names if name not in UNNAMED_INDEXES]
        return list(dict.fromkeys([*names, *self.keys]))

    def read(self, columns: list[str], preparation: Preparation) -> Table:
        with located(self.place):
            try:
                with pq.ParquetFile(self.path, pre_buffer=False) as file:
                    _check_present(columns, [*file.schema_arrow.names, *self.keys])
                    cells = file.read_row_groups(self.groups, columns, use_threads=False)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError):
                raise InputError(DAMAGED) from None
            frame = frame_of(cells)
            for name in set(columns) - set(frame):
                frame[name] = pd.Series(self.keys[name], range(len(cells)), "str")
            if not preparation.options:
                return Table(frame)
            return typed_table(frame, preparation)


@dataclass(frozen=True)
class TextPiece:
    """A whole file, or the bytes in `span` under its first `head` bytes, read with the `options` that the file set."""

    path: Path
    place: str
    head: int = 0
    span: tuple[int, int] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def names(self, preparation: Preparation) -> list[str]:
        table = self._table(preparation)
        return [] if table is None else list(table.frame)

    def read(self, columns: list[str], preparation: Preparation) -> Table:
        table = self._table(preparation) or Table(pd.DataFrame(columns=columns, dtype=float))
        with located(self.place):
            _check_present(columns, list(table.frame))
        return replace(table, frame=table.frame[columns], source=None)

    def _table(self, preparation: Preparation) -> Table | None:
        with located(self.place), unless_empty():
            return read_table(self._content(), **dict(preparation) | dict(self.options))
        return None

    def _content(self) -> Path | bytes:
        if self.span is None:
            return self.path
        with self.path.open("rb") as stream:
            head = stream.read(self.head)
            stream.seek(self.span[0])
            return head + stream.read(self.span[1] - self.span[0])


Piece = ParquetPiece | TextPiece


def pieces_of(path: Path, name: Path, preparation: Preparation, most_bytes: int) -> list[Piece]:
    """`name` is the path below the folder. A compressed file or a workbook cannot be cut, so it is one piece."""
    place = f"'{name}'"
    with located(place), opened(path, preparation.sheet) as content:
        is_plain = content.stream is content.packed
        if is_plain and content.kind == "parquet":
            return list(_row_groups(path, name))
        if is_plain and content.kind == "text" and content.packed_size > most_bytes:
            text = Delimited.open(content, preparation)
            # In UTF-16, these bytes are not line ends or quotes.
            if '\n"'.encode(text.text.encoding).endswith(b'\n"') and not text.cuts:
                step = content.packed_size // ceil(content.packed_size / most_bytes)
                return list(_stretches(TextPiece(path, place), text, content.stream, step, preparation))
    return [TextPiece(path, place)]


def folder_keys(name: Path) -> dict[str, str | None]:
    folders = [unquote(folder).split("=", 1) for folder in name.parent.parts if "=" in folder]
    return {key: None if label == "__HIVE_DEFAULT_PARTITION__" else label for key, label in folders}


def _row_groups(path: Path, name: Path) -> Iterator[ParquetPiece]:
    try:
        about = pq.read_metadata(path)
    except pa.ArrowInvalid:
        raise InputError(DAMAGED) from None
    keys = folder_keys(name)
    groups, rows, first = [], 0, 1
    for group in range(about.num_row_groups):
        groups.append(group)
        rows += about.row_group(group).num_rows
        if rows >= PIECE_ROWS or (rows and group == about.num_row_groups - 1):
            place = f"'{name}'" if rows == about.num_rows else f"rows {first:,} to {first + rows - 1:,} of '{name}'"
            yield ParquetPiece(path, place, tuple(groups), keys)
            groups, rows, first = [], 0, first + rows


def _stretches(
    whole: TextPiece, text: Delimited, stream: IO[bytes], step: int, told: Preparation
) -> Iterator[TextPiece]:
    """Cuts fall at line ends outside quotes. If a stray quote hides one inside, reading the piece says so."""
    layout, size = text.layout, stream.seek(0, 2)
    options: dict[str, Any] = {"encoding": text.text.encoding, "separator": text.separator}
    stream.seek(0)
    head = sum(len(stream.readline()) for _ in range(layout.first_line - 1))
    start, line, piece = 0, layout.first_line, replace(whole, options=options)
    # A piece cannot check a total of rows that lie in others, so it is told which lines those are.
    summaries, first = _summary_lines(whole.path, told), line
    while True:
        lines = stream.read(step) + stream.readline()
        quotes, next_line = lines.count(b'"'), line + lines.count(b"\n")
        for _ in range(_MOST_LINES_IN_A_VALUE):
            if quotes % 2:
                quotes, next_line = quotes + stream.readline().count(b'"'), next_line + 1
        is_last = size - stream.tell() < step / 4
        skip = tuple(at - line + first for at in summaries if line <= at and (is_last or at < next_line))
        if is_last:
            yield replace(piece, span=(start, size), options={**piece.options, "skip": skip})
            return
        # Only the end of the file can hold notes.
        place = f"{piece.place}, up to line {next_line - 1:,}"
        yield replace(
            piece, place=place, span=(start, stream.tell()), options={**piece.options, "footer": 0, "skip": skip}
        )
        start, line, first = stream.tell(), next_line, layout.first_line if any(layout.header) else 1
        place = f"{whole.place}, counting line {line:,} as line {first}"
        if any(layout.header):
            piece = replace(piece, place=place, head=head)
        else:
            piece = replace(piece, place=place, options=options | {"header": 0})


def _summary_lines(path: Path, told: Preparation) -> list[int]:
    """The whole file is read only if its two ends, read together, show a summary."""
    with path.open("rb") as stream:
        ends = stream.read(_END_BYTES) + stream.readline()
        stream.seek(max(path.stat().st_size - _END_BYTES, stream.tell()) - 1)
        ends += stream.read().partition(b"\n")[2]
    with suppress(InputError):
        table = read_table(ends, **dict(told) | {"ragged": "skip"})
        if table.doubted_lines or any(row.code == "summary_rows" for row in table.skipped):
            return _proved_summaries(path, told)
    return []


def _proved_summaries(path: Path, told: Preparation) -> list[int]:
    with opened(path, None) as content:
        text = Delimited.open(content, told)
        rows = data_rows_of(path, text, told)
        deque(rows.of(text.blocks()), 0)
    return rows.lines["summary_rows"]


@contextmanager
def unless_empty() -> Iterator[None]:
    """One file among many may have no rows."""
    try:
        yield
    except InputError as error:
        if str(error) != NO_ROWS:
            raise


def _check_present(columns: list[str], present: list[str]) -> None:
    if absent := [name for name in columns if name not in present]:
        raise InputError(
            f"There is no column {quoted(absent)}, only {quoted(present, 12)}. Give every file the same column names."
        )
