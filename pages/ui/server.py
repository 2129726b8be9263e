"""What the server does besides running pages: start up, know a browser, serve files, and free idle memory."""

import asyncio
import gc
import logging
import re
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.resources import files

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import net_util

from pages.ui.browser import DOWNLOADS
from pages.ui.project.session import COOKIE
from pages.ui.project.store import STORE
from pages.ui.uploads import DeletableUploads

_COOKIE_DAYS = 30
_SWEEP_SECONDS = 20
PLOTLY_JS = "/assets/plotly.min.js"
SLOW_IMPORTS = (
    "pandas",
    "pandas.io.formats.style",
    "plotly.graph_objects",
    "statsmodels.genmod.api",
    "pages.ui.form.sidebar",
    "pages.ui.results.summary",
)

# To print its address, or to judge a request from another site, Streamlit asks an outside service for this machine's
# public address. No setting turns that off.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


# Starlette would otherwise put an upload of over 1 MB in a temporary file while it arrives.
MultiPartParser.spool_max_size = sys.maxsize


class BrowserCookie:
    """Middleware that gives a browser its secret with the page, and renews it at each load."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in (request := Request(scope)).headers.get("accept", ""):
            return await self.app(scope, receive, send)
        known = request.cookies.get(COOKIE, "")
        secret = known if re.fullmatch(r"[\w-]{43}", known, re.ASCII) else secrets.token_urlsafe(32)
        # Under SameSite=Strict, a link from another site would arrive with no cookie and so replace it.
        cookie = f"{COOKIE}={secret}; Path=/; Max-Age={_COOKIE_DAYS * 86_400}; HttpOnly; SameSite=Lax"
        cookie += "; Secure" * (request.headers.get("x-forwarded-proto", request.url.scheme) == "https")

        async def with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        return await self.app(scope, receive, with_cookie)


def _plotly_js(_: Request) -> FileResponse:
    return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))


def _download(request: Request) -> Response:
    if (content := STORE.take_download(request.path_params["token"])) is None:
        return Response("This download has been fetched already. Press its button again.", 404, media_type="text/plain")
    headers = {"Content-Disposition": "attachment", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return Response(content, headers=headers, media_type="application/octet-stream")


def _data_page(request: Request) -> Response:
    """Streamlit serves its first page at the root only."""
    return RedirectResponse(f"/?{request.url.query}".rstrip("?"))


ROUTES = [Route(PLOTLY_JS, _plotly_js), Route(f"{DOWNLOADS}/{{token}}", _download), Route("/data", _data_page)]
MIDDLEWARE = [Middleware(BrowserCookie), Middleware(DeletableUploads)]


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    """Load the slow libraries before the first visitor has to wait for them, and free idle memory from then on."""
    for module in SLOW_IMPORTS:
        import_module(module)
    gc.freeze()  # Streamlit collects garbage after every run, and would walk all those modules each time.
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()


async def _sweep() -> None:
    while True:
        await asyncio.sleep(min(_SWEEP_SECONDS, 60 * STORE.result_minutes))
        try:
            await asyncio.to_thread(STORE.sweep)
        except Exception:
            logging.getLogger(__name__).exception("Idle memory could not be freed this time.")


def apologise(_: Exception) -> bool:
    """Stand in for the traceback, which goes to the server's log."""
    with st.container(key="unexpected-error"):
        st.error(
            "Linear Lab could not finish this page. Your table and choices are kept: undo the last change, or open "
            "another page. The details are in the server's log."
        )
    return True
