"""The covariance of the estimates, as a factor F with covariance F F', in the solver's columns."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import orth
from scipy.special import ndtri

from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, response_sums, weighted
from linearlab.kernel.threads import sum_over
from linearlab.models import kind_of_model
from linearlab.solvers.algebra import inverse_root
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.lad import Stacked, median_shift, residuals_of
from linearlab.solvers.likelihood import Glm, Likelihood

BOOTSTRAP_ROWS = 1_000
_BOOTSTRAP_DRAWS = 200
_NO_SCORE = 1e-4  # Of a typical score, and above what convergence leaves.
_FULL_LEVERAGE = 1 - 1e-8


@dataclass(frozen=True, eq=False)
class Covariance:
    """`df` is None for normal intervals.

    `blind` is the part of the estimate's `root` of which the residuals say nothing, so that no robust error exists.
    """

    n: float
    df_resid: float
    dispersion: float | None
    factor: Array | None = None
    df: float | None = None
    clusters: int | None = None
    blind: Array | None = None


def covariance_of(problem: Problem, estimate: Estimate) -> Covariance:
    spec, model = problem.spec, kind_of_model(problem.spec.model)
    n = response_sums(estimate.design.source).observations
    df_resid, root = n - len(estimate.beta), estimate.root
    if root is None or spec.rebalance:
        return Covariance(n, df_resid, None)
    if df_resid <= 0 and model.family.has_dispersion:
        raise InputError(
            f"{n:,.0f} rows are too few for {len(estimate.is_aliased):,} coefficients: the fit would "
            "be exact and say nothing. Use fewer predictors, leave out IDs, or choose ridge or lasso."
        )
    if spec.method == "lad":
        return Covariance(n, df_resid, None, _median_factor(estimate, n), df_resid)
    dispersion, df = 1.0, None
    if model.family.has_dispersion:
        assert estimate.pearson is not None
        dispersion, df = estimate.pearson / df_resid, df_resid
    if spec.cluster:
        scores = _cluster_scores(estimate) @ root
        if (clusters := len(scores)) < 2:
            raise InputError(f"'{spec.cluster}' has one value, so there is one cluster. Choose another column.")
        kind = spec.cov or model.clustered_as
        inflation = clusters / (clusters - 1) * ((n - 1) / max(df_resid, 1) if kind == "HC1" else 1)
        factor, blind = root @ _root(scores.T @ scores * inflation), _within_clusters(problem, estimate, scores, n)
        return Covariance(n, df_resid, dispersion, factor, clusters - 1, clusters, blind)
    if not spec.cov:
        return Covariance(n, df_resid, dispersion, root * np.sqrt(dispersion), df)
    power = {"HC2": 1, "HC3": 2}.get(spec.cov, 0)
    if power and not isinstance(estimate.likelihood, Glm):
        raise InputError("HC2 and HC3 need a leverage, which a multinomial model lacks. Use HC0 or HC1.")
    meat, blind = estimate.design.total(partial(_meat, estimate.likelihood, estimate.beta, root @ root.T, power))
    inflation = n / max(df_resid, 1) if spec.cov == "HC1" else 1
    factor = root @ _root(root.T @ meat @ root * inflation)
    return Covariance(
        n, df_resid, dispersion, factor, df, blind=root @ _root(root.T @ blind @ root) if blind.any() else None
    )


def _root(matrix: Array) -> Array:
    sizes, directions = np.linalg.eigh(matrix)
    return directions * np.sqrt(np.maximum(sizes, 0))


def _meat(likelihood: Likelihood, beta: Array, inverse: Array, power: int, block: Block) -> tuple[Array, Array]:
    """The scores' outer products, and the information of the rows at leverage 1, whose residuals are no evidence."""
    rows, blind = block.rows, np.zeros_like(inverse)
    copies = 1.0 if rows.frequency is None else rows.frequency
    scores = likelihood.scores(block, beta) / np.sqrt(copies)
    if isinstance(likelihood, Glm):
        information = weighted(likelihood.pointwise(block, beta).information, rows.weights)
        leverage = information * block.quadratic(inverse) / copies
        if (full := leverage > _FULL_LEVERAGE).any():
            blind = block.gram(information * full)
        if power:
            scores = scores / np.where(full, np.inf, 1 - leverage) ** (power / 2)
    if len(scores) == 1:
        return block.gram(scores[0] ** 2), blind
    grams = [[block.gram(np.maximum(a * b, 0)) - block.gram(np.maximum(-a * b, 0)) for b in scores] for a in scores]
    return np.block(grams), blind


