"""The one `predict`, for pages, the API and the command line."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linearlab.design.coding import numbers_of
from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows
from linearlab.model.decision import Decision
from linearlab.model.equation import Equation
from linearlab.model.new_rows import NewRows, notes_column, optional_column, read_new_rows, rows_with
from linearlab.model.record import ModelRecord
from linearlab.solvers.families import mean_range

_UNDETERMINED = "The training data does not determine this combination of values, so the prediction is a guess."
_AT_LIMIT = "This prediction rests on an infinite or undetermined estimate, so it has no interval."
_NO_ERROR = "This prediction rests on a single row or cluster, so it has no robust interval."
_OUTSIDE = "The scatter is so uneven that this mean lies outside the range of typical rows."
_IMPOSSIBLE = "This row lies so far from the training data that the model gives it an impossible mean."


def read(model: ModelRecord, frame: pd.DataFrame) -> NewRows:
    return read_new_rows(frame, model.spec, model.equation.encoding, model.preparation)


def predict(model: ModelRecord, new: NewRows, intervals: bool) -> pd.DataFrame:
    equation, spec, frame = model.mean_equation or model.equation, model.spec, new.frame
    intervals = intervals and not equation.is_multiclass and equation.covariance_factor is not None
    mean = np.empty((len(equation.coefficients) + equation.is_multiclass, len(frame)))
    scores = _scores(equation, np.nan_to_num(mean_range(spec.traits.support)), intervals, new.rows, mean.T)
    # BLAS may skip a column whose coefficient is zero, and with it a bad number.
    problems = new.problems(not scores.overflows and bool(equation.coefficients.all()))
    mean[:, unusable := rows_with(problems)] = np.nan
    unscored = np.isnan(mean[0])
    impossible = np.setdiff1d(np.flatnonzero(unscored), unusable)
    guessed = np.flatnonzero(np.concatenate(scores.undetermined) & ~unscored) if scores.undetermined else unusable[:0]

    is_separated = model.has_infinite
    remarks = {_IMPOSSIBLE: impossible}
    if intervals or not is_separated:
        remarks[_AT_LIMIT if is_separated else _UNDETERMINED] = guessed

    columns = _outcomes(model, mean, unscored)
    if intervals:
        eta, variance = np.concatenate(scores.eta, axis=-1), np.concatenate(scores.variance)
        remarks[_NO_ERROR] = np.setdiff1d(np.flatnonzero(np.isnan(variance) & ~unscored), guessed)
        variance[guessed] = variance[unscored] = np.nan
        columns |= _mean_intervals(model, equation, eta, variance)
        if model.mean_equation:  # A new row's interval is that of its logarithm.
            logged = _scores(model.equation, np.array([0, np.inf]), True, new.rows, mean.T.copy())
            eta = np.concatenate(logged.eta, axis=-1)
            variance = np.where(np.isnan(variance), np.nan, np.concatenate(logged.variance))
        columns |= _new_row_intervals(model, frame, eta, variance)
        if model.response.log and "pred_low" in columns:
            remarks[_OUTSIDE] = np.flatnonzero((mean[0] < columns["pred_low"]) | (mean[0] > columns["pred_high"]))
    problems += [pd.Series(text, rows) for text, rows in remarks.items() if len(rows)]
    return pd.DataFrame(columns | {"note": notes_column(problems, len(frame))}, index=frame.index, copy=False)


class _Scores(NamedTuple):
    """`overflows` counts the blocks with a linear predictor that is not finite. A list has a part for each, or none."""

    overflows: int
    undetermined: list[Array]
    eta: list[Array]
    variance: list[Array]


def _scores(equation: Equation, bounds: Array, intervals: bool, rows: Rows, means: Array) -> _Scores:
    """Fills in `means`: rows x outcomes, with NaN where a mean is impossible."""
    low, high = bounds

    @np.errstate(all="ignore")
    def of_block(block: Block, means: Array) -> _Scores:
        eta = block.predictor(equation.coefficients)
        means[:] = equation.mean(eta).T
        if not (means.min(initial=high) >= low and means.max(initial=low) <= high):
            means[~((means[:, 0] >= low) & (means[:, 0] <= high))] = np.nan
        return _Scores(
            int(not np.isfinite(eta.sum())),
            [] if equation.undetermined is None else [equation.is_undetermined(block)],
            [eta] * intervals,
            [equation.variances(block)] if intervals else [],
        )

    return Design(rows, equation.layout).total_with(of_block, means)


def _outcomes(model: ModelRecord, mean: Array, unscored: Array) -> dict[str, Any]:
    classes = model.response.classes
    if not classes:
        return {"prediction": mean[0]} | ({"probability": mean[0].copy()} if model.kind.response == "event" else {})
    if len(classes) > 2:
        chosen, columns = mean.argmax(axis=0), {f"probability[{c}]": p for c, p in zip(classes, mean, strict=True)}
    else:
        decision = model.decision or Decision()
        probability = decision.adjust(mean[0])
        chosen, columns = probability >= decision.threshold, {"probability": probability}
        if model.decision:
            columns["flag"] = pd.arrays.BooleanArray(chosen, unscored)
    labels, has_gaps = pd.Series(classes), unscored.any()
    if classes == (0, 1) and not has_gaps:  # The commonest labels, which need no looking up.
        return {"prediction": chosen.astype(labels.dtype)} | columns
    if has_gaps and labels.dtype != "str":
        labels = labels.convert_dtypes()
    return {"prediction": labels.array.take(np.where(unscored, -1, chosen), allow_fill=has_gaps)} | columns


def _mean_intervals(model: ModelRecord, equation: Equation, eta: Array, variance: Array) -> dict[str, Array]:
    sides = np.array([[-1.0], [1.0]]) * equation.critical(model.spec.confidence)
    ends = eta + sides * np.sqrt(np.maximum(variance, 0))
    if equation.link in ("inverse", "sqrt") and model.kind.support != "real":
        ends = np.maximum(ends, 0)
    low, high = np.sort([equation.mean(end[None])[0] for end in ends], axis=0)
    if model.decision:
        low, high = model.decision.adjust(low), model.decision.adjust(high)
    return {"conf_low": low, "conf_high": high}


def _new_row_intervals(model: ModelRecord, frame: pd.DataFrame, eta: Array, variance: Array) -> dict[str, Array]:
    equation, spec = model.equation, model.spec
    given = optional_column(frame, spec.weights, model.preparation)
    if equation.residual_variance is None or (spec.weights and given is None):
        return {}
    sides = np.array([[-1.0], [1.0]]) * equation.critical(spec.confidence)
    weights: Any = 1.0 if given is None else numbers_of(given)
    with np.errstate(all="ignore"):
        ends = eta + sides * np.sqrt(variance + equation.residual_variance / np.where(weights > 0, weights, np.nan))
        low, high = np.exp(ends) if model.response.log else ends
    return {"pred_low": low, "pred_high": high}


def contributions(model: ModelRecord, new: NewRows) -> pd.DataFrame:
    equation, encoding, frame = model.mean_equation or model.equation, model.equation.encoding, new.frame
    shown = [position for position, term in enumerate(encoding.terms) if term.variables]
    membership = np.equal.outer(shown, [column.term for column in encoding.columns])
    coefficients = equation.coefficients
    if equation.is_multiclass:
        coefficients = np.insert(coefficients, 0, 0.0, axis=0)
        coefficients = coefficients - coefficients.mean(axis=0)
    by_term = coefficients[:, None] * membership
    averages = by_term @ model.training.column_means

    @np.errstate(all="ignore")
    def of_block(block: Block) -> Array:
        parts = block.times(by_term.reshape(-1, encoding.width())).reshape(*averages.shape, block.rows.size)
        if not equation.is_multiclass:
            return parts[0] - averages[0, :, None]
        chosen = np.nan_to_num(block.times(coefficients)).argmax(axis=0)
        return np.take_along_axis(parts - averages[..., None], chosen[None, None], axis=0)[0]

    parts = Design(new.rows, equation.layout).each(of_block)
    parts *= model.recalibration
    parts[:, rows_with(new.problems())] = np.nan
    return pd.DataFrame(parts.T, frame.index, [encoding.term_name(encoding.terms[at]) for at in shown], copy=False)
