"""The folded parts of the model form. Each offers only what suits the choices made above it."""

from functools import partial
from typing import Any

import streamlit as st

from linearlab.spec import BINOMIAL_MODELS, LINKS
from pages.ui.draft import Draft

_METHODS = {
    "lad": "Least absolute deviations",
    "firth": "Firth's (less bias with few events)",
    "ridge": "Ridge",
    "lasso": "Lasso",
}
_METHOD_HELP = (
    "Least absolute deviations fits the median and resists outliers. Ridge and lasso shrink the estimates to predict "
    "better, by a penalty that cross-validation chooses; lasso also drops predictors."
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


def method_and_errors(draft: Draft, chosen: dict[str, Any]) -> dict[str, Any]:
    model, is_workbench = chosen["model"], draft.page == "imbalance"
    is_multiclass = "positive" in chosen and chosen["positive"] is None
    options: dict[str, Any] = {}
    with st.expander("Method and errors"):
        if model == "lda":
            options["priors"] = _priors(draft)
        else:
            if draft.page in ("logistic", "glm") and not is_multiclass:
                links = {None: LINKS[model][0]} | {link: link for link in LINKS[model][1:]}
                options["link"] = draft.choice("Link", "link", links, "The scale on which the effects add up.")
            options |= _method(draft, model, (chosen | options).get("link"), is_multiclass)
        if model != "lda" and not is_workbench and options["method"] in (None, "firth"):
            errors = {kind: text for kind, text in _ERRORS.items() if not (is_multiclass and kind in ("HC2", "HC3"))}
            help = "Robust errors stay right when the scatter is not what the model assumes."
            options["cov"] = draft.choice("Standard errors", "cov", errors, help)
        missing = {"drop": "Leave the row out", "fill": "Fill in and flag"}
        help = "Filling uses the median, or a level of its own, and adds a term that marks the filled rows."
        options["missing"] = draft.choice("Missing predictors", "missing", missing, help)
        if model != "lda" and not is_workbench:
            levels = dict.fromkeys([0.95, 0.9, 0.99, draft.values.get("confidence", 0.95)])
            options["confidence"] = draft.choice(
                "Confidence", "confidence", {level: f"{level * 100:g}%" for level in levels}
            )
            if options["method"] in (None, "lad"):
                options["solver"] = draft.choice(
                    "Solver", "solver", _SOLVERS, "All reach the same answer, by different paths."
                )
    if options.get("solver"):
        options |= {name: draft.values.get(name) for name in ("rate", "start", "iterations", "scaling")}
    return options


def _method(draft: Draft, model: str, link: str | None, is_multiclass: bool) -> dict[str, Any]:
    is_least_squares = model in ("linear", "gaussian") and link is None
    applies = {"lad": is_least_squares, "firth": model in BINOMIAL_MODELS[:2] and link is None and not is_multiclass}
    methods = {name: text for name, text in _METHODS.items() if applies.get(name, True)}
    plain = {None: "Least squares" if is_least_squares else "Maximum likelihood"}
    method = draft.choice("Method", "method", plain | methods, _METHOD_HELP)
    if method not in ("ridge", "lasso"):
        return {"method": method}
    store = draft.setter("penalty")
    penalty = draft.control(
        st.number_input,
        "Penalty",
        draft.values.get("penalty"),
        store,
        min_value=0.0,
        format="%g",
        placeholder="By cross-validation",
    )
    return {"method": method, "penalty": penalty or None}


def _priors(draft: Draft) -> Any:
    if isinstance(given := draft.values.get("priors"), dict):
        st.caption("The priors are those of the loaded model.")
        return given
    choices = {None: "As in the data", "equal": "Equal"}
    return draft.choice("Priors", "priors", choices, "How common each class is taken to be.")


def column_roles(draft: Draft, chosen: dict[str, Any]) -> dict[str, Any]:
    model = chosen["model"]
    has_one_mean = model != "lda" and not ("positive" in chosen and chosen["positive"] is None)
    applies = {
        "exposure": has_one_mean and (chosen.get("link") or LINKS[model][0]) in ("log", "cloglog"),
        "trials": model in BINOMIAL_MODELS and draft.page != "imbalance",
        "offset": has_one_mean,
        "cluster": "cov" in chosen and chosen["cov"] not in ("HC2", "HC3"),
    }
    roles = [role for role in _ROLES if applies.get(role, True)]
    in_use = {role: column for role in roles if (column := draft.values.get(role))}
    response = draft.formula.response.column
    with st.expander(
        "Exposure, weights and clusters" if "exposure" in roles else "Weights and clusters", expanded=bool(in_use)
    ):
        for role in roles:
            label, help = _ROLES[role]
            kinds = draft.table.frame.dtypes
            options = [
                name
                for name in draft.columns
                if name != response and (role == "cluster" or kinds[name].kind in "iuf" or name == in_use.get(role))
            ]
            value = in_use.get(role) if in_use.get(role) in options else None
            draft.control(
                st.selectbox,
                label,
                value,
                partial(draft.set_role, role),
                options=options,
                index=None,
                placeholder="None",
                help=help,
            )
    return in_use
