"""The model form that every page shares. Picking columns and typing a formula edit the same draft."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations

import streamlit as st

from linearlab.design import editing
from linearlab.design.coding import spelt_as_in
from linearlab.design.formula import Formula, Variable
from linearlab.findings import InputError, quoted
from linearlab.fitting import Fit
from linearlab.registry import every_model, traits_of
from linearlab.spec import ROLES, Label
from pages.ui.form.draft import Form
from pages.ui.form.fields import Fields, editing_by, setting
from pages.ui.form.lookups import GOALS, families_for, number_columns, usual_event
from pages.ui.form.no_response import explain_no_proposal
from pages.ui.form.options import column_roles, method_and_errors
from pages.ui.form.proposal import NoProposal
from pages.ui.form.state import fitted, form_of, note_visit, resolved
from pages.ui.project.session import current_table, workspace
from pages.ui.text import literal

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


def opened_form(page: str, offers_model: bool = True) -> Form:
    """The page's form. With nothing to propose, the page says why and stops."""
    try:
        form = form_of(page)
    except NoProposal:
        explain_no_proposal(page, current_table(page))
        st.stop()
    note_visit(form, offers_model)
    if form.notices:
        workspace().announce(*workspace().notices, *form.notices)
        st.rerun()
    return form


def fit_from_form(page: str) -> Fit:
    """Draw the form in the sidebar, and fit what it holds."""
    form = opened_form(page)
    with st.sidebar:
        show_form(form)
    with st.container():
        show_idle(form)
        return fitted(form.table, resolved(form).spec)


def show_idle(form: Form, group: str | None = None) -> None:
    if idle := resolved(form, group).idle:
        st.warning(literal(f"Not in use: {'; '.join(idle)}."), icon=":material/warning:")


def show_form(form: Form, group: str | None = None) -> None:
    """A choice is drawn if it suits the model or if it has been made, so that none is hidden."""
    fields, text = Fields(form.page), form.draft.formula
    _response(form, fields)
    _model(form, fields)
    _event(form, fields)
    _predictors(form, fields)
    height = "content" if len(text) < 200 else 130
    fields.control(st.text_area, "Formula", text, Form.with_formula, help=_FORMULA_HELP, height=height)
    _interest(form, fields)
    with st.expander("Curves and interactions"):
        _shapes(form, fields)
    references = st.container()
    method_and_errors(form, fields)
    column_roles(form, fields)
    levels: dict[str, list[Label]] = {}
    with suppress(InputError):  # The page gives the reason.
        levels = resolved(form, group).levels
    with references:
        _references(form, fields, levels)


def _response(form: Form, fields: Fields) -> None:
    goals = GOALS[form.page] + (GOALS["regression"] if form.draft.trials else ())
    names = [name for name, sketch in form.columns.items() if name == form.response or any(map(sketch.suits, goals))]
    help = "The column to explain or predict."
    if form.page == "logistic":
        help += " For a count of successes, first name its Trials under Weights and clusters."
    fields.choice("Response", form.response, dict(zip(names, names, strict=True)), Form.with_response, help=help)


def _model(form: Form, fields: Fields) -> None:
    model = form.draft.model
    if form.page == "regression":
        _response_scale(form, fields)
    elif form.page == "imbalance":
        names = {kind.name: kind.menu_name for kind in every_model() if kind.takes_threshold}
        fields.choice("Model", model, names, setting("model"))
    elif form.page == "glm":
        help = "How the response scatters: counts, positive amounts, amounts with zeros, or yes and no."
        families = {kind.name: kind.label for kind in every_model() if kind.page == "glm"}
        fields.choice("Family", model, families, Form.with_family, help=help)
        if form.response in form.columns and not form.draft.trials:
            suggested = families_for(form.table, form.response)[0]
            if model != suggested:
                st.caption(f"Suggested for this response: {traits_of(suggested).label}.")
    if "power" in form.traits.options:
        power, help = form.draft.power or 1.5, "Near 1 it is like a count, and near 2 like a Gamma amount."
        limits = {"min_value": min(power, 1.001), "max_value": max(power, 1.999), "step": 0.1}
        fields.control(st.number_input, "Tweedie power", power, setting("power"), help=help, **limits)


