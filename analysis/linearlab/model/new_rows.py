"""Reads new rows as the training rows were read, and says why a row cannot be scored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from linearlab.design.columns import factorized, numbers_of, positions_among
from linearlab.design.encoding import MISSING_LEVEL, Encoding
from linearlab.design.problem import offset_of, outside_domain
from linearlab.design.rows import Array, Rows, not_all_finite, ones
from linearlab.findings import InputError
from linearlab.spec import Spec
from linearlab.tables import Kind, Preparation, conform


@dataclass(frozen=True, eq=False)
class NewRows:
    """`problems` hold messages indexed by row position. A row with one has stand-in values and must not be scored.

    `frame` is as it was given, and `typed` has the model's columns as training read them.
    """

    frame: pd.DataFrame
    typed: pd.DataFrame
    rows: Rows
    problems: list[pd.Series]

    @property
    def unusable(self) -> Array:
        mask = np.zeros(self.rows.size, bool)
        for messages in self.problems:
            mask[messages.index] = True
        return mask


def needed_columns(spec: Spec, encoding: Encoding) -> dict[str, Kind]:
    """The columns that scoring reads, and what each holds."""
    kinds: dict[str, Kind] = {}
    for name in encoding.predictors:
        levels = encoding.factors[name].levels if name in encoding.factors else ()
        is_label = any(isinstance(level, str | bool) and level != MISSING_LEVEL for level in levels)
        kinds[name] = "date" if name in encoding.dates else "label" if is_label else "number"
    return kinds | dict.fromkeys(filter(None, [spec.exposure, spec.offset]), "number")


def read_new_rows(frame: pd.DataFrame, spec: Spec, encoding: Encoding, preparation: Preparation) -> NewRows:
    # A DataFrame, unlike a file, can have trained a level that is blank.
    has_blank = [name for name, factor in encoding.factors.items() if not all(str(v).strip() for v in factor.levels)]
    typed, unreadable = conform(frame, needed_columns(spec, encoding), preparation, has_blank)
    problems = [messages for messages in unreadable.values() if len(messages)]

    def report(column: str, where: Array, message: str | Array) -> None:
        messages = pd.Series(message, np.flatnonzero(where), dtype=object)
        problems.append(messages.drop(unreadable[column].index, errors="ignore") if column in unreadable else messages)

    roles = {role: column for role, column in spec.roles.items() if role in ("exposure", "offset")}
    numbers = {column: numbers_of(typed[column]) for column in [*encoding.numbers, *roles.values()]}
    for column in not_all_finite(numbers):
        values = numbers[column]
        if column not in encoding.fills or column in roles.values():
            report(column, np.isnan(values), f"'{column}' is missing.")
        report(column, np.isinf(values), f"'{column}' is infinite.")
        numbers[column] = np.where(np.isinf(values), np.nan, values)
    for variable in {v for term in encoding.terms for v in term.variables if v.function in ("log", "sqrt")}:
        if (outside := outside_domain(variable, numbers[variable.column])).any():
            report(variable.column, outside, f"{variable} is undefined for this value of '{variable.column}'.")
            numbers[variable.column] = np.where(outside, np.nan, numbers[variable.column])
    if spec.exposure:
        report(spec.exposure, numbers[spec.exposure] < 0, f"The exposure '{spec.exposure}' is negative.")

    codes = {}
    for column, factor in encoding.factors.items():
        found, labels = factorized(typed[column])
        filler = len(factor.levels) - 1 if spec.missing == "fill" and factor.levels[-1] == MISSING_LEVEL else -1
        codes[column] = np.array([*positions_among(labels, factor.levels), filler], np.int16)[found]
        if (unknown := codes[column] < 0).any():
            messages = [f"'{column}' is '{label}', which the training data did not have." for label in labels]
            report(column, unknown, np.array([*messages, f"'{column}' is missing."], object)[found[unknown]])
            codes[column][unknown] = 0

    with np.errstate(all="ignore"):
        offset = offset_of({role: numbers[column] for role, column in roles.items()})
    rows = Rows(numbers, codes, y=ones(len(frame)), weights=ones(len(frame)), offset=offset)
    return NewRows(frame, typed, rows, [messages for messages in problems if len(messages)])


def optional_column(
    frame: pd.DataFrame, name: str | None, preparation: Preparation, kind: Kind = "number"
) -> pd.Series | None:
    """A column that scoring can do without, read as in training."""
    try:
        return conform(frame, {name: kind}, preparation)[0][name] if name else None
    except InputError:
        return None


def notes_column(problems: list[pd.Series], size: int) -> pd.api.extensions.ExtensionArray:
    """One text for each row, empty if all is well."""
    if not problems:
        return pd.array(pa.repeat(pa.scalar("", pa.large_string()), size), dtype="str")
    codes, texts = np.zeros(size, np.intp), np.array([""], object)
    for messages in problems:
        rows = messages.index.to_numpy()
        which, distinct = pd.factorize(texts[codes[rows]] + " " + messages.to_numpy(object))
        codes[rows] = len(texts) + which
        texts = np.concatenate([texts, distinct])
    return pd.array([text.strip() for text in texts], dtype="str").take(codes)
