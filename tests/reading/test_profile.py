"""The summaries on the Data page count every row."""

import numpy as np
import pandas as pd
import pytest

from linearlab.preparation.profile import profile

COLUMNS = {
    "skewed": lambda rng, rows: rng.lognormal(0, 2, rows),
    "sorted": lambda rng, rows: np.sort(rng.normal(size=rows)),
    "tied": lambda rng, rows: 1.0 * rng.poisson(0.7, rows),
    "in step with the sample": lambda rng, rows: np.arange(rows) % 20 + rng.random(rows),
}


@pytest.mark.parametrize("rows", [51, 200_000, 200_001])
@pytest.mark.parametrize("shape", COLUMNS)
def test_the_median_and_the_histogram_are_exact(shape, rows):
    values = COLUMNS[shape](np.random.default_rng(0), rows)
    found = profile(pd.Series([np.nan, *values]))
    assert found.spread == (values.min(), np.median(values), values.max())
    assert found.counts.sum() == rows
    if shape != "tied":
        assert found.counts.tolist() == np.histogram(values, len(found.counts))[0].tolist()
