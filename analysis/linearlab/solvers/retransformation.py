"""From a fit to log(y) back to the mean of y."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, weighted
from linearlab.solvers.conditioning import reach_of
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Glm
from linearlab.solvers.maximum_likelihood import maximum_likelihood
from linearlab.solvers.start import EXACT, Start

_CHANCE = 0.05
_NO_SCATTER = 1e-12


def smearing(logged: Estimate) -> float:
    """Duan's factor, which makes exp() of a fitted logarithm a mean if the scatter is even."""
    total, count = logged.design.total(partial(_exponentiated_residuals, logged.beta))
    return total / count


def is_uneven(logged: Estimate) -> bool:
    """Koenker's form of the Breusch-Pagan test: n times the R² of the squared residuals on the predictors."""
    root, df = logged.root, len(logged.beta) - 1
    assert root is not None
    sums, (n, weight, squares, fourths) = logged.design.total(partial(_squared_residuals, logged.beta))
    explained, whole = np.sum(np.square(sums @ root)) - squares**2 / weight, fourths - squares**2 / weight
    return df > 0 and squares > _NO_SCATTER * weight and whole > 0 and bool(chdtrc(df, n * explained / whole) < _CHANCE)


def mean_estimate(logged: Estimate, poisson: Glm) -> Estimate:
    """The same columns fitted to y itself by Poisson quasi-likelihood, whose means add up within every level."""
    likelihood, design = replace(poisson, reads_logarithm=True, can_separate=False), logged.design
    return maximum_likelihood(Start(logged.columns, logged.beta, reach_of(design), EXACT), likelihood)


def _exponentiated_residuals(beta: Array, block: Block) -> tuple[float, float]:
    counts = block.rows.counts
    return float(np.exp((block.rows.y - block.predictor(beta)) * (counts > 0)) @ counts), float(counts.sum())


def _squared_residuals(beta: Array, block: Block) -> tuple[Array, Array]:
    rows = block.rows
    squares = np.square(rows.y - block.predictor(beta))
    terms = weighted(squares, rows.weights)
    return block.sums(terms), np.array([rows.counts.sum(), rows.weights.sum(), terms.sum(), terms @ squares])
