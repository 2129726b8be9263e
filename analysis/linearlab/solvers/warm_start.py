"""Brings a start close to the optimum cheaply: on a sample, then on all the rows, both in single precision.

Nothing here decides an answer. Where single precision will not do, the exact passes that follow take longer.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from linearlab.kernel.rows import Array
from linearlab.solvers.likelihood import Objective
from linearlab.solvers.newton import FAR, Effort, Iterate, Ridge, iterates, minimise

_ROUGH = Effort(tolerance=5e-2, fresh_steps=0, exact_end=False)
_STEADYING_ROWS = 2  # The sample's fit is pulled to zero by this many rows' information, in case it is separated.
_MOST_REFINEMENTS = 20
_SINGLE_RANGE = 1e10  # Sums of squares of columns whose size lies further than this from 1 could leave it.


def in_single_precision(objective: Objective, sizes: Array) -> Objective:
    """Or unchanged, if its columns need more digits."""
    design, layout = objective.design, objective.design.layout
    is_safe = sizes.min() > 1 / _SINGLE_RANGE and sizes.max() < _SINGLE_RANGE and not len(layout.mix)
    return replace(objective, design=design.single()) if is_safe else objective


def sample_fit(sample: Objective, beta: Array, reach: Array) -> tuple[Iterate | None, float]:
    """A rough fit, and the loss at `beta`, where it set out."""
    design, value = sample.design, sample(beta, True)
    assert value.hessian is not None
    strength = _STEADYING_ROWS * np.max(value.hessian.diagonal() / reach**2) / design.source.size * reach**2
    strength[:: design.width] *= not design.layout.encoding.intercept
    steadied = Ridge(sample, strength)
    return minimise(steadied, beta, reach, _ROUGH, value=steadied.added_to(value, beta)), value.loss


def refined(whole: Objective, fitted: Iterate, reach: Array, tolerance: float) -> Array:
    """The sample's fit, taken to about `tolerance` from that of all the rows."""
    # A sample knows little of a wide factor's rarer levels, so those get one Hessian from all the rows.
    effort = Effort(tolerance, fresh_steps=int(whole.design.layout.first_dense > 0), exact_end=False)
    beta = fitted.beta
    sizes: list[float] = []
    for step in islice(iterates(whole, beta, reach, effort, fitted.inverse), _MOST_REFINEMENTS):
        if sizes and step.size > max(FAR, 0.7 * sizes[-1]):  # Perhaps separation, which exact passes must judge.
            break
        beta, sizes = step.beta, [*sizes[-2:], step.size]
        shrinkage = (sizes[-1] / sizes[0]) ** (1 / (len(sizes) - 1)) if len(sizes) > 1 else 1.0
        if 1.5 * shrinkage * step.size < tolerance:
            break
    return beta
