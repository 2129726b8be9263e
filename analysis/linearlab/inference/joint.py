"""One test for each term, and the contrasts that an interaction hides."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from linearlab.design.encoding import Encoding
from linearlab.design.layout import Design, Layout
from linearlab.design.problem import Problem
from linearlab.design.rows import Array, Rows
from linearlab.inference.coefficients import as_frame, contrast_columns, uses_profile
from linearlab.inference.covariance import Covariance
from linearlab.inference.profile import likelihood_ratio
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.maximum_likelihood import maximum_likelihood
from linearlab.solvers.start import start_for


def joint_tests(problem: Problem, estimate: Estimate, covariance: Covariance) -> pd.DataFrame:
    """Type II tests: each term after all the others, leaving aside the interactions that contain it.

    They are Wald tests, except under separation, where those fail and likelihood ratios take over.
    """
    encoding, records = problem.encoding, []
    terms = np.array([column.term for column in encoding.columns])
    contrasts = estimate.written(np.eye(len(estimate.beta))).T

    def evidence(numbers: list[int]) -> tuple[float, int]:
        tested = np.tile(np.isin(terms, numbers), estimate.likelihood.equations) & ~estimate.is_aliased
        if not tested.any():
            return 0.0, 0
        if uses_profile(problem.spec, estimate):
            return likelihood_ratio(estimate, contrasts[tested]), int(tested.sum())
        if estimate.has_infinite:
            return _deviance_without(problem, estimate, np.isin(terms, numbers)) / (covariance.dispersion or 1), int(
                tested.sum()
            )
        return _wald(contrasts[tested], estimate.beta, covariance), int(tested.sum())

    for number, term in enumerate(encoding.terms):
        if not term.variables or (covariance.factor is None and not estimate.has_infinite):
            continue
        relatives = [other for other, candidate in enumerate(encoding.terms) if candidate.contains(term)]
        (together, df_together), (alone, df_alone) = evidence([number, *relatives]), evidence(relatives)
        df, statistic, p_value = df_together - df_alone, np.nan, np.nan
        if df and covariance.df is None:
            statistic = np.maximum(together - alone, 0)
            p_value = chdtrc(df, statistic)
        elif df:
            statistic = np.maximum(together - alone, 0) / df
            p_value = fdtrc(df, covariance.df, statistic)
        records.append((encoding.term_name(term), df, statistic, p_value))
    return pd.DataFrame(records, columns=["term", "df", "statistic", "p_value"]).set_index("term")


def _wald(contrasts: Array, beta: Array, covariance: Covariance) -> float:
    """NaN if the covariance is singular there, as with fewer clusters than tested coefficients."""
    spread = contrasts @ covariance.factor
    errors = np.linalg.norm(spread, axis=1)
    if not errors.all():
        return np.nan
    axes, sizes, _ = np.linalg.svd(spread / errors[:, None], full_matrices=False)
    if len(sizes) < len(errors) or len(errors) >= (covariance.clusters or np.inf) or sizes[-1] < 1e-13:
        return np.nan
    return float(np.sum((contrasts @ beta / errors @ axes / sizes) ** 2))


def _deviance_without(problem: Problem, estimate: Estimate, dropped: Array) -> float:
    kept = [
        term for at, term in enumerate(problem.encoding.terms) if not dropped[problem.encoding.term_columns(at)].any()
    ]
    if not kept:
        return np.nan
    design = Design.of(problem.encoding.keeping(kept), problem.source)
    return maximum_likelihood(start_for(design, estimate.likelihood), estimate.likelihood).deviance - estimate.deviance


def effects_within_levels(problem: Problem, estimate: Estimate, covariance: Covariance) -> pd.DataFrame:
    """For each variable that interacts with a factor, its effect on the link scale within each of that factor's levels.

    Other variables that it interacts with are averaged over. A 0/1 column counts as a factor.
    """
    rows, labels, contrasts = problem.source.preview, [], []
    layout = Layout.of(problem.encoding, estimate.design.layout.centre)
    for label, high, low in _comparisons(problem.encoding, rows):
        labels.append(label)
        contrasts.append(layout.block(high).sums(rows.counts) - layout.block(low).sums(rows.counts))
    if not contrasts or estimate.likelihood.equations > 1:
        return as_frame(np.empty((0, 6)), [])
    matrix = np.array(contrasts) / rows.counts.sum()
    null = estimate.columns.null / np.abs(estimate.columns.null).max(axis=1, keepdims=True, initial=0)
    is_known = (np.abs(matrix @ null.T) < 1e-7 * np.abs(matrix).max(axis=1, keepdims=True)).all(axis=1)
    columns = np.full((len(matrix), 6), np.nan)
    if is_known.any():
        columns[is_known] = contrast_columns(
            problem.spec, estimate, covariance, matrix[is_known] @ estimate.design.layout.basis
        )
    return as_frame(columns, labels)


def _comparisons(encoding: Encoding, rows: Rows) -> Iterator[tuple[str, Rows, Rows]]:
    pairs = dict.fromkeys((a, b) for term in encoding.terms for a in term.columns for b in term.columns if a != b)
    for column, group in pairs:
        for level, within in _levels(encoding, rows, group):
            for label, high, low in _steps(encoding, within, column):
                yield f"{label} when {group} = {level}", high, low


def _levels(encoding: Encoding, rows: Rows, column: str) -> list[tuple[object, Rows]]:
    if factor := encoding.factors.get(column):
        return [(level, rows.setting(codes={column: code})) for code, level in enumerate(factor.levels)]
    is_binary = np.isin(rows.numbers[column], (0, 1)).all()
    return [(value, rows.setting({column: float(value)})) for value in (0, 1)] if is_binary else []


def _steps(encoding: Encoding, rows: Rows, column: str) -> list[tuple[str, Rows, Rows]]:
    """Each level against the reference, or one unit more of a number that enters as a straight line."""
    if factor := encoding.factors.get(column):
        levels = _levels(encoding, rows, column)
        reference = levels.pop(factor.reference)[1]
        return [(f"{column}[{level}]", altered, reference) for level, altered in levels]
    forms = {v for term in encoding.terms for v in term.variables if v.column == column and v.function != "missing"}
    form = forms.pop()
    if forms or form.size or form.power > 1:
        return []
    high, low = {"log": (np.e, 1.0)}.get(form.function, (1.0, 0.0))
    return [(form.written(column), rows.setting({column: high}), rows.setting({column: low}))]
