"""A Fit -> files to take home.

workbook and typeset lay out the report_tables; report adds charts, checks and the methods paragraph.
"""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from linearlab.export.report import report
from linearlab.export.script import script
from linearlab.export.typeset import csv, latex, word
from linearlab.export.workbook import workbook
from linearlab.files import replacing
from linearlab.findings import InputError, quoted
from linearlab.fitting import Fit

__all__ = ["save_report", "save_script", "save_tables"]

TABLE_FORMATS: dict[str, Callable[[Fit], bytes]] = {".xlsx": workbook, ".csv": csv, ".tex": latex, ".html": word}


def save_report(fit: Fit, path: str | PathLike[str]) -> None:
    """One HTML file that opens offline: data, model, tables, charts, checks, threshold and methods."""
    _save(path, report(fit))


def save_tables(fit: Fit, path: str | PathLike[str]) -> None:
    """The tables, in the format that the name ends in: .xlsx, .csv (the coefficients), .tex, or .html for Word."""
    _save(path, table_format(path)(fit))


def save_script(fit: Fit, path: str | PathLike[str], data: str | PathLike[str] | None = None) -> None:
    """Python that repeats the fit and its threshold. It reads `data`, or else the file that was fitted."""
    _save(path, script(fit, data))


def table_format(path: str | PathLike[str]) -> Callable[[Fit], bytes]:
    if (suffix := Path(path).suffix.lower()) not in TABLE_FORMATS:
        raise InputError(f"'{path}' names no format for tables. The endings are {quoted(TABLE_FORMATS)}.")
    return TABLE_FORMATS[suffix]


def _save(path: str | PathLike[str], content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
