"""Whether one model is a special case of another, judged by the span of their columns and not by their terms' names."""

import numpy as np
from scipy.linalg import null_space

from linearlab.kernel.rows import Array
from linearlab.kernel.threads import sum_over
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.estimate import Estimate

_BLOCK_CELLS = 2**20
_NOTHING_LEFT = 1e-8


def restrictions(smaller: Estimate, larger: Estimate) -> Array | None:
    """The contrasts of the larger model that the smaller holds at zero; None unless it is nested."""
    inner, outer = smaller.design, larger.design

    def products(part: slice) -> tuple[Array, Array, Array]:
        block = outer.layout.block(outer.rows.take(part))
        columns, counts = inner.layout.block(inner.rows.take(part)).matrix().T, block.rows.counts
        return block.gram(counts), block.sums(columns * counts), np.square(columns) @ counts

    gram, cross, squares = sum_over(products, outer.rows.slices(_BLOCK_CELLS // outer.width + 100))
    root = inverse_root(gram)
    # The smaller model's columns, of length 1, along orthonormal axes of the larger's span.
    coordinates = cross @ root / np.sqrt(squares)[:, None]
    if (1 - np.square(coordinates).sum(axis=1)).max() > _NOTHING_LEFT:
        return None
    contrasts = np.linalg.solve(root.T, null_space(coordinates)).T
    return np.kron(np.eye(larger.likelihood.equations), contrasts)
