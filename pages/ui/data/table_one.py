"""The Table 1 tab."""

from functools import partial

import streamlit as st

from linearlab.description.table_one import TableOne, usual_columns
from linearlab.export.study_tables import of_table_one
from linearlab.export.word import word_of_table
from linearlab.findings import quoted
from linearlab.preparation import Table
from pages.ui.browser import download_button
from pages.ui.controls import choice, control
from pages.ui.form.lookups import number_columns
from pages.ui.project.session import remember
from pages.ui.results.paper import choose, group_columns, publishing, show_report_table, storing
from pages.ui.text import literal

_MOST_UNASKED = 40


def table_one_panel(table: Table) -> None:
    chosen = publishing("data")
    left, right = st.columns([2, 3], vertical_alignment="bottom")
    with left:
        groups = {None: "No groups"} | {name: name for name in group_columns(table)}
        choice("Group by", chosen.by, groups, storing("data", "Groups of Table 1", "by"), "table-one-by")
    usual = remember((table.digest, "described"), partial(usual_columns, table))
    columns = usual[:_MOST_UNASKED] if chosen.described is None else list(chosen.described)
    with right.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Columns and counts"):
            options = list(dict.fromkeys([*table.frame.columns, *columns]))
            store = partial(choose, "data", "Columns of Table 1", "described")
            control(st.multiselect, "Columns to describe", columns, store, "table-one-columns", options=options)
            counts = {None: "Once"} | {name: f"As often as {name} says" for name in number_columns(table)}
            store = partial(choose, "data", "Counts of Table 1", "frequency")
            choice("Each row counts", chosen.frequency, counts, store, "table-one-frequency")
        if chosen.by:
            tests = storing("data", "Tests of Table 1", "group_tests")
            control(st.toggle, "Tests", chosen.group_tests, tests, "table-one-tests")
        place = st.container(width="content")
    by, frequency = chosen.by if chosen.by in groups else None, chosen.frequency if chosen.frequency in counts else None
    if idle := [*{chosen.by, chosen.frequency} - {by, frequency, None}, *(c for c in columns if c not in table.frame)]:
        st.warning(literal(f"Not in use, as this table has no such column that suits: {quoted(idle)}."))
    shown = [name for name in columns if name != frequency and name in table.frame]
    arguments = (by, tuple(shown), chosen.group_tests and bool(by), frequency)
    found = remember((table.digest, "table one", arguments), lambda: of_table_one(TableOne.of(table, *arguments)))
    with place:
        download_button("Word", partial(word_of_table, found), "table-1.docx")
    show_report_table(found, with_title=False)
    if chosen.described is None and usual[_MOST_UNASKED:]:
        st.caption(f"These are the first {_MOST_UNASKED} columns. Choose others under Columns and counts.")
