"""The Prepare tab: the steps so far, each to edit or remove, beside the editor of one."""

from collections.abc import Iterator
from typing import NamedTuple

import streamlit as st

from linearlab.findings import counted, listed
from linearlab.preparation.extending import step_order
from linearlab.preparation.steps import code_text
from pages.ui.data.editors import EDITORS, Editing, open_editor
from pages.ui.data.overview import CHOSEN_COLUMN
from pages.ui.project.record import Work
from pages.ui.project.session import edit, project, set_view, workspace
from pages.ui.project.tables import step_name, steps_of, without_step
from pages.ui.text import explained_errors, literal, shortened

_MOST_LISTED = 60


class Step(NamedTuple):
    choice: str
    key: str
    words: str


def prepare_panel() -> None:
    work, editing = project().work("data"), workspace().views.get("preparing", Editing())
    editor, so_far = st.columns([3, 2], gap="medium")
    with editor.container(border=True):
        if st.session_state.get("step-kind") != editing.kind:
            st.session_state["step-kind"] = editing.kind
        options = {"format_func": lambda kind: EDITORS[kind][0], "required": True, "label_visibility": "collapsed"}
        st.segmented_control(
            "Step", EDITORS, key="step-kind", on_change=lambda: open_editor(st.session_state["step-kind"]), **options
        )  # type: ignore[call-overload]
        with explained_errors():
            EDITORS[editing.kind][1](work, editing)
    with so_far:
        steps = list(_steps(work))
        st.markdown(f"**{counted(len(steps), 'step')}**" if steps else "**No steps yet**")
        st.caption(
            "They are saved with a model, and repeated on the rows that it scores. Filters are for training only."
        )
        for step in steps[:_MOST_LISTED]:
            with st.container(horizontal=True, vertical_alignment="center", border=True, gap="small", wrap=False):
                st.markdown(literal(shortened(step.words, 160)), width="stretch")
                key = f"{step.choice}-{step.key}"
                if step.choice != "drop_rows":
                    st.button("Edit", f"edit-{key}", on_click=_edit, args=(step,), type="tertiary")
                st.button("Remove", f"drop-{key}", on_click=_remove, args=(step,), type="tertiary")
        if more := len(steps[_MOST_LISTED:]):
            st.caption(f"And {counted(more, 'more step')}.")


def _steps(work: Work) -> Iterator[Step]:
    """In the order that they are applied."""
    for name, kind in work.reading.types.items():
        yield Step("types", name, f"Read {name} as {kind}")
    for name, codes in work.reading.missing_codes.items():
        yield Step("missing_codes", name, f"Count {listed(map(code_text, codes))} as missing in {name}")
    for name in step_order(steps_of(work)):
        if name in work.derived:
            yield Step("derived", name, f"{name} = {work.derived[name]}")
        if labels := work.labels.get(name):
            yield Step("labels", name, f"Label {name} as {', '.join(_groups(labels))}")
    for name, pooling in work.pooled.items():
        rare = f"with under {counted(pooling, 'row')}" if isinstance(pooling, int) else listed(pooling, 4)
        yield Step("pooled", name, f"Pool the labels of {name} {rare}")
    for name, rule in work.filters.items():
        yield Step("filters", name, f"Keep rows where {name} is {rule}")
    for condition in work.where:
        yield Step("where", condition, f"Keep rows where {condition}")
    for row in work.drop_rows:
        yield Step("drop_rows", str(row), f"Leave out row {row:,}")
    for name, shown in work.display_names.items():
        yield Step("display_names", name, f"Call {name} {shown}")
    for name, unit in work.units.items():
        yield Step("units", name, f"{name} is in {unit}")


def _groups(labels: dict[str, str]) -> Iterator[str]:
    for label in dict.fromkeys(labels.values()):
        values = [value for value in labels if labels[value] == label]
        yield f"{label} ({', '.join(values)})" if values[1:] else label


def _edit(step: Step) -> None:
    if step.choice in EDITORS:
        open_editor(step.choice, step.key)
        return
    for view, value in {"data-tab": "Columns", CHOSEN_COLUMN: step.key}.items():
        st.session_state[view] = value
        set_view(view, value)


def _remove(step: Step) -> None:
    name = step_name(step.choice, step.key)
    edit(f"Remove the {name}", lambda now: now.adopting(without_step(now.work("data"), step.choice, step.key)))
