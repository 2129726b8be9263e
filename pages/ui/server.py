"""What the server does besides running pages: start up, serve plotly.js, and report a page that failed."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.resources import files

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from streamlit import net_util

PLOTLY_JS = "/assets/plotly.min.js"
SLOW_IMPORTS = (
    "pandas",
    "pandas.io.formats.style",
    "plotly.graph_objects",
    "statsmodels.genmod.api",
    "pages.ui.form",
    "pages.ui.results",
)

# To print its address, or to judge a request from another site, Streamlit asks an outside service for this machine's
# public address. No setting turns that off.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def _plotly_js(_: Request) -> FileResponse:
    return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))


ROUTES = [Route(PLOTLY_JS, _plotly_js)]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """Load the slow libraries before the first visitor has to wait for them."""
    for module in SLOW_IMPORTS:
        import_module(module)
    gc.freeze()  # Streamlit collects garbage after every run, and would walk all those modules each time.
    yield


def apologise(_: Exception) -> bool:
    """Stand in for the traceback, which goes to the server's log."""
    with st.container(key="unexpected-error"):
        st.error(
            "Linear Lab could not finish this page. Your table and choices are kept: undo the last change, or open "
            "another page. The details are in the server's log."
        )
    return True
