"""A table and a Spec -> the rows and the encoding to fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from linearlab.design.coding import factorized, position_of, recoded, stored_numbers, usual_reference, without_unused
from linearlab.design.encoding import MISSING_LEVEL, Encoding, Factor, encode
from linearlab.design.formula import Variable
from linearlab.design.passes import Design
from linearlab.design.request import Request, read_request
from linearlab.design.response import Response, ResponseCounts, arrange_classes, checked_amounts
from linearlab.findings import Finding, InputError, counted, quoted
from linearlab.kernel.numbers import NumberColumns
from linearlab.kernel.rows import Array, Rows, RowSource, in_memory, is_ones, ones
from linearlab.preparation import Table
from linearlab.preparation.labelling import labelled_event
from linearlab.spec import Label, Spec

MAX_LEVELS = 2_000
_MOST_REASONS = 8
_LARGEST = 1e150  # Squares of larger numbers overflow.


class Cause(NamedTuple):
    """Why rows are left out: a column is missing there or, in a `role`, zero."""

    column: str
    role: str = ""

    def __str__(self) -> str:
        return f"the {self.role} column '{self.column}' is zero" if self.role else f"'{self.column}' is missing"


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that a solver needs. `used` marks the table's rows that are in `source`; None means all."""

    spec: Spec
    response: Response
    encoding: Encoding
    source: RowSource
    findings: tuple[Finding, ...] = ()
    used: Array | None = None
    lost: Mapping[Cause, int] = field(default_factory=dict)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.encoding, self.source)

    @property
    def rows(self) -> Rows:
        return in_memory(self.source)

    @property
    def is_in_memory(self) -> bool:
        return isinstance(self.source, Rows)

    @property
    def positions(self) -> Array:
        """Where each row stands in the table."""
        return np.arange(self.source.size) if self.used is None else np.flatnonzero(self.used)

    def trained_on(self, rows: Rows) -> "Problem":
        """The same model on other rows, such as a training fold, with knots and fill values learned from those."""
        return replace(self, source=rows, encoding=self.encoding.learned(rows, self.spec.missing == "fill"))


@dataclass(frozen=True, eq=False)
class Values:
    """A request's columns for the rows that can be used, with each label column's own levels."""

    numbers: NumberColumns
    labels: dict[str, tuple[Array, list[Label]]]
    used: Array | None
    lost: dict[Cause, int]
    filled: list[str]


def prepare(table: Table, spec: Spec) -> Problem:
    request = read_request(table, spec)
    values = read_values(request)
    size = len(table.frame) if values.used is None else int(values.used.sum())
    findings = [*request.findings, *lost_rows_findings(request, values.lost, size, len(table.frame))]
    levels = {column: found for column, (_, found) in values.labels.items()}
    rows = rows_of(request, values)
    encoding = learn_encoding(request, levels, values.filled, level_sizes(request, rows))
    if request.has_classes:
        response, classes = learn_classes(request, levels, rows.class_weights())
        rows = replace(rows, y=recoded(rows.y, classes))
    else:
        response = amount_response(request, tally := ResponseCounts.of(rows.y, rows.trials))
        rows = replace(rows, y=checked_amounts(spec, response, rows.y, rows.trials, tally))
    problem = Problem(settled(spec, response), response, encoding, rows, tuple(findings), values.used, values.lost)
    return problem.trained_on(rows)


