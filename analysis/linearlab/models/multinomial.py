"""Three or more classes, by the log odds of each against the first."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from linearlab.design.problem import Problem
from linearlab.kernel.rows import Array, Rows
from linearlab.models.at_estimates import AtEstimates
from linearlab.models.kind import ModelKind
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import Family
from linearlab.solvers.likelihood import Likelihood, Multinomial


def _saturated(_: Any, scale: float, rows: Rows) -> float:
    return 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class OfClasses(ModelKind):
    """With two classes, the one linear predictor is a logistic model's."""

    def likelihood(self, problem: Problem) -> Likelihood:
        classes = len(problem.response.classes)
        return Multinomial(classes - 1) if classes > 2 else super().likelihood(problem)

    def parameter_names(self, problem: Problem) -> list[str]:
        labels, classes = problem.encoding.labels, problem.response.classes
        return [f"{name}: {label}" for name in classes[1:] for label in labels] if len(classes) > 2 else labels

    def mean(self, link: str, eta: Array) -> Array:
        return softmax(np.insert(eta, 0, 0.0, axis=0), axis=0) if len(eta) > 1 else super().mean(link, eta)

    def slopes(self, link: str, eta: Array) -> Array:
        if len(eta) == 1:
            return super().slopes(link, eta)
        shares = self.mean(link, eta)
        return shares[:, None] * (np.eye(len(shares))[:, 1:, None] - shares[None, 1:])


@dataclass(frozen=True, kw_only=True, eq=False)
class _Multinomial(OfClasses):
    def penalised(self, problem: Problem, likelihood: Likelihood) -> Estimate:
        """As in glmnet, every class has its own penalised coefficients, so that none is special."""
        classes = likelihood.equations + 1
        found = super().penalised(problem, Multinomial(classes, has_reference=False))

        def against_first(vectors: Array) -> Array:
            by_class = vectors.reshape(*vectors.shape[:-1], classes, -1)
            return (by_class[..., 1:, :] - by_class[..., :1, :]).reshape(*vectors.shape[:-1], -1)

        assert found.path
        path = replace(found.path, coefficients=against_first(found.path.coefficients))
        return replace(found, likelihood=likelihood, beta=against_first(found.beta), path=path)

    def results(self, at: AtEstimates) -> Any:
        from linearlab.models import backend

        return backend.multinomial(at)


MULTINOMIAL = _Multinomial(
    name="multinomial",
    adjective="multinomial logistic",
    page="logistic",
    links=("logit",),
    response="classes",
    support="unit",
    family=Family("Binomial", saturated=_saturated, is_discrete=True),
    options=frozenset({"cov", "cluster", "solver"}),
    gives_way_to={"two": "logistic"},
    checks=("collinearity", "events"),
)
