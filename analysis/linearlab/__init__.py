"""Linear models with publishable inference, and decision thresholds that hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linearlab.findings import Finding, InputError

if TYPE_CHECKING:
    from linearlab.decisions.certify import certify_threshold
    from linearlab.decisions.curve import threshold_curve
    from linearlab.decisions.validation import out_of_fold
    from linearlab.dispatch import choose_threshold, fit
    from linearlab.fitting import Fit
    from linearlab.fitting.comparison import compare, compare_families, crude_coefficients
    from linearlab.fitting.diagnosis import Diagnosis
    from linearlab.model import Model, load_model
    from linearlab.spec import Spec
    from linearlab.tables import Table, read_table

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
    "fit",
    "load_model",
    "out_of_fold",
    "read_table",
    "threshold_curve",
]

# Loaded on first use, so that `linearlab --help` does not wait for pandas and statsmodels.
_HOMES = {
    "Diagnosis": "fitting.diagnosis",
    "Fit": "fitting",
    "Model": "model",
    "Spec": "spec",
    "Table": "tables",
    "certify_threshold": "decisions.certify",
    "choose_threshold": "dispatch",
    "compare": "fitting.comparison",
    "compare_families": "fitting.comparison",
    "crude_coefficients": "fitting.comparison",
    "fit": "dispatch",
    "load_model": "model",
    "out_of_fold": "decisions.validation",
    "read_table": "tables",
    "threshold_curve": "decisions.curve",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'linearlab' has no attribute {name!r}")
    return getattr(import_module(f"linearlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
