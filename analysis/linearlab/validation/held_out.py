"""Scores for rows that the model did not train on, or the user's own scores."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from linearlab.design.editing import without
from linearlab.design.folds import FEWEST_OF_A_CLASS, Folds, can_train, make_folds
from linearlab.design.problem import Problem, prepare
from linearlab.design.request import read_request
from linearlab.design.response import Response
from linearlab.findings import Finding, InputError, counted, in_code, quoted, unknown
from linearlab.fitting import Fit, fit_problem
from linearlab.fitting.estimation import estimate, linear_predictors
from linearlab.fitting.optimism import Progress
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import one_blas_thread
from linearlab.model.decision import Policy
from linearlab.model.new_data import Data
from linearlab.models import kind_of_model
from linearlab.preparation import Table, as_table
from linearlab.spec import Spec
from linearlab.validation.refits import held_out_means


@dataclass(frozen=True, eq=False)
class HeldOut:
    """An entry for each scored row or piece of a counted row. Scores that come ready have no `fit`."""

    table: Table = field(repr=False)
    response: Response
    positions: Array
    event: Array
    scores: Array
    counts: Array | None = None
    groups: Array | None = None
    fit: Fit | None = None
    # How the rows were held out, in words.
    scheme: str = ""
    findings: tuple[Finding, ...] = ()
    score_name: str = "probability"
    # -1 when the user's scores were negated so that high means positive.
    sign: int = 1
    # Where the scores are from folds, works out those that `fit` itself gives the same rows.
    refit_scores: Callable[[], Array] | None = None
    folds: Array | None = None

    def only(self, kept: Array) -> "HeldOut":
        if kept.all():
            return self
        entries = {name: getattr(self, name) for name in ("positions", "event", "scores", "counts", "groups", "folds")}
        taken = {name: values[kept] for name, values in entries.items() if values is not None}
        return replace(self, **taken, refit_scores=None)


@one_blas_thread()
def out_of_fold(
    data: Data,
    formula: str,
    model: str = "logistic",
    *,
    folds: int = 5,
    group: str | None = None,
    time: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Each row's `probability` from a model that did not train on it, and its `fold`; empty where it has none.

    Folds are stratified, unless they keep each `group` whole or run forward in `time`. The options are those of `fit`.
    A row with a frequency is split across the folds, and gets the probability of its copies in the last of them.
    """
    table, policy = as_table(data), Policy.of(folds=folds, group=group, time=time)
    problem = prepare(table, without_group(table, Spec.of(formula, model=model, **options), group))
    split = folds_of(table, problem, policy)
    is_warm_start_useful = not (
        problem.spec.rebalance or problem.spec.method or kind_of_model(problem.spec.model).is_closed_form
    )
    probability, fold = np.full((2, len(table.frame)), np.nan)
    rows = problem.positions[split.origin]
    probability[rows] = held_out_means(problem, split, estimate(problem) if is_warm_start_useful else None)[0]
    fold[rows] = split.number + 1 - split.scored[0]
    fold[np.isnan(probability)] = np.nan
    index = data.index if isinstance(data, pd.DataFrame) else table.frame.index
    return pd.DataFrame({"probability": probability, "fold": fold}, index=index)


@one_blas_thread()
def held_out(fit: Fit, policy: Policy, progress: Progress = lambda done: None) -> HeldOut:
    table, problem = fit.table, fit.problem
    split = folds_of(table, problem, policy)
    rows = split.rows
    if policy.frozen:
        fit = fit_problem(table, _training_problem(table, problem, split))
        is_held = split.number == split.scored[0]
        scores = np.where(is_held, probabilities_of(fit, rows), np.nan)
    else:
        scores = held_out_means(problem, split, fit.estimate, progress)[0]
    scored = np.flatnonzero(~np.isnan(scores))
    positions = problem.positions[split.origin][scored]
    return HeldOut(
        table,
        problem.response,
        positions,
        rows.y[scored] == 1,
        scores[scored],
        None if rows.frequency is None else rows.frequency[scored].astype(np.int64),
        group_codes(table, policy.group, positions),
        fit,
        _scheme(policy, split),
        _fewer_folds(policy, split),
        refit_scores=None if policy.frozen else lambda: probabilities_of(fit, rows)[scored],
        folds=split.number[scored],
    )


