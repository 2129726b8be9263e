"""The visitor's choices on the Imbalance page, and the sidebar that edits those about the scores."""

from typing import Any

import streamlit as st

from linearlab.decisions.rebalancing import METHODS
from linearlab.decisions.validation import without_group
from linearlab.design.response import default_event
from linearlab.findings import InputError
from linearlab.fitting.proposals import additive_formula
from linearlab.model.decision import Policy
from linearlab.spec import Spec
from linearlab.tables import Table
from pages.ui.controls import Controls
from pages.ui.draft import GOALS, draft_for
from pages.ui.session import widget_key

_DEFAULT_TARGETS = {"precision": 0.8, "recall": 0.8, "false_positive_rate": 0.01}
_SPLITS = {None: "At random, stratified", "group": "By group", "time": "Forward in time"}
_SCORE_WORDS = ("score", "prob", "pred", "risk")


class Settings(Controls):
    """`values` are the fields of a Policy, with a target for each rule, and whether the rule is still in force."""

    @classmethod
    def of(cls, table: Table) -> "Settings":
        budget = float(f"{max(len(table.frame) / 100, 10):.1g}")
        first = dict(Policy()) | {"targets": _DEFAULT_TARGETS | {"alerts": budget}, "follows_rule": True, "ratio": 1.0}
        return cls(table, "workbench", st.session_state.setdefault(widget_key(table, "imbalance", "settings"), first))

    def policy(self) -> Policy:
        values = {name: self.values[name] for name in Policy.model_fields}
        values |= {role: None for role in ("group", "time") if self.values.get("split") != role}
        return Policy.of(**values | {"target": self.values["targets"].get(values["rule"])})

    def checkbox(self, label: str, name: str, help: str) -> bool:
        return self.control(st.checkbox, label, self.values[name], self.setter(name), help=help)

    def ratio(self, name: str, **options: Any) -> float:
        label, help = "Common rows to each rare one", "1 balances the classes; 5 leaves five to one."
        options |= {"min_value": 0.001, "step": 1.0, "format": "%g", "help": help}
        return self.control(st.number_input, label, self.values["ratio"], self.setter("ratio"), name, **options)


def restore_policy(table: Table, spec: Spec, policy: Policy) -> None:
    """Set the page as it was when a model was saved."""
    values = Settings.of(table).values
    values |= dict(policy) | {"rebalance": spec.rebalance, "ratio": spec.ratio, "follows_rule": True, "source": None}
    values["split"] = "group" if policy.group else "time" if policy.time else None
    values["amount"] = policy.amount if policy.amount in table.frame else None
    if policy.target is not None:
        values["targets"][policy.rule] = policy.target


def validated_spec(settings: Settings, spec: Spec) -> Spec:
    """Draw the choices of folds and of rebalancing, and give the Spec that goes with them."""
    split = settings.choice(
        "Hold rows out",
        "split",
        _SPLITS,
        "By group, when rows share a customer or patient. Forward in time, when the model will score later rows.",
    )
    if split:
        _splitter(settings, split, spec)
    with st.expander("Folds and rebalancing"):
        settings.control(
            st.number_input, "Folds", settings.values["folds"], settings.setter("folds"), min_value=2, max_value=100
        )
        help = "Train once on half of the rows, study the other half, and save that very model."
        settings.checkbox("Freeze one model", "frozen", help)
        help = "Done inside each training fold. Probabilities are mapped back to the real prevalence."
        if method := settings.choice("Rebalance by", "rebalance", METHODS, help):
            spec = spec.changed(rebalance=method, ratio=settings.ratio("ratio"))
    return without_group(settings.table, spec, settings.policy().group)


def _splitter(settings: Settings, role: str, spec: Spec) -> None:
    frame, response = settings.table.frame, draft_for(settings.table, "imbalance", spec.model).formula.response.column
    kinds = "Miuf" if role == "time" else "OiufbM"
    names = [name for name in frame if name != response and frame[name].dtype.kind in kinds]
    if not names:
        raise InputError(f"No column can serve as the {role}. Hold rows out at random instead.")
    # Dates come first for time; for groups, labels and IDs, the finest first.
    likely = ("date",) if role == "time" else ("identifier", "label")
    sketches = settings.columns
    names.sort(key=lambda name: -sketches[name].distinct if sketches[name].role in likely else 0)
    settings.values[role] = settings.choice(f"{role.capitalize()} column", role, {name: name for name in names})


def score_column(settings: Settings) -> Spec:
    """Draw the choice of a label and of the visitor's own score, and give them as a Spec."""
    columns = settings.columns
    likely = draft_for(settings.table, "imbalance", "logistic").formula.response.column
    labels = [likely, *(name for name, sketch in columns.items() if any(map(sketch.suits, GOALS["imbalance"])))]
    response = settings.choice("Response", "response", {name: name for name in labels})
    levels, counts = settings.levels(response)
    events = [levels[default_event(levels, counts)], *levels]
    positive = settings.choice("Event", "positive", {level: str(level) for level in events})
    numbers = [name for name in columns if name != response and settings.table.frame[name].dtype.kind in "iuf"]
    if not numbers:
        raise InputError("The table has no column of numbers to use as a score. Fit a model instead.")
    numbers.sort(key=lambda name: not any(word in name.casefold() for word in _SCORE_WORDS))
    help = "From any model, on any scale. It should come from rows that the model did not train on."
    score = settings.choice("Score column", "score", {name: name for name in numbers}, help)
    return Spec.of(additive_formula(response, [score]), model="logistic", positive=positive)


def production(settings: Settings) -> None:
    def store(typed: float | None) -> None:
        settings.values["prevalence"] = from_percent(typed) if typed else None

    settings.control(
        st.number_input,
        "Prevalence in production (%)",
        settings.values["prevalence"] and as_percent(settings.values["prevalence"]),
        store,
        min_value=0.0,
        max_value=99.999,
        step=0.1,
        format="%g",
        placeholder="As in the data",
        help="The share of positives where the model will run. Probabilities, precision, alerts and cost follow.",
    )
    help = "Refit the probabilities to the held-out outcomes (Platt scaling). The order of the rows does not change."
    settings.checkbox("Recalibrate", "recalibrate", help)


def as_percent(share: float) -> float:
    return round(100 * share, 10)


def from_percent(percent: float) -> float:
    return round(percent / 100, 12)
