"""Newton's method with step halving. Near the optimum, cheap BFGS updates stand in for fresh Hessians."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.likelihood import Evaluation

Loss = Callable[[Array, bool], Evaluation]

_MOST_STEPS = 200
_MOST_HALVINGS = 30
FAR = 0.3
_SHORT = 0.01
_PRECISION = 1e-9  # Of the largest coefficient: a shorter step can be rounding error.
_LONGEST_STEP = 5.0


@dataclass(frozen=True)
class Effort:
    """How closely to converge, as the largest change to the linear predictor from any one coefficient.

    `fresh_steps` is how many steps get their own Hessian however short they are; with `exact_end` the last has one.
    """

    tolerance: float = 1e-8
    fresh_steps: int = 8
    exact_end: bool = True


@dataclass(frozen=True, eq=False)
class Iterate:
    """A point, and the Newton step from it. `size` is that step's length, as `Effort` measures it."""

    point: Array
    value: Evaluation
    inverse: Array
    step: Array
    size: float
    converged: bool

    @property
    def beta(self) -> Array:
        return self.point + self.step

    @property
    def gain(self) -> float:
        """How far the loss should fall over the step."""
        return -float(self.value.gradient @ self.step) / 2


def iterates(
    loss: Loss,
    start: Array,
    reach: Array,
    effort: Effort,
    inverse: Array | None = None,
    value: Evaluation | None = None,
) -> Iterator[Iterate]:
    """Step until converged or stuck. A guess at the `inverse` Hessian, or the start's `value`, saves computing it."""
    point, value = start, value or loss(start, inverse is None)
    if not _is_finite(value):
        return
    previous_size = np.inf
    for count in range(_MOST_STEPS):
        is_fresh = value.hessian is not None
        if value.hessian is not None:
            root = inverse_root(value.hessian)
            inverse = root @ root.T
        assert inverse is not None
        step = -inverse @ value.gradient
        size = float(np.abs(step * reach).max())
        largest = np.abs(point * reach).max()
        tolerance = max(effort.tolerance, _PRECISION * largest)
        converged = size <= tolerance and (is_fresh or not effort.exact_end)
        yield Iterate(point, value, inverse, step, size, converged)
        if converged:
            return

        next_size = size * min(size / previous_size, 1.0) if count else size
        ending = effort.exact_end and next_size <= tolerance
        refresh = ending or size > FAR or count < effort.fresh_steps or count % 20 == 19
        step = step * min(1.0, max(_LONGEST_STEP, largest) / max(size, 1e-300))
        for halvings in range(_MOST_HALVINGS):
            trial = loss(point + step, refresh and not halvings)
            # Over a short step the fall in the loss can drown in rounding, but the slopes at both ends still show it.
            is_downhill = size < _SHORT and (trial.gradient + value.gradient) @ step <= 0
            if _is_finite(trial) and (is_downhill or trial.loss <= value.loss + 1e-11 * abs(value.loss) + 1e-13):
                break
            step = step / 2
        else:
            return
        if refresh and halvings and size > FAR:
            trial = loss(point + step, True)
        inverse = bfgs_update(inverse, step, trial.gradient - value.gradient) if trial.hessian is None else inverse
        point, value, previous_size = point + step, trial, size


def minimise(loss: Loss, start: Array, reach: Array, effort: Effort, value: Evaluation | None = None) -> Iterate | None:
    """The last iterate, converged or not; None if the start is not valid."""
    last = None
    for last in iterates(loss, start, reach, effort, value=value):  # noqa: B007
        pass
    return last


def bfgs_update(inverse: Array, step: Array, change: Array) -> Array:
    """The inverse Hessian, corrected by the change in the gradient over a step."""
    curvature = step @ change
    if not curvature > 0:
        return inverse
    mapped = inverse @ change / curvature
    half = np.outer((1 + change @ mapped) / (2 * curvature) * step - mapped, step)
    return inverse + half + half.T


def _is_finite(value: Evaluation) -> bool:
    curvature = 0 if value.hessian is None else value.hessian.trace()
    return bool(np.isfinite(value.gradient).all() and np.isfinite([value.loss, curvature]).all())


@dataclass(frozen=True, eq=False)
class Subspace:
    """A loss over the points origin + basis @ z."""

    loss: Loss
    origin: Array
    basis: Array

    def point(self, z: Array) -> Array:
        return self.origin + self.basis @ z

    def __call__(self, z: Array, curvature: bool) -> Evaluation:
        value = self.loss(self.point(z), curvature)
        hessian = None if value.hessian is None else self.basis.T @ value.hessian @ self.basis
        return value._replace(gradient=value.gradient @ self.basis, hessian=hessian)


@dataclass(frozen=True, eq=False)
class Ridge:
    """A loss plus half the sum of `strength` times the squared coefficients."""

    loss: Loss
    strength: Array

    def __call__(self, beta: Array, curvature: bool) -> Evaluation:
        return self.added_to(self.loss(beta, curvature), beta)

    def added_to(self, value: Evaluation, beta: Array) -> Evaluation:
        pull = self.strength * beta
        hessian = None if value.hessian is None else value.hessian + np.diag(self.strength)
        return Evaluation(value.loss + pull @ beta / 2, value.gradient + pull, hessian, value.pearson)
