"""What a cell looks like, for telling names from data before any column is typed."""

import re
from collections.abc import Sequence
from statistics import mode
from typing import Literal

from linearlab.reading.blocks import Row
from linearlab.reading.spelling import NO_VALUE

Shape = Literal["blank", "number", "date", "word"]

_NUMBER = re.compile(
    r"""['"(]?[<>≤≥]?=?[-+−]?[$€£¥₹]? ?-?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s?[%$€£)'"+-]?|[-+]?[iI]nf"""
)
_DATE = re.compile(r"\d+[-/:]\d[-+\d/:. TZ]*")


def shape_of(cell: str) -> Shape:
    cell = cell.strip()
    if cell.lower() in NO_VALUE or re.fullmatch(r"#[A-Z/0]{3,}[!?]?", cell):
        return "blank"
    return "number" if _NUMBER.fullmatch(cell) else "date" if _DATE.fullmatch(cell) else "word"


def column_shapes(rows: Sequence[Row], width: int) -> dict[int, Shape]:
    """The columns that hold mostly numbers or mostly dates."""
    shapes: dict[int, Shape] = {}
    for column in range(width):
        cells = [row.cells[column] for row in rows[-40:] if column < len(row.cells)]
        found = [shape for shape in map(shape_of, reversed(cells)) if shape != "blank"]
        if found and mode(found) != "word":
            shapes[column] = mode(found)
    return shapes


def misfits_in(row: Row, shapes: dict[int, Shape]) -> int:
    """How many cells are unlike their column, as a name is."""
    return sum(shape_of(cell) not in ("blank", shapes[i]) for i, cell in enumerate(row.cells) if i in shapes)


def figures_of(row: Row, shapes: dict[int, Shape]) -> int:
    return sum(shape_of(cell) == shapes.get(i) for i, cell in enumerate(row.cells))
