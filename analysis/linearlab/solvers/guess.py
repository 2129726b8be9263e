"""A first guess at the coefficients that gives every row a possible mean."""

from functools import partial

import numpy as np

from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows, response_sums, weighted
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.likelihood import Glm, Likelihood, Objective


def first_guess(design: Design, likelihood: Likelihood, gram: Array, reach: Array) -> tuple[Array, Array]:
    """Regress the link of a smoothed response on the columns; or of the average, if that does better.

    `gram` is the design's X'WX. The columns' `reach` comes back as the coefficients', in the units of the link.
    """
    if not isinstance(likelihood, Glm):
        return np.zeros(likelihood.equations * design.width), np.tile(reach, likelihood.equations)
    totals = response_sums(design.source)
    level = totals.mean
    if level == 0 or (level < 0 and likelihood.link != "inverse"):
        level = design.source.without_predictors().total(_total_size, design.source.size) / totals.weight
    with np.errstate(all="ignore"):
        flat = float(likelihood.family.link(np.array(level)))
    sums = design.total(partial(_linked_sums, likelihood, totals.mean, flat))
    root = inverse_root(gram + np.diag(1e-10 * totals.weight * reach**2))
    guesses = [beta for beta in sums @ root @ root.T if np.isfinite(beta.sum())]
    if likelihood.is_bounded:  # With the inverse link, the worse guess can lead to a false optimum.
        losses = np.array([Objective(design, likelihood)(beta, False).loss for beta in guesses])
        guesses = [guesses[at] for at in losses.argsort() if np.isfinite(losses[at])]
    if guesses:
        return guesses[0], reach / (abs(flat) or 1.0) if likelihood.has_units else reach
    raise InputError(
        "No coefficients were found that give every row a possible mean with this link. "
        "Use the family's default link, or add an intercept."
    )


def _total_size(rows: Rows) -> float:
    return float(weighted(np.abs(rows.y), rows.weights).sum())


def _linked_sums(likelihood: Glm, mean: float, flat: float, block: Block) -> Array:
    rows = block.rows
    targets = np.full((2, rows.size), flat)
    with np.errstate(all="ignore"):
        if not (likelihood.can_separate and mean < 1):
            towards = np.where(rows.y * mean < 0, -mean, mean) if likelihood.link == "inverse" else mean
            targets[0] = likelihood.family.link((rows.y + towards) / 2)
        return block.sums(weighted(targets if rows.offset is None else targets - rows.offset, rows.weights))
