"""The public functions that take data either in memory or in partitions."""

from typing import Any

from linearlab import distributed, fitting
from linearlab.fitting import Fit
from linearlab.spec import Spec


def fit(data: Any, formula: str, model: str = "linear", **options: Any) -> Fit:
    """Fit a model to a Table, a DataFrame or a file; or, with Dask, to a Dask DataFrame, a folder or a pattern.

    The options are the fields of `Spec`.
    """
    if distributed.is_partitioned(data):
        return distributed.fit_partitioned(data, Spec.of(formula, model=model, **options))
    return fitting.fit(data, formula, model, **options)
