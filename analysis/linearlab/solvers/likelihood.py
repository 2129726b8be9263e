"""The losses that the solvers minimise, block by block: half the deviance of a GLM or of a multinomial model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import log_softmax

from linearlab.design.passes import Design
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows, weighted
from linearlab.options import Link

# Along a direction of reach 1, a change in the linear predictor below this is rounding error.
NO_MARGIN = 1e-7


class Evaluation(NamedTuple):
    """A loss and its gradient; on request also the expected information and Pearson's statistic."""

    loss: float
    gradient: Array
    hessian: Array | None = None
    pearson: float | None = None


class Likelihood(Protocol):
    """A model with `equations` coefficient vectors, laid end to end in `beta`.

    A margin is a row's distance from a wrong outcome; `excluded` marks those that are infinite (see `separation`).
    """

    @property
    def equations(self) -> int: ...

    @property
    def can_separate(self) -> bool: ...

    @property
    def has_units(self) -> bool: ...

    @property
    def is_bounded(self) -> bool: ...

    def evaluate(self, block: Block, beta: Array, curvature: bool, excluded: Array | None = None) -> Evaluation: ...

    def scores(self, block: Block, beta: Array) -> Array:
        """The slope of the log-likelihood in each linear predictor: equations x rows."""

    def margins(self, block: Block, direction: Array) -> Array:
        """How much each margin grows along a direction; where any move does harm, minus the size of the move."""

    def span(self, block: Block, kept: Array) -> Array:
        """A matrix whose null space holds the directions that move none of the kept margins."""


class Pointwise(NamedTuple):
    """For each row, at weight 1: its mean and variance, its loss, and the slope and information in its predictor."""

    mean: Array
    variance: Array
    loss: Array
    score: Array
    information: Array


@dataclass(frozen=True, eq=False)
class Glm:
    """A statsmodels family with its link.

    `is_bounded` says that some coefficients give impossible means; `has_units`, that the linear predictor is not a
    pure number; `separates_upward`, that the mean has a ceiling of 1 as well as a floor of 0. A row's precision is
    its exposure to the `exposure_power`. With `reads_logarithm`, the rows hold the logarithm of the response.
    """

    family: Any
    link: Link
    formulas: Callable[[Array, Array], Pointwise]
    is_bounded: bool
    can_separate: bool
    has_units: bool
    separates_upward: bool = False
    equations: int = 1
    exposure_power: float = 0.0
    reads_logarithm: bool = False

    def precisions(self, rows: Rows) -> Array:
        """Of one copy of each row."""
        weights = rows.weights if rows.frequency is None else rows.weights / rows.frequency
        return (
            weights * rows.exposure**self.exposure_power
            if self.exposure_power and rows.exposure is not None
            else weights
        )

    def _response(self, rows: Rows) -> Array:
        return np.exp(rows.y) if self.reads_logarithm else rows.y

    def pointwise(self, block: Block, beta: Array, weights: Array | None = None) -> Pointwise:
        weights = block.rows.weights if weights is None else weights
        with np.errstate(all="ignore"):
            eta = block.predictor(beta)
            if weights.strides != (0,) and not weights.all():  # A row that is left out must not overflow.
                eta = np.where(weights > 0, eta, eta[weights.argmax()] if weights.any() else self.family.link(0.5))
            row = self.formulas(self._response(block.rows), eta)
        if not self.exposure_power or block.rows.exposure is None:
            return row
        scale = block.rows.exposure**self.exposure_power
        return Pointwise(row.mean, row.variance / scale, row.loss * scale, row.score * scale, row.information * scale)

    def evaluate(self, block: Block, beta: Array, curvature: bool, excluded: Array | None = None) -> Evaluation:
        weights = block.rows.weights if excluded is None else block.rows.weights * ~excluded[0]
        row = self.pointwise(block, beta, weights)
        with np.errstate(all="ignore"):
            loss, gradient = float(np.sum(weighted(row.loss, weights))), -block.sums(weighted(row.score, weights))
            if not curvature:
                return Evaluation(loss, gradient)
            pearson = float(np.sum(weighted(np.square(self._response(block.rows) - row.mean) / row.variance, weights)))
            return Evaluation(loss, gradient, block.gram(weighted(row.information, weights)), pearson)

    def scores(self, block: Block, beta: Array) -> Array:
        return weighted(self.pointwise(block, beta).score, block.rows.weights)[None]

    def margins(self, block: Block, direction: Array) -> Array:
        y, move = block.rows.y, block.times(direction)
        margins = np.where(y == 0, -move, np.where((y == 1) & self.separates_upward, move, -np.abs(move)))
        return (margins * (block.rows.weights > 0))[None]

    def span(self, block: Block, kept: Array) -> Array:
        return block.gram(1.0 * (kept[0] & (block.rows.weights > 0)))


