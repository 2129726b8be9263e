"""The tables of a fit, gathered once for every format."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linearlab.design.rows import Rows
from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.fitting.comparison import crude_coefficients
from linearlab.model import Model, description, wording
from linearlab.model.wording import number
from linearlab.scoring.drift import date_text

_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A table twice over: `numbers` in full for a spreadsheet, and `text` as a paper prints it."""

    title: str
    note: str
    numbers: pd.DataFrame
    text: pd.DataFrame


def exhibits(fit: Fit, crude: pd.DataFrame | None) -> dict[str, Exhibit]:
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
    return {name: exhibit for name, exhibit in found.items() if exhibit and len(exhibit.text)}


def crude_estimates(fit: Fit) -> pd.DataFrame | None:
    """Each predictor fitted alone, for models that report ratios with intervals."""
    has_intervals = fit.coefficients["conf_low"].notna().any()
    if wording.ratio_name(fit.model) and has_intervals and len(fit.problem.encoding.predictors) > 1:
        with suppress(InputError):  # The rows are on a cluster.
            return crude_coefficients(fit)
    return None


def _coefficients(model: Model) -> Exhibit:
    scale = model.spec.link_name
    notes = [
        "" if scale == "identity" else f"Estimates are on the {'log odds' if scale == 'logit' else scale} scale.",
        f"Each class is set against {model.response.classes[0]}." if len(model.response.classes) > 2 else "",
    ]
    text = description.rounded_table(description.term_table(model), model)
    return Exhibit("Coefficients", " ".join(filter(None, notes)), description.published_table(model), text)


def _crude_and_adjusted(model: Model, crude: pd.DataFrame | None) -> Exhibit | None:
    if crude is None or crude.empty:
        return None
    text, name = description.crude_and_adjusted(model, crude), str(wording.ratio_name(model)).lower()
    terms = description.term_table(model).query("column != ''")
    sides = []
    for kind, table in (("Crude", crude.reindex(terms.index)), ("Adjusted", terms)):
        side = _estimates(table.assign(estimate=table["estimate"].mask(terms["is_reference"], 0.0)), model, name)
        sides.append(side.add_prefix(f"{kind} "))
    note = "Crude is each predictor alone, on the same rows; adjusted is with all the others."
    if any(len(term.columns) > 1 for term in model.equation.encoding.terms):
        note += " In an interaction, the adjusted figure holds at the partner's reference level, or at zero."
    return Exhibit(f"Crude and adjusted {name}s", note, pd.concat(sides, axis=1), text.rename_axis("Term"))


def _within_levels(fit: Fit) -> Exhibit:
    table, model = fit.effects_within_levels(), fit.model
    note = "The effect of each predictor within each level of a factor that it interacts with."
    numbers = _estimates(table, model, wording.ratio_name(model))
    return Exhibit("Effects within levels", note, numbers, description.rounded_table(table, model))


def _term_tests(fit: Fit) -> Exhibit | None:
    try:
        tests = fit.joint_tests()
    except InputError:  # Under separation they need a refit, which rows on a cluster do not allow.
        return None
    statistic = "Chi-squared" if fit.covariance.df is None else "F"
    numbers = tests.rename(columns={"statistic": statistic, "p_value": "p"}).rename_axis("Term")
    text = description.rounded_tests(tests, fit.model)
    return Exhibit("Tests of whole terms", "Type II tests: each term, given the others.", numbers, text)


def _marginal_effects(fit: Fit) -> Exhibit | None:
    model = fit.model
    if not fit.problem.is_in_memory or not model.equation.encoding.predictors:
        return None
    if model.equation.link == "identity" and description.term_table(model).eval("is_plain | is_reference")[1:].all():
        return None  # They are the coefficients.
    table = fit.marginal_effects()
    note = "The average change in the prediction for one unit more of a number, or for a level against its reference."
    text = description.rounded_table(table, model, as_ratios=False)
    return Exhibit("Average marginal effects", note, _estimates(table, model, None), text)


def _statistics(model: Model) -> Exhibit:
    text = description.statistics_table(model)
    values = {label: model.statistics.get(name) for name, label in wording.STATISTIC_NAMES.items()}
    return Exhibit("Model statistics", "", text.assign(Value=text.index.map(values)), text)


def _estimates(table: pd.DataFrame, model: Model, ratio: str | None) -> pd.DataFrame:
    level = f"{model.spec.confidence * 100:g}%"
    with np.errstate(over="ignore"):
        ends = table[["estimate", "conf_low", "conf_high"]].astype(float).pipe(np.exp if ratio else np.positive)
    ends = ends.set_axis([ratio or "Estimate", f"{level} low", f"{level} high"], axis=1)
    return ends.assign(p=table["p_value"]).rename_axis("Term")


