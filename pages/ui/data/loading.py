"""Getting a table onto the Data page: the uploader, the examples, and the options for reading a file."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from linearlab.preparation import Table
from linearlab.reading.preparation import ANSWERS
from linearlab.reading.remarks import QUESTIONS
from linearlab.reading.source import ENCODINGS
from pages.ui.controls import control
from pages.ui.examples import EXAMPLES
from pages.ui.project import archive, opening
from pages.ui.project.opening import OPTION_NAMES
from pages.ui.project.record import File
from pages.ui.project.session import act, workspace
from pages.ui.project.workspace import Request
from pages.ui.text import literal, message
from pages.ui.uploads import uploader

_RAGGED = {"skip": "Leave those rows out", "pad": "Add empty cells at their end"}
CHOICES: dict[str, dict[Any, str]] = {
    "encoding": ENCODINGS | {"big5": "Traditional Chinese (Big5)", "mac_roman": "Mac Roman"},
    "separator": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Spaces"},
    "ragged": _RAGGED,
    **{asked.option: asked.answers for asked in QUESTIONS.values() if asked.option != "types"},
    "case": {"merge": "Merge them", "keep": "Keep them apart"},
}
_IN_FORM = (*CHOICES, "header", "footer")


def choose_table() -> None:
    upload, example = st.columns([3, 2], gap="medium")
    with upload:
        label = "Upload a table (CSV, Excel, Parquet, SPSS, Stata or SAS) or a saved project"
        uploader(label, "data", partial(act, opening.request_upload))
    with example:
        # It is emptied after each choice, so that it never names a table that is no longer the current one.
        options = {"options": [found.title for found in EXAMPLES], "index": None, "placeholder": "Choose an example"}
        control(st.selectbox, "Or open an example", None, _take_example, "example", **options)


def _take_example(title: str | None) -> None:
    for example in EXAMPLES:
        if example.title == title:
            act(opening.request, File.of(example))


def show_failure() -> None:
    failed = workspace().request
    if not (failed and failed.error):
        return
    name = literal(failed.file.name)
    st.error(f"**{name}**: {message(failed.error)} The table below is unchanged.", icon=":material/error:")
    with st.container(horizontal=True):
        for fix in failed.fixes:
            st.button(_RAGGED[fix], on_click=_try_again, args=(failed, {"ragged": fix}), type="primary")
        if not archive.is_project(failed.file.name, workspace().content(failed.file)):
            with st.popover("Read it another way"):
                reading_options(failed.options or {}, "failed", partial(_try_again, failed))
        st.button("Dismiss", on_click=act, args=(opening.dismiss,), type="tertiary")


def _try_again(failed: Request, changes: dict[str, Any]) -> None:
    if workspace().request == failed:
        act(opening.request, failed.file, (failed.options or {}) | changes)


def read_again(changes: dict[str, Any]) -> None:
    act(partial(opening.request_options, **changes))


def reading_options(given: dict[str, Any], place: str, store: Callable[[dict[str, Any]], None]) -> None:
    """A form of the options that are normally worked out from the file. `store` gets None for those."""
    prefix = f"{place}-{hash(repr([given.get(option) for option in OPTION_NAMES]))}-"

    def shared(option: str) -> dict[str, Any]:
        return {"label": OPTION_NAMES[option], "key": prefix + option, "placeholder": "Automatic"}

    def select(option: str, **extra: Any) -> None:
        choices = CHOICES[option]
        # With a first index, the box could not be cleared to go back to Automatic.
        st.session_state.setdefault(prefix + option, given.get(option))
        names = choices | ({} if given.get(option) in (None, *choices) else {given[option]: str(given[option])})
        st.selectbox(
            options=names, index=None, format_func=lambda value: names.get(value, value), **shared(option), **extra
        )

    def count(option: str, most: int | None = None, help: str | None = None) -> None:
        st.session_state.setdefault(prefix + option, given.get(option))
        st.number_input(min_value=0, max_value=most, value=None, help=help, **shared(option))

    def lines(option: str) -> None:
        shown = ", ".join(map(str, given.get(option, ())))
        st.text_input(OPTION_NAMES[option], shown, key=prefix + option, placeholder="As in 7, 12")

    with st.form(prefix, border=False):
        left, right = st.columns(2)
        with left:
            select("encoding", accept_new_options=True)
            select("separator")
            count("header", help="0 if the file has none.")
            count("footer", 10_000, help="0 keeps every row, totals too.")
            select("ragged")
            lines("keep")
        with right:
            for option in ANSWERS:
                select(option)
            lines("skip")

        def submit() -> None:
            typed = {
                option: re.findall(r"[1-9]\d{0,11}", st.session_state[prefix + option]) for option in ("keep", "skip")
            }
            chosen = {option: st.session_state[prefix + option] for option in _IN_FORM}
            store(chosen | {option: [*map(int, numbers)] or None for option, numbers in typed.items()})

        st.form_submit_button("Read again", on_click=submit)


def choose_sheet(table: Table) -> None:
    """Each sheet keeps its own work."""
    options = {"options": sorted(table.sheets), "width": 220, "label_visibility": "collapsed"}
    control(st.selectbox, "Sheet", table.sheets[0], partial(act, opening.request_sheet), "sheet", **options)