@dataclass(frozen=True, eq=False)
class _ClusterSums:
    """Clusters with their sums of scores. Adding merges the parts now and then, to stay near one row a cluster."""

    parts: list[tuple[Array, Array]]

    def __add__(self, other: "_ClusterSums") -> "_ClusterSums":
        both = _ClusterSums(self.parts + other.parts)
        sizes = [len(present) for present, _ in both.parts]
        return _ClusterSums([both.merged()]) if sum(sizes) > 3 * sizes[0] else both

    def merged(self) -> tuple[Array, Array]:
        clusters = np.unique(np.concatenate([present for present, _ in self.parts]))
        scores = np.zeros((len(clusters), self.parts[0][1].shape[1]))
        for present, sums in self.parts:
            scores[np.searchsorted(clusters, present)] += sums
        return clusters, scores


def _within_clusters(problem: Problem, estimate: Estimate, scores: Array, n: float) -> Array | None:
    """The directions that move one cluster alone, as its own dummy does: every cluster's score is zero along them.

    `scores` are in the axes of the estimate's root. Few clusters also leave directions unspanned, but no more than they
    must; then only the clusters' own dummies are known to be such.
    """
    root, encoding = estimate.root, problem.encoding
    assert root is not None
    _, sizes, axes = np.linalg.svd(scores, full_matrices=len(scores) < scores.shape[1])
    rank = np.count_nonzero(sizes > _NO_SCORE * np.sqrt((estimate.pearson or n) / n))
    if rank < min(len(scores) - 1, len(axes)):
        return root @ axes[rank:].T
    names = [encoding.terms[encoding.columns[at].term].columns for at in estimate.columns.kept]
    if (problem.spec.cluster,) not in names or problem.spec.cluster not in encoding.factors:
        return None
    own = np.tile([columns in ((), (problem.spec.cluster,)) for columns in names], estimate.likelihood.equations)
    dummies = np.linalg.inv(estimate.contrasts[~estimate.is_aliased])[:, own]
    return root @ orth(np.linalg.lstsq(root, dummies / np.linalg.norm(dummies, axis=0))[0])


def _cluster_scores(estimate: Estimate) -> Array:
    return estimate.design.total(partial(_cluster_sums, estimate.likelihood, estimate.beta)).merged()[1]


def _cluster_sums(likelihood: Likelihood, beta: Array, block: Block) -> _ClusterSums:
    assert block.rows.cluster is not None
    present, groups = np.unique(block.rows.cluster, return_inverse=True)
    sums = np.hstack([block.group_sums(scores, groups, len(present)) for scores in likelihood.scores(block, beta)])
    return _ClusterSums([(present, sums)])


def _median_factor(estimate: Estimate, n: float) -> Array:
    """For least absolute deviations: a bootstrap on few rows, and on many Powell's sandwich, which is its limit."""
    design, rows = estimate.design, estimate.design.rows
    residuals, counts = residuals_of(design, estimate.beta), rows.counts
    if n <= BOOTSTRAP_ROWS:
        # Random weights, unlike resampled rows, never lose a rare level.
        draws = np.random.default_rng(0).gamma(counts, size=(_BOOTSTRAP_DRAWS, rows.size)) * rows.weights / counts
        x = Stacked(design.each(lambda block: block.matrix().T).T)
        batches = np.array_split(draws, min(1 + x.matrix.size // 1_000, _BOOTSTRAP_DRAWS))
        shifts = sum_over(lambda weights: list(median_shift(x, residuals, weights, gap=1e-4)), batches)
        return _root(np.atleast_2d(np.cov([shift for shift in shifts if np.isfinite(shift).all()], rowvar=False)))
    share = n ** (-1 / 3) * ndtri(0.975) ** (2 / 3) * (1.5 / (2 * np.pi)) ** (1 / 3)  # Hall and Sheather's bandwidth.
    typical = np.quantile(np.abs(residuals), 0.5, weights=counts, method="inverted_cdf") / ndtri(0.75)
    width = ndtri(0.5 + share) * (typical or np.abs(residuals).mean() or 1.0)
    density = np.exp(-((residuals / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    root = inverse_root(design.total_with(Block.gram, rows.weights * density))
    return root @ _root(root.T @ design.total_with(Block.gram, rows.weights**2 / counts / 4) @ root)