def read_values(request: Request) -> Values:
    """Read the columns, and leave out the rows with a missing value or with no weight, trials or exposure."""
    spec, response = request.spec, request.formula.response.column
    amounts = [column for role, column in spec.roles.items() if role != "cluster"]
    numeric = dict.fromkeys([*([] if request.has_classes else [response]), *request.numbers, *amounts])
    categorical = [*([response] if request.has_classes else []), *request.factors, *filter(None, [spec.cluster])]
    numbers = NumberColumns({column: stored_numbers(request.series[column]) for column in numeric})
    labels = {column: factorized(request.series[column]) for column in categorical}

    gaps = _missing_numbers(numbers, request.table) | {
        column: codes < 0 for column, (codes, _) in labels.items() if len(codes) and codes.min() < 0
    }
    fillable = set(request.formula.predictors) - set(spec.roles.values()) if spec.missing == "fill" else set()
    filled = [column for column in gaps if column in fillable]
    for column in labels.keys() & filled:
        codes, levels = labels[column]
        labels[column] = np.where(codes < 0, np.int32(len(levels)), codes), [*levels, MISSING_LEVEL]
    reasons = {Cause(column): gap for column, gap in gaps.items() if column not in filled}
    reasons |= _empty_rows(spec, numbers, request.table)

    used = ~reduce(np.logical_or, reasons.values()) if reasons else None
    if used is not None:
        numbers = NumberColumns(numbers.stored, np.flatnonzero(used))
        labels = {column: (codes[used], levels) for column, (codes, levels) in labels.items()}
        filled = [column for column in filled if gaps[column][used].any()]
    labels = {column: without_unused(*coded) for column, coded in labels.items()}
    for variable in request.variables:
        _check_domain(variable, numbers)
    return Values(numbers, labels, used, {reason: int(mask.sum()) for reason, mask in reasons.items()}, filled)


def _missing_numbers(numbers: NumberColumns, table: Table) -> dict[str, Array]:
    gaps = {}
    for column in numbers.not_all_finite():
        if (huge := np.abs(numbers[column]) > _LARGEST).any():
            raise InputError(
                f"'{column}' is infinite or too large in {counted(huge.sum(), 'row')}, first in "
                f"{table.row_name(int(huge.argmax()))}. Correct those values or leave them blank."
            )
        if (gap := np.isnan(numbers[column])).any():
            gaps[column] = gap
    return gaps


def _empty_rows(spec: Spec, numbers: Mapping[str, Array], table: Table) -> dict[Cause, Array]:
    empty = {}
    for role, column in spec.roles.items():
        if role in ("offset", "cluster"):
            continue
        if (negative := numbers[column] < 0).any():
            raise InputError(
                f"The {role} column '{column}' is negative in {counted(negative.sum(), 'row')}, first in "
                f"{table.row_name(int(negative.argmax()))}. Correct those rows or filter them out."
            )
        if role == "frequency" and (numbers[column] % 1 > 0).any():
            raise InputError(f"The frequency column '{column}' holds fractions. Use it as weights instead.")
        if (zero := numbers[column] == 0).any():
            empty[Cause(column, role)] = zero
    return empty


def outside_domain(variable: Variable, values: Array) -> Array:
    return values <= 0 if variable.function == "log" else values < 0


def _check_domain(variable: Variable, numbers: Mapping[str, Array]) -> None:
    if variable.power > 1 and (np.abs(numbers[variable.column]) > _LARGEST ** (1 / variable.power)).any():
        raise InputError(f"{variable} is too large to compute. Use a lower power, a spline or smaller units.")
    if variable.function in ("log", "sqrt") and (outside := outside_domain(variable, numbers[variable.column])).any():
        raise InputError(
            f"{variable} is undefined in {counted(outside.sum(), 'row')}, where '{variable.column}' is "
            f"{'zero or ' if variable.function == 'log' else ''}negative. Use the plain column or a spline, "
            "or filter those rows out."
        )


def lost_rows_findings(request: Request, lost: Mapping[Cause, int], kept: int, total: int) -> list[Finding]:
    ranked = sorted(lost.items(), key=lambda item: -item[1])
    reasons = "; ".join(f"{reason} in {count:,}" for reason, count in ranked[:_MOST_REASONS])
    if rest := ranked[_MOST_REASONS:]:
        reasons += f"; and {counted(len(rest), 'other cause')}, each in at most {rest[0][1]:,}"
    if not kept:
        cause = f"No row can be used: {reasons}" if lost else "The table has no rows"
        raise InputError(f"{cause}. Leave out the emptiest columns, or check the file and its filters.")
    if not lost:
        return []
    many = total - kept > 0.05 * total
    # Rows with no response, weight or cluster are lost whatever is done about the predictors.
    others = [count for cause, count in ranked if cause.column not in request.formula.predictors]
    is_mendable = total - kept - max(others, default=0) > 0.05 * total
    return [
        Finding(
            "rows_dropped",
            "warning" if many else "info",
            f"{total - kept:,} of {total:,} rows are left out: {reasons}.",
            "Leave out a predictor with many gaps, or fill and flag missing predictors." if is_mendable else "",
            tuple(cause.column for cause, _ in ranked),
        )
    ]


