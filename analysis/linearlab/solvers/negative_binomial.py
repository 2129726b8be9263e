"""The negative binomial: the coefficients and the shape theta, fitted in turn."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma

from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Glm
from linearlab.solvers.maximum_likelihood import NotConverged, maximum_likelihood
from linearlab.solvers.start import Start

_MOST_ROUNDS = 100
_LARGEST_THETA = 1e6


def negative_binomial(start: Start, family: Callable[[float], Glm]) -> Estimate:
    """Counts with no more spread than a Poisson's get the Poisson fit, and an infinite theta."""
    rough = replace(start.effort, tolerance=1e-3, exact_end=False)
    estimate = maximum_likelihood(replace(start, effort=rough), family(start.theta))
    theta = start.theta if np.isfinite(start.theta) else moment_theta(estimate)
    largest = _LARGEST_THETA * max(1.0, estimate.design.source.preview.y.mean())
    for _ in range(_MOST_ROUNDS):
        if theta > largest:
            return replace(maximum_likelihood(_resumed(start, estimate), family(np.inf)), theta=np.inf)
        slope, curvature = estimate.design.total(partial(_theta_derivatives, family(theta), estimate.beta, theta))
        step = float(np.clip(-slope / curvature if curvature < 0 else np.sign(slope), -1.5, 1.5))
        theta *= np.exp(step)
        if abs(step) < 0.5:
            is_last = abs(step) < 30 * start.effort.tolerance
            effort = start.effort if is_last else replace(rough, tolerance=max(abs(step) / 300, start.effort.tolerance))
            estimate = maximum_likelihood(replace(_resumed(start, estimate), effort=effort), family(theta))
            if is_last:
                return replace(estimate, theta=theta)
    raise NotConverged(estimate.likelihood)


def moment_theta(poisson: Estimate) -> float:
    """Theta from the spread of a Poisson fit's residuals."""
    excess, squares = poisson.design.total(partial(_moments, poisson.objective.glm, poisson.beta))
    return squares / excess if excess > 0 else np.inf


def _resumed(start: Start, estimate: Estimate) -> Start:
    return start.moved(start.beta if estimate.separation else estimate.beta)


def _moments(poisson: Glm, beta: Array, block: Block) -> tuple[float, float]:
    y, weights, mean = block.rows.y, block.rows.weights, poisson.pointwise(block, beta).mean
    return np.sum(weights * ((y - mean) ** 2 - y)), np.sum(weights * mean**2)


def _theta_derivatives(likelihood: Glm, beta: Array, theta: float, block: Block) -> tuple[float, float]:
    """The slope and curvature of the log-likelihood in log(theta)."""
    y, weights, mean = block.rows.y, block.rows.weights, likelihood.pointwise(block, beta).mean
    which, counts = pd.factorize(y)  # The gamma functions are slow, and counts repeat.
    tallies = np.bincount(which, weights, len(counts))
    spread = theta + mean
    first = tallies @ (digamma(theta + counts) - digamma(theta))
    first += np.sum(weights * ((mean - y) / spread - np.log1p(mean / theta)))
    second = tallies @ (polygamma(1, theta + counts) - polygamma(1, theta))
    second += np.sum(weights * (mean / (theta * spread) + (y - mean) / spread**2))
    return theta * first, theta * first + theta**2 * second
