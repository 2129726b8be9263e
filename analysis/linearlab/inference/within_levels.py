"""The contrasts that an interaction hides."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from linearlab.design.problem import Problem
from linearlab.inference.contrasts import Inference, as_frame
from linearlab.inference.scenarios import Part, averaging_weights, estimable
from linearlab.kernel.rows import Array, Rows

# The arguments of `Rows.setting`.
Setting = dict[str, dict[str, Any]]
_BLOCK_ROWS = 2**16


def effects_within_levels(inference: Inference) -> pd.DataFrame:
    """For each variable that interacts with a factor, its effect on the link scale within each of that factor's levels.

    Other variables that it interacts with are averaged over all the rows. A 0/1 column counts as a factor.
    """
    terms = inference.problem.encoding.terms
    pairs = dict.fromkeys((a, b) for term in terms for a in term.columns for b in term.columns if a != b)
    found = {
        f"{step} when {group} = {level}": contrast
        for column, group in pairs
        for (level, step), contrast in level_contrasts(inference, column, group).items()
    }
    if not found or inference.estimate.likelihood.equations > 1:
        return as_frame(np.empty((0, 6)), [])
    return as_frame(estimable(inference, np.array(list(found.values()))), list(found))


def level_contrasts(inference: Inference, column: str, group: str | None) -> dict[tuple[object, str], Array]:
    """By level of `group`, or for all rows, and step of `column`: weights on the encoding's centred columns."""
    problem, centre = inference.problem, inference.estimate.design.layout.centre
    levels: dict[object, Setting] = _levels(problem, group) if group else {"": {}}
    if not (levels and (steps := steps_of(problem, column))):
        return {}
    part = Part.of(problem.encoding, centre, {column})
    settings = [(within, high, low) for within in levels.values() for high, low in steps.values()]
    changes = partial(_changes, problem.spec.model, part, settings)
    if set(part.layout.encoding.predictors) <= {column, group}:  # Then every row changes alike.
        preview = problem.source.preview
        sums, count = changes(preview.take(np.flatnonzero(preview.weights)[:1]))
    else:
        sums, count = problem.source.total(changes, _BLOCK_ROWS)
    contrasts = np.zeros((len(settings), len(centre)))
    contrasts[:, part.positions] = sums / count
    return dict(zip(product(levels, steps), contrasts, strict=True))


def _changes(
    model: str, part: Part, settings: list[tuple[Setting, Setting, Setting]], rows: Rows
) -> tuple[Array, float]:
    weights = averaging_weights(model, rows)

    def sums(within: Setting, setting: Setting) -> Array:
        return part.layout.block(rows.setting(**within).setting(**setting)).sums(weights)

    return np.array([sums(within, high) - sums(within, low) for within, high, low in settings]), float(weights.sum())


def _levels(problem: Problem, column: str) -> dict[object, Setting]:
    if factor := problem.encoding.factors.get(column):
        return {level: {"codes": {column: code}} for code, level in enumerate(factor.levels)}
    if _other_values(column, problem.source.preview) or problem.source.total(
        partial(_other_values, column), _BLOCK_ROWS
    ):
        return {}
    return {value: {"numbers": {column: float(value)}} for value in (0, 1)}


def _other_values(column: str, rows: Rows) -> int:
    values = rows.numbers[column]
    return int(np.count_nonzero((values != 0) & (values != 1) & ~np.isnan(values)))


def steps_of(problem: Problem, column: str) -> dict[str, tuple[Setting, Setting]]:
    """Each level against the reference, or one unit more of a number that enters as a straight line."""
    encoding = problem.encoding
    if factor := encoding.factors.get(column):
        levels = _levels(problem, column)
        reference = levels.pop(factor.levels[factor.reference])
        return {f"{column}[{level}]": (setting, reference) for level, setting in levels.items()}
    forms = {v for term in encoding.terms for v in term.variables if v.column == column and v.function != "missing"}
    form = forms.pop()
    if forms or form.size or form.power > 1:
        return {}
    high, low = {"log": (np.e, 1.0)}.get(form.function, (1.0, 0.0))
    return {form.written(column): ({"numbers": {column: high}}, {"numbers": {column: low}})}
