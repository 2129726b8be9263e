"""Sets fits side by side, always on the same rows and the same response."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from linearlab.comparison.errors import held_out_errors
from linearlab.design.coding import numbers_of
from linearlab.design.encoding import encode
from linearlab.design.folds import clusters_of
from linearlab.design.formula import Formula, Variable
from linearlab.design.response import Response
from linearlab.findings import InputError
from linearlab.fitting.proposals import suitable_families
from linearlab.fitting.result import Fit, fit_problem, fit_spec
from linearlab.inference.nesting import restrictions
from linearlab.inference.statistics import deviance_test
from linearlab.registry import traits_of
from linearlab.spec import Spec

_SAME_IF_NESTED = ("link_name", "power", "exposure", "offset", "cov", "cluster", "missing")


def are_comparable(a: Fit, b: Fit) -> bool:
    """Whether two fits explain the same response of the same table, counting its rows alike."""
    same_table = a.table.digest == b.table.digest and (bool(a.table.digest) or a.table.frame.equals(b.table.frame))
    first, second = a.problem.response, b.problem.response
    same_response = (first.column, set(first.classes)) == (second.column, set(second.classes))
    return (
        same_table
        and same_response
        and all(getattr(a.spec, r) == getattr(b.spec, r) for r in ("weights", "frequency", "trials"))
    )


def compare(fits: Sequence[Fit]) -> pd.DataFrame:
    """A row for each fit: rows, coefficients, held-out errors, AIC, and a test against an earlier fit that is nested.

    Fits that lost different rows are first refitted on the rows that they share. AIC is left empty for a fit whose
    likelihood is of another kind than the first one's.
    """
    if not (isinstance(fits, Sequence) and fits and all(isinstance(fit, Fit) for fit in fits)):
        raise InputError("There are no fits to compare. Give a list of them, such as compare([smaller, larger]).")
    if not all(are_comparable(fits[0], other) for other in fits[1:]):
        raise InputError("Only fits to the same table, response and weights can be compared. Leave out the others.")
    fits = on_shared_rows(fits)
    # Fits that are compared share their folds, so the clusters of one are held out whole in all.
    predictors = {column for fit in fits for column in fit.problem.encoding.predictors}
    groups = next((clusters_of(f.problem.rows) for f in fits if f.spec.cluster not in (None, *predictors)), None)
    kind = next((_likelihood_kind(fit) for fit in fits if "aic" in fit.statistics), None)
    records = []
    for position, fit in enumerate(fits):
        record: dict[str, object] = {"n": fit.statistics["n"], "coefficients": np.count_nonzero(fit.estimate.beta)}
        with suppress(InputError):  # A fold can fail where the whole does not; the other figures still stand.
            record |= held_out_errors(fit, groups)
        record["aic"] = _comparable_aic(fit) if _likelihood_kind(fit) == kind else np.nan
        for other in reversed(range(position)):
            if test := _nested_test(fits[other], fit) or _nested_test(fit, fits[other]):
                record |= {"against": other} | test
                break
        records.append(record)
    return pd.DataFrame(records)


def compare_families(fit: Fit) -> pd.DataFrame:
    """The same terms and rows under each family that suits the response. Beside log(y), others have a log link."""
    problem, classes, is_logged = fit.problem, fit.problem.response.classes, fit.problem.response.log
    if is_logged:
        rows = replace(problem.rows, y=numbers_of(fit.table.frame[problem.response.column])[problem.positions])
        problem = replace(problem, source=rows, response=Response(column=problem.response.column))
    others = [] if len(classes) > 2 else suitable_families(problem.rows.y, fit.spec, bool(classes))
    fits = {}
    for family in dict.fromkeys([*others, fit.spec.model]):
        link = "log" if fit.spec.exposure or is_logged else None
        power = (fit.spec.power or 1.5) if "power" in traits_of(family).options else None
        with suppress(InputError):
            spec = None if family == fit.spec.model else fit.spec.changed(model=family, link=link, power=power)
            fits[family] = fit_problem(fit.table, replace(problem, spec=spec)) if spec else fit
    table = compare(list(fits.values())).set_axis(pd.Index(list(fits), name="family"))
    table["dispersion"] = [
        each.estimate.pearson / each.covariance.df_resid if each.estimate.pearson else np.nan for each in fits.values()
    ]
    return table.drop(columns=["against", "test", "df", "statistic", "p_value"], errors="ignore")


def crude_coefficients(fit: Fit) -> pd.DataFrame:
    """Each predictor's coefficients when it is fitted alone, on the rows and with the coding of the adjusted fit."""
    encoding, tables = fit.problem.encoding, []
    # With no intercept, the first factor's levels take its place.
    base = next((term.columns for term in encoding.terms if len(term.variables) < 2 and all(term.full)), None)
    for column in encoding.predictors:
        if terms := tuple(term.variables for term in encoding.terms if term.columns == (column,)):
            formula = Formula(Variable(fit.problem.response.column), terms, intercept=base not in (None, (column,)))
            alone = encoding.keeping(encode(formula, encoding.factors, encoding.dates).terms)
            spec = fit.spec.changed(solver=None, rate=None, start=None, iterations=None, scaling=None)
            with suppress(InputError):
                table = fit_problem(fit.table, replace(fit.problem, spec=spec, encoding=alone)).coefficients
                tables.append(table[np.arange(len(table)) % alone.width() >= alone.intercept])
    return pd.concat(tables) if tables else fit.coefficients.iloc[:0]


