"""A fit's tables as CSV, as LaTeX, and as HTML that keeps its rules when it is pasted."""

import re
from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from linearlab.description.table_one import INDENT
from linearlab.export.paper import Paper
from linearlab.export.report_table import ReportTable
from linearlab.presentation.tables import published_table
from linearlab.reading.writing import csv_header, csv_rows, for_excel

TEMPLATES = Environment(
    loader=PackageLoader("linearlab.export"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)

# Brackets and stars are braced because, at the start of a row, they would be taken as options of the \\ before.
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*`"}
    | {mark: f"${mark}$" for mark in "<>|"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "∞": r"$\infty$", "²": r"\textsuperscript{2}", "≥": r"$\geq$", "≤": r"$\leq$"}
)
_FLOATING_ROWS = 35
_NO_WIDER = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def csv(paper: Paper) -> bytes:
    """The coefficients, unrounded."""
    table = published_table(paper.fit.model).reset_index()
    return for_excel(csv_header(table.columns) + csv_rows(table))


def html(paper: Paper) -> bytes:
    return TEMPLATES.get_template("tables.html").render(report_tables=paper.tables, methods=paper.methods).encode()


def latex(paper: Paper) -> bytes:
    tables = map(_latex_table, paper.tables)
    return "\n\n".join([r"% In the preamble: \usepackage{booktabs,graphicx,longtable}", *tables, ""]).encode()


def _latex_table(found: ReportTable) -> str:
    table, alignment = found.text.reset_index(allow_duplicates=True), "l" + "r" * len(found.text.columns)
    caption = r"\caption{" + _escaped(f"{found.title}. {found.note}") + "}"
    head = [r"\toprule", _latex_row(map(_stacked, table.columns)), r"\midrule"]
    body = [*(_latex_row(map(_escaped, row)) for row in table.itertuples(index=False)), r"\bottomrule"]
    if len(table) > _FLOATING_ROWS:
        lines = [r"{\footnotesize\setlength{\tabcolsep}{3pt}", rf"\begin{{longtable}}{{{alignment}}}", caption + r" \\"]
        return "\n".join([*lines, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\end{longtable}}"])
    lines = [r"\begin{table}[htbp]", r"\centering\small", caption, _NO_WIDER, rf"\begin{{tabular}}{{{alignment}}}"]
    return "\n".join([*lines, *head, *body, r"\end{tabular}}", r"\end{table}"])


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _stacked(heading: str) -> str:
    """'Adjusted odds ratio' takes two lines, to keep its column narrow."""
    first, _, rest = _escaped(heading).partition(" ")
    return rf"\shortstack[r]{{{first}\\{rest}}}" if first in ("Crude", "Adjusted") else _escaped(heading)


def _escaped(text: object) -> str:
    indent = r"\quad " * str(text).startswith(INDENT)
    return indent + re.sub(r"[\s\x00-\x1f\x7f]+", " ", str(text)).strip().translate(_LATEX).replace("--", "-{}-{}")
