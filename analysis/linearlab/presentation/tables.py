"""A model as tables for a paper, and as an equation. All of it is plain text."""

from collections import Counter

import numpy as np
import pandas as pd

from linearlab.model.record import COLUMNS, ModelRecord
from linearlab.preparation.labelling import is_labelled
from linearlab.preparation.ordering import are_bands
from linearlab.presentation import wording
from linearlab.presentation.wording import number

_DETAILS = ["outcome", "column", "form", "level", "step", "size", "is_plain", "is_reference"]


def term_table(model: ModelRecord) -> pd.DataFrame:
    """The coefficients with a row for each reference level too, and what a reader needs to know about each row.

    `step` is a natural change in a straight-line term, such as 1,000 for an income, and `size` the change in the
    linear predictor over one standard deviation. `is_plain` marks an effect that no other term modifies.
    """
    encoding, classes = model.equation.encoding, model.response.classes
    records, fitted = [], iter(model.terms)
    uses = Counter(v.column for term in encoding.terms for v in term.variables if v.function != "missing")
    for outcome in classes[1:] if len(classes) > 2 else [None]:
        prefix = "" if outcome is None else f"{outcome}: "
        for position, term in enumerate(encoding.terms):
            shared = {"outcome": outcome, "column": ":".join(term.columns), "form": "", "is_plain": False, "step": 1.0}
            before_reference = 0
            if len(term.variables) == 1:
                variable = term.variables[0]
                form = "curve" if variable.size or variable.power > 1 else variable.function or "number"
                shared |= {"form": form, "is_plain": uses[variable.column] == 1 and form in ("C", "number", "log")}
                if form == "C" and not term.full[0]:
                    factor = encoding.factors[variable.column]
                    label = f"{prefix}{variable.column}[{factor.levels[factor.reference]}]"
                    records.append(shared | {"term": label, "is_reference": True, "is_plain": False})
                    has_order = are_bands(factor.levels) or is_labelled(model.preparation, variable.column)
                    before_reference = factor.reference * has_order
            for place, at in enumerate(encoding.term_columns(position)):
                record = shared | dict(next(fitted)) | {"is_reference": False}
                record |= _scale(model, record, encoding.columns[at].levels, any(term.full))
                records.insert(len(records) - (place < before_reference), record)
    table = pd.DataFrame(records).set_index("term").reindex(columns=[*COLUMNS, *_DETAILS])
    if model.decision and model.recalibration != 1:
        table["recalibrated"] = model.recalibration * table["estimate"] + model.decision.shift * (table["column"] == "")
    return table


def _scale(model: ModelRecord, record: dict, levels: tuple[int, ...], is_full: bool) -> dict[str, object]:
    column = record["column"]
    if record["form"] == "C":
        share = model.training.levels[column][levels[0]]
        level = model.equation.encoding.factors[column].levels[levels[0]]
        size = abs(record["estimate"]) * np.sqrt(share * abs(1 - share))
        return {"level": str(level), "size": size, "is_plain": record["is_plain"] and not is_full}
    if record["form"] not in ("number", "log"):
        return {}
    summary = model.training.numbers[column]
    if record["form"] == "log":
        return {"size": abs(record["estimate"]) * summary.sd / (summary.mean or 1)}
    step = (
        1.0
        if summary.is_binary or 0.3 < summary.sd < 5 or not summary.sd
        else 10.0 ** np.floor(np.log10(2 * summary.sd))
    )
    return {"step": step, "size": abs(record["estimate"]) * summary.sd}


def published_table(model: ModelRecord) -> pd.DataFrame:
    """The coefficients as numbers under readable headings, with any ratios. A reference row has 0 and 1."""
    terms, level = term_table(model), f"{model.spec.confidence * 100:g}%"
    is_reference = terms["is_reference"].to_numpy(bool)
    terms.loc[is_reference, "estimate"] = 0.0
    statistic = "z" if model.equation.df is None else "t"
    headings = {"estimate": "Estimate", "std_error": "Std. error", "statistic": statistic, "p_value": "p"}
    table = terms[list(headings)].rename(columns=headings)
    table[f"{level} low"], table[f"{level} high"] = terms["conf_low"], terms["conf_high"]
    if name := wording.ratio_name(model):
        with np.errstate(over="ignore"):
            ratios = np.exp(terms[["estimate", "conf_low", "conf_high"]].to_numpy(float))
            table[[name, f"{name} {level} low", f"{name} {level} high"]] = ratios
            if "recalibrated" in terms:
                table = table.rename(columns={name: f"{name} as fitted"})
                table[f"{name} as scored"] = np.exp(terms["recalibrated"].mask(is_reference, 0))
    labels = [f"{term} (reference)" if flag else term for term, flag in zip(terms.index, is_reference, strict=True)]
    return table.set_axis(pd.Index(labels, name="Term")).dropna(axis=1, how="all")


def rounded_table(table: pd.DataFrame, model: ModelRecord, as_ratios: bool = True) -> pd.DataFrame:
    """Any table of estimates (such as `term_table` or marginal effects) as text, the way a paper prints it."""
    return _named(_rounded(table, model, as_ratios), model)


