"""A finished model whose threshold the visitor can still move."""

from dataclasses import dataclass
from functools import cached_property

from linearlab.model.decision import Decision, Policy
from linearlab.saved import Model
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.thresholds.rules import Choice
from pages.ui.project.record import Mark, Marks
from pages.ui.project.session import remember
from pages.ui.threshold_control import Position, Steering, StoreMarks, threshold_control
from pages.ui.threshold_control.dial import Dial


@dataclass(frozen=True, eq=False)
class Steered:
    """If the model carries a curve, the threshold stops only where that has counts."""

    saved: Model
    marks: Marks
    store: StoreMarks

    @property
    def decision(self) -> Decision:
        return self.saved.decision or Decision(reason="With no threshold chosen, the likelier class is predicted.")

    @property
    def policy(self) -> Policy:
        return self.decision.policy or Policy()

    @cached_property
    def curve(self) -> ThresholdCurve | None:
        counts = self.decision.curve
        return ThresholdCurve.from_saved(counts).at_prevalence(self.policy.prevalence) if counts else None

    @cached_property
    def steering(self) -> Steering:
        saved, by_hand, known = self.decision, self.marks.by_hand, self.curve.nearest_known if self.curve else float
        as_saved = Choice(known(saved.threshold), saved.reason or "The saved threshold.", saved.guarantee)
        pins = tuple((known(pin.threshold), pin) for pin in self.marks.pins)
        position = Position(known((by_hand or saved).threshold), None if by_hand else as_saved, pins, Mark(threshold=0))
        return Steering(position, self.policy, self.store, "As saved" if self.saved.decision else "Likelier class")

    @cached_property
    def model(self) -> Model:
        """At the visitor's threshold."""
        saved, threshold = self.decision, self.steering.position.threshold
        if not (self.marks.by_hand and self.saved.response.is_binary) or threshold == saved.threshold:
            return self.saved
        choice = Choice(threshold, "Set by hand.")
        if self.curve:
            decision = choice.decision(self.curve, self.policy.changed(rule="manual", target=threshold), saved)
        else:
            decision = Decision(threshold=threshold, reason=choice.reason, shift=saved.shift, slope=saved.slope)
        return self.saved.model_copy(update={"decision": decision})

    def show_control(self) -> None:
        """From the counts that the model carries."""
        curve = self.curve
        assert curve is not None
        key = ("saved dial", self.decision.curve, self.policy.prevalence, self.saved.response)
        threshold_control(remember(key, lambda: Dial(curve, self.saved.response)), self.steering, "saved-threshold")


def as_saved(marks: Marks) -> Marks:
    return marks.changed(by_hand=None)
