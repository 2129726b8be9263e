"""One column up close, with the form that changes its type, missing codes, filter and pooling."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import streamlit as st

from linearlab.figures.distributions import distribution
from linearlab.findings import counted
from linearlab.preparation import Filter, Table
from linearlab.preparation.profile import Profile, profile
from linearlab.preparation.steps import code_text
from pages.ui import charts
from pages.ui.data.overview import CHOSEN_COLUMN
from pages.ui.project.record import Work
from pages.ui.project.session import edit, kept, preparation_of, project, remember
from pages.ui.project.tables import COLUMN_CHOICES, column_choices, with_column_choices

_TYPES = {"number": "Number", "label": "Label", "date": "Date", "text": "Text, exactly as written"}
_SHOWN_AS = {"display_names": "Name in tables and charts", "units": "Unit"}
_MOST_LISTED = 1000


def edit_column(table: Table, profiles: Sequence[Profile]) -> None:
    arguments = kept(CHOSEN_COLUMN)
    if st.session_state.get(CHOSEN_COLUMN) not in table.frame:
        st.session_state[CHOSEN_COLUMN] = min(profiles, key=lambda found: found.role not in ("number", "label")).name
    name = st.selectbox("Column", list(table.frame.columns), **arguments)
    column = next((found for found in profiles if found.name == name), None) or _profile_of(table, name)
    if not column.counts.empty:
        charts.show(distribution(column), "distribution")
    # The form offers the labels from before any filter or pooling, so that those can be revised.
    whole = preparation_of("data").extended
    _form(project().work("data"), column if whole is table else _profile_of(whole, name))
    if name in project().work("data").pooled and name not in table.preparation.pooled:
        st.caption("No label is pooled, as none is that rare.")


def _profile_of(table: Table, name: str) -> Profile:
    return remember((table.digest, "profile", name), lambda: profile(table.frame[name]))


def _form(work: Work, column: Profile) -> None:
    name = column.name
    chosen = {choice: entries.get(name) for choice, entries in column_choices(work).items()}
    # A new key for each state, so that the form follows an undo.
    prefix = f"column-{hash((work.file, name, column.kind, repr(chosen)))}-"
    kind, codes = chosen["types"] or column.kind, [code_text(code) for code in chosen["missing_codes"] or ()]
    rule, pooling = chosen["filters"] or Filter(), chosen["pooled"]

    with st.form(f"{prefix}form", border=False):
        left, right = st.columns(2)
        is_derived = name in work.derived
        left.selectbox(
            "Type",
            _TYPES,
            list(_TYPES).index(kind),
            _TYPES.__getitem__,
            key=prefix + "types",
            disabled=is_derived or name in work.labels,
        )
        right.multiselect(
            "Missing codes",
            list(
                dict.fromkeys(
                    [*codes, *map(code_text, column.likely_codes), *([] if name in work.labels else _labels(column))]
                )
            ),
            codes,
            key=prefix + "missing_codes",
            accept_new_options=True,
            placeholder="Type one",
            disabled=is_derived,
        )
        shown = {"types": kind, "missing_codes": codes} | _filter_widgets(column, rule, pooling, prefix)
        for place, (choice, label) in zip(st.columns([2, 1]), _SHOWN_AS.items(), strict=True):
            shown[choice] = chosen[choice] or ""
            hint = preparation_of("data").whole.preparation.display_name(name) if choice == "display_names" else "None"
            place.text_input(label, shown[choice], key=prefix + choice, placeholder=hint)
        with st.container(horizontal=True):
            st.form_submit_button("Apply", on_click=_apply, args=(name, prefix, shown), type="primary")
            if any(value for choice, value in chosen.items() if choice != "derived"):
                step, cleared = f"Clear the changes to {name}", dict.fromkeys(COLUMN_CHOICES.keys() - {"derived"})
                st.form_submit_button("Undo changes to this column", on_click=change_column, args=(step, name, cleared))


def _filter_widgets(
    column: Profile, rule: Filter, pooling: int | tuple[str, ...] | None, prefix: str
) -> dict[str, Any]:
    """Draw the widgets that suit the column or show a choice already made, and give what they start with."""
    shown: dict[str, Any] = {}
    left, right = st.columns(2)
    if column.kind == "label" or rule.labels:
        shown["kept"] = list(rule.labels or ())
        labels = list(dict.fromkeys([*shown["kept"], *_labels(column)]))
        left.multiselect("Keep only the rows with", labels, shown["kept"], key=prefix + "kept", placeholder="Any label")
    if column.kind == "label" or pooling:
        shown["pooled"] = pooling if isinstance(pooling, int) else None
        st.session_state.setdefault(prefix + "pooled", shown["pooled"])
        blank = f"{counted(len(pooling), 'label')} pooled" if isinstance(pooling, tuple) else "Number of rows"
        right.number_input("Pool labels rarer than", 1, value=None, key=prefix + "pooled", placeholder=blank)
    ends = [end for end in (rule.low, rule.high) if end is not None]
    if ends or column.kind != "label":
        is_date = isinstance(ends[0], date) if ends else column.kind == "date"
        for place, end, label in zip(
            st.columns(2), ("low", "high"), ("Keep rows from", "Keep rows up to"), strict=True
        ):
            shown[end] = getattr(rule, end)
            # With a first value, the box could not be cleared.
            st.session_state.setdefault(prefix + end, shown[end])
            if is_date:
                place.date_input(label, None, date(1000, 1, 1), date.max, key=prefix + end, format="YYYY-MM-DD")
            else:
                place.number_input(label, value=None, step=1.0, format="%g", key=prefix + end, placeholder="No limit")
    return shown


def _labels(column: Profile) -> list[str]:
    return list(map(str, column.counts.index[:_MOST_LISTED])) if column.kind == "label" else []


def _apply(name: str, prefix: str, shown: dict[str, Any]) -> None:
    """Only what the visitor changed in the form is changed."""
    typed = {field: st.session_state[prefix + field] for field in shown}
    edited = {field for field in shown if typed[field] != shown[field]}
    changes = {choice: typed[choice] for choice in edited & COLUMN_CHOICES.keys()}
    if edited & {"kept", "low", "high"}:
        by_range = Filter(low=typed.get("low"), high=typed.get("high"))
        by_label = Filter(labels=typed.get("kept") or None)
        rules = [by_label, by_range] if "kept" in edited else [by_range, by_label]
        changes["filters"] = next((rule for rule in rules if rule != Filter()), None)
    if changes:
        what = " and ".join(word for choice, word in COLUMN_CHOICES.items() if choice in changes)
        change_column(f"{what.capitalize()} of {name}", name, changes)


def change_column(step: str, name: str, changes: dict[str, Any]) -> None:
    edit(step, lambda now: now.adopting(with_column_choices(now.work("data"), name, **changes)))
