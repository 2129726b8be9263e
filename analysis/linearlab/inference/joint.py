"""One test for each term, and the contrasts that an interaction hides."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from linearlab.design.encoding import Encoding
from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.inference.coefficients import as_frame, contrast_columns, needs_profile
from linearlab.inference.covariance import Covariance
from linearlab.inference.profile_likelihood import likelihood_ratio
from linearlab.kernel.rows import Array, Rows
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.maximum_likelihood import maximum_likelihood
from linearlab.solvers.start import start_for


def joint_tests(problem: Problem, estimate: Estimate, covariance: Covariance) -> pd.DataFrame:
    """Type II tests: each term after all the others, leaving aside the interactions that contain it.

    They are Wald tests, except under separation, where those fail and likelihood ratios take over.
    """
    encoding, records = problem.encoding, []
    for number, term in enumerate(encoding.terms):
        if term.variables and (covariance.factor is not None or estimate.has_infinite):
            relatives = [other for other, candidate in enumerate(encoding.terms) if candidate.contains(term)]
            records.append((encoding.term_name(term), *terms_test(problem, estimate, covariance, [number], relatives)))
    return pd.DataFrame(records, columns=["term", "df", "statistic", "p_value"]).set_index("term")


def terms_test(
    problem: Problem, estimate: Estimate, covariance: Covariance, terms: list[int], ignoring: Sequence[int] = ()
) -> tuple[int, float, float]:
    """The df, statistic and p-value for some terms being zero, in the model without the terms in `ignoring`."""
    (together, df_together), (alone, df_alone) = (
        _evidence(problem, estimate, covariance, numbers) for numbers in ([*terms, *ignoring], ignoring)
    )
    df, excess = df_together - df_alone, np.maximum(together - alone, 0)
    if not df:
        return 0, np.nan, np.nan
    if covariance.df is None:
        return df, excess, chdtrc(df, excess)
    return df, excess / df, fdtrc(df, covariance.df, excess / df)


def _evidence(problem: Problem, estimate: Estimate, covariance: Covariance, terms: Sequence[int]) -> tuple[float, int]:
    """A chi-squared statistic against all of some terms, and its degrees of freedom."""
    in_terms = np.isin([column.term for column in problem.encoding.columns], terms)
    tested = np.tile(in_terms, estimate.likelihood.equations) & ~estimate.is_aliased
    if not (df := int(tested.sum())):
        return 0.0, 0
    if estimate.has_infinite:
        return _rise_in_deviance(problem, estimate, terms) / (covariance.dispersion or 1), df
    if needs_profile(problem.spec, estimate, estimate.contrasts[tested]).any():
        return likelihood_ratio(estimate, estimate.contrasts[tested]), df
    return _wald(estimate.contrasts[tested], estimate.beta, covariance), df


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


def _rise_in_deviance(problem: Problem, estimate: Estimate, dropped: Sequence[int]) -> float:
    kept = [term for number, term in enumerate(problem.encoding.terms) if number not in dropped]
    if not kept:
        return np.nan
    try:
        start = start_for(Design.of(problem.encoding.keeping(kept), problem.source), estimate.likelihood)
        return maximum_likelihood(start, estimate.likelihood).deviance - estimate.deviance
    except InputError:  # The smaller model cannot be fitted; the other terms' tests still stand.
        return np.nan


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
