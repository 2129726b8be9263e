"""Six ways to step downhill. Each yields its positions, and ends only if it can find no lower one.

When to stop is the driver's business: see `descent`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.likelihood import Evaluation
from linearlab.solvers.newton import Loss, Subspace, bfgs_update

_MOST_TRIALS = 80
_RATE_LASTS = 20
_FIRST_BATCH = 32
_MOST_BATCHES = 64
# A line search ends when the slope has fallen to this share of its first value.
_EXACT, _LOOSE = 0.01, 0.9


class Position(NamedTuple):
    point: Array
    value: Evaluation


@dataclass(frozen=True, eq=False)
class Surface:
    """A mean loss over `rows` rows. `batch` gives the same loss on some of them.

    A search of it may end once no more than `tolerance` is left to gain.
    """

    loss: Loss
    batch: Callable[[Array], Loss]
    rows: int
    tolerance: float = 0.0

    def at(self, point: Array, curvature: bool = False) -> Position:
        return Position(point, self.loss(point, curvature))

    def hessian(self, point: Array) -> Array:
        hessian = self.loss(point, True).hessian
        assert hessian is not None
        return hessian

    def rebased(self, origin: Array, basis: Array) -> "Surface":
        """The same surface in the coordinates z of origin + basis @ z."""
        return replace(
            self,
            loss=Subspace(self.loss, origin, basis),
            batch=lambda index: Subspace(self.batch(index), origin, basis),
        )


def gradient_descent(surface: Surface, here: Position, rate: float | None = None) -> Iterator[Position]:
    """Step against the gradient. With no rate given, take the one that is safe for the present curvature."""
    for steps in count():
        if steps % _RATE_LASTS == 0:
            length = rate or safe_rate(surface, here.point)
        for _ in range(_MOST_TRIALS):
            trial = surface.at(here.point - length * here.value.gradient)
            if rate or _is_no_higher(trial, here):
                break
            length /= 2
        else:
            return
        yield (here := trial)


def stochastic_descent(surface: Surface, here: Position, rate: float | None = None) -> Iterator[Position]:
    """One position for each pass over the shuffled rows. When noise outweighs progress, the batches double in size."""
    shuffler = np.random.default_rng(0)
    batches = min(surface.rows // _FIRST_BATCH, _MOST_BATCHES)
    while batches > 1:
        point, length = here.point, rate or safe_rate(surface, here.point) / 2
        for index in np.array_split(shuffler.permutation(surface.rows), batches):
            point = point - length * surface.batch(index)(point, False).gradient
        trial = surface.at(point)
        if not trial.value.loss < 0.999 * here.value.loss:
            batches //= 2
        if rate or _is_no_higher(trial, here):
            yield (here := trial)
    yield from gradient_descent(surface, here, rate)


def steepest_descent(surface: Surface, here: Position) -> Iterator[Position]:
    """Follow the gradient to the lowest point on its line."""
    length = safe_rate(surface, here.point)
    while found := line_search(surface, here, -here.value.gradient, length, _EXACT):
        here, length = found
        yield here


def conjugate_gradient(surface: Surface, here: Position) -> Iterator[Position]:
    """Mix the last direction into the next by Polak and Ribière's rule, so that no step undoes an earlier one."""
    direction, length = -here.value.gradient, safe_rate(surface, here.point)
    while found := line_search(surface, here, direction, length, _EXACT):
        before = here.value.gradient
        here, length = found
        yield here
        gradient = here.value.gradient
        direction = max(gradient @ (gradient - before) / (before @ before), 0) * direction - gradient


def newton(surface: Surface, here: Position) -> Iterator[Position]:
    """Head for the lowest point of the quadratic that matches the loss here."""
    while True:
        root = inverse_root(surface.hessian(here.point))
        found = line_search(surface, here, -root @ (here.value.gradient @ root), 1.0, _LOOSE)
        if not found:
            return
        yield (here := found[0])


def bfgs(surface: Surface, here: Position) -> Iterator[Position]:
    """Newton's step, with the curvature learned from how the gradient has changed."""
    inverse = np.eye(len(here.point)) * safe_rate(surface, here.point)
    while found := line_search(surface, here, -inverse @ here.value.gradient, 1.0, _LOOSE / 2):
        there = found[0]
        inverse = bfgs_update(inverse, there.point - here.point, there.value.gradient - here.value.gradient)
        yield (here := there)


RULES: dict[str, Callable[..., Iterator[Position]]] = {
    "gd": gradient_descent,
    "sgd": stochastic_descent,
    "steepest": steepest_descent,
    "cg": conjugate_gradient,
    "newton": newton,
    "bfgs": bfgs,
}
NAMES = {
    "gd": "Gradient descent",
    "sgd": "Mini-batch SGD",
    "steepest": "Steepest descent",
    "cg": "Conjugate gradient",
    "newton": "Newton",
    "bfgs": "BFGS",
}
TAKE_A_RATE = ("gd", "sgd")


def safe_rate(surface: Surface, point: Array) -> float:
    """One over the greatest curvature. On a quadratic, twice this rate is the edge of divergence."""
    return 1 / max(float(np.linalg.eigvalsh(surface.hessian(point))[-1]), np.finfo(float).tiny)


def line_search(
    surface: Surface, here: Position, direction: Array, length: float, flatness: float
) -> tuple[Position, float] | None:
    """A point where the slope along the direction has flattened, and how far away it is.

    The search goes by slopes, since near the optimum the differences between losses are lost in rounding.
    """
    first = float(here.value.gradient @ direction)
    if not first < 0:
        return None
    best, low, low_slope, high, high_slope = None, 0.0, first, np.inf, np.inf
    for trials in range(_MOST_TRIALS):
        trial = surface.at(here.point + length * direction)
        slope = float(trial.value.gradient @ direction)
        is_lower = _is_no_higher(trial, here)
        if is_lower and abs(slope) <= -flatness * first:
            return trial, length
        if is_lower and slope < 0:
            best, low, low_slope = (trial, length), length, slope
        else:
            high, high_slope = length, slope
        if high == np.inf:
            length *= min(first / (first - slope), 100) if slope > first else 100
        elif 0 < high_slope < np.inf and trials % 3 < 2:  # The secant can creep, so every third trial bisects.
            length = low + (high - low) * low_slope / (low_slope - high_slope)
        else:
            length = (low + high) / 2 if low else high / 100
    return best


def _is_no_higher(trial: Position, here: Position) -> bool:
    """A step that ends on a downward slope has gone down a convex loss, even where rounding hides it."""
    slope = trial.value.gradient @ (trial.point - here.point)
    is_finite = np.isfinite(trial.value.loss + slope)
    return bool(is_finite and (slope <= 0 or trial.value.loss <= here.value.loss * (1 + 1e-12)))
