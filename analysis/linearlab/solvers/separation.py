"""Proves that the likelihood has no maximum: a direction that widens some margins and narrows none."""

from functools import partial

import numpy as np

from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, spread
from linearlab.solvers.algebra import dependencies
from linearlab.solvers.likelihood import NO_MARGIN, Likelihood, Objective, excluded_margins

_SINGULAR = 1e-11
_MOVING = 0.05
_SATURATED = 2.5  # Low enough for the cloglog, whose probability is within 1e-5 of one here.
_MOST_CONSTRAINTS = 100_000
_MOST_IN_CONE = 20_000
_OUT_OF_REACH = 40.0  # exp(-40) is below the precision of a probability.


def separating_direction(objective: Objective, beta: Array, step: Array, reach: Array, thorough: bool) -> Array | None:
    """A proof of separation, if the way that Newton's method drifts leads to one.

    The margins that stand still leave few directions open. The drift is tried along those, and, when `thorough`,
    a linear programme searches them all.
    """
    design, likelihood, limits = objective.design, objective.likelihood, objective.limits
    settled = design.total(partial(_settled_span, likelihood, limits, beta, step))
    free, open_directions = dependencies(settled, _SINGULAR)
    if not len(free):
        return None
    for guess in (step, beta):
        if (direction := _verified(objective, guess[free] @ open_directions, reach)) is not None:
            return direction
    if not thorough:
        return None
    open_directions = open_directions / np.abs(open_directions * reach).max(axis=1, keepdims=True)
    return _verified(objective, _widest_direction(objective, open_directions), reach)


def _live(likelihood: Likelihood, limits: tuple[Array, ...], block: Block, direction: Array) -> Array:
    """The growth of the margins that earlier limits have not already made infinite."""
    margins, excluded = likelihood.margins(block, direction), excluded_margins(likelihood, limits, block)
    return margins if excluded is None else margins * ~excluded


def _settled_span(likelihood: Likelihood, limits: tuple[Array, ...], beta: Array, step: Array, block: Block) -> Array:
    settled = (likelihood.margins(block, step) < _MOVING) & (likelihood.margins(block, beta) < _SATURATED)
    excluded = excluded_margins(likelihood, limits, block)
    return likelihood.span(block, settled if excluded is None else settled & ~excluded)


def _verified(objective: Objective, direction: Array, reach: Array) -> Array | None:
    if not (length := np.abs(direction * reach).max()):
        return None
    direction = direction / length
    narrowed, widened = objective.design.total(partial(_moved, objective.likelihood, objective.limits, direction))
    return direction if widened and not narrowed else None


def _moved(likelihood: Likelihood, limits: tuple[Array, ...], direction: Array, block: Block) -> tuple[int, int]:
    margins = _live(likelihood, limits, block, direction)
    return int(np.sum(margins < -NO_MARGIN / 100)), int(np.sum(margins > NO_MARGIN))


def _widest_direction(objective: Objective, directions: Array) -> Array:
    from scipy.optimize import linprog  # Slow to import, and seldom needed.

    found = objective.design.total(partial(_constraints, objective.likelihood, objective.limits, directions))
    growth = np.unique(np.vstack(found), axis=0)
    if not 0 < len(growth) <= _MOST_CONSTRAINTS:
        return np.zeros(directions.shape[1])
    result = linprog(-growth.sum(axis=0), A_ub=-growth, b_ub=np.zeros(len(growth)), bounds=(-1, 1))
    return result.x @ directions if result.success else np.zeros(directions.shape[1])


def _constraints(likelihood: Likelihood, limits: tuple[Array, ...], directions: Array, block: Block) -> list[Array]:
    growth = np.column_stack([_live(likelihood, limits, block, direction).ravel() for direction in directions])
    return [np.unique(growth[np.abs(growth).max(axis=1) > NO_MARGIN / 100], axis=0)]


def cone_of(objective: Objective, directions: Array) -> Array:
    """The mixtures z of the free directions that narrow no margin are those with cone @ z >= 0.

    Of very many rows only some count, which can leave a sign open but never settles one wrongly.
    """
    growth = np.vstack(objective.design.total(partial(_constraints, objective.likelihood, (), directions)))
    growth = np.unique(np.round(growth / np.abs(growth).max(axis=1, keepdims=True), 9), axis=0)
    return growth[spread(len(growth), _MOST_IN_CONE)]


def signs_within(cone: Array, moves: Array) -> Array:
    """For each row of `moves`, the sign that it has throughout the cone, or NaN if it takes both (Farkas' lemma)."""
    from scipy.optimize import nnls

    def sign(move: Array) -> float:
        return next((sign for sign in (1, -1) if nnls(cone.T, sign * move)[1] < 1e-6), np.nan)

    return np.array([sign(move / np.linalg.norm(move)) for move in moves])


def undetermined(objective: Objective) -> tuple[Array, Array]:
    """The coefficients that the finite margins leave free, and the direction that goes with each."""
    return dependencies(
        objective.design.total(partial(_finite_span, objective.likelihood, objective.limits)), _SINGULAR
    )


def _finite_span(likelihood: Likelihood, limits: tuple[Array, ...], block: Block) -> Array:
    excluded = excluded_margins(likelihood, limits, block)
    assert excluded is not None
    return likelihood.span(block, ~excluded)


def pushed_to_limits(objective: Objective, beta: Array) -> Array:
    """Finite coefficients that predict as the infinite ones do, to the precision of a float."""
    for count in reversed(range(len(objective.limits))):
        earlier, direction = objective.limits[:count], objective.limits[count]
        distances = objective.design.total(partial(_distance, objective.likelihood, earlier, direction, beta))
        beta = beta + max(distances) * direction
    return beta


def _distance(
    likelihood: Likelihood, limits: tuple[Array, ...], direction: Array, beta: Array, block: Block
) -> list[float]:
    growth = _live(likelihood, limits, block, direction)
    growing = growth > NO_MARGIN
    shortfall = _OUT_OF_REACH + np.abs(0.0 if block.rows.offset is None else block.rows.offset)
    return [float(np.max((shortfall - likelihood.margins(block, beta))[growing] / growth[growing], initial=1.0))]
