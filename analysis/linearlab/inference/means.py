"""Estimated marginal means and their pairwise contrasts, on the reference grid of R's emmeans."""

from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from linearlab.design.layout import Layout
from linearlab.design.problem import Problem
from linearlab.findings import InputError, unknown
from linearlab.inference.contrasts import Inference, as_frame
from linearlab.inference.scenarios import averaging_weights, estimable
from linearlab.kernel.rows import Array, Rows, ones
from linearlab.options import Adjustment

# Tukey's p is a double integral, and a longer table would not be read.
MOST_COMPARED = 20


def grouping_levels(problem: Problem) -> dict[str, list]:
    """The levels of each factor, and the values of each number that has just two."""
    encoding, rows, levels = problem.encoding, problem.rows, {}
    for name in encoding.predictors:
        if name in encoding.factors and name not in encoding.numbers:
            levels[name] = list(encoding.factors[name].levels)
        elif name not in (*encoding.factors, *encoding.dates) and len(values := _two_values(rows, name)):
            levels[name] = [int(value) if value % 1 == 0 else value for value in values.tolist()]
    return levels


def _two_values(rows: Rows, name: str) -> Array:
    for part in (rows.preview, rows):
        values = pd.unique(part.numbers[name][part.weights > 0])
        if len(values := values[~np.isnan(values)]) > 2:
            break
    return np.sort(values) if len(values) == 2 else values[:0]


def marginal_means(inference: Inference, column: str) -> pd.DataFrame:
    levels, matrix = _reference_grid(inference, column)
    table, rows = estimable(inference, matrix), inference.problem.rows
    if inference.problem.spec.offset:
        assert rows.offset is not None
        offset = rows.offset if rows.exposure is None else rows.offset - np.log(rows.exposure)
        table[:, [0, 4, 5]] += np.average(offset, weights=averaging_weights(inference.problem.spec.model, rows))
        table[:, [2, 3]] = np.nan
    return as_frame(table, [str(level) for level in levels]).rename_axis(column)


def pairwise(inference: Inference, column: str, adjust: Adjustment) -> pd.DataFrame:
    """Holm's method has no intervals of its own, so it gets Bonferroni's."""
    from scipy.stats import studentized_range  # Slow to import.
    from statsmodels.stats.multitest import multipletests

    if adjust not in ("tukey", "holm"):
        raise unknown("adjustment", adjust, ("tukey", "holm"))
    levels, matrix = _reference_grid(inference, column)
    if (count := len(levels)) > MOST_COMPARED:
        raise InputError(
            f"'{column}' has {count:,} levels, over the limit of {MOST_COMPARED} for comparing every pair. "
            "Merge or pool some of them."
        )
    pairs = list(combinations(range(count), 2))
    differences = np.array([matrix[a] - matrix[b] for a, b in pairs]).reshape(-1, matrix.shape[1])
    confidence, df = inference.problem.spec.confidence, inference.covariance.df or np.inf
    is_tukey = adjust == "tukey" and count > 2
    if is_tukey:
        each = float(studentized_range.cdf(studentized_range.ppf(confidence, count, df), 2, df))
    else:
        each = 1 - (1 - confidence) / max(len(pairs), 1)
    table = estimable(inference, differences, each)
    if (tested := np.flatnonzero(~np.isnan(table[:, 3]))).size:
        if is_tukey:
            table[tested, 3] = studentized_range.sf(np.sqrt(2) * np.abs(table[tested, 2]), count, df)
        else:
            table[tested, 3] = multipletests(table[tested, 3], method="holm")[1]
    return as_frame(table, [f"{levels[a]} - {levels[b]}" for a, b in pairs]).rename_axis("contrast")


def _reference_grid(inference: Inference, column: str) -> tuple[list, Array]:
    """Each level's mean design row: the levels of other factors count equally, and numbers are at their means."""
    problem, encoding = inference.problem, inference.problem.encoding
    if inference.estimate.likelihood.equations > 1 or not inference.kind.has_effects:
        raise InputError("Adjusted means need a regression with one mean. Name one class as the event.")
    if column not in encoding.predictors:
        raise unknown("predictor", column, encoding.predictors)
    if column not in (levels := grouping_levels(problem)):
        raise InputError(f"'{column}' is used as a number, so it has no levels. Band it, or write C({column}) alone.")
    rows = problem.rows
    weights = averaging_weights(problem.spec.model, rows)
    grid = {
        name: levels.get(name) or [np.ma.average(np.ma.masked_invalid(rows.numbers[name]), weights=weights)]
        for name in encoding.numbers
    }
    matrix = np.zeros((len(levels[column]), encoding.width()))
    for number, term in enumerate(encoding.terms):
        # A term depends on its own columns alone, so the whole grid is never built.
        axes = {(v.column, v.function == "C"): None for v in term.variables} | {(column, column not in grid): None}
        shape = [len(encoding.factors[name].levels if is_factor else grid[name]) for name, is_factor in axes]
        cells = dict(zip(axes, np.indices(shape).reshape(len(shape), size := prod(shape)), strict=True))
        numbers = {name: np.array(grid[name], float)[at] for (name, is_factor), at in cells.items() if not is_factor}
        codes = {name: at for (name, is_factor), at in cells.items() if is_factor}
        block = Layout.of(encoding.keeping([term])).block(Rows(numbers, codes, np.zeros(size), ones(size)))
        shares = np.full(size, len(matrix) / size)
        matrix[:, encoding.term_columns(number)] = block.group_sums(
            shares, cells[column, column not in grid], len(matrix)
        )
    return levels[column], matrix - inference.estimate.design.layout.centre
