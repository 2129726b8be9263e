"""What stands at the top of every page: its title, undo, the table in use, and what the last step did unasked."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import streamlit as st

from linearlab.findings import listed
from linearlab.preparation import Table
from pages.ui.browser import download_button, show_address
from pages.ui.project import archive, opening
from pages.ui.project.record import Project
from pages.ui.project.session import act, browser, edit, is_behind, move_to, preparation_of, workspace
from pages.ui.project.store import STORE
from pages.ui.project.tables import Prepared, step_name, without_step
from pages.ui.project.workspace import Workspace
from pages.ui.text import literal, message, shortened

# Streamlit stacks columns only on a phone. Beside the sidebar, a tablet has no room for two charts either.
_STYLE = """<style>
.stColumn:has(.stPlotlyChart) {min-width: 17rem}
[class*="st-key-unseen-"] {position: absolute}
.st-key-heading {margin-bottom: -.6rem}
.st-key-heading h1 {padding: .4rem 0 0}
[class*="st-key-partial-"] [data-testid="stElementToolbarButton"]:has([aria-label^="Download"]) {display: none}
</style>"""
_PURPOSES = {
    "data": "Open a table, fit a linear model to it, and choose a decision threshold that holds.",
    "score": "Every row of a file gets a prediction, and keeps its place and its other columns.",
}


def start(page: str, title: str, inputs: Callable[[], object] = lambda: None) -> Table:
    """Draw the top of a page, and give its table. `inputs` are drawn before a file is read, to be of use meanwhile."""
    if is_behind():  # Runs again with no button pressed.
        st.session_state["is_behind"] = False
        st.rerun()
    st.html(_STYLE)
    found = workspace()
    with st.container(key="heading", gap=None):
        st.session_state["had_work"] = found.has_work or bool(found.views)
        show_address(found.tab if st.session_state["had_work"] else "")
        top = st.container(horizontal=True, vertical_alignment="center")
        top.title(title, anchor=False)
        bottom = st.container(horizontal=True, vertical_alignment="center")
    with st.container():
        inputs()
        with st.spinner(
            f"Reading {literal(found.request.file.name) if found.request else 'the table'}…", show_time=True
        ):
            opening.fulfil(found)
            prepared = preparation_of(page)
        _show_notices(found, page)
        _show_set_aside(prepared)
    with top:
        _toolbar(found, page)
    with bottom:
        if page not in _PURPOSES:
            _table_in_use(found.project, page, prepared)
        elif not found.has_work:
            st.caption(_PURPOSES[page])
        _last_step(found)
    return prepared.table


def _toolbar(found: Workspace, page: str) -> None:
    moves = {
        "Undo": (-1, found.steps[found.at] if found.at else None),
        "Redo": (1, next(iter(found.steps[found.at + 1 :]), None)),
    }
    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="small"):
        for label, (steps, step) in moves.items():
            st.button(
                label,
                key=label,
                help=f"{label}: {literal(step.name)}" if step else f"Nothing to {label.lower()}",
                on_click=act,
                args=(Workspace.travel, steps),
                disabled=step is None,
                type="tertiary",
                icon=f":material/{label.lower()}:",
            )
        _save_button(found, type="tertiary")
        if page == "data" and found.has_work and st.button("Close project", type="tertiary", icon=":material/close:"):
            _close() if found.is_saved else _confirm_closing()


def _save_button(found: Workspace, **options: str) -> None:
    project = found.project
    name = f"{PurePath(project.own.file.name).stem if project.own else 'examples'}{archive.SUFFIX}"
    if download_button("Save project", partial(archive.packed, project, found.content), name, **options):
        found.saved = found.steps[found.at].token


@st.dialog("Close the project?")
def _confirm_closing() -> None:
    found = workspace()
    st.markdown("Its table and your work on it leave the server's memory, and that cannot be undone.")
    with st.container(horizontal=True):
        _save_button(found, type="primary", key="save-before-closing")
        if st.button("Close" if found.is_saved else "Close without saving", key="close"):
            _close()
        if st.button("Keep it open"):
            st.rerun()


def _close() -> None:
    if not is_behind():
        workspace().clear()
        STORE.close(browser(), workspace().tab)
        move_to(STORE.create(browser()))
    st.rerun()


def _table_in_use(project: Project, page: str, prepared: Prepared) -> None:
    work, table = project.work(page), prepared.table
    example, filters = work.file.example, {name: work.filters[name] for name in table.preparation.filters}
    parts = [f"On the example **{literal(example.title)}**" if example else f"On **{literal(table.name)}**"]
    if project.sheet:
        parts.append(f"sheet **{literal(project.sheet)}**")
    if rules := [*(f"{name} is {rule}" for name, rule in filters.items()), *table.preparation.where]:
        parts.append(
            f"{len(table.frame):,} rows where **{literal(' and '.join(shortened(rule, 50) for rule in rules))}**"
        )
    if dropped := table.preparation.drop_rows:
        parts.append(f"without **row{'s' * (len(dropped) > 1)} {listed(dropped, 4)}**")
    if st.button(
        " · ".join([*parts, "change"]), key="table-in-use", type="tertiary", icon=":material/table:", wrap=True
    ):
        st.switch_page("pages/data.py")


def _last_step(found: Workspace) -> None:
    undone = found.steps[found.at + 1 :]
    if undone or found.at:
        text = f"Undone: {undone[0].name}" if undone else f"Last step: {found.steps[found.at].name}"
        st.caption(literal(shortened(text, 60)), text_alignment="right")


def _show_notices(found: Workspace, page: str) -> None:
    if found.is_lost:
        st.warning(
            "The work at this address is gone, and an example stands in. It was closed, lay idle for "
            f"{STORE.project_hours:g} hours or made room for other work, or the server was restarted; or else it is in "
            "another browser. To go on, open your file or saved project on the Data page.",
            icon=":material/warning:",
        )
    if not found.has_work and (other := STORE.latest_work(browser())):
        name = other.project.own.file.name if other.project.own else "the examples"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/history: This browser has work open on **{literal(name)}**.", width="content")
            if st.button("Go on with it"):
                move_to(other)
                st.rerun()
    if st.session_state.pop("has_caught_up", False):
        st.info(
            "Another browser tab has changed this project, and this one has now caught up. If you had just changed "
            "something here, do it again.",
            icon=":material/sync:",
        )
    if found.noticed_on not in (None, page):
        found.announce()
    if found.notices:
        found.noticed_on = page
        st.info(" ".join(map(message, found.notices)), icon=":material/info:")
    for error in found.errors:
        st.error(message(error), icon=":material/error:")
    found.errors = ()
    if page != "data" and found.request and found.request.error:
        name = literal(found.request.file.name)
        st.error(
            f"**{name}** could not be read, so the table is unchanged. The Data page says why.", icon=":material/error:"
        )


def _show_set_aside(prepared: Prepared) -> None:
    for (choice, key), reason in prepared.set_aside.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(message(f"Not applied: the {step_name(choice, key)}. {reason}"), icon=":material/warning:")
            st.button("Remove it", f"remove-{choice}-{key}", on_click=_remove, args=(choice, key))


def _remove(choice: str, key: str) -> None:
    edit(f"Remove the {step_name(choice, key)}", lambda now: now.with_work(without_step(now.work("data"), choice, key)))
