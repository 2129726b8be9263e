"""Ridge and lasso along a path of penalties, with the penalty chosen by cross-validation.

As in glmnet, the loss is the mean half-deviance, the columns count as standardised, and the intercept is free.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from linearlab.design.block import Block
from linearlab.design.folds import FOLDS, balanced_folds
from linearlab.design.layout import Design
from linearlab.design.rows import Array, Rows
from linearlab.design.threads import add
from linearlab.findings import InputError
from linearlab.solvers.conditioning import Conditioned
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Evaluation, Objective
from linearlab.solvers.maximum_likelihood import NotConverged
from linearlab.solvers.newton import Loss
from linearlab.solvers.proximal import Quadratic, Task, WideTask, dense_loss

_PATH_STEPS = 40
_PATIENCE = 6  # The path ends once the held-out error has failed to improve for this many penalties.


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """The penalties tried, strongest first, with the standardised coefficients and held-out mean deviance of each."""

    penalties: Array
    coefficients: Array
    errors: Array
    error_margins: Array
    chosen: int

    @property
    def penalty(self) -> float:
        return float(self.penalties[self.chosen])


def penalised(null: Estimate, design: Design, method: str, penalty: float | None, is_quadratic: bool) -> Estimate:
    """`null` is the fit of the intercept alone, or a zero estimate if there is none."""
    likelihood, width = null.likelihood, design.width
    if not np.isfinite(null.deviance):
        raise InputError(
            f"With this link, {method} needs an intercept and a response with a possible mean. Use the default link."
        )
    origin = np.zeros((likelihood.equations, width))
    origin[:, 0] = null.written(null.beta) if design.layout.encoding.intercept else 0
    start = origin.ravel()

    rows, is_lasso = design.rows, method == "lasso"
    columns = design.each(lambda block: block.matrix().T) if rows.size < width else None

    def loss_on(rows: Rows) -> Loss:
        objective = Objective(design.on(rows), likelihood)
        return Quadratic(start, objective(start, True)) if is_quadratic and columns is None else objective

    def task(loss: Loss, kept: Array | slice, moments: Array, weight: float) -> Task:
        spread = np.tile(_spread(design, moments / weight), likelihood.equations)
        if columns is None:
            return Task(loss, weight, spread, is_lasso)
        data = likelihood, rows.take(kept), columns[:, kept]
        return WideTask(dense_loss(*data), weight, spread, is_lasso, *data)

    moments, weight = design.total(_moments), float(rows.weights.sum())
    whole = task(loss_on(rows), slice(None), moments, weight)
    if not (whole.spread > 0).any():
        raise InputError(f"{method.capitalize()} needs a predictor that varies. Add one, or leave out the method.")
    unit = (float(np.abs(start).max()) or 1.0) if likelihood.has_units else 1.0
    penalties = _penalties(whole, start, rows.size, penalty)

    errors = np.empty((0, FOLDS))
    if penalty is None:
        folds = balanced_folds(rows, FOLDS)
        tests = [rows.take(np.flatnonzero(folds == fold)) for fold in range(FOLDS)]
        losses = [loss_on(test) for test in tests]
        weights = np.array([test.weights.sum() for test in tests])
        paths = []
        for fold, test in enumerate(tests):
            training = task(
                _Sum(losses[:fold] + losses[fold + 1 :]).merged(),
                folds != fold,
                moments - design.on(test).total(_moments),
                weight - weights[fold],
            )
            paths.append(training.path(penalties, np.where(np.isnan(training.spread), 0, start), unit, 2e-3))
        errors = _held_out_errors(paths, losses, weights)
        if not len(errors):
            raise NotConverged(likelihood)
        penalties = penalties[: len(errors)]
    chosen = int((errors @ weights).argmin()) if penalty is None else len(penalties) - 1

    betas = np.array(list(whole.path(penalties, start, unit, 2e-3)))
    exact = list(whole.path(penalties[[chosen]], betas[chosen], unit, 1e-7)) if len(betas) > chosen else []
    if not exact:
        raise NotConverged(likelihood)
    betas[chosen], shown = exact[0], slice(len(betas))
    means = errors @ weights / weight if penalty is None else np.full(len(betas), np.nan)
    margins = errors.std(axis=1, ddof=1) / np.sqrt(FOLDS) if penalty is None else means
    path = PenaltyPath(penalties[shown], betas * np.nan_to_num(whole.spread), means[shown], margins[shown], chosen)
    deviance = 2 * whole.loss(exact[0], False).loss
    return replace(
        null,
        columns=Conditioned.unchanged(design),
        beta=exact[0],
        deviance=deviance,
        root=None,
        pearson=None,
        path=path,
    )


@dataclass(frozen=True, eq=False)
class _Sum:
    """The loss of several folds together."""

    parts: list[Loss]

    def __call__(self, beta: Array, curvature: bool) -> Evaluation:
        return reduce(add, (part(beta, curvature) for part in self.parts))

    def merged(self) -> Loss:
        first = self.parts[0]
        return Quadratic(first.origin, self(first.origin, True)) if isinstance(first, Quadratic) else self


def _moments(block: Block) -> Array:
    """The weighted sums of each column and of its squares."""
    squared = replace(
        block,
        dense=np.square(block.dense),
        coded=tuple(c if c.values is None else replace(c, values=c.values * c.values) for c in block.coded),
    )
    return np.array([block.sums(block.rows.weights), squared.sums(block.rows.weights)])


def _spread(design: Design, moments: Array) -> Array:
    means, squares = moments
    if not design.layout.encoding.intercept:
        return np.where(squares > 0, np.sqrt(np.abs(squares)), np.nan)
    variances = squares - means**2
    varies = variances > 1e-11 * squares + 1e-28 * design.layout.centre**2
    return np.append(0.0, np.where(varies, np.sqrt(np.abs(variances)), np.nan)[1:])


def _penalties(whole: Task, start: Array, rows: int, last: float | None) -> Array:
    """From a penalty that leaves next to nothing, down to one that changes next to nothing, or to `last`."""
    value, live = whole.loss(start, True), whole.spread > 0
    assert value.hessian is not None
    if whole.is_lasso:
        top = np.abs(value.gradient[live] / whole.spread[live]).max() / whole.weight * 1.001 or 1.0
        bottom = top * (1e-2 if rows <= live.sum() else 1e-4)
    else:
        information = np.mean(value.hessian.diagonal()[live] / whole.spread[live] ** 2) / whole.weight
        top, bottom = information * 1e3, information * (1e-2 if rows <= live.sum() else 1e-5)
    if last is None:
        return np.geomspace(top, bottom, _PATH_STEPS)
    return np.geomspace(top, last, 8) if last < top else np.array([last])


def _held_out_errors(paths: list[Iterator[Array]], tests: list[Loss], weights: Array) -> Array:
    errors: list[list[float]] = []
    for betas in zip(*paths, strict=False):
        errors.append([2 * test(beta, False).loss / w for test, beta, w in zip(tests, betas, weights, strict=True)])
        means = np.nan_to_num(np.array(errors) @ weights, nan=np.inf)
        if len(errors) - 1 - means.argmin() >= _PATIENCE and means[-1] > 1.02 * means.min():
            break
    return np.nan_to_num(np.array(errors).reshape(-1, len(tests)), nan=1e100, posinf=1e100)
