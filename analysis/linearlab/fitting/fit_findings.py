"""The findings that a fit gives rise to."""

from collections.abc import Iterator

import numpy as np

from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.findings import Finding, quoted
from linearlab.inference.covariance import Covariance
from linearlab.kernel.block import Block
from linearlab.solvers.estimate import Estimate

_FEW_CLUSTERS = 15
# Earlier columns leave less than this share of a nearly redundant column's sum of squares.
_NEARLY_NOTHING = 1e-6


def coefficient_labels(problem: Problem) -> list[str]:
    """With three or more classes, each label starts with the class that is set against the first."""
    labels, classes = problem.encoding.labels, problem.response.classes
    return [f"{name}: {label}" for name in classes[1:] for label in labels] if len(classes) > 2 else labels


def remarks(
    problem: Problem, estimate: Estimate, covariance: Covariance, statistics: dict[str, float]
) -> Iterator[Finding]:
    spec, response = problem.spec, problem.response
    if response.is_binary:
        others, event = response.classes
        message = f"The event is '{response.column}' = '{event}', against '{others}'."
        yield Finding("event", "info", message, columns=(response.column,))
    yield from _dropped_columns(problem, estimate)
    yield from _nearly_redundant(estimate)
    if estimate.separation:
        yield _separation(problem, estimate)
    if estimate.theta == np.inf:
        message = "The counts vary no more than a Poisson's, so this is the Poisson fit (theta is infinite)."
        yield Finding("no_overdispersion", "info", message)
    if spec.model in ("poisson", "negative_binomial") and "dispersion" in statistics and "aic" not in statistics:
        message = f"'{response.column}' holds fractions, so it is not a count and the model has no AIC."
        remedy = "Model the count with an exposure, or use quasi-Poisson or Tweedie."
        yield Finding("fractional_counts", "warning", message, remedy, (response.column,))
    if _is_exact(problem, statistics):
        message = (
            f"The predictors reproduce '{response.column}' exactly, so the errors and p-values are rounding noise."
        )
        yield Finding("exact_fit", "warning", message, "Remove the predictors that the response was computed from.")
    if covariance.clusters and covariance.clusters < _FEW_CLUSTERS:
        message = f"With only {covariance.clusters} clusters, even t intervals are only rough."
        yield Finding("few_clusters", "info", message, columns=(str(spec.cluster),))
    if covariance.blind is not None:
        message = (
            f"Some rows alone decide a coefficient (leverage 1), so its {spec.cov} error is undefined and left empty."
        )
        yield Finding("full_leverage", "warning", message, "Pool the levels that have a single row.")
    if estimate.discriminant and estimate.discriminant.shrinkage:
        message = (
            "The scatter within classes is singular or nearly so (few rows, or a column that is constant within "
            f"classes), so it is shrunk {estimate.discriminant.shrinkage:.0%} of the way to its diagonal."
        )
        yield Finding("shrinkage", "info", message)
    if spec.is_penalised or spec.rebalance:
        cause = "Rebalancing distorts the sample" if spec.rebalance else "The penalty pulls the estimates towards zero"
        yield Finding(
            "no_inference", "info", f"{cause}, so p-values and intervals would not be valid and are left out."
        )


def _is_exact(problem: Problem, statistics: dict[str, float]) -> bool:
    if problem.spec.is_least_squares:
        return statistics.get("r_squared", 0) > 1 - 1e-20 or statistics.get("null_deviance") == 0
    has_scatter = problem.spec.model in ("linear", "gaussian", "gamma", "inverse_gaussian")
    return has_scatter and statistics.get("deviance_explained", 0) > 1 - 1e-13


def _dropped_columns(problem: Problem, estimate: Estimate) -> Iterator[Finding]:
    encoding = problem.encoding
    if constant := [name for name, factor in encoding.factors.items() if len(factor.levels) == 1]:
        message = f"{quoted(constant)}: one label in all the rows used, so no effect can be estimated."
        yield Finding("aliased", "warning", message, "Remove it from the model.", tuple(constant))
    if not len(aliased := np.flatnonzero(estimate.is_aliased[: encoding.width()])):
        return
    layout = estimate.design.layout
    sizes = np.abs(layout.uncentred(estimate.columns.null)) * layout.typical_sizes(problem.source.preview)
    involved = np.flatnonzero((sizes > 1e-6 * sizes.max(axis=1, keepdims=True)).any(axis=0))
    causes = [name for name in encoding.sources(involved) if name not in encoding.sources(aliased)]
    reason = f"follows exactly from {quoted(causes)}" if causes else "is constant, empty or fixed by the other terms"
    each = "it" if len(aliased) == 1 else "each"
    labels = quoted(encoding.labels[at] for at in aliased)
    message = f"No estimate for {labels}: {each} {reason}. The fit is the same without."
    yield Finding("aliased", "warning", message, "Remove the redundant predictor.", encoding.sources(aliased))


def _nearly_redundant(estimate: Estimate) -> Iterator[Finding]:
    """Such as a total that a file has rounded. Powers and products overlap by nature, so only plain columns count."""
    design, kept = estimate.design, estimate.columns.kept
    layout, encoding = design.layout, design.layout.encoding
    if not len(layout.mix):
        return
    whole = Design(design.source, Layout.of(encoding, layout.centre)).total(Block.even_moments)[0]
    weak = kept[design.total(Block.even_moments)[0] < _NEARLY_NOTHING * whole[kept]]
    terms = [encoding.terms[encoding.columns[at].term] for at in weak]
    if names := [term.columns[0] for term in terms if term.is_plain]:
        message = (
            f"{quoted(names)}: fixed almost exactly by earlier predictors, as a rounded total is. "
            "The separate estimates of those predictors rest on the tiny remainder, and may mean nothing."
        )
        yield Finding("nearly_aliased", "warning", message, "Remove the redundant predictor.", tuple(names))


def _separation(problem: Problem, estimate: Estimate) -> Finding:
    separation, encoding = estimate.separation, problem.encoding
    assert separation is not None
    width = encoding.width()
    if separation.is_complete:  # Every coefficient is free then, so name those that do most of the separating.
        sizes = np.abs(estimate.written(separation.limits[0])).reshape(-1, width)
        sizes = (sizes * estimate.design.layout.typical_sizes(problem.source.preview))[:, int(encoding.intercept) :]
        involved = np.flatnonzero((sizes >= 0.3 * sizes.max(initial=0)).any(axis=0)) + encoding.intercept
    else:
        unbounded, _ = separation.affects(estimate.contrasts)
        involved = np.unique(np.flatnonzero(unbounded) % width)
    if encoding.intercept and involved.any():
        involved = involved[involved > 0]
    rows = "every row" if separation.is_complete else "some rows"
    message = (
        f"Separation: the outcome of {rows} is predicted perfectly by {quoted(encoding.labels[at] for at in involved)}."
    )
    if estimate.is_firth:
        message += " Ordinary estimates would be infinite, so these are Firth's, with profile intervals."
        remedy = "Check that no predictor is a consequence of the outcome."
    else:
        message += " The affected estimates are infinite; any others are the limits that they tend to."
        remedy = "For finite estimates, pool rare levels, remove the predictor, or use ridge."
    return Finding("separation", "warning", message, remedy, encoding.sources(involved))
