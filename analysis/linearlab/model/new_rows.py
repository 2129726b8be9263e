"""Reads new rows as the training rows were read, and says why a row cannot be scored."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import starmap

import numpy as np
import pandas as pd
import pyarrow as pa

from linearlab.design.coding import factorized, positions_among, recoded, stored_numbers
from linearlab.design.encoding import MISSING_LEVEL, Encoding
from linearlab.design.problem import offset_of, outside_domain
from linearlab.findings import InputError
from linearlab.kernel.numbers import NumberColumns
from linearlab.kernel.rows import Array, Rows, ones
from linearlab.preparation import Kind, Preparation, conform
from linearlab.spec import Spec


@dataclass(frozen=True, eq=False)
class NewRows:
    """`frame` is as it was given, and `typed` has the model's columns as training read them.

    A problem is a Series of messages indexed by row position. A row with one must not be scored.
    """

    frame: pd.DataFrame
    typed: dict[str, pd.Series]
    rows: Rows
    # Of cells that could not be read, and of labels; `bad_numbers` finds the others.
    misread: list[pd.Series]
    bad_numbers: Callable[[], list[pd.Series]]

    def problems(self, predictors_are_finite: bool = False) -> list[pd.Series]:
        """A bad number leaves a linear predictor that is not finite, so without one there is no need to search."""
        found = self.misread if predictors_are_finite else [*self.bad_numbers(), *self.misread]
        return [messages for messages in found if len(messages)]


def rows_with(problems: list[pd.Series]) -> Array:
    return np.concatenate([np.empty(0, np.intp), *(messages.index for messages in problems)])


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
    typed, unreadable = conform(frame, needed_columns(spec, encoding), preparation, has_blank, spec.missing == "fill")
    misread = list(unreadable.values())

    def problem(column: str, where: Array, message: str | Array) -> pd.Series:
        messages = pd.Series(message, np.flatnonzero(where), dtype=object)
        return messages.drop(unreadable[column].index, errors="ignore") if column in unreadable else messages

    codes = {}
    for column, factor in encoding.factors.items():
        found, labels = factorized(typed[column])
        codes[column] = recoded(found, positions_among(labels, factor.levels, preparation.case == "merge"))
        if spec.missing == "fill" and factor.levels[-1] == MISSING_LEVEL:
            codes[column] = np.where(found < 0, np.int16(len(factor.levels) - 1), codes[column])
        if (unknown := codes[column] < 0).any():
            messages = [f"'{column}' is '{label}', which the training data did not have." for label in labels]
            which = np.array([*messages, f"'{column}' is missing."], object)[found[unknown]]
            misread.append(problem(column, unknown, which))
            codes[column] = np.maximum(codes[column], 0)

    roles = {role: column for role, column in spec.roles.items() if role in ("exposure", "offset")}
    numbers = NumberColumns({column: stored_numbers(typed[column]) for column in [*encoding.numbers, *roles.values()]})
    with np.errstate(all="ignore"):
        offset = offset_of({role: numbers[column] for role, column in roles.items()})
    rows = Rows(numbers.only(encoding.numbers), codes, y=ones(len(frame)), weights=ones(len(frame)), offset=offset)
    return NewRows(frame, typed, rows, misread, lambda: list(starmap(problem, _bad_numbers(numbers, spec, encoding))))


def _bad_numbers(numbers: NumberColumns, spec: Spec, encoding: Encoding) -> Iterator[tuple[str, Array, str]]:
    """Each a column, the rows, and what is wrong there."""
    for column in numbers.not_all_finite():
        if column not in encoding.fills or column in (spec.exposure, spec.offset):
            yield column, np.isnan(numbers[column]), f"'{column}' is missing."
        yield column, np.isinf(numbers[column]), f"'{column}' is infinite."
    for variable in dict.fromkeys(v for term in encoding.terms for v in term.variables):
        if variable.function in ("log", "sqrt"):
            values = numbers[variable.column]
            outside = outside_domain(variable, values) & np.isfinite(values)
            yield variable.column, outside, f"{variable} is undefined for this value of '{variable.column}'."
    if spec.exposure:
        values = numbers[spec.exposure]
        yield spec.exposure, (values < 0) & np.isfinite(values), f"The exposure '{spec.exposure}' is negative."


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
        ends = pa.py_buffer(np.zeros(size + 1, np.int64))  # Zeros that are never written take no time or memory.
        return pd.array(pa.LargeStringArray.from_buffers(size, ends, pa.py_buffer(b"")), dtype="str")
    codes, texts = np.zeros(size, np.intp), np.array([""], object)
    for messages in problems:
        rows = messages.index.to_numpy()
        which, distinct = pd.factorize(texts[codes[rows]] + " " + messages.to_numpy(object))
        codes[rows] = len(texts) + which
        texts = np.concatenate([texts, distinct])
    return pd.array([text.strip() for text in texts], dtype="str").take(codes)
