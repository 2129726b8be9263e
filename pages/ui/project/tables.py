"""The table that a Work describes. A choice that no longer applies is set aside and named, not dropped."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from linearlab.findings import InputError
from linearlab.preparation import Filter, Preparation, Table, kind_of, read_table
from linearlab.preparation.steps import narrowed, passes
from linearlab.reading.preparation import POOLED_LABEL
from pages.ui.project.record import Work
from pages.ui.project.workspace import Workspace

T = TypeVar("T")
# The choices that are made for one column.
COLUMN_CHOICES = {"types": "type", "missing_codes": "missing codes", "filters": "filter", "pooled": "pooling"}


@dataclass(frozen=True, eq=False)
class Prepared:
    """`whole` is the table before filters and pooling. `set_aside` gives the reason for each (choice, column)."""

    whole: Table
    table: Table
    set_aside: dict[tuple[str, str], str]


def prepared(workspace: Workspace, work: Work) -> Prepared:
    example = work.file.example
    if example and example.digest == work.file.digest and not (work.reading.options or work.filters or work.pooled):
        return Prepared(example.table, example.table, {})
    key = (work.file, work.reading)
    whole = _held(workspace, "whole", key, lambda: _read(workspace.content(work.file), work))
    return _held(workspace, "narrowed", (key, work.filters, work.pooled), lambda: _narrowed(whole, work))


def column_choices(work: Work) -> dict[str, dict]:
    return {choice: getattr(work if hasattr(work, choice) else work.reading, choice) for choice in COLUMN_CHOICES}


def with_column_choices(work: Work, column: str, **choices: object) -> Work:
    """Sets this column's entry in each of the choices named. An empty value removes it."""
    merged = {
        choice: {name: value for name, value in (entries | {column: choices[choice]}).items() if value}
        if choice in choices
        else entries
        for choice, entries in column_choices(work).items()
    }
    return work.changed(filters=merged.pop("filters"), pooled=merged.pop("pooled")).reading_with(**merged)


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


def _narrowed(whole: Table, work: Work) -> Prepared:
    frame, kept = whole.frame, np.ones(len(whole.frame), bool)
    set_aside = {
        (choice, name): "the table has no such column"
        for choice, entries in column_choices(work).items()
        for name in entries
        if name not in frame
    }
    filters, pooled = {}, {}
    for name, rule in work.filters.items():
        if name not in frame:
            continue
        try:
            still_kept = kept & passes(frame[name], name, rule).to_numpy()
        except InputError:
            set_aside["filters", name] = f"it holds {kind_of(frame[name])}s, which cannot be {rule}"
            continue
        if still_kept.any():
            filters[name], kept = rule, still_kept
        else:
            set_aside["filters", name] = f"there is no row{' left' * bool(filters)} where it is {rule}"
    for name, pooling in work.pooled.items():
        if name in frame and kind_of(frame[name]) != "label":
            set_aside["pooled", name] = f"it holds {kind_of(frame[name])}s, and only labels can be pooled"
        elif name in frame and (labels := _rare_labels(frame[name][kept], pooling, name in filters)):
            pooled[name] = labels
            if name in filters:  # The library pools before it filters.
                others = [label for label in frame[name][kept].astype("str").unique() if label not in labels]
                filters[name] = Filter(labels=(*sorted(others), POOLED_LABEL))
    return Prepared(whole, narrowed(whole, pooled, filters), set_aside)


def _rare_labels(column: pd.Series, pooling: int | tuple[str, ...], is_filtered: bool) -> tuple[str, ...]:
    counts = column.astype("str").value_counts()
    if isinstance(pooling, int):
        return tuple(sorted(counts.index[counts < pooling]))
    return tuple(label for label in pooling if label in counts.index or not is_filtered)
