"""A saved model that the visitor has loaded, and its live control, from the curve in its file and with no data."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from linearlab.findings import InputError
from linearlab.model.decision import Policy
from linearlab.saved import Model, load_model
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.rules import Choice
from pages.ui.browser import download_button
from pages.ui.project.record import File, Mark, Marks
from pages.ui.project.session import act, edit, project, remember, workspace
from pages.ui.project.workspace import Workspace
from pages.ui.text import literal
from pages.ui.threshold_control import Position, threshold_control
from pages.ui.threshold_control.dial import Dial
from pages.ui.uploads import uploader


@dataclass(frozen=True, eq=False)
class Loaded:
    file: File
    saved: Model
    marks: Marks

    @property
    def has_curve(self) -> bool:
        return bool(self.saved.decision and self.saved.decision.curve)

    @property
    def policy(self) -> Policy:
        return (self.saved.decision and self.saved.decision.policy) or Policy()

    @cached_property
    def dial(self) -> Dial:
        def dial() -> Dial:
            assert self.saved.decision and self.saved.decision.curve
            curve = ThresholdCurve.from_saved(self.saved.decision.curve).at_prevalence(self.policy.prevalence)
            return Dial(curve, self.saved.response)

        return remember((self.file.digest, "dial"), dial)

    @cached_property
    def position(self) -> Position:
        saved, known, by_hand = self.saved.decision, self.dial.curve.nearest_known, self.marks.by_hand
        assert saved is not None
        as_saved = Choice(known(saved.threshold), saved.reason or "The saved threshold.", saved.guarantee)
        pins = tuple((known(pin.threshold), pin) for pin in self.marks.pins)
        return Position(known((by_hand or saved).threshold), None if by_hand else as_saved, pins, Mark(threshold=0))

    @cached_property
    def model(self) -> Model:
        """At the visitor's threshold."""
        saved = self.saved.decision
        if not (saved and self.has_curve and self.marks.by_hand) or self.position.threshold == saved.threshold:
            return self.saved
        by_hand = self.policy.changed(rule="manual", target=self.position.threshold)
        decision = Choice(self.position.threshold, "Set by hand.").decision(self.dial.curve, by_hand, saved)
        return self.saved.model_copy(update={"decision": decision})

    def show_control(self) -> None:
        threshold_control(self.dial, self.position, self.policy, "saved-threshold", _store_marks, "As saved")


def loaded_model() -> Loaded | None:
    scoring = project().scoring
    if (file := scoring.model) is None:
        return None
    return Loaded(file, remember((file.digest, "model"), lambda: load_model(workspace().content(file))), scoring.marks)


def load(found: Workspace, name: str, content: bytes) -> None:
    """Only the Score page's model changes: the forms stay as they are."""
    try:
        load_model(content)
    except InputError as error:
        found.errors = (*found.errors, f"{name}: {error}")
        return
    file, scoring = found.add_file(name, content), found.project.scoring
    marks = scoring.marks if scoring.model and scoring.model.digest == file.digest else Marks()
    notices = ["The thresholds that you set on the earlier model do not carry over."] * (marks != scoring.marks)
    found.commit(f"Load {name}", found.project.with_scoring(choice="loaded", model=file, marks=marks), notices)


def _store_marks(step: str, change: Callable[[Marks], Marks]) -> None:
    edit(f"{step} of the saved model", lambda now: now.with_scoring(marks=change(now.scoring.marks)))


def saved_model_panel() -> None:
    with st.sidebar:
        uploader("Saved model", "saved", lambda name, content: act(load, name, content), type="json")
    if (loaded := loaded_model()) is None:
        st.info("Choose a saved model in the sidebar. It carries its held-out curve, so it needs no data.")
        return
    model, name = loaded.model, loaded.file.name
    if not (model.decision and (curve := model.decision.curve)):
        raise InputError(f"The model in {name} has no threshold curve. Save it from this page to give it one.")
    st.markdown(
        f"**{curve.tp[0]:,} of {curve.tp[0] + curve.fp[0]:,} held-out rows had {literal(model.response.column)} = "
        f"{literal(model.response.event)}.** This is the model loaded from {literal(name)}; the slider stops where its "
        "counts were saved."
    )
    loaded.show_control()
    download_button("Save with this threshold", model.to_json, "model.json")
