"""The overview of a table's columns, and their correlations."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from linearlab.figures.distributions import correlation_map
from linearlab.figures.theme import BLUE, ORANGE
from linearlab.findings import counted
from linearlab.preparation import Table
from linearlab.preparation.profile import CORRELATION_ROWS, Profile, correlations, profile_all, strongest_pairs
from pages.ui import charts
from pages.ui.project.session import kept, remember, set_view
from pages.ui.text import literal

CHOSEN_COLUMN = "data-column"
_MOST_PROFILED = 300
_MOST_CORRELATED = 30
_ROLES = {"identifier": "ID", "text": "Text", "constant": "Constant"}


def profiles_of(table: Table) -> list[Profile]:
    return remember(
        (table.digest, "profiles"), lambda: profile_all(table.frame.iloc[:, :_MOST_PROFILED]), "Summarising…"
    )


def show_overview(table: Table, profiles: Sequence[Profile]) -> None:
    key, names = f"overview-{table.digest}", [column.name for column in profiles]

    def choose_column() -> None:
        for row, _ in st.session_state[key].selection.cells:
            st.session_state[CHOSEN_COLUMN] = names[row]
            set_view(CHOSEN_COLUMN, names[row])

    overview = pd.DataFrame(
        {
            "Column": column.name,
            "Type": "In doubt" if column.name in table.unusable else _ROLES.get(column.role, column.kind.title()),
            "Missing": column.missing,
            "Distribution": column.counts.iloc[:24].tolist(),
            "Values": describe(column),
        }
        for column in profiles
    )
    st.dataframe(
        overview,
        key=key,
        hide_index=True,
        height="content" if len(overview) <= 17 else 630,
        on_select=choose_column,
        selection_mode="single-cell",
        column_config={
            "Missing": st.column_config.ProgressColumn(format="percent", max_value=1, color=ORANGE, width=100),
            "Distribution": st.column_config.BarChartColumn(y_min=0, color=BLUE, width=130),
        },
    )
    if len(table.frame.columns) > len(profiles):
        st.caption(f"These are the first {len(profiles)} columns. Choose any other beside the table.")


def describe(column: Profile) -> str:
    if column.counts.empty:
        return "No values"
    if column.kind == "label":
        commonest = ", ".join(map(str, column.counts.index[:3]))
        return commonest if len(column.counts) <= 3 else f"{counted(len(column.counts), 'label')}: {commonest}, …"
    if column.kind == "date":
        return f"{column.spread[0].date()} to {column.spread[-1].date()}"
    # Four-digit numbers may be years, which take no comma.
    low, middle, high = (f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}" for value in column.spread)
    return f"{low} to {high}, median {middle}"


def show_correlations(table: Table, profiles: Sequence[Profile]) -> None:
    names = [column.name for column in profiles if column.role == "number"]
    if len(names) > _MOST_CORRELATED:
        names = st.multiselect(
            "Columns",
            names,
            names[:_MOST_CORRELATED],
            max_selections=2 * _MOST_CORRELATED,
            **kept("correlated", table.digest),
        )
    if len(names) < 2:
        st.info("Correlations need at least two columns of numbers.")
        return
    matrix = remember((table.digest, "correlations", *names), lambda: correlations(table.frame[names]))
    if pairs := [f"**{literal(a)}** with **{literal(b)}** (r = {r:.2f})" for a, b, r in strongest_pairs(matrix)]:
        st.markdown(f"The strongest {'are' if pairs[1:] else 'is'} {'; '.join(pairs)}.")
    charts.show(correlation_map(matrix), "correlations")
    sampled = f", in a sample of {CORRELATION_ROWS:,} rows" if len(table.frame) > CORRELATION_ROWS else ""
    st.caption(f"Pearson's r, over the rows where both values are present{sampled}. It sees straight-line links only.")
