"""The findings that a fit gives rise to."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.design.problem import Problem
from linearlab.findings import Finding, quoted
from linearlab.inference.contrasts import Inference
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.estimate import Estimate
from linearlab.solvers.likelihood import NO_MARGIN, Likelihood

_FEW_CLUSTERS = 15
# Earlier columns leave less than this share of a nearly redundant column's sum of squares.
_NEARLY_NOTHING = 1e-6


def remarks(inference: Inference, statistics: dict[str, float], is_retransformed: bool) -> Iterator[Finding]:
    problem, estimate, covariance = inference.problem, inference.estimate, inference.covariance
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
    if (
        spec.traits.is_for_counts
        and inference.kind.family.saturated
        and "dispersion" in statistics
        and "aic" not in statistics
    ):
        message = f"'{response.column}' holds fractions, so it is not a count and the model has no AIC."
        remedy = "Model the count with an exposure, or use quasi-Poisson or Tweedie."
        yield Finding("fractional_counts", "warning", message, remedy, (response.column,))
    if _is_exact(inference, statistics):
        message = (
            f"The predictors reproduce '{response.column}' exactly, so the errors and p-values are rounding noise."
        )
        yield Finding("exact_fit", "warning", message, "Remove the predictors that the response was computed from.")
    if covariance.clusters and covariance.clusters < _FEW_CLUSTERS:
        message = f"With only {covariance.clusters} clusters, even t intervals are only rough."
        yield Finding("few_clusters", "info", message, columns=(str(spec.cluster),))
    if is_retransformed:
        message = (
            f"The scatter of {response.name} is uneven, so predicted means and effects on them come from a fit of the "
            f"same terms to '{response.column}' itself. The coefficients describe its geometric mean."
        )
        yield Finding("uneven_scatter", "info", message, columns=(response.column,))
    if covariance.blind is not None and spec.cluster:
        message = "A level that lies within one cluster has no clustered error, so its interval is left empty."
        yield Finding("within_cluster", "info", message, columns=(spec.cluster,))
    elif covariance.blind is not None:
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


def _is_exact(inference: Inference, statistics: dict[str, float]) -> bool:
    """Whether the residuals are rounding error, against the response's spread or against its size."""
    if (
        "null_deviance" not in statistics
        or not inference.kind.family.has_dispersion
        or inference.kind.family.is_discrete
    ):
        return False
    deviance, null = statistics["deviance"], statistics["null_deviance"]
    if inference.problem.spec.is_least_squares:
        return deviance <= 1e-20 * null + 1e-30 * statistics["n"] * statistics["mean"] ** 2
    return deviance < 1e-13 * null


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
        unbounded = separation.affects(estimate.contrasts)
        involved = np.unique(np.flatnonzero(unbounded) % width)
    if encoding.intercept and involved.any():
        involved = involved[involved > 0]
    causes = _separated_levels(problem, estimate) or {
        encoding.labels[at]: encoding.sources([int(at)]) for at in involved
    }
    rows = "every row" if separation.is_complete else "some rows"
    message = f"Separation: the outcome of {rows} is predicted perfectly by {quoted(causes)}."
    if estimate.is_firth:
        message += " Ordinary estimates would be infinite, so these are Firth's, with profile intervals."
        remedy = "Check that no predictor is a consequence of the outcome."
    else:
        message += " The affected estimates are infinite, or missing where even the sign is open."
        message += " Any others are the limits that they tend to."
        remedy = "For finite estimates, pool rare levels, remove the predictor, or use ridge."
    return Finding("separation", "warning", message, remedy, tuple(dict.fromkeys(sum(causes.values(), ()))))


def _separated_levels(problem: Problem, estimate: Estimate) -> dict[str, tuple[str, ...]]:
    """The levels that have only separated rows, if those are all such rows. The reference may be one."""
    factors, separation = problem.encoding.factors, estimate.separation
    assert separation is not None
    is_separated = partial(_is_separated, estimate.likelihood, separation.limits)
    sizes = {name: len(factor.levels) for name, factor in factors.items()}
    ordinary = dict(zip(factors, estimate.design.total(partial(_ordinary_rows, is_separated, sizes)), strict=True))
    if estimate.design.total(partial(_unexplained_rows, is_separated, ordinary)):
        return {}
    return {
        f"{name}[{factors[name].levels[code]}]": (name,)
        for name, counts in ordinary.items()
        for code in np.flatnonzero(counts == 0)
    }


def _is_separated(likelihood: Likelihood, limits: tuple[Array, ...], block: Block) -> Array:
    return np.any([likelihood.margins(block, limit) > NO_MARGIN for limit in limits], axis=(0, 1))


def _ordinary_rows(is_separated: Callable[[Block], Array], sizes: dict[str, int], block: Block) -> tuple[Array, ...]:
    ordinary = ~is_separated(block) * block.rows.counts
    return tuple(np.bincount(block.rows.codes[name], ordinary, size) for name, size in sizes.items())


def _unexplained_rows(is_separated: Callable[[Block], Array], ordinary: dict[str, Array], block: Block) -> int:
    unexplained = is_separated(block)
    for name, counts in ordinary.items():
        unexplained &= counts[block.rows.codes[name]] > 0
    return int(unexplained.sum())
