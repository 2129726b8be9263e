"""The held-out loop: fits a model to each fold's training rows and scores the rest, in as few passes as it can."""

from dataclasses import replace
from functools import partial

import numpy as np

from linearlab.design.folds import FEWEST_OF_A_CLASS, Folds, make_folds
from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.fitting.assembly import equation_of, for_the_mean
from linearlab.fitting.estimation import estimate, start_from
from linearlab.fitting.optimism import Progress
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows
from linearlab.model.equation import Equation
from linearlab.solvers.estimate import Estimate

_MANY_ROWS = 50_000


def cross_validated(fit: Fit, groups: Array | None = None) -> tuple[Rows, Array]:
    """The rows as dealt into the usual folds, and their held-out means."""
    rows, classes = fit.problem.rows, fit.problem.response.classes
    if classes and (counts := np.bincount(rows.y, rows.counts, len(classes))).min() < FEWEST_OF_A_CLASS:
        raise InputError(
            f"The class '{classes[counts.argmin()]}' has one row, too few to cross-validate. Pool or filter it."
        )
    folds = make_folds(rows, groups=groups)
    return folds.rows, held_out_means(fit.problem, folds, fit.estimate)


def held_out_means(
    problem: Problem, folds: Folds, whole: Estimate | None, progress: Progress = lambda done: None
) -> Array:
    """The means (see `Equation.mean`) of the rows as dealt; NaN where no fold scores them.

    Knots, fill values, the penalty and any resampling are all learned from each fold's training rows alone.
    `whole`, the fit to all rows, only shortens each search.
    """
    rows, classes = folds.rows, len(problem.response.classes)
    by_layout: dict[Layout, dict[int, tuple[Equation, Array]]] = {}
    for done, (fold, start) in enumerate(zip(folds.scored, _starts(problem, folds, whole), strict=True), 1):
        training = problem.trained_on(rows.reweighted(folds.training(fold)))
        training, found = for_the_mean(training, estimate(training, start))
        beta = found.beta.reshape(found.likelihood.equations, -1)
        by_layout.setdefault(found.design.layout, {})[fold] = equation_of(training, found), beta
        progress(done / len(folds.scored))

    means = np.full((classes if classes > 2 else 1, rows.size), np.nan)
    # Folds that share their columns are scored in one pass.
    for layout, fitted in by_layout.items():
        betas = np.vstack([beta for _, beta in fitted.values()])
        predictors = np.split(Design(rows, layout).each(partial(Block.predictor, beta=betas)), len(fitted))
        for (fold, (equation, _)), eta in zip(fitted.items(), predictors, strict=True):
            held = np.flatnonzero(folds.number == fold)
            means[:, held] = equation.mean(eta[:, held])
    return means


def _starts(problem: Problem, folds: Folds, whole: Estimate | None) -> list[Estimate | None]:
    """The whole fit; for many rows of two classes, moved by each fold's first Newton step, all from one pass."""
    count = int(folds.number.max()) + 1
    if whole is None or not start_from(problem, whole):
        return [None] * len(folds.scored)
    is_large = problem.rows.size >= _MANY_ROWS and folds.rows is problem.rows
    if not (is_large and problem.response.is_binary) or whole.separation:
        return [whole] * len(folds.scored)

    def by_fold(block: Block, number: Array) -> Array:
        return (number == np.arange(count)[:, None]) * whole.likelihood.scores(block, whole.beta)

    sums = whole.design.total_with(lambda block, number: block.sums(by_fold(block, number)), folds.number)
    assert whole.root is not None
    weights, inverse = np.bincount(folds.number, problem.rows.weights), whole.root @ whole.root.T
    trained = [np.arange(count) < fold if folds.forward else np.arange(count) != fold for fold in folds.scored]
    steps = [inverse @ (used @ sums) * weights.sum() / (used @ weights) for used in trained]
    return [replace(whole, beta=whole.beta + step) for step in steps]
