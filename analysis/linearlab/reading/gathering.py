"""Joins a file's blocks into columns. Plain decimals are read as they come, so their text is never held whole."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from linearlab.reading.blocks import CellBlock
from linearlab.reading.codes import doubt_of_lists, doubt_of_numbers, is_unevenly_padded
from linearlab.reading.drafts import SAMPLE_STRETCH, decimal_column
from linearlab.reading.limits import THREADS
from linearlab.reading.numerals import decimal_mark, decimals
from linearlab.reading.typed_column import TypedColumn


def gathered(
    blocks: Iterator[CellBlock], again: Callable[[], Iterator[CellBlock]], most_rows: int, as_text: Collection[str]
) -> tuple[dict[str, pa.ChunkedArray | TypedColumn], np.ndarray]:
    """Each column, as cells or already read, and each row's line.

    The blocks are read `again` if a column of decimals turns out to hold something else further down.
    """
    first = next(blocks)
    names = first.cells.column_names
    is_long = 2 * len(first.lines) < most_rows
    marks = _marks(first.cells, [name for name in names if is_long and name not in as_text])
    values = {name: np.empty(most_rows) for name in marks}

    def fill(cells: pa.Table, rows: slice) -> list[str]:
        failed = []
        for name, mark in marks.items():
            if rows.stop > most_rows or (found := decimals(cells[name], mark)) is None:
                failed.append(name)
            else:
                values[name][rows] = found
        return failed

    others, filling, size, texts = [], [], 0, [name for name in names if name not in marks]
    with ThreadPoolExecutor(THREADS) as pool:
        for block in chain([first], blocks):
            filling.append(pool.submit(fill, block.cells, slice(size, size + len(block.lines))))
            others.append(replace(block, cells=block.cells.select(texts)))
            size += len(block.lines)
    whole = CellBlock.joined(others)
    columns = {name: decimal_column(values[name][:size], mark) for name, mark in marks.items()}
    cells = dict(zip(texts, whole.cells.columns, strict=True))
    if failed := list({name for job in filling for name in job.result()}):
        cells |= zip(failed, pa.concat_tables(block.cells.select(failed) for block in again()).columns, strict=True)
    return {name: cells[name] if name in cells else columns[name] for name in names}, whole.lines


def _marks(cells: pa.Table, names: list[str]) -> dict[str, str]:
    """The decimal mark of each column that shows one at its start, and holds only plain numbers so far."""
    marks: dict[str, str] = {}
    for name in names:
        column, sample = cells[name], cells[name][:SAMPLE_STRETCH].combine_chunks().drop_null()
        if (mark := decimal_mark(sample)) and decimals(column, mark) is not None:
            may_be_codes = (
                is_unevenly_padded(column, mark)
                or doubt_of_numbers(column, sample)
                or doubt_of_lists(column, sample, False)
            )
            marks |= {} if may_be_codes else {name: mark}
    return marks
