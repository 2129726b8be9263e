"""Plain names for models and tidy forms for numbers."""

from collections.abc import Iterable

import numpy as np

from linearlab.model.record import ModelRecord
from linearlab.preparation.labelling import is_labelled
from linearlab.spec import Spec

STATISTIC_NAMES = {
    "n": "Rows used",
    "events": "Events",
    "clusters": "Clusters",
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "explained_about_mean": "Explained, about the mean",
    "sigma": "Residual SD",
    "mean_absolute_error": "Mean absolute error",
    "deviance_explained": "Deviance explained",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "df_model": "Model df",
    "df_resid": "Residual df",
    "dispersion": "Dispersion",
    "theta": "Theta",
    "log_likelihood": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "p_value": "p, against no predictors",
    "penalty": "Penalty",
    "nonzero_coefficients": "Non-zero coefficients",
    "shrinkage": "Shrinkage",
}


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant figures, with thousands marked and no exponent for everyday sizes."""
    if not np.isfinite(value):
        return "" if np.isnan(value) else "∞" if value > 0 else "−∞"
    if isinstance(value, int | np.integer) or value == 0:
        text = f"{value + 0:,.0f}"
    elif 1e-4 <= abs(value) < 1e12:
        magnitude = int(np.floor(np.log10(abs(float(f"{value:.{digits - 1}e}")))))
        text = f"{value:,.{max(digits - 1 - magnitude, 0)}f}"
    else:
        return f"{value:.{digits - 1}e}".replace("-", "−", int(value < 0))
    return text.replace("-", "−")


def thousandths(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}".replace("-", "−") if abs(value) < 1e3 else number(value)


def date_text(days: float) -> str:
    return str(np.datetime64(int(np.clip(np.floor(days), -1e9, 1e9)), "D"))


def statistic(value: float) -> str:
    return f"{value:,.2f}".replace("-", "−") if abs(value) < 1e6 else number(value)


def p_value(value: float) -> str:
    return "" if np.isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


def p_phrase(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"


def ratios(estimate: float, low: float, high: float) -> list[str]:
    """A ratio and its interval. Near 1 they share as many decimals as it takes to tell them apart."""
    gap = abs(estimate - 1) if np.isnan(high - low) else high - low
    if not (0 < gap < 0.2 and abs(estimate - 1) < 0.5):
        return [number(value) for value in (estimate, low, high)]
    decimals = int(np.clip(1 - np.floor(np.log10(gap)), 3, 8))
    return ["" if np.isnan(value) else f"{value:.{decimals}f}" for value in (estimate, low, high)]


def with_interval(model: ModelRecord, ends: np.ndarray, as_ratio: bool) -> list[str]:
    """An estimate and its interval's ends on the link scale, as text."""
    if not (as_ratio and ratio_name(model)):
        return [number(value) for value in ends]
    with np.errstate(all="ignore"):
        return ratios(*np.exp(ends))


def interval_text(estimate: str, low: str, high: str) -> str:
    return f"{estimate} ({low} to {high})" if low else estimate


def estimate_text(model: ModelRecord, ends: np.ndarray) -> str:
    """'1.52 (1.10 to 2.09)', as a ratio where that applies."""
    return interval_text(*with_interval(model, ends, as_ratio=True))


def model_title(model: ModelRecord) -> str:
    name = model_name(model)
    return name[0].upper() + name[1:]


def model_name(model: ModelRecord) -> str:
    """As it stands within a sentence."""
    spec, kind = model.spec, model.kind
    if spec.method == "lad":
        return "least absolute deviations regression"
    if spec.link_name != kind.links[0]:
        name = f"{spec.link_name}-link {kind.adjective} regression"
    else:
        name = "weighted " * (spec.is_least_squares and bool(spec.weights)) + (
            kind.usual_title or f"{kind.adjective} regression"
        )
    method = "Firth's" if model.is_firth else (spec.method or "").replace("_", "-")
    return " ".join(filter(None, [method, name, f"(power {spec.power:g})" if spec.power else ""]))


