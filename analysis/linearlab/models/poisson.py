"""Counts whose variance is their mean, or a multiple of it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import pdtr

from linearlab.kernel.rows import Array, Rows
from linearlab.models.kind import POSITIVE_LINKS, ModelKind
from linearlab.solvers.families import Family, saturated_by_statsmodels


def saturated_counts(family: Any, scale: float, rows: Rows) -> float:
    """NaN for fractions, which have no likelihood."""
    if (rows.y != np.floor(rows.y)).any():
        return np.nan
    return saturated_by_statsmodels(family, scale, rows.take(np.flatnonzero(rows.y)))


def count_bounds(y: Array, up_to: Callable[[Array], Array]) -> tuple[Array, Array] | None:
    return None if (y % 1).any() else (np.where(y < 1, 0, up_to(y - 1)), up_to(y))


def _cdf(_: Any, rows: Rows, mean: Array, scale: Array) -> tuple[Array, Array] | None:
    return count_bounds(rows.y, lambda k: pdtr(k, mean))


POISSON = ModelKind(
    name="poisson",
    adjective="Poisson",
    links=POSITIVE_LINKS,
    support="nonnegative",
    family=Family("Poisson", saturated=saturated_counts, cdf=_cdf, is_discrete=True),
    is_for_counts=True,
    accumulates=True,
    checks=("shape", "balance", "overdispersion", "zeros", "distribution", "influence", "collinearity"),
    if_overdispersed=("negative_binomial", "quasipoisson"),
)
QUASIPOISSON = replace(
    POISSON,
    name="quasipoisson",
    adjective="quasi-Poisson",
    family=Family("Poisson", has_dispersion=True, is_discrete=True),
    checks=("shape", "balance", "spread", "influence", "collinearity"),
    if_overdispersed=(),
)
