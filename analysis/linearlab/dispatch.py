"""The public functions that take data either in memory or in partitions."""

from typing import Any

from linearlab import distributed, fitting
from linearlab.fitting import Fit
from linearlab.model.decision import Policy
from linearlab.model.new_data import Data
from linearlab.spec import Spec


def fit(data: Any, formula: str, model: str = "linear", **options: Any) -> Fit:
    """Fit a model to a Table, a DataFrame or a file; or, with Dask, to a Dask DataFrame, a folder or a pattern.

    The options are the fields of `Spec`.
    """
    if distributed.is_partitioned(data):
        return distributed.fit_partitioned(data, Spec.of(formula, model=model, **options))
    return fitting.fit(data, formula, model, **options)


def choose_threshold(
    fit: Fit, rule: str = "f_beta", target: float | None = None, *, test: Data | None = None, **options: Any
) -> Fit:
    """The fit with its threshold, guarantee and curve, ready to save. The options are the fields of `Policy`.

    `test` holds labelled rows that the model never saw, to be used in place of folds.
    """
    if fit.problem.is_in_memory:
        from linearlab.thresholds import choose

        return choose.choose_threshold(fit, rule, target, test=test, **options)
    from linearlab.distributed.held_out import with_threshold

    return with_threshold(fit, Policy.of(rule=rule, target=target, test=None if test is None else "test", **options))
