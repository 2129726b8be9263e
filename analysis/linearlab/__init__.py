"""Linear models with publishable inference, and decision thresholds that hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linearlab.findings import Finding, InputError

if TYPE_CHECKING:
    from linearlab.comparison.fits import compare, compare_families, crude_coefficients
    from linearlab.comparison.side_by_side import side_by_side
    from linearlab.comparison.subgroups import subgroups
    from linearlab.description.table_one import describe
    from linearlab.dispatch import choose_threshold, fit
    from linearlab.fitting import Fit
    from linearlab.fitting.checks import Diagnosis
    from linearlab.preparation import Table, read_table
    from linearlab.saved import Model, load_model
    from linearlab.scoring.evaluation import evaluate
    from linearlab.spec import Spec
    from linearlab.thresholds.certify import certify_threshold
    from linearlab.thresholds.curve import threshold_curve
    from linearlab.validation.held_out import out_of_fold

__all__ = [
    "Diagnosis",
    "Finding",
    "Fit",
    "InputError",
    "Model",
    "Spec",
    "Table",
    "certify_threshold",
    "choose_threshold",
    "compare",
    "compare_families",
    "crude_coefficients",
    "describe",
    "evaluate",
    "fit",
    "load_model",
    "out_of_fold",
    "read_table",
    "side_by_side",
    "subgroups",
    "threshold_curve",
]

# Loaded on first use, so that `linearlab --help` does not wait for pandas and statsmodels.
_HOMES = {
    "Diagnosis": "fitting.checks",
    "Fit": "fitting",
    "Model": "saved",
    "Spec": "spec",
    "Table": "preparation",
    "certify_threshold": "thresholds.certify",
    "choose_threshold": "dispatch",
    "compare": "comparison.fits",
    "compare_families": "comparison.fits",
    "crude_coefficients": "comparison.fits",
    "describe": "description.table_one",
    "evaluate": "scoring.evaluation",
    "fit": "dispatch",
    "load_model": "saved",
    "out_of_fold": "validation.held_out",
    "read_table": "preparation",
    "side_by_side": "comparison.side_by_side",
    "subgroups": "comparison.subgroups",
    "threshold_curve": "thresholds.curve",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'linearlab' has no attribute {name!r}")
    return getattr(import_module(f"linearlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
