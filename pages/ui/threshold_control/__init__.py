"""The live threshold control. Every figure at every stop is worked out here; the browser only looks them up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import streamlit as st

from linearlab.model.decision import Policy
from linearlab.thresholds.curve import Tally
from linearlab.thresholds.rules import Choice
from pages.ui.project.record import Mark, Marks
from pages.ui.threshold_control.dial import Dial

_SOURCES = {kind: (Path(__file__).parent / f"control.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}
_BY_HAND = "By hand"
# Takes the name of a step, and what it does to the marks.
StoreMarks = Callable[[str, Callable[[Marks], Marks]], None]


@dataclass(frozen=True)
class Position:
    """Where the control stands. With no `choice`, that is where the visitor set it."""

    threshold: float
    choice: Choice | None
    # Each pin with its threshold on this curve.
    pins: tuple[tuple[float, Mark], ...]
    # What a new mark records besides its threshold.
    blank: Mark


@dataclass(frozen=True)
class Steering:
    """A threshold that the visitor can move, whichever rows it is shown on."""

    position: Position
    policy: Policy
    store: StoreMarks
    rule_name: str


def threshold_control(
    dial: Dial,
    steering: Steering,
    key: str,
    layout: Literal["full", "slider", "rivals"] = "full",
    amounts: Tally | None = None,
) -> str | None:
    """Draw the control, and give the confusion cell that was just clicked: "tp", "fp", "fn" or "tn"."""
    position = steering.position
    choice = position.choice if position.choice and position.choice.threshold is not None else None
    extra = np.array([position.threshold, *(threshold for threshold, _ in position.pins)])
    data = dial.data(steering.policy, extra, amounts) | {
        "layout": layout,
        "charts": {} if layout == "slider" else dial.charts,
        "threshold": position.threshold,
        "byHand": position.choice is None,
        "pins": [{"threshold": threshold, "name": _pin_name(pin, position)} for threshold, pin in position.pins],
        "answered": st.session_state.get(f"{key}-answered"),
        "rule": choice and {"name": steering.rule_name, "reason": choice.reason, "guarantee": choice.guarantee},
    }
    # Registered on each run, since the registry belongs to the running server and this module may outlive one.
    control = st.components.v2.component("threshold_control", **_SOURCES, isolate_styles=False)
    take = partial(_take_report, key, dial.id, position, steering.store)
    return control(key=key, data=data, on_view_change=take, on_cell_change=lambda: None).get("cell")


def _pin_name(pin: Mark, position: Position) -> str:
    """A rule's name says nothing of other scores than those that it was applied to."""
    return pin.name if pin.name == _BY_HAND or pin.scores == position.blank.scores else f"{pin.name}, earlier fit"


def _take_report(key: str, dial: str, shown: Position, store: StoreMarks) -> None:
    view: dict[str, Any] = st.session_state[key].get("view") or {}
    st.session_state[f"{key}-answered"] = view.get("report")
    if view.get("id") != dial:
        return
    known = {(threshold, _pin_name(pin, shown)): pin for threshold, pin in shown.pins}
    pins = tuple(known.get((pin["threshold"], pin["name"])) or shown.blank.changed(**pin) for pin in view["pins"])
    if view["byHand"] and (shown.choice or view["threshold"] != shown.threshold):
        by_hand = shown.blank.changed(threshold=view["threshold"])
        store(f"Threshold {view['threshold']:.6g}", lambda marks: marks.changed(by_hand=by_hand))
    store("Pinned thresholds", lambda marks: marks.changed(pins=pins))
