"""Minimises a loss plus an elastic-net penalty by proximal Newton steps, for one set of training rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows
from linearlab.solvers.likelihood import Evaluation, Likelihood
from linearlab.solvers.newton import Loss, bfgs_update

_MOST_STEPS = 200
_MOST_HALVINGS = 30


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
class Task:
    """One set of training rows: its loss, total weight and columns' spread (0 for the intercept, NaN if constant)."""

    loss: Loss
    weight: float
    spread: Array
    mix: float

    def charge(self, penalty: float, beta: Array) -> float:
        sizes = np.nan_to_num(np.abs(beta * self.spread))
        return self.weight * penalty * float(self.mix * sizes.sum() + (1 - self.mix) * sizes @ sizes / 2)

    def proposal(self, penalty: float, beta: Array, gradient: Array, hessian: Array) -> Array:
        """The minimum of the penalised quadratic model."""
        live = np.flatnonzero(~np.isnan(self.spread))
        target = (hessian @ beta - gradient)[live]
        matrix = hessian if len(live) == len(beta) else hessian[np.ix_(live, live)]
        proposal, strength = np.zeros_like(beta), self.weight * penalty
        if self.mix < 1:
            matrix = matrix + np.diag((1 - self.mix) * strength * self.spread[live] ** 2)
        costs = self.mix * strength * self.spread[live]
        proposal[live] = _lasso(matrix, target, costs, beta[live]) if self.mix else _solve(matrix, target)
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


@dataclass(frozen=True, eq=False)
class WideTask(Task):
    """More columns than rows. The steps are taken in about as many dimensions as rows, for the same minimum."""

    likelihood: Likelihood
    rows: Rows
    columns: Array  # Columns x rows.

    def path(self, penalties: Array, beta: Array, unit: float, tolerance: float) -> Iterator[Array]:
        follow = self._lasso_path if self.mix else self._ridge_path
        return follow(penalties, beta.reshape(self.likelihood.equations, -1), unit, tolerance)

    def _narrowed(self, columns: Array, spread: Array) -> Task:
        loss = dense_loss(self.likelihood, self.rows, columns)
        return Task(loss, self.weight, np.tile(spread, self.likelihood.equations), self.mix)

    def _ridge_path(self, penalties: Array, beta: Array, unit: float, tolerance: float) -> Iterator[Array]:
        """The standardised slopes lie in the span of the rows, and a rotation leaves the penalty as it is."""
        spread = self.spread[: len(self.columns)]
        free, live = spread == 0, spread > 0
        rotation = np.linalg.qr(self.columns[live] / spread[live, None]).Q
        spreads = np.append(spread[free], np.ones(rotation.shape[1]))
        basis = np.zeros((len(spread), len(spreads)))
        basis[free, : free.sum()], basis[live, free.sum() :] = 1, rotation / spread[live, None]
        start = np.hstack([beta[:, free], (beta * spread)[:, live] @ rotation]).ravel()
        for found in self._narrowed(basis.T @ self.columns, spreads).path(penalties, start, unit, tolerance):
            yield (found.reshape(len(beta), -1) @ basis.T).ravel()

    def _lasso_path(self, penalties: Array, beta: Array, unit: float, tolerance: float) -> Iterator[Array]:
        """Solve on a working set of columns, and add the columns that pull hardest until none would enter."""
        spread, beta = self.spread[: len(self.columns)], beta.copy()
        for penalty in penalties:
            working = (spread == 0) | beta.any(axis=0)
            while True:
                if working.any():
                    task = self._narrowed(self.columns[working], spread[working])
                    found = next(task.path(np.array([penalty]), beta[:, working].ravel(), unit, tolerance), None)
                    if found is None:
                        return
                    beta[:, working] = found.reshape(len(beta), -1)
                slopes = np.abs(self.loss(beta.ravel(), False).gradient).reshape(beta.shape).max(axis=0)
                pull = np.divide(slopes, spread, out=np.zeros(len(spread)), where=~working & (spread > 0))
                strongest = np.argsort(-pull)[: self.rows.size]
                if not len(entering := strongest[pull[strongest] > self.mix * self.weight * penalty]):
                    break
                working[entering] = True
            yield beta.flatten()


def dense_loss(likelihood: Likelihood, rows: Rows, columns: Array) -> Loss:
    return partial(likelihood.evaluate, Block(rows, columns, (), np.arange(len(columns))))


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
