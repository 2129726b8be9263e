"""What a page shows when it has no model to propose: the reason, and the ways forward."""

from collections.abc import Mapping

import streamlit as st

from linearlab.fitting.proposals import Goal, Sketch
from linearlab.preparation import Table
from pages.ui.data.assumptions import ask_questions
from pages.ui.form.lookups import sketches_of
from pages.ui.form.proposal import explaining, has_numbers_in_doubt
from pages.ui.form.state import set_form
from pages.ui.text import literal

_WANTED = {"regression": "a column of numbers", "glm": "a column of numbers", "lda": "a column of classes"}
_OTHER_PAGES: tuple[tuple[Goal, str, str, str], ...] = (
    ("amount", "Explain a number", "trending_up", "regression"),
    ("classes", "Explain a class", "percent", "logistic"),
)


def explain_no_proposal(page: str, table: Table) -> None:
    if has_numbers_in_doubt(table):
        st.markdown(f"A model of **{literal(table.name)}** has to wait for one answer.")
        ask_questions(table)
        return
    columns, wanted = sketches_of(table), _WANTED.get(page, "a column with two classes")
    st.info(
        f"This page needs {wanted} as the response, and **{literal(table.name)}** has none.", icon=":material/info:"
    )
    with st.container(horizontal=True):
        for goal, label, icon, other in _OTHER_PAGES:
            if any(sketch.suits(goal) for sketch in columns.values()) and st.button(label, icon=f":material/{icon}:"):
                st.switch_page(f"pages/{other}.py")
        if st.button("Change a column's type", icon=":material/table:"):
            st.switch_page("pages/data.py")
    if page == "logistic":
        _ask_for_trials(table, columns)


def _ask_for_trials(table: Table, columns: Mapping[str, Sketch]) -> None:
    counts = [name for name, sketch in columns.items() if sketch.is_whole]
    if len(counts) < 2:
        return
    with st.container(border=True):
        st.markdown("**Does each row count successes out of a total?** Then name the two columns.")
        left, right = st.columns(2)
        successes = left.selectbox("Successes", counts, index=None)
        trials = right.selectbox("Out of", counts, index=None)
    if successes and trials and successes != trials:
        set_form(explaining("logistic", table, successes, trials), "Successes and trials on Logistic")
        st.rerun()
