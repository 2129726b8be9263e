"""Least squares by the normal equations, refined from the residuals in a second pass unless no digits are at stake."""

from functools import partial

import numpy as np

from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, weighted
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.conditioning import conditioned
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Glm

_MANY_ROWS = 50_000
_MOST_CANCELLATION = 1e4  # One pass then keeps eleven digits.


def least_squares(design: Design, likelihood: Glm) -> Estimate:
    typical = design.source.preview.y
    centre = float(typical.mean()) if design.layout.encoding.intercept else 0.0
    columns, gram, sums, total = conditioned(design, centre)
    root = inverse_root(gram)
    beta = root @ (sums @ root)
    squares, inflation = total - float(beta @ sums), np.max(np.square(root).sum(axis=1) * gram.diagonal())
    if design.source.size < _MANY_ROWS or squares * _MOST_CANCELLATION <= total * inflation:
        squares, slopes = columns.design.total(partial(_residual_sums, centre, beta))
        correction = root @ (slopes @ root)
        beta, squares = beta + correction, max(squares - float(slopes @ correction), 0.0)
    beta[0] += centre
    return Estimate(columns, likelihood, beta, deviance=squares, root=root, pearson=squares)


def _residual_sums(centre: float, beta: Array, block: Block) -> tuple[float, Array]:
    residuals = block.rows.y - centre - block.predictor(beta)
    scores = weighted(residuals, block.rows.weights)
    return float(scores @ residuals), block.sums(scores)