@dataclass(frozen=True)
class Multinomial:
    """Log-odds of each class against the first; or with no reference, a linear predictor for every class."""

    equations: int
    has_reference: bool = True
    can_separate: bool = True
    has_units: bool = False
    is_bounded: bool = False

    @property
    def classes(self) -> int:
        return self.equations + self.has_reference

    def _logits(self, block: Block, beta: Array) -> Array:
        logits = block.times(beta.reshape(self.equations, -1))
        return np.vstack([np.zeros(block.rows.size), logits]) if self.has_reference else logits

    def _is_class(self, block: Block) -> Array:
        return block.rows.y == np.arange(self.classes)[:, None]

    def evaluate(self, block: Block, beta: Array, curvature: bool, excluded: Array | None = None) -> Evaluation:
        weights, is_class, logits = block.rows.weights, self._is_class(block), self._logits(block, beta)
        logs = log_softmax(logits if excluded is None else np.where(excluded, -1e300, logits), axis=0)
        shares = np.exp(logs)
        loss = -float(np.sum(np.sum(logs * is_class, axis=0) * weights))
        gradient = block.sums((shares - is_class)[-self.equations :] * weights).ravel()
        return Evaluation(loss, gradient, self._information(block, shares, weights) if curvature else None)

    def _information(self, block: Block, shares: Array, weights: Array) -> Array:
        width, classes = len(block.index), len(shares)
        information = np.zeros((classes, width, classes, width))
        for a in range(1, classes):
            for b in range(a):
                gram = block.gram(weights * shares[a] * shares[b])
                information[a, :, b] = information[b, :, a] = -gram
                information[a, :, a] += gram
                information[b, :, b] += gram
        return information[-self.equations :, :, -self.equations :].reshape(self.equations * width, -1)

    def scores(self, block: Block, beta: Array) -> Array:
        shares = np.exp(log_softmax(self._logits(block, beta), axis=0))
        return (self._is_class(block) - shares)[-self.equations :] * block.rows.weights

    def margins(self, block: Block, direction: Array) -> Array:
        logits = self._logits(block, direction)
        return (np.sum(logits * self._is_class(block), axis=0) - logits) * (block.rows.weights > 0)

    def span(self, block: Block, kept: Array) -> Array:
        return self._information(block, 1.0 * (kept | self._is_class(block)), 1.0 * (block.rows.weights > 0))


@dataclass(frozen=True, eq=False)
class Objective:
    """A likelihood summed over a design, less the margins that grow without bound along `limits`."""

    design: Design
    likelihood: Likelihood
    limits: tuple[Array, ...] = ()

    def __call__(self, beta: Array, curvature: bool) -> Evaluation:
        with np.errstate(all="ignore"):  # Blocks can overflow in opposite directions at an impossible point.
            return self.design.total(partial(_evaluate, self.likelihood, self.limits, beta, curvature))

    @property
    def glm(self) -> Glm:
        """The likelihood, for work that needs a single mean."""
        assert isinstance(self.likelihood, Glm)
        return self.likelihood

    def beyond(self, direction: Array) -> "Objective":
        return replace(self, limits=(*self.limits, direction))


def excluded_margins(likelihood: Likelihood, limits: tuple[Array, ...], block: Block) -> Array | None:
    return np.any([likelihood.margins(block, limit) > NO_MARGIN for limit in limits], axis=0) if limits else None


def _evaluate(
    likelihood: Likelihood, limits: tuple[Array, ...], beta: Array, curvature: bool, block: Block
) -> Evaluation:
    return likelihood.evaluate(block, beta, curvature, excluded_margins(likelihood, limits, block))
