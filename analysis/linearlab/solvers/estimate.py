"""What every solver returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.conditioning import Conditioned
from linearlab.solvers.likelihood import Likelihood, Objective


@dataclass(frozen=True, eq=False)
class Discriminant:
    """The analysis in terms of the design's centred columns, without the intercept.

    `within` is the pooled covariance before any shrinkage. The columns of `axes` have variance 1 within classes,
    and `ratios` holds the variance between classes (weighted by the priors) along each. `centre` projects to 0.
    """

    counts: Array
    priors: Array
    means: Array
    centre: Array
    within: Array
    between: Array
    axes: Array
    ratios: Array
    rank: int
    shrinkage: float

    @property
    def shares(self) -> Array:
        """Each axis's share of the separation."""
        return self.ratios / (self.ratios.sum() or 1.0)

    def project(self, block: Block) -> Array:
        """Axes x rows."""
        return block.times(np.insert(self.axes.T, 0, -self.centre @ self.axes, axis=1))


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """The penalties tried, strongest first, with the standardised coefficients and held-out mean deviance of each."""

    penalties: Array
    coefficients: Array
    errors: Array
    error_margins: Array
    chosen: int
    folds: int

    @property
    def penalty(self) -> float:
        return float(self.penalties[self.chosen])


@dataclass(frozen=True, eq=False)
class Separation:
    """The likelihood rises for ever along each of `limits`, and the other rows say nothing about `free` directions."""

    limits: tuple[Array, ...]
    free: Array
    reach: Array

    @property
    def is_complete(self) -> bool:
        return len(self.free) == len(self.reach)

    @cached_property
    def directions(self) -> Array:
        """The free directions, each of reach 1."""
        return self.free / np.abs(self.free * self.reach).max(axis=1, keepdims=True)

    def affects(self, contrasts: Array) -> Array:
        """For each contrast of the coefficients, whether it is free."""
        return (np.abs(self.directions @ contrasts.T) > 1e-7 * np.abs(contrasts / self.reach).sum(axis=1)).any(axis=0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """Coefficients of the solver's columns. `root` times its transpose is the inverse of the information."""

    columns: Conditioned
    likelihood: Likelihood
    beta: Array
    deviance: float
    root: Array | None = None
    pearson: float | None = None
    theta: float | None = None
    separation: Separation | None = None
    is_firth: bool = False
    path: PenaltyPath | None = None
    discriminant: Discriminant | None = None

    @property
    def design(self) -> Design:
        return self.columns.design

    @property
    def objective(self) -> Objective:
        return Objective(self.design, self.likelihood)

    @property
    def has_infinite(self) -> bool:
        return self.separation is not None and not self.is_firth

    def centred(self, vectors: Array) -> Array:
        """Vectors like `beta` (along the last axis), for the encoding's centred columns: ... x equations x columns."""
        by_equation = vectors.reshape(*vectors.shape[:-1], self.likelihood.equations, self.design.width)
        return self.design.layout.unmixed(by_equation)

    def written(self, vectors: Array) -> Array:
        """Vectors like `beta`, for the columns as the formula writes them, with the equations end to end."""
        coefficients = self.design.layout.uncentred(self.centred(vectors))
        return coefficients.reshape(*vectors.shape[:-1], coefficients.shape[-2] * coefficients.shape[-1])

    @cached_property
    def contrasts(self) -> Array:
        """The written coefficients as weights on the solver's."""
        return self.written(np.eye(len(self.beta))).T

    @cached_property
    def is_aliased(self) -> Array:
        """For each written coefficient, whether its column was dropped."""
        dropped = np.ones(len(self.design.layout.centre), bool)
        dropped[self.columns.kept] = False
        return np.tile(dropped, self.likelihood.equations)
