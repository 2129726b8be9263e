"""One column up close, with the form that changes its type, missing codes, filter and pooling."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import streamlit as st

from linearlab.figures.columns import distribution
from linearlab.tables import Filter, Table
from linearlab.tables.choices import code_text
from linearlab.tables.preparation import POOLED_LABEL
from linearlab.tables.profile import Profile, profile
from pages.ui import charts
from pages.ui.columns import CHOSEN_COLUMN
from pages.ui.loading import Reading
from pages.ui.session import remember, widget_key

_TYPES = {"number": "Number", "label": "Label", "date": "Date", "text": "Text, exactly as written"}
_CHOICES = ("types", "missing_codes", "filters", "pooled")
_MOST_LISTED = 1000


def edit_column(table: Table, profiles: Sequence[Profile]) -> None:
    if st.session_state.get(CHOSEN_COLUMN) not in table.frame:
        st.session_state[CHOSEN_COLUMN] = min(profiles, key=lambda found: found.role not in ("number", "label")).name
    name = st.selectbox("Column", list(table.frame.columns), key=CHOSEN_COLUMN, persist_state="session")
    column = next((found for found in profiles if found.name == name), None)
    column = column or remember((table.digest, "profile", name), lambda: profile(table.frame[name]))
    if not column.counts.empty:
        charts.show(distribution(column), "distribution")
    _form(table, column)


def _form(table: Table, column: Profile) -> None:
    name, chosen = column.name, table.preparation
    prefix = widget_key(table, "data", f"edit-{name}")
    current_type = chosen.types.get(name, column.kind)
    codes = [code_text(code) for code in chosen.missing_codes.get(name, ())]

    def apply() -> None:
        form = {str(key).removeprefix(prefix): st.session_state[key] for key in st.session_state if prefix in str(key)}
        changes = {"missing_codes": form["codes"]}
        if form["type"] != current_type:
            # A range or a list of labels means nothing under another type.
            _request(table, name, types=form["type"], filters=None, pooled=None, **changes)
            return
        rule = Filter(low=form.get("low"), high=form.get("high"), labels=form.get("labels") or None)
        rare = set(column.counts.index[column.counts < (form.get("fewest") or 0)].astype(str)) - {POOLED_LABEL}
        pooled = sorted(rare.union(chosen.pooled.get(name, ())))
        if rule.labels and rare & set(rule.labels):
            rule = Filter(labels=(*(label for label in rule.labels if label not in rare), POOLED_LABEL))
        _request(table, name, filters=rule.model_dump(exclude_none=True), pooled=pooled, **changes)

    with st.form(prefix.replace("edit", "form", 1), border=False):
        left, right = st.columns(2)
        left.selectbox("Type", _TYPES, list(_TYPES).index(current_type), _TYPES.__getitem__, key=prefix + "type")
        right.multiselect(
            "Missing codes",
            list(dict.fromkeys([*codes, *map(code_text, column.likely_codes), *_labels(column)])),
            codes,
            key=prefix + "codes",
            accept_new_options=True,
            placeholder="Type one",
        )
        _filter_widgets(column, chosen.filters.get(name, Filter()), prefix)
        with st.container(horizontal=True):
            st.form_submit_button("Apply", on_click=apply, type="primary")
            if any(name in getattr(chosen, choice) for choice in _CHOICES):
                undo = dict.fromkeys(_CHOICES)
                st.form_submit_button("Undo changes to this column", on_click=_request, args=(table, name), kwargs=undo)


def _filter_widgets(column: Profile, rule: Filter, prefix: str) -> None:
    left, right = st.columns(2)
    if column.kind == "label":
        kept = list(rule.labels or ())
        labels = list(dict.fromkeys([*kept, *_labels(column)]))
        left.multiselect("Keep only the rows with", labels, kept, key=prefix + "labels", placeholder="Any label")
        right.number_input("Pool labels rarer than", 2, value=None, key=prefix + "fewest", placeholder="Number of rows")
        return
    ends: dict[str, Any] = {"low": rule.low, "high": rule.high}
    for place, end, label in ((left, "low", "Keep rows from"), (right, "high", "Keep rows up to")):
        if column.kind == "date":
            place.date_input(label, ends[end], date(1000, 1, 1), date.max, key=prefix + end, format="YYYY-MM-DD")
        else:
            place.number_input(label, value=ends[end], step=1.0, format="%g", key=prefix + end, placeholder="No limit")


def _labels(column: Profile) -> list[str]:
    return list(map(str, column.counts.index[:_MOST_LISTED])) if column.kind == "label" else []


def _request(table: Table, name: str, /, **changes: Any) -> None:
    """Sets this column's entry in each of the choices named. An empty value removes it."""
    reading = Reading.of(table)
    merged = {choice: reading.options.get(choice, {}) | {name: value} for choice, value in changes.items()}
    reading.request(
        **{choice: {key: value for key, value in found.items() if value} for choice, found in merged.items()}
    )
