"""Firth's logistic regression: the likelihood times Jeffreys' prior, which keeps every estimate finite.

On large data only a few rows, such as those of a rare level, make the loss other than quadratic near its minimum.
`Condensed` keeps those rows and stands a quadratic in for the rest, so that iterating and profiling need no passes.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows, weighted
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.estimate import Estimate, Separation
from linearlab.solvers.likelihood import Evaluation, Glm, Objective
from linearlab.solvers.maximum_likelihood import NotConverged
from linearlab.solvers.newton import Effort, Iterate, minimise
from linearlab.solvers.start import Start

FEW_ROWS = 3_000
_UNSTEADY = 0.1  # A row is kept if the variance of its log-odds is above this.
_MOST_ROUNDS = 50
_EXTREME_ROWS = 3
_PUSHES = (3, 8)  # In standard errors.


@dataclass(frozen=True, eq=False)
class Condensed:
    """The penalised loss of some rows, plus `gradient` and `information` at `anchor` for all the others."""

    objective: Objective
    anchor: Array
    gradient: Array
    information: Array

    def __call__(self, beta: Array, curvature: bool) -> Evaluation:
        """The information stands in for the Hessian; BFGS makes up the difference."""
        value, shift = self.objective(beta, True), beta - self.anchor
        assert value.hessian is not None
        information, pull = value.hessian + self.information, self.information @ shift
        root = inverse_root(information)
        loss = value.loss + (self.gradient + pull / 2) @ shift + np.log(root.diagonal()).sum()
        prior = self.objective.design.total(partial(_prior_slope, self.objective.glm, beta, root @ root.T))
        return Evaluation(loss, value.gradient + self.gradient + pull - prior, information if curvature else None)


def firth(start: Start, likelihood: Glm, separation: Separation | None) -> Estimate:
    objective, beta, value = Objective(start.columns.design, likelihood), start.beta, start.value
    effort = Effort(start.effort.tolerance / 10, fresh_steps=2)
    for count in range(_MOST_ROUNDS):
        loss = condensed(objective, beta, value=value)
        solved = minimise(loss, beta, start.reach, effort)
        if solved is None or not solved.converged:
            break
        if not count:
            solved = _highest_nearby(loss, solved, start.reach, effort)
        moved, beta = np.abs((solved.beta - beta) * start.reach).max(), solved.beta
        value = objective(beta, True)
        if moved < 1e-4 or objective.design.source.size <= FEW_ROWS:  # What is left is of the order of its square.
            assert value.hessian is not None
            root = inverse_root(value.hessian)
            return Estimate(
                start.columns, likelihood, beta, 2 * value.loss, root, value.pearson, None, separation, True
            )
    raise NotConverged(likelihood)


def _highest_nearby(loss: Condensed, first: Iterate, reach: Array, effort: Effort) -> Iterate:
    """The prior gains wherever an extreme row is held uncertain, so each such row can make a local maximum.

    The search starts again beyond the rows of highest leverage, with each in turn pushed towards its own outcome.
    """
    objective, best = loss.objective, first
    design, information = objective.design, loss(first.beta, True).hessian
    if not (design.layout.encoding.numbers and design.source.size):
        return first
    assert information is not None
    inverse = (root := inverse_root(information)) @ root.T
    variances = design.each(lambda block: block.quadratic(inverse))
    leverages = variances * design.each(lambda block: objective.glm.pointwise(block, first.beta).information)
    for row in np.argsort(-leverages * (design.rows.weights > 0))[:_EXTREME_ROWS]:
        one = design.layout.block(design.rows.take(np.array([row])))
        step = np.sign(one.rows.y[0] - 0.5) * inverse @ one.matrix()[0] / np.sqrt(variances[row] or 1.0)
        for distance in _PUSHES:
            found = minimise(loss, first.beta + distance * step, reach, effort)
            if found and found.converged and found.value.loss < best.value.loss - 1e-6:
                best = found
    return best


def condensed(
    objective: Objective, beta: Array, directions: Array | None = None, value: Evaluation | None = None
) -> Condensed:
    """Keep the rows that are unsteady, or that a unit step along one of `directions` would move.

    `value` is the objective's at `beta`, with its Hessian, if that is known.
    """
    design, width = objective.design, len(beta)
    if design.source.size <= FEW_ROWS:
        everything = replace(objective, design=design.on(design.source.sample(FEW_ROWS)))
        return Condensed(everything, beta, np.zeros(width), np.zeros((width, width)))
    value = value or objective(beta, True)
    assert value.hessian is not None
    root = inverse_root(value.hessian)
    prior, kept = design.total(partial(_split, objective.glm, beta, root @ root.T, directions))
    few = Objective(Design(Rows.joined(kept), design.layout), objective.likelihood)
    own = few(beta, True)
    return Condensed(few, beta, value.gradient - own.gradient - prior, value.hessian - own.hessian)


def _prior_terms(likelihood: Glm, beta: Array, variances: Array, block: Block) -> Array:
    row = likelihood.pointwise(block, beta)
    return weighted(row.information, block.rows.weights) * variances * (0.5 - row.mean)


def _prior_slope(likelihood: Glm, beta: Array, inverse: Array, block: Block) -> Array:
    return block.sums(_prior_terms(likelihood, beta, block.quadratic(inverse), block))


def _split(
    likelihood: Glm, beta: Array, inverse: Array, directions: Array | None, block: Block
) -> tuple[Array, list[Rows]]:
    """The prior's slope from the steady rows, and the other rows themselves."""
    variances = block.quadratic(inverse)
    keep = variances > _UNSTEADY
    if directions is not None and len(directions):
        keep |= np.abs(block.times(directions)).max(axis=0) > 0.03
    keep &= block.rows.weights > 0
    return block.sums(_prior_terms(likelihood, beta, variances, block) * ~keep), [block.rows.take(np.flatnonzero(keep))]
