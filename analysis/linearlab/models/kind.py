"""All that is particular to a model. The defaults are those of a GLM; a model overrides what differs."""

from dataclasses import dataclass
from typing import Any

from linearlab.design.problem import Problem
from linearlab.design.response import Response
from linearlab.kernel.rows import Array
from linearlab.models.at_estimates import AtEstimates
from linearlab.options import Link
from linearlab.registry import Traits
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family, glm_of
from linearlab.solvers.likelihood import Likelihood
from linearlab.solvers.links import INVERSES
from linearlab.solvers.maximum_likelihood import maximum_likelihood
from linearlab.solvers.null import null_estimate
from linearlab.solvers.penalised import penalised
from linearlab.solvers.start import Start, resumed, start_for
from linearlab.spec import Spec

POSITIVE_LINKS: tuple[Link, ...] = ("log", "identity", "inverse", "sqrt")
USUAL_CHECKS = ("shape", "balance", "distribution", "spread", "influence", "collinearity")


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelKind(Traits):
    family: Family
    checks: tuple[str, ...] = USUAL_CHECKS
    # The models to turn to if the response is overdispersed, the quasi-family last.
    if_overdispersed: tuple[str, ...] = ()
    # The small-sample factor of clustered errors, as in R's sandwich.
    clustered_as: str = "HC0"
    # Whether its coefficients are effects to report.
    has_effects: bool = True
    # Whether its usual fit needs no iterating, and so cannot run off to infinity on few rows.
    is_closed_form: bool = False

    def likelihood(self, problem: Problem) -> Likelihood:
        return glm_of(self.family, self.support, problem.spec.link_name)

    def estimate(self, problem: Problem, like: Estimate | None) -> Estimate:
        """`like` is a fit of the same model to overlapping rows, which may speed the search."""
        likelihood = self.likelihood(problem)
        if problem.spec.is_penalised:
            return self.penalised(problem, likelihood)
        return self.unpenalised(problem, likelihood, like)

    def unpenalised(self, problem: Problem, likelihood: Likelihood, like: Estimate | None) -> Estimate:
        return maximum_likelihood(self.start(problem, likelihood, like), likelihood)

    def penalised(self, problem: Problem, likelihood: Likelihood) -> Estimate:
        spec, null = problem.spec, null_estimate(problem.rows, likelihood, problem.encoding.intercept)
        return penalised(null, problem.design, spec.lasso_share, spec.penalty, spec.is_least_squares)

    def start(self, problem: Problem, likelihood: Likelihood, like: Estimate | None) -> Start:
        is_like = like is not None and like.design.layout.encoding is problem.encoding and problem.spec.method is None
        return (resumed(like, problem.source) if like and is_like else None) or start_for(problem.design, likelihood)

    def parameter_names(self, problem: Problem) -> list[str]:
        """One for each entry of the flat vector of parameters."""
        return problem.encoding.labels

    def results(self, at: AtEstimates) -> Any:
        """statsmodels' results at our estimates."""
        from linearlab.models import backend  # A second to import, which scoring can spare.

        return backend.glm(at)

    def mean(self, link: str, eta: Array) -> Array:
        """Linear predictors x rows -> outcomes x rows."""
        return INVERSES[link].mean(eta)

    def slopes(self, link: str, eta: Array) -> Array:
        """The Jacobian of `mean`: outcomes x linear predictors x rows."""
        return INVERSES[link].slope(eta)[None]

    def ratio_name(self, spec: Spec, response: Response) -> str | None:
        """What an exponentiated coefficient is called, if it means anything."""
        if not response.log and spec.link_name != "log":
            return {"logit": "Odds ratio", "cloglog": "Hazard ratio"}.get(spec.link_name)
        if self.response == "event" or (response.is_indicator and not spec.exposure):
            return "Risk ratio"
        return "Rate ratio" if spec.exposure or self.is_for_counts else "Ratio"

    def estimator(self, spec: Spec) -> str:
        """For the methods paragraph: "Coefficients were estimated by ..."."""
        return "maximum likelihood" if self.family.saturated else "quasi-likelihood"
