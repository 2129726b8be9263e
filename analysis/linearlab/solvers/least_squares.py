"""Least squares in two passes: the normal equations, then the residuals, which also refine the answer."""

from functools import partial

from linearlab.design.block import Block
from linearlab.design.layout import Design
from linearlab.design.rows import Array, weighted
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.conditioning import conditioned
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import Glm


def least_squares(design: Design, likelihood: Glm) -> Estimate:
    typical = design.source.preview.y
    centre = float(typical.mean()) if design.layout.encoding.intercept else 0.0
    columns, gram, sums = conditioned(design, centre)
    root = inverse_root(gram)
    beta = root @ (sums @ root)
    squares, slopes = columns.design.total(partial(_residual_sums, centre, beta))
    correction = root @ (slopes @ root)
    beta += correction
    beta[0] += centre
    squares = max(squares - float(slopes @ correction), 0.0)
    return Estimate(columns, likelihood, beta, deviance=squares, root=root, pearson=squares)


def _residual_sums(centre: float, beta: Array, block: Block) -> tuple[float, Array]:
    residuals = block.rows.y - centre - block.predictor(beta)
    scores = weighted(residuals, block.rows.weights)
    return float(scores @ residuals), block.sums(scores)
