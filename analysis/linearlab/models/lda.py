"""Fisher's linear discriminant analysis."""

from dataclasses import dataclass

import numpy as np

from linearlab.design.coding import position_of
from linearlab.design.problem import Problem
from linearlab.design.response import Response
from linearlab.findings import InputError, quoted
from linearlab.kernel.rows import Array
from linearlab.models.multinomial import OfClasses
from linearlab.solvers.discriminant import discriminant
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family
from linearlab.spec import Spec


@dataclass(frozen=True, kw_only=True, eq=False)
class _Lda(OfClasses):
    def estimate(self, problem: Problem, like: Estimate | None) -> Estimate:
        return discriminant(problem.design, self.likelihood(problem), _priors(problem))

    def ratio_name(self, spec: Spec, response: Response) -> None:
        return None


def _priors(problem: Problem) -> Array | None:
    given, response = problem.spec.priors, problem.response
    if given is None:
        return None
    priors = np.ones(len(response.classes))
    if given != "equal":
        priors *= 0
        for label, prior in given.items():
            priors[position_of(label, response.classes, response.column)] = prior
    if not (np.isfinite(priors) & (priors > 0)).all():
        raise InputError(f"Priors need a positive number for each class: {quoted(response.classes)}.")
    return priors / priors.sum()


LDA = _Lda(
    name="lda",
    adjective="LDA",
    usual_title="linear discriminant analysis",
    page="lda",
    links=("logit",),
    response="classes",
    support="unit",
    family=Family("Binomial", is_discrete=True),
    options=frozenset({"priors", "rebalance"}),
    any_link_methods=(),
    needs_predictor=True,
    checks=(),
    has_effects=False,
    is_closed_form=True,
)
