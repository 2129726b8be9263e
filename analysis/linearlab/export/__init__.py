"""A Fit -> files to take home.

report_tables lists the tables, and a Paper holds those that were chosen. word, workbook and typeset lay them out;
report adds charts and checks. The options of each function here are the fields of `Contents`.
"""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from linearlab.export.contents import Contents
from linearlab.export.paper import Paper
from linearlab.export.report import report
from linearlab.export.report_table import ReportTable
from linearlab.export.script import script
from linearlab.export.typeset import csv, html, latex
from linearlab.export.word import word
from linearlab.export.workbook import workbook
from linearlab.files import replacing
from linearlab.findings import InputError, quoted
from linearlab.fitting import Fit
from linearlab.spec import Spec

__all__ = ["save_report", "save_script", "save_tables", "tables"]

Format = Callable[[Paper], bytes]
TABLE_FORMATS: dict[str, Format] = {".docx": word, ".xlsx": workbook, ".csv": csv, ".tex": latex, ".html": html}


def tables(fit: Fit, **options: Any) -> list[ReportTable]:
    """The tables of a report, each with its `title`, `note`, rounded `text` and unrounded `numbers`."""
    return paper_of(fit, **options).tables


def save_report(fit: Fit, path: str | PathLike[str], **options: Any) -> None:
    """A Word file, if the name ends in .docx; or else one HTML file that opens offline, with charts and checks too."""
    save(path, report_format(path)(paper_of(fit, **options)))


def save_tables(fit: Fit, path: str | PathLike[str], **options: Any) -> None:
    """The tables, in the format that the name ends in: .docx, .xlsx, .csv (the coefficients), .tex or .html."""
    save(path, table_format(path)(paper_of(fit, **options)))


def save_script(fit: Fit, path: str | PathLike[str], data: str | PathLike[str] | None = None, **options: Any) -> None:
    """Python that repeats the fit, its threshold and its tables. It reads `data`, or else the file that was fitted."""
    save(path, script(paper_of(fit, **options), data))


def paper_of(fit: Fit, **options: Any) -> Paper:
    for name in ("tables", "described", "means", "subgroups"):
        options[name] = [options[name]] if isinstance(options.get(name), str) else options.get(name)
    if isinstance(models := options.get("models"), list | tuple):
        options["models"] = [other if isinstance(other, dict | Spec) else _spec_beside(fit, other) for other in models]
    return Paper(fit, Contents.of(**options))


def _spec_beside(fit: Fit, other: object) -> Spec:
    """The report and its script fit each other model anew, which has to give that very model."""
    if isinstance(other, Fit) and other.table.frame.equals(fit.table.frame):
        is_frozen = bool(other.decision and other.decision.policy and other.decision.policy.frozen)
        if other.statistics["n"] == fit.statistics["n"] if other.spec.is_same_model(fit.spec) else not is_frozen:
            return other.spec
    raise InputError("The models of a report are fits to the whole of its own table. For others, use side_by_side().")


def report_format(path: str | PathLike[str]) -> Format:
    return word if Path(path).suffix.lower() == ".docx" else report


def table_format(path: str | PathLike[str]) -> Format:
    if (suffix := Path(path).suffix.lower()) not in TABLE_FORMATS:
        raise InputError(f"'{path}' names no format for tables. The endings are {quoted(TABLE_FORMATS)}.")
    return TABLE_FORMATS[suffix]


def save(path: str | PathLike[str], content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
