"""The Threshold tab: the one-click rules, the live control, and the rows behind a confusion cell."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from linearlab.decisions.rules import percent
from linearlab.findings import counted
from linearlab.model.decision import CERTIFIABLE_RULES
from pages.ui.text import literal, show_table
from pages.ui.threshold_control import threshold_control
from pages.ui.workbench.bench import Bench
from pages.ui.workbench.settings import Settings, as_percent, from_percent

RULES = {
    "f_beta": "Best F-beta",
    "precision": "Precision floor",
    "recall": "Recall floor",
    "false_positive_rate": "False-positive cap",
    "alerts": "Alert budget",
    "odds": "Observed odds",
    "cost": "Least cost",
}
_TARGETS = {
    "precision": "Precision at least (%)",
    "recall": "Recall at least (%)",
    "false_positive_rate": "Rate at most (%)",
}
# Cell -> its name, whether its rows are positive, and whether they are flagged.
_CELLS = {
    "tp": ("Caught", True, True),
    "fn": ("Missed", True, False),
    "fp": ("False alarms", False, True),
    "tn": ("Rightly passed", False, False),
}
_MOST_ROWS = 500


def threshold_panel(bench: Bench) -> None:
    settings, position, policy = bench.settings, bench.position, bench.policy
    _rules(settings)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        _rule_options(settings, policy.rule)
    with st.container():
        _refusal(bench)
    name = RULES.get(policy.rule, "By hand") + (f" {percent(policy.target or 0)}" if policy.rule in _TARGETS else "")
    on_drag = partial(settings.setter("follows_rule"), False)
    if cell := threshold_control(bench.dial, position, policy, "threshold", on_drag, name, bench.amounts):
        _cell_rows(bench, *_CELLS[cell])
    held, scores = bench.study.held, bench.study.scores
    if not bench.fit and scores is not held.scores and len(flagged := held.scores[scores >= position.threshold]):
        cut = f"{held.score_name} {'≥' if held.sign > 0 else '≤'} {held.sign * flagged.min():.15g}"
        st.caption(f"In the column's own units, this flags {literal(cut)}.")


def _rules(settings: Settings) -> None:
    def store(rule: str | None) -> None:
        settings.values.update(rule=rule or settings.values["rule"], follows_rule=True)

    rule = settings.values["rule"]
    active = rule if settings.values["follows_rule"] and rule in RULES else None
    options: dict[str, Any] = {"options": list(RULES), "format_func": RULES.get, "label_visibility": "collapsed"}
    settings.control(st.pills, "Choose by a rule", active, store, **options)


def _rule_options(settings: Settings, rule: str) -> None:
    """They stay on show after a drag, so that nothing shifts under the pointer. Changing one applies the rule again."""
    values, targets = settings.values, settings.values["targets"]

    def ask(widget: Callable[..., Any], label: str, value: Any, store: Callable[[Any], object], **options: Any) -> None:
        def apply(changed: Any) -> None:
            store(changed)
            values["follows_rule"] = True

        with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall", wrap=False):
            if widget is not st.checkbox:
                st.markdown(f":small[{label}]", help=options.pop("help", None), width="content")
                options = {"label_visibility": "collapsed", "width": 125} | options
            settings.control(widget, label, value, apply, **options)

    number = partial(ask, st.number_input, format="%g", step=1.0)
    if rule == "f_beta":
        help = "1 weighs precision and recall equally. 2 favours recall, and 0.5 precision."
        number("Beta", values["beta"], settings.setter("beta"), min_value=0.001, step=0.5, help=help)
    elif rule in CERTIFIABLE_RULES:
        shown, step = as_percent(targets[rule]), 0.1 if rule == "false_positive_rate" else 5.0
        limits = {"min_value": 0.0001, "max_value": 99.9999, "step": step}
        number(_TARGETS[rule], shown, lambda typed: targets.update({rule: from_percent(typed)}), **limits)
        help = "A threshold read straight off the curve misses its target on new rows about half the time."
        ask(st.checkbox, "Certify", values["certify"], settings.setter("certify"), help=help)
        if values["certify"]:
            levels = sorted({0.8, 0.9, 0.95, 0.99, values["confidence"]})
            ask(
                st.selectbox,
                "Confidence",
                values["confidence"],
                settings.setter("confidence"),
                options=levels,
                format_func=percent,
            )
    elif rule == "alerts":
        help = "Among as many rows as are studied here."
        number("Alerts at most", targets[rule], partial(targets.__setitem__, rule), min_value=1.0, step=10.0, help=help)
    elif rule == "cost":
        amounts = [name for name, kind in settings.table.frame.dtypes.items() if kind.kind in "iuf"]
        number(
            "A miss costs",
            values["miss_cost"],
            settings.setter("miss_cost"),
            min_value=0.0,
            disabled=bool(values["amount"]),
        )
        options = {"options": amounts, "index": None, "placeholder": "Column", "width": 170}
        ask(st.selectbox, "or its row's", values["amount"], settings.setter("amount"), **options)
        number("A false alarm costs", values["alarm_cost"], settings.setter("alarm_cost"), min_value=0.0)
    elif rule == "odds":
        st.caption("Flags a row when p / (1 − p) exceeds positives / negatives, as balancing the classes would.")


def _refusal(bench: Bench) -> None:
    choice = bench.position.choice
    if choice is None or choice.threshold is not None:
        return
    message, offer = st.columns([5, 1], vertical_alignment="center") if choice.attainable else (st.container(), None)
    message.warning(literal(choice.reason), icon=":material/warning:")
    if offer and choice.attainable:
        use = partial(bench.settings.values["targets"].update, {bench.policy.rule: choice.attainable})
        offer.button(f"Certify {percent(choice.attainable)}", on_click=use, type="primary", width="stretch")


def _cell_rows(bench: Bench, name: str, is_positive: bool, is_flagged: bool) -> None:
    study = bench.study
    index = study.cell(bench.position.threshold, is_positive, is_flagged)
    shown = index[:_MOST_ROWS]
    rows = study.held.table.frame.iloc[study.held.positions[shown]]
    rows = rows.set_axis(rows.index + 1).rename_axis("Row")
    if bench.fit:
        rows.insert(0, "Held-out probability", study.scores[shown], allow_duplicates=True)

    @st.dialog(f"{name}: {counted(len(index), 'row')}", width="large")
    def show() -> None:
        cut = f" These are the first {_MOST_ROWS}." if len(index) > _MOST_ROWS else ""
        st.caption(f"The rows that the score is surest of come first.{cut}")
        show_table(rows, hide_index=False)

    show()
