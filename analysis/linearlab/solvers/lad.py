"""Least absolute deviations by the Frisch-Newton interior-point method (Portnoy and Koenker, 1997)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.maximum_likelihood import NotConverged

_MOST_STEPS = 100
_GAP = 1e-11
_DIRECT_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class _Blocks:
    """A design as the algebra that the method needs."""

    design: Design

    def times(self, beta: Array) -> Array:
        return self.design.each(lambda block: block.times(beta))

    def sums(self, vector: Array) -> Array:
        return self.design.total_with(Block.sums, vector)

    def inverse_gram(self, weights: Array) -> Array:
        root = inverse_root(self.design.total_with(Block.gram, weights))
        return root @ root.T


@dataclass(frozen=True, eq=False)
class Stacked:
    """The same algebra for many small problems at once, one on each row of the arguments."""

    matrix: Array

    def times(self, beta: Array) -> Array:
        return beta @ self.matrix.T

    def sums(self, vector: Array) -> Array:
        return vector @ self.matrix

    def inverse_gram(self, weights: Array) -> Array:
        return np.linalg.inv((self.matrix.T * weights[:, None]) @ self.matrix)


def least_absolute(least_squares: Estimate) -> Estimate:
    design = least_squares.design
    residuals = residuals_of(design, least_squares.beta)
    shift = _on_many_rows(design, residuals) if len(residuals) > _DIRECT_ROWS else None
    if shift is None:
        shift = median_shift(_Blocks(design), residuals, design.rows.weights)
    if np.isnan(shift).any():
        raise NotConverged(least_squares.likelihood)
    beta = least_squares.beta + shift
    total = float(np.abs(residuals_of(design, beta)) @ design.rows.weights)
    return replace(least_squares, beta=beta, deviance=total, pearson=None)


def residuals_of(design: Design, beta: Array) -> Array:
    return design.rows.y - design.each(lambda block: block.predictor(beta))


def _on_many_rows(design: Design, residuals: Array) -> Array | None:
    """Solve on the rows near a sample's fit; those far from it count only through their signs, which are checked."""
    rows, whole = design.rows, _Blocks(design)

    def solved_on(index: Array, target: Array, **options: Any) -> Array:
        return median_shift(_Blocks(design.on(rows.take(index))), target[index], rows.weights[index], **options)

    count = int(2 * rows.size ** (2 / 3) * np.sqrt(design.width))
    while count < rows.size / 2:
        sample = np.sort(np.random.default_rng(0).choice(rows.size, count, replace=False))
        shift = solved_on(sample, residuals, gap=1e-4)
        left = residuals - whole.times(shift)
        near = np.abs(left) <= np.quantile(np.abs(left[sample]), count / rows.size)
        while 0 < near.sum() < 2 * count:
            extra = solved_on(np.flatnonzero(near), left, pull=whole.sums(rows.weights * np.sign(left) * ~near))
            crossed = ~near & (np.sign(left - whole.times(extra)) != np.sign(left))
            if not crossed.any() and not np.isnan(extra).any():
                return shift + extra
            near |= crossed
        count *= 2
    return None


def median_shift(
    x: _Blocks | Stacked, residuals: Array, weights: Array, pull: Array | float = 0.0, gap: float = _GAP
) -> Array:
    """The b that minimises sum(w |r - Xb|) - pull'b, or NaN if there is none.

    It is found with its dual, the signs d in [-1, 1] for which X'Wd = -pull. `over` and `under` split the residuals.
    """
    target = weights * residuals
    scale, size = np.abs(target).mean() or 1.0, target.shape[-1]
    target, signs = target / scale, np.zeros(target.shape)
    beta, over, under = x.sums(signs), np.maximum(target, 0) + 0.1, np.maximum(-target, 0) + 0.1
    for _ in range(_MOST_STEPS):
        head, foot = 1 - signs, 1 + signs
        slack, imbalance = _dot(over, head) + _dot(under, foot), x.sums(weights * signs) + pull
        done = (slack < gap * size) & (np.abs(_dot(imbalance, beta)) < 1e3 * gap * size)
        if done.all() or not slack.max() < 1e9 * size:
            break
        stiffness = 1 / (over / head + under / foot)
        inverse = x.inverse_gram(stiffness * weights**2)
        over_goal = under_goal = np.zeros(1)
        for is_corrector in (False, True):  # Mehrotra's predictor and corrector.
            drive = over - under - over_goal / head + under_goal / foot
            d_beta = np.matvec(inverse, x.sums(weights * stiffness * drive) + imbalance)
            d_signs = stiffness * (drive - weights * x.times(d_beta))
            d_over = (over_goal + over * d_signs) / head - over
            d_under = (under_goal - under * d_signs) / foot - under
            moved = _longest(d_signs / head, -d_signs / foot) * ~done * d_signs
            step = _longest(-d_over / over, -d_under / under) * ~done
            if not is_corrector:
                reached = _dot(over + step * d_over, head - moved) + _dot(under + step * d_under, foot + moved)
                goal = (reached / slack) ** 3 * slack / (2 * size)
                over_goal, under_goal = goal + d_over * d_signs, goal - d_under * d_signs
        signs = np.clip(signs + moved, -1 + 1e-15, 1 - 1e-15)
        beta, over, under = beta + step * d_beta, over + step * d_over, under + step * d_under
    return np.where(done, beta * scale, np.nan)


def _dot(a: Array, b: Array) -> Array:
    return np.vecdot(a, b)[..., None]


def _longest(a: Array, b: Array) -> Array:
    """The longest step, up to 1, that stays just inside bounds which are used up at these rates."""
    return 0.9995 / np.maximum(a, b).max(axis=-1, keepdims=True, initial=0.9995)
