"""Fisher's linear discriminant analysis."""

from functools import partial

import numpy as np

from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.conditioning import Conditioned
from linearlab.solvers.estimate import Discriminant, Estimate
from linearlab.solvers.likelihood import Likelihood

_NULL = 1e-11
_NEARLY_SINGULAR = 1e-8
_LEAST_WITHIN = 1e-6


def discriminant(design: Design, likelihood: Likelihood, priors: Array | None) -> Estimate:
    classes = likelihood.equations + 1
    gram, sums, observations = design.total(partial(_scatter, classes))
    counts, weight = sums[:, 0], gram[0, 0]
    if not counts.all() or observations <= classes:
        raise InputError("LDA needs rows of every class, and more rows than classes. Add rows or pool rare classes.")
    means, df = sums[:, 1:] / counts[:, None], observations - classes
    per_row = observations / weight / df
    within = (gram[1:, 1:] - means.T @ sums[:, 1:]) * per_row
    total = (gram[1:, 1:] - np.outer(gram[0, 1:], gram[0, 1:]) / weight) * per_row
    varies = total.diagonal() > _NULL * gram.diagonal()[1:] * per_row + 1e-28 * design.layout.centre[1:] ** 2
    if not varies.any():
        raise InputError("LDA needs a predictor that varies. Add one.")
    kept = np.ix_(varies, varies)
    sphering, shrinkage = _sphering(within[kept], total[kept], df)
    whiten = np.zeros((len(within), sphering.shape[1]))
    whiten[varies] = sphering

    # With the within-class scatter made a sphere, Rayleigh's quotient is largest along the means' singular vectors.
    priors = counts / weight if priors is None else priors
    centre = priors @ means
    spread = np.sqrt(priors)[:, None] * (means - centre)
    _, lengths, directions = np.linalg.svd(spread @ whiten, full_matrices=False)
    axes = whiten @ directions[: classes - 1].T
    axes *= np.where((means[-1] - centre) @ axes < 0, -1, 1)

    positions = (means - centre) @ axes
    slopes = positions @ axes.T
    scores = np.column_stack([np.log(priors) - (positions**2).sum(axis=1) / 2 - slopes @ centre, slopes])
    analysis = Discriminant(
        counts,
        priors,
        means,
        centre,
        within,
        spread.T @ spread,
        axes,
        lengths[: classes - 1] ** 2,
        whiten.shape[1],
        shrinkage,
    )
    beta = (scores[1:] - scores[0]).ravel()
    return Estimate(Conditioned.unchanged(design), likelihood, beta, deviance=np.nan, discriminant=analysis)


def _scatter(classes: int, block: Block) -> tuple[Array, Array, float]:
    rows = block.rows
    membership = (rows.y == np.arange(classes)[:, None]) * rows.weights
    return block.gram(rows.weights), block.sums(membership), float(rows.counts.sum())


def _sphering(within: Array, total: Array, df: float) -> tuple[Array, float]:
    """A matrix S with S' within S = I, and how far `within` had to be shrunk towards its diagonal for that."""
    scale = 1 / np.sqrt(total.diagonal())
    directions, sizes, _ = np.linalg.svd(total * scale * scale[:, None], hermitian=True)
    spanned = sizes > _NULL * sizes[0]  # A redundant column adds no direction, and needs no shrinking.
    span = scale[:, None] * directions[:, spanned] / np.sqrt(sizes[spanned])
    directions, sizes, _ = np.linalg.svd(span.T @ within @ span, hermitian=True)
    if sizes[-1] > _NEARLY_SINGULAR and (len(sizes) < 10 or df > 1.5 * len(sizes)):
        return span @ directions / np.sqrt(sizes), 0.0

    scale = 1 / np.sqrt(np.maximum(within.diagonal(), _LEAST_WITHIN * total.diagonal()))
    directions, sizes, _ = np.linalg.svd(within * scale * scale[:, None], hermitian=True)
    shrinkage = _oracle_shrinkage(sizes, df)
    return scale[:, None] * directions / np.sqrt((1 - shrinkage) * sizes + shrinkage), shrinkage


def _oracle_shrinkage(eigenvalues: Array, df: float) -> float:
    """The oracle-approximating weight of Chen, Wiesel, Eldar and Hero (2010), and at least 1%."""
    squares, trace = eigenvalues @ eigenvalues, eigenvalues.sum()
    excess = (df + 1) * (squares - trace**2 / len(eigenvalues))
    return float(np.clip((squares + trace**2) / excess, 0.01, 1)) if excess > 0 else 1.0
