"""Files and DataFrames -> Table."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from linearlab.findings import Finding, InputError, quoted
from linearlab.preparation.conforming import CODES
from linearlab.preparation.steps import check_columns, code_text, with_steps, without_codes
from linearlab.preparation.table import Table
from linearlab.reading.blocks import CellBlock
from linearlab.reading.column_types import read_columns
from linearlab.reading.data_rows import DataRows, unused_columns
from linearlab.reading.delimited import Delimited
from linearlab.reading.frames import kind_of, standard_frame, text_cells, whole_if_possible
from linearlab.reading.gathering import gathered
from linearlab.reading.limits import check_shape
from linearlab.reading.parquet import read_parquet, stream_parquet
from linearlab.reading.preparation import Preparation, Style
from linearlab.reading.remarks import QUESTIONS, remarks
from linearlab.reading.source import (
    STATISTICAL,
    File,
    Opened,
    Source,
    count_lines,
    digest_of,
    name_of,
    opened,
    source_of,
)
from linearlab.reading.statistical import read_statistical
from linearlab.reading.typed_column import TypedColumn
from linearlab.reading.workbook import Sheet


def read_table(file: File | pd.DataFrame, *, name: str | None = None, **options: Any) -> Table:
    """Reads a text, Excel, Parquet, SPSS, Stata or SAS file, plain, gzipped or zipped; or takes a DataFrame.

    The options are those of `Preparation`.
    """
    chosen = Preparation.of(**options)
    preparation = chosen.without_steps
    if isinstance(file, pd.DataFrame):
        frame = standard_frame(file)
        table = typed_table(frame, preparation) if preparation.options else Table(frame)
        return with_steps(replace(table, name=name or table.name), chosen)
    source = source_of(file)
    with opened(source, preparation.sheet) as content, ThreadPoolExecutor(1) as pool:
        digest = pool.submit(digest_of, source)
        if content.kind == "parquet":
            table = typed_table(read_parquet(content.stream), preparation)
        elif content.kind in STATISTICAL:
            table = _from_statistical(content, preparation)
        else:
            table = _from_cells(source, content, preparation)
        digested = preparation.digest_with(digest.result())
    return with_steps(replace(table, name=name or name_of(file), digest=digested, source=source), chosen)


def _from_statistical(content: Opened, preparation: Preparation) -> Table:
    frame, styles, findings = read_statistical(content.stream, content.kind, preparation)
    # A missing code can be given as the code or as its label.
    codes = {
        name: tuple(styles.get(name, Style()).value_labels.get(code_text(code), code) for code in given)
        for name, given in preparation.missing_codes.items()
    }
    table = typed_table(frame, preparation.model_copy(update={"missing_codes": codes}))
    return replace(
        table, findings=(*findings, *table.findings), preparation=preparation.model_copy(update={"styles": styles})
    )


def reread(table: Table, **changes: Any) -> Table:
    """The same file with some options changed. None puts an option back to its default."""
    if table.source is None:
        raise InputError("This table was not read from a file. Change the DataFrame itself.")
    return read_table(table.source, name=table.name, **(table.preparation.options | changes))


def as_table(data: Table | pd.DataFrame | File) -> Table:
    """A DataFrame's types are taken as meant: its text is not searched for numbers."""
    if isinstance(data, pd.DataFrame):
        return Table(standard_frame(data))
    return data if isinstance(data, Table) else read_table(data)


def stream_cells(file: File, **options: Any) -> Generator[pd.DataFrame, None, None]:
    """The data rows as frames of text, as written, in flat memory and with no limit on size.

    Empty cells are missing. Parquet comes typed. A frame's `attrs` hold `progress`, the share of the file read so
    far, and in the last frame `findings`, what was skipped or assumed.
    """
    preparation, source = Preparation.of(**options), source_of(file)
    with opened(source, preparation.sheet) as content:
        if content.kind == "parquet":
            yield from stream_parquet(content.stream)
            return
        if content.kind in STATISTICAL:
            frame, styles, _ = read_statistical(content.stream, content.kind, preparation)
            frame.attrs = {CODES: {name: style.value_labels for name, style in styles.items() if style.value_labels}}
            yield frame
            return
        grid = _grid(content, preparation)
        grid = replace(grid, bare_na_is_missing=False) if isinstance(grid, Delimited) else grid
        rows = data_rows_of(source, grid, preparation)
        for block in rows.of(grid.blocks()):
            frame = block.cells.to_pandas()
            frame.attrs = {"progress": content.progress(), "findings": tuple(rows.findings) * rows.is_done}
            yield frame


