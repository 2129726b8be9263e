"""A page's way to its tab's Workspace. Streamlit's session holds only IDs, and so does every callback."""

import secrets
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import streamlit as st

from linearlab.fitting import Fit
from linearlab.preparation import Table
from pages.ui.project.record import Project
from pages.ui.project.store import STORE
from pages.ui.project.tables import Prepared, prepared
from pages.ui.project.workspace import Workspace

T = TypeVar("T")
COOKIE = "linearlab"
MOST_RESULTS = 48


def browser() -> str:
    """The secret in the browser's cookie. With cookies off, it lasts only until a reload."""
    if "browser" not in st.session_state:
        st.session_state["browser"] = st.context.cookies.get(COOKIE) or secrets.token_urlsafe(32)
    return st.session_state["browser"]


def workspace() -> Workspace:
    state = st.session_state
    if "tab" not in state:
        state["tab"] = st.query_params.get("tab", "")
        state["had_work"] = bool(state["tab"])
    found = STORE.find(browser(), state["tab"])
    if found is None:
        found = STORE.create(browser())
        found.is_lost = state["is_behind"] = state["had_work"]
        move_to(found)
    elif state.setdefault("revision", found.revision) != found.revision:
        state.update(revision=found.revision, is_behind=True, has_caught_up=True)
    return found


def move_to(other: Workspace) -> None:
    st.session_state.update(tab=other.tab, revision=other.revision, had_work=other.has_work)


def is_behind() -> bool:
    """Whether the screen that the visitor acted on showed work that has since gone or changed."""
    workspace()
    return bool(st.session_state.get("is_behind"))


def project() -> Project:
    return workspace().project


def act(action: Callable[..., object], *arguments: Any) -> None:
    """Do what the visitor asked: `action(workspace, *arguments)`."""
    if not is_behind():
        found = workspace()
        action(found, *arguments)
        found.revision += 1
        move_to(found)


def edit(step: str, change: Callable[[Project], Project], notices: Iterable[str] = ()) -> None:
    """Take a step that can be undone. `notices` say what else it changed."""
    act(lambda found: found.commit(step, change(found.project), notices))


def preparation_of(page: str) -> Prepared:
    found = workspace()
    return prepared(found, found.project.work(page))


def current_table(page: str) -> Table:
    """The visitor's table, or else the example that suits the page."""
    return preparation_of(page).table


def remember(key: tuple[Hashable, ...], compute: Callable[[], T], waiting: str = "Working…") -> T:
    """The result for a key that names all that it depends on. The least recently used results are dropped."""
    results = workspace().results
    try:
        result = results.pop(key)
    except KeyError:
        with st.spinner(waiting, show_time=True):
            result = compute()
            # Stored before the spinner closes, which is where a click elsewhere interrupts the script.
            results[key] = result
    results[key] = result
    for oldest in list(results)[:-MOST_RESULTS]:
        results.pop(oldest, None)
    return result


def about(fit: Fit, name: Hashable, compute: Callable[[], T], waiting: str = "Working…") -> T:
    """Remember something that is worked out from a fit."""
    return remember(_key_of(fit, name), compute, waiting)


def has_about(fit: Fit, name: Hashable) -> bool:
    return _key_of(fit, name) in workspace().results


def _key_of(fit: Fit, name: Hashable) -> tuple[Hashable, ...]:
    # A frozen model has the Spec of the whole fit, but fewer rows.
    return fit.table.digest, name, fit.spec, fit.problem.source.size


def kept(name: str, scope: str = "") -> dict[str, Any]:
    """The arguments that let a widget of the view outlive a reload. In a new `scope`, its default applies afresh."""
    key, views = name + scope, workspace().views
    if name in views and key not in st.session_state:
        st.session_state[key] = views[name]
    return {"key": key, "on_change": lambda: set_view(name, st.session_state[key])}


def set_view(name: str, value: object) -> None:
    workspace().views[name] = value
