"""The live threshold control. Every figure at every stop is worked out here; the browser only looks them up."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from linearlab.decisions.curve import Tally, ThresholdCurve
from linearlab.decisions.rules import Choice
from linearlab.model import Model
from linearlab.model.decision import Decision, Policy
from pages.ui.session import remember
from pages.ui.threshold_control.dial import Dial

_SOURCES = {kind: (Path(__file__).parent / f"control.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}


@dataclass
class Position:
    """Where a visitor has left the control of one curve."""

    threshold: float
    pins: list[dict[str, Any]] = field(default_factory=list)
    # The last value set by hand. A saved curve answers it with the nearest threshold that it knows.
    asked: float | None = None
    # Counts the moves that rules make, so that the browser can tell one from a late echo of its own.
    moves: int = 0
    choice: Choice | None = None

    def follow(self, choice: Choice | None) -> None:
        if choice and choice.threshold is not None and choice != self.choice:
            self.threshold, self.moves = choice.threshold, self.moves + 1
        self.choice = choice


def threshold_control(
    dial: Dial,
    position: Position,
    policy: Policy,
    key: str,
    on_drag: Callable[[], object],
    rule_name: str,
    amounts: Tally | None = None,
) -> str | None:
    """Draw the control, and give the confusion cell that was just clicked: "tp", "fp", "fn" or "tn".

    A drag or a typed value lands in `position`, and then `on_drag` is called.
    """

    def store() -> None:
        view = st.session_state[key].get("view")
        if not view or view["id"] != dial.id:
            return
        position.pins = [pin | {"threshold": dial.curve.nearest_known(pin["threshold"])} for pin in view["pins"]]
        if view["byHand"] and view["moves"] == position.moves:
            position.asked, position.threshold = view["threshold"], dial.curve.nearest_known(view["threshold"])
            on_drag()

    choice = position.choice if position.choice and position.choice.threshold is not None else None
    extra = np.array([position.threshold, *(pin["threshold"] for pin in position.pins)])
    data = dial.data(policy, extra, amounts) | {
        "threshold": position.threshold,
        "asked": position.asked,
        "pins": position.pins,
        "moves": position.moves,
        "rule": choice and {"name": rule_name, "reason": choice.reason, "guarantee": choice.guarantee},
    }
    # Registered on each run, since the registry belongs to the running server and this module may outlive one.
    control = st.components.v2.component("threshold_control", **_SOURCES, isolate_styles=False)
    return control(key=key, data=data, on_view_change=store, on_cell_change=lambda: None).get("cell")


def saved_control(model: Model, key: str) -> Decision:
    """The control for a model's saved curve, with no data. Gives the decision at the visitor's threshold."""
    saved = model.decision
    assert saved is not None and saved.curve is not None
    policy = saved.policy or Policy()
    curve = ThresholdCurve.from_saved(saved.curve).at_prevalence(policy.prevalence)

    def opened() -> tuple[Dial, Position]:
        position = Position(curve.nearest_known(saved.threshold))
        position.follow(Choice(position.threshold, saved.reason or "The saved threshold.", saved.guarantee))
        return Dial(curve, model.response), position

    dial, position = remember(("saved curve", key, saved.model_dump_json()), opened)
    threshold_control(dial, position, policy, key, lambda: position.follow(None), "As saved")
    if position.choice or position.threshold == saved.threshold:
        return saved
    by_hand = policy.changed(rule="manual", target=position.threshold)
    return Choice(position.threshold, "Set by hand.").decision(curve, by_hand, saved)
