"""A fitted model's loss as a surface to descend, and the scalings that it can be descended in."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import block_diag

from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import inverse_root, unit_scale
from linearlab.solvers.conditioning import gram_of
from linearlab.solvers.descent import MOST_ITERATIONS, Descent, descend, is_narrow
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.lad import residuals_of
from linearlab.solvers.likelihood import Evaluation, Glm, Likelihood, Objective, Pointwise
from linearlab.solvers.null import null_estimate
from linearlab.solvers.step_rules import NAMES, TAKE_A_RATE, Surface
from linearlab.spec import Scaling

_SHARPENING = 4


@dataclass(frozen=True, eq=False)
class LossSurface:
    """The loss that `exact` minimises, as a mean over rows: half the deviance, or else the absolute residual.

    Points are coefficients of the solver's columns, like `exact.beta`.
    """

    exact: Estimate
    is_absolute: bool = False

    def __post_init__(self) -> None:
        if self.exact.separation:
            raise InputError(
                "The predictors separate the outcomes, so the loss keeps falling as some coefficients grow, and a "
                "descent would never end. Use the default solver, or leave out the predictor that separates."
            )

    def descend(
        self,
        solver: str,
        rate: float | None = None,
        start: tuple[float, ...] | None = None,
        iterations: int | None = None,
        scaling: Scaling | None = None,
    ) -> Descent:
        """`start` holds a coefficient for each term as written; `rate` applies to the scaled columns."""
        if rate and solver not in TAKE_A_RATE:
            raise InputError(f"{NAMES[solver]} finds its own step length. Leave out the rate, or use gd or sgd.")
        point = self.null_point if start is None else self._given(start)
        return descend(
            self.stages(point),
            point,
            solver,
            self.basis(scaling),
            rate=rate,
            iterations=iterations or MOST_ITERATIONS,
            may_whiten=not (scaling or rate),
        )

    def stages(self, start: Array) -> list[Surface]:
        """The absolute loss has a corner at zero. It is rounded off, and sharpened stage by stage."""
        design, likelihood = self.exact.design, self.exact.likelihood
        if not self.is_absolute:
            return [self._surface(likelihood)]
        assert isinstance(likelihood, Glm)
        widest = _typical(residuals_of(design, start))
        rounding = 1e-13 * _typical(design.rows.y)
        narrowest = max(1e-7 * _typical(residuals_of(design, self.exact.beta)), rounding)
        widths = widest / _SHARPENING ** np.arange(max(np.log(widest / narrowest) / np.log(_SHARPENING), 1))
        return [
            self._surface(
                replace(likelihood, formulas=partial(rounded_absolute, width)), 1e-3 * width / design.rows.size
            )
            for width in widths
        ]

    def basis(self, scaling: Scaling | None) -> Array:
        """The directions to step in, as columns. By default they are standardised, or whitened if still narrow."""
        if scaling == "none":
            return self.from_written
        standard = np.eye(len(self._gram))
        if self.exact.design.layout.encoding.intercept:
            standard[0, 1:] = -self._gram[0, 1:]
        standard *= unit_scale(standard.T @ self._gram @ standard)
        whiten = scaling == "whiten" or (scaling is None and is_narrow(standard.T @ self._gram @ standard))
        return self._for_each_equation(inverse_root(self._gram) if whiten else standard)

    def distances(self, points: Array) -> Array:
        """How far each point is from the exact solution: the root mean square gap between their linear predictors."""
        gaps = points - self.exact.beta
        with np.errstate(all="ignore"):
            return np.sqrt(np.abs(np.sum(gaps @ self._for_each_equation(self._gram) * gaps, axis=-1)))

    @cached_property
    def null_point(self) -> Array:
        """The best fit with no predictors, which is a valid start for every link."""
        design, likelihood = self.exact.design, self.exact.likelihood
        point = np.zeros((likelihood.equations, design.width))
        if design.layout.encoding.intercept:
            point[:, 0] = null_estimate(design.rows, likelihood, True).beta
        return point.ravel()

    @cached_property
    def from_written(self) -> Array:
        """The matrix that takes coefficients as written, redundant ones included, to the point with the same fit."""
        layout = self.exact.design.layout
        centring = np.eye(len(layout.centre))
        centring[0] += layout.centre
        mixtures = np.hstack([layout.basis, self.exact.columns.null.T])
        return self._for_each_equation(np.linalg.solve(mixtures, centring)[: layout.width])

    @cached_property
    def weight(self) -> float:
        return float(self.exact.design.rows.weights.sum())

    @cached_property
    def _gram(self) -> Array:
        return self.exact.design.total(gram_of) / self.weight

    def _for_each_equation(self, matrix: Array) -> Array:
        return block_diag(*[matrix] * self.exact.likelihood.equations)

    def _given(self, start: tuple[float, ...]) -> Array:
        terms = self.from_written.shape[1]
        if len(start) != terms or not np.isfinite(start).all():
            raise InputError(f"The start needs {terms} numbers, one for each row of the coefficient table.")
        point = self.from_written @ start
        if not np.isfinite(self.exact.objective(point, False).loss):
            raise InputError("That start gives some rows an impossible mean. Choose another, or leave it out.")
        return point

    def _surface(self, likelihood: Likelihood, tolerance: float = 0.0) -> Surface:
        design = self.exact.design

        def on(part: Design) -> _Mean:
            return _Mean(Objective(part, likelihood), self.weight * part.rows.size / design.rows.size)

        return Surface(on(design), lambda index: on(design.on(design.rows.take(index))), design.rows.size, tolerance)


@dataclass(frozen=True, eq=False)
class _Mean:
    total: Objective
    weight: float

    def __call__(self, beta: Array, curvature: bool) -> Evaluation:
        loss, gradient, hessian, _ = self.total(beta, curvature)
        return Evaluation(
            loss / self.weight, gradient / self.weight, None if hessian is None else hessian / self.weight
        )


def rounded_absolute(width: float, y: Array, eta: Array) -> Pointwise:
    """The hyperbola sqrt(r² + width²), which is never more than `width` above |r|."""
    loss = np.hypot(y - eta, width)
    return Pointwise(eta, np.ones_like(eta), loss, (y - eta) / loss, np.square(width / loss) / loss)


def _typical(residuals: Array) -> float:
    sizes = np.abs(residuals)
    return float(np.median(sizes) or sizes.mean() or 1.0)
