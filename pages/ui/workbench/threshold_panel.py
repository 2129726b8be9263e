"""The Threshold tab: the one-click rules above the live control."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from linearlab.findings import quoted
from linearlab.model.decision import CERTIFIABLE_RULES
from linearlab.thresholds.rules import percent
from pages.ui.controls import control
from pages.ui.form.lookups import number_columns
from pages.ui.project.record import Workbench
from pages.ui.project.session import current_table
from pages.ui.text import literal, message
from pages.ui.workbench.bench import RULES, Bench
from pages.ui.workbench.judged import note_ties, show_control
from pages.ui.workbench.settings import (
    Change,
    as_percent,
    change_settings,
    from_percent,
    policy_setting,
    storing,
    target_of,
    with_marks,
)
from pages.ui.workbench.sidebar import setting_control

_TARGETS = {
    "precision": "Precision at least (%)",
    "recall": "Recall at least (%)",
    "false_positive_rate": "Rate at most (%)",
}


def threshold_panel(bench: Bench) -> None:
    active = None if bench.marks.by_hand else bench.settings.rule
    options: dict[str, Any] = {"options": list(RULES), "format_func": RULES.get, "label_visibility": "collapsed"}
    store = storing("Threshold rule", _by_rule(bench.units, _with_rule))
    control(st.pills, "Choose by a rule", active, store, "rule", **options)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        _rule_options(bench)
    with st.container():
        _refusal(bench)
    _remarks(bench)
    show_control(bench.judged)


def _remarks(bench: Bench) -> None:
    by_hand, study, threshold = bench.marks.by_hand, bench.study, bench.position.threshold
    with st.container():
        if by_hand and bench.is_rescaled(by_hand):
            typed = by_hand.threshold * (1 if by_hand.recalibrate else bench.held.sign)
            st.caption(
                f"You set the threshold at {typed:.6g}, under another calibration or prevalence. It "
                "has moved with the scores, and flags the same rows."
            )
        if not bench.marks.pins and not by_hand and (others := list(bench.settings.marks)):
            st.caption(
                literal(f"The thresholds that you set for {quoted(others)} are kept for that, and not used here.")
            )
        note_ties(study, threshold)


def _by_rule(units: str, change: Change) -> Change:
    """After the change, the rule decides again."""
    return lambda settings, value: with_marks(units, change(settings, value), lambda marks: marks.changed(by_hand=None))


def _with_rule(settings: Workbench, rule: str | None) -> Workbench:
    """The target is recorded at once, since the first alert budget depends on the table's size."""
    settings = settings.changed(rule=rule or settings.rule)
    target = target_of(settings, current_table("imbalance"))
    return settings if target is None else _with_target(settings, target)


def _with_target(settings: Workbench, target: float) -> Workbench:
    return settings.changed(targets=settings.targets | {settings.rule: target})


def _with_percent(settings: Workbench, typed: float) -> Workbench:
    return _with_target(settings, from_percent(typed))


def _rule_options(bench: Bench) -> None:
    """They stay on show after a drag, so that nothing shifts under the pointer. Changing one applies the rule again."""
    policy, rule = bench.policy, bench.policy.rule

    def ask(widget: Callable[..., Any], label: str, value: Any, change: Change, **options: Any) -> None:
        with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall", wrap=False):
            if widget is not st.checkbox:
                st.markdown(f":small[{label}]", help=options.pop("help", None), width="content")
                options = {"label_visibility": "collapsed", "width": 125} | options
            setting_control(widget, label, value, _by_rule(bench.units, change), **options)

    number = partial(ask, st.number_input, format="%g", step=1.0)
    if rule == "f_beta":
        help = "1 weighs precision and recall equally. 2 favours recall, and 0.5 precision."
        number("Beta", policy.beta, policy_setting("beta"), min_value=0.001, step=0.5, help=help)
    elif rule in CERTIFIABLE_RULES:
        limits = {"min_value": 0.0001, "max_value": 99.9999, "step": 0.1 if rule == "false_positive_rate" else 5.0}
        number(_TARGETS[rule], as_percent(policy.target or 0), _with_percent, **limits)
        help = "A threshold read straight off the curve misses its target on new rows about half the time."
        ask(st.checkbox, "Certify", policy.certify, policy_setting("certify"), help=help)
        if policy.certify:
            levels, change = sorted({0.8, 0.9, 0.95, 0.99, policy.confidence}), policy_setting("confidence")
            ask(st.selectbox, "Confidence", policy.confidence, change, options=levels, format_func=percent)
    elif rule == "alerts":
        help = "Among as many rows as are studied here."
        number("Alerts at most", policy.target, _with_target, min_value=1.0, step=10.0, help=help)
    elif rule == "cost":
        number(
            "A miss costs", policy.miss_cost, policy_setting("miss_cost"), min_value=0.0, disabled=bool(policy.amount)
        )
        amounts = dict.fromkeys([*number_columns(bench.held.table), *filter(None, [policy.amount])])
        options = {"options": list(amounts), "index": None, "placeholder": "Column", "width": 170}
        ask(st.selectbox, "or its row's", policy.amount, policy_setting("amount"), **options)
        number("A false alarm costs", policy.alarm_cost, policy_setting("alarm_cost"), min_value=0.0)
    elif rule == "odds":
        st.caption("Flags a row when p / (1 − p) exceeds positives / negatives, as balancing the classes would.")


def _refusal(bench: Bench) -> None:
    choice = bench.position.choice
    if choice is None or choice.threshold is not None:
        return
    words, offer = st.columns([5, 1], vertical_alignment="center") if choice.attainable else (st.container(), None)
    words.warning(message(choice.reason), icon=":material/warning:")
    if offer and choice.attainable:
        label = f"Certify {percent(choice.attainable)}"
        arguments = (label, _with_target, choice.attainable)
        offer.button(label, on_click=change_settings, args=arguments, type="primary", width="stretch")