def relativities(fit: Fit) -> pd.DataFrame | None:
    """A multiplicative model as a rating table: the base, then each factor's levels with the reference at 1."""
    model = fit.model
    if model.equation.link != "log":
        return None
    terms = description.term_table(model)
    is_base, is_reference = terms["column"] == "", terms["is_reference"].astype(bool)
    terms.loc[is_reference, "estimate"] = 0.0
    terms.loc[is_base, ["estimate", "conf_low", "conf_high"]] += np.log(model.equation.smearing)
    factors = model.equation.encoding.factors
    levels, volumes = [], []
    for label, row in terms.iterrows():
        if row["form"] == "C":
            factor = factors[row["column"]]
            names = [str(level) for level in factor.levels]
            code = factor.reference if row["is_reference"] else names.index(row["level"])
            levels.append(names[code] + (" (reference)" if row["is_reference"] else ""))
            volumes.append(_volume(fit, row["column"], code))
        else:
            levels.append("reference levels, numbers at 0" if not row["column"] else f"per unit of {label}")
            volumes.append({})
    table = _estimates(terms, model, "Relativity").reset_index(drop=True).join(pd.DataFrame(volumes))
    table.insert(0, "Level", levels)
    return table.set_axis(pd.Index(terms["column"].mask(is_base, "Base"), name="Factor"))


def _volume(fit: Fit, column: str, code: int) -> dict[str, float]:
    """How much experience stands behind one level."""
    if not fit.problem.is_in_memory:
        return {}
    spec, within = fit.spec, fit.problem.rows.codes[column] == code
    counts, positions = fit.problem.rows.counts[within], fit.problem.positions[within]
    columns = filter(None, [spec.exposure, spec.weights])
    totals = {f"Total {name}": fit.table.frame[name].to_numpy()[positions] @ counts for name in columns}
    return {"Rows": counts.sum(), **totals}


def _data_summary(fit: Fit) -> Exhibit | None:
    if not fit.problem.is_in_memory:
        return None
    records = dict(_described(fit, fit.problem.rows))
    columns = ["Rows", "Share", "Mean", "SD", "Median", "Lowest", "Highest"]
    numbers = pd.DataFrame.from_dict(records, "index").reindex(index=list(records), columns=columns)
    numbers = numbers.dropna(axis=1, how="all").rename_axis("Variable")
    forms = {"Rows": "{:,.0f}".format, "Share": "{:.1%}".format}
    text = numbers.astype(object)
    for name, values in numbers.items():
        text[name] = [v if isinstance(v, str) else "" if pd.isna(v) else forms.get(name, _figure)(v) for v in values]
    return Exhibit("Data summary", "The rows used in the fit.", numbers, text)


def _figure(value: float) -> str:
    return number(int(value) if abs(value) < 1e12 and value % 1 == 0 else value)


def _described(fit: Fit, rows: Rows) -> Iterator[tuple[str, dict[str, object]]]:
    response, encoding = fit.problem.response, fit.problem.encoding
    if response.classes:
        yield from _label_rows(response.column, response.classes, rows.y, rows.counts)
    else:
        name = f"{response.column} / {fit.spec.trials}" if fit.spec.trials else response.column
        yield name, _number_row(np.exp(rows.y) if response.log else rows.y, rows.counts)
    for name in encoding.predictors:
        if name in encoding.factors:
            yield from _label_rows(name, encoding.factors[name].levels, rows.codes[name], rows.counts)
        else:
            yield name, _number_row(rows.numbers[name], rows.counts, name in encoding.dates)


def _label_rows(name: str, levels: tuple, codes: np.ndarray, counts: np.ndarray) -> Iterator[tuple[str, dict]]:
    totals = pd.Series(np.bincount(codes, counts, len(levels)), [f"{name} = {level}" for level in levels])
    if len(totals) > _MOST_LEVELS:
        commonest = totals.nlargest(_MOST_LEVELS - 1)
        commonest[f"{name}: {len(totals) - len(commonest):,} other levels"] = totals.sum() - commonest.sum()
        totals = commonest
    for label, total in totals.items():
        yield label, {"Rows": total, "Share": total / totals.sum()}


def _number_row(values: np.ndarray, counts: np.ndarray, is_date: bool = False) -> dict[str, object]:
    known = ~np.isnan(values) & (counts > 0)
    values, counts = values[known], counts[known]
    if not (size := counts.sum()):
        return {"Rows": 0}
    mean = values @ counts / size
    lower, upper = (np.quantile(v, 0.5, weights=counts, method="inverted_cdf") for v in (values, -values))
    places = {"Mean": mean, "Median": (lower - upper) / 2, "Lowest": values.min(), "Highest": values.max()}
    if is_date:
        return {"Rows": size} | {name: date_text(days) for name, days in places.items()}
    return {"Rows": size, "SD": np.sqrt(np.square(values - mean) @ counts / max(size - 1, 1))} | places
