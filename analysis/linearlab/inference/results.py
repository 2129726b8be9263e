"""The results object that users get: in the columns as the formula writes them, with the rows and our labels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from linearlab.design.layout import Layout
from linearlab.design.passes import Design
from linearlab.findings import InputError, quoted
from linearlab.inference.contrasts import Inference
from linearlab.inference.statistics import log_likelihood
from linearlab.kernel.rows import Array, is_ones
from linearlab.solvers.likelihood import Glm


def labelled_results(inference: Inference, index: pd.Index, statistics: Mapping[str, float]) -> Any:
    """`index` labels the table's rows. Aliased columns are left out."""
    problem, estimate, covariance = inference.problem, inference.estimate, inference.covariance
    if covariance.factor is None or estimate.root is None:
        raise InputError(
            "This fit has no statsmodels results, since LDA, penalised and rebalanced fits have no valid standard "
            "errors. Fit an unpenalised regression for those."
        )
    kept, columns = ~estimate.is_aliased, estimate.columns.kept
    contrasts, plain = estimate.contrasts[kept], inference.at_estimates()
    root, factor = contrasts @ estimate.root, contrasts @ covariance.factor
    table = cache(lambda confidence: inference.coefficients(confidence)[kept])
    null = (
        log_likelihood(problem, estimate, covariance.n, statistics["null_deviance"])
        if "aic" in statistics and "null_deviance" in statistics
        else None
    )
    ours = {"llf": "log_likelihood", "aic": "aic", "bic": "bic"}
    at = replace(
        plain,
        names=[problem.encoding.labels[column] for column in columns],
        params=contrasts @ estimate.beta,
        unscaled_covariance=root @ root.T,
        covariance=factor @ factor.T,
        scale=covariance.dispersion or 1.0,
        lacks_error=plain.lacks_error and (lambda written: inference.lacks_error(written @ contrasts)),
        profile=table if inference.needs_profile(contrasts).any() else None,
        figures={theirs: statistics.get(name, np.nan) for theirs, name in ours.items()}
        | {"llnull": np.nan if null is None else null, "null_deviance": statistics.get("null_deviance", np.nan)}
        # A likelihood ratio knows nothing of robust errors, nor of Firth's penalty.
        | ({"llr_pvalue": np.nan} if inference.is_robust or estimate.is_firth else {}),
        notes=tuple(_notes(inference)),
    )
    if not problem.is_in_memory:
        return inference.kind.results(at)
    rows, likelihood = problem.rows, estimate.likelihood
    precisions = likelihood.precisions(rows) if isinstance(likelihood, Glm) else rows.weights

    def exog() -> Array:
        return Design(rows, Layout.of(problem.encoding).selecting(columns)).each(lambda block: block.matrix().T).T

    index = index if problem.used is None else index[problem.positions]
    return inference.kind.results(
        replace(at, rows=rows, index=index, exog=exog, precisions=None if is_ones(precisions) else precisions)
    )


def _notes(inference: Inference) -> Iterator[str]:
    estimate = inference.estimate
    names = np.array(inference.kind.parameter_names(inference.problem))
    yield "Linear Lab found the estimates and their covariance, with no iteration in statsmodels."
    yield "The log-likelihood, AIC and BIC follow R."
    if inference.problem.spec.method == "lad":
        yield "The method is least absolute deviations. The pseudo R-squared counts each row once."
    if estimate.is_aliased.any():
        yield f"Redundant, and left out: {quoted(names[estimate.is_aliased])}."
    if estimate.is_firth:
        yield "The estimates are Firth's. Where they use the profile likelihood, so do z, p and the intervals."
    elif estimate.separation:
        separated = names[inference.is_separated(estimate.contrasts) & ~estimate.is_aliased]
        yield f"No finite estimate exists for {quoted(separated)}. The large numbers shown stand in for infinity."
