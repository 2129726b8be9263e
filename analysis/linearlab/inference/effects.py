"""Average marginal effects and effect curves: what the model predicts when a column is set by hand.

Every term that uses the column follows it, so interactions, powers and splines are honoured.
Errors come from the delta method.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd

from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.inference.coefficients import as_frame, wald_columns
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows, RowSource, is_ones, spread
from linearlab.kernel.threads import add
from linearlab.model.equation import Equation
from linearlab.spec import Label

_NUDGE = 1e-4
_CURVE_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class _Part:
    """The terms that use some columns, which are all that must be rebuilt when those change."""

    layout: Layout
    positions: list[int]

    @classmethod
    def of(cls, equation: Equation, columns: set[str]) -> "_Part":
        whole = equation.encoding
        used = [number for number, term in enumerate(whole.terms) if columns & set(term.columns)]
        encoding = whole.keeping([whole.terms[number] for number in used])
        positions = [at for at, column in enumerate(whole.columns) if column.term in used]
        return cls(Layout.of(encoding, equation.centre[positions]), positions)


@dataclass(frozen=True, eq=False)
class _Scenarios:
    """A block's predictions, with one part of the model evaluated on altered rows."""

    equation: Equation
    block: Block
    part: _Part
    rest: Array

    @classmethod
    def of(cls, equation: Equation, block: Block, eta: Array, part: _Part) -> "_Scenarios":
        own = part.layout.block(block.rows).times(equation.coefficients[:, part.positions])
        return cls(equation, block, part, eta - own)

    def total(self, *cases: tuple[Rows, Array]) -> Array:
        """The weighted sum of predictions over some cases, then its gradient: outcomes x (1 + coefficients)."""
        equation, positions = self.equation, self.part.positions
        parts = []
        for rows, weights in cases:
            altered = self.part.layout.block(rows)
            eta = self.rest + altered.times(equation.coefficients[:, positions])
            slopes = equation.slopes(eta) * weights
            parts.append((equation.mean(eta) @ weights, slopes, altered.sums(slopes)))
        sums, slopes, own = reduce(add, parts)
        gradient = self.block.sums(slopes)
        gradient[..., positions] = own
        return np.column_stack([sums, gradient.reshape(len(gradient), -1)])


@np.errstate(all="ignore")
def marginal_effects(
    equation: Equation, source: RowSource, classes: Sequence[Label], confidence: float
) -> pd.DataFrame:
    encoding, preview = equation.encoding, source.preview
    labels: list[str] = []
    for column in encoding.predictors:
        if factor := encoding.factors.get(column):
            labels += [f"{column}[{level}]" for code, level in enumerate(factor.levels) if code != factor.reference]
        else:
            labels.append(column)
    if not labels:
        return as_frame(np.empty((0, 6)), [])
    steps = {name: _NUDGE * (np.nan_to_num(np.std(x[~np.isnan(x)])) or 1.0) for name, x in preview.numbers.items()}
    parts = {column: _Part.of(equation, {column}) for column in encoding.predictors}
    sums, count = Design(source, equation.layout).total(partial(_effect_sums, equation, parts, steps))
    averages = sums.transpose(1, 0, 2).reshape(-1, sums.shape[-1]) / count
    errors = _errors(equation, averages[:, 1:])
    if equation.is_multiclass:
        labels = [f"{name}: {label}" for name in classes for label in labels]
    return as_frame(
        wald_columns(
            np.where(_is_determined(equation, averages[:, 1:]), averages[:, 0], np.nan), errors, equation.df, confidence
        ),
        labels,
    )


@np.errstate(all="ignore")
def _effect_sums(
    equation: Equation, parts: Mapping[str, _Part], steps: Mapping[str, float], block: Block
) -> tuple[Array, float]:
    rows, encoding, effects = block.rows, equation.encoding, []
    eta = block.predictor(equation.coefficients)
    counts = rows.counts if rows.trials is None else rows.counts * rows.trials
    shifts = _shift_sums(equation, block, eta, counts)
    for column, part in parts.items():
        if all(term.is_plain for term in part.layout.encoding.terms) and not encoding.fills:
            effects.append(_straight_effect(equation, shifts, part.positions[0]))
            continue
        scenarios = _Scenarios.of(equation, block, eta, part)
        if factor := encoding.factors.get(column):
            totals = [
                scenarios.total((rows.setting(codes={column: code}), counts)) for code in range(len(factor.levels))
            ]
            effects += [
                total - totals[factor.reference] for code, total in enumerate(totals) if code != factor.reference
            ]
            continue
        x = rows.numbers[column]
        is_bounded = any(
            v.function in ("log", "sqrt") and v.column == column for t in encoding.terms for v in t.variables
        )
        step = _NUDGE * x if is_bounded else steps[column]
        above, below = x + step, x - step
        has_slope = above > below  # Not where the value is missing, nor at the foot of a square root.
        weights = np.divide(counts, above - below, out=np.zeros(rows.size), where=has_slope)
        effect = scenarios.total((rows.setting({column: above}), weights), (rows.setting({column: below}), -weights))
        effects.append(effect * (counts.sum() / (counts @ has_slope or 1.0)))
    return np.array(effects), float(counts.sum())


