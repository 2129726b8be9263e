"""Predictions and errors on rows that the model did not train on."""

from dataclasses import replace

import numpy as np

from linearlab.design.folds import FOLDS, balanced_folds
from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.fitting.assembly import equation_of, for_the_mean
from linearlab.fitting.estimation import estimate, linear_predictors
from linearlab.kernel.rows import Array, Rows
from linearlab.solvers.estimate import Estimate


def held_out_means(problem: Problem, like: Estimate | None = None) -> tuple[Rows, Array]:
    """The rows as dealt, and their means (see `Equation.mean`), each from a model fitted to the other folds."""
    rows, classes = problem.rows, problem.response.classes
    if classes and (counts := np.bincount(rows.y, rows.counts, len(classes))).min() < 2:
        raise InputError(
            f"The class '{classes[counts.argmin()]}' has one row, too few to cross-validate. Pool or filter it."
        )
    rows, folds, _ = balanced_folds(rows, FOLDS)
    means = np.empty((len(classes) if len(classes) > 2 else 1, rows.size))
    for fold in range(FOLDS):
        training, held = problem.trained_on(rows.reweighted(folds != fold)), np.flatnonzero(folds == fold)
        training, found = for_the_mean(training, estimate(training, like))
        means[:, held] = equation_of(training, found).mean(linear_predictors(found, rows.take(held)))
    return rows, means


@np.errstate(over="ignore")
def held_out_errors(problem: Problem, like: Estimate | None = None) -> dict[str, float]:
    """Log loss and Brier score for classes; otherwise RMSE and MAE, on the response's original scale."""
    # Clusters would change the folds, and fits that are compared must share theirs.
    rows, means = held_out_means(replace(problem, source=replace(problem.rows, cluster=None)), like)
    shares = rows.weights / rows.weights.sum()
    if not problem.response.classes:
        misses = (np.exp(rows.y) if problem.response.log else rows.y) - means[0]
        return {"rmse": float(np.sqrt(misses**2 @ shares)), "mae": float(np.abs(misses) @ shares)}
    probabilities = np.vstack([1 - means, means]) if len(means) == 1 else means
    own = probabilities[rows.y, np.arange(rows.size)]
    brier = (np.square(probabilities).sum(axis=0) - 2 * own + 1) / 2
    return {"log_loss": float(-np.log(np.maximum(own, 1e-15)) @ shares), "brier": float(brier @ shares)}
