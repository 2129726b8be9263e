"""The one `predict`, for pages, the API and the command line."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linearlab.design.block import Block
from linearlab.design.columns import numbers_of
from linearlab.design.layout import Design
from linearlab.design.rows import Array
from linearlab.model.decision import Decision
from linearlab.model.equation import Equation
from linearlab.model.new_rows import NewRows, notes_column, optional_column, read_new_rows
from linearlab.solvers.families import mean_range
from linearlab.spec import BINOMIAL_MODELS

if TYPE_CHECKING:
    from linearlab.model.record import Model

_UNDETERMINED = "The training data does not determine this combination of values, so the prediction is a guess."
_AT_LIMIT = "This prediction rests on an infinite or undetermined estimate, so it has no interval."
_IMPOSSIBLE = "This row lies so far from the training data that the model gives it an impossible mean."


def read(model: "Model", frame: pd.DataFrame) -> NewRows:
    return read_new_rows(frame, model.spec, model.equation.encoding, model.preparation)


def predict(model: "Model", new: NewRows, intervals: bool) -> pd.DataFrame:
    equation, spec, frame = model.equation, model.spec, new.frame
    intervals = intervals and not equation.is_multiclass and equation.covariance_factor is not None
    parts = Design(new.rows, equation.layout).total(partial(_of_block, equation, intervals))
    mean, undetermined, *for_intervals = (np.concatenate(part, axis=-1) for part in parts)
    mean[:, unusable := new.unusable] = np.nan

    low, high = mean_range(spec)
    impossible = ~unusable & ~((mean[0] >= low) & (mean[0] <= high) & np.isfinite(mean[0]))
    mean[:, impossible] = np.nan
    guessed = undetermined & ~np.isnan(mean[0])
    is_separated = any(np.isinf(row.estimate) for row in model.terms)
    remarks = [
        (impossible, _IMPOSSIBLE),
        (guessed & intervals, _AT_LIMIT) if is_separated else (guessed, _UNDETERMINED),
    ]
    problems = [*new.problems, *(pd.Series(text, np.flatnonzero(rows)) for rows, text in remarks if rows.any())]

    columns = _outcomes(model, mean)
    if intervals:
        eta, variance = for_intervals
        variance[guessed | unusable | impossible] = np.nan
        columns |= _intervals(model, frame, eta, variance)
    return pd.DataFrame(columns | {"note": notes_column(problems, len(frame))}, index=frame.index, copy=False)


def _of_block(equation: Equation, intervals: bool, block: Block) -> tuple[list[Array], ...]:
    with np.errstate(all="ignore"):
        eta = block.predictor(equation.coefficients)
        for_intervals = ([eta], [equation.variances(block)]) if intervals else ()
        return [equation.mean(eta)], [equation.is_undetermined(block)], *for_intervals


def _outcomes(model: "Model", mean: Array) -> dict[str, Any]:
    classes, scored = model.response.classes, ~np.isnan(mean[0])
    if not classes:
        return {"prediction": mean[0]} | (
            {"probability": mean[0].copy()} if model.spec.model in BINOMIAL_MODELS else {}
        )
    if len(classes) > 2:
        chosen, columns = mean.argmax(axis=0), {f"probability[{c}]": p for c, p in zip(classes, mean, strict=True)}
    else:
        decision = model.decision or Decision()
        probability = decision.adjust(mean[0])
        chosen, columns = probability >= decision.threshold, {"probability": probability}
        if model.decision:
            columns["flag"] = pd.arrays.BooleanArray(chosen, ~scored)
    labels = pd.Series(classes)
    if not scored.all() and labels.dtype != "str":
        labels = labels.convert_dtypes()
    codes = chosen.astype(np.intp)
    codes[~scored] = -1
    return {"prediction": labels.array.take(codes, allow_fill=not scored.all())} | columns


def _intervals(model: "Model", frame: pd.DataFrame, eta: Array, variance: Array) -> dict[str, Array]:
    """Intervals for the mean, and for a linear model also for a new observation."""
    equation, spec = model.equation, model.spec
    sides = np.array([[-1.0], [1.0]]) * equation.critical(spec.confidence)
    ends = eta + sides * np.sqrt(np.maximum(variance, 0))
    if equation.link in ("inverse", "sqrt") and spec.model not in ("linear", "gaussian"):
        ends = np.maximum(ends, 0)
    low, high = np.sort([equation.mean(end[None])[0] for end in ends], axis=0)
    if model.decision:
        low, high = model.decision.adjust(low), model.decision.adjust(high)
    columns = {"conf_low": low, "conf_high": high}
    given = optional_column(frame, spec.weights, model.preparation)
    if equation.residual_variance is None or (spec.weights and given is None):
        return columns
    weights: Any = 1.0 if given is None else numbers_of(given)
    with np.errstate(all="ignore"):
        ends = eta + sides * np.sqrt(variance + equation.residual_variance / np.where(weights > 0, weights, np.nan))
        low, high = np.exp(ends) if model.response.log else ends
    return columns | {"pred_low": low, "pred_high": high}


def contributions(model: "Model", new: NewRows) -> pd.DataFrame:
    equation, encoding, frame = model.equation, model.equation.encoding, new.frame
    shown = [position for position, term in enumerate(encoding.terms) if term.variables]
    membership = np.equal.outer(shown, [column.term for column in encoding.columns])
    coefficients = equation.coefficients
    if equation.is_multiclass:
        coefficients = np.insert(coefficients, 0, 0.0, axis=0)
        coefficients = coefficients - coefficients.mean(axis=0)
    by_term = coefficients[:, None] * membership
    averages = by_term @ model.training.column_means

    def of_block(block: Block) -> Array:
        parts = block.times(by_term.reshape(-1, encoding.width())).reshape(*averages.shape, block.rows.size)
        if not equation.is_multiclass:
            return parts[0] - averages[0, :, None]
        chosen = np.nan_to_num(block.times(coefficients)).argmax(axis=0)
        return np.take_along_axis(parts - averages[..., None], chosen[None, None], axis=0)[0]

    parts = Design(new.rows, equation.layout).each(of_block)
    parts[:, new.unusable] = np.nan
    return pd.DataFrame(parts.T, frame.index, [encoding.term_name(encoding.terms[at]) for at in shown], copy=False)
