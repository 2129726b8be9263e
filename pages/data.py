"""The landing page: open a table, see what is in it, and get it ready to model."""

import streamlit as st

from linearlab.findings import counted
from pages.ui.assumptions import show_assumptions, suggest_missing_codes
from pages.ui.column_editor import edit_column
from pages.ui.columns import profiles_of, show_correlations, show_overview
from pages.ui.examples import example_of
from pages.ui.loading import Reading, choose_sheet, choose_table, reading_options
from pages.ui.session import current_table, own_table
from pages.ui.text import literal

PREVIEW_CELLS = 30_000
NEXT_STEPS = {
    "regression": ("Predict a number", "trending_up"),
    "logistic": ("Predict yes or no", "line_curve"),
    "glm": ("Model counts or costs", "functions"),
    "lda": ("Tell groups apart", "scatter_plot"),
    "imbalance": ("Catch rare events", "balance"),
}

st.title("Data")
if not own_table():
    st.markdown("Open a table, fit a linear model to it, and choose a decision threshold that holds.")
choose_table()
table = current_table("data")
rows, width = table.frame.shape
example = example_of(table)

with st.container(horizontal=True, vertical_alignment="bottom"):
    title = example.title if example else table.name
    st.subheader(f"{literal(title)} · {counted(rows, 'row')}, {counted(width, 'column')}", anchor=False)
    if len(table.sheets) > 1:
        choose_sheet(table)
    if not example:
        with st.popover("Reading options"):
            reading_options(Reading.of(table), "loaded")
if example:
    invitation = "" if own_table() else " This example stands in until you upload a table."
    st.markdown(example.description + invitation)
show_assumptions(table)
profiles = profiles_of(table)
suggest_missing_codes(table, profiles)

with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown("**Next**", width="content")
    for page, (purpose, icon) in NEXT_STEPS.items():
        if st.button(purpose, icon=f":material/{icon}:"):
            st.switch_page(f"pages/{page}.py")

columns_tab, rows_tab, correlations_tab = st.tabs(
    ["Columns", "Rows", "Correlations"], key="data-tab", on_change="rerun"
)
if columns_tab.open:
    overview, editor = columns_tab.columns([3, 2], gap="medium")
    with overview:
        show_overview(table, profiles)
    with editor.container(border=True):
        edit_column(table, profiles)
if rows_tab.open:
    preview = table.frame.head(min(1000, max(PREVIEW_CELLS // width, 5)))
    rows_tab.dataframe(preview, hide_index=True, height=min(40 + 35 * len(preview), 560), placeholder="–")
    if len(preview) < rows:
        rows_tab.caption(f"The first {len(preview):,} of {rows:,} rows.")
if correlations_tab.open:
    with correlations_tab:
        show_correlations(table, profiles)
