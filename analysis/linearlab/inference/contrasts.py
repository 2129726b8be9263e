"""The one route to every error, test and interval: contrasts put to statsmodels' results at our estimates.

Those results are in the solver's columns, since Wald tests lose digits on raw, badly scaled ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.special import chdtrc, ndtr

from linearlab.design.problem import Problem
from linearlab.findings import InputError
from linearlab.inference.covariance import Covariance
from linearlab.inference.profile_likelihood import likelihood_ratio, profiled
from linearlab.kernel.rows import Array, Rows, ones
from linearlab.kernel.threads import one_blas_thread
from linearlab.model.equation import BLIND_SHARE
from linearlab.model.record import COLUMNS
from linearlab.models import ModelKind, kind_of_model
from linearlab.models.at_estimates import AtEstimates
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.separation import cone_of, signs_within

_HEADINGS = pd.Index(COLUMNS)
# t_test makes the covariance of all its contrasts, to take the diagonal.
_MOST_AT_ONCE = 500


class Test(NamedTuple):
    """The statistic is F where intervals are t, and otherwise chi-squared."""

    df: int
    statistic: float = np.nan
    p_value: float = np.nan


def as_frame(values: Array, labels: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index(labels, name="term"), _HEADINGS, copy=False)


@dataclass(frozen=True, eq=False)
class Inference:
    """A contrast is a row of weights on the solver's coefficients. A table has the `COLUMNS` of a coefficient."""

    problem: Problem
    estimate: Estimate
    covariance: Covariance

    @property
    def kind(self) -> ModelKind:
        return kind_of_model(self.problem.spec.model)

    @property
    def is_robust(self) -> bool:
        return bool(self.problem.spec.cov or self.problem.spec.cluster)

    @cached_property
    def results(self) -> Any:
        return self.kind.results(self.at_estimates())

    def at_estimates(self) -> AtEstimates:
        """Tests and intervals read no rows, so one of each class stands in for them."""
        problem, estimate, covariance = self.problem, self.estimate, self.covariance
        factor, size = covariance.factor, max(len(problem.response.classes), 2)
        assert factor is not None
        matrix = factor @ factor.T
        return AtEstimates(
            spec=problem.spec,
            response=problem.response,
            rows=Rows({}, {}, np.arange(size), ones(size)),
            index=None,
            exog=_no_design,
            names=[f"b{number}" for number in range(estimate.design.width)],
            has_intercept=problem.encoding.intercept,
            family=getattr(estimate.likelihood, "family", None),
            precisions=None,
            params=estimate.beta,
            unscaled_covariance=matrix,
            covariance=matrix,
            scale=1.0,
            n=covariance.n,
            df_resid=covariance.df_resid,
            df=covariance.df,
            lacks_error=self.lacks_error if estimate.has_infinite or covariance.blind is not None else None,
        )

    def __getstate__(self) -> dict[str, Any]:
        """The results hold functions, which cannot be sent to another process."""
        return {name: value for name, value in vars(self).items() if name != "results"}

    def coefficients(self, confidence: float | None = None) -> Array:
        """A row for each coefficient as written; an aliased one has NaN."""
        kept = ~self.estimate.is_aliased
        table = np.full((len(kept), len(COLUMNS)), np.nan)
        table[kept] = self.table(self.estimate.contrasts[kept], confidence)
        return table

    @one_blas_thread()
    def table(self, contrasts: Array, confidence: float | None = None) -> Array:
        estimate, confidence = self.estimate, confidence or self.problem.spec.confidence
        table = self.delta(contrasts @ estimate.beta, contrasts, confidence)
        if estimate.has_infinite and (rows := self.is_separated(contrasts)).any():
            assert estimate.separation
            table[rows, 0] = signs_within(self._cone, contrasts[rows] @ estimate.separation.directions.T) * np.inf
        if (rows := self.needs_profile(contrasts) & contrasts.any(axis=1)).any():
            table[rows, 1] = np.linalg.norm(contrasts[rows] @ estimate.root, axis=1)
            table[np.flatnonzero(rows)[:, None], [2, 4, 5]] = profiled(estimate, contrasts[rows], confidence)
            table[rows, 3] = 2 * ndtr(-np.abs(table[rows, 2]))
        return table

    @np.errstate(all="ignore")
    def delta(self, values: Array, gradients: Array, confidence: float | None = None) -> Array:
        """Wald's table for smooth functions of the coefficients, from their values and gradients."""
        table, alpha = np.full((len(values), len(COLUMNS)), np.nan), 1 - (confidence or self.problem.spec.confidence)
        table[:, 0] = values
        if self.covariance.factor is None:
            return table
        usable = np.flatnonzero(gradients.any(axis=1) & np.isfinite(gradients.sum(axis=1) + values))
        for start in range(0, len(usable), _MOST_AT_ONCE):
            rows = usable[start : start + _MOST_AT_ONCE]
            # The tangent at the estimates is a contrast less a constant.
            constants = np.dot(gradients[rows], self.estimate.beta) - values[rows]
            test = self.results.t_test((gradients[rows], constants))
            ends = test.conf_int(alpha) - constants[:, None]
            table[rows, 1:] = np.column_stack([*map(np.ravel, (test.sd, test.statistic, test.pvalue)), ends])
        return table

    def is_separated(self, contrasts: Array) -> Array:
        separation = self.estimate.separation
        return separation.affects(contrasts) if separation else np.zeros(len(contrasts), bool)

    def lacks_error(self, contrasts: Array) -> Array:
        """Whether a contrast is infinite, or rests on rows whose residuals say nothing of its robust error."""
        lacking, blind = self.is_separated(contrasts) & self.estimate.has_infinite, self.covariance.blind
        if blind is None:
            return lacking
        unseen, whole = (np.linalg.norm(contrasts @ factor, axis=1) for factor in (blind, self.estimate.root))
        return lacking | (unseen > BLIND_SHARE * whole)

    def needs_profile(self, contrasts: Array) -> Array:
        """Which contrasts of a Firth fit get profile inference.

        With robust errors only the separated ones do: their residuals are near zero, so a sandwich would be too small.
        """
        if not self.estimate.is_firth or self.covariance.factor is None:
            return np.zeros(len(contrasts), bool)
        return self.is_separated(contrasts) if self.is_robust else np.ones(len(contrasts), bool)

    @one_blas_thread()
    def test(self, contrasts: Array, ignoring: Array | None = None) -> Test:
        """That some contrasts are all zero, in the model where those in `ignoring` are.

        A likelihood ratio knows nothing of clusters. So with robust errors, a test of several contrasts covers the part
        of them that has an error, and its df says how much that is. A separated part may hold the largest effect, so a
        test that leaves one out can show an effect but not its absence, and is then withheld.
        """
        ignoring = contrasts[:0] if ignoring is None else ignoring
        both = np.vstack([ignoring, contrasts])
        if not len(contrasts):
            return Test(0)
        if self.needs_profile(both).any() and (len(both) == 1 or not self.is_robust):
            ratios = [likelihood_ratio(self.estimate, rows) if len(rows) else 0.0 for rows in (both, ignoring)]
            df, excess = len(contrasts), float(np.maximum(ratios[0] - ratios[1], 0))
            return Test(df, excess if self.covariance.df is None else excess / df, chdtrc(df, excess))
        both, ignoring = self._testable(both), self._testable(ignoring)
        df, factor = len(both) - len(ignoring), self.covariance.factor
        if 2 * df < len(contrasts) or len(both) >= (self.covariance.clusters or np.inf):
            return Test(len(contrasts))
        axes, sizes, _ = np.linalg.svd(both @ factor, full_matrices=False)
        if len(sizes) < len(both) or not sizes[-1] > 1e-10 * sizes[0]:
            return Test(len(contrasts))
        # Uncorrelated contrasts of variance 1, less the part that goes with those ignored.
        both = axes.T @ both / sizes[:, None]
        if len(ignoring):
            both = null_space((ignoring @ factor) @ (both @ factor).T).T @ both
        test = self.results.wald_test(both, scalar=True)
        is_partial = df < len(contrasts) and self.is_separated(contrasts).any()
        if is_partial and test.pvalue >= 1 - self.problem.spec.confidence:
            return Test(len(contrasts))
        return Test(df, float(test.statistic), float(test.pvalue))

    def _testable(self, contrasts: Array) -> Array:
        """A basis for the combinations of some contrasts that have an error, of classical variance 1."""
        separation, root, blind = self.estimate.separation, self.estimate.root, self.covariance.blind
        if separation and (self.estimate.has_infinite or self.is_robust) and self.is_separated(contrasts).any():
            contrasts = contrasts / np.abs(contrasts / separation.reach).sum(axis=1, keepdims=True)
            contrasts = null_space(separation.directions @ contrasts.T, rcond=1e-7).T @ contrasts
        if not len(contrasts) or root is None:
            return contrasts[:0]
        contrasts = np.linalg.solve(np.linalg.qr((contrasts @ root).T).R.T, contrasts)
        if blind is None:
            return contrasts
        unseen = contrasts @ blind
        shares, axes = np.linalg.eigh(unseen @ unseen.T)
        return axes.T[shares <= BLIND_SHARE**2] @ contrasts

    @cached_property
    def _cone(self) -> Array:
        assert self.estimate.separation
        return cone_of(self.estimate.objective, self.estimate.separation.directions)


def _no_design() -> Array:
    raise InputError("This needs the rows in memory. Fit a sample that fits in memory instead.")
