"""Fits a model to each fold's training rows and scores the rest, in as few passes over the data as it can."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.fitting.assembly import equation_of
from linearlab.fitting.estimation import estimate
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.estimate import Estimate
from linearlab.validation.folds import Folds

# Told the share of the work that is done.
Progress = Callable[[float], object]
_MANY_ROWS = 50_000


def fold_probabilities(
    problem: Problem, split: Folds, whole: Estimate | None, progress: Progress = lambda done: None
) -> Array:
    """For the rows as dealt; NaN where no fold scores them. `whole`, the fit to all rows, only shortens each search.

    Knots, fill values, the penalty and any resampling are all learned from each fold's training rows alone.
    """
    rows = split.dealt.rows
    by_layout: dict[Layout, dict[int, Array]] = {}
    for done, (fold, start) in enumerate(zip(split.scored, _starts(problem, split, whole), strict=True), 1):
        training = problem.trained_on(rows.reweighted(split.training(fold)))
        found = estimate(training, start)
        by_layout.setdefault(found.design.layout, {})[fold] = found.beta
        progress(done / len(split.scored))

    scores = np.full(rows.size, np.nan)
    # Folds that share their columns are scored in one pass.
    for layout, betas in by_layout.items():
        predictors = Design(rows, layout).each(partial(Block.predictor, beta=np.array([*betas.values()])))
        for fold, eta in zip(betas, predictors, strict=True):
            np.copyto(scores, eta, where=split.number == fold)
    return equation_of(training, found).mean(scores[None])[0]


def _starts(problem: Problem, split: Folds, whole: Estimate | None) -> list[Estimate | None]:
    """The whole fit, moved by each fold's first Newton step. One pass gives the gradients for all of those."""
    spec, count = problem.spec, int(split.number.max()) + 1
    if whole is None or spec.rebalance or spec.method or whole.root is None:
        return [None] * len(split.scored)
    if problem.rows.size < _MANY_ROWS or whole.separation or split.dealt.rows is not problem.rows:
        return [whole] * len(split.scored)

    def by_fold(block: Block, number: Array) -> Array:
        return (number == np.arange(count)[:, None]) * whole.likelihood.scores(block, whole.beta)

    sums = whole.design.total_with(lambda block, number: block.sums(by_fold(block, number)), split.number)
    weights, inverse = np.bincount(split.number, problem.rows.weights), whole.root @ whole.root.T
    trained = [np.arange(count) < fold if split.forward else np.arange(count) != fold for fold in split.scored]
    steps = [inverse @ (folds @ sums) * weights.sum() / (folds @ weights) for folds in trained]
    return [replace(whole, beta=whole.beta + step) for step in steps]
