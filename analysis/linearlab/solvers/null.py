"""The model with no predictors, against which every fit is measured."""

from functools import partial

import numpy as np

from linearlab.design.encoding import Encoding, Term
from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows, RowSource, response_sums, weighted
from linearlab.solvers.conditioning import Conditioned
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Glm, Likelihood, Multinomial, Objective
from linearlab.solvers.newton import Effort, minimise

_INTERCEPT_ONLY = Layout.of(Encoding(terms=(Term(variables=(), full=()),)))


def null_estimate(source: RowSource, likelihood: Likelihood, intercept: bool) -> Estimate:
    """The intercept and offset alone; without an intercept, the offset alone. An impossible fit has deviance inf."""
    source, preview = source.without_predictors(), source.preview
    if preview.y.dtype.kind != "f" and preview.offset is None:  # One weighted row can stand for each class.
        classes = likelihood.classes if isinstance(likelihood, Multinomial) else 2
        source = Rows({}, {}, np.arange(classes), source.total(partial(Rows.class_weights, classes=classes), 2**17))
    design = Design(source, _INTERCEPT_ONLY)
    objective, beta = Objective(design, likelihood), np.zeros(likelihood.equations)
    if intercept:
        with np.errstate(all="ignore"):
            beta = _intercepts(design, likelihood)
        reach = np.ones(1) / ((abs(beta[0]) or 1.0) if likelihood.has_units else 1.0)
        if preview.offset is not None and (found := minimise(objective, beta, reach, Effort(1e-6))):
            deviance = 2 * (found.value.loss - found.gain) if found.converged else np.inf
            return Estimate(Conditioned.unchanged(design), likelihood, found.beta, deviance)
    return Estimate(Conditioned.unchanged(design), likelihood, beta, 2 * objective(beta, False).loss)


def _intercepts(design: Design, likelihood: Likelihood) -> Array:
    """Exact with no offset or with a Poisson exposure, and otherwise a start."""
    if not isinstance(likelihood, Glm):
        counts = design.rows.weights
        return np.log(counts[-likelihood.equations :] / counts[0])
    sums, shift = response_sums(design.source), 0.0
    if design.source.preview.offset is not None:
        is_log = likelihood.link == "log"
        shift = design.total(partial(_total_offset, is_log)) / sums.weight
        shift = np.log(shift) if is_log else shift
    return np.array([likelihood.family.link(np.array(sums.mean)) - shift])


def _total_offset(is_log: bool, block: Block) -> float:
    offset = block.rows.offset
    assert offset is not None
    return weighted(np.exp(offset) if is_log else offset, block.rows.weights).sum()
