"""Says what was assumed about the columns of a file, and what is still in doubt."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linearlab.findings import Finding, counted, in_code, quoted
from linearlab.reading.clock import HOURS, MINUTES
from linearlab.reading.codes import NAMED_AS_DATE
from linearlab.reading.dates import USUAL_LAST_YEAR
from linearlab.reading.preparation import Preparation
from linearlab.reading.typed_column import TypedColumn


class Asked(NamedTuple):
    """What the column seems to hold, the option that settles the question, and what each of its values means."""

    kind: str
    option: str
    answers: dict[Any, str]
    prompt: str
    remedy: str


def _or_labels(kind: str) -> Asked:
    answers = {kind: f"{kind.capitalize()}s, and anything else is missing", "label": "Labels"}
    remedy = "Choose its type on the Data page" + in_code(f"types={{column: '{kind}'}} or 'label'")
    return Asked(kind, "types", answers, "Which does it hold?", remedy)


# A column with one of these findings stays as text, and no model takes it until the question is answered.
QUESTIONS = {
    "ambiguous_number": Asked(
        "number",
        "decimal",
        {".": "1,234.5 (decimal point)", ",": "1.234,5 (decimal comma)"},
        "Which way is it written?",
        "Choose the decimal mark on the Data page" + in_code("decimal='.' or decimal=','"),
    ),
    "ambiguous_date": Asked(
        "date",
        "date_order",
        {"dmy": "Day first", "mdy": "Month first"},
        "Which way is it written?",
        "Choose the order on the Data page" + in_code("date_order='dmy' or date_order='mdy'"),
    ),
    "ambiguous_year": Asked(
        "date",
        "last_year",
        {year: f"From {year - 99} to {year}" for year in (date.today().year, USUAL_LAST_YEAR, 2099)},
        "When do two-digit years fall?",
        "Choose the years on the Data page" + in_code(f"last_year={date.today().year} for dates in the past"),
    ),
    "censored_values": Asked(
        "number",
        "censored",
        {"limit": "The limit itself", "half": "Half of a lower limit", "missing": "Missing"},
        "What should such values count as?",
        "Choose what they count as on the Data page" + in_code("censored='limit', 'half' or 'missing'"),
    ),
    "numbers_or_labels": _or_labels("number"),
    "dates_or_labels": _or_labels("date"),
}
# A spreadsheet's day numbers for 1950 to 2050.
_SERIALS = (18_264, 54_789)
_CONVENTIONS = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}


def remarks(columns: Mapping[str, TypedColumn], lines: np.ndarray | None, told: Preparation) -> Iterator[Finding]:
    """`lines` gives each row's line in the file; without it, rows are counted from 1."""
    alike = defaultdict(list)
    for name, column in columns.items():
        yield from column.findings
        if question := column.question:
            why = question.why.replace("{}", question.cells.iloc[0]) if len(question.cells) else question.why
            remedy = f"{QUESTIONS[question.code].remedy}."
            yield Finding(question.code, "warning", f"'{name}' is ambiguous: {why}.", remedy, (name,))
            continue
        if len(column.unread):
            yield _unread(name, column, lines)
        for remark in _readings(name, column, told):
            alike[remark].append(name)
    for (code, text), names in alike.items():
        subject = quoted(names, 3) if len(names) <= 3 else counted(len(names), "column")
        yield Finding(code, "info", text.replace("{}", subject, 1), columns=tuple(names))


def _readings(name: str, column: TypedColumn, told: Preparation) -> Iterator[tuple[str, str]]:
    convention, unit = column.style.convention, column.style.unit
    if column.is_assumed:
        yield "convention_assumed", f"Read {{}} with {_CONVENTIONS[convention]}, like the rest of the file."
    elif column.shows_convention and convention != ".":
        yield "convention", f"Read {{}} with {_CONVENTIONS[convention]}."
    if unit == "%":
        yield "unit", "Percentages in {} are fractions: 12% is 0.12."
    elif unit in (HOURS, MINUTES):
        yield "unit", f"Times in {{}} are numbers of {unit.split()[0]}: 2:30 is 2.5."
    elif unit:
        yield "unit", f"Numbers in {{}} are in {unit}."
    if column.has_short_years:
        last = told.last_year or USUAL_LAST_YEAR
        yield "short_years", f"Two-digit years in {{}} fall from {last - 99} to {last}."
    if column.missing_words:
        yield "missing_words", f"Counted {quoted(column.missing_words, 4)} as missing in {{}}."
    if column.kind == "number" and NAMED_AS_DATE.search(name) and _in_serial_range(column.values):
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
