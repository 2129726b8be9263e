"""The landing page: open a table, see what is in it, and get it ready to model."""

import streamlit as st

from linearlab.findings import counted
from pages.ui.data.assumptions import show_assumptions, suggest_missing_codes
from pages.ui.data.column_editor import edit_column
from pages.ui.data.loading import choose_sheet, choose_table, read_again, reading_options, show_failure
from pages.ui.data.overview import profiles_of, show_correlations, show_overview
from pages.ui.data.rows import show_rows
from pages.ui.data.steps import prepare_panel
from pages.ui.data.table_one import table_one_panel
from pages.ui.frame import start
from pages.ui.project.session import kept, project
from pages.ui.text import explained_errors, literal

NEXT_STEPS = {
    "regression": ("Predict a number", "trending_up"),
    "logistic": ("Predict yes or no", "line_curve"),
    "glm": ("Model counts or costs", "functions"),
    "lda": ("Tell groups apart", "scatter_plot"),
    "imbalance": ("Catch rare events", "balance"),
}

table = start("data", "Data", choose_table)
with st.container():
    show_failure()
rows, width = table.frame.shape
work = project().work("data")
example = work.file.example

with st.container(horizontal=True, vertical_alignment="bottom"):
    title = example.title if example else table.name
    st.subheader(f"{literal(title)} · {counted(rows, 'row')}, {counted(width, 'column')}", anchor=False)
    if len(table.sheets) > 1:
        choose_sheet(table)
    if not example:
        with st.popover("Reading options"):
            reading_options(work.reading.options, "loaded", read_again)
if example:
    invitation = "" if project().own else " This example stands in until you upload a table."
    st.markdown(example.description + invitation)
show_assumptions(table)
profiles = profiles_of(table)
suggest_missing_codes(table, profiles)

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("**Next**", width="content")
    for page, (purpose, icon) in NEXT_STEPS.items():
        if st.button(purpose, icon=f":material/{icon}:"):
            st.switch_page(f"pages/{page}.py")

tabs = ["Columns", "Prepare", "Table 1", "Rows", "Correlations"]
columns_tab, prepare_tab, table_one_tab, rows_tab, correlations_tab = st.tabs(tabs, **kept("data-tab"))
if columns_tab.open:
    overview, editor = columns_tab.columns([3, 2], gap="medium")
    with overview:
        show_overview(table, profiles)
    with editor.container(border=True):
        edit_column(table, profiles)
if prepare_tab.open:
    with prepare_tab:
        prepare_panel()
if table_one_tab.open:
    with table_one_tab, explained_errors():
        table_one_panel(table)
if rows_tab.open:
    with rows_tab:
        show_rows(table)
if correlations_tab.open:
    with correlations_tab:
        show_correlations(table, profiles)
