"""The Compare tab of Imbalance: pinned fits and score columns beside the page's own, under one live control."""

import pandas as pd
import streamlit as st

from linearlab.comparison.rivals import AREAS, Column, Rivals, rivals_of
from linearlab.findings import InputError, counted, quoted
from linearlab.fitting import Fit
from linearlab.validation.held_out import without_group
from pages.ui.controls import control
from pages.ui.form.lookups import number_columns
from pages.ui.printed import show_printed
from pages.ui.project.session import current_table, remember
from pages.ui.results.pins import offer_pin, pins_of, refitted, show_pin
from pages.ui.text import explained_errors, literal
from pages.ui.threshold_control import threshold_control
from pages.ui.threshold_control.dial import RivalDial
from pages.ui.workbench.bench import Bench, held_out_of
from pages.ui.workbench.judged import note_ties
from pages.ui.workbench.settings import storing

_MATCHES = {"alerts": "Equal alerts", "recall": "Equal recall", "threshold": "One threshold"}
_MOST_COLUMNS = 4


def rivals_panel(bench: Bench) -> None:
    held, table, pins = bench.held, current_table("imbalance"), pins_of("imbalance")
    current = next((letter for letter, spec in pins.items() if bench.fit and spec.is_same_model(bench.fit.spec)), None)
    entries: dict[str, Fit | Column] = (
        {f"this fit (pin {current})" if current else "this fit": bench.fit}
        if bench.fit
        else {f"column {held.score_name}": Column(held.score_name, held.sign)}
    )
    pinned = {letter: refitted(table, spec) for letter, spec in pins.items()}
    left_out = {}
    for letter, fit in pinned.items():
        if isinstance(fit, Fit) and letter != current:
            try:
                entries[f"pin {letter}"] = _as_rival(bench, fit, entries)
            except InputError as error:
                left_out[letter] = str(error)

    verdict = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if bench.fit:
            offer_pin("imbalance", bench.fit.spec)
        _choose_columns(bench)
        store = storing("Way to match", lambda settings, value: settings.changed(match=value))
        options = {"options": list(_MATCHES), "format_func": _MATCHES.get, "required": True}
        control(st.segmented_control, "Compare at", bench.settings.match, store, "match", **options)
    signs = bench.settings.own_score.signs if bench.settings.own_score else {}
    absent = [name for name in bench.settings.rivals if name not in number_columns(held.table)]
    columns = {f"column {name}": Column(name, signs.get(name)) for name in bench.settings.rivals if name not in absent}
    entries |= {label: column for label, column in columns.items() if label not in entries}

    with st.container(), explained_errors():
        if absent:
            st.warning(
                literal(f"Not compared: {held.table.name} has no numbers in {quoted(absent)}."),
                icon=":material/warning:",
            )
        if len(entries) > 1:
            _show(bench, entries, verdict)
        else:
            first = "Pin this fit and change the model, or add" if bench.fit else "Pin a model, or add"
            verdict.markdown(f"{first} a column of scores, to see them on one chart.")
    for letter, fit in pinned.items():
        show_pin("imbalance", letter, fit, letter == current, left_out.get(letter, ""))


def _as_rival(bench: Bench, fit: Fit, others: dict[str, Fit | Column]) -> Fit:
    """The pin with the page's event, and without the column whose groups are held out."""
    response, counted_by = bench.held.response, (f.spec.frequency for f in others.values() if isinstance(f, Fit))
    if fit.problem.response.column != response.column or not fit.spec.traits.takes_threshold:
        raise InputError(f"it is not a two-class model of '{response.column}'.")
    if next(counted_by, fit.spec.frequency) != fit.spec.frequency:
        raise InputError("it counts the rows by another frequency.")
    spec = fit.spec if bench.policy.test else without_group(fit.table, fit.spec, bench.policy.group)
    if fit.problem.response.classes != response.classes:
        reference = {column: level for column, level in spec.reference.items() if column != response.column}
        spec = spec.changed(positive=response.event, reference=reference)
    if isinstance(rival := refitted(fit.table, spec), str):
        raise InputError(rival)
    held_out_of(rival, bench.policy, bench.test)
    return rival


def _choose_columns(bench: Bench) -> None:
    held, chosen = bench.held, list(bench.settings.rivals)
    own = [held.response.column, *([] if bench.fit else [held.score_name])]
    names = list(dict.fromkeys([*(name for name in number_columns(held.table) if name not in own), *chosen]))
    store = storing("Columns to compare", lambda settings, value: settings.changed(rivals=tuple(value)))
    help = "Scores from any other model, on any scale. They should be of rows that it did not train on."
    options = {"options": names, "max_selections": _MOST_COLUMNS, "placeholder": "Add a column", "help": help}
    control(st.multiselect, "Score columns", chosen, store, "rival-columns", **options)


def _show(bench: Bench, entries: dict[str, Fit | Column], verdict: st.delta_generator.DeltaGenerator) -> None:
    def compare() -> Rivals:
        found = rivals_of(bench.held, entries, bench.policy, lambda fit: held_out_of(fit, bench.policy, bench.test))
        _ = found.gains  # They are lazy; this works them out while the spinner shows.
        return found

    named = tuple((name, each.spec if isinstance(each, Fit) else each) for name, each in entries.items())
    key = (*bench.key, "rivals", named, bench.policy.folds, bench.policy.frozen)
    rivals, match = remember(key, compare, "Comparing…"), bench.settings.match
    verdict.markdown(f"**{literal(' '.join(rivals.verdicts))}**")
    dial = remember((*key, match), lambda: RivalDial.of(rivals, match))
    threshold_control(dial, bench.steering, "rivals-threshold", layout="rivals")
    with st.container():
        note_ties(bench.study, bench.position.threshold)
    show_printed(_areas(rivals))
    rows = rivals.first.curve.rows.total
    shared = "" if rows == bench.study.curve.rows.total else ", which are those that every one of them can score"
    scheme = next((f" ({study.held.scheme})" for study in rivals.studies.values() if study.held.scheme), "")
    st.caption(
        literal(
            f"All are judged on the same {counted(rows, 'held-out row')}{scheme}{shared}. Changes are paired within "
            "any folds, so they can differ from the gaps between the areas. Each area's intervals hold jointly at 95%. "
            "Tied scores cannot be split, so alerts may fall short of equal."
        )
    )


def _areas(rivals: Rivals) -> pd.DataFrame:
    columns: dict[str, list[str]] = {}
    for area, words in AREAS.items():
        gains, name = rivals.gains[area], words[0].upper() + words[1:]
        changes = [f"{row.gain:+.3f} ({row.low:+.3f} to {row.high:+.3f})" for row in gains.iloc[1:].itertuples()]
        columns |= {name: [f"{value:.3f}" for value in gains[area]], f"Change in {words}": ["", *changes]}
    curves = [study.curve for study in rivals.studies.values()]
    columns |= {"Gini": [f"{curve.gini:.3f}" for curve in curves], "KS": [f"{curve.ks:.3f}" for curve in curves]}
    return pd.DataFrame(columns, pd.Index(list(rivals.studies), name="Scores"))
