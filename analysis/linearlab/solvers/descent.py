"""The driver of the descent solvers: it rescales, stops, notices divergence and keeps the trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from time import perf_counter
from typing import Literal

import numpy as np

from linearlab.findings import counted
from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.likelihood import Evaluation
from linearlab.solvers.step_rules import NAMES, RULES, Position, Surface

Outcome = Literal["converged", "diverged", "bouncing", "unfinished", "stuck"]

MOST_ITERATIONS = 20_000
_ROUND = 25
_WORST_CONDITION = 25
_DIVERGED = 1e8
# Converged: a Newton step would gain less than this share of the loss, or would only move the last digits.
_GAIN = 1e-16
_LAST_DIGITS = 1e-14

_EXPLANATIONS: dict[Outcome, str] = {
    "converged": "converged in {}.",
    "diverged": "diverged after {}: each step overshoots the valley and lands higher than the last. "
    "Lower the rate, or leave it to be chosen.",
    "bouncing": "is still bouncing from one side of the valley to the other after {}. "
    "Lower the rate, or leave it to be chosen.",
    "unfinished": "is still going downhill after {}. Steps are short when the rate is low, or when unscaled or "
    "correlated columns make the valley narrow. Allow more iterations, or leave the rate and scaling to be chosen.",
    "stuck": "stalled after {}: no step along its direction lowers the loss. "
    "Leave the start and scaling to be chosen, or use the default solver.",
}


@dataclass(frozen=True, eq=False)
class Descent:
    """A run from start to finish. Row 0 of each array is the start."""

    solver: str
    outcome: Outcome
    points: Array
    losses: Array
    seconds: Array

    @property
    def iterations(self) -> int:
        return len(self.losses) - 1

    @property
    def explanation(self) -> str:
        return f"{NAMES[self.solver]} {_EXPLANATIONS[self.outcome].format(counted(self.iterations, 'iteration'))}"


def descend(
    stages: Sequence[Surface],
    start: Array,
    solver: str,
    basis: Array,
    *,
    rate: float | None = None,
    iterations: int = MOST_ITERATIONS,
    may_whiten: bool = False,
) -> Descent:
    """Minimise each surface from where the last ended. A smooth loss needs only one.

    The rule steps along the columns of `basis`. With `may_whiten` these are replaced whenever the valley gets narrow.
    """
    run = _Run(solver, basis, rate, iterations, may_whiten)
    with np.errstate(all="ignore"):
        run.record(start, stages[0].loss(start, False).loss)
        for surface in stages:
            if (outcome := run.minimise(surface)) != "converged":
                break
    return Descent(solver, outcome, np.array(run.points), np.array(run.losses), np.array(run.times) - run.times[0])


def is_narrow(hessian: Array) -> bool:
    """Whether the curvature differs so much between directions that gradient steps would crawl."""
    curvatures = np.linalg.eigvalsh(hessian)
    return bool(curvatures[-1] > _WORST_CONDITION * curvatures[0])


@dataclass
class _Run:
    solver: str
    basis: Array
    rate: float | None
    iterations: int
    may_whiten: bool
    points: list[Array] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)
    times: list[float] = field(default_factory=list)

    def record(self, point: Array, loss: float) -> None:
        self.points.append(point)
        self.losses.append(loss)
        self.times.append(perf_counter())

    def minimise(self, surface: Surface) -> Outcome:
        """Step in rounds. Each opens with a fresh Hessian, which alone may declare convergence."""
        steps = None
        while True:
            point, done = self.points[-1], len(self.points)
            value = surface.loss(point, True)
            if value.hessian is None or not np.isfinite(value.loss + value.hessian.sum()):
                return "diverged"
            enough = surface.tolerance + _GAIN * value.loss + np.square(_LAST_DIGITS * point) @ value.hessian.diagonal()
            root = inverse_root(value.hessian)
            if _gain(value, root) <= enough:
                return "converged"
            if done > self.iterations:
                return "bouncing" if self.rate and _is_bouncing(self.losses) else "unfinished"
            if self.may_whiten and is_narrow(self.basis.T @ value.hessian @ self.basis):
                self.basis, steps = root, None
            is_fresh = steps is None
            steps = steps or self._steps(surface, point)
            root = inverse_root(self.basis.T @ value.hessian @ self.basis)
            for point, value in islice(steps, min(_ROUND, self.iterations + 1 - done)):
                self.record(point, value.loss)
                if not value.loss <= _DIVERGED * self.losses[0]:
                    return "diverged"
                if _gain(value, root) <= enough:
                    break
            if len(self.points) == done:
                if is_fresh:
                    return "stuck"
                steps = None

    def _steps(self, surface: Surface, origin: Array) -> Iterator[Position]:
        """The rule's points, mapped back from its basis. Their gradients stay in that basis."""
        basis, options = self.basis, {"rate": self.rate} if self.rate else {}
        scaled = surface.rebased(origin, basis)
        for point, value in RULES[self.solver](scaled, scaled.at(np.zeros(basis.shape[1])), **options):
            yield Position(origin + basis @ point, value)


def _gain(value: Evaluation, root: Array) -> float:
    """The loss's fall over a Newton step. Unlike the gradient's length, it ignores the columns' units."""
    return float(np.square(value.gradient @ root).sum() / 2)


def _is_bouncing(losses: list[float]) -> bool:
    recent = np.array(losses[-6:])
    return bool((recent[1:] > recent[:-1] * (1 + 1e-9)).any() or recent[-1] > min(losses) * 1.05)
