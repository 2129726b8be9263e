"""The Imbalance page's sidebar: where the scores come from, how rows are held out, and how the scores are adjusted."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from linearlab.comparison.rebalancing import METHODS
from linearlab.design.coding import spelt_as_in
from linearlab.findings import InputError
from linearlab.preparation import Table
from pages.ui.controls import choice, control
from pages.ui.form.draft import Form
from pages.ui.form.fields import Fields, setting
from pages.ui.form.lookups import GOALS, levels_of, number_columns, sketches_of, usual_event
from pages.ui.form.state import form_of
from pages.ui.project.record import OwnScore, Workbench
from pages.ui.project.session import act, current_table
from pages.ui.project.workspace import Workspace
from pages.ui.text import literal
from pages.ui.uploads import uploader
from pages.ui.workbench.settings import Change, as_percent, from_percent, policy_setting, storing

RATIO_LABEL = "Common rows to each rare one"
RATIO_OPTIONS: dict[str, Any] = {
    "min_value": 0.001,
    "step": 1.0,
    "format": "%g",
    "help": "1 balances the classes; 5 leaves five to one.",
}
_SOURCES = {None: "A model fitted here", "column": "My own score column", "saved": "A saved model"}
_SPLITS = {
    None: "At random, stratified",
    "group": "By group",
    "time": "Forward in time",
    "test": "In a separate test file",
}
_SCORE_WORDS = ("score", "prob", "pred", "risk")


def setting_control(widget: Callable[..., Any], label: str, value: Any, change: Change, **options: Any) -> None:
    control(widget, label, value, storing(label, change), f"workbench-{label}", **options)


def _choice(label: str, value: Any, choices: Mapping[Any, str], change: Change, **options: Any) -> None:
    choice(label, value, choices, storing(label, change), f"workbench-{label}", **options)


def _named(names: list[str]) -> dict[str, str]:
    return dict(zip(names, names, strict=True))


def choose_source(settings: Workbench) -> None:
    _choice("Scores from", settings.source, _SOURCES, _with_source)


def _with_source(settings: Workbench, source: str | None) -> Workbench:
    """The columns are recorded at once, so that a changed table cannot change them."""
    if source == "column" and not settings.own_score:
        try:
            settings = settings.changed(own_score=likely_score(form_of("imbalance")))
        except InputError:
            return settings.changed(source=source)  # The page says what the table lacks.
    return settings.changed(source=source)


def show_origin(form: Form) -> None:
    place = st.container()  # Always there, so that the form below is not drawn anew when the note goes.
    if form.draft.origin == "logistic":
        place.caption("This is your latest two-class model from Logistic, until you change it here.")


def choose_folds(settings: Workbench, form: Form) -> None:
    splits = _SPLITS | ({None: "By cluster"} if form.draft.cluster else {})
    help = "By group, when rows share a customer or patient. Forward in time, when the model will score later rows."
    _choice("Hold rows out", settings.split, splits, _with_split, help=help)
    if settings.split == "test":
        _choose_test(settings)
    elif role := settings.split:
        column, label = settings.splitters.get(role), f"{role.capitalize()} column"
        asking: dict[str | None, str] = {} if column else {None: "Choose a column"}
        _choice(label, column, asking | _named(_splitters(form, role)), partial(_with_splitter, role))
    with st.expander("Folds and rebalancing"):
        policy, fields = settings.policy, Fields(form.page)
        if settings.split != "test":
            setting_control(st.number_input, "Folds", policy.folds, policy_setting("folds"), min_value=2, max_value=100)
            help = "Train once on half of the rows, study the other half, and save that very model."
            setting_control(st.checkbox, "Freeze one model", policy.frozen, policy_setting("frozen"), help=help)
        help = "Done inside each training fold. Probabilities are mapped back to the real prevalence."
        fields.choice("Rebalance by", form.draft.rebalance, METHODS, setting("rebalance"), help=help)
        if form.draft.rebalance:
            fields.control(st.number_input, RATIO_LABEL, form.draft.ratio, setting("ratio"), **RATIO_OPTIONS)


def _choose_test(settings: Workbench) -> None:
    if settings.test:
        st.caption(f":material/table: {literal(settings.test.name)}")
    uploader("Another test file" if settings.test else "Test file", "test", partial(act, _take_test))


def _take_test(found: Workspace, name: str, content: bytes) -> None:
    work = found.project.work("imbalance")
    work = work.changed(workbench=work.workbench.changed(test=found.add_file(name, content)))
    found.commit(f"Test on {name}", found.project.with_work(work).changed(edited="imbalance"))


def _splitters(form: Form, role: str) -> list[str]:
    """Dates come first for time; for groups, labels and IDs, the finest first."""
    names = number_columns(form.table, "Miuf") if role == "time" else list(form.columns)
    likely = ("date",) if role == "time" else ("identifier", "label")
    return sorted(
        (name for name in names if name != form.response),
        key=lambda name: -form.columns[name].distinct if form.columns[name].role in likely else 0,
    )


def _with_split(settings: Workbench, role: str | None) -> Workbench:
    """Only a date is taken as the time unasked, since a number may be anything."""
    form = form_of("imbalance")
    names = _splitters(form, role) if role in ("group", "time") and role not in settings.splitters else []
    if role and names and (role != "time" or form.columns[names[0]].role == "date"):
        settings = _with_splitter(role, settings, names[0])
    return settings.changed(split=role)


def _with_splitter(role: str, settings: Workbench, column: str | None) -> Workbench:
    return settings.changed(splitters=settings.splitters | {role: column})


def likely_score(form: Form) -> OwnScore:
    numbers = _score_columns(form.table, form.response)
    if not numbers or form.event is None:
        raise InputError("An own score needs a column of numbers beside a column of classes. Fit a model instead.")
    return OwnScore(response=form.response, positive=form.event, column=numbers[0])


def _score_columns(table: Table, response: str) -> list[str]:
    numbers = [name for name in number_columns(table) if name != response]
    return sorted(numbers, key=lambda name: not any(word in name.casefold() for word in _SCORE_WORDS))


def choose_score(own: OwnScore, table: Table) -> None:
    suitable = [name for name, sketch in sketches_of(table).items() if any(map(sketch.suits, GOALS["imbalance"]))]
    _choice("Response", own.response, _named(suitable), partial(_with_own, own, "response"))
    levels = levels_of(table, own.response) if own.response in suitable else []
    events = {level: str(level) for level in levels}
    _choice("Event", spelt_as_in(own.positive, levels), events, partial(_with_own, own, "positive"))
    help = "From any model, on any scale. It should come from rows that the model did not train on."
    columns = _named(_score_columns(table, own.response))
    _choice("Score column", own.column, columns, partial(_with_own, own, "column"), help=help)


def choose_direction(own: OwnScore, sign: int) -> None:
    _choice("The event goes with", sign, {1: "Higher scores", -1: "Lower scores"}, partial(_with_own, own, "signs"))


def _with_own(shown: OwnScore, name: str, settings: Workbench, value: Any) -> Workbench:
    own = settings.own_score or shown
    changes = {name: own.signs | {own.column: value} if name == "signs" else value}
    if name == "response":
        changes["positive"] = usual_event(current_table("imbalance"), value)
    return settings.changed(own_score=own.changed(**changes))


def choose_adjustments(settings: Workbench) -> None:
    policy = settings.policy
    setting_control(
        st.number_input,
        "Prevalence in production (%)",
        policy.prevalence and as_percent(policy.prevalence),
        _with_prevalence,
        min_value=0.0,
        max_value=99.999,
        step=0.1,
        format="%g",
        placeholder="As in the data",
        help="The share of positives where the model will run. Probabilities, precision, alerts and cost follow.",
    )
    help = "Refit the probabilities to the held-out outcomes (Platt scaling). The order of the rows does not change."
    setting_control(st.checkbox, "Recalibrate", policy.recalibrate, policy_setting("recalibrate"), help=help)


def _with_prevalence(settings: Workbench, typed: float | None) -> Workbench:
    return policy_setting("prevalence")(settings, from_percent(typed or 0) or None)
