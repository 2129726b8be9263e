"""Finds the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low, mode
from typing import Literal, NamedTuple

from linearlab.findings import Finding, InputError, counted, quoted
from linearlab.reading.limits import check_shape
from linearlab.reading.spelling import NO_VALUE, tidy

Shape = Literal["blank", "number", "date", "word"]

HEAD_ROWS = 300
EMPTY = "The file is empty. Export it again, with a row of names and at least one row of data."
NO_ROWS = "The file has column names but no rows of data. Export it again with its rows."

_NUMBER = re.compile(r"""['"(]?[-+−]?[$€£¥₹]? ?-?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?\s?[%$€£)'"-]?|[-+]?[iI]nf""")
_COMMENT = re.compile(r"[#%@]|\n")
_DATE = re.compile(r"\d+[-/:]\d[-+\d/:. TZ]*")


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


@dataclass(frozen=True)
class FileLayout:
    """`header` is the row of names as written, with "" for each unnamed column."""

    header: tuple[str, ...]
    first_line: int
    needed_fields: int
    figure_columns: frozenset[int]
    findings: tuple[Finding, ...]

    @property
    def names(self) -> list[str]:
        written = [re.sub(r"\s*[\r\n]\s*", " ", tidy(name)) for name in self.header]
        if any(written) and not written[0]:
            written[0] = "row_name"
        return distinct_names(written)


def distinct_names(written: Sequence[str]) -> list[str]:
    """Blank names become column_3 and repeats become age_2, without taking another column's name."""
    if all(written) and len(set(written)) == len(written):
        return list(written)
    taken, seen, names = set(written), Counter[str](), []
    for position, name in enumerate(written, 1):
        stem = unique = name or f"column_{position}"
        if not name or seen[name]:
            while unique in taken:
                seen[stem] = max(seen[stem], 1) + 1
                unique = f"{stem}_{seen[stem]}"
        seen[name] = max(seen[name], 1)
        taken.add(unique)
        names.append(unique)
    return names


def shape_of(cell: str) -> Shape:
    cell = cell.strip()
    if cell.lower() in NO_VALUE or re.fullmatch(r"#[A-Z/0]{3,}[!?]?", cell):
        return "blank"
    return "number" if _NUMBER.fullmatch(cell) else "date" if _DATE.fullmatch(cell) else "word"


def find_layout(head: Sequence[Row], header_line: int | None, row_names: bool = False) -> FileLayout:
    """With `row_names`, a header one field short lacks the name of the first column, as R writes it."""
    rows = [row for row in head if row.filled]
    if not rows:
        raise InputError(EMPTY)
    check_shape(0, max(row.extent for row in rows))
    # The last of the opening comments may be the header.
    uncommented = rows[max(comment_count(row.cells[0] for row in rows) - 1, 0) :]
    width = mode([len(row.cells) for row in reversed(uncommented) if len(row.cells) > 1] or [1])
    rows[-len(uncommented)] = uncommented[0] = _realigned(uncommented, width, row_names)
    table_rows = _table_rows(uncommented, width)
    shapes = _column_shapes(table_rows, width)
    if header_line is None:
        header = _header(table_rows, shapes, {row.line for row in rows})
    else:
        header = _given_header(rows, header_line)

    findings = []
    start = header or (rows[0] if header_line == 0 else table_rows[0])
    if above := [row for row in rows if row.line < start.line]:
        message = f"Skipped {counted(len(above), 'line')} above the table, starting with {excerpt(above[0])}."
        findings.append(Finding("preamble", "info", message))
    if header is None:
        message = "There is no header, so the columns are named column_1, column_2 and so on."
        findings.append(Finding("no_header", "info", message, "If there is one, give its line as the header."))
        needed = max(row.extent for row in table_rows if len(row.cells) <= width)
        return FileLayout(("",) * width, start.line, needed, frozenset(shapes), tuple(findings))

    below = [row for row in rows if row.line > header.line]
    names = [name.strip() for name in header.cells[: max(width, header.extent)]]
    names[0] = names[0].removeprefix("# ") if header.cells[1:] and not names[0].startswith("# of") else names[0]
    while len(below) > 1 and below[0].line <= header.line + 3 and _holds_units(below[0], shapes):
        units = below.pop(0)
        names = [name or "".join(units.cells[i : i + 1]).strip() for i, name in enumerate(names)]
        findings.append(Finding("units_row", "info", f"Skipped line {units.line}, under the header: {excerpt(units)}."))
    if not below:
        raise InputError(NO_ROWS)
    if len(names) < below[0].extent <= width:
        raise InputError(
            f"Line {below[0].line} has {below[0].extent} fields, but the header on line {header.line} has "
            f"{len(names)}. Give every column a name, and put quotes round values that hold the separator."
        )
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        message = f"More than one column is called {quoted(repeated)}, so the later ones end in _2, _3 and so on."
        findings.append(Finding("duplicate_names", "info", message))
    needed = max(header.extent, max((row.extent for row in below if len(row.cells) == len(names)), default=0))
    return FileLayout((*names, *[""] * (width - len(names))), below[0].line, needed, frozenset(shapes), tuple(findings))


def excerpt(row: Row) -> str:
    text = ", ".join(row.filled)
    return f"'{text[:60]}{'…' if len(text) > 60 else ''}'"


def comment_count(lines: Iterable[str]) -> int:
    """How many lines at the top are comments or blank. None is, if all look so."""
    return next((i for i, line in enumerate(lines) if not _COMMENT.match(line)), 0)


