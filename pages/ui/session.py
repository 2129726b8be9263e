"""One visitor's table and results. All of it lives in that visitor's session, so no other visitor can reach it."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from linearlab.fitting import Fit
from linearlab.tables import Table
from pages.ui.examples import default_example
from pages.ui.uploads import forget_callbacks

T = TypeVar("T")
MOST_RESULTS = 32


def own_table() -> Table | None:
    """The table that the visitor uploaded or picked, if any."""
    return st.session_state.get("table")


def current_table(page: str) -> Table:
    """The visitor's table, or else the example that suits the page."""
    return own_table() or default_example(page).table


def set_table(table: Table | None) -> None:
    """Make this the table of every page, and free the results of other tables."""
    st.session_state["table"] = table
    forget_callbacks()
    st.session_state["results"] = {key: kept for key, kept in _results().items() if table and key[0] == table.digest}


def remember(key: tuple[Hashable, ...], compute: Callable[[], T], waiting: str = "Working…") -> T:
    """The result for a key that starts with the table's digest. The least recently used results are dropped."""
    results = _results()
    if key in results:
        result = results.pop(key)
    else:
        with st.spinner(waiting, show_time=True):
            result = compute()
            # Stored before the spinner closes, which is where a click elsewhere interrupts the script.
            results[key] = result
    results[key] = result
    for oldest in list(results)[:-MOST_RESULTS]:
        del results[oldest]
    return result


def about(fit: Fit, name: Hashable, compute: Callable[[], T], waiting: str = "Working…") -> T:
    """Remember something that is worked out from a fit."""
    return remember((fit.table.digest, name, fit.spec), compute, waiting)


def widget_key(table: Table, page: str, name: str) -> str:
    """A key under which a choice belongs to one table. With persist_state="session" it survives page switches."""
    return f"{page}-{name}-{table.digest}"


def _results() -> dict[tuple[Hashable, ...], Any]:
    return st.session_state.setdefault("results", {})
