"""Reads new rows the way that a model's training table was read."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from linearlab.findings import InputError, quoted
from linearlab.preparation.extending import Columns, ancestors_of, codes_of, inputs_of, step_order
from linearlab.preparation.labelling import holds_new_labels, is_prepared, relabelled, values_of
from linearlab.preparation.steps import pooled, without_missing_codes
from linearlab.preparation.syntax import column_named
from linearlab.reading.column_types import read_columns
from linearlab.reading.frames import kind_of, standard_column, standard_labels, text_cells
from linearlab.reading.preparation import Kind, Preparation, Style
from linearlab.reading.spelling import NO, NOT_AVAILABLE, YES, label_key
from linearlab.reading.typed_column import TypedColumn

Notes = dict[str, pd.Series]
# In a frame's attrs: each column's value labels by code, for a model that was trained on the codes.
CODES = "value_labels"


def lasting_attrs(frame: pd.DataFrame) -> dict[str, object]:
    return {key: value for key, value in frame.attrs.items() if key == CODES and value}


def source_kinds(kinds: Mapping[str, Kind], preparation: Preparation) -> dict[str, Kind]:
    """The file's own columns that these are made from, and what each holds."""
    return {
        source: preparation.sources[source].kind if source in preparation.sources else kinds[source]
        for name in kinds
        for source in ancestors_of(name, preparation)
        if source not in preparation.derived
    }


def conform(
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind],
    preparation: Preparation,
    keep_blank: Collection[str] = (),
    is_filled: bool = True,
) -> tuple[dict[str, pd.Series], Notes]:
    """The named columns, typed and prepared, and for each a note on every cell that could not be read, by row position.

    `frame` may be typed or hold raw text. No row is dropped: filters chose the training rows only.
    A blank label is missing, except in the columns of `keep_blank`. An impossible result is missing too, and has a
    note unless gaps are filled.
    """
    frame = standard_labels(frame)
    if preparation.sources or preparation.derived:
        columns, notes = _replayed(frame, kinds, preparation, keep_blank, is_filled)
    else:
        columns, notes = _read(frame, kinds, preparation, keep_blank)
    for name in kinds.keys() & preparation.pooled.keys():
        columns[name] = pooled(columns[name], name, preparation.pooled[name])
    return columns, notes


def _replayed(
    frame: pd.DataFrame,
    kinds: Mapping[str, Kind],
    preparation: Preparation,
    keep_blank: Collection[str],
    is_filled: bool,
) -> tuple[dict[str, pd.Series], Notes]:
    """A derived column is made anew from raw columns. Rows that lack those, or have them labelled, give their own."""
    written = {name: column_named(name, frame.columns) for name in (*preparation.sources, *preparation.derived)}
    needed = {step for name in kinds for step in ancestors_of(name, preparation)}
    supplied = {
        name: standard_column(frame[own]) for name in needed & preparation.labels.keys() if (own := written[name])
    }
    coded = {name for name in supplied if written[name] in frame.attrs.get(CODES, ()) and _is_number(name, preparation)}
    labelled = {
        name
        for name in supplied.keys() - preparation.derived.keys() - coded
        if holds_new_labels(supplied[name], name, preparation)
    }

    def is_given(name: str) -> bool:
        origins = source_kinds({name: "number"}, preparation)
        return bool(written[name]) and any(origin in labelled or not written[origin] for origin in origins)

    given = {name for name in kinds.keys() & preparation.derived.keys() if is_given(name)}
    made = dict.fromkeys(step for name in kinds if name not in given for step in ancestors_of(name, preparation))
    to_read = source_kinds({name: kind for name, kind in kinds.items() if name not in given}, preparation)
    to_read |= {name: kinds[name] for name in given - made.keys()} | dict.fromkeys(labelled & to_read.keys(), "label")
    current, notes = _read(frame, to_read, preparation, keep_blank)
    originals: dict[str, pd.Series] = {}
    impossibles: Notes = {}
    columns = Columns(current, originals, preparation, len(frame))
    for name in (name for name in step_order(preparation) if name in made):
        if name in preparation.derived:
            current[name], impossible = columns.computed(preparation.derived[name])
            inherited = [notes[each] for each in inputs_of(name, preparation) if each in notes]
            if name in kinds and impossible.any() and not is_filled:
                message = f"'{name}', which is {preparation.derived[name]}, has no possible value."
                impossibles[name] = pd.Series(message, np.flatnonzero(impossible))
            if inherited:
                notes[name] = _first_of(inherited)
        if name in preparation.labels and not (
            name in labelled and is_prepared(supplied[name], preparation.labels[name])
        ):
            originals[name] = current[name]
            current[name] = relabelled(current[name], preparation.labels[name], codes_of(preparation, name))[0]
    doubts = {}
    for name in kinds.keys() & preparation.derived.keys() - given:
        sources = [
            source
            for source in ancestors_of(name, preparation)
            if source in originals.keys() - preparation.derived.keys()
        ]
        is_either = np.any([_may_be_new_label(originals[s], preparation.labels[s]) for s in sources], axis=0)
        if written[name] and is_either.any():
            own = _read(frame, {name: kinds[name]}, preparation, keep_blank)[0][name]
            doubts[name] = _disagreements(name, own.where(is_either), current[name])
    found = {name: [each[name] for each in (notes, impossibles, doubts) if len(each.get(name, ()))] for name in kinds}
    return {name: current[name] for name in kinds}, {name: _first_of(each) for name, each in found.items() if each}


