"""Says what was assumed about the columns of a file, and what is still in doubt."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from linearlab.findings import Finding, counted, in_code, quoted
from linearlab.reading.column_types import TypedColumn

# Finding code -> the option that settles it, and what each of its values means.
QUESTIONS = {
    "ambiguous_number": ("decimal", {".": "1,234.5 (decimal point)", ",": "1.234,5 (decimal comma)"}),
    "ambiguous_date": ("date_order", {"dmy": "Day first", "mdy": "Month first"}),
}
_DOUBTS = {
    "number": (
        "the mark could be a decimal mark or a thousands mark",
        "Choose the decimal mark on the Data page" + in_code("decimal='.' or decimal=','") + ".",
    ),
    "date": (
        "either the day or the month could come first",
        "Choose the order on the Data page" + in_code("date_order='dmy' or date_order='mdy'") + ".",
    ),
}
_NAMED_AS_DATE = re.compile(r"(?i)(\b|_)(date|datum|fecha|day|time|timestamp|when|at|dob)(\b|_)|日期|[a-z](?-i:Date)")
# A spreadsheet's day numbers for 1950 to 2050.
_SERIALS = (18_264, 54_789)
_CONVENTIONS = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}


def doubt(kind: str) -> str:
    return _DOUBTS[kind][0]


def remarks(columns: Mapping[str, TypedColumn], lines: np.ndarray | None) -> Iterator[Finding]:
    """`lines` gives each row's line in the file; without it, rows are counted from 1."""
    alike = defaultdict(list)
    for name, column in columns.items():
        yield from column.findings
        if len(column.doubtful):
            message = f"'{name}' is ambiguous: in '{column.doubtful.iloc[0]}', {doubt(column.kind)}."
            yield Finding(f"ambiguous_{column.kind}", "warning", message, _DOUBTS[column.kind][1], (name,))
            continue
        if len(column.unread):
            yield _unread(name, column, lines)
        for remark in _readings(name, column):
            alike[remark].append(name)
    for (code, text), names in alike.items():
        subject = quoted(names, 3) if len(names) <= 3 else counted(len(names), "column")
        yield Finding(code, "info", text.replace("{}", subject, 1), columns=tuple(names))


def _readings(name: str, column: TypedColumn) -> Iterator[tuple[str, str]]:
    convention, unit = column.style.convention, column.style.unit
    if column.is_assumed:
        yield "convention_assumed", f"Read {{}} with {_CONVENTIONS[convention]}, like the rest of the file."
    elif column.shows_convention and convention != ".":
        yield "convention", f"Read {{}} with {_CONVENTIONS[convention]}."
    if unit == "%":
        yield "unit", "Percentages in {} are fractions: 12% is 0.12."
    elif unit:
        yield "unit", f"Numbers in {{}} are in {unit}."
    if column.missing_words:
        yield "missing_words", f"Counted {quoted(column.missing_words, 4)} as missing in {{}}."
    if column.kind == "number" and _NAMED_AS_DATE.search(name) and _in_serial_range(column.values):
        yield "serial_dates", "The numbers in {} may be spreadsheet dates. If so, set the type to date."
    if column.values.isna().all():
        yield "empty_column", "There are no values in {}."


def _in_serial_range(values: pd.Series) -> bool:
    return bool(_SERIALS[0] <= values.min() <= values.max() <= _SERIALS[1])


def _unread(name: str, column: TypedColumn, lines: np.ndarray | None) -> Finding:
    cells = column.unread
    shown = ", ".join(
        f"'{text[:40]}' ({f'row {row + 1}' if lines is None else f'line {lines[row]}'})"
        for row, text in cells.drop_duplicates().head(5).items()
    )
    message = (
        f"'{name}' holds {column.kind}s, but {counted(len(cells), 'cell')} could not be read and "
        f"{'counts' if len(cells) == 1 else 'count'} as missing: {shown}{', and more' if len(cells) > 5 else ''}."
    )
    remedy = "Correct the cells, declare them as missing codes, or set the column's type to label."
    return Finding("unread_cells", "warning", message, remedy, (name,))
