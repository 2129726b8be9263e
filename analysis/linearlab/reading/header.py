"""Finds the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low, mode

from linearlab.findings import Finding, InputError, counted, quoted
from linearlab.reading.blocks import Row, Skipped
from linearlab.reading.limits import check_shape
from linearlab.reading.preparation import Preparation
from linearlab.reading.shapes import Shape, column_shapes, figures_of, misfits_in, shape_of
from linearlab.reading.spelling import tidy
from linearlab.reading.subheaders import second_headers

HEAD_ROWS = 300
EMPTY = "The file is empty. Export it again, with a row of names and at least one row of data."
NO_ROWS = "The file has column names but no rows of data. Export it again with its rows."

_COMMENT = re.compile(r"[#%@]|[,;|\t ]*\n")


@dataclass(frozen=True)
class FileLayout:
    """`header` is the row of names as written, with "" for each unnamed column."""

    header: tuple[str, ...]
    first_line: int
    needed_fields: int
    figure_columns: frozenset[int]
    findings: tuple[Finding, ...]
    skipped: tuple[Skipped, ...]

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


def find_layout(head: Sequence[Row], told: Preparation, row_names: bool = False) -> FileLayout:
    """With `row_names`, a header one field short lacks the name of the first column, as R writes it."""
    rows, header_line = [row for row in head if row.filled and row.line not in told.skip], told.header
    if not rows:
        raise InputError(EMPTY)
    check_shape(0, max(row.extent for row in rows))
    comments = comment_count(row.cells[0] for row in rows)
    width = mode([len(row.cells) for row in reversed(rows[max(comments - 1, 0) :]) if len(row.cells) > 1] or [1])
    # A row as wide as the table that starts with #101 is data, and the last true comment may be the header.
    while comments and len((last := rows[comments - 1]).cells) == width and re.match(r".(\w| ?\d)", last.cells[0]):
        comments -= 1
    uncommented = rows[max(comments - 1, 0) :]
    rows[-len(uncommented)] = uncommented[0] = _realigned(uncommented, width, row_names)
    table_rows = _table_rows(uncommented, width)
    shapes = column_shapes(table_rows, width)
    if header_line is None:
        header = _header(table_rows, shapes, {row.line for row in rows})
    else:
        header = _given_header(rows, header_line)

    findings = []
    start = header or (rows[0] if header_line == 0 else table_rows[0])
    skipped = [Skipped(row.line, "preamble", row.text) for row in rows if row.line < start.line]
    if skipped:
        message = f"Skipped {counted(len(skipped), 'line')} above the table, starting with {rows[0].excerpt}."
        findings.append(Finding("preamble", "info", message))
    if header is None:
        message = "There is no header, so the columns are named column_1, column_2 and so on."
        findings.append(Finding("no_header", "info", message, "If there is one, give its line as the header."))
        needed = max(row.extent for row in table_rows if len(row.cells) <= width)
        return FileLayout(("",) * width, start.line, needed, frozenset(shapes), tuple(findings), tuple(skipped))

    below = [row for row in rows if row.line > header.line]
    names = [name.strip() for name in header.cells[: max(width, header.extent)]]
    names[0] = names[0].removeprefix("# ") if header.cells[1:] and not names[0].startswith("# of") else names[0]
    for units in second_headers(header, below, shapes, told.keep):
        below.remove(units)
        skipped.append(Skipped(units.line, "units_row", units.text))
        names = [name or "".join(units.cells[i : i + 1]).strip() for i, name in enumerate(names)]
        findings.append(Finding("units_row", "info", f"Skipped line {units.line}, under the header: {units.excerpt}."))
    is_under_title = (
        len(below) == 1 and not shapes and len(header.filled) < len(below[0].filled) - (not header.cells[0])
    )
    if not below or (is_under_title and header_line is None):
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
    names += [""] * (width - len(names))
    first_line = min(
        [below[0].line, *(line for line in told.skip if line > max(header.line, *(s.line for s in skipped), 0))]
    )
    return FileLayout(tuple(names), first_line, needed, frozenset(shapes), tuple(findings), tuple(skipped))


def comment_count(lines: Iterable[str]) -> int:
    """How many lines at the top are comments or blank. None is, if all look so."""
    return next((i for i, line in enumerate(lines) if not _COMMENT.match(line)), 0)


def _realigned(rows: Sequence[Row], width: int, row_names: bool) -> Row:
    """The first row, if it is a header that is one field out because of a comment mark or row names."""
    first, labels = rows[0], [row.cells[0] for row in rows[1:]]
    if first.cells[0] == "#" and len(first.cells) == width + 1:
        return Row(first.line, first.cells[1:])
    is_short = row_names and len(first.cells) == width - 1 and any(row.extent == width for row in rows)
    # Under a title comes the header, which is unlike the row below it.
    shapes = [[shape_of(cell) == "word" for cell in row.cells[1:]] for row in rows[1:3]]
    is_title = any(len(each) != width - 1 for each in shapes[:1]) or (
        len(shapes) > 1 and all(shapes[0]) and not all(shapes[1])
    )
    is_named = is_short and not is_title and len(set(labels)) == len(labels) and not _COMMENT.match(first.cells[0])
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


def _given_header(rows: Sequence[Row], line: int) -> Row | None:
    header = next((row for row in rows if row.line == line), None)
    if line and header is None:
        raise InputError(f"Line {line} is empty or too far down to be the header. Give the line that holds the names.")
    return header


def _header(rows: Sequence[Row], shapes: dict[int, Shape], used_lines: set[int]) -> Row | None:
    """Of the rows that are unlike their columns, the best. None below a row of data can be, or that would be lost."""
    usual_step = median_low([after.line - row.line for row, after in pairwise(rows)] or [1])
    after_gap = [row.line > rows[0].line and not used_lines & {*range(row.line - usual_step, row.line)} for row in rows]
    for i, row in enumerate(rows[:20]):
        if (i == 0 or after_gap[i]) and _is_series(row, rows[i + 1 :], shapes):
            return row
    ranks: dict[int, tuple[int, int, bool, bool]] = {}
    fitting = data_rows = 0
    for i, row in enumerate(rows):
        misfits = misfits_in(row, shapes)
        fitting = 0 if misfits else fitting + 1
        data_rows = data_rows * (not after_gap[i] or bool(ranks)) + (not misfits and figures_of(row, shapes) > 1)
        if fitting == 3 or data_rows > (not ranks):
            break
        if misfits > (len(shapes) / 2 if i else 0):
            is_remark = row.cells[0].startswith("# ") or row.cells[0].endswith(":")
            names = len({*row.filled, row.cells[0].strip()})
            ranks[i], data_rows = (misfits, names, not is_remark, after_gap[i]), 0
    if ranks:
        return rows[max(ranks, key=ranks.__getitem__)]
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
    precedes_header = len(shapes) == 1 and any(misfits_in(later, shapes) for later in below[:3])
    return is_numbered(row) and not precedes_header and not any(map(is_numbered, below))


def _text_header(rows: Sequence[Row]) -> Row | None:
    """With only words to go by: the first of the fullest rows, unless its cells recur as values below."""
    usual = median_low(len(row.filled) for row in rows)
    first = next(row for row in rows if len(row.filled) + (not row.cells[0].strip()) >= usual)
    below = [row for row in rows if row.line > first.line and row.cells != first.cells]
    recurring = sum(any(row.cells[i : i + 1] == [cell] for row in below) for i, cell in enumerate(first.cells) if cell)
    return None if recurring > len(first.filled) / 2 else first