def _realigned(rows: Sequence[Row], width: int, row_names: bool) -> Row:
    """The first row, if it is a header that is one field out because of a comment mark or row names."""
    first, labels = rows[0], [row.cells[0] for row in rows[1:]]
    if first.cells[0] == "#" and len(first.cells) == width + 1:
        return Row(first.line, first.cells[1:])
    is_short = row_names and len(first.cells) == width - 1 and any(row.extent == width for row in rows)
    is_named = is_short and len(set(labels)) == len(labels) and not _COMMENT.match(first.cells[0])
    return Row(first.line, ["", *first.cells]) if is_named else first


def _table_rows(rows: Sequence[Row], width: int) -> list[Row]:
    """The rows full enough to belong to the table, which titles and comments are not."""
    usual = median_low(len(row.filled) for row in rows if len(row.cells) == width)

    def belongs(row: Row) -> bool:
        if row.cells[0].startswith(("#", "%", "@")) and len(row.cells) != width and row.extent != width:
            return False
        unnamed_first = len(row.cells) == width and not row.cells[0].strip()
        return len(row.filled) + unnamed_first > max(usual / 2, width > 1 and usual > 1)

    return [row for row in rows if belongs(row)]


def _column_shapes(rows: Sequence[Row], width: int) -> dict[int, Shape]:
    """The columns that hold mostly numbers or mostly dates."""
    shapes: dict[int, Shape] = {}
    for column in range(width):
        cells = [row.cells[column] for row in rows[-40:] if column < len(row.cells)]
        found = [shape for shape in map(shape_of, reversed(cells)) if shape != "blank"]
        if found and mode(found) != "word":
            shapes[column] = mode(found)
    return shapes


def _misfits(row: Row, shapes: dict[int, Shape]) -> int:
    """How many cells are unlike their column, as a name is."""
    return sum(shape_of(cell) not in ("blank", shapes[i]) for i, cell in enumerate(row.cells) if i in shapes)


def _given_header(rows: Sequence[Row], line: int) -> Row | None:
    header = next((row for row in rows if row.line == line), None)
    if line and header is None:
        raise InputError(f"Line {line} is empty or too far down to be the header. Give the line that holds the names.")
    return header


def _header(rows: Sequence[Row], shapes: dict[int, Shape], used_lines: set[int]) -> Row | None:
    after_gap = [row.line > rows[0].line and row.line - 1 not in used_lines for row in rows]
    for i, row in enumerate(rows[:20]):
        if (i == 0 or after_gap[i]) and _is_series(row, rows[i + 1 :], shapes):
            return row
    misfits: list[int] = []
    for row in rows:
        misfits.append(_misfits(row, shapes))
        if misfits[-3:] == [0, 0, 0]:
            break
    if candidates := [i for i, found in enumerate(misfits) if found > (len(shapes) / 2 if i else 0)]:

        def rank(i: int) -> tuple[int, int, bool, bool]:
            is_remark = rows[i].cells[0].startswith("#") or rows[i].cells[0].endswith(":")
            return misfits[i], len(set(rows[i].filled)), not is_remark, after_gap[i]

        return rows[max(candidates, key=rank)]
    return None if shapes else _text_header(rows)


def _is_series(row: Row, below: Sequence[Row], shapes: dict[int, Shape]) -> bool:
    """Whether the row names its number columns by years, or by 1, 2, 3, as no row below it does."""

    def is_numbered(row: Row) -> bool:
        cells = [cell.strip() for i, cell in enumerate(row.cells) if i in shapes and cell.strip()]
        if not cells or len(cells) < len(shapes) or not all(re.fullmatch(r"[0-9]{1,6}", cell) for cell in cells):
            return False
        values = [int(cell) for cell in cells]
        steps = {after - before for before, after in pairwise(values)}
        are_years = all(1800 <= value <= 2100 for value in values)
        if are_years:
            return min(steps, default=1) > 0 or max(steps) < 0
        return values == [0, 1] or (len(values) > 2 and len(steps) == 1 and min(steps) > 0)

    # Above a real header, "Year, 2020" is a remark.
    precedes_header = len(shapes) == 1 and any(_misfits(later, shapes) for later in below[:3])
    return is_numbered(row) and not precedes_header and not any(map(is_numbered, below))


def _text_header(rows: Sequence[Row]) -> Row | None:
    """With only words to go by: the first of the fullest rows, unless its cells recur as values below."""
    usual = median_low(len(row.filled) for row in rows)
    first = next(row for row in rows if len(row.filled) + (not row.cells[0].strip()) >= usual)
    below = [row for row in rows if row.line > first.line and row.cells != first.cells]
    recurring = sum(any(row.cells[i : i + 1] == [cell] for row in below) for i, cell in enumerate(first.cells) if cell)
    return None if recurring > len(first.filled) / 2 else first


def _holds_units(row: Row, shapes: dict[int, Shape]) -> bool:
    """No figures where the data has them, and more than one stray word could explain."""
    words = _misfits(row, shapes)
    has_figures = any(shape_of(cell) == shapes.get(i) for i, cell in enumerate(row.cells))
    has_labels = any(shape_of(cell) != "blank" for i, cell in enumerate(row.cells) if i not in shapes)
    bracketed = all(cell[0] in "([" for cell in row.filled)
    if all(set(cell) == {"-"} for cell in row.filled):
        return True
    return words > 0 and not has_figures and (words > 1 or bracketed or not has_labels)
