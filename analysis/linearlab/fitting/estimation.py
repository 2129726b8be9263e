"""Chooses the solver for a problem. Estimates only: folds and crude fits come here without paying for inference."""

from dataclasses import replace
from functools import partial

import numpy as np

from linearlab.design.coding import position_of
from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.findings import InputError, quoted
from linearlab.fitting.rebalance import at_real_prevalence, rebalanced
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import one_blas_thread
from linearlab.solvers.discriminant import discriminant
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.families import glm_of
from linearlab.solvers.firth import firth
from linearlab.solvers.inverse_link import best_of_either_sign
from linearlab.solvers.lad import least_absolute
from linearlab.solvers.least_squares import least_squares
from linearlab.solvers.likelihood import Glm, Likelihood, Multinomial
from linearlab.solvers.maximum_likelihood import maximum_likelihood
from linearlab.solvers.negative_binomial import moment_theta, negative_binomial
from linearlab.solvers.null import null_estimate
from linearlab.solvers.penalised import penalised
from linearlab.solvers.start import resumed, start_for


def likelihood_of(problem: Problem) -> Likelihood:
    classes = len(problem.response.classes)
    return Multinomial(classes - 1) if classes > 2 else glm_of(problem.spec)


@one_blas_thread()
def estimate(problem: Problem, like: Estimate | None = None) -> Estimate:
    """The estimates. `like` is a fit of the same model to overlapping rows: it speeds the search and leaks nothing."""
    if not problem.spec.rebalance:
        return _solve(problem, like)
    return at_real_prevalence(_solve(rebalanced(problem), like), problem)


def _solve(problem: Problem, like: Estimate | None) -> Estimate:
    spec, likelihood = problem.spec, likelihood_of(problem)
    if spec.model == "lda":
        return discriminant(problem.design, likelihood, _priors(problem))
    if spec.is_penalised:
        return _penalised(problem, likelihood)
    if spec.is_least_squares:
        assert isinstance(likelihood, Glm)
        fitted = least_squares(problem.design, likelihood)
        return least_absolute(fitted) if spec.method == "lad" else fitted
    if spec.model in ("linear", "gaussian") and spec.link_name == "inverse":
        assert isinstance(likelihood, Glm)
        return best_of_either_sign(problem.design, likelihood)

    is_like = like is not None and like.design.layout.encoding is problem.encoding and spec.method is None
    start = resumed(like, problem.source) if like and is_like else None
    start = start or start_for(problem.design, likelihood)
    if spec.model == "negative_binomial":
        return negative_binomial(start, partial(glm_of, spec))
    has_firth = spec.model in ("logistic", "binomial") and spec.link_name == "logit"
    found = None if spec.method == "firth" else maximum_likelihood(start, likelihood, finish_separated=not has_firth)
    if found is not None and not (has_firth and found.separation):
        return found
    assert isinstance(likelihood, Glm)
    return firth(start, likelihood, found.separation if found else None)


def _penalised(problem: Problem, likelihood: Likelihood) -> Estimate:
    """A negative binomial takes its theta from a penalised Poisson fit's residuals, then is fitted with that."""
    spec, rows = problem.spec, problem.rows

    def with_likelihood(chosen: Likelihood) -> Estimate:
        null = null_estimate(rows, chosen, problem.encoding.intercept)
        return penalised(null, problem.design, str(spec.method), spec.penalty, spec.is_least_squares)

    found = with_likelihood(likelihood)
    if spec.model != "negative_binomial":
        return found
    theta = moment_theta(found)
    return replace(with_likelihood(glm_of(spec, theta)) if np.isfinite(theta) else found, theta=theta)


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


def linear_predictors(found: Estimate, rows: Rows) -> Array:
    """Equations x rows, for any rows of the same table, such as a held-out fold."""
    coefficients = found.beta.reshape(found.likelihood.equations, -1)
    return Design(rows, found.design.layout).each(lambda block: block.predictor(coefficients))
