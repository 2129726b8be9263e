"""The effect of one predictor within each level of other columns, with a test of whether it differs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from linearlab.comparison.fits import with_same_event
from linearlab.design import editing
from linearlab.design.formula import Variable
from linearlab.design.request import read_request
from linearlab.findings import Finding, InputError, counted, unknown
from linearlab.fitting import Fit, fit_spec
from linearlab.fitting.performance import events_and_others, is_of_events
from linearlab.inference.contrasts import as_frame
from linearlab.inference.joint import term_test
from linearlab.inference.scenarios import estimable
from linearlab.inference.within_levels import level_contrasts, steps_of
from linearlab.kernel.rows import Array

MOST_SUBGROUPS = 20
# The `column` of the effect over all rows. No real column has a blank name.
EVERYONE = ""


def subgroups(fit: Fit, columns: str | Sequence[str], interest: str | None = None) -> pd.DataFrame:
    """The effect of `interest` (by default the fit's own) over all rows, then in each level of each of `columns`.

    Each column gets one refit, with itself and its interaction with `interest` added. The index is column, level and
    term; the estimates are on the link scale, beside n, events and p_interaction. `attrs` has any `findings`.
    """
    interest = interest or fit.spec.interest
    table = effects_of(fit, refits := subgroup_fits(fit, columns, interest), str(interest))
    table.attrs["findings"] = tuple(
        finding for column in refits for finding in differences(fit, column, refits[column])
    )
    return table


def subgroup_fits(fit: Fit, columns: str | Sequence[str], interest: str | None) -> dict[str, Fit]:
    if reason := why_no_subgroups(fit, interest):
        raise InputError(reason)
    columns = [columns] if isinstance(columns, str) else columns
    return {column: _with_interaction(fit, str(interest), column) for column in dict.fromkeys(columns)}


def effects_of(fit: Fit, refits: dict[str, Fit], interest: str) -> pd.DataFrame:
    parts = [_effects(fit, interest, None).assign(p_interaction=np.nan)]
    for column, larger in refits.items():
        terms = larger.problem.encoding.terms
        [number, *_] = (at for at, term in enumerate(terms) if set(term.columns) == {interest, column})
        parts.append(
            _effects(larger, interest, column).assign(p_interaction=term_test(larger.inference, number).p_value)
        )
    return pd.concat(parts, keys=[EVERYONE, *refits], names=["column"])


def differences(fit: Fit, column: str, refit: Fit) -> Iterator[Finding]:
    """What else changed when the column was added."""
    if lost := fit.statistics["n"] - refit.statistics["n"]:
        message = f"'{column}' is missing in {counted(lost, 'row')}, which its subgroups leave out."
        yield Finding("rows_dropped", "warning", message, columns=(column,))
    if refit.estimate.separation:
        outcome = "its estimates are Firth's" if refit.estimate.is_firth else "an effect may be infinite, or a ratio 0"
        yield Finding(
            "separation", "warning", f"The model with '{column}' shows separation, so {outcome}.", columns=(column,)
        )


def why_no_subgroups(fit: Fit, interest: str | None) -> str:
    predictors = fit.problem.encoding.predictors
    if not fit.problem.is_in_memory:
        return "Subgroups need the rows in memory. Fit a sample that fits in memory instead."
    if fit.estimate.likelihood.equations > 1:
        return "Subgroups need a model of one mean. Name one class as the event."
    if fit.covariance.factor is None:
        return "Subgroups need standard errors. Use a regression with no penalty and no rebalancing."
    if interest is None:
        return "Subgroups are of one predictor's effect. Name the predictor of interest."
    if interest not in predictors:
        return str(unknown("predictor", interest, predictors))
    is_alone = any(term.columns == (interest,) for term in fit.problem.encoding.terms)
    if not (is_alone and steps_of(fit.problem, interest)):
        return f"'{interest}' has no single effect to show. Give it a term of its own: a straight line, a log or bands."
    return ""


def level_count(fit: Fit, column: str) -> int:
    return fit.table.frame[column].iloc[fit.problem.positions].nunique()


def _with_interaction(fit: Fit, interest: str, column: str) -> Fit:
    frame, encoding = fit.table.frame, fit.problem.encoding
    if column not in frame:
        raise unknown("column", column, frame.columns)
    if column in (interest, fit.problem.response.column):
        raise InputError(f"'{column}' is part of the effect itself, so it cannot form subgroups. Choose another.")
    if not 2 <= (count := level_count(fit, column)) <= MOST_SUBGROUPS:
        raise InputError(
            f"Subgroups need 2 to {MOST_SUBGROUPS} levels, and '{column}' has {count:,} in the rows used. "
            "Band it, merge its labels, or choose another column."
        )
    formula = read_request(fit.table, fit.spec).formula
    formula = editing.with_predictors(formula, [*formula.predictors, column])
    formula = editing.with_shape(formula, "C", [*editing.shaped(formula, "C"), column])
    own = next(v for term in formula.terms for v in term if v.column == interest)
    added = ((Variable(column, "C"),), (own, Variable(column, "C")))
    reference = {name: factor.levels[factor.reference] for name, factor in encoding.factors.items()}
    spec = with_same_event(fit).changed(
        formula=str(replace(formula, terms=(*formula.terms, *added))),
        reference=fit.spec.reference | reference,
        **dict.fromkeys(["solver", "rate", "start", "iterations", "scaling"]),
    )
    # A frozen fit has only some of the table's rows.
    return fit_spec(fit.table if fit.problem.used is None else fit.table.only(fit.problem.used), spec)


def _effects(fit: Fit, interest: str, column: str | None) -> pd.DataFrame:
    problem, rows = fit.problem, fit.problem.rows
    found = level_contrasts(fit.inference, interest, column)
    table = as_frame(estimable(fit.inference, np.array(list(found.values()))), [step for _, step in found])
    table.index = pd.MultiIndex.from_tuples([(str(level), step) for level, step in found], names=["level", "term"])
    codes = rows.codes[column] if column else np.zeros(rows.size, int)

    def by_level(counts: Array) -> Array:
        totals = np.bincount(codes, counts, len(problem.encoding.factors[column].levels) if column else 1)
        return np.repeat(np.rint(totals).astype(int), len(table) // len(totals))

    if not is_of_events(problem):
        return table.assign(n=by_level(rows.counts))
    events, others = events_and_others(rows)
    return table.assign(n=by_level(events + others), events=by_level(events))
