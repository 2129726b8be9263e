"""A table and a Spec -> a Fit."""

from linearlab.fitting.result import Fit, fit, fit_problem, fit_spec

__all__ = ["Fit", "fit", "fit_problem", "fit_spec"]
