"""A model in a few plain sentences."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from linearlab.findings import counted, listed, quoted
from linearlab.model.record import ModelRecord
from linearlab.presentation import wording
from linearlab.presentation.tables import term_table
from linearlab.presentation.wording import number

_MOST_SENTENCES = 3
_MOST_OF_INTEREST = 4


def sentences(model: ModelRecord) -> list[str]:
    """How well the model fits, then the effect of interest; or else its largest clear effects, and what is unclear."""
    return [_overview(model), *(_effects(model) if model.kind.has_effects and not model.is_exact else [])]


def _overview(model: ModelRecord) -> str:
    figures, response = model.statistics, model.response
    subject = wording.response_name(model, with_unit=False)
    subject += f" = {response.event} (against {response.classes[0]})" if response.is_binary else ""
    rows = counted(figures["n"], "row") + (
        f" with {counted(figures['events'], 'event')}" if "events" in figures else ""
    )
    text = f"{wording.model_title(model)} of {subject}, on {rows}."
    has_intercept = model.equation.encoding.intercept
    explained = (
        figures.get("r_squared", figures.get("deviance_explained"))
        if has_intercept
        else figures.get("explained_about_mean")
    )
    if explained is not None and explained < -0.0005:
        return f"{text} It fits worse than the average alone would."
    if explained is not None:
        whole = "variation" if "r_squared" in figures else "deviance"
        return f"{text} It explains {_share(max(explained, 0))} of the {whole}."
    if "mean_absolute_error" in figures:
        return f"{text} It misses by {number(figures['mean_absolute_error'])} on average."
    return text


def _share(value: float) -> str:
    return "over 99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def _effects(model: ModelRecord) -> Iterator[str]:
    terms = term_table(model)
    terms = terms[(terms["column"] != "") & ~terms["is_reference"].astype(bool)]
    has_tests, alpha = terms["p_value"].notna().any(), 1 - model.spec.confidence
    plain = terms[terms["is_plain"].astype(bool) & np.isfinite(terms["estimate"]) & (terms["estimate"] != 0)]
    clear = plain[plain["p_value"] < alpha] if has_tests else plain
    if interest := model.spec.interest:
        yield from _of_interest(model, terms[terms["column"] == interest], plain, alpha)
        return
    strongest = clear.sort_values("size", ascending=False).drop_duplicates("column")
    for count, (_, row) in enumerate(strongest.head(_MOST_SENTENCES).iterrows()):
        is_adjusted = not count and len(model.equation.encoding.predictors) > 1
        yield _sentence(model, row, "Other things equal" * is_adjusted)
    if len(others := strongest["column"].iloc[_MOST_SENTENCES:]):
        yield f"There are smaller {'clear ' * int(has_tests)}effects of {quoted(others)} too."
    encoding = model.equation.encoding
    bent = [t for t in encoding.terms if len(t.variables) > 1 or any(v.size or v.power > 1 for v in t.variables)]
    if varying := list(dict.fromkeys(column for term in bent for column in term.columns)):
        yield f"Curves and interactions make the effect of {quoted(varying)} vary, so an effect plot shows it best."
    if has_tests:
        tested = terms[terms["column"].isin(plain["column"])].groupby("column", sort=False)["p_value"]
        if unclear := [column for column, p in tested if len(p) == 1 and p.iloc[0] >= alpha]:
            yield f"The data show no clear effect of {quoted(unclear)}; that is not proof of none."
    elif (
        model.spec.is_penalised
        and model.spec.lasso_share
        and (dropped := [c for c, e in terms.groupby("column", sort=False)["estimate"] if not e.any()])
    ):
        yield f"The {str(model.spec.method).replace('_', ' ')} drops {quoted(dropped)}."


def _of_interest(model: ModelRecord, own: pd.DataFrame, plain: pd.DataFrame, alpha: float) -> Iterator[str]:
    """Clear or not, it is stated. The other predictors are there to adjust it, so they are only named."""
    interest, shown = str(model.spec.interest), partial(model.preparation.display_name, with_unit=False)
    others = listed([shown(name) for name in model.equation.encoding.predictors if name != interest], 6)
    stated = plain[plain["column"] == interest]
    for count, (_, row) in enumerate(stated.head(_MOST_OF_INTEREST).iterrows()):
        text = _sentence(model, row, f"Adjusted for {others}" if others and not count else "")
        yield text + " That could be chance." * bool(row["p_value"] >= alpha)
    if rest := len(stated) - min(len(stated), _MOST_OF_INTEREST):
        yield f"The table has {counted(rest, 'more comparison')} for {shown(interest)}."
    if stated.empty:
        how = "no single effect in this model, so an effect plot shows it best"
        if own["is_plain"].any():
            how = "an estimate of zero" if (own["estimate"] == 0).any() else "no finite estimate"
        yield f"'{interest}' has {how}." + f" It is adjusted for {others}." * bool(others)


def _sentence(model: ModelRecord, row: pd.Series, opening: str) -> str:
    text = _effect(model, row)
    text = f"{opening}, {text}" if opening else re.sub("^the ", "The ", text)
    return text.removesuffix(".") + _stage(model) + "."


def _stage(model: ModelRecord) -> str:
    """Only in the log odds does an adjustment of the probabilities keep an effect the same for every row."""
    if model.recalibration != 1:
        return ", after recalibration"
    is_lost = model.decision and model.decision.is_adjusted and model.equation.link != "logit"
    return ", before the probabilities are adjusted" if is_lost else ""


def _effect(model: ModelRecord, row: pd.Series) -> str:
    change, step = _change(model, row)
    ends, response = row[["estimate", "conf_low", "conf_high"]].to_numpy(float) * step, model.response
    ends = ends * model.recalibration
    outcome = model.preparation.display_name(response.column, with_unit=False)
    outcome += f" = {response.event}" if response.is_binary else ""
    if len(response.classes) > 2:
        outcome = f"{row['outcome']} over {response.classes[0]}"
    way, name = "higher" if ends[0] > 0 else "lower", (wording.ratio_name(model) or "").lower()
    estimate, low, high = wording.with_interval(model, ends if name or ends[0] > 0 else -ends[[0, 2, 1]], as_ratio=True)
    details = [f"{model.spec.confidence * 100:g}% CI {low} to {high}"] if low else []
    if model.equation.link == "inverse":  # The mean falls as its inverse rises.
        claim = f"{outcome} is {'lower' if ends[0] > 0 else 'higher'}"
        details = [f"its inverse is {estimate} {way}", *details]
    elif not name:
        scale = "" if model.equation.link == "identity" else f" on the {model.equation.link} scale"
        unit = model.preparation.units.get(response.column, "") * (not scale)
        claim = f"{outcome} is {estimate}{f' {unit}' * bool(unit)} {way}{scale}"
    else:
        subject = {"ratio": "{} is", "odds ratio": "the odds of {} are"}.get(name, f"the {name.split()[0]} of {{}} is")
        is_large = not -4 < ends[0] < np.log(2)
        size = f"{estimate} times as high" if is_large else f"{number(abs(np.expm1(ends[0])) * 100, 2)}% {way}"
        claim = f"{subject.format(outcome)} {size}"
        change = change.replace(" than for ", " as for ") if is_large else change
        details = details if is_large else [f"{name} {estimate}", *details]
    return f"{claim} {change} ({', '.join(details)})." if details else f"{claim} {change}."


def _change(model: ModelRecord, row: pd.Series) -> tuple[str, float]:
    """The comparison that a sentence makes, and how many times the coefficient it is worth."""
    column, encoding = row["column"], model.equation.encoding
    name, unit = model.preparation.display_name(column, with_unit=False), model.preparation.units.get(column)
    if row["form"] == "C":
        factor = encoding.factors[column]
        return f"for {name} = {row['level']} than for {factor.levels[factor.reference]}", 1.0
    if row["form"] == "log":
        return f"for each doubling of {name}", np.log(2)
    if model.training.numbers[column].is_binary:
        return f"for {name} = 1 than for 0", 1.0
    step = counted(row["step"], "day") if column in encoding.dates and row["step"] >= 1 else f"{row['step']:,.15g}"
    return f"for each rise of {step}{f' {unit}' if unit else ''} in {name}", row["step"]
