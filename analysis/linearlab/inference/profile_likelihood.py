"""Profile intervals and penalised likelihood-ratio tests for Firth's estimates."""

from functools import partial

import numpy as np
from scipy.special import ndtri

from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, weighted
from linearlab.kernel.threads import sum_over
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.firth import FEW_ROWS, condensed
from linearlab.solvers.likelihood import Glm
from linearlab.solvers.newton import Effort, Loss, Subspace, minimise

# Below this kurtosis the cubic expansion of the profile is good to about 0.002 standard errors.
_NEARLY_NORMAL = 0.005
_EFFORT = Effort(tolerance=1e-3, fresh_steps=0, exact_end=False)


def profiled(estimate: Estimate, contrasts: Array, confidence: float) -> Array:
    """For each row of `contrasts`: the signed root of the likelihood ratio at zero, and the interval's two ends."""
    root, beta, critical = estimate.root, estimate.beta, ndtri((1 + confidence) / 2)
    assert root is not None
    values, whitened = contrasts @ beta, contrasts @ root
    errors = np.linalg.norm(whitened, axis=1)
    whitened /= errors[:, None]
    directions = whitened @ root.T  # A unit step moves the contrast by one standard error, and the rest with it.

    skew, kurtosis = np.zeros(len(values)), np.full(len(values), np.inf)
    if estimate.design.source.size > FEW_ROWS:
        skew, kurtosis = estimate.design.total(partial(_cumulants, estimate.objective.glm, beta, directions))
    wald, bend = values / errors, -skew * critical**2 / 6
    results = np.column_stack([wald * np.exp(np.clip(-skew * wald / 6, -0.5, 0.5)), bend - critical, bend + critical])
    if hard := np.flatnonzero(kurtosis > _NEARLY_NORMAL).tolist():
        loss = condensed(estimate.objective, beta, directions[hard])
        results[hard] = sum_over(lambda j: [_Profile(loss, beta, root, whitened[[j]]).summary(wald[j], critical)], hard)
    results[:, 1:] = values[:, None] + results[:, 1:] * errors[:, None]
    return results


def likelihood_ratio(estimate: Estimate, contrasts: Array) -> float:
    """The penalised likelihood-ratio statistic for all of `contrasts` being zero."""
    root, beta = estimate.root, estimate.beta
    assert root is not None
    axes, sizes = np.linalg.qr((contrasts @ root).T)
    loss = condensed(estimate.objective, beta, axes.T @ root.T)
    return 2 * _Profile(loss, beta, root, axes.T).rise(-np.linalg.solve(sizes.T, contrasts @ beta))[0]


def _cumulants(likelihood: Glm, beta: Array, directions: Array, block: Block) -> tuple[Array, Array]:
    row, moves = likelihood.pointwise(block, beta), block.times(directions)
    information, powers = weighted(row.information, block.rows.weights), np.square(moves)
    skew = np.dot(np.multiply(powers, moves, out=powers), information * (1 - 2 * row.mean))
    return skew, np.dot(np.multiply(powers, moves, out=powers), information)


class _Profile:
    """The least loss at given distances, in standard errors, along some orthonormal whitened axes."""

    def __init__(self, loss: Loss, beta: Array, root: Array, axes: Array) -> None:
        self.loss, self.beta, self.along = loss, beta, axes @ root.T
        self.across = root @ np.linalg.qr(axes.T, mode="complete").Q[:, len(axes) :]
        self.least = loss(beta, False).loss
        self.others = np.zeros(self.across.shape[1])

    def rise(self, distances: Array) -> tuple[float, Array]:
        """How far the least loss rises, and the point at which it does. Each call starts from the last."""
        section = Subspace(self.loss, self.beta + distances @ self.along, self.across)
        if not len(self.others):
            return max(section(self.others, False).loss - self.least, 0.0), section.origin
        found = minimise(section, self.others, np.full(len(self.others), 0.25), _EFFORT)
        if found is None or not found.converged:
            return np.nan, section.origin
        self.others = found.beta
        return max(found.value.loss - found.gain - self.least, 0.0), section.point(found.beta)

    def summary(self, wald: float, critical: float) -> list[float]:
        ends = [self._end(side * critical) for side in (-1, 1)]
        self.others = self.others * 0
        return [np.sign(wald) * np.sqrt(2 * self.rise(np.array([-wald]))[0]), *ends]

    def _end(self, critical: float) -> float:
        """Where the signed root of the likelihood ratio reaches `critical`, by the secant method."""
        self.others = self.others * 0
        last, last_root, distance = 0.0, 0.0, critical
        for _ in range(40):
            root = np.sign(critical) * np.sqrt(2 * self.rise(np.array([distance]))[0])
            slope = (root - last_root) / (distance - last)
            step = (critical - root) / slope if slope > 0 else np.sign(critical - root) * abs(distance) / 2
            if not abs(step) > 3e-4 * abs(distance):
                return distance + step
            last, last_root = distance, root
            distance *= np.clip(1 + step / distance, 0.4, 2.5)
        return np.nan
