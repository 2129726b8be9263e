"""The table that a Work describes. A choice that no longer applies is set aside and named, not dropped."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from linearlab.findings import InputError
from linearlab.preparation import Filter, Preparation, Table, kind_of, read_table
from linearlab.preparation.extending import Columns, step_order, with_derived, with_labels
from linearlab.preparation.steps import narrowed, passes
from linearlab.reading.preparation import POOLED_LABEL, STEPS
from pages.ui.project.record import Work
from pages.ui.project.workspace import Workspace

T = TypeVar("T")
# The choices that are made for one column.
COLUMN_CHOICES = {
    "types": "type",
    "missing_codes": "missing codes",
    "labels": "labels",
    "derived": "expression",
    "filters": "filter",
    "pooled": "pooling",
    "display_names": "display name",
    "units": "unit",
}
SetAside = dict[tuple[str, str], str]


@dataclass(frozen=True, eq=False)
class Prepared:
    """`whole` is the table as read, and `extended` has its labels and derived columns, but all its rows.

    `set_aside` gives the reason for each (choice, key) that does not apply.
    """

    whole: Table
    extended: Table
    table: Table
    set_aside: SetAside


def prepared(workspace: Workspace, work: Work) -> Prepared:
    example, steps = work.file.example, [getattr(work, step) for step in STEPS]
    if example and example.digest == work.file.digest and not (work.reading.options or any(steps)):
        return Prepared(example.table, example.table, example.table, {})
    key = (work.file, work.reading)
    whole = _held(workspace, "whole", key, lambda: _read(workspace.content(work.file), work))
    # As text, since the order of labels matters and a dict's does not count in comparing.
    return _held(workspace, "narrowed", (key, repr(steps)), lambda: with_steps_of(whole, work))


def steps_of(work: Work) -> Preparation:
    return Preparation(**{step: getattr(work, step) for step in STEPS if step != "pooled"})


def column_choices(work: Work) -> dict[str, dict]:
    return {choice: getattr(work if choice in STEPS else work.reading, choice) for choice in COLUMN_CHOICES}


def with_column_choices(work: Work, column: str, **choices: object) -> Work:
    """Sets this column's entry in each of the choices named. An empty value removes it."""
    merged = {
        choice: {name: value for name, value in (entries | {column: choices[choice]}).items() if value}
        if choice in choices
        else entries
        for choice, entries in column_choices(work).items()
    }
    return work.changed(**{step: merged.pop(step) for step in STEPS if step in merged}).reading_with(**merged)


def without_step(work: Work, choice: str, key: str) -> Work:
    if choice in COLUMN_CHOICES:
        return with_column_choices(work, key, **{choice: None})
    return work.changed(**{choice: tuple(each for each in getattr(work, choice) if str(each) != key)})


def step_name(choice: str, key: str) -> str:
    names = {"where": f"filter {key}", "drop_rows": f"leaving out of row {key}", "derived": f"derived column '{key}'"}
    return names.get(choice) or f"{COLUMN_CHOICES[choice]} of '{key}'"


def layout_of(reading: Preparation) -> dict[str, object]:
    """The options that say how the file is laid out."""
    return {name: value for name, value in reading.options.items() if name not in COLUMN_CHOICES}


def _held(workspace: Workspace, place: str, key: Hashable | tuple, make: Callable[[], T]) -> T:
    """Only the latest table is held, and the results of the one before it go."""
    held = workspace.tables.get(place)
    if held is None or held[0] != key:
        workspace.tables[place] = held = (key, make())
        workspace.results = {}
    return held[1]


def _read(content: bytes, work: Work) -> Table:
    reading = work.reading
    try:
        return read_table(content, name=work.file.name, **reading.options)
    except InputError:
        if not (reading.types or reading.missing_codes):
            raise
    plain = read_table(content, name=work.file.name, **layout_of(reading))
    present = {
        choice: {name: value for name, value in getattr(reading, choice).items() if name in plain.frame}
        for choice in ("types", "missing_codes")
    }
    return read_table(content, name=work.file.name, **layout_of(reading), **present) if any(present.values()) else plain


def with_steps_of(whole: Table, work: Work) -> Prepared:
    extended, set_aside = _extended(whole, work)
    frame = extended.frame
    set_aside |= {
        (choice, name): "The table has no such column."
        for choice, entries in column_choices(work).items()
        for name in entries
        if name not in (frame if choice in STEPS else whole.frame) and (choice, name) not in set_aside
    }
    set_aside |= {("drop_rows", str(row)): "The table has no such row." for row in work.drop_rows if row > len(frame)}
    dropped = tuple(row for row in work.drop_rows if row <= len(frame))
    kept = ~np.isin(np.arange(1, len(frame) + 1), dropped)
    where: list[str] = []
    for text in work.where:
        try:
            still_kept = kept & (Columns.of(extended).truth(text) == 1)
        except InputError as error:
            set_aside["where", text] = str(error)
            continue
        if still_kept.any():
            where, kept = [*where, text], still_kept
        else:
            set_aside["where", text] = f"No row{' that is left' * bool(where)} meets it."
    filters, pooled = {}, {}
    for name, rule in work.filters.items():
        if name not in frame:
            continue
        try:
            still_kept = kept & passes(frame[name], name, rule).to_numpy()
        except InputError:
            set_aside["filters", name] = f"It holds {kind_of(frame[name])}s, which cannot be {rule}."
            continue
        if still_kept.any():
            filters[name], kept = rule, still_kept
        else:
            set_aside["filters", name] = f"There is no row{' left' * bool(filters or where)} where it is {rule}."
    for name, pooling in work.pooled.items():
        if name in frame and kind_of(frame[name]) != "label":
            set_aside["pooled", name] = f"It holds {kind_of(frame[name])}s, and only labels can be pooled."
        elif name in frame and (labels := _rare_labels(frame[name][kept], pooling, name in filters)):
            pooled[name] = labels
            if name in filters:  # The library pools before it filters.
                others = [label for label in frame[name][kept].astype("str").unique() if label not in labels]
                filters[name] = Filter(labels=(*sorted(others), POOLED_LABEL))
    shown = {
        step: {name: text for name, text in getattr(work, step).items() if name in frame}
        for step in ("display_names", "units")
    }
    chosen = Preparation(pooled=pooled, filters=filters, where=tuple(where), drop_rows=dropped, **shown)
    return Prepared(whole, extended, narrowed(extended, chosen), set_aside)


def _extended(table: Table, work: Work) -> tuple[Table, SetAside]:
    set_aside: SetAside = {}
    for name in step_order(steps_of(work)):
        try:
            choice = "derived"
            if name in work.derived:
                table = with_derived(table, name, work.derived[name], None)
            choice = "labels"
            if name in work.labels and name in table.frame:
                table = with_labels(table, name, work.labels[name])
        except InputError as error:
            set_aside[choice, name] = str(error).removeprefix(f"'{name}' cannot be derived. ")
    return table, set_aside


def _rare_labels(column: pd.Series, pooling: int | tuple[str, ...], is_filtered: bool) -> tuple[str, ...]:
    counts = column.astype("str").value_counts()
    if isinstance(pooling, int):
        return tuple(sorted(counts.index[counts < pooling]))
    return tuple(label for label in pooling if label in counts.index or not is_filtered)
