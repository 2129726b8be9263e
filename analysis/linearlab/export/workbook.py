"""A fit's tables as an Excel workbook, with every digit kept and no text ever taken for a formula."""

import io
import math
import re
from numbers import Real

import pandas as pd
import xlsxwriter

from linearlab.export.paper import Paper
from linearlab.export.relativities import relativities
from linearlab.presentation import wording
from linearlab.presentation.narrative import sentences

_RELATIVITIES = (
    "A prediction is the base times one relativity from each factor, with a per-unit one raised to the power of its "
    "term's value. Between a curve's values, interpolate."
)
_HEADER_ROW = 3
_STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 13},
    "note": {"italic": True, "font_color": "#5b6676"},
    "prose": {"text_wrap": True, "valign": "top"},
    "first heading": {"bold": True, "bottom": 1, "bg_color": "#eef2f7"},
    "heading": {"bold": True, "bottom": 1, "bg_color": "#eef2f7", "align": "right"},
    "word": {"align": "right"},
    "whole": {"num_format": "#,##0"},
    "large": {"num_format": "#,##0.00"},
    "figure": {"num_format": "0.0000"},
    "tiny": {"num_format": "0.00E+00"},
    "share": {"num_format": "0.0%"},
}


def workbook(paper: Paper) -> bytes:
    fit, content = paper.fit, io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        if fit.equation.link == "log":
            per = f" It is per unit of {fit.spec.exposure}." if fit.spec.exposure else ""
            per += f" Multiply it by exp({fit.spec.offset})." * bool(fit.spec.offset)
            per += " A date counts days from 1970." * bool(fit.problem.encoding.dates)
            per += " Where a level has no events, choose another reference." * fit.estimate.has_infinite
            per += "".join(f" A missing {name} is {value:.12g}." for name, value in fit.problem.encoding.fills.items())
            _write_table(book, styles, "Relativities", _RELATIVITIES + per, relativities(fit), labels=2)
        for name in sorted(paper.sections, key=lambda name: name == "data"):
            for table in paper.sections[name]:
                _write_table(book, styles, table.title, table.note, table.numbers)
        _write_notes(book.add_worksheet("Notes"), styles, paper)
    return content.getvalue()


def _write_table(
    book: xlsxwriter.Workbook, styles: dict, title: str, note: str, table: pd.DataFrame, labels: int = 1
) -> None:
    sheet = book.add_worksheet(_sheet_name(book, title))
    sheet.write_string(0, 0, title, styles["title"])
    sheet.write_string(1, 0, note, styles["note"])
    for column, (heading, values) in enumerate(table.reset_index(allow_duplicates=True).items()):
        is_label = column < labels
        sheet.write_string(_HEADER_ROW, column, heading, styles["first heading" if is_label else "heading"])
        longest = max(map(len, [heading, *(values if is_label else [])]))
        sheet.set_column(column, column, min(max(longest + 3, 12), 60))
        for row, value in enumerate(values, _HEADER_ROW + 1):
            if isinstance(value, str):
                sheet.write_string(row, column, value, None if is_label else styles["word"])
            elif isinstance(value, Real) and math.isinf(value):
                sheet.write_string(row, column, wording.number(float(value)), styles["word"])
            elif pd.notna(value):
                sheet.write_number(row, column, value, styles[_number_style(heading, value)])
    sheet.freeze_panes(_HEADER_ROW + 1, labels)


def _sheet_name(book: xlsxwriter.Workbook, title: str) -> str:
    """Excel allows 31 characters, bars some, and tells no names apart by case."""
    name = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", title if len(title) <= 31 else title.rsplit(maxsplit=2)[0])[
        :31
    ].strip()
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    return f"{name[:26]} {len(taken) + 1}" if name.lower() in taken else name


def _number_style(heading: str, value: float) -> str:
    heading = heading.rpartition(": ")[2]
    if heading == "Share":
        return "share"
    if value % 1 == 0 and heading in ("Rows", "Events", "Missing", "df", "Value"):
        return "whole"
    return "large" if abs(value) >= 100 else "tiny" if 0 < abs(value) < 1e-4 else "figure"


def _write_notes(sheet: xlsxwriter.worksheet.Worksheet, styles: dict, paper: Paper) -> None:
    fit = paper.fit
    notes = [
        ("Data", fit.table.name),
        ("Formula", fit.spec.formula),
        *(("Result", sentence) for sentence in sentences(fit.model)),
        *(("Warning" if finding.severity == "warning" else "Note", str(finding)) for finding in fit.findings),
        ("Methods", paper.methods),
    ]
    sheet.set_column(0, 0, 12)
    sheet.set_column(1, 1, 110)
    for row, cells in enumerate(notes):
        for column, text in enumerate(cells):
            sheet.write_string(row, column, text, styles["prose"])
