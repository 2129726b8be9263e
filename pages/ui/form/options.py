"""The folded parts of the model form. Each offers what suits the choices above it, and shows what has been chosen."""

from functools import partial

import streamlit as st

from linearlab.options import PENALTIES
from pages.ui.form.draft import METHOD_NAMES, Form
from pages.ui.form.fields import Fields, setting
from pages.ui.form.lookups import number_columns

_METHOD_HELP = (
    "Least absolute deviations fits the median and resists outliers. Ridge and lasso shrink the estimates to predict "
    "better, by a cross-validated penalty; lasso also drops predictors. The elastic net mixes the two."
)
_ERRORS = {None: "Classical"} | {kind: f"Robust ({kind})" for kind in ("HC3", "HC2", "HC1", "HC0")}
_SOLVERS = {
    None: "Exact (fastest)",
    "gd": "Gradient descent",
    "sgd": "Stochastic gradient descent",
    "steepest": "Steepest descent",
    "cg": "Conjugate gradient",
    "newton": "Newton",
    "bfgs": "BFGS",
}
_ROLES = {
    "exposure": ("Exposure", "Time or size at risk. The model is then of a rate; the logarithm is taken for you."),
    "trials": ("Trials", "The response counts successes out of this many."),
    "weights": ("Weights", "How precise each row is, such as the number of claims behind an average."),
    "frequency": ("Frequency", "How many identical rows each row stands for."),
    "offset": ("Offset", "Added to the linear predictor as it is, with no coefficient."),
    "cluster": ("Clusters", "Rows that share this value are not independent, and the errors allow for it."),
}


def method_and_errors(form: Form, fields: Fields) -> None:
    draft = form.draft
    has_inference = "cov" in form.traits.options and form.page != "imbalance"
    with st.expander("Method and errors"):
        if "priors" in form.traits.options:
            _priors(form, fields)
        _link(form, fields)
        _method(form, fields)
        if draft.cov or (has_inference and _offers_robust_errors(form)):
            _errors(form, fields)
        missing = {"drop": "Leave the row out", "fill": "Fill in and flag"}
        help = "Filling uses the median, or a level of its own, and adds a term that marks the filled rows."
        fields.choice("Missing predictors", draft.missing, missing, setting("missing"), help=help)
        if has_inference or draft.confidence != 0.95:
            levels = {level: f"{level * 100:g}%" for level in (0.95, 0.9, 0.99, draft.confidence)}
            fields.choice("Confidence", draft.confidence, levels, setting("confidence"))
        if draft.solver or (has_inference and form.takes_solver):
            solvers = _SOLVERS if form.takes_solver else {None: _SOLVERS[None]}
            name, help = _SOLVERS[draft.solver], "All reach the same answer, by different paths."
            fields.choice("Solver", draft.solver, solvers, setting("solver"), name=name, help=help)


def _offers_robust_errors(form: Form) -> bool:
    return form.has_errors and form.method != "lad"


def _link(form: Form, fields: Fields) -> None:
    first, *others = form.links
    chosen = None if form.draft.link == first else form.draft.link
    is_shown_as_scale = form.page == "regression" and form.link == "log"
    if (form.page in ("logistic", "glm") and others) or (chosen and not is_shown_as_scale):
        links = {None: first} | {link: link for link in others}
        fields.choice("Link", chosen, links, setting("link"), help="The scale on which the effects add up.")


def _method(form: Form, fields: Fields) -> None:
    draft = form.draft
    if form.methods or draft.method:
        plain = "Least squares" if "lad" in form.methods else "Maximum likelihood" if form.methods else "None"
        methods = {None: plain} | {method: METHOD_NAMES[method] for method in form.methods}
        name = METHOD_NAMES.get(draft.method or "", "")
        fields.choice("Method", draft.method, methods, setting("method"), name=name, help=_METHOD_HELP)
    if form.method in PENALTIES:
        options = {"min_value": 0.0, "format": "%g", "placeholder": "By cross-validation"}
        fields.control(st.number_input, "Penalty", draft.penalty, _with_penalty, **options)
    if form.method == "elastic_net":
        limits, help = {"min_value": 0.0, "max_value": 1.0, "step": 0.05}, "0 is ridge, and 1 is the lasso."
        mix = 0.5 if draft.mix is None else draft.mix
        fields.control(st.slider, "Lasso's share", mix, setting("mix"), help=help, **limits)


def _with_penalty(form: Form, penalty: float | None) -> Form:
    return form.changed(penalty=penalty or None)


def _errors(form: Form, fields: Fields) -> None:
    kinds = {kind: text for kind, text in _ERRORS.items() if not (form.is_multiclass and kind in ("HC2", "HC3"))}
    if not _offers_robust_errors(form):
        kinds = {None: "Not robust"}
    elif form.draft.cluster:
        kinds[None] = "Clustered"
    help = "Robust errors stay right when the scatter is not what the model assumes."
    fields.choice("Standard errors", form.draft.cov, kinds, setting("cov"), name=_ERRORS[form.draft.cov], help=help)


def _priors(form: Form, fields: Fields) -> None:
    choices, priors = {None: "As in the data", "equal": "Equal"}, form.draft.priors
    chosen = "given" if isinstance(priors, dict) else priors
    if chosen == "given":
        choices["given"] = "As in the loaded model"
    fields.choice("Priors", chosen, choices, setting("priors"), help="How common each class is taken to be.")


def column_roles(form: Form, fields: Fields) -> None:
    draft = form.draft
    has_one_mean = "offset" in form.traits.options and not form.is_multiclass
    applies = {
        "exposure": has_one_mean and (form.link or form.links[0]) in ("log", "cloglog"),
        "trials": "trials" in form.traits.options and form.page != "imbalance",
        "offset": has_one_mean,
        "cluster": _offers_robust_errors(form) and form.page != "imbalance",
    }
    chosen = {role: column for role in _ROLES if (column := getattr(draft, role))}
    roles = [role for role in _ROLES if applies.get(role, True) or role in chosen]
    title = "Exposure, weights and clusters" if "exposure" in roles else "Weights and clusters"
    with st.expander(title, expanded=bool(chosen)):
        for role in roles:
            label, help = _ROLES[role]
            names = form.columns if role == "cluster" else number_columns(form.table)
            options = [name for name in names if name != form.response]
            options += [chosen[role]] if role in chosen and chosen[role] not in options else []
            action, blank = partial(_with_role, role), {"index": None, "placeholder": "None"}
            fields.control(st.selectbox, label, chosen.get(role), action, options=options, help=help, **blank)


def _with_role(role: str, form: Form, column: str | None) -> Form:
    return form.with_role(role, column)
