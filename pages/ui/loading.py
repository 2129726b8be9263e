"""Getting a table onto the Data page: the uploader, the examples, and the options for reading a file."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from linearlab.findings import InputError
from linearlab.tables import Table, read_table
from linearlab.tables.remarks import QUESTIONS
from linearlab.tables.rows import RaggedRows
from linearlab.tables.source import Source
from pages.ui.examples import EXAMPLES
from pages.ui.session import set_table
from pages.ui.text import literal
from pages.ui.uploads import taken

_RAGGED = {"skip": "Leave those rows out", "pad": "Add empty cells at their end"}
_CHOICES: dict[str, tuple[str, dict[str, str]]] = {
    "separator": ("Separator", {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Spaces"}),
    "decimal": ("Numbers in doubt", QUESTIONS["ambiguous_number"][1]),
    "date_order": ("Dates in doubt", QUESTIONS["ambiguous_date"][1]),
    "ragged": ("Rows of the wrong length", _RAGGED),
}
_ENCODINGS = ("utf-8", "utf-16", "cp1252", "gb18030", "cp1250", "cp1251", "shift_jis", "euc_kr", "big5", "mac_roman")


@dataclass(frozen=True)
class Reading:
    """A file and the options to read it with. `error` says why the last try failed."""

    source: Source
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    error: InputError | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(table.source or b"", table.name, table.preparation.options)

    def request(self, **changes: Any) -> None:
        """For a widget's callback: the file is read at the top of the next run, where its progress shows."""
        st.session_state["reading"] = replace(self, options=self.options | changes, error=None)


def choose_table() -> None:
    upload, example = st.columns([3, 2], gap="medium")
    read_requested()  # Before the widgets are drawn, since a new table drops the callbacks of those that exist.
    # A new key each time empties the widgets, so that neither names a table that is no longer the current one.
    turn = st.session_state.get("tables_chosen", 0)
    upload.file_uploader(
        "Upload a table: CSV, TSV, Excel or Parquet, plain or zipped",
        key=f"upload-{turn}",
        on_change=_take_upload,
        args=(f"upload-{turn}",),
    )
    example.selectbox(
        "Or open an example",
        [found.title for found in EXAMPLES],
        index=None,
        placeholder="Choose an example",
        key=f"example-{turn}",
        on_change=_take_example,
        args=(f"example-{turn}",),
    )
    if failed := st.session_state.get("reading"):
        _show_failure(failed)


def _take_upload(key: str) -> None:
    # A click during the read calls this again, with a stand-in for the file removed below.
    if isinstance(file := st.session_state[key], UploadedFile):
        _start(Reading(taken(file), file.name))


def _take_example(key: str) -> None:
    for example in EXAMPLES:
        if example.title == st.session_state[key]:
            _start(Reading(example.path, example.file))


def _start(reading: Reading) -> None:
    reading.request()
    st.session_state["tables_chosen"] = st.session_state.get("tables_chosen", 0) + 1


def read_requested() -> None:
    """Reads the file that was asked for, if any. A request outlives a run that a click cuts short."""
    reading: Reading | None = st.session_state.get("reading")
    if reading and not reading.error:
        with st.spinner(f"Reading {literal(reading.name)}…", show_time=True):
            try:
                set_table(read_table(reading.source, name=reading.name, **reading.options))
                del st.session_state["reading"]
            except InputError as error:
                # Its traceback would keep the half-read cells in memory.
                st.session_state["reading"] = replace(reading, error=error.with_traceback(None))


def _show_failure(reading: Reading) -> None:
    st.error(
        f"**{literal(reading.name)}**: {literal(reading.error)} The table below is unchanged.", icon=":material/error:"
    )
    with st.container(horizontal=True):
        for fix in reading.error.fixes if isinstance(reading.error, RaggedRows) else ():
            st.button(_RAGGED[fix], on_click=reading.request, kwargs={"ragged": fix}, type="primary")
        with st.popover("Read it another way"):
            reading_options(reading, "failed")
        st.button("Dismiss", on_click=st.session_state.pop, args=("reading", None), type="tertiary")


def reading_options(reading: Reading, place: str) -> None:
    """A form of the options that are normally worked out from the file."""
    given = reading.options
    prefix = f"{place}-{hash((reading.name, repr(given)))}-"

    def shared(option: str) -> dict[str, Any]:
        return {"key": prefix + option, "placeholder": "Automatic"}

    def select(option: str, label: str, choices: dict[str, str], **extra: Any) -> None:
        index = list(choices).index(given[option]) if given.get(option) in choices else None
        st.selectbox(label, choices, index, lambda value: choices.get(value, value), **shared(option), **extra)

    def apply() -> None:
        chosen = {option: st.session_state[prefix + option] for option in (*_CHOICES, "encoding", "header", "footer")}
        reading.request(**chosen)

    with st.form(prefix, border=False):
        left, right = st.columns(2)
        with left:
            encodings = [*_ENCODINGS, given.get("encoding", _ENCODINGS[0])]
            select("encoding", "Encoding", {name: name for name in encodings}, accept_new_options=True)
            st.number_input("Header line (0 for none)", 0, value=given.get("header"), **shared("header"))
            st.number_input("Rows to drop at the end", 0, value=given.get("footer"), **shared("footer"))
        with right:
            for option, (label, choices) in _CHOICES.items():
                select(option, label, choices)
        st.form_submit_button("Read again", on_click=apply)


def choose_sheet(table: Table) -> None:
    """Another sheet is another table, so the choices made for this one stay behind."""
    key = f"sheet-{table.digest}"
    fresh = replace(Reading.of(table), options={})
    st.selectbox(
        "Sheet",
        table.sheets,
        key=key,
        width=220,
        label_visibility="collapsed",
        on_change=lambda: fresh.request(sheet=st.session_state[key]),
    )
