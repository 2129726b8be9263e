"""Actual against expected: the response beside the fit, in groups of rows."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linearlab.kernel.rows import Array, Rows, is_ones


def equal_groups(values: Array, count: int, weights: Array | None = None) -> Array:
    """Codes from 0 for groups of rising values and about equal weight. Ties stay together."""
    # Equal predictions can differ in their last digits.
    values = np.round(values / (np.abs(values).max() or 1.0), 12)
    shares = np.arange(1, count) / count - 1e-12
    edges = np.quantile(
        values, shares, weights=None if weights is None or is_ones(weights) else weights, method="inverted_cdf"
    )
    codes = np.searchsorted(np.unique(edges), values)
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def experience(groups: Array, rows: Rows, fitted: Array, variances: Array, exposure: Array) -> pd.DataFrame:
    """For each group: its rows and exposure, its actual and expected mean per unit of exposure, and their ratio.

    `variances` are of the groups' sums. If the model is right, the actual mean lies within `margin` of the expected one
    19 times in 20.
    """
    observed, weights = rows.y, rows.weights
    units = np.bincount(groups, weights * exposure)
    with np.errstate(all="ignore"):
        actual, expected = (np.bincount(groups, weights * values) / units for values in (observed, fitted))
        margin = ndtri(0.975) * np.sqrt(variances) / units
        columns = {
            "exposure": units,
            "actual": actual,
            "expected": expected,
            "ratio": actual / expected,
            "margin": margin,
        }
    return pd.DataFrame({"rows": np.bincount(groups, rows.counts).round().astype(int)} | columns)[units > 0]
