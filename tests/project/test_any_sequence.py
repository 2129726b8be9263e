"""Random sequences of actions. After each, the pages equal a fresh computation from what the visitor has chosen."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as some
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import linearlab as ll
from linearlab.presentation.wording import number

FORMULAS = ["weight ~ dose", "weight ~ dose + age", "weight ~ dose + arm", "weight ~ dose + dsoe"]
CLASSIFIER = "relapse ~ dose"


@dataclass(frozen=True)
class Chosen:
    """The test's own account of the visitor's choices."""

    version: int = 0
    youngest: float | None = None
    is_age_a_label: bool = False
    formula: str = FORMULAS[0]
    is_robust: bool = False
    pins: tuple = ()
    threshold: float | None = None


def machine(new_visitor, trial):
    versions = [trial, trial.assign(weight=200 - trial.weight)[:200], trial.drop(columns="arm")[20:]]

    class Work(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.visitor = new_visitor()
            self.visitor.upload(trial)
            self.visitor.open("logistic").set("Formula", CLASSIFIER)
            self.page = self.visitor.open("regression").set("Formula", FORMULAS[0])
            self.history, self.at, self.saved = [Chosen()], 0, None

        @property
        def chosen(self):
            return self.history[self.at]

        def step(self, **changes):
            if (chosen := replace(self.chosen, **changes)) != self.chosen:
                self.history[self.at + 1 :] = [chosen]
                self.at += 1

        def show(self):
            self.page = self.visitor.open("regression", **{"tabs-regression": "Compare"})

        @rule(version=some.sampled_from(range(len(versions))))
        def upload(self, version):
            page = self.visitor.upload(versions[version])
            assert "Your choices now apply" in page.words
            self.step(version=version)

        @precondition(lambda self: not self.chosen.is_age_a_label)
        @rule(youngest=some.sampled_from([None, 30.0, 50.0, 99.0]))
        def filter(self, youngest):
            self.visitor.edit("age", **{"Keep rows from": youngest})
            self.step(youngest=youngest)

        @rule()
        def retype(self):
            self.visitor.edit("age", Type="number" if self.chosen.is_age_a_label else "label")
            self.step(is_age_a_label=not self.chosen.is_age_a_label)

        @rule(formula=some.sampled_from(FORMULAS))
        def type_formula(self, formula):
            self.visitor.open("regression").set("Formula", formula)
            self.step(formula=formula)

        @rule()
        def change_errors(self):
            self.visitor.open("regression").set(
                "Standard errors", "Classical" if self.chosen.is_robust else "Robust (HC1)"
            )
            self.step(is_robust=not self.chosen.is_robust)

        @precondition(lambda self: self.can_fit and len(self.chosen.pins) < 6)
        @rule()
        def pin(self):
            if (pin := (self.chosen.formula, self.chosen.is_robust)) not in self.chosen.pins:
                self.page.session_state["tabs-regression"] = "Compare"
                self.page.click("Pin this fit")
                self.step(pins=(*self.chosen.pins, pin))

        @rule(threshold=some.sampled_from([0.21, 0.37]))
        def drag(self, threshold):
            self.visitor.open("imbalance").report(threshold=threshold, byHand=True)
            self.step(threshold=threshold)

        @precondition(lambda self: self.at > 0)
        @rule(page=some.sampled_from(["data", "regression", "score"]))
        def undo(self, page):
            self.visitor.open(page).click("Undo")
            self.at -= 1

        @precondition(lambda self: self.at + 1 < len(self.history))
        @rule()
        def redo(self):
            self.page.click("Redo")
            self.at += 1

        @rule()
        def lie_idle(self):
            self.visitor.workspace.drop_results()

        @rule()
        def save_and_open_elsewhere(self):
            content, self.visitor = self.page.download("Save project"), new_visitor()
            self.visitor.upload(content, "work.linearlab")
            self.history, self.at = [self.chosen], 0

        @property
        def can_fit(self):
            return set(re.findall(r"\w+", self.chosen.formula)) <= set(versions[self.chosen.version])

        @invariant()
        def the_pages_show_what_was_chosen(self):
            chosen, frame = self.chosen, versions[self.chosen.version]
            self.show()  # A new session each time, so every step is also followed by a reload.
            words = self.page.words
            is_filtered = chosen.youngest not in (None, 99.0) and not chosen.is_age_a_label
            assert ("Not applied: the filter of 'age'" in words) == (chosen.youngest is not None and not is_filtered)
            assert ("age is at least" in self.page.button("table-in-use").label) == is_filtered
            frame = frame[frame.age >= chosen.youngest] if is_filtered else frame
            assert self.page.labelled("Formula").value == chosen.formula
            assert ("Robust" in self.page.labelled("Standard errors").value) == chosen.is_robust
            if self.can_fit:
                typed = frame.astype({"age": str}) if chosen.is_age_a_label else frame
                plain = smf.ols(chosen.formula, typed).fit(
                    cov_type="HC1" if chosen.is_robust else "nonrobust", use_t=True
                )
                assert f"on {len(frame)} rows. It explains {plain.rsquared:.1%}" in words
                summary = self.visitor.open("regression", **{"tabs-regression": "Summary"}).printed
                assert f"<td>{number(plain.params['dose'])}</td>" in summary
                assert f"<td>{number(plain.bse['dose'])}</td>" in summary
                assert len(re.findall(r"\*\*[A-F]\*\* ·", words)) == len(chosen.pins)
                assert all(formula in words for formula, _ in chosen.pins)
            else:
                assert "There is no column" in words and not self.page.charts

            dial = self.visitor.open("imbalance").dial
            threshold = (
                chosen.threshold or ll.choose_threshold(ll.fit(frame, CLASSIFIER, "logistic")).decision.threshold
            )
            assert (dial["threshold"], dial["byHand"]) == (threshold, chosen.threshold is not None)
            caught = (ll.out_of_fold(frame, CLASSIFIER)["probability"] >= threshold) & (frame.relapse == "yes")
            assert dial["stops"]["tp"][dial["stops"]["threshold"].index(threshold)] == np.sum(caught)

    return Work


@pytest.mark.parametrize("start", [1, 2])
def test_no_sequence_loses_or_misreports_the_work(new_visitor, trial, start):
    quick = settings(
        max_examples=2,
        stateful_step_count=10,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(start)(machine(new_visitor, trial)), settings=quick)