def _grid(content: Opened, preparation: Preparation) -> Delimited | Sheet:
    if content.kind == "text":
        return Delimited.open(content, preparation)
    return Sheet.open(content.stream, None if content.members[1:] else preparation.sheet, preparation)


def data_rows_of(source: Source, grid: Delimited | Sheet, preparation: Preparation) -> DataRows:
    def again() -> Iterator[CellBlock]:
        with opened(source, preparation.sheet) as content:
            yield from (grid if isinstance(grid, Sheet) else _grid(content, preparation)).blocks()

    return DataRows(grid.layout, preparation, again)


def _from_cells(source: Source, content: Opened, preparation: Preparation) -> Table:
    line_count = count_lines(content.stream) if content.kind == "text" else 0
    grid = _grid(content, preparation)
    check_shape(line_count, len(grid.layout.header))
    sheets = grid.names if isinstance(grid, Sheet) and not content.members[1:] else content.members
    findings = []
    if sheets[1:]:
        message = f"Read '{sheets[0]}'; the file also holds {quoted(sheets[1:], 3)}."
        findings.append(Finding("sheet", "info", message, "Choose another with the option sheet."))

    rows, second_pass = (data_rows_of(source, grid, preparation) for _ in range(2))
    chosen = {*preparation.types, *preparation.missing_codes}
    cells, lines = gathered(rows.of(grid.blocks()), lambda: second_pass.of(grid.blocks()), line_count + 1, chosen)
    for name in unused_columns(cells, grid.layout):
        del cells[name]
    check_columns(preparation, cells)
    trust_point = not (isinstance(grid, Delimited) and grid.separator == ";")
    columns = read_columns(cells, preparation.types, preparation, trust_point, isinstance(grid, Sheet))
    pa.default_memory_pool().release_unused()
    if isinstance(grid, Delimited) and not grid.text.encoding.lower().startswith(("utf", "ascii")):
        preparation = preparation.model_copy(update={"found_encoding": grid.text.encoding})
    table = _assembled(columns, preparation, [*findings, *rows.findings], lines)
    return replace(table, sheets=sheets, skipped=rows.skipped, doubted_lines=tuple(row.line for row in rows.doubted))


def table_of_cells(cells: pd.DataFrame, preparation: Preparation) -> Table:
    """The frames of `stream_cells`, with their types worked out."""
    texts = {name: text_cells(column) for name, column in cells.items() if column.dtype == "str"}
    columns = {name: TypedColumn(kind_of(column), column) for name, column in standard_frame(cells).items()}
    return _assembled(columns | read_columns(texts, preparation.types, preparation, True), preparation, [], None)


def typed_table(frame: pd.DataFrame, preparation: Preparation) -> Table:
    """A frame whose columns have types already, with the user's types and missing codes applied."""
    check_columns(preparation, frame.columns)
    retyped = {
        name: text_cells(frame[name]) for name, kind in preparation.types.items() if kind != kind_of(frame[name])
    }
    columns = {name: TypedColumn(kind_of(column), column) for name, column in frame.items()}
    return _assembled(columns | read_columns(retyped, preparation.types, preparation, True), preparation, [], None)


def _assembled(
    columns: dict[str, TypedColumn], preparation: Preparation, findings: list[Finding], lines: np.ndarray | None
) -> Table:
    findings = [*findings, *remarks(columns, lines, preparation)]
    values = {name: whole_if_possible(c.values) if c.written is None else c.written for name, c in columns.items()}
    blanked = {name: column.codes_found for name, column in columns.items()}
    frame, chosen = without_codes(pd.DataFrame(values, copy=False), preparation, blanked)
    styles = {name: column.style for name, column in columns.items()}
    unusable = {finding.columns[0]: str(finding) for finding in findings if finding.code in QUESTIONS}
    return Table(frame, (*findings, *chosen), preparation.model_copy(update={"styles": styles}), unusable=unusable)
