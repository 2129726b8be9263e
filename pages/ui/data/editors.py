"""The editors of the Prepare tab. Each shows what its step would do before it is taken."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from linearlab.figures.distributions import distribution
from linearlab.findings import InputError, counted
from linearlab.preparation import kind_of
from linearlab.preparation.bands import MOST_BANDS
from linearlab.preparation.expression import parse_expression, written
from linearlab.preparation.extending import Columns, codes_of
from linearlab.preparation.labelling import MOST_VALUES, relabelled, values_of
from linearlab.preparation.profile import Profile, profile
from pages.ui import charts
from pages.ui.data.overview import describe
from pages.ui.form.lookups import number_columns
from pages.ui.project.record import Work
from pages.ui.project.relabelling import with_new_labels
from pages.ui.project.session import edit, kept, preparation_of, remember, set_view, workspace
from pages.ui.project.tables import Prepared, with_steps_of
from pages.ui.text import literal, message, show_table

_GRAMMAR = """
Write column names, numbers and `'labels'`. Put backticks round a name with spaces.

- `+ - * / ^`, `log`, `exp`, `sqrt`, `abs`, `round(x, 1)`, `min(x, y)`, `max(x, y)`
- `== != < <= > >=`, `and`, `or`, `not`, `x in (1, 2)`, `missing(x)`
- `if(age >= 65, 'older', 'younger')`, `if(x > 0, x, missing)`
- `year`, `quarter`, `month`, `day`, `weekday` and `hour` of a date; `discharged - admitted` in days
"""
_CUTS = {"cut": "At my edges", "cut_counts": "Equal counts", "cut_widths": "Equal widths"}


class Editing(NamedTuple):
    """The open editor, and the step that it is changing, if any. Each `turn` starts with fresh boxes."""

    kind: str = "derived"
    key: str | None = None
    turn: int = 0

    def box(self, name: str) -> dict[str, Any]:
        return kept(f"step-{self.turn}-{name}")


class _Preview(NamedTuple):
    column: Profile
    rows: pd.DataFrame
    warnings: list[str]


def open_editor(kind: str, key: str | None = None) -> None:
    set_view("preparing", Editing(kind, key, workspace().views.get("preparing", Editing()).turn + 1))


def _take(label: str, step: str, after: Editing, work: Work, notices: list[str] | None = None) -> None:
    """In the run that the click starts, so that what is taken is what was just typed and checked."""
    if st.button(label, key="take-step", type="primary"):
        edit(step, lambda now: now.adopting(work), notices or ())
        open_editor(after.kind, after.key)
        st.rerun()


def _idle(label: str, hint: str = "") -> None:
    """The button stays enabled, since a click on it may also be what enters the typed text."""
    st.button(label, key="take-step", type="primary")
    st.caption(hint)


def _tried(work: Work, choice: str, key: str) -> Prepared:
    prepared = with_steps_of(preparation_of("data").whole, work)
    if reason := prepared.set_aside.get((choice, key)):
        raise InputError(reason)
    return prepared


def derived_editor(work: Work, editing: Editing) -> None:
    old = editing.key if editing.key in work.derived else None
    left, right = st.columns([1, 3])
    name = left.text_input("Name", old or "", placeholder="bmi", disabled=bool(old), **editing.box("name"))
    example = "weight / (height / 100)^2"
    text = right.text_input(
        "Expression", work.derived.get(old or "", ""), placeholder=example, help=_GRAMMAR, **editing.box("text")
    )
    _new_column(work, editing, old, name.strip(), text.strip())


def bands_editor(work: Work, editing: Editing) -> None:
    numbers = number_columns(preparation_of("data").table)
    if not numbers:
        raise InputError("The table has no column of numbers to cut into bands.")
    first, second, third = st.columns(3)
    column = first.selectbox("Column to cut", numbers, **editing.box("column"))
    how = second.selectbox("Bands", _CUTS, format_func=_CUTS.__getitem__, **editing.box("how"))
    if how == "cut":
        help = "Each edge starts a band: 20, 30 gives under 20, from 20 to under 30, and 30 or more."
        typed = third.text_input("Edges", placeholder="20, 30, 40", help=help, **editing.box("edges"))
        if re.search(r"\d,0\d\d", typed):
            raise InputError("A comma separates two edges. Write 1000, not 1,000.")
        arguments = ", ".join(filter(None, re.split(r"[,;\s]+", typed)))
    else:
        arguments = str(third.number_input("How many", 2, MOST_BANDS, 4, **editing.box("count")))
    name = st.text_input("Name", placeholder=f"{column}_band", **editing.box("name")).strip() or f"{column}_band"
    _new_column(work, editing, None, name, f"{how}({written(column)}, {arguments})" if arguments else "")


def _new_column(work: Work, editing: Editing, old: str | None, name: str, text: str) -> None:
    label, table = "Save the column" if old else "Add the column", preparation_of("data").table
    if not (name and text):
        return _idle(label, "Fill in the boxes to see the column before it is added.")
    if name != old and name in (*table.frame, *work.derived):
        raise InputError(f"The table has a column '{name}' already. Give the new one another name.")
    # Edges are learned now, from the rows in use, and then stay as numbers.
    text = Columns.of(table).with_edges(text)
    changed = work.changed(derived=work.derived | {name: text})

    def preview() -> _Preview:
        found = _tried(changed, "derived", name).table
        rows = found.frame[[*parse_expression(text, found.frame.columns).columns[:5], name]].head(5)
        warnings = [f.message for f in found.findings if f.code == "impossible_values" and name in f.columns]
        return _Preview(profile(found.frame[name]), rows, warnings)

    column, rows, warnings = remember((table.digest, "preview", old, name, text), preview)
    gaps = f"; {column.missing:.1%} missing" if column.missing else ""
    st.markdown(f"**{literal(name)}**: {literal(describe(column))}{gaps}.")
    _take(label, f"{'Change' if old else 'Derive'} {name}", Editing(editing.kind), changed)
    for warning in warnings:
        st.warning(message(warning), icon=":material/warning:")
    if not column.counts.empty:
        charts.show(distribution(column, 200), "preview")
    show_table(rows)
    return None


def labels_editor(work: Work, editing: Editing) -> None:
    table = preparation_of("data").extended
    names = remember((table.digest, "labellable"), lambda: _with_few_values(table.frame))
    if not names:
        raise InputError(f"Every column has dates, or over {MOST_VALUES:,} values. Cut one into bands first.")
    start = names.index(editing.key) if editing.key in names else 0
    name = st.selectbox("Column to label", names, start, **editing.box("column"))
    column, given = table.originals.get(name, table.frame[name]), work.labels.get(name, {})

    def listing() -> pd.DataFrame:
        codes, values = values_of(column)
        labelled = relabelled(pd.Series(pd.Categorical(values, values)), given, codes_of(table.preparation, name))[0]
        found = {"Value": values, "Rows": np.bincount(codes[codes >= 0], minlength=len(values))}
        return pd.DataFrame(found | {"Label": labelled.astype(str), "Order": labelled.cat.codes + 1.0}).sort_values(
            "Order"
        )

    before = remember((table.digest, "values", name), listing)
    st.caption(
        "Type a label to rename a value, and the same label twice to merge two. Lower numbers come first. "
        "A model's reference level is chosen in its own form."
    )
    config = {
        "Label": st.column_config.TextColumn(required=True),
        "Order": st.column_config.NumberColumn(required=True, format="%g"),
    }
    key = f"labels-{editing.turn}-{table.digest}-{name}"
    typed = st.data_editor(before, hide_index=True, disabled=["Value", "Rows"], column_config=config, key=key)
    typed = typed.assign(Label=typed["Label"].fillna("").str.strip()).sort_values("Order", kind="stable")
    if (typed["Label"] == "").any():
        raise InputError("A label is empty. To count a value as missing, give it as a missing code under Columns.")
    sizes = typed.groupby("Label", sort=False)["Rows"].sum()
    st.markdown(literal(" · ".join(f"{label} ({rows:,})" for label, rows in sizes.head(20).items())))
    # Values that this table lacks keep their labels, for other files that have them.
    labels = dict(zip(typed["Value"], typed["Label"], strict=True))
    labels |= {value: label for value, label in given.items() if value not in labels}
    renamed = dict(zip(before["Label"], typed["Label"].reindex(before.index), strict=True))
    if typed["Label"].tolist() == before["Label"].tolist() and typed.index.equals(before.index):
        return _idle("Apply the labels")
    after = Editing(editing.kind, name)
    return _take("Apply the labels", f"Labels of {name}", after, *with_new_labels(work, name, labels, renamed))


def _with_few_values(frame: pd.DataFrame) -> list[str]:
    """Labels and short lists of codes first."""
    counts = {str(name): column.head(20_000).nunique() for name, column in frame.items() if kind_of(column) != "date"}
    return sorted((name for name, count in counts.items() if count <= MOST_VALUES), key=lambda name: counts[name] > 20)


def condition_editor(work: Work, editing: Editing) -> None:
    old, table = editing.key if editing.key in work.where else None, preparation_of("data").table
    example = "age >= 18 and not missing(income)"
    text = st.text_input(
        "Keep the rows where", old or "", placeholder=example, help=_GRAMMAR, **editing.box("text")
    ).strip()
    label = "Save the filter" if old else "Add the filter"
    if not text:
        return _idle(label, "Type a condition to see how many rows it keeps.")
    changed = work.changed(where=tuple(dict.fromkeys([*(text if each == old else each for each in work.where), text])))

    def preview() -> str:
        return next(f.message for f in _tried(changed, "where", text).table.findings if f.code == "filtered")

    said = remember((table.digest, "preview", old, text), preview)
    st.markdown(literal(f"{said.replace('Kept', 'This keeps', 1)} Now there are {counted(len(table.frame), 'row')}."))
    return _take(label, "Filter the rows", Editing(editing.kind), changed)


EDITORS: dict[str, tuple[str, Callable[[Work, Editing], None]]] = {
    "derived": ("New column", derived_editor),
    "bands": ("Bands", bands_editor),
    "labels": ("Labels", labels_editor),
    "where": ("Filter rows", condition_editor),
}
