"""Opening a table, a sheet or a project file, and what becomes of the work so far."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from linearlab.findings import InputError, listed, quoted
from linearlab.preparation import Preparation, Table
from linearlab.reading.data_rows import RaggedRows
from pages.ui.project import archive
from pages.ui.project.record import File, Project, Work
from pages.ui.project.tables import COLUMN_CHOICES, layout_of, prepared
from pages.ui.project.workspace import Request, Workspace

OPTION_NAMES = {
    "encoding": "Encoding",
    "header": "Header line",
    "footer": "Rows to drop at the end",
    "separator": "Separator",
    "decimal": "Numbers in doubt",
    "date_order": "Dates in doubt",
    "ragged": "Rows of the wrong length",
    "last_year": "Two-digit years",
    "censored": "Values beyond a limit",
    "case": "Labels that differ by case",
    "keep": "Lines put back",
    "skip": "Lines left out",
}

_MOST_SHEETS_TRIED = 5
Outcome = tuple[str, Project, list[str]]


def request(workspace: Workspace, file: File, options: dict[str, Any] | None = None) -> None:
    """The file is read at the top of the next run, where its progress shows. A request outlives a run cut short."""
    workspace.request = Request(file, options and {name: value for name, value in options.items() if value is not None})
    workspace.drop_unused_files()


def request_upload(workspace: Workspace, name: str, content: bytes) -> None:
    request(workspace, workspace.add_file(name, content))


def request_options(workspace: Workspace, **changes: Any) -> None:
    """Read the Data page's table again with some options changed."""
    work = workspace.project.work("data")
    sheet = {"sheet": workspace.project.sheet or work.reading.sheet}
    request(workspace, work.file, layout_of(work.reading) | sheet | changes)


def request_sheet(workspace: Workspace, sheet: str) -> None:
    project = workspace.project
    options = layout_of(project.sheets[sheet].reading) if sheet in project.sheets else {}
    request(workspace, project.work("data").file, options | {"sheet": sheet})


def dismiss(workspace: Workspace) -> None:
    workspace.request = None
    workspace.drop_unused_files()


def fulfil(workspace: Workspace) -> None:
    """Read what was asked for. If that fails the Project stays as it is, and the request says why."""
    with workspace.reading_lock:
        asked = workspace.request
        if asked is None or asked.error:
            return
        failed = None
        try:
            step, project, notices = _opened(workspace, asked)
            if workspace.request is asked:
                workspace.commit(step, project, notices)
        except InputError as error:
            failed = replace(asked, error=str(error), fixes=error.fixes if isinstance(error, RaggedRows) else ())
        except (KeyError, StopIteration):
            if workspace.request is asked:  # Otherwise a later request has taken this one's file away.
                raise
        if workspace.request is asked:
            workspace.request = failed
        workspace.drop_unused_files()


def _opened(workspace: Workspace, asked: Request) -> Outcome:
    project, file = workspace.project, asked.file
    if archive.is_project(file.name, content := workspace.content(file)):
        opened, files = archive.unpacked(content)
        workspace.files |= files
        if opened.own:
            prepared(workspace, opened.own)
        return f"Open {file.name}", opened, ["Undo brings back the work that was open."] * workspace.has_choices
    if asked.options is not None and file == project.work("data").file:
        return _read_again(workspace, asked.options)
    step = f"Open {file.name}"
    if file.is_example and file.name in project.examples:
        return step, project.opening({"": project.examples[file.name]}), []
    if project.own and (carried := _carried(workspace, project.own, asked)):
        return step, *carried
    work = Work(file=file, reading=Preparation.of(**asked.options or {}))
    opened = project.opening({_sheet_of(prepared(workspace, work).whole): work})
    left = {each.file.name for each in project.sheets.values() if each.has_choices and not each.file.is_example}
    notice = f"This is another table, so the pages start afresh. Undo brings back your work on {quoted(left)}."
    return step, opened, [notice] * bool(left)


def _read_again(workspace: Workspace, options: dict[str, Any]) -> Outcome:
    project = workspace.project
    current = project.work("data")
    before, rows_before = set(prepared(workspace, current).whole.frame), _row_count(workspace, current)
    sheet = options.get("sheet", "") if project.sheet else ""
    if sheet == project.sheet or sheet in project.sheets:
        work = _laid_out(project.sheets.get(sheet, current), options)
        is_alike = _are_alike(before, prepared(workspace, work).whole)
        if sheet == project.sheet and not is_alike:  # A new header makes new columns, which earlier proposals lack.
            work = work.changed(drafts={page: d for page, d in work.drafts.items() if d.origin != "proposal"})
        notices: list[str] = []
        if sheet == project.sheet and _row_count(workspace, work) != rows_before:
            work, notices = _with_every_row(work)
    else:
        work = Work(file=current.file, reading=Preparation.of(**options))
        if is_alike := _are_alike(before, prepared(workspace, work).whole):
            work = _laid_out(current, options).changed(drop_rows=())
        notices = [f"This sheet starts with your choices for '{project.sheet}'."] * (is_alike and current.has_choices)
    step = "Reading options" if sheet == project.sheet else f"Sheet {sheet}"
    return step, project.changed(sheets=project.sheets | {sheet: work}, sheet=sheet), notices


