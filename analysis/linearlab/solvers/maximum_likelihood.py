"""Maximum likelihood by Newton's method, watching for estimates that run off to infinity."""

import numpy as np

from linearlab.findings import InputError
from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.estimate import Estimate, Separation
from linearlab.solvers.likelihood import Likelihood, Objective
from linearlab.solvers.newton import Iterate, Loss, Subspace, iterates
from linearlab.solvers.separation import pushed_to_limits, separating_direction, undetermined
from linearlab.solvers.start import Start

_MOST_LIMITS = 30
_DRIFT = 0.2
_NO_INFORMATION = 1e9
_DRIFTS_BEFORE_SEARCH = 16


class NotConverged(InputError):
    def __init__(self, likelihood: Likelihood) -> None:
        super().__init__(
            "The best fit with this link lies on the boundary, where some rows would have an impossible mean, so its "
            "estimates are not valid. Use the family's default link; for risk ratios, Poisson with robust errors."
            if likelihood.is_bounded
            else "The fit did not converge, so there is no result. Look for extreme values and nearly empty levels, "
            "or use fewer terms, another family or ridge."
        )


def maximum_likelihood(start: Start, likelihood: Likelihood, finish_separated: bool = True) -> Estimate:
    """The estimates; under separation, the limit that they approach.

    Without `finish_separated`, the search stops at the first proof and returns the start with that proof.
    """
    objective = Objective(start.columns.design, likelihood)
    basis, free, beta = None, np.empty((0, len(start.beta))), start.beta
    for _ in range(_MOST_LIMITS):
        if basis is not None and not basis.shape[1]:
            return _at_limit(start, objective, np.zeros_like(beta), 0.0, 0.0, basis, free)
        last, direction = _climb(objective, start if basis is None else start.moved(beta), basis)
        if direction is None:
            break
        objective = objective.beyond(direction)
        dropped, free = undetermined(objective)
        if not finish_separated:
            separation = Separation(objective.limits, free, start.reach)
            return Estimate(start.columns, likelihood, start.beta, np.nan, separation=separation)
        beta = last.point if basis is None else basis @ last.point
        beta, basis = beta - beta[dropped] @ free, np.delete(np.eye(len(beta)), dropped, axis=1)
    if not last.converged:
        raise NotConverged(likelihood)
    root = None if last.value.hessian is None else inverse_root(last.value.hessian)
    deviance, pearson = 2 * max(last.value.loss - last.gain, 0.0), last.value.pearson
    if basis is None:
        return Estimate(start.columns, likelihood, last.beta, deviance, root, pearson)
    return _at_limit(
        start, objective, basis @ last.beta, deviance, pearson, None if root is None else basis @ root, free
    )


def _at_limit(
    start: Start,
    objective: Objective,
    beta: Array,
    deviance: float,
    pearson: float | None,
    root: Array | None,
    free: Array,
) -> Estimate:
    separation = Separation(objective.limits, free, start.reach)
    beta = pushed_to_limits(objective, beta)
    return Estimate(start.columns, objective.likelihood, beta, deviance, root, pearson, separation=separation)


def _climb(objective: Objective, start: Start, basis: Array | None) -> tuple[Iterate, Array | None]:
    """Iterate, within `basis` if given, until converged, stuck, or shown a separating direction."""
    loss: Loss = objective
    beta, reach = start.beta, start.reach
    if basis is not None:
        loss, beta, reach = Subspace(objective, np.zeros(len(beta)), basis), beta @ basis, reach @ basis

    def proof(at: Iterate, thorough: bool) -> Array | None:
        point, step = (at.point, at.step) if basis is None else (basis @ at.point, basis @ at.step)
        return separating_direction(objective, point, step, start.reach, thorough)

    last, drifts, watching = None, 0, objective.likelihood.can_separate
    for count, current in enumerate(iterates(loss, beta, reach, start.effort, start.inverse, start.value)):
        if not count:
            first_loss = current.value.loss
        # Newton's steps shrink fast towards a true maximum. Under separation they stay long while gaining little.
        if watching and last and current.size > max(_DRIFT, 0.7 * last.size) and current.gain < 0.01 * first_loss:
            drifts += 1
            if drifts % 2 == 0 and (direction := proof(current, drifts == _DRIFTS_BEFORE_SEARCH)) is not None:
                return current, direction
        last = current
    if last is None:
        raise NotConverged(objective.likelihood)
    # In a tail as thin as the cloglog's the drift can stall and pass for convergence, but leaves no information.
    is_suspect = not last.converged or np.max(last.inverse.diagonal() * reach**2) * first_loss > _NO_INFORMATION
    return last, proof(last, thorough=True) if watching and is_suspect else None
