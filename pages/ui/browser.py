"""Two things that only a script in the page can do: keep the tab's ID in the address, and start a download."""

import secrets
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui.project.session import workspace
from pages.ui.text import explained_errors, literal

DOWNLOADS = "/downloads"
# st.query_params would add an entry to the browser's history on every page, so that Back would need two presses.
_SCRIPT = """
const started = new Set();
export default function ({ data }) {
  if (data.href && !started.has(data.href)) {
    started.add(data.href);
    Object.assign(document.createElement("a"), data).click();
  } else if (!data.href) {
    const address = new URL(location);
    data.tab ? address.searchParams.set("tab", data.tab) : address.searchParams.delete("tab");
    if (address.href !== location.href) history.replaceState(history.state, "", address);
    // Leaving a text box reruns the page, which may move a button while it is held down.
    document.onpointerdown = (event) => event.target.closest?.(".stButton button")?.setPointerCapture(event.pointerId);
  }
}
"""


def _run(key: str, **data: str) -> None:
    st.components.v2.component("browser", js=_SCRIPT)(key=f"unseen-{key}", data=data)


def show_address(tab: str) -> None:
    # The navigation clears the address, so the script has to run every time.
    _run("address", tab=tab, run=secrets.token_hex(4))


def download_button(label: str, build: Callable[[], bytes | str], name: str, **options: Any) -> bool:
    """The file is built in the run that the click starts, so it is of what the page then shows.

    Streamlit's own button would hand over a file of the run before, and hold its data after the visitor has gone.
    """
    options = {"key": f"download-{label}", "icon": ":material/download:"} | options
    if st.button(label, **options):
        with explained_errors(), st.spinner(f"Preparing {literal(name)}…", show_time=True):
            content, token = build(), secrets.token_urlsafe(24)
            workspace().downloads[token] = content.encode() if isinstance(content, str) else content
            _run(options["key"], href=f"{DOWNLOADS.lstrip('/')}/{token}", download=name)
            return True
    return False
