"""Positive amounts whose variance grows with the cube of their mean."""

from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr

from linearlab.kernel.rows import Array, Rows
from linearlab.models.kind import POSITIVE_LINKS, ModelKind
from linearlab.solvers.families import Family, saturated_by_statsmodels


def _cdf(_: Any, rows: Rows, mean: Array, scale: Array) -> tuple[Array, Array]:
    root, ratio = np.sqrt(rows.y * scale), rows.y / mean
    return (ndtr((ratio - 1) / root) + np.exp(2 / (scale * mean) + log_ndtr(-(ratio + 1) / root)),) * 2


INVERSE_GAUSSIAN = ModelKind(
    name="inverse_gaussian",
    adjective="inverse Gaussian",
    links=POSITIVE_LINKS,
    support="positive",
    family=Family("InverseGaussian", saturated=saturated_by_statsmodels, cdf=_cdf, has_dispersion=True),
)
