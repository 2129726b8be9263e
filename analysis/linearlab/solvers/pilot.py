"""Brings a start close to the optimum cheaply: on a sample, then on all the rows, both in single precision.

Nothing here decides an answer. Where single precision will not do, the exact passes that follow take longer.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from linearlab.design.rows import Array
from linearlab.solvers.likelihood import Objective
from linearlab.solvers.newton import FAR, Effort, Iterate, Ridge, iterates, minimise

_ROUGH = Effort(tolerance=5e-2, fresh_steps=0, exact_end=False)
_STEADYING_ROWS = 2  # The sample's fit is pulled to zero by this many rows' information, in case it is separated.
_MOST_REFINEMENTS = 20
_SINGLE_RANGE = 1e10  # Sums of squares of columns whose size lies further than this from 1 could leave it.


def in_single_precision(objective: Objective, sizes: Array) -> Objective:
    """With its blocks built once; in double precision still, if a column's size is extreme."""
    fits = 1 / _SINGLE_RANGE < sizes.min() and sizes.max() < _SINGLE_RANGE
    return replace(objective, design=objective.design.held(np.float32)) if fits else objective


def sample_fit(sample: Objective, beta: Array, reach: Array) -> tuple[Iterate | None, float]:
    """A rough fit, and the loss at `beta`, where it set out."""
    design, value = sample.design, sample(beta, True)
    assert value.hessian is not None
    strength = _STEADYING_ROWS * np.max(value.hessian.diagonal() / reach**2) / design.source.size * reach**2
    strength[:: design.width] *= not design.layout.encoding.intercept
    steadied = Ridge(sample, strength)
    return minimise(steadied, beta, reach, _ROUGH, value=steadied.added_to(value, beta)), value.loss


def refined(whole: Objective, fitted: Iterate, reach: Array, tolerance: float) -> Array:
    """The sample's fit, taken to about `tolerance` from that of all the rows. A long step is left to exact passes."""
    steps = iterates(whole, fitted.beta, reach, Effort(tolerance, 0, exact_end=False), fitted.inverse)
    beta, sizes = fitted.beta, []
    for step in islice(steps, _MOST_REFINEMENTS):
        if step.size >= FAR:
            break
        beta, sizes = step.beta, [*sizes[-3:], step.size]
        shrinkage = (sizes[-1] / sizes[0]) ** (1 / (len(sizes) - 1)) if len(sizes) > 1 else 1.0
        if 1.5 * shrinkage * step.size < tolerance:
            break
    return beta
