"""Least absolute deviations by the Frisch-Newton interior-point method (Portnoy and Koenker, 1997)."""

from dataclasses import replace

import numpy as np

from linearlab.design.block import Block
from linearlab.design.layout import Design
from linearlab.design.rows import Array
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.maximum_likelihood import NotConverged

_MOST_STEPS = 100
_GAP = 1e-11
_DIRECT_ROWS = 20_000


def least_absolute(least_squares: Estimate) -> Estimate:
    design = least_squares.design
    residuals = residuals_of(design, least_squares.beta)
    shift = _on_many_rows(design, residuals) if len(residuals) > _DIRECT_ROWS else None
    if shift is None:
        shift = median_shift(design, residuals, design.rows.weights)
    if shift is None:
        raise NotConverged(least_squares.likelihood)
    beta = least_squares.beta + shift
    total = float(np.abs(residuals_of(design, beta)) @ design.rows.weights)
    return replace(least_squares, beta=beta, deviance=total, pearson=None)


def residuals_of(design: Design, beta: Array) -> Array:
    return design.rows.y - design.each(lambda block: block.predictor(beta))


def _on_many_rows(design: Design, residuals: Array) -> Array | None:
    """Solve on the rows near a sample's fit; those far from it count only through their signs, which are checked."""
    rows, size = design.rows, len(residuals)
    count = int(2 * size ** (2 / 3) * np.sqrt(design.width))
    shift, near = np.zeros(design.width), np.zeros(size, bool)
    for _ in range(3):
        if count > size / 2:
            return None
        sample = np.sort(np.random.default_rng(0).choice(size, count, replace=False))
        shift = median_shift(design.on(rows.take(sample)), residuals[sample], rows.weights[sample], gap=1e-4)
        if shift is None:
            return None
        left = residuals - _times(design, shift)
        near = np.abs(left) <= np.quantile(np.abs(left[sample]), count / size)
        for _ in range(4):
            far_pull = _sums(design, rows.weights * np.sign(left) * ~near)
            index = np.flatnonzero(near)
            extra = median_shift(design.on(rows.take(index)), left[index], rows.weights[index], pull=far_pull)
            if extra is None:
                break
            crossed = ~near & (np.sign(left - _times(design, extra)) != np.sign(left))
            if not crossed.any():
                return shift + extra
            near |= crossed
        count *= 2
    return None


def median_shift(
    design: Design, residuals: Array, weights: Array, pull: Array | float = 0.0, gap: float = _GAP
) -> Array | None:
    """The b that minimises sum(w |r - Xb|) - pull'b, through the dual: the signs d in [-1, 1] with X'Wd = -pull."""
    target = weights * residuals
    scale = np.abs(target).mean()
    beta = np.zeros(design.width)
    if not scale:
        return beta
    target, signs = target / scale, np.zeros(len(target))
    over, under = np.maximum(target, 0) + 0.1, np.maximum(-target, 0) + 0.1
    for _ in range(_MOST_STEPS):
        head, foot = 1 - signs, 1 + signs
        slack = over @ head + under @ foot
        imbalance = _sums(design, weights * signs) + pull
        if slack < gap * len(target) and np.abs(imbalance @ beta) < 1e3 * gap * len(target):
            return beta * scale
        if not slack < 1e9 * len(target):
            return None
        stiffness = 1 / (over / head + under / foot)
        root = inverse_root(_gram(design, stiffness * weights**2))
        over_goal, under_goal = np.zeros(1), np.zeros(1)
        for is_corrector in (False, True):
            drive = over - under - over_goal / head + under_goal / foot
            d_beta = root @ ((_sums(design, weights * stiffness * drive) + imbalance) @ root)
            d_signs = stiffness * (drive - weights * _times(design, d_beta))
            d_over = (over_goal + over * d_signs) / head - over
            d_under = (under_goal - under * d_signs) / foot - under
            dual = _longest(np.max(d_signs / head), np.max(-d_signs / foot))
            primal = _longest(np.max(-d_over / over), np.max(-d_under / under))
            if not is_corrector:
                moved = dual * d_signs
                reached = (over + primal * d_over) @ (head - moved) + (under + primal * d_under) @ (foot + moved)
                goal = (reached / slack) ** 3 * slack / (2 * len(target))
                over_goal, under_goal = goal + d_over * d_signs, goal - d_under * d_signs
        signs = np.clip(signs + dual * d_signs, -1 + 1e-15, 1 - 1e-15)
        beta, over, under = beta + primal * d_beta, over + primal * d_over, under + primal * d_under
    return None


def _longest(*rates: float) -> float:
    """The longest step, up to 1, that stays just inside the bounds."""
    return 0.9995 / max(*rates, 0.9995)


def _times(design: Design, beta: Array) -> Array:
    return design.each(lambda block: block.times(beta))


def _sums(design: Design, vector: Array) -> Array:
    return design.total_with(Block.sums, vector)


def _gram(design: Design, weights: Array) -> Array:
    return design.total_with(Block.gram, weights)
