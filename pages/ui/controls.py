"""Widgets that only show a value of the Project and hand back a change.

Streamlit keeps a callback long after its widget has gone, so a `store` must hold no table or fit.
"""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from pages.ui.project.session import is_behind

Store = Callable[[Any], object]
_UNSET = object()


def control(widget: Callable[..., Any], label: str, value: Any, store: Store, key: str, **options: Any) -> None:
    """Draw a widget that shows `value` and hands a change to `store`."""
    if st.session_state.get(key, _UNSET) != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: is_behind() or store(st.session_state[key]), **options)


def choice(
    label: str, value: Any, choices: Mapping[Any, str], store: Store, key: str, name: str = "", **options: Any
) -> None:
    """A select box. A value that is not on offer just now stays in it, under `name`, until another is chosen."""
    texts = dict(choices) if value in choices else {**choices, value: f"{name or value} (does not apply)"}
    stored = {text: option for option, text in texts.items()}
    control(st.selectbox, label, texts[value], lambda text: store(stored[text]), key, options=stored, **options)
