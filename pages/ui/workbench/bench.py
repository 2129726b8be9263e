"""What the Imbalance page is working on: held-out scores, their curve, and where the threshold stands."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from linearlab.decisions.choose import settled, validated
from linearlab.decisions.curve import Tally
from linearlab.decisions.refits import Progress
from linearlab.decisions.rules import Choice
from linearlab.decisions.study import Study
from linearlab.decisions.validation import HeldOut, own_scores
from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.model.decision import Policy
from linearlab.spec import Spec
from pages.ui.session import remember
from pages.ui.threshold_control import Position
from pages.ui.threshold_control.dial import Dial
from pages.ui.workbench.settings import Settings

_MANY_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Bench:
    settings: Settings
    policy: Policy
    study: Study
    dial: Dial
    position: Position
    # The fit to all the rows; the visitor's own scores have none.
    fit: Fit | None
    # Names the held-out scores as adjusted, for caching what is worked out from them.
    key: tuple[Hashable, ...]

    @property
    def amounts(self) -> Tally | None:
        """None for a column that cannot price a miss, which the Least cost rule explains."""
        with suppress(InputError):
            return self.study.amounts
        return None

    @cached_property
    def decided(self) -> Fit:
        """The model to save or score with, at the threshold on show."""
        choice, policy, fit = self.position.choice, self.policy, self.study.held.fit
        if choice is None or choice.threshold is None:
            policy = policy.changed(rule="manual", target=self.position.threshold)
            choice = self.study.choice(policy)
        assert fit is not None
        return fit.with_decision(choice.decision(self.study.curve, policy, self.study.adjustment))


def model_bench(settings: Settings, fit: Fit) -> Bench:
    policy = settled(fit, settings.policy())

    def validate() -> HeldOut:
        with progress_bar(fit, "Scoring held-out rows") as progress:
            return validated(fit, policy, progress)

    key = (fit.table.digest, "held out", fit.spec, policy.folds, policy.group, policy.time, policy.frozen)
    return _bench(settings, policy, key, validate, fit)


def column_bench(settings: Settings, spec: Spec, place: DeltaGenerator) -> Bench:
    """`place` gets the choice of direction, which starts at the one that the data bears out."""
    table, policy = settings.table, settings.policy().changed(group=None, time=None)
    key = (table.digest, "own scores", spec)
    rising = remember(key, lambda: Study(own_scores(table, spec), Policy()))
    words = {1: "Higher scores", -1: "Lower scores"}
    likely = 1 if rising.curve.roc_auc >= 0.5 else -1
    with place:
        sign = settings.choice(
            "The event goes with", f"sign of {spec.formula} for {spec.positive}", {likely: words[likely]} | words
        )
    return _bench(settings, policy, (*key, sign), lambda: own_scores(table, spec, sign), None)


def _bench(
    settings: Settings, policy: Policy, key: tuple[Hashable, ...], scores: Callable[[], HeldOut], fit: Fit | None
) -> Bench:
    held = remember((*key, "scores"), scores, "Scoring held-out rows…")
    key = (*key, policy.recalibrate, policy.prevalence)
    study = remember((*key, policy.amount), lambda: Study(held, policy))

    if settings.values.get("scores") != key:
        # Pins, and a threshold set by hand, belong to the scores that they were set on.
        first = Position(study.choice(Policy()).threshold or 0.0)
        settings.values.update(scores=key, position=first, follows_rule=True)
    position = settings.values["position"]
    try:
        position.follow(study.choice(policy) if settings.values["follows_rule"] else None)
    except InputError as error:
        position.follow(Choice(None, str(error)))
    is_raw = study.scores is held.scores
    names = (held.score_name, held.sign) if is_raw else ("probability", 1)
    dial = remember((*key, "dial"), lambda: Dial(study.curve, held.response, *names, has_rows=True))
    return Bench(settings, policy, study, dial, position, fit, key)


@contextmanager
def progress_bar(fit: Fit, text: str) -> Iterator[Progress]:
    """A bar for work on many rows. On few it would only flicker."""
    if fit.problem.rows.size < _MANY_ROWS and not fit.spec.is_penalised:
        yield lambda done: None
        return
    bar = st.progress(0.0, text)
    try:
        yield lambda done: bar.progress(done, text)
    finally:
        bar.empty()
