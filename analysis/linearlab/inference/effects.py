"""Average marginal effects, with errors by the delta method."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from linearlab.design.passes import Design
from linearlab.inference.contrasts import Inference, as_frame
from linearlab.inference.scenarios import Part, Scenarios, as_contrasts, averaging_weights, is_determined
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, RowSource
from linearlab.model.equation import Equation

_NUDGE = 1e-4
# A profile interval whose ends lie this near Wald's, in standard errors, needs no following.
_NEAR_WALD = 0.05


class _Effect(NamedTuple):
    """Of a number, or of one level (`code`) of a factor. `step` is a small change in the number."""

    label: str
    column: str
    code: int = 0
    step: float = 0.0


@np.errstate(all="ignore")
def marginal_effects(inference: Inference, equation: Equation) -> pd.DataFrame:
    source, classes = inference.problem.source, inference.problem.response.classes
    if not (effects := _effects(equation, source)):
        return as_frame(np.empty((0, 6)), [])
    averages = _averages(equation, source, effects)
    table = inference.delta(averages[:, 0], as_contrasts(inference, averages[:, 1:]))
    if inference.estimate.separation or inference.estimate.is_firth:
        table = _under_separation(inference, equation, effects, table)
    table[~is_determined(equation, averages[:, 1:])] = np.nan
    labels = [effect.label for effect in effects]
    return as_frame(table, [f"{name}: {label}" for name in classes for label in labels] if len(classes) > 2 else labels)


def _effects(equation: Equation, source: RowSource) -> list[_Effect]:
    effects = []
    for column in equation.encoding.predictors:
        if factor := equation.encoding.factors.get(column):
            levels = [(code, level) for code, level in enumerate(factor.levels) if code != factor.reference]
            effects += [_Effect(f"{column}[{level}]", column, code) for code, level in levels]
        else:
            x = source.preview.numbers[column]
            known = x[~np.isnan(x)]
            effects.append(_Effect(column, column, step=_NUDGE * ((np.std(known) if len(known) else 0.0) or 1.0)))
    return effects


def _under_separation(inference: Inference, equation: Equation, effects: Sequence[_Effect], table: Array) -> Array:
    """Each effect follows the profile of its counterpart on the link scale, or has no error if that has none."""
    estimate, source, equations = inference.estimate, inference.problem.source, len(equation.coefficients)
    linear = equation.model_copy(update={"link": "identity", "coefficients": equation.coefficients[:1]})
    changes = _averages(linear, source, effects)[:, 1:]
    contrasts = as_contrasts(inference, np.kron(np.eye(equations), changes))
    if estimate.has_infinite:
        lacking = inference.lacks_error(contrasts).reshape(equations, -1).any(axis=0)
        table[np.tile(lacking, len(table) // len(effects)), 1:] = np.nan
        return table
    rows = np.flatnonzero(inference.needs_profile(contrasts) & contrasts.any(axis=1)).tolist()
    critical = equation.critical(inference.problem.spec.confidence)
    for row, (value, error, statistic, p_value, *ends) in zip(rows, inference.table(contrasts[rows]), strict=True):
        distances = (np.array(ends) - value) / error
        if inference.is_robust or np.abs(distances - [-critical, critical]).max() > _NEAR_WALD:
            follow = partial(_end, inference, equation, effects[row], contrasts[row], table[row, 0], critical)
            table[row, 4:] = [follow(distance) for distance in distances]
            table[row, 1] = np.ptp(table[row, 4:]) / (2 * critical)
            table[row, 2:4] = _test_of_interval(table[row, 0], table[row, 4:], critical)
        if _has_one_direction(equation, effects[row].column):  # Then it is zero just when its counterpart is.
            table[row, 2:4] = statistic, p_value
    return table


def _has_one_direction(equation: Equation, column: str) -> bool:
    """Whether the column moves every row the same way: it has no curve and no interaction."""
    terms = [term for term in equation.encoding.terms if column in term.columns]
    forms = [form for term in terms for form in term.variables if form.function != "missing"]
    return len(forms) == 1 and not forms[0].size and forms[0].power == 1


def _test_of_interval(value: float, ends: Array, critical: float) -> tuple[float, float]:
    """The z and p that agree with a lopsided interval, from its arm that points to zero."""
    statistic = critical * value / abs(ends[int(value < 0)] - value)
    return statistic, 2 * ndtr(-abs(statistic))


def _end(
    inference: Inference,
    equation: Equation,
    effect: _Effect,
    contrast: Array,
    middle: float,
    critical: float,
    distance: float,
) -> float:
    """The effect at one end of its contrast's profile interval, widened for the other coefficients as Newcombe does."""
    estimate, root = inference.estimate, inference.estimate.root
    assert root is not None
    axis = contrast @ root / np.linalg.norm(contrast @ root)
    moved = equation.model_copy(update={"coefficients": estimate.centred(estimate.beta + distance * root @ axis)})
    value, *gradient = _averages(moved, inference.problem.source, [effect])[0]
    whitened = as_contrasts(inference, np.array([gradient]))[0] @ root
    others = critical * np.linalg.norm(whitened - (whitened @ axis) * axis)
    return middle + np.sign(distance) * np.hypot(value - middle, others)


