"""What the model form holds for one page: a formula and options, which may not make a valid Spec yet."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from linearlab.design import editing
from linearlab.design.columns import numbers_of
from linearlab.design.formula import Formula, parse
from linearlab.design.request import read_request
from linearlab.findings import InputError
from linearlab.fitting import proposals
from linearlab.fitting.proposals import Goal
from linearlab.spec import ROLES, Spec
from linearlab.tables import Table
from pages.ui.controls import Controls
from pages.ui.examples import example_spec
from pages.ui.no_response import asked_trials, explain_no_response
from pages.ui.session import remember

GOALS: dict[str, tuple[Goal, ...]] = {
    "regression": ("amount",),
    "logistic": ("two_classes", "classes"),
    "glm": ("amount", "two_classes"),
    "lda": ("classes",),
    "imbalance": ("two_classes", "classes"),
}
_EXPOSED_FAMILIES = ("poisson", "negative_binomial", "quasipoisson", "tweedie")


class Draft(Controls):
    """`values` are the fields of a Spec, the formula as last `parsed`, and the `table` that they were made for."""

    @property
    def formula(self) -> Formula:
        """The formula as typed or, while that has a mistake, the last one that had none."""
        try:
            self.values["parsed"] = parse(self.values["formula"], self.columns, self._dot)
        except InputError:
            if "parsed" not in self.values:
                raise
        return self.values["parsed"]

    def _dot(self) -> list[str]:
        taken = [self.values.get(role) for role in ROLES]
        return [
            name
            for name, sketch in self.columns.items()
            if sketch.role not in ("text", "identifier") and name not in taken
        ]

    def edit(self, change: Callable[..., Formula], *arguments: Any) -> None:
        self.values["formula"] = str(change(self.formula, *arguments))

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


def draft_for(table: Table, page: str, model: str) -> Draft:
    """The visitor's draft. It outlives a filter or a change of type, but not a change of file."""
    values = st.session_state.get(f"draft-{page}", {"table": (None, None)})
    name, digest = values["table"]
    if digest != table.digest and not (name == table.name and _fits(table, values)):
        spec = example_spec(table, page)
        values = dict(spec) if spec and _fits(table, dict(spec)) else _proposed(table, page, model).values
    _keep(table, page, values)
    return Draft(table, page, values)


def _keep(table: Table, page: str, values: dict[str, Any]) -> None:
    values["table"] = table.name, table.digest
    st.session_state[f"draft-{page}"] = values


def restore_form(table: Table, page: str, spec: Spec) -> None:
    """Fill a page's form from a Spec, such as a saved model's. Raises InputError if the table lacks its columns."""
    read_request(table, spec)
    _keep(table, page, dict(spec))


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
    response, trials = proposals.likely_response(draft.columns, GOALS[page]), None
    if response is None:
        response, trials = _asked(draft)
    predictors = proposals.likely_predictors(table, draft.columns, response)
    draft.values["formula"] = proposals.additive_formula(response, predictors)
    draft.set_response(response)
    draft.set_role("trials", trials)
    return draft


def _asked(draft: Draft) -> tuple[str, str]:
    """With no response to propose, the page stops here, unless the visitor names successes and trials."""
    place = st.empty()
    with place.container():
        explain_no_response(draft.table, draft.page, draft.columns)
        counts = asked_trials(draft.table, draft.columns) if draft.page == "logistic" else None
    if counts is None:
        st.stop()
    place.empty()
    return counts