def on_shared_rows(fits: Sequence[Fit]) -> Sequence[Fit]:
    masks = [fit.problem.used for fit in fits if fit.problem.used is not None]
    if not masks:
        return fits
    shared = np.all(masks, axis=0)
    # A frozen fit to counted rows can have every row, yet only half of each count.
    count_alike = len({fit.statistics["n"] for fit in fits}) == 1
    if count_alike and {fit.problem.source.size for fit in fits} == {np.count_nonzero(shared)}:
        return fits
    whole = fits[0].table
    table = replace(
        whole.only(shared), digest=whole.digest and hashlib.sha256(whole.digest.encode() + shared.tobytes()).hexdigest()
    )
    return [fit_spec(table, with_same_event(fit)) for fit in fits]


def with_same_event(fit: Fit) -> Spec:
    return fit.spec.changed(positive=fit.problem.response.event) if fit.problem.response.is_binary else fit.spec


def _likelihood_kind(fit: Fit) -> tuple[bool, bool]:
    """Probabilities do not compare with densities, and R's Gaussian reads weights unlike its other families."""
    family = fit.inference.kind.family
    return family.is_discrete, bool(fit.spec.weights) and family.weighs_precision


def _comparable_aic(fit: Fit) -> float:
    """A model of log(y) is restated as a density for y itself."""
    rows = fit.problem.rows
    return fit.statistics.get("aic", np.nan) + (2 * float(rows.y @ rows.counts) if fit.problem.response.log else 0)


def _nested_test(smaller: Fit, larger: Fit) -> dict[str, object] | None:
    df, pair = len(larger.estimate.beta) - len(smaller.estimate.beta), (smaller, larger)
    is_alike = all(getattr(smaller.spec, name) == getattr(larger.spec, name) for name in _SAME_IF_NESTED)
    is_alike &= smaller.inference.kind.family == larger.inference.kind.family
    is_alike &= smaller.problem.response.log == larger.problem.response.log
    if not (df > 0 and is_alike and all(fit.covariance.dispersion for fit in pair)):
        return None
    if (contrasts := restrictions(smaller.estimate, larger.estimate)) is None:
        return None
    if larger.inference.is_robust or larger.estimate.is_firth:
        name = "Wald" if larger.inference.is_robust else "penalised likelihood ratio"
        df, statistic, p_value = larger.inference.test(contrasts)
    elif smaller.estimate.is_firth:  # Its deviance is not the least that its model can reach.
        name, (df, statistic, p_value) = "Wald", larger.inference.test(contrasts)
    elif larger.estimate.theta is not None:  # Each fit has its own theta, so deviances do not subtract.
        gain = larger.statistics.get("log_likelihood", np.nan) - smaller.statistics.get("log_likelihood", np.nan)
        name, statistic, p_value = "likelihood ratio", 2 * gain, chdtrc(df, 2 * gain)
    else:
        name = "likelihood ratio" if larger.covariance.df is None else "F"
        statistic, p_value = deviance_test(smaller.estimate.deviance - larger.estimate.deviance, df, larger.covariance)
    return {"test": name, "df": df, "statistic": statistic, "p_value": p_value}
