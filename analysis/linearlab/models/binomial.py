"""Logistic regression, and the binomial family for shares and for successes out of trials."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import betainc, gammaln, xlog1py, xlogy

from linearlab.design.problem import Problem
from linearlab.kernel.rows import Array, Rows
from linearlab.models.at_estimates import AtEstimates
from linearlab.models.kind import ModelKind
from linearlab.registry import USUAL_OPTIONS
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family
from linearlab.solvers.firth import firth
from linearlab.solvers.likelihood import Glm, Likelihood
from linearlab.solvers.maximum_likelihood import maximum_likelihood


def _trials(rows: Rows) -> Array:
    return rows.weights / rows.counts if rows.trials is None else rows.trials


def _saturated(_: Any, scale: float, rows: Rows) -> float:
    if (y := rows.y).dtype.kind != "f":
        return 0.0
    trials = _trials(rows)
    hits, misses = trials * y, trials * (1 - y)
    ways = gammaln(trials + 1) - gammaln(hits + 1) - gammaln(misses + 1)
    return float(np.sum(rows.weights / trials * (ways + xlogy(hits, y) + xlog1py(misses, -y))))


def _cdf(_: Any, rows: Rows, mean: Array, scale: Array) -> tuple[Array, Array]:
    trials = _trials(rows) if rows.y.dtype.kind == "f" else np.ones(rows.size)
    hits = np.round(rows.y * trials)

    def up_to(k: Array) -> Array:
        return np.where(k < 0, 0, np.where(k >= trials, 1, betainc(trials - k, k + 1, 1 - mean)))

    return up_to(hits - 1), up_to(hits)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Binomial(ModelKind):
    def unpenalised(self, problem: Problem, likelihood: Likelihood, like: Estimate | None) -> Estimate:
        """Firth's method takes over at the first proof of separation."""
        spec, start = problem.spec, self.start(problem, likelihood, like)
        if "firth" not in self.methods(spec.link):
            return maximum_likelihood(start, likelihood)
        found = None
        # Robust errors are not for separated terms, so those have to be found even when Firth's method is asked for.
        if not spec.method or spec.cov or spec.cluster:
            found = maximum_likelihood(start, likelihood, finish_separated=False)
        if found and not (found.separation or spec.method):
            return found
        assert isinstance(likelihood, Glm)
        return firth(start, likelihood, found.separation if found else None)

    def results(self, at: AtEstimates) -> Any:
        from linearlab.models import backend

        is_plain = self.name == "logistic" and at.spec.link_name == "logit" and at.spec.roles.keys() <= {"cluster"}
        return backend.logit(at) if is_plain else backend.glm(at)


BINOMIAL = _Binomial(
    name="binomial",
    adjective="binomial",
    usual_title="logistic regression",
    links=("logit", "probit", "cloglog", "log", "identity"),
    response="event",
    support="unit",
    family=Family("Binomial", saturated=_saturated, cdf=_cdf, is_discrete=True),
    options=USUAL_OPTIONS | {"trials", "rebalance"},
    first_link_methods=("firth",),
    checks=("shape", "balance", "overdispersion", "distribution", "influence", "collinearity", "events"),
    if_overdispersed=("quasibinomial",),
)
LOGISTIC = replace(BINOMIAL, name="logistic", page="logistic", gives_way_to={"many": "multinomial"})
QUASIBINOMIAL = replace(
    BINOMIAL,
    name="quasibinomial",
    adjective="quasi-binomial",
    usual_title="",
    family=Family("Binomial", has_dispersion=True, is_discrete=True),
    first_link_methods=(),
    reads_shares=True,
    checks=("shape", "balance", "influence", "collinearity", "events"),
    if_overdispersed=(),
)
