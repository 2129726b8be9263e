"""Positive amounts whose standard deviation is in proportion to their mean."""

from typing import Any

from scipy.special import gammainc

from linearlab.kernel.rows import Array, Rows
from linearlab.models.kind import POSITIVE_LINKS, ModelKind
from linearlab.solvers.families import Family, saturated_by_statsmodels


def _cdf(_: Any, rows: Rows, mean: Array, scale: Array) -> tuple[Array, Array]:
    return (gammainc(1 / scale, rows.y / (mean * scale)),) * 2


GAMMA = ModelKind(
    name="gamma",
    adjective="Gamma",
    links=POSITIVE_LINKS,
    support="positive",
    family=Family("Gamma", saturated=saturated_by_statsmodels, cdf=_cdf, has_dispersion=True, has_one_shape=True),
)
