"""Checks a Spec against a table's columns, before any row is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from linearlab.design.formula import Formula, Variable, parse
from linearlab.findings import Finding, InputError, quoted, unknown
from linearlab.preparation import Kind, Preparation, Table, column_role, kind_of, label_key
from linearlab.preparation.extending import ancestors_of, is_decided_by, leaks_into
from linearlab.spec import Spec

_FEW_LEVELS = 20
_FEW_STRAYS = 5
_TRUTHS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Request:
    """A Spec with its formula parsed, in which every categorical predictor is written C(column)."""

    table: Table
    spec: Spec
    formula: Formula
    series: dict[str, pd.Series]
    kinds: dict[str, Kind]
    findings: tuple[Finding, ...]
    # Set when rows other than those in `series` show that the response is a share.
    has_shares: bool = False

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.formula.terms for variable in term))

    @property
    def numbers(self) -> list[str]:
        return list(dict.fromkeys(variable.column for variable in self.variables if variable.function != "C"))

    @property
    def factors(self) -> list[str]:
        return [variable.column for variable in self.variables if variable.function == "C"]

    @cached_property
    def has_classes(self) -> bool:
        """Whether the response is a label, rather than an amount, a count or a share."""
        spec, column = self.spec, self.formula.response.column
        if spec.traits.response != "event" or spec.trials:
            return spec.traits.response == "classes"
        if self.kinds[column] == "number" and (spec.weights or spec.traits.reads_shares):
            return not (self.has_shares or self.series[column].between(0, 1, inclusive="neither").any())
        return True


def read_request(table: Table, spec: Spec) -> Request:
    frame = table.frame
    columns = dict.fromkeys(frame.columns.tolist())
    for column in [*spec.roles.values(), *spec.reference]:
        if column not in columns:
            raise unknown("column", column, columns)
    series: dict[str, pd.Series] = {}
    skipped: list[str] = []

    def dot() -> list[str]:
        series.update(frame.items())
        skipped[:] = [name for name in columns if name not in table.unusable and _names_rows(table, series[name])]
        return [name for name in columns if name not in skipped and name not in spec.roles.values()]

    formula = parse(spec.formula, columns, dot)
    used = [formula.response.column, *formula.predictors, *spec.roles.values()]
    for column in used:
        if column in table.unusable:
            raise InputError(table.unusable[column])
    series = series_of(series or frame, used, spec, formula)
    kinds = {column: kind_of(values) for column, values in series.items()}
    for column in dict.fromkeys(v.column for term in formula.terms for v in term if v.function != "C"):
        if kinds[column] == "label" and (message := _numbers_as_text(table, series[column])):
            raise InputError(message)
    terms = dict.fromkeys(tuple(dict.fromkeys(_typed(v, kinds[v.column]) for v in term)) for term in formula.terms)
    skipped = [name for name in skipped if name not in series]
    findings = (*[_skipped_finding(skipped)] * bool(skipped), *_leak_findings(formula, table.preparation))
    request = Request(table, spec, replace(formula, terms=tuple(terms)), series, kinds, findings)
    _check_roles(request)
    return request


def series_of(
    frame: Mapping[str, pd.Series], columns: Iterable[str], spec: Spec, formula: Formula
) -> dict[str, pd.Series]:
    amount = formula.response.column if spec.traits.response == "amount" else None
    return {column: as_amount(frame[column]) if column == amount else frame[column] for column in columns}


def as_amount(series: pd.Series) -> pd.Series:
    """True and false count as 1 and 0, as they do in a column with no gaps, which pandas holds as booleans."""
    if kind_of(series) != "label" or series.dtype == bool:
        return series
    values = {label: _TRUTHS.get(label_key(label)) for label in series.dropna().unique()[:10]}
    return series if None in values.values() else series.map(values).astype(float)


def _names_rows(table: Table, series: pd.Series) -> bool:
    is_name = kind_of(series) == "label" and column_role(series) in ("identifier", "text")
    return is_name and not _numbers_as_text(table, series)


def _numbers_as_text(table: Table, series: pd.Series) -> str | None:
    """Why a DataFrame's text column should not become categories unasked. A file's types are settled in reading."""
    if series.dtype != "str" or table.digest or len(first := series.array[:1_000].unique()) <= _FEW_LEVELS:
        return None
    if table.preparation.styles or pd.isna(pd.to_numeric(first, errors="coerce")).mean() > 0.5:
        return None
    labels = pd.Series(series.dropna().unique())
    numbers = pd.to_numeric(labels, errors="coerce")
    strays = labels[numbers.isna()]
    # Whole numbers with no word among them may well be codes.
    if len(strays) > _FEW_STRAYS or not (len(strays) or (numbers % 1 > 0).any()):
        return None
    return (
        f"'{series.name}' holds numbers as text{f', with {quoted(strays)} among them' if len(strays) else ''}. "
        f"Convert it with pandas.to_numeric, or write {Variable(str(series.name), 'C')} to use it as categories."
    )


def _typed(variable: Variable, kind: Kind) -> Variable:
    if kind != "label" or variable.function == "C":
        return variable
    if variable != Variable(variable.column):
        raise InputError(f"{variable} needs numbers, but '{variable.column}' holds labels. Use the plain column.")
    return Variable(variable.column, "C")


def _check_roles(request: Request) -> None:
    spec, response = request.spec, request.formula.response
    for role, column in spec.roles.items():
        if role != "cluster" and request.kinds[column] == "label" and request.series[column].dtype.kind != "b":
            raise InputError(f"The {role} column '{column}' holds labels. Choose a column of numbers.")
        if column == response.column:
            raise InputError(f"'{column}' is the response, so it cannot also be the {role}. Choose another column.")
    if spec.interest and spec.interest not in request.formula.predictors:
        raise unknown("predictor", spec.interest, request.formula.predictors)
    for column in spec.reference:
        if column in request.numbers and column not in request.factors:
            raise InputError(f"'{column}' is used as a number, so it has no reference level. Write C({column}).")
    if request.has_classes and response.function:
        raise InputError(f"A class has no logarithm. Write '{response.column}' alone on the left of the formula.")
    is_label = request.kinds[response.column] == "label" and request.series[response.column].dtype.kind != "b"
    if is_label and not request.has_classes:
        examples = quoted(request.series[response.column].dropna().head(50).unique()[:3])
        needs = f"the {spec.model} model needs numbers. Use logistic regression or LDA"
        if spec.trials:
            needs = "with trials it must count successes. Leave out the trials"
        raise InputError(
            f"'{response.column}' holds labels such as {examples}, and {needs}, or choose another response."
        )
    if spec.traits.needs_predictor and not (request.formula.intercept and request.formula.terms):
        raise InputError(
            f"{spec.traits.label} needs an intercept and at least one predictor. Add a predictor, and remove any - 1."
        )


def _leak_findings(formula: Formula, preparation: Preparation) -> list[Finding]:
    response = formula.response.column
    parts = [name for name in formula.predictors if name in ancestors_of(response, preparation)]
    leaks = [name for name in formula.predictors if leaks_into(response, name, preparation)]
    if not (leaks := leaks or parts * is_decided_by(response, parts, preparation)):
        message = (
            f"The response '{response}' is derived in part from {quoted(parts)}, which is one cause of their link."
        )
        return [Finding("part_of_response", "info", message, columns=tuple(parts))] * bool(parts)
    message = f"The response '{response}' leaks into {quoted(leaks)}, since the one is derived from the other."
    remedy = "Leave out such a predictor, or these results will not hold where the response is unknown."
    return [Finding("leak", "warning", message, remedy, tuple(leaks))]


def _skipped_finding(columns: list[str]) -> Finding:
    return Finding(
        "columns_skipped",
        "info",
        f"The dot in the formula leaves out {quoted(columns)}, since IDs and free text predict nothing for a new row.",
        "Name a column in the formula to use it.",
        tuple(columns),
    )
