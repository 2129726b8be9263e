"""The average prediction as one predictor runs over its range."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linearlab.design.passes import Design
from linearlab.inference.contrasts import Inference
from linearlab.inference.scenarios import Part, Scenarios, as_contrasts, averaging_weights, is_determined
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows
from linearlab.model.equation import Equation
from linearlab.spec import Label


@np.errstate(all="ignore")
def effect_curve(inference: Inference, equation: Equation, column: str, by: str | None) -> pd.DataFrame:
    """For each of a few values of `by`, and for one unit of exposure.

    Columns: value, by, outcome (a position among the classes), estimate, conf_low, conf_high; and for unweighted
    least squares pred_low and pred_high, the interval for a new row that is average in all else.
    """
    rows, spec = inference.problem.rows, inference.problem.spec
    if rows.offset is not None and rows.exposure is not None:
        rows = replace(rows, offset=rows.offset - np.log(rows.exposure))
    grid, groups = _grid(equation, rows, column, 41), _grid(equation, rows, by, 3) if by else [(None, {})]
    part = Part.of(equation.encoding, equation.centre, {column, by or column})

    @np.errstate(all="ignore")
    def totals(block: Block) -> tuple[Array, float]:
        weights = averaging_weights(equation.model, block.rows)
        scenarios = Scenarios.of(equation, block, block.predictor(equation.coefficients), part)
        cases = (block.rows.setting(**within).setting(**setting) for _, within in groups for _, setting in grid)
        return np.array([scenarios.total((case, weights)) for case in cases]), float(weights.sum())

    averages = np.divide(*Design(rows, equation.layout).total(totals))
    outcomes, stacked = range(averages.shape[1]), averages.reshape(-1, averages.shape[-1])
    table = inference.delta(stacked[:, 0], as_contrasts(inference, stacked[:, 1:]))
    table[~is_determined(equation, stacked[:, 1:]), 1:] = np.nan
    mean, margin = table[:, 0], (table[:, 5] - table[:, 4]) / 2
    low, high = _band(equation, mean, margin)
    records = [(value, group, outcome) for group, _ in groups for value, _ in grid for outcome in outcomes]
    curve = pd.DataFrame(records, columns=["value", "by", "outcome"]).assign(
        estimate=mean, conf_low=low, conf_high=high
    )
    if equation.residual_variance is not None and equation.link == "identity" and not spec.weights:
        margin = np.hypot(margin, equation.critical(spec.confidence) * np.sqrt(equation.residual_variance))
        curve = curve.assign(pred_low=mean - margin, pred_high=mean + margin)
    if column in equation.encoding.dates:
        curve["value"] = pd.to_datetime((curve["value"] * 86_400).round().astype("int64"), unit="s")
    return curve


def _grid(equation: Equation, rows: Rows, column: str, points: int) -> list[tuple[Label | None, dict]]:
    if factor := equation.encoding.factors.get(column):
        sizes = np.bincount(rows.codes[column], rows.counts)
        commonest = np.sort(np.argsort(-sizes, kind="stable")[: 8 if points == 3 else 60])
        return [(factor.levels[code], {"codes": {column: code}}) for code in commonest]
    x = rows.numbers[column]
    values, which = np.unique(x[~np.isnan(x)], return_inverse=True)
    if len(values) > max(min(points, 3), 2):
        counts = np.cumsum(np.bincount(which, rows.counts[~np.isnan(x)]))
        low, *middle, high = values[np.searchsorted(counts, counts[-1] * np.array([0.005, 0.1, 0.5, 0.9, 0.995]))]
        low, high = (low, high) if low < high else (values[0], values[-1])
        values = np.linspace(low, high, points) if points > 3 else np.unique(middle)
    return [(float(value), {"numbers": {column: value}}) for value in values]


def _band(equation: Equation, mean: Array, margin: Array) -> tuple[Array, Array]:
    """Symmetric on the scale where the mean is unbounded, so that a band never leaves the possible range."""
    if equation.link in ("logit", "probit", "cloglog"):
        factor = np.exp(margin / (mean * (1 - mean)))
        return mean / (mean + (1 - mean) * factor), mean / (mean + (1 - mean) / factor)
    if equation.link == "log":
        return mean * np.exp(-margin / mean), mean * np.exp(margin / mean)
    return mean - margin, mean + margin
