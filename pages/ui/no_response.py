"""What a page shows when no column of the table can be its response: the reason, and the ways forward."""

from collections.abc import Mapping

import streamlit as st

from linearlab.fitting.proposals import Goal, Sketch
from linearlab.tables import Table
from pages.ui.session import widget_key
from pages.ui.text import literal

_WANTED = {"regression": "a column of numbers", "glm": "a column of numbers", "lda": "a column of classes"}
_OTHER_PAGES: tuple[tuple[Goal, str, str, str], ...] = (
    ("amount", "Explain a number", "trending_up", "regression"),
    ("classes", "Explain a class", "percent", "logistic"),
)


def explain_no_response(table: Table, page: str, columns: Mapping[str, Sketch]) -> None:
    wanted = _WANTED.get(page, "a column with two classes")
    st.info(
        f"This page needs {wanted} as the response, and **{literal(table.name)}** has none.", icon=":material/info:"
    )
    with st.container(horizontal=True):
        for goal, label, icon, other in _OTHER_PAGES:
            if any(sketch.suits(goal) for sketch in columns.values()) and st.button(label, icon=f":material/{icon}:"):
                st.switch_page(f"pages/{other}.py")
        if st.button("Change a column's type", icon=":material/table:"):
            st.switch_page("pages/data.py")


def asked_trials(table: Table, columns: Mapping[str, Sketch]) -> tuple[str, str] | None:
    """The columns of successes and of trials, once the visitor has named both."""
    counts = [name for name, sketch in columns.items() if sketch.is_whole]
    if len(counts) < 2:
        return None
    with st.container(border=True):
        st.markdown("**Does each row count successes out of a total?** Then name the two columns.")
        left, right = st.columns(2)
        successes = left.selectbox("Successes", counts, index=None, key=widget_key(table, "logistic", "successes"))
        trials = right.selectbox("Out of", counts, index=None, key=widget_key(table, "logistic", "out-of"))
    return (successes, trials) if successes and trials and successes != trials else None
