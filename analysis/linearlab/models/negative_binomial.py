"""Counts that vary more than a Poisson's, by a shape theta that is estimated."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betainc

from linearlab.design.problem import Problem
from linearlab.kernel.rows import Array, Rows
from linearlab.models.kind import POSITIVE_LINKS, ModelKind
from linearlab.models.poisson import POISSON, count_bounds, saturated_counts
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family, glm_of
from linearlab.solvers.likelihood import Glm, Likelihood
from linearlab.solvers.negative_binomial import moment_theta, negative_binomial


def _cdf(family: Any, rows: Rows, mean: Array, scale: Array) -> tuple[Array, Array] | None:
    if not hasattr(family, "alpha"):
        return POISSON.family.cdf(family, rows, mean, scale) if POISSON.family.cdf else None
    return count_bounds(rows.y, lambda k: betainc(1 / family.alpha, k + 1, 1 / (1 + family.alpha * mean)))


@dataclass(frozen=True, kw_only=True, eq=False)
class _NegativeBinomial(ModelKind):
    def likelihood(self, problem: Problem, theta: float = np.inf) -> Glm:
        """With an infinite theta it is the Poisson."""
        if np.isinf(theta):
            return glm_of(POISSON.family, self.support, problem.spec.link_name)
        return glm_of(self.family, self.support, problem.spec.link_name, alpha=1 / theta)

    def unpenalised(self, problem: Problem, likelihood: Likelihood, like: Estimate | None) -> Estimate:
        return negative_binomial(self.start(problem, likelihood, like), partial(self.likelihood, problem))

    def penalised(self, problem: Problem, likelihood: Likelihood) -> Estimate:
        """Theta comes from a penalised Poisson fit's residuals."""
        found = super().penalised(problem, likelihood)
        if np.isfinite(theta := moment_theta(found)):
            found = super().penalised(problem, self.likelihood(problem, theta))
        return replace(found, theta=theta)


NEGATIVE_BINOMIAL = _NegativeBinomial(
    name="negative_binomial",
    adjective="negative binomial",
    links=POSITIVE_LINKS,
    support="nonnegative",
    family=Family("NegativeBinomial", saturated=saturated_counts, cdf=_cdf, is_discrete=True),
    is_for_counts=True,
    accumulates=True,
    checks=("shape", "balance", "zeros", "distribution", "spread", "influence", "collinearity"),
)
