"""Tabs of which only the open one computes."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import streamlit as st

from pages.ui.project.session import kept
from pages.ui.text import explained_errors

Subject = TypeVar("Subject")


def show_tabs(panels: Mapping[str, Callable[[Subject], None]], subject: Subject, key: str) -> None:
    for tab, panel in zip(st.tabs(list(panels), **kept(key)), panels.values(), strict=True):
        if tab.open:
            with tab, explained_errors():
                panel(subject)
