"""Widgets that only show and edit a dictionary of choices, so that the choices outlive the widgets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import streamlit as st

from linearlab.design.columns import factorized, without_unused
from linearlab.fitting import proposals
from linearlab.fitting.proposals import Sketch
from linearlab.spec import Label
from linearlab.tables import Table
from pages.ui.session import remember

_UNSET = object()


@dataclass
class Controls:
    """The session keeps `values`, and not the table, which it may then free."""

    table: Table
    page: str
    values: dict[str, Any]

    @cached_property
    def columns(self) -> dict[str, Sketch]:
        return remember(
            (self.table.digest, "sketches"), lambda: proposals.sketches(self.table), "Looking at the columns…"
        )

    def levels(self, column: str) -> tuple[list[Label], np.ndarray]:
        """A column's labels, and how many rows have each."""

        def count() -> tuple[list[Label], np.ndarray]:
            codes, levels = factorized(self.table.frame[column])
            codes, levels = without_unused(codes[codes >= 0], levels)
            return levels, np.bincount(codes)

        return remember((self.table.digest, "levels", column), count)

    def setter(self, name: str) -> Callable[[Any], None]:
        return partial(self.values.__setitem__, name)

    def control(
        self,
        widget: Callable[..., Any],
        label: str,
        value: Any,
        store: Callable[[Any], object],
        name: str = "",
        **options: Any,
    ) -> Any:
        """Draw a widget that shows `value` and hands a change to `store`."""
        key = f"form-{self.page}-{name or label}"
        if st.session_state.get(key, _UNSET) != value:
            st.session_state[key] = value
        widget(label, key=key, on_change=lambda: store(st.session_state[key]), **options)
        return value

    def choice(self, label: str, name: str, choices: Mapping[Any, str], help: str | None = None) -> Any:
        """A select box for one option. A value that is not on offer just now counts as the first that is."""
        value = self.values.get(name) if self.values.get(name) in choices else next(iter(choices))
        stored = {text: choice for choice, text in choices.items()}
        self.control(
            st.selectbox,
            label,
            choices[value],
            lambda text: self.values.update({name: stored[text]}),
            options=stored,
            help=help,
        )
        return value
