"""Reads new rows the way that a model's training table was read."""

from collections.abc import Collection, Mapping

import pandas as pd

from linearlab.findings import InputError, quoted
from linearlab.preparation.steps import recoded
from linearlab.reading.column_types import read_columns
from linearlab.reading.frames import kind_of, standard_column, standard_labels, text_cells
from linearlab.reading.preparation import Kind, Preparation, Style
from linearlab.reading.spelling import NO, NOT_AVAILABLE, YES, label_key
from linearlab.reading.typed_column import TypedColumn


def conform(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], preparation: Preparation, keep_blank: Collection[str] = ()
) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
    """The named columns, typed, and for each a note on every cell that could not be read, by row position.

    `frame` may be typed or hold raw text. No row is dropped: filters chose the training rows only.
    A blank label is missing, except in the columns of `keep_blank`.
    """
    frame = standard_labels(frame)
    matched = _matched(list(frame.columns), list(kinds))
    columns = {name: standard_column(frame[written]) for name, written in matched.items()}
    untyped = {
        name: text_cells(column)
        for name, column in columns.items()
        if kinds[name] not in ("label", kind_of(column)) and not (kinds[name] == "number" and column.dtype == bool)
    }
    # The training file's options are already in its styles, and rank below what the new file shows.
    styles = dict.fromkeys(untyped, Style()) | preparation.styles
    learned = preparation.model_copy(update={"decimal": None, "date_order": None, "styles": styles})
    notes = {}
    for name, read in read_columns(untyped, kinds, learned, trust_point=True).items():
        columns[name] = read.values
        if len(read.unread) or read.question:
            problems = _problems(name, read)
            columns[name] = read.values.mask(read.values.index.isin(problems.index))
            notes[name] = problems
    for name, kind in kinds.items():
        if kind == "label" and name not in keep_blank:
            columns[name] = _labels(columns[name], name, preparation)
        elif columns[name].dtype == bool:
            columns[name] = columns[name].astype("int64")
        columns[name] = recoded(columns[name], name, preparation)
    return columns, notes


def _matched(written: list[str], wanted: list[str]) -> dict[str, str]:
    exact = set(written)
    by_key = {label_key(name): name for name in written if name not in wanted} if set(wanted) - exact else {}
    if absent := [name for name in wanted if name not in exact and label_key(name) not in by_key]:
        raise InputError(
            f"The model needs the column{'s' if absent[1:] else ''} {quoted(absent)}, but the data has only "
            f"{quoted(written, 12)}. Add or rename {'them' if absent[1:] else 'it'}."
        )
    return {name: name if name in exact else by_key[label_key(name)] for name in wanted}


def _problems(name: str, column: TypedColumn) -> pd.Series:
    unit = f" in {column.style.unit}" if column.style.unit else ""
    unread = f"{name}: '" + column.unread + f"' is not a {column.kind}{unit}"
    if column.question is None:
        return unread
    before, after = column.question.why.split("{}")
    return pd.concat([unread, f"{name}: {before}" + column.question.cells + after]).sort_index()


def _labels(column: pd.Series, name: str, preparation: Preparation) -> pd.Series:
    style = preparation.styles.get(name)
    no_yes = style.no_yes if style else None
    if kind_of(column) != "label" and (no_yes or name in preparation.pooled):
        column = pd.Series(text_cells(column), dtype="str")
    if no_yes is None and column.dtype != "str":
        return column

    def as_trained(label: object) -> object:
        key = label_key(label)
        if no_yes and (key in YES or key in NO):
            return no_yes[key in YES]
        return None if not key or (no_yes and key in NOT_AVAILABLE) else label

    codes, labels = pd.factorize(column)
    trained = [as_trained(label) for label in labels]
    if trained == list(labels):
        return column
    return pd.Series(pd.array(trained, dtype="str").take(codes, allow_fill=True))