def settings(spec: Spec, with_errors: bool = True) -> list[str]:
    """The errors, the roles and the other choices that the title and the formula do not show."""
    said = []
    if spec.cluster and with_errors:
        said.append(f"Errors clustered by {spec.cluster}" + (f" ({spec.cov})" if spec.cov else ""))
    elif spec.cov and with_errors:
        said.append(f"Robust errors ({spec.cov})")
    elif with_errors and not (
        spec.is_penalised or spec.rebalance or "cov" not in spec.traits.options or spec.method == "lad"
    ):
        said.append("Classical errors")
    said += [f"{role.capitalize()}: {column}" for role, column in spec.roles.items() if role != "cluster"]
    priors = (
        spec.priors if spec.priors == "equal" else ", ".join(f"{k} {v:g}" for k, v in dict(spec.priors or {}).items())
    )
    others = {
        f"Penalty: {spec.penalty or 0:g}": spec.penalty,
        f"Lasso's share: {spec.lasso_share:g}": spec.method == "elastic_net",
        f"Priors: {priors}": priors,
        "Missing predictors filled in": spec.missing == "fill",
        f"Rebalancing: {spec.rebalance}, {spec.ratio:g} to 1": spec.rebalance,
        f"{spec.confidence * 100:g}% intervals": spec.confidence != 0.95,
        f"Solver: {spec.solver}": spec.solver,
    }
    return said + [text for text, applies in others.items() if applies]


def ratio_name(model: ModelRecord) -> str | None:
    """What an exponentiated coefficient is called, if it means anything."""
    return model.kind.ratio_name(model.spec, model.response)


def response_name(model: ModelRecord, with_unit: bool = True) -> str:
    name = model.preparation.display_name(model.response.column, with_unit)
    return f"log({name})" if model.response.log else name


def mean_name(model: ModelRecord) -> str:
    """What the model predicts, for an axis."""
    response, name = model.response, model.preparation.display_name(model.response.column)
    if response.classes:
        return f"Probability of {name}" + (f" = {response.event}" if response.is_binary else "")
    if model.kind.response == "event":
        return f"Probability of {name}"
    per = f" per unit of {model.spec.exposure}" if model.spec.exposure else ""
    return f"{'Median' if model.spec.method == 'lad' else 'Mean'} {name}{per}"


def term_names(model: ModelRecord, labels: Iterable[str]) -> list[str]:
    """Terms as a reader sees them: `race: black` for race[black], once any predictor has labels or a display name."""
    preparation, encoding = model.preparation, model.equation.encoding
    if not any(
        preparation.display_name(name) != name or is_labelled(preparation, name) for name in encoding.predictors
    ):
        return list(labels)
    names = {name: preparation.display_name(name) for name in encoding.predictors}
    for name, factor in encoding.factors.items():
        names |= {f"{name}[{level}]": f"{names[name]}: {level}" for level in factor.levels}
    for column in encoding.columns:
        variables, levels = encoding.terms[column.term].variables, iter(column.levels)
        parts = [
            f"{v.column}[{encoding.factors[v.column].levels[next(levels)]}]"
            if v.function == "C"
            else v.written(v.column)
            for v in variables
        ]
        if ":".join(parts) == column.label:
            shown = (names.get(part) or v.written(names[v.column]) for part, v in zip(parts, variables, strict=True))
            names[column.label] = " × ".join(shown)
    names |= {
        encoding.term_name(term): " × ".join(names[name] for name in term.columns)
        for term in encoding.terms
        if len(term.variables) > 1 and encoding.term_name(term) not in names
    }
    prefixes = [f"{label}: " for label in model.response.classes] if len(model.response.classes) > 2 else [""]
    every = {
        prefix + label: prefix.replace(":", " ·") + name for prefix in prefixes for label, name in names.items()
    } | names
    return [every.get(label, label) for label in labels]