def _carried(workspace: Workspace, old: Work, asked: Request) -> tuple[Project, list[str]] | None:
    """The work so far on the new file, if that is a version of the same table or has one of its sheets."""
    project, file = workspace.project, asked.file
    work, table = _successor(workspace, old, asked)
    sheets = {name: each.changed(file=file) for name, each in project.sheets.items() if name in table.sheets}
    if work:
        sheet = _sheet_of(table)
        sheets = {name: each for name, each in sheets.items() if name != project.sheet} | {sheet: work}
    elif others := [name for name in sheets if name != project.sheet]:
        sheet = others[0]
        sheets = {name: sheets[name].reading_with(sheet=name) for name in others}
        prepared(workspace, sheets[sheet])
    else:
        return None
    before, after = (layout_of(each.reading) if work else {} for each in (old, work or old))
    given = {name: OPTION_NAMES[name] for name in before if name != "sheet"}
    same = [label for name, label in given.items() if after.get(name) == before[name]]
    dropped = [label for label in given.values() if label not in same]
    placed = {*sheets, *[project.sheet] * bool(work)}
    gone = [name for name, each in project.sheets.items() if name not in placed and each.has_choices]
    notices = {
        f"Your choices now apply to the new {file.name}.": any(each.has_choices for each in project.sheets.values()),
        f"The sheet '{sheet}' is open, in place of '{project.sheet}'.": sheet and project.sheet not in ("", sheet),
        f"It is read with your earlier {quoted(same)}; Reading options can change that.": same,
        f"Your earlier {quoted(dropped)} did not suit it, and no longer apply.": dropped,
        f"Your work on the sheet {quoted(gone)} has no place in it. Undo brings that back.": gone,
    }
    said = [text for text, is_due in notices.items() if is_due]
    for name, each in sheets.items() if file.digest != old.file.digest else ():
        sheets[name], more = _with_every_row(each)
        said += more
    return project.changed(sheets=sheets, sheet=sheet), said


def _row_count(workspace: Workspace, work: Work) -> int:
    return len(prepared(workspace, work).whole.frame)


def _with_every_row(work: Work) -> tuple[Work, list[str]]:
    """A row's number may now be that of another row."""
    notice = f"The rows may have moved, so those that you left out by number ({listed(work.drop_rows, 6)}) are back."
    return work.changed(drop_rows=()), [notice] * bool(work.drop_rows)


def _successor(workspace: Workspace, old: Work, asked: Request) -> tuple[Work | None, Table]:
    """The old work on the new file's table that is like the old one, and that table; or else None, and any table."""
    project, before = workspace.project, set(prepared(workspace, old).whole.frame)
    # Lines move from one version of a file to the next.
    unsuited = ("sheet",) if asked.file.digest == old.file.digest else ("sheet", "keep", "skip")
    layout = {name: value for name, value in layout_of(old.reading).items() if name not in unsuited}

    def on(sheet: str | None) -> tuple[Work, Table] | None:
        tries: list[dict[str, Any]] = [asked.options] if asked.options is not None else [layout, {}] if layout else [{}]
        for options in tries:
            work = _laid_out(old.changed(file=asked.file), {"sheet": sheet} | options)
            with suppress(InputError):
                table = prepared(workspace, work).whole
                is_free = _sheet_of(table) in ("", project.sheet) or _sheet_of(table) not in project.sheets
                if is_free and _are_alike(before, table, asked.file.name == old.file.name):
                    return work, table
        return None

    if found := on(project.sheet or None):
        return found
    plain = prepared(workspace, Work(file=asked.file, reading=Preparation.of(**asked.options or {}))).whole
    new_sheets: list[str | None] = [name for name in plain.sheets if name not in project.sheets]
    if not plain.sheets[1:]:
        new_sheets = [None] * bool(project.sheet)
    return next(filter(None, map(on, new_sheets[:_MOST_SHEETS_TRIED])), (None, plain))


def _laid_out(work: Work, options: dict[str, Any]) -> Work:
    choices = {name: value for name, value in work.reading.options.items() if name in COLUMN_CHOICES}
    return work.changed(reading=Preparation.of(**options, **choices))


def _sheet_of(table: Table) -> str:
    return table.sheets[0] if table.sheets[1:] else ""


def _are_alike(columns: set[str], table: Table, has_same_name: bool = False) -> bool:
    """Whether most of the narrower table's columns are in the other; under one name, half will do."""
    return 2 * len(columns & set(table.frame)) + has_same_name > min(len(columns), table.frame.shape[1])
