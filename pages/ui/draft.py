"""What the model form holds for one page: a formula and options, which may not make a valid Spec yet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import streamlit as st

from linearlab.design import editing
from linearlab.design.columns import factorized, numbers_of, without_unused
from linearlab.design.formula import Formula, parse
from linearlab.design.request import read_request
from linearlab.findings import InputError
from linearlab.fitting import proposals
from linearlab.fitting.proposals import Goal, Sketch
from linearlab.spec import ROLES, Label, Spec
from linearlab.tables import Table
from pages.ui.examples import example_spec
from pages.ui.session import remember

GOALS: dict[str, tuple[Goal, ...]] = {
    "regression": ("amount",),
    "logistic": ("two_classes", "classes"),
    "glm": ("amount", "two_classes"),
    "lda": ("classes",),
    "imbalance": ("two_classes", "classes"),
}
_WANTED = {
    "amount": "a column of numbers",
    "two_classes": "a column with two classes",
    "classes": "a column of classes",
}
_EXPOSED_FAMILIES = ("poisson", "negative_binomial", "quasipoisson", "tweedie")
_UNSET = object()


@dataclass
class Draft:
    """`values` are the fields of a Spec. Widgets only show and edit them, so choices outlive the widgets."""

    table: Table
    page: str
    values: dict[str, Any] = field(default_factory=dict)
    last_good: Formula | None = None

    @cached_property
    def columns(self) -> dict[str, Sketch]:
        return remember(
            (self.table.digest, "sketches"), lambda: proposals.sketches(self.table), "Looking at the columns…"
        )

    @property
    def formula(self) -> Formula:
        """The formula as typed or, while that has a mistake, the last one that had none."""
        try:
            self.last_good = parse(self.values["formula"], self.columns, self._dot)
        except InputError:
            if self.last_good is None:
                raise
        return self.last_good

    def _dot(self) -> list[str]:
        taken = [self.values.get(role) for role in ROLES]
        return [
            name
            for name, sketch in self.columns.items()
            if sketch.role not in ("text", "identifier") and name not in taken
        ]

    def edit(self, change: Callable[..., Formula], *arguments: Any) -> None:
        self.values["formula"] = str(change(self.formula, *arguments))

    def levels(self, column: str) -> tuple[list[Label], np.ndarray]:
        """A column's labels, and how many rows have each."""

        def count() -> tuple[list[Label], np.ndarray]:
            codes, levels = factorized(self.table.frame[column])
            codes, levels = without_unused(codes[codes >= 0], levels)
            return levels, np.bincount(codes)

        return remember((self.table.digest, "levels", column), count)

    def families(self, column: str) -> list[str]:
        """The GLM families that suit a response, the most natural first."""
        if not self.columns[column].suits("amount"):
            return ["binomial"]
        return remember(
            (self.table.digest, "families", column),
            lambda: [*proposals.suitable_families(numbers_of(self.table.frame[column]))],
        )

    def set_response(self, column: str) -> None:
        """The old response's event, and on the GLM page its family and exposure, do not carry over."""
        self.edit(editing.with_response, column)
        self.values |= {role: None for role in ROLES if self.values.get(role) == column} | {
            "positive": None,
            "priors": None,
        }
        if self.page == "glm":
            family = self.families(column)[0]
            self.values |= {"model": family, "link": None, "trials": None}
            exposure = self.values.get("exposure") or proposals.likely_exposure(self.columns)
            self.set_role("exposure", exposure if family in _EXPOSED_FAMILIES and exposure != column else None)

    def set_role(self, role: str, column: str | None) -> None:
        """A column that takes a role stops being a predictor."""
        self.values[role] = column
        if column in self.formula.predictors:
            self.edit(editing.without, [column])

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


def draft_for(table: Table, page: str, model: str) -> Draft:
    """The visitor's draft. It outlives a filter or a change of type, but not a change of file."""
    draft: Draft | None = st.session_state.get(f"draft-{page}")
    if draft and draft.table.digest == table.digest:
        return draft
    if draft and draft.table.name == table.name and _fits(table, draft.values):
        draft = Draft(table, page, draft.values)
    elif (spec := example_spec(table, page)) and _fits(table, dict(spec)):
        draft = Draft(table, page, dict(spec))
    else:
        draft = _proposed(table, page, model)
    st.session_state[f"draft-{page}"] = draft
    return draft


def restore_form(table: Table, page: str, spec: Spec) -> None:
    """Fill a page's form from a Spec, such as a saved model's. Raises InputError if the table lacks its columns."""
    read_request(table, spec)
    st.session_state[f"draft-{page}"] = Draft(table, page, dict(spec))


def page_of(spec: Spec) -> str:
    return {"linear": "regression", "logistic": "logistic", "multinomial": "logistic", "lda": "lda"}.get(
        spec.model, "glm"
    )


def _fits(table: Table, values: dict[str, Any]) -> bool:
    try:
        read_request(
            table,
            Spec.of(values["formula"], model=values["model"], power=values.get("power"), trials=values.get("trials")),
        )
    except InputError:
        return False
    return all(values.get(role) in (None, *table.frame) for role in ROLES)


def _proposed(table: Table, page: str, model: str) -> Draft:
    draft = Draft(table, page, {"model": model})
    response = proposals.likely_response(draft.columns, GOALS[page])
    if response is None:
        raise InputError(
            f"This page needs {_WANTED[GOALS[page][0]]} as the response, and '{table.name}' has none. "
            "Try another page, or change a column's type on the Data page."
        )
    predictors = proposals.likely_predictors(table, draft.columns, response)
    draft.values["formula"] = proposals.additive_formula(response, predictors)
    draft.set_response(response)
    return draft
