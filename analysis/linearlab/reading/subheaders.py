"""Finds the rows of units, rules and question texts that stand between the names and the data."""

import re
from collections.abc import Sequence

from linearlab.reading.blocks import Row
from linearlab.reading.shapes import Shape, figures_of, shape_of
from linearlab.reading.spelling import label_key

_SURVEY_HEADING = re.compile(r'(Open-Ended )?Response|\{"ImportId":.*')
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[°µμ%$€£].*|\w+/([dm]?[lL]|k?g|m[23²³]?|s|h|min|day|yr|mol)|[kmcn]?[gmlLsVW]|h|min|days?|years?|yrs?|USD|EUR|GBP|mmHg|bpm|[Uu]nits?:?"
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
    new = {i: cell for i, cell in cells.items() if cell not in columns[i]}
    surveyed = [cell for cell in new.values() if _SURVEY_HEADING.fullmatch(cell)]
    if len(surveyed) > (0 in cells and "ImportId" not in row.text):
        return True
    if not cells or len(new) < len(cells):
        return False
    words = [cell for i, cell in cells.items() if i in shapes]
    echoes = [i for i, cell in cells.items() if _squashed(cell) in map(_squashed, header.cells[i : i + 1])]
    labels = [i for i in cells if i not in shapes and i not in echoes]
    # A new label among a few that repeat speaks for a heading. Among names, each row has a new one.
    novel = [i for i in labels if 2 * len(set(columns[i])) <= len(columns[i])]
    has_no_label = not labels and (len(shapes) < len(header.cells) or any(map(_UNIT.fullmatch, words)))
    if len(echoes) > (not words) or (words and (has_no_label or all(map(_UNIT.fullmatch, words)))):
        return True
    return (
        len(novel) == len(labels)
        and bool(words or (0 in shapes and 0 not in cells))
        and len(words) + len(novel) > 1
        and (len(novel) > 1 or len(words) > 2)
    )


def _squashed(name: str) -> str:
    return label_key(name).replace(" ", "")
