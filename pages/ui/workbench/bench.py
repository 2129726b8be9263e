"""What the Imbalance page is working on: held-out scores, their curve, and where the threshold stands."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import streamlit as st

from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.fitting.optimism import Progress
from linearlab.fitting.proposals import additive_formula
from linearlab.model.decision import CERTIFIABLE_RULES, Policy
from linearlab.model.new_data import NewData
from linearlab.preparation import Table, kind_of
from linearlab.spec import Spec
from linearlab.thresholds.choose import settled, validated
from linearlab.thresholds.rules import Choice, percent
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import HeldOut, own_scores
from pages.ui.form.draft import Form
from pages.ui.form.state import fitted, resolved
from pages.ui.project.record import File, Mark, Marks, OwnScore, Workbench
from pages.ui.project.session import remember, workspace
from pages.ui.threshold_control import Position, Steering
from pages.ui.workbench.judged import Judged, Key
from pages.ui.workbench.settings import change_settings, policy_of, units_of, with_marks

_MANY_ROWS = 50_000
RULES = {
    "f_beta": "Best F-beta",
    "precision": "Precision floor",
    "recall": "Recall floor",
    "false_positive_rate": "False-positive cap",
    "alerts": "Alert budget",
    "odds": "Observed odds",
    "cost": "Least cost",
}


class TestFile(NamedTuple):
    file: File
    rows: NewData


@dataclass(frozen=True, eq=False)
class Bench:
    settings: Workbench
    policy: Policy
    held: HeldOut
    # The fit to all the rows; the visitor's own scores have none.
    fit: Fit | None
    # Names the held-out scores before any adjustment.
    scores_key: Key
    test: TestFile | None = None

    @property
    def key(self) -> Key:
        """Names the scores as adjusted, for caching what is worked out from them."""
        return (*self.scores_key, self.policy.recalibrate, self.policy.prevalence)

    @cached_property
    def study(self) -> Study:
        return self._study(self.policy)

    @property
    def judged(self) -> Judged:
        return Judged(self.study, self.key, self.steering)

    @property
    def steering(self) -> Steering:
        policy = self.policy
        name = RULES[policy.rule] + (f" {percent(policy.target or 0)}" if policy.rule in CERTIFIABLE_RULES else "")
        return Steering(self.position, policy, partial(_store_marks, self.units), name)

    @property
    def units(self) -> str:
        held = self.held
        return units_of(held.response) + ("" if self.fit else f" by {'-' * (held.sign < 0)}{held.score_name}")

    @property
    def marks(self) -> Marks:
        return self.settings.marks.get(self.units, Marks())

    @cached_property
    def position(self) -> Position:
        policy, marks = self.policy, self.marks
        scores = hashlib.sha256(repr(self.scores_key).encode()).hexdigest()[:12]
        recalibrate, prevalence = self._scale
        blank = Mark(threshold=0, recalibrate=recalibrate, prevalence=prevalence, scores=scores)
        pins = tuple((self._placed(pin), pin) for pin in marks.pins)
        if marks.by_hand:
            return Position(self._placed(marks.by_hand), None, pins, blank)
        try:
            choice = self.study.choice(policy)
        except InputError as error:
            choice = Choice(None, str(error))
        # Where the rule gives no threshold, the control still has to stand somewhere.
        threshold = self.study.choice(Policy()).threshold if choice.threshold is None else choice.threshold
        return Position(threshold or 0.0, choice, pins, blank)

    @cached_property
    def decided(self) -> Fit:
        """The model to save or score with, at the threshold on show."""
        choice, policy, fit = self.position.choice, self.policy, self.held.fit
        if choice is None:
            policy = policy.changed(rule="manual", target=self.position.threshold)
            choice = self.study.choice(policy)
        if choice.threshold is None:
            raise InputError(
                f"The model has no threshold. {choice.reason} On Imbalance, change the rule or set one by hand."
            )
        assert fit is not None
        return fit.with_decision(choice.decision(self.study.curve, policy, self.study.adjustment))

    @property
    def _scale(self) -> tuple[bool, float | None]:
        """The adjustments behind the control's units. A column keeps its own units."""
        return (self.policy.recalibrate, self.policy.prevalence) if self.fit else (False, None)

    def is_rescaled(self, mark: Mark) -> bool:
        return (mark.recalibrate, mark.prevalence) != self._scale

    def _placed(self, mark: Mark) -> float:
        """A threshold that was set under other adjustments moves with the scores, and so flags the same rows."""
        if self.is_rescaled(mark):
            with suppress(InputError):
                then = self._study(self.policy.changed(recalibrate=mark.recalibrate, prevalence=mark.prevalence))
                return self.study.threshold_for(then.adjusted >= mark.threshold)
        return mark.threshold

    def _study(self, policy: Policy) -> Study:
        key = (*self.scores_key, policy.recalibrate, policy.prevalence, policy.amount)
        return remember(key, lambda: Study(self.held, policy))


