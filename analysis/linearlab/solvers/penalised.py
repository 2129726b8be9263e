"""The elastic net, with ridge and lasso at its ends, along a path of penalties, chosen among by cross-validation.

As in glmnet, the loss is the mean half-deviance, the columns count as standardised, and the intercept is free.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from linearlab.design.folds import clusters_of, make_folds
from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, response_sums
from linearlab.kernel.threads import add
from linearlab.solvers.conditioning import Conditioned
from linearlab.solvers.estimate import Estimate, PenaltyPath
from linearlab.solvers.likelihood import Evaluation, Objective
from linearlab.solvers.maximum_likelihood import NotConverged
from linearlab.solvers.newton import Loss
from linearlab.solvers.proximal import Quadratic, Task, WideTask, dense_loss

_PATH_STEPS = 40
_PATIENCE = 6  # The path ends once the held-out error has failed to improve for this many penalties.


def penalised(null: Estimate, design: Design, mix: float, penalty: float | None, is_quadratic: bool) -> Estimate:
    """`null` is the fit of the intercept alone, or a zero estimate if there is none. `mix` is the lasso's share."""
    likelihood, rows = null.likelihood, design.rows
    if not np.isfinite(null.deviance):
        raise InputError(
            "With this link, a penalty needs an intercept and a response with a possible mean. Use the default link."
        )
    origin = np.zeros((likelihood.equations, design.width))
    origin[:, 0] = null.written(null.beta) if design.layout.encoding.intercept else 0
    start = origin.ravel()

    if penalty is None:
        split = make_folds(rows, groups=clusters_of(rows))
        rows, folds = split.rows, split.number
        dealt = design if rows is design.rows else design.on(rows)
        designs: Iterable[Design] = (dealt.subset(np.flatnonzero(folds == fold)) for fold in split.scored)
    else:
        folds, dealt, designs = np.zeros(rows.size, np.int8), design, [design]
    columns = dealt.each(lambda block: block.matrix().T) if rows.size < design.width else None
    quadratic_from = start if is_quadratic and columns is None else None
    parts = [_Fold.of(Objective(each, likelihood), quadratic_from) for each in designs]

    def task(left_out: int | None) -> Task:
        used = [part for fold, part in enumerate(parts) if fold != left_out]
        weight, moments = sum(part.weight for part in used), reduce(add, (part.moments for part in used))
        settings = weight, np.tile(_spread(design, moments / weight), likelihood.equations), mix
        if columns is None:
            return Task(_Sum([part.loss for part in used]).merged(), *settings)
        data = likelihood, rows.take(kept := np.flatnonzero(folds != left_out)), columns[:, kept]
        return WideTask(dense_loss(*data), *settings, *data)

    whole = task(None)
    if not (whole.spread > 0).any():
        raise InputError("A penalty needs a predictor that varies. Add one, or leave out the method.")
    unit = (float(np.abs(start).max()) or 1.0) if likelihood.has_units else 1.0
    penalties = _penalties(whole, start, max(design.rows.size, rows.counts.sum()), penalty)
    means = margins = np.full(len(penalties), np.nan)
    if penalty is None:
        paths = [t.path(penalties, np.where(np.isnan(t.spread), 0, start), unit, 2e-3) for t in map(task, split.scored)]
        if not len(errors := _held_out_errors(paths, parts)):
            raise InputError(
                "Cross-validation cannot choose the penalty, because the model has no fit once a fold is left out. "
                "That happens when only one row has an event. Set the penalty yourself, or add rows."
            )
        means = errors @ [part.weight for part in parts] / whole.weight
        penalties, margins = penalties[: len(errors)], errors.std(axis=1, ddof=1) / np.sqrt(len(parts))
    chosen = int(means.argmin()) if penalty is None else len(penalties) - 1

    betas = np.array(list(whole.path(penalties, start, unit, 2e-3)))
    exact = list(whole.path(penalties[[chosen]], betas[chosen], unit, 1e-7)) if len(betas) > chosen else []
    if not exact:
        raise NotConverged(likelihood)
    betas[chosen], shown = exact[0], slice(len(betas))
    path = PenaltyPath(
        penalties[shown], betas * np.nan_to_num(whole.spread), means[shown], margins[shown], chosen, len(parts)
    )
    # Trials that were split for the folds have another deviance than their rows.
    loss = whole.loss if rows.trials is None else Objective(design, likelihood)
    return Estimate(Conditioned.unchanged(design), likelihood, exact[0], 2 * loss(exact[0], False).loss, path=path)


class _Fold(NamedTuple):
    """One fold's rows, or all of them."""

    loss: Loss
    weight: float
    moments: Array

    @classmethod
    def of(cls, objective: Objective, quadratic_from: Array | None) -> "_Fold":
        loss = objective if quadratic_from is None else Quadratic(quadratic_from, objective(quadratic_from, True))
        return cls(loss, response_sums(objective.design.source).weight, objective.design.total(_moments))


@dataclass(frozen=True, eq=False)
class _Sum:
    """The loss of several folds together."""

    parts: list[Loss]

    @np.errstate(all="ignore")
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


def _penalties(whole: Task, start: Array, rows: float, last: float | None) -> Array:
    """From a penalty that leaves next to nothing, down to one that changes next to nothing, or to `last`."""
    value, live = whole.loss(start, True), whole.spread > 0
    assert value.hessian is not None
    is_wide, ends = rows <= live.sum(), []
    if whole.mix:
        pull = np.abs(value.gradient[live] / whole.spread[live]).max() / whole.weight * 1.001 or 1.0
        ends.append(np.array([1, 1e-2 if is_wide else 1e-4]) * pull / whole.mix)
    if whole.mix < 1:
        information = np.mean(value.hessian.diagonal()[live] / whole.spread[live] ** 2) / whole.weight
        ends.append(np.array([1e3, 1e-2 if is_wide else 1e-5]) * information / (1 - whole.mix))
    # Either part can shrink the estimates alone, and both must be slight to leave them be.
    top, bottom = np.min(ends, axis=0)
    if last is None:
        return np.geomspace(top, bottom, _PATH_STEPS)
    return np.geomspace(top, last, 8) if last < top else np.array([last])


def _held_out_errors(paths: list[Iterator[Array]], tests: list[_Fold]) -> Array:
    errors: list[list[float]] = []
    for betas in zip(*paths, strict=False):
        errors.append([2 * test.loss(beta, False).loss / test.weight for test, beta in zip(tests, betas, strict=True)])
        means = np.nan_to_num(np.array(errors) @ [test.weight for test in tests], nan=np.inf)
        if len(errors) - 1 - means.argmin() >= _PATIENCE and means[-1] > 1.02 * means.min():
            break
    return np.nan_to_num(np.array(errors).reshape(-1, len(tests)), nan=1e100, posinf=1e100)