def check_levels(column: str, count: int) -> None:
    if count > MAX_LEVELS:
        raise InputError(
            f"'{column}' has {count:,} different labels, over the limit of {MAX_LEVELS:,}. "
            "Leave it out if it is an ID or free text, or pool its rare levels."
        )


def level_sizes(request: Request, rows: Rows) -> dict[str, Array]:
    """Each level's weight times its exposure, if the largest is to be the reference."""
    if not request.spec.largest_reference:
        return {}
    weights = rows.weights if rows.exposure is None else rows.weights * rows.exposure
    return {column: np.bincount(codes, None if is_ones(weights) else weights) for column, codes in rows.codes.items()}


def learn_encoding(
    request: Request, levels: Mapping[str, Sequence[Label]], filled: Sequence[str], sizes: Mapping[str, Array]
) -> Encoding:
    factors = {}
    for column in request.factors:
        check_levels(column, len(levels[column]))
        known = levels[column][: max(len(levels[column]) - (column in filled), 1)]
        if (chosen := request.spec.reference.get(column)) is not None:
            reference = position_of(chosen, levels[column], column)
        elif column in sizes:
            reference = int(sizes[column][: len(known)].argmax())
        else:
            reference = usual_reference(request.series[column], known)
        factors[column] = Factor(levels=tuple(levels[column]), reference=reference)
    flags = [(Variable(column, "missing"),) for column in request.numbers if column in filled]
    formula = replace(request.formula, terms=(*request.formula.terms, *flags))
    encoding = encode(formula, factors, [column for column in request.numbers if request.kinds[column] == "date"])
    if not encoding.width():
        raise InputError(f"{quoted(factors)} cannot vary, so nothing is left to fit. Add a predictor or an intercept.")
    return encoding


def learn_classes(request: Request, levels: Mapping[str, Sequence[Label]], counts: Array) -> tuple[Response, list[int]]:
    column = request.formula.response.column
    spec, event = request.spec, labelled_event(request.table.preparation, column)
    if spec.positive is None and column not in spec.reference and len(levels[column]) == 2 and event in levels[column]:
        spec = spec.changed(positive=event)
    classes, class_of_level = arrange_classes(
        spec, column, levels[column], counts, usual_reference(request.series[column], levels[column])
    )
    return Response(column=column, classes=tuple(classes)), class_of_level


def amount_response(request: Request, tally: ResponseCounts) -> Response:
    variable, is_indicator = request.formula.response, tally.zero + tally.full == tally.rows and not request.spec.trials
    return Response(column=variable.column, log=bool(variable.function), is_indicator=is_indicator)


def settled(spec: Spec, response: Response) -> Spec:
    """Logistic and multinomial are one request, told apart by the number of classes."""
    other = spec.traits.gives_way_to.get("many" if len(response.classes) > 2 else "two")
    return spec.changed(model=other) if other else spec


def rows_of(request: Request, values: Values) -> Rows:
    """The response is as read: amounts, or the codes of its levels."""
    spec, response = request.spec, request.formula.response.column
    y = values.labels[response][0] if request.has_classes else values.numbers[response]
    role = {name: values.numbers[column] for name, column in spec.roles.items() if name != "cluster"}
    multipliers = [role[name] for name in ("weights", "frequency", "trials") if name in role]
    return Rows(
        numbers=values.numbers.only(request.numbers),
        codes={column: values.labels[column][0] for column in request.factors},
        y=y,
        weights=reduce(np.multiply, multipliers) if multipliers else ones(len(y)),
        offset=offset_of(role),
        frequency=role.get("frequency"),
        trials=role.get("trials"),
        exposure=role.get("exposure"),
        cluster=values.labels[spec.cluster][0] if spec.cluster else None,
    )


def offset_of(role: Mapping[str, Array]) -> Array | None:
    parts = [np.log(values) if name == "exposure" else values for name, values in role.items() if name in _OFFSETS]
    return reduce(np.add, parts) if parts else None


_OFFSETS = ("exposure", "offset")
