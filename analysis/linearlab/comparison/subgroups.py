"""The effect of one predictor within each level of other columns, with a test of whether it differs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from linearlab.comparison.fits import with_same_event
from linearlab.design import editing
from linearlab.design.formula import Variable
from linearlab.design.request import read_request
from linearlab.findings import InputError, unknown
from linearlab.fitting import Fit, fit_spec
from linearlab.fitting.performance import events_and_others, is_of_events
from linearlab.inference.contrasts import as_frame
from linearlab.inference.joint import term_test
from linearlab.inference.scenarios import estimable
from linearlab.inference.within_levels import level_contrasts, steps_of
from linearlab.kernel.rows import Array

MOST_SUBGROUPS = 20
EVERYONE = "All rows"


def subgroups(fit: Fit, columns: str | Sequence[str], interest: str | None = None) -> pd.DataFrame:
    """The effect of `interest` (by default the fit's own) over all rows, then in each level of each of `columns`.

    Each column gets one refit, with itself and its interaction with `interest` added. The index is column, level and
    term; the estimates are on the link scale, beside n, events and p_interaction.
    """
    encoding, interest = fit.problem.encoding, interest or fit.spec.interest
    if not has_subgroups(fit):
        raise InputError("Subgroup effects need one mean and standard errors. Use an unpenalised model of one event.")
    if interest is None:
        raise InputError("Subgroups are of one predictor's effect. Name the predictor of interest.")
    if interest not in encoding.predictors:
        raise unknown("predictor", interest, encoding.predictors)
    if not steps_of(fit.problem, interest):
        raise InputError(f"'{interest}' has no single effect to show. Use it as a straight line, a log or bands.")
    parts = {EVERYONE: _effects(fit, interest, None)}
    for column in dict.fromkeys([columns] if isinstance(columns, str) else columns):
        larger = _with_interaction(fit, interest, column)
        terms = larger.problem.encoding.terms
        [number, *_] = (at for at, term in enumerate(terms) if set(term.columns) == {interest, column})
        parts[column] = _effects(larger, interest, column).assign(
            p_interaction=term_test(larger.inference, number).p_value
        )
    return pd.concat(parts, names=["column"])


def has_subgroups(fit: Fit) -> bool:
    has_errors = fit.covariance.factor is not None
    return has_errors and fit.problem.is_in_memory and fit.estimate.likelihood.equations == 1


def _with_interaction(fit: Fit, interest: str, column: str) -> Fit:
    frame, encoding = fit.table.frame, fit.problem.encoding
    if column not in frame:
        raise unknown("column", column, frame.columns)
    if column in (interest, fit.problem.response.column):
        raise InputError(f"'{column}' is part of the effect itself, so it cannot form subgroups. Choose another.")
    if not 2 <= (count := frame[column].iloc[fit.problem.positions].nunique()) <= MOST_SUBGROUPS:
        raise InputError(
            f"Subgroups need 2 to {MOST_SUBGROUPS} levels, and '{column}' has {count:,} in the rows used. "
            "Band it, merge its labels, or choose another column."
        )
    formula = read_request(fit.table, fit.spec).formula
    formula = editing.with_predictors(formula, [*formula.predictors, column])
    formula = editing.with_shape(formula, "C", [*editing.shaped(formula, "C"), column])
    own = next(v for term in formula.terms for v in term if v.column == interest)
    added = ((own,), (Variable(column, "C"),), (own, Variable(column, "C")))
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
