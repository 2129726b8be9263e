"""The model form that every page shares. Picking columns and typing a formula edit the same draft."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import streamlit as st

from linearlab.design import editing
from linearlab.design.columns import positions_among
from linearlab.design.formula import Variable
from linearlab.design.response import MAX_CLASSES, default_event
from linearlab.fitting import Fit, fit_spec
from linearlab.model.wording import FAMILY_NAMES
from linearlab.spec import BINOMIAL_MODELS, CLASS_MODELS, Spec
from linearlab.tables import Table
from pages.ui.draft import GOALS, Draft, draft_for
from pages.ui.form_options import column_roles, method_and_errors
from pages.ui.session import remember
from pages.ui.text import literal

_MODEL_NAMES = {"logistic": "Logistic regression", "lda": "LDA"} | FAMILY_NAMES
_SHAPES = {
    "log": ("Logarithm of", "For effects that go with doubling rather than adding. Needs positive values."),
    "square": ("Add the square of", "Lets an effect bend once."),
    "spline": ("Smooth curve in", "A natural cubic spline with 4 degrees of freedom."),
    "C": ("Treat as categories", "Each different number gets its own coefficient."),
}
_FORMULA_HELP = (
    "`y ~ a + b`; `.` for all other columns; `a*b` or `a:b` for interactions; `log(x)`, `sqrt(x)`, `x^2`, "
    "`spline(x, 4)`, `C(x)`; `- 1` for no intercept. Put backticks round awkward names."
)
_MOST_PAIRED = 60
_MOST_REFERENCES = 20


def model_form(table: Table, page: str, models: Sequence[str]) -> Spec:
    """Draw the form in the sidebar. Only the options on show go into the Spec, so hidden ones cannot conflict."""
    draft = draft_for(table, page, models[0])
    with st.sidebar:
        _response(draft)
        chosen = _model(draft, models)
        chosen |= _event(draft, chosen["model"])
        _predictors(draft)
        store = draft.setter("formula")
        draft.control(
            st.text_area,
            "Formula",
            draft.values["formula"],
            store,
            help=_FORMULA_HELP,
            height="content" if len(draft.values["formula"]) < 200 else 130,
        )
        with st.expander("Curves and interactions"):
            _shapes(draft, chosen["model"])
        chosen["reference"] = _references(draft, is_multiclass="positive" in chosen and chosen["positive"] is None)
        chosen |= method_and_errors(draft, chosen)
        chosen |= column_roles(draft, chosen)
    return Spec.of(draft.values["formula"], **chosen)


def fitted(table: Table, spec: Spec) -> Fit:
    return remember((table.digest, "fit", spec), partial(_finished_fit, table, spec), "Fitting…")


def _finished_fit(table: Table, spec: Spec) -> Fit:
    fit = fit_spec(table, spec)
    _ = fit.model  # The tables are lazy; this makes them while the spinner shows.
    return fit


def _response(draft: Draft) -> None:
    current = draft.formula.response.column
    goals = GOALS[draft.page] + (GOALS["regression"] if draft.values.get("trials") else ())
    options = [name for name, sketch in draft.columns.items() if name == current or any(map(sketch.suits, goals))]
    help = "The column to explain or predict."
    if draft.page == "logistic":
        help += " For a count of successes, first name its Trials under Weights and clusters."
    draft.control(st.selectbox, "Response", current, draft.set_response, options=options, help=help)


def _model(draft: Draft, models: Sequence[str]) -> dict[str, Any]:
    if draft.page == "regression":
        return {"model": "linear"} | _response_scale(draft)
    if len(models) == 1:
        return {"model": models[0]}
    if draft.page != "glm":
        return {"model": draft.choice("Model", "model", {name: _MODEL_NAMES[name] for name in models})}
    suggested = draft.families(draft.formula.response.column)[0]
    names = {name: _MODEL_NAMES[name] for name in models}
    model = draft.choice(
        "Family",
        "model",
        names,
        "How the response scatters: counts, positive amounts, amounts with zeros, or yes and no.",
    )
    if model != suggested:
        st.caption(f"Suggested for this response: {FAMILY_NAMES[suggested]}.")
    if model != "tweedie":
        return {"model": model}
    store = draft.setter("power")
    help = "Near 1 it is like a count, and near 2 like a Gamma amount."
    power = draft.control(
        st.number_input,
        "Tweedie power",
        draft.values.get("power") or 1.5,
        store,
        min_value=1.001,
        max_value=1.999,
        step=0.1,
        help=help,
    )
    return {"model": model, "power": power}


def _response_scale(draft: Draft) -> dict[str, Any]:
    def store(scale: str) -> None:
        draft.edit(
            lambda formula: replace(
                formula, response=Variable(formula.response.column, "log" if scale == "log(y)" else "")
            )
        )
        draft.values["link"] = "log" if scale == "Log link" else None

    link = None if draft.formula.response.function else draft.values.get("link")
    scale = "log(y)" if draft.formula.response.function else "Log link" if link == "log" else "As it is"
    help = "With either log, effects multiply. log(y) suits errors that grow with y, and a log link even ones."
    draft.control(
        st.segmented_control,
        "Response scale",
        scale,
        store,
        options=["As it is", "log(y)", "Log link"],
        required=True,
        help=help,
    )
    return {"link": link}


def _event(draft: Draft, model: str) -> dict[str, Any]:
    column = draft.formula.response.column
    if (
        model not in (*BINOMIAL_MODELS, *CLASS_MODELS)
        or draft.values.get("trials")
        or draft.columns[column].distinct > MAX_CLASSES
    ):
        return {}
    levels, counts = draft.levels(column)
    if len(levels) < 2 or (
        len(levels) > 2 and not draft.columns[column].suits("classes") and draft.columns[column].role == "number"
    ):
        return {}
    named = draft.values.get("positive")
    if named is not None and (position := positions_among([named], levels)[0]) >= 0:
        draft.values["positive"] = levels[position]
    if len(levels) == 2 or draft.page in ("imbalance", "glm"):
        first = levels[default_event(levels, counts)]
        choices: dict[Any, str] = {first: str(first)} | {level: str(level) for level in levels}
    else:
        choices = {None: f"All {len(levels)} classes"} | {level: f"{level} against the rest" for level in levels}
    return {"positive": draft.choice("Event", "positive", choices, "The class whose probability is modelled.")}


def _predictors(draft: Draft) -> None:
    formula = draft.formula
    options = [
        name
        for name, sketch in draft.columns.items()
        if name != formula.response.column and (sketch.role not in ("constant", "text") or name in formula.predictors)
    ]
    draft.control(
        st.multiselect, "Predictors", formula.predictors, partial(draft.edit, editing.with_predictors), options=options
    )


def _shapes(draft: Draft, model: str) -> None:
    formula = draft.formula
    pairs = dict.fromkeys([*combinations(formula.predictors[:_MOST_PAIRED], 2), *editing.interactions(formula)])
    draft.control(
        st.multiselect,
        "Interactions",
        editing.interactions(formula),
        partial(draft.edit, editing.with_interactions),
        options=list(pairs),
        select_all=False,
        format_func=" × ".join,
        help="Lets the effect of one predictor depend on another.",
    )
    numbers = [name for name in formula.predictors if draft.table.frame[name].dtype.kind in "iufM"]
    for shape, (label, help) in _SHAPES.items():
        current = [name for name in editing.shaped(formula, shape) if name in numbers]
        draft.control(
            st.multiselect, label, current, partial(draft.edit, editing.with_shape, shape), options=numbers, help=help
        )
    if model != "lda":
        draft.control(
            st.checkbox, "Intercept", formula.intercept, partial(draft.edit, lambda f, on: replace(f, intercept=on))
        )


def _references(draft: Draft, is_multiclass: bool) -> dict[str, Any]:
    formula, frame = draft.formula, draft.table.frame
    factors = [
        name
        for name in formula.predictors
        if frame[name].dtype.kind not in "iufM" or name in editing.shaped(formula, "C")
    ]
    columns = [
        name for name in [formula.response.column] * is_multiclass + factors if 1 < draft.columns[name].distinct <= 2000
    ]
    kept = draft.values["reference"] = dict(draft.values.get("reference") or {})
    chosen = {name: kept[name] for name in columns if name in kept and kept[name] in draft.levels(name)[0]}
    if columns:
        with st.expander("Reference levels"):
            st.caption("Every other level is compared with its column's reference.")
            for name in columns[:_MOST_REFERENCES]:
                levels = draft.levels(name)[0]
                store = partial(kept.__setitem__, name)
                draft.control(
                    st.selectbox, literal(name), chosen.get(name, levels[0]), store, f"reference-{name}", options=levels
                )
    return chosen
