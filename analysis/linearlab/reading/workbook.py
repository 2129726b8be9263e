"""A sheet of an Excel or OpenDocument workbook -> the same blocks of text cells that a CSV file gives."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import IO, Self

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from linearlab.findings import Finding, InputError, counted, unknown
from linearlab.reading.blocks import CellBlock, Row
from linearlab.reading.header import EMPTY, HEAD_ROWS, FileLayout, find_layout
from linearlab.reading.limits import check_workbook
from linearlab.reading.preparation import Preparation

_BLOCK_ROWS = 20_000
_LOOKS_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_USED_RANGE = re.compile(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')


@dataclass(frozen=True)
class Sheet:
    """`names` lists the workbook's sheets, this one first."""

    rows: list[list[object]]
    layout: FileLayout
    names: tuple[str, ...]

    @classmethod
    def open(cls, stream: IO[bytes], chosen: str | None, preparation: Preparation) -> Self:
        data = _checked_bytes(stream)
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            if chosen is not None and chosen not in book.sheet_names:
                raise unknown("sheet", chosen, book.sheet_names)
            sheet = _main_sheet(book) if chosen is None else _load(book, chosen)
            rows: list = sheet.to_python(skip_empty_area=False)
        except CalamineError:
            raise InputError(
                "The file is not a workbook that can be opened: it may be damaged, cut short or locked with a "
                "password. Save the sheet as CSV and open that."
            ) from None
        merged = _filled_down(rows, sheet.merged_cell_ranges or [])
        first = next((line for line, row in enumerate(rows, 1) if any(cell != "" for cell in row)), 1)
        layout = find_layout(_as_text(rows, first, HEAD_ROWS + (preparation.header or 0)), preparation)
        if count := sum(line >= layout.first_line for line in merged):
            message = f"Gave each row of {counted(count, 'merged cell')} that cell's value."
            layout = replace(layout, findings=(*layout.findings, Finding("merged_cells", "info", message)))
        return cls(rows, layout, tuple(sorted(book.sheet_names, key=lambda name: name != sheet.name)))

    def blocks(self) -> Iterator[CellBlock]:
        for line in range(self.layout.first_line, len(self.rows) + 1, _BLOCK_ROWS):
            yield CellBlock.of(_as_text(self.rows, line, _BLOCK_ROWS), self.layout.names)


def _checked_bytes(stream: IO[bytes]) -> bytes:
    """One stray cell far from the table would cost memory for all the empty cells between."""
    check_workbook(stream.seek(0, io.SEEK_END), 0)
    stream.seek(0)
    data = stream.read()
    if not data.startswith(b"PK"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(info.file_size for info in archive.infolist())
        check_workbook(unpacked, 0)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (used := _USED_RANGE.search(archive.open(name).read(4096))):
                columns = reduce(lambda number, letter: 26 * number + letter - ord("@"), used[1], 0)
                check_workbook(unpacked, columns * int(used[2]))
    return data


def _main_sheet(book: CalamineWorkbook) -> CalamineSheet:
    """The first visible sheet that is not much smaller than the largest, as a page of notes is."""
    sizes = {}
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = _load(book, about.name)
            if len(book.sheet_names) == 1:
                return sheet
            sizes[about.name] = sheet.height * sheet.width
    if not sizes:
        raise InputError(EMPTY)
    return _load(book, next(name for name, size in sizes.items() if size >= max(sizes.values()) / 2))


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=True)


def _filled_down(rows: list[list[object]], merges: list[tuple[tuple[int, int], tuple[int, int]]]) -> list[int]:
    """Copies the value of a cell that spans rows into each of them, and gives the last line of each such cell."""
    lines = []
    for (top, left), (bottom, _) in merges:
        if top < bottom and top < len(rows) and left < len(rows[top]) and rows[top][left] != "":
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
            lines.append(bottom + 1)
    return lines


def _as_text(rows: list[list[object]], line: int, count: int) -> list[Row]:
    return [Row(n, [_text(cell) for cell in row]) for n, row in enumerate(rows[line - 1 : line - 1 + count], line)]


def _text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 is no thousand, and a fourth decimal says so.
    return f"{text}0" if _LOOKS_GROUPED.fullmatch(text) else text
