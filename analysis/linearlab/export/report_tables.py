"""The tables of a fit, gathered once for every format."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linearlab.comparison.fits import crude_coefficients
from linearlab.export.data_summary import data_summary, rounded_summary
from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.presentation import tables as description
from linearlab.presentation import wording
from linearlab.saved import Model

# Each takes a pass over the rows, and a longer table would not be read.
_MOST_MARGINAL_EFFECTS = 60


@dataclass(frozen=True, eq=False)
class ReportTable:
    """A table twice over: `numbers` in full for a spreadsheet, and `text` as a paper prints it."""

    title: str
    note: str
    numbers: pd.DataFrame
    text: pd.DataFrame


def report_tables(fit: Fit, crude: pd.DataFrame | None) -> dict[str, ReportTable]:
    """Those that apply to this fit, in the order of a paper. `crude` comes from `crude_estimates`."""
    found = {
        "data": _data_summary(fit),
        "coefficients": _coefficients(fit.model),
        "crude": _crude_and_adjusted(fit.model, crude),
        "within": _within_levels(fit),
        "tests": _term_tests(fit),
        "effects": _marginal_effects(fit),
        "statistics": _statistics(fit.model),
    }
    return {name: table for name, table in found.items() if table and len(table.text)}


def crude_estimates(fit: Fit) -> pd.DataFrame | None:
    """Each predictor fitted alone, for models that report ratios with intervals."""
    has_intervals = fit.coefficients["conf_low"].notna().any()
    if wording.ratio_name(fit.model) and has_intervals and len(fit.problem.encoding.predictors) > 1:
        with suppress(InputError):  # The rows are on a cluster.
            return crude_coefficients(fit)
    return None


def _coefficients(model: Model) -> ReportTable:
    scale, ratio = model.equation.link, wording.ratio_name(model)
    notes = [
        "" if scale == "identity" else f"Estimates are on the {'log odds' if scale == 'logit' else scale} scale.",
        f"Intervals are of the {ratio.lower()}." if ratio and model.equation.covariance_factor is not None else "",
        f"Each class is set against {model.response.classes[0]}." if len(model.response.classes) > 2 else "",
    ]
    text = description.rounded_table(description.term_table(model), model)
    return ReportTable("Coefficients", " ".join(filter(None, notes)), description.published_table(model), text)


def _crude_and_adjusted(model: Model, crude: pd.DataFrame | None) -> ReportTable | None:
    if crude is None or crude.empty:
        return None
    text, name = description.crude_and_adjusted(model, crude), str(wording.ratio_name(model)).lower()
    terms = description.term_table(model).query("column != ''")
    sides = []
    for kind, table in (("Crude", crude.reindex(terms.index)), ("Adjusted", terms)):
        side = estimate_columns(table.assign(estimate=table["estimate"].mask(terms["is_reference"], 0.0)), model, name)
        sides.append(side.add_prefix(f"{kind} "))
    note = "Crude is each predictor alone, on the same rows; adjusted is with all the others."
    if any(len(term.columns) > 1 for term in model.equation.encoding.terms):
        note += " In an interaction, the adjusted figure holds at the partner's reference level, or at zero."
    return ReportTable(f"Crude and adjusted {name}s", note, pd.concat(sides, axis=1), text.rename_axis("Term"))


def _within_levels(fit: Fit) -> ReportTable:
    table, model = fit.effects_within_levels(), fit.model
    note = "The effect of each predictor within each level of a factor that it interacts with."
    numbers = estimate_columns(table, model, wording.ratio_name(model))
    return ReportTable("Effects within levels", note, numbers, description.rounded_table(table, model))


def _term_tests(fit: Fit) -> ReportTable | None:
    try:
        tests = fit.joint_tests()
    except InputError:  # Under separation they need a refit, which rows on a cluster do not allow.
        return None
    statistic = "Chi-squared" if fit.covariance.df is None else "F"
    numbers = tests.rename(columns={"statistic": statistic, "p_value": "p"}).rename_axis("Term")
    text = description.rounded_tests(tests, fit.model)
    return ReportTable("Tests of whole terms", "Type II tests: each term, given the others.", numbers, text)


def _marginal_effects(fit: Fit) -> ReportTable | None:
    model = fit.model
    if not fit.problem.is_in_memory or not model.equation.encoding.predictors or not model.kind.has_effects:
        return None
    if len(model.terms) > _MOST_MARGINAL_EFFECTS:
        return None
    if model.equation.link == "identity" and description.term_table(model).eval("is_plain | is_reference")[1:].all():
        return None  # They are the coefficients.
    table = fit.marginal_effects()
    note = "The average change in the prediction for one unit more of a number, or for a level against its reference."
    text = description.rounded_table(table, model, as_ratios=False)
    return ReportTable("Average marginal effects", note, estimate_columns(table, model, None), text)


def _statistics(model: Model) -> ReportTable:
    text = description.statistics_table(model)
    values = {label: model.statistics.get(name) for name, label in wording.STATISTIC_NAMES.items()}
    return ReportTable("Model statistics", "", text.assign(Value=text.index.map(values)), text)


def estimate_columns(table: pd.DataFrame, model: Model, ratio: str | None) -> pd.DataFrame:
    """Estimate, interval and p under readable headings; exponentiated, if `ratio` names what they then are."""
    level = f"{model.spec.confidence * 100:g}%"
    with np.errstate(over="ignore"):
        ends = table[["estimate", "conf_low", "conf_high"]].astype(float).pipe(np.exp if ratio else np.positive)
    ends = ends.set_axis([ratio or "Estimate", f"{level} low", f"{level} high"], axis=1)
    return ends.assign(p=table["p_value"]).rename_axis("Term")


def _data_summary(fit: Fit) -> ReportTable | None:
    if not fit.problem.is_in_memory:
        return None
    numbers = data_summary(fit)
    return ReportTable("Data summary", "The rows used in the fit.", numbers, rounded_summary(numbers))