def _shift_sums(equation: Equation, block: Block, eta: Array, counts: Array) -> Array:
    """Like `_Scenarios.total`, for the slope in each linear predictor. Straight-line effects are multiples of it."""
    step, sums = _NUDGE * (np.abs(eta) + 1e-300 if equation.link in ("inverse", "sqrt") else 1.0), []
    for slopes, moved in zip(equation.slopes(eta).swapaxes(0, 1), np.eye(len(eta))[..., None] * step, strict=True):
        bends = (equation.slopes(eta + moved) - equation.slopes(eta - moved)) * (counts / (2 * step))
        sums.append(np.column_stack([slopes @ counts, block.sums(bends).reshape(len(slopes), -1)]))
    return np.array(sums)


def _straight_effect(equation: Equation, shifts: Array, position: int) -> Array:
    effect = np.tensordot(equation.coefficients[:, position], shifts, 1)
    effect[:, 1 + position :: len(equation.centre)] += shifts[..., 0].T
    return effect


def _errors(equation: Equation, gradients: Array) -> Array:
    if equation.covariance_factor is None:
        return np.full(len(gradients), np.nan)
    errors = np.linalg.norm(gradients @ equation.covariance_factor, axis=1)
    return np.where(_is_determined(equation, gradients), errors, np.nan)


def _is_determined(equation: Equation, gradients: Array) -> Array:
    """False where a figure depends on a coefficient that the data says nothing about."""
    if equation.undetermined is None:
        return np.ones(len(gradients), bool)
    by_equation = gradients.reshape(len(gradients), len(equation.coefficients), -1)
    moves = np.abs(by_equation @ equation.undetermined.T).max(axis=(1, 2))
    return moves <= 1e-5 * (np.abs(by_equation) @ np.abs(equation.undetermined.T)).max(axis=(1, 2)) + 1e-9


@np.errstate(all="ignore")
def effect_curve(equation: Equation, rows: Rows, column: str, by: str | None, confidence: float) -> pd.DataFrame:
    """The average prediction as `column` runs over its range, for each of a few values of `by`.

    Columns: value, by, outcome (a position among the classes), estimate, conf_low, conf_high; and for unweighted
    least squares pred_low and pred_high, the interval for a new row that is average in all else.
    """
    grid, groups = _grid(equation, rows, column, 41), _grid(equation, rows, by, 3) if by else [(None, {})]
    few = rows.take(spread(rows.size, _CURVE_ROWS))
    block, weights = equation.layout.block(few), few.counts / few.counts.sum()
    scenarios = _Scenarios.of(
        equation, block, block.predictor(equation.coefficients), _Part.of(equation, {column, by or column})
    )
    records, totals = [], []
    for group, group_setting in groups:
        for value, setting in grid:
            total = scenarios.total((few.setting(**group_setting).setting(**setting), weights))
            records += [(value, group, outcome) for outcome in range(len(total))]
            totals.append(total)
    stacked = np.vstack(totals)
    mean, errors = stacked[:, 0], _errors(equation, stacked[:, 1:])
    low, high = _band(equation, mean, errors * equation.critical(confidence))
    curve = pd.DataFrame(records, columns=["value", "by", "outcome"]).assign(
        estimate=mean, conf_low=low, conf_high=high
    )
    if equation.residual_variance is not None and equation.link == "identity" and is_ones(rows.weights):
        margin = equation.critical(confidence) * np.sqrt(errors**2 + equation.residual_variance)
        curve = curve.assign(pred_low=mean - margin, pred_high=mean + margin)
    if column in equation.encoding.dates:
        curve["value"] = pd.to_datetime((curve["value"] * 86_400).round().astype("int64"), unit="s")
    return curve


def _grid(equation: Equation, rows: Rows, column: str, points: int) -> list[tuple[Label | None, dict]]:
    if factor := equation.encoding.factors.get(column):
        commonest = np.sort(np.argsort(-np.bincount(rows.codes[column]), kind="stable")[: 8 if points == 3 else 60])
        return [(factor.levels[code], {"codes": {column: code}}) for code in commonest]
    x = rows.numbers[column][spread(rows.size, 20_000)]
    x = x[~np.isnan(x)]
    values = np.unique(x)
    if len(values) > max(min(points, 3), 2):
        ends = np.quantile(x, [0.005, 0.995], method="nearest")
        ends = ends if ends[0] < ends[1] else values[[0, -1]]
        values = (
            np.linspace(ends[0], ends[1], points)
            if points > 3
            else np.unique(np.quantile(x, [0.1, 0.5, 0.9], method="nearest"))
        )
    return [(float(value), {"numbers": {column: value}}) for value in values]


def _band(equation: Equation, mean: Array, margin: Array) -> tuple[Array, Array]:
    """Symmetric on the scale where the mean is unbounded, so that a band never leaves the possible range."""
    with np.errstate(all="ignore"):
        if equation.link in ("logit", "probit", "cloglog"):
            factor = np.exp(margin / (mean * (1 - mean)))
            return mean / (mean + (1 - mean) * factor), mean / (mean + (1 - mean) / factor)
        if equation.link == "log":
            return mean * np.exp(-margin / mean), mean * np.exp(margin / mean)
    return mean - margin, mean + margin
