"""Rows of text cells, as a text file and a sheet both give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def extent(self) -> int:
        """The number of fields, without empty ones at the end."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)

    @property
    def text(self) -> str:
        return ", ".join(self.filled)

    @property
    def excerpt(self) -> str:
        return f"'{self.text[:60]}{'…' if len(self.text) > 60 else ''}'"


class Skipped(NamedTuple):
    """A line that is not read as data. `code` is that of the finding that reports it."""

    line: int
    code: str
    text: str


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

    def rows(self, positions: np.ndarray) -> list[Row]:
        cells = zip(*(column.to_pylist() for column in self.cells.take(positions).columns), strict=True)
        return [
            Row(int(line), [cell or "" for cell in row][:fields])
            for line, fields, row in zip(self.lines[positions], self.fields[positions], cells, strict=True)
        ]

    def tail(self, count: int) -> list[Row]:
        return self.rows(np.arange(max(len(self.lines) - count, 0), len(self.lines)))