def _averages(equation: Equation, source: RowSource, effects: Sequence[_Effect]) -> Array:
    """A row for each outcome and effect: its value, then its gradient."""
    parts = {name: Part.of(equation.encoding, equation.centre, {name}) for name in {each.column for each in effects}}
    sums, counts = Design(source, equation.layout).total(partial(_sums, equation, parts, effects))
    return (sums / counts[:, None, None]).transpose(1, 0, 2).reshape(-1, sums.shape[-1])


@np.errstate(all="ignore")
def _sums(equation: Equation, parts: dict[str, Part], effects: Sequence[_Effect], block: Block) -> tuple[Array, Array]:
    """Each effect's sum over the rows that have it, and their weight."""
    rows, encoding, found = block.rows, equation.encoding, []
    eta, counts = block.predictor(equation.coefficients), averaging_weights(equation.model, rows)
    shifts, count = _shift_sums(equation, block, eta, counts), counts.sum()
    for column, own in groupby(effects, lambda effect: effect.column):
        part = parts[column]
        if all(term.is_plain for term in part.layout.encoding.terms) and not encoding.fills:
            found.append((_straight_effect(equation, shifts, part.positions[0]), count))
            continue
        scenarios = Scenarios.of(equation, block, eta, part)
        if factor := encoding.factors.get(column):
            codes = [factor.reference, *(effect.code for effect in own)]
            base, *totals = (scenarios.total((rows.setting(codes={column: code}), counts)) for code in codes)
            found += [(total - base, count) for total in totals]
            continue
        x, forms = rows.numbers[column], (v for term in encoding.terms for v in term.variables if v.column == column)
        step = _NUDGE * x if any(v.function in ("log", "sqrt") for v in forms) else next(own).step
        above, below = x + step, x - step
        has_slope = above > below  # Not where the value is missing, nor at the foot of a square root.
        weights = np.divide(counts, above - below, out=np.zeros(rows.size), where=has_slope)
        change = scenarios.total((rows.setting({column: above}), weights), (rows.setting({column: below}), -weights))
        found.append((change, counts @ has_slope))
    return np.array([sums for sums, _ in found]), np.array([weight for _, weight in found])


def _shift_sums(equation: Equation, block: Block, eta: Array, counts: Array) -> Array:
    """Like `Scenarios.total`, for the slope in each linear predictor. Straight-line effects are multiples of it."""
    step, sums = _NUDGE * (np.abs(eta) + 1e-300 if equation.link in ("inverse", "sqrt") else 1.0), []
    for slopes, moved in zip(equation.slopes(eta).swapaxes(0, 1), np.eye(len(eta))[..., None] * step, strict=True):
        bends = (equation.slopes(eta + moved) - equation.slopes(eta - moved)) * (counts / (2 * step))
        sums.append(np.column_stack([slopes @ counts, block.sums(bends).reshape(len(slopes), -1)]))
    return np.array(sums)


def _straight_effect(equation: Equation, shifts: Array, position: int) -> Array:
    effect = np.tensordot(equation.coefficients[:, position], shifts, 1)
    effect[:, 1 + position :: len(equation.centre)] += shifts[..., 0].T
    return effect
