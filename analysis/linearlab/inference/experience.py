"""Actual against expected: the response beside the fit, in groups of rows."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linearlab.kernel.rows import Array, spread


def equal_groups(values: Array, count: int, weights: Array | None = None) -> Array:
    """Codes from 0 for groups of rising values and about equal weight. Ties stay together."""
    sample = spread(len(values), 50_000)
    shares = np.arange(1, count) / count
    edges = np.quantile(
        values[sample], shares, weights=None if weights is None else weights[sample], method="inverted_cdf"
    )
    codes = np.searchsorted(np.unique(edges), values)
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def experience(
    groups: Array, observed: Array, fitted: Array, variance: Array, weights: Array, exposure: Array
) -> pd.DataFrame:
    """For each group: its rows and exposure, its actual and expected mean per unit of exposure, and their ratio.

    If the model is right, the actual mean lies within `margin` of the expected one 19 times in 20.
    """
    units = np.bincount(groups, weights * exposure)
    with np.errstate(all="ignore"):
        actual, expected = (np.bincount(groups, weights * values) / units for values in (observed, fitted))
        margin = ndtri(0.975) * np.sqrt(np.bincount(groups, weights * variance)) / units
        columns = {
            "exposure": units,
            "actual": actual,
            "expected": expected,
            "ratio": actual / expected,
            "margin": margin,
        }
    return pd.DataFrame({"rows": np.bincount(groups)} | columns)[units > 0]