def _response_scale(form: Form, fields: Fields) -> None:
    fields.control(
        st.segmented_control,
        "Response scale",
        "log(y)" if form.formula.response.function else "Log link" if form.link == "log" else "As it is",
        _with_scale,
        options=["As it is", "log(y)", "Log link"],
        required=True,
        help="With either log, effects multiply. log(y) suits errors that grow with y, and a log link even ones.",
    )


def _with_scale(form: Form, scale: str) -> Form:
    response = Variable(form.response, "log" if scale == "log(y)" else "")
    if response != form.formula.response:
        form = form.edited(lambda formula: replace(formula, response=response))
    return form.changed(link="log" if scale == "Log link" else None)


def _event(form: Form, fields: Fields) -> None:
    choices: dict[Label | None, str]
    if form.needs_event:
        choices = {level: str(level) for level in (usual_event(form.table, form.response), *form.classes)}
    elif len(form.classes) > 2:
        choices = {None: f"All {len(form.classes)} classes"}
        choices |= {level: f"{level} against the rest" for level in form.classes}
    else:
        return
    fields.choice("Event", form.event, choices, setting("positive"), help="The class whose probability is modelled.")


def _predictors(form: Form, fields: Fields) -> None:
    chosen = form.formula.predictors
    usable = [
        name
        for name, sketch in form.columns.items()
        if name != form.response and (sketch.role not in ("constant", "text") or name in chosen)
    ]
    options = list(dict.fromkeys([*usable, *chosen]))
    fields.control(st.multiselect, "Predictors", chosen, editing_by(editing.with_predictors), options=options)
    taken = {getattr(form.draft, role) for role in ROLES}
    left_out = {why: [name for name in names if name not in taken] for why, names in form.draft.left_out.items()}
    # The container keeps the formula box in its place when this note goes.
    place = st.container()
    if reasons := [f"{quoted(names, 7)} ({why})" for why, names in left_out.items() if names]:
        place.caption(literal(f"Left out of this proposal: {'; '.join(reasons)}."))


def _interest(form: Form, fields: Fields) -> None:
    predictors = form.formula.predictors
    if form.draft.interest or (predictors and form.page not in ("lda", "imbalance")):
        choices = {None: "None"} | {name: name for name in predictors}
        help = "It leads the sentences and the forest plot, and the other predictors only adjust it."
        fields.choice("Predictor of interest", form.draft.interest, choices, setting("interest"), help=help)


def _shapes(form: Form, fields: Fields) -> None:
    formula = form.formula
    pairs = dict.fromkeys([*combinations(formula.predictors[:_MOST_PAIRED], 2), *editing.interactions(formula)])
    fields.control(
        st.multiselect,
        "Interactions",
        editing.interactions(formula),
        editing_by(editing.with_interactions),
        options=list(pairs),
        select_all=False,
        format_func=" × ".join,
        help="Lets the effect of one predictor depend on another.",
    )
    numbers = set(number_columns(form.table, "iufM"))
    for shape, (label, help) in _SHAPES.items():
        current = editing.shaped(formula, shape)
        options = [name for name in formula.predictors if name in numbers or name in current]
        action = editing_by(editing.with_shape, shape)
        fields.control(st.multiselect, label, current, action, options=options, help=help)
    if not form.traits.needs_predictor or not formula.intercept:
        fields.control(st.checkbox, "Intercept", formula.intercept, editing_by(_with_intercept))


def _with_intercept(formula: Formula, intercept: bool) -> Formula:
    return replace(formula, intercept=intercept)


def _references(form: Form, fields: Fields, levels: dict[str, list[Label]]) -> None:
    chosen = {
        name: level for name, level in form.draft.reference.items() if name in (*form.formula.predictors, *levels)
    }
    columns = [name for name, found in levels.items() if len(found) > 1][:_MOST_REFERENCES]
    if not (columns := list(dict.fromkeys([*columns, *chosen]))):
        return
    with st.expander("Reference levels"):
        st.caption("Every other level is compared with its column's reference.")
        for name in columns:
            choices: dict[Label | None, str] = {level: str(level) for level in levels.get(name, ())}
            value = spelt_as_in(chosen[name], levels.get(name, [])) if name in chosen else levels[name][0]
            action = partial(_with_reference, name)
            fields.choice(literal(name), value, choices or {None: "None"}, action, f"Reference of {name}")


def _with_reference(column: str, form: Form, level: Label | None) -> Form:
    return form.with_reference(column, level)