def _named(text: pd.DataFrame, model: ModelRecord) -> pd.DataFrame:
    return text.set_axis(pd.Index(wording.term_names(model, text.index), name="Term"))


def _rounded(table: pd.DataFrame, model: ModelRecord, as_ratios: bool = True) -> pd.DataFrame:
    level, name = f"{model.spec.confidence * 100:g}% CI", wording.ratio_name(model) if as_ratios else None
    ends = table[["estimate", "conf_low", "conf_high"]].to_numpy(float)
    columns = {
        "Estimate": [number(value) for value in ends[:, 0]],
        "Std. error": table["std_error"].map(number).tolist(),
    }
    texts = [wording.with_interval(model, row, as_ratios) for row in ends]
    if name:
        columns[name] = [estimate for estimate, _, _ in texts]
    columns[level] = [f"{low} to {high}" if low else "" for _, low, high in texts]
    columns["z" if model.equation.df is None else "t"] = [wording.statistic(value) for value in table["statistic"]]
    columns["p"] = table["p_value"].map(wording.p_value).tolist()
    text = pd.DataFrame(columns, table.index.rename("Term"), dtype=object)
    is_reference = table.get("is_reference", pd.Series(False, table.index)).to_numpy(bool)
    text.loc[np.isnan(ends[:, 0]), "Estimate"] = "not estimable"
    text.loc[is_reference, "Estimate"] = "reference"
    if name:
        text.loc[is_reference, name] = "1"
    if name and "recalibrated" in table:
        scored = [
            wording.with_interval(model, np.array([value, np.nan, np.nan]), True)[0] for value in table["recalibrated"]
        ]
        text = text.rename(columns={name: f"{name} as fitted"})
        text[f"{name} as scored"] = np.where(is_reference, "1", scored)
    return text.loc[:, (text != "").any()]


def rounded_tests(tests: pd.DataFrame, model: ModelRecord) -> pd.DataFrame:
    """Joint tests as text."""
    name = "Chi-squared" if model.equation.df is None else "F"
    columns = {
        name: tests["statistic"].map(wording.statistic),
        "df": tests["df"].map(str),
        "p": tests["p_value"].map(wording.p_value),
    }
    return _named(pd.DataFrame(columns), model)


def crude_and_adjusted(model: ModelRecord, crude: pd.DataFrame) -> pd.DataFrame:
    """The two sets of estimates side by side, as text."""
    terms, name = term_table(model), wording.ratio_name(model) or "Estimate"
    terms = terms[terms["column"] != ""].drop(columns="recalibrated", errors="ignore")
    columns = {}
    for kind, table in (
        ("Crude", crude.reindex(terms.index).assign(is_reference=terms["is_reference"])),
        ("Adjusted", terms),
    ):
        text = _rounded(table, model)
        interval = next((text[heading] for heading in text if heading.endswith(" CI")), pd.Series("", text.index))
        figures = text.get(name, text["Estimate"]).mask(terms["is_reference"], "reference")
        columns[f"{kind} {name.lower()}"] = figures.mask(table["estimate"].isna() & ~terms["is_reference"], "")
        columns |= {f"{kind} {interval.name or 'CI'}": interval, f"{kind} p": text.get("p", "")}
    return _named(pd.DataFrame(columns), model)


def statistics_table(model: ModelRecord) -> pd.DataFrame:
    """The figures for the model as a whole, as text under their plain names."""
    values = {
        label: wording.p_value(value) if name == "p_value" else number(value, 4)
        for name, label in wording.STATISTIC_NAMES.items()
        if (value := model.statistics.get(name)) is not None
        and not (name == "dispersion" and (value == 1 or "sigma" in model.statistics))
    }
    return pd.Series(values, name="Value", dtype=object).rename_axis("Statistic").to_frame()


def equation_text(model: ModelRecord) -> str:
    response, spec = model.response, model.spec
    if len(response.classes) > 2:
        sides = [f"log(P({name}) / P({response.classes[0]}))" for name in response.classes[1:]]
    else:
        mean = f"P({response.column} = {response.event})" if response.classes else f"mean of {response.column}"
        sides = [
            response.name
            if spec.is_least_squares
            else mean
            if spec.link_name == "identity"
            else f"{spec.link_name}({mean})"
        ]
    offsets = [f"+ {text}" for text in (spec.exposure and f"log({spec.exposure})", spec.offset) if text]
    labels, lines = model.equation.encoding.labels, []
    for side, estimates in zip(sides, model.coefficients["estimate"].to_numpy().reshape(len(sides), -1), strict=True):
        parts = [
            f"{'−' if value < 0 else '+'} {number(abs(value), 5)}"
            + (f" × {label}" if at or not model.equation.encoding.intercept else "")
            for at, (label, value) in enumerate(zip(labels, estimates, strict=True))
            if value and not np.isnan(value)
        ]
        lines.append(f"{side} =\n    " + "\n    ".join([*parts, *offsets] or ["0"]).removeprefix("+ "))
    if (decision := model.decision) and decision.is_adjusted:
        lines.append(
            f"logit(probability as scored) = {number(decision.shift, 5)} + {number(decision.slope, 5)} × logit(P)"
        )
    return "\n\n".join(lines)
