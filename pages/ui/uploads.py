"""Takes a file from its uploader. Streamlit would keep a copy until the session ends, which has no timer."""

import asyncio
from collections.abc import Callable
from typing import Any

import streamlit as st
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_WAITING = 1000
_deletions: dict[str, Callable[[], object]] = {}


class DeletableUploads:
    """Middleware that can later delete an upload, by the request that the uploader's own cross would send."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["method"] == "PUT":
            loop, deletion = asyncio.get_running_loop(), {**scope, "method": "DELETE"}
            _deletions[scope["path"].rpartition("/")[2]] = lambda: asyncio.run_coroutine_threadsafe(
                self._replay(deletion), loop
            )
            for oldest in list(_deletions)[:-_MOST_WAITING]:
                _deletions.pop(oldest, None)
        await self.app(scope, receive, send)

    async def _replay(self, scope: Scope) -> None:
        async def no_body() -> Message:
            return {"type": "http.request", "body": b""}

        async def ignore(_: Message) -> None:
            pass

        await self.app(scope, no_body, ignore)


def uploader(label: str, place: str, take: Callable[[str, bytes], object], **options: Any) -> None:
    """An uploader that hands each file's name and bytes to `take`, and is then empty again."""
    turn = st.session_state.get(f"{place}-uploads", 0)
    key = f"{place}-upload-{turn}"

    def taken() -> None:
        files = st.session_state[key]
        # A click during the read calls this again, with stand-ins for the deleted files.
        if not files or st.session_state.get(f"{place}-uploads", 0) != turn:
            return
        st.session_state[f"{place}-uploads"] = turn + 1
        for file in files if isinstance(files, list) else [files]:
            take(file.name, file.getvalue())
            _deletions.pop(file.file_id, lambda: None)()

    st.file_uploader(label, key=key, on_change=taken, **options)
