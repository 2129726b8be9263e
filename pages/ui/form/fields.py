"""The widgets of a model form. Their callbacks know the page alone, and find its form when they run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pages.ui.controls import choice, control
from pages.ui.form.draft import Form
from pages.ui.form.state import change_form

Action = Callable[[Form, Any], Form]


def setting(name: str) -> Action:
    return lambda form, value: form.changed(**{name: value})


def editing_by(change: Callable[..., Any], *first: Any) -> Action:
    return lambda form, value: form.edited(change, *first, value)


@dataclass(frozen=True)
class Fields:
    page: str

    def control(self, widget: Callable[..., Any], label: str, value: Any, action: Action, **options: Any) -> None:
        control(widget, label, value, partial(change_form, self.page, label, action), self._key(label), **options)

    def choice(
        self, label: str, value: Any, choices: Mapping[Any, str], action: Action, step: str = "", **options: Any
    ) -> None:
        step = step or label
        choice(label, value, choices, partial(change_form, self.page, step, action), self._key(step), **options)

    def _key(self, label: str) -> str:
        return f"form-{self.page}-{label}"
