"""Ridge and lasso along a path of penalties, by proximal Newton steps, with the penalty chosen by cross-validation.

As in glmnet, the loss is the mean half-deviance, the columns count as standardised, and the intercept is free.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from linearlab.design.folds import balanced_folds
from linearlab.design.layout import Design
from linearlab.design.rows import Array, Rows
from linearlab.design.threads import add
from linearlab.findings import InputError
from linearlab.solvers.conditioning import Conditioned, gram_of
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Evaluation, Objective
from linearlab.solvers.maximum_likelihood import NotConverged
from linearlab.solvers.newton import Loss, bfgs_update

FOLDS = 5
_PATH_STEPS = 40
_MOST_STEPS = 200
_MOST_HALVINGS = 30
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


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A loss that equals its second-order expansion at `origin`, so that it needs no more passes."""

    origin: Array
    value: Evaluation

    def __call__(self, beta: Array, curvature: bool) -> Evaluation:
        shift = beta - self.origin
        pull = self.value.hessian @ shift
        loss = self.value.loss + (self.value.gradient + pull / 2) @ shift
        return Evaluation(loss, self.value.gradient + pull, self.value.hessian if curvature else None)


@dataclass(frozen=True, eq=False)
class _Task:
    """One set of training rows: its loss, total weight and columns' spread (0 for the intercept, NaN if constant)."""

    loss: Loss
    weight: float
    spread: Array
    is_lasso: bool

    def charge(self, penalty: float, beta: Array) -> float:
        sizes = np.nan_to_num(np.abs(beta * self.spread))
        return self.weight * penalty * float(sizes.sum() if self.is_lasso else sizes @ sizes / 2)

    def proposal(self, penalty: float, beta: Array, gradient: Array, hessian: Array) -> Array:
        """The minimum of the penalised quadratic model."""
        live = np.flatnonzero(~np.isnan(self.spread))
        target = (hessian @ beta - gradient)[live]
        matrix = hessian if len(live) == len(beta) else hessian[np.ix_(live, live)]
        proposal, strength = np.zeros_like(beta), self.weight * penalty
        if self.is_lasso:
            proposal[live] = _lasso(matrix, target, strength * self.spread[live], beta[live])
        else:
            proposal[live] = _solve(matrix + np.diag(strength * self.spread[live] ** 2), target)
        return proposal

    def path(self, penalties: Array, beta: Array, unit: float, tolerance: float) -> Iterator[Array]:
        """The minimum for each penalty in turn, each starting from the last. It ends early if one cannot be found."""
        value = self.loss(beta, True)
        hessian, anchor = value.hessian, beta
        reach = np.where(self.spread > 0, self.spread, 1.0) / unit
        for penalty in penalties if np.isfinite(value.loss) else ():
            for count in range(_MOST_STEPS):
                assert hessian is not None
                step = self.proposal(penalty, beta, value.gradient, hessian) - beta
                total = value.loss + self.charge(penalty, beta)
                # The second test ends the slide of an intercept whose class is missing from a fold.
                is_found = np.abs(step * reach).max() < tolerance or step @ hessian @ step < 1e-5 * tolerance**2 * total
                if is_found or isinstance(self.loss, Quadratic):
                    break
                refresh = np.abs((beta + step - anchor) * reach).max() > 0.15 or count % 10 == 9
                for _ in range(_MOST_HALVINGS):
                    trial = self.loss(beta + step, refresh)
                    if trial.loss + self.charge(penalty, beta + step) <= total * (1 + 1e-9):
                        break
                    step = step / 2
                else:
                    return
                beta = beta + step
                # BFGS is symmetric in the step and the change, so the same update serves the Hessian itself.
                hessian = trial.hessian if refresh else bfgs_update(hessian, trial.gradient - value.gradient, step)
                value, anchor = trial, beta if refresh else anchor
            else:
                return
            yield beta + step
            if isinstance(self.loss, Quadratic):
                beta = beta + step
                value = self.loss(beta, False)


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

    def loss_on(rows: Rows) -> Loss:
        objective = Objective(design.on(rows), likelihood)
        return Quadratic(start, objective(start, True)) if is_quadratic else objective

    def task(loss: Loss, gram: Array, weight: float) -> _Task:
        return _Task(loss, weight, np.tile(_spread(design, gram, weight), likelihood.equations), method == "lasso")

    rows = design.rows
    gram, weight = design.total(gram_of), float(rows.weights.sum())
    whole = task(loss_on(rows), gram, weight)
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
                gram - design.on(test).total(gram_of),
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


def _spread(design: Design, gram: Array, weight: float) -> Array:
    squares = gram.diagonal() / weight
    if not design.layout.encoding.intercept:
        return np.where(squares > 0, np.sqrt(np.abs(squares)), np.nan)
    variances = squares - (gram[0] / weight) ** 2
    varies = variances > 1e-11 * squares + 1e-28 * design.layout.centre**2
    return np.append(0.0, np.where(varies, np.sqrt(np.abs(variances)), np.nan)[1:])


def _penalties(whole: _Task, start: Array, rows: int, last: float | None) -> Array:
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


def _solve(matrix: Array, target: Array) -> Array:
    """A hair of ridge lets duplicate columns through."""
    steadied = matrix + np.diag(1e-11 * matrix.diagonal() + 1e-300)
    return cho_solve(cho_factor(steadied, overwrite_a=True, check_finite=False), target, check_finite=False)


def _lasso(matrix: Array, target: Array, costs: Array, beta: Array) -> Array:
    """Minimise b'Mb/2 - target'b + costs'|b| exactly, by moving between sets of non-zero coefficients."""
    beta, signs, free = beta.copy(), np.sign(beta), costs == 0
    for _ in range(20 * len(beta) + 20):
        active = np.flatnonzero((signs != 0) | free)
        best = _solve(matrix[np.ix_(active, active)], (target - costs * signs)[active]) if len(active) else beta[active]
        crossing = (best * signs[active] < 0) & ~free[active]
        if crossing.any():
            now = beta[active]
            shares = now[crossing] / (now - best)[crossing]
            beta[active] += shares.min() * (best - now)
            stopped = active[crossing][shares == shares.min()]
            beta[stopped] = signs[stopped] = 0
            continue
        beta[active] = best
        pull = target - matrix @ beta
        entering = (signs == 0) & ~free & (np.abs(pull) > costs * (1 + 1e-7))
        if not entering.any():
            break
        signs[entering] = np.sign(pull[entering])
    return beta
