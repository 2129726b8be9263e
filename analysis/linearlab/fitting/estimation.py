"""Estimates alone: folds and crude fits come here without paying for inference."""

from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.fitting.rebalance import at_real_prevalence, rebalanced
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import one_blas_thread
from linearlab.models import kind_of_model
from linearlab.solvers.estimate import Estimate


@one_blas_thread()
def estimate(problem: Problem, like: Estimate | None = None) -> Estimate:
    """The estimates. `like` is a fit of the same model to overlapping rows: it speeds the search and leaks nothing."""
    kind = kind_of_model(problem.spec.model)
    if not problem.spec.rebalance:
        return kind.estimate(problem, like)
    return at_real_prevalence(kind.estimate(rebalanced(problem), like), problem)


def start_from(problem: Problem, whole: Estimate | None) -> Estimate | None:
    """The fit to all rows, if a refit can use it as `like`."""
    return None if whole is None or problem.spec.rebalance or problem.spec.method or whole.root is None else whole


def linear_predictors(found: Estimate, rows: Rows) -> Array:
    """Equations x rows, for any rows of the same table, such as a held-out fold."""
    coefficients = found.beta.reshape(found.likelihood.equations, -1)
    return Design(rows, found.design.layout).each(lambda block: block.predictor(coefficients))