def _is_number(name: str, preparation: Preparation) -> bool:
    return name in preparation.sources and preparation.sources[name].kind == "number"


def _may_be_new_label(column: pd.Series, labels: Mapping[str, str]) -> np.ndarray:
    codes, values = values_of(column)
    given_to_others = [label for value, label in labels.items() if value != label]
    return np.append(np.isin(values, given_to_others), False)[codes]


def _first_of(notes: list[pd.Series]) -> pd.Series:
    found = pd.concat(notes)
    return found[~found.index.duplicated()].sort_index()


def _disagreements(name: str, supplied: pd.Series, made: pd.Series) -> pd.Series:
    """Merged labels cannot be told from raw ones, but what was derived from the raw ones gives them away."""
    if kind_of(supplied) == kind_of(made) == "number":
        differs = ~np.isclose(supplied.to_numpy(float), made.to_numpy(float), rtol=1e-3)
    else:
        one, other = (np.append(values, "")[codes] for codes, values in map(values_of, (supplied, made)))
        differs = one != other
    message = f"'{name}' is not what the row's other columns give. Score the rows as they were before any labels."
    return pd.Series(message, np.flatnonzero(differs & supplied.notna().to_numpy()), dtype=object)


def _read(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], preparation: Preparation, keep_blank: Collection[str]
) -> tuple[dict[str, pd.Series], Notes]:
    matched = _matched(list(frame.columns), list(kinds))
    columns = {name: standard_column(frame[written]) for name, written in matched.items()}
    for name, written in matched.items():
        labels = frame.attrs.get(CODES, {}).get(written)
        if labels and kinds[name] == "number" and kind_of(columns[name]) == "label":
            columns[name] = columns[name].astype("str").replace({label: code for code, label in labels.items()})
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
        columns[name] = _as_declared(without_missing_codes(columns[name], name, preparation), name, preparation)
    return columns, notes


def _as_declared(column: pd.Series, name: str, preparation: Preparation) -> pd.Series:
    """New rows may hold the codes that the training file had labels for, or declared as missing."""
    style = preparation.styles.get(name)
    if not (style and (style.missing or style.value_labels)):
        return column
    codes = pd.to_numeric(column.astype(object), errors="coerce") if kind_of(column) == "label" else column
    for low, high in style.missing:
        column = column.mask(codes.between(low, high))
    if not style.value_labels or is_prepared(column, style.value_labels) or _holds_file_labels(column, style):
        return column
    return without_missing_codes(relabelled(column, style.value_labels)[0], name, preparation)


def _holds_file_labels(column: pd.Series, style: Style) -> bool:
    labels = style.value_labels
    return (
        kind_of(column) == "label"
        and not column.isin(labels.keys() - labels.values()).any()
        and column.isin(set(labels.values()) - labels.keys()).any()
    )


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
    if kind_of(column) != "label" and (no_yes or name in preparation.pooled or name in preparation.sources):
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
