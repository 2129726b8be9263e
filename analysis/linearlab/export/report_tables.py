"""The one list of a fit's tables. Pages, HTML, Word, Excel, LaTeX and the script all draw from it."""

from collections.abc import Callable
from typing import NamedTuple

from linearlab.export import estimate_tables, study_tables
from linearlab.export.contents import Contents
from linearlab.export.report_table import ReportTable
from linearlab.findings import InputError, quoted, unknown
from linearlab.fitting import Fit
from linearlab.inference.means import MOST_COMPARED
from linearlab.presentation import wording
from linearlab.presentation.tables import term_table

# Each takes a pass over the rows, and a longer table would not be read.
_MOST_MARGINAL_EFFECTS = 60
_OPTION_TABLES = {"by": "data", "described": "data", "means": "means", "subgroups": "subgroups", "models": "models"}
_OF_PREDICTORS = "a regression on a predictor, with its rows in memory"
Condition = Callable[[Fit, Contents], object]


class Entry(NamedTuple):
    """A table that `applies` can be chosen, and one that `is_usual` too is there unless the user chooses."""

    label: str
    build: Callable[[Fit, Contents], ReportTable | list[ReportTable]]
    applies: Condition = lambda fit, contents: True
    is_usual: Condition = lambda fit, contents: True
    needs: str = ""


def _has_rows(fit: Fit, _: Contents) -> bool:
    return fit.problem.is_in_memory


def _has_effects(fit: Fit, _: Contents) -> bool:
    return fit.problem.is_in_memory and fit.model.kind.has_effects and bool(fit.problem.encoding.predictors)


def _has_tests(fit: Fit, _: Contents) -> bool:
    # Under separation they need a refit, which rows on a cluster do not allow.
    can_test = fit.problem.is_in_memory if fit.estimate.has_infinite else fit.covariance.factor is not None
    return can_test and bool(fit.problem.encoding.predictors)


def _has_ratios(fit: Fit, _: Contents) -> bool:
    return bool(wording.ratio_name(fit.model)) and fit.coefficients["conf_low"].notna().any()


def _effects_add_something(fit: Fit, _: Contents) -> bool:
    are_coefficients = (
        fit.equation.link == "identity" and term_table(fit.model).eval("is_plain | is_reference")[1:].all()
    )
    return len(fit.model.terms) <= _MOST_MARGINAL_EFFECTS and not are_coefficients


def _means(fit: Fit, contents: Contents) -> list[ReportTable]:
    tables = []
    for column in contents.means:
        tables.append(means := study_tables.means(fit, column))
        if len(means.text) <= MOST_COMPARED:
            tables.append(study_tables.pairs(fit, column, contents))
    return tables


def _never(fit: Fit, _: Contents) -> bool:
    return False


# In the order of a paper.
TABLES = {
    "data": Entry("Data summary", study_tables.data_summary, _has_rows, needs="the rows in memory"),
    "coefficients": Entry("Coefficients", estimate_tables.coefficients),
    "crude": Entry(
        "Crude and adjusted",
        estimate_tables.crude_and_adjusted,
        lambda fit, c: _has_effects(fit, c) and len(fit.problem.encoding.predictors) > 1,
        _has_ratios,
        "a regression on two predictors or more",
    ),
    "standardised": Entry("Standardised", estimate_tables.standardised, _has_effects, _never, _OF_PREDICTORS),
    "models": Entry("Models side by side", estimate_tables.models, lambda _, c: c.models, needs="the option models"),
    "within": Entry(
        "Effects within levels",
        estimate_tables.within_levels,
        lambda fit, _: any(len(term.columns) > 1 for term in fit.problem.encoding.terms),
        needs="an interaction",
    ),
    "tests": Entry("Tests of terms", estimate_tables.term_tests, _has_tests, needs="a predictor, and no penalty"),
    "effects": Entry(
        "Marginal effects", estimate_tables.marginal_effects, _has_effects, _effects_add_something, _OF_PREDICTORS
    ),
    "means": Entry("Adjusted means", _means, lambda _, c: c.means, needs="the option means"),
    "subgroups": Entry("Subgroups", study_tables.of_subgroups, lambda _, c: c.subgroups, needs="the option subgroups"),
    "statistics": Entry("Model statistics", estimate_tables.statistics),
    "validation": Entry("Validation", study_tables.validation, _has_rows, _never, "the rows in memory"),
}


def available(fit: Fit, contents: Contents) -> list[str]:
    return [name for name, entry in TABLES.items() if entry.applies(fit, contents)]


def chosen(fit: Fit, contents: Contents) -> list[str]:
    """The names of the report's tables."""
    names = available(fit, contents)
    asked = {option: name for option, name in _OPTION_TABLES.items() if getattr(contents, option)}
    for name in [*(contents.tables or ()), *asked.values()]:
        if name not in TABLES:
            raise unknown("table", name, TABLES)
        if name not in names:
            raise InputError(
                f"The table '{name}' needs {TABLES[name].needs}. This fit has {quoted(names, len(names))}."
            )
    if contents.tables is None:
        return [name for name in names if TABLES[name].is_usual(fit, contents)]
    for option, name in asked.items():
        if name not in contents.tables:
            raise InputError(f"The option {option} is for the table '{name}'. Include that table, or leave it out.")
    return [name for name in names if name in contents.tables]


def built(fit: Fit, contents: Contents, name: str) -> list[ReportTable]:
    found = TABLES[name].build(fit, contents)
    return [table for table in (found if isinstance(found, list) else [found]) if len(table.text)]


def report_tables(fit: Fit, contents: Contents) -> dict[str, list[ReportTable]]:
    found = {}
    for name in chosen(fit, contents):
        try:
            found[name] = built(fit, contents, name)
        except InputError as error:
            raise InputError(f"The table '{TABLES[name].label}' cannot be made. {error} Or leave it out.") from None
    return found