def _store_marks(units: str, step: str, change: Callable[[Marks], Marks]) -> None:
    change_settings(step, partial(with_marks, units), change)


def group_of(settings: Workbench, form: Form) -> str | None:
    """The column whose groups are held out whole. Clusters are, even in a fit that has no errors to cluster."""
    return {None: form.draft.cluster, "group": settings.splitters.get("group")}.get(settings.split)


def model_bench(settings: Workbench, form: Form) -> Bench:
    test = _test_file(settings.test, form.table) if settings.split == "test" else None
    if settings.split and not (test or settings.split in settings.splitters):
        raise InputError(f"No column is chosen as the {settings.split}. Choose one, or hold rows out at random.")
    group = group_of(settings, form)
    fit = fitted(form.table, resolved(form, group).spec)
    policy = settled(fit, policy_of(settings, form.table).changed(group=group))
    return Bench(settings, policy, held_out_of(fit, policy, test), fit, _scores_key(fit, policy, test), test)


def held_out_of(fit: Fit, policy: Policy, test: TestFile | None) -> HeldOut:
    def validate() -> HeldOut:
        with progress_bar(fit, "Scoring held-out rows") as progress:
            return validated(fit, policy, test.rows if test else None, progress)

    return remember((*_scores_key(fit, policy, test), "scores"), validate, "Scoring held-out rows…")


def _scores_key(fit: Fit, policy: Policy, test: TestFile | None) -> Key:
    folds = (policy.group, test.file) if test else (policy.folds, policy.group, policy.time, policy.frozen)
    return (fit.table.digest, "held out", fit.spec.model_dump_json(), *folds)


def _test_file(file: File | None, training: Table) -> TestFile:
    if file is None:
        raise InputError("There is no test file yet. On Imbalance, upload labelled rows that the model has not seen.")
    read = partial(NewData.of, workspace().content(file), training.preparation, name=file.name)
    return TestFile(file, remember((training.digest, "test", file), read, "Reading…"))


def column_bench(settings: Workbench, own: OwnScore, table: Table) -> Bench:
    """Unless the visitor has said, the score runs in the direction that the data bears out."""
    if own.column in table.frame and kind_of(table.frame[own.column]) != "number":
        raise InputError(f"'{own.column}' does not hold numbers, so it is no score. Choose another column.")
    spec = Spec.of(additive_formula(own.response, [own.column]), model="logistic", positive=own.positive)
    key = (table.digest, "own scores", spec.model_dump_json())
    rising = remember(key, lambda: Study(own_scores(table, spec), Policy()))
    sign = own.signs.get(own.column, 1 if rising.curve.roc_auc >= 0.5 else -1)
    # The settings for holding rows out are not on show here, so pinned fits get the usual folds.
    policy = policy_of(settings.changed(split=None), table).changed(frozen=False, folds=Policy().folds)
    held = remember((*key, sign), lambda: own_scores(table, spec, sign))
    return Bench(settings, policy, held, None, (*key, sign))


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
