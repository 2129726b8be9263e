"""Finds the rows of units, rules and question texts that stand between the names and the data."""

import re
from collections.abc import Sequence

from linearlab.reading.blocks import Row
from linearlab.reading.shapes import Shape, figures_of, shape_of
from linearlab.reading.spelling import label_key

_SURVEY_HEADING = re.compile(r'(Open-Ended )?Response|\{"ImportId":.*')
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[/°µμ%$€£].*|[kmcn]?[gmlLsVW]|h|min|days?|years?|yrs?|USD|EUR|GBP|mmHg|bpm|[Uu]nits?:?"
)


def second_headers(header: Row, below: Sequence[Row], shapes: dict[int, Shape], kept: Sequence[int]) -> list[Row]:
    """The rows of units, rules or question texts under the names. One that surely is vouches for those above it."""
    count = 0
    for i, row in enumerate(below[: min(3, len(below) - 1)]):
        if row.line in kept or row.line > header.line + 6 or figures_of(row, shapes):
            break
        count = (
            i + 1
            if _is_heading(row, header, below[i + 1 :], shapes) and (count == i or "ImportId" in row.text)
            else count
        )
    return list(below[:count])


def _is_heading(row: Row, header: Row, below: Sequence[Row], shapes: dict[int, Shape]) -> bool:
    """For a row with no figures. It is data if a cell recurs in its column, or if it is named as the other rows are."""
    if all(set(cell) <= set("-:=+") for cell in row.filled) and any(len(cell) > 1 for cell in row.filled):
        return True
    cells = {i: cell.strip() for i, cell in enumerate(row.cells) if shape_of(cell) != "blank"}
    columns = {i: [later.cells[i].strip() for later in below if i < len(later.cells)] for i in cells}
    if not cells or any(cell in columns[i] for i, cell in cells.items()):
        return False
    if any(map(_SURVEY_HEADING.fullmatch, cells.values())):
        return True
    words = [cell for i, cell in cells.items() if i in shapes]
    echoes = {label_key(name).replace(" ", "") for name in header.cells}
    labels = [i for i, cell in cells.items() if i not in shapes and label_key(cell).replace(" ", "") not in echoes]
    # A new label among a few that repeat speaks for a heading. Among names, each row has a new one.
    novel = [i for i in labels if 2 * len(set(columns[i])) <= len(columns[i])]
    if words and (not labels or all(map(_UNIT.fullmatch, words))):
        return True
    return (
        len(novel) == len(labels)
        and bool(words or (0 in shapes and 0 not in cells))
        and len(words) + len(novel) > 1
        and (len(novel) > 1 or len(words) > 2)
    )