def probabilities_of(fit: Fit, rows: Rows) -> Array:
    return fit.equation.mean(linear_predictors(fit.estimate, rows))[0]


def own_scores(table: Table, spec: Spec, sign: int = 1) -> HeldOut:
    """The Spec's one predictor, a column of numbers, taken as the score."""
    problem = prepare(table, spec)
    require_two_classes(problem.response)
    ((name, scores),) = problem.rows.numbers.items()
    scored = table, problem.response, problem.positions, problem.rows.y == 1, sign * scores
    return HeldOut(*scored, findings=problem.findings, score_name=name, sign=sign)


def without_group(table: Table, spec: Spec, group: str | None) -> Spec:
    """A group that is held out whole has no coefficient, so its column cannot be a predictor."""
    if group is None or group not in (formula := read_request(table, spec).formula).predictors:
        return spec
    reference = {column: level for column, level in spec.reference.items() if column != group}
    interest = None if spec.interest == group else spec.interest
    return spec.changed(formula=str(without(formula, [group])), reference=reference, interest=interest)


def folds_of(table: Table, problem: Problem, policy: Policy) -> Folds:
    require_two_classes(problem.response)
    if policy.group in problem.encoding.predictors:
        raise InputError(f"'{policy.group}' keeps rows together, so it cannot also be a predictor. Leave it out.")
    rows, positions = problem.rows, problem.positions
    if (rare := np.bincount(rows.y, rows.counts).min()) < 2 * FEWEST_OF_A_CLASS:
        raise InputError(
            f"The rarer class has only {counted(rare, 'row')}, too few to both train and test on. "
            f"It takes at least {2 * FEWEST_OF_A_CLASS}: add rows, or choose another response."
        )
    groups = group_codes(table, policy.group, positions)
    time = None if policy.time is None else column_of(table, policy.time).iloc[positions]
    folds = make_folds(rows, policy.folds, groups=groups, time=time, frozen=policy.frozen)
    if groups is not None and not (groups.any() and all(can_train(rows, folds.training(k)) for k in folds.scored)):
        raise InputError(
            f"Nearly all rows of one class share a value of '{policy.group}', so holding that group out leaves "
            "nothing to learn from. Group by a finer column, or use stratified folds."
        )
    return folds


def _fewer_folds(policy: Policy, split: Folds) -> tuple[Finding, ...]:
    if policy.frozen or len(split.scored) == policy.folds:
        return ()
    message = (
        f"There are {counted(len(split.scored), 'fold')} instead of {policy.folds}: the rarer class cannot fill more."
    )
    return (Finding("fewer_folds", "info", message),)


def column_of(table: Table, name: str) -> pd.Series:
    if name not in table.frame.columns:
        raise unknown("column", name, table.frame.columns)
    if name in table.unusable:
        raise InputError(table.unusable[name])
    return table.frame[name]


def _training_problem(table: Table, problem: Problem, split: Folds) -> Problem:
    index = np.flatnonzero(split.training(split.scored[0]))
    used = np.zeros(len(table.frame), bool)
    used[problem.positions[split.origin][index]] = True
    training = split.rows.take(index)
    size = training.counts.sum()
    message = (
        f"The model is trained on {counted(size, 'row')} and frozen; "
        f"the other {problem.rows.counts.sum() - size:,.0f} are held out to choose its threshold."
    )
    findings = (*problem.findings, Finding("frozen", "info", message))
    return replace(problem.trained_on(training), used=used, findings=findings)


def group_codes(table: Table, group: str | None, positions: Array) -> Array | None:
    return None if group is None else pd.factorize(column_of(table, group).iloc[positions], use_na_sentinel=False)[0]


def require_two_classes(response: Response) -> None:
    if not response.classes:
        raise InputError("A threshold needs one two-class label a row. Use logistic regression or LDA, with no trials.")
    if not response.is_binary:
        raise InputError(
            f"'{response.column}' has {len(response.classes)} classes ({quoted(response.classes)}), and a threshold "
            f"needs two. Name the event{in_code('positive=')}."
        )


def _scheme(policy: Policy, split: Folds) -> str:
    how = "one frozen model" if policy.frozen else counted(len(split.scored), "fold")
    if policy.time:
        return f"{how}, forward in '{policy.time}'"
    return f"{how}, by '{policy.group}'" if policy.group else how
