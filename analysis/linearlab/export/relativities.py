"""A multiplicative model as an actuary's rating table: a row's entries multiply out to its prediction."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from linearlab.design.coding import numbers_of
from linearlab.design.encoding import Encoding, Term
from linearlab.design.layout import Layout
from linearlab.export.report_table import estimate_columns
from linearlab.fitting import Fit
from linearlab.inference.contrasts import as_frame
from linearlab.inference.scenarios import as_contrasts
from linearlab.kernel.rows import Array, Rows, ones
from linearlab.presentation.wording import date_text

# A curve is given at each of its values up to this many, and otherwise at about as many round ones.
_MOST_VALUES = 100
_MOST_CELLS = 5_000
# A row of the table: its factor, its level, its weights on the written coefficients, and its experience.
Entry = tuple[str, str, Array, dict[str, float]]


def relativities(fit: Fit) -> pd.DataFrame:
    """The base, then a block for each column and each interaction."""
    fit, encoding = fit.of_mean, fit.problem.encoding
    blocks: dict[tuple[str, ...], list[Term]] = {}
    for term in encoding.terms[encoding.intercept :]:
        is_flag = term.variables[0].function == "missing"
        blocks.setdefault(("missing", *term.columns, "") if is_flag else tuple(sorted(term.columns)), []).append(term)
    base = np.eye(1, encoding.width())[0] * encoding.intercept
    entries: list[Entry] = []
    for terms in blocks.values():
        found = list(_entries(fit, terms))
        [column, *others] = terms[0].columns
        if encoding.intercept and not others and _is_curve(terms) and column not in encoding.factors:
            at = int(np.abs(_values(fit, column, _MOST_VALUES) - np.median(_known(fit, column))).argmin())
            middle = found[at]
            base, found[at] = base + middle[2], (middle[0], f"{middle[1]} (reference)", *middle[2:])
            found = [(factor, level, weights - middle[2], volumes) for factor, level, weights, volumes in found]
        entries += found
    has_base = encoding.intercept or fit.equation.smearing != 1
    entries = [("Base", "reference levels, straight lines at 0", base, {})] * has_base + entries
    factors, levels, weights, volumes = zip(*entries, strict=True)
    matrix = np.array(weights)
    centred = matrix - np.outer(matrix[:, 0], fit.estimate.design.layout.centre)
    table = as_frame(fit.inference.table(as_contrasts(fit.inference, centred)), levels)
    table.iloc[: int(has_base), [0, 4, 5]] += np.log(fit.equation.smearing)
    estimates = estimate_columns(table, fit.model, "Relativity").rename_axis("Level").reset_index()
    return pd.concat([estimates, pd.DataFrame(volumes)], axis=1).set_axis(pd.Index(factors, name="Factor"))


def _is_curve(terms: list[Term]) -> bool:
    """Whether a number enters them in any way but one straight line, logarithm or flag."""
    forms = {v for term in terms for v in term.variables if v.function != "C"}
    is_bent = any(v.size or v.power > 1 or v.function == "sqrt" for v in forms)
    return is_bent or len(forms) > len({v.column for v in forms})


def _entries(fit: Fit, terms: list[Term]) -> Iterator[Entry]:
    encoding = fit.problem.encoding
    positions = [at for term in terms for at in encoding.term_columns(encoding.terms.index(term))]
    factors = list(dict.fromkeys(v.column for term in terms for v in term.variables if v.function == "C"))
    forms = list(dict.fromkeys(v for term in terms for v in term.variables if v.function != "C"))
    axes = {column: np.arange(len(encoding.factors[column].levels)) for column in factors}
    if _is_curve(terms) or (forms and len(terms) > 1):
        numbers = dict.fromkeys(v.column for v in forms if v.column not in axes)
        most = max(
            min(_MOST_VALUES, int((_MOST_CELLS / np.prod([*map(len, axes.values())])) ** (1 / (len(numbers) or 1)))), 3
        )
        grid, per = {column: _values(fit, column, most) for column in numbers}, ""
    else:  # Each form is then 1, which leaves the coefficient itself.
        grid = {v.column: np.array([{"log": np.e, "missing": np.nan}.get(v.function, 1.0)]) for v in forms}
        per = " × ".join(v.written(v.column) for v in forms)
    name = per if any(v.function == "missing" for v in forms) else " × ".join([*axes, *grid])
    cells = np.array(list(product(*axes.values(), *grid.values()))).T
    codes = {column: values.astype(int) for column, values in zip(axes, cells, strict=False)}
    # A column that is both a factor and a number takes its level's value.
    both = [v.column for v in forms if v.column in axes]
    values = {
        c: pd.to_numeric(pd.Series(encoding.factors[c].levels), errors="coerce").to_numpy()[codes[c]] for c in both
    }
    rows = Rows(
        values | dict(zip(grid, cells[len(axes) :], strict=True)), codes, ones(size := cells.shape[1]), ones(size)
    )
    matrix = np.zeros((size, encoding.width()))
    matrix[:, positions] = Layout.of(encoding.keeping(terms)).block(rows).matrix()
    volumes = {} if forms else _volumes(fit, factors)
    for at, weights in enumerate(matrix):
        parts = [str(encoding.factors[column].levels[codes[column][at]]) for column in factors]
        parts += [f"per unit of {per}"] if per else [_value_text(encoding, c, rows.numbers[c][at]) for c in grid]
        level = " × ".join(parts) + " (reference)" * (len(parts) == 1 and not forms and not weights.any())
        yield name, level, weights, {heading: totals[at] for heading, totals in volumes.items()}


def _known(fit: Fit, column: str) -> Array:
    source = fit.problem.source
    values = (source if isinstance(source, Rows) else source.sample(20_000)).numbers[column]
    return np.where(np.isnan(values), fit.problem.encoding.fills.get(column, np.nan), values)


def _values(fit: Fit, column: str, most: int) -> Array:
    """Its own values if they are few. Otherwise its ends, and round values: half evenly spaced, half where rows are."""
    if len(distinct := np.unique(values := _known(fit, column))) <= most:
        return distinct
    low, high = distinct[[0, -1]]
    shares = np.linspace(0, 1, most // 2 + 2)
    rounded = [low, high]
    for points in (np.unique(np.quantile(values, shares)), low + (high - low) * shares):
        decimals = -np.floor(np.log10(np.minimum(np.diff(points)[1:], np.diff(points)[:-1]) / 2)).astype(int)
        decimals = np.minimum(decimals, 0) if not (distinct % 1).any() else decimals
        rounded += [round(float(point), int(places)) for point, places in zip(points[1:-1], decimals, strict=True)]
    return np.unique(np.clip(rounded, low, high))


def _value_text(encoding: Encoding, column: str, value: float) -> str:
    return date_text(value) if column in encoding.dates else f"{value:.12g}"


def _volumes(fit: Fit, columns: list[str]) -> dict[str, Array]:
    """Each cell's rows, and its total exposure and weight."""
    problem = fit.problem
    if not problem.is_in_memory:
        return {}
    shape, counts = [len(problem.encoding.factors[column].levels) for column in columns], problem.rows.counts
    cells = np.ravel_multi_index([problem.rows.codes[column] for column in columns], shape)
    amounts = {"Rows": counts} | {
        f"Total {name}": counts * numbers_of(fit.table.frame[name])[problem.positions]
        for name in filter(None, [fit.spec.exposure, fit.spec.weights])
    }
    return {heading: np.bincount(cells, values, np.prod(shape)) for heading, values in amounts.items()}
