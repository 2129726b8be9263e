"""A page's Draft on its table: the Spec that it amounts to, and what each change to it entails."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from linearlab.design import editing
from linearlab.design.coding import spelt_as_in
from linearlab.design.formula import Formula, Variable, parse
from linearlab.design.response import MAX_CLASSES
from linearlab.findings import InputError
from linearlab.fitting import proposals
from linearlab.fitting.proposals import Sketch
from linearlab.options import PENALTIES
from linearlab.preparation import Table
from linearlab.registry import Traits, traits_of
from linearlab.spec import ROLES, Label, Spec
from pages.ui.form.lookups import families_for, levels_of, sketches_of, usual_event
from pages.ui.project.record import Draft

METHOD_NAMES = {
    "lad": "Least absolute deviations",
    "firth": "Firth's (less bias with few events)",
    "ridge": "Ridge",
    "lasso": "Lasso",
    "elastic_net": "Elastic net",
}
_SOLVER_OPTIONS = ("rate", "start", "iterations", "scaling")


@dataclass(frozen=True, eq=False)
class Form:
    """A change gives a new Form, whose `notices` say what else had to change."""

    page: str
    table: Table
    draft: Draft
    notices: tuple[str, ...] = ()

    @cached_property
    def columns(self) -> dict[str, Sketch]:
        return sketches_of(self.table)

    @cached_property
    def formula(self) -> Formula:
        """As typed, even with columns that the table lacks; or, if that cannot be read, the last one that could."""
        return self._read(self.draft.formula) or self._read(self.draft.readable) or Formula(Variable(""), ())

    @property
    def traits(self) -> Traits:
        return traits_of(self.draft.model)

    @property
    def response(self) -> str:
        return self.formula.response.column

    @cached_property
    def classes(self) -> list[Label]:
        """The response's labels, if the model is one of classes."""
        sketch = self.columns.get(self.response)
        if not sketch or self.traits.response == "amount" or self.draft.trials:
            return []
        is_amount = sketch.role == "number" and sketch.distinct > 2 and not sketch.suits("classes")
        return [] if is_amount or sketch.distinct > MAX_CLASSES else levels_of(self.table, self.response)

    @property
    def needs_event(self) -> bool:
        return len(self.classes) == 2 or (len(self.classes) > 2 and self.page in ("imbalance", "glm"))

    @cached_property
    def event(self) -> Label | None:
        """The event as the table spells it. One that the table lacks stands, for the fit to refuse."""
        named = self.draft.positive
        if not self.classes:
            return None
        if named is None:
            if len(self.classes) == 2 and self.draft.reference.get(self.response) in self.classes:
                return next(label for label in self.classes if label != self.draft.reference[self.response])
            if not self.needs_event:
                return None
            recorded = None if self.draft.usual_event is None else spelt_as_in(self.draft.usual_event, self.classes)
            return recorded if recorded in self.classes else usual_event(self.table, self.response)
        return spelt_as_in(named, self.classes)

    @property
    def is_multiclass(self) -> bool:
        return len(self.classes) > 2 and self.event is None

    @property
    def links(self) -> tuple[str, ...]:
        links = self.traits.links
        return links[:1] if self.is_multiclass or self.formula.response.function else links

    @property
    def link(self) -> str | None:
        return self.draft.link if self.draft.link in self.links[1:] else None

    @property
    def methods(self) -> list[str]:
        traits = (
            traits_of(self.traits.gives_way_to.get("many", self.draft.model)) if self.is_multiclass else self.traits
        )
        return [method for method in METHOD_NAMES if method in traits.methods(self.link)]

    @property
    def method(self) -> str | None:
        return self.draft.method if self.draft.method in self.methods else None

    @property
    def has_errors(self) -> bool:
        return "cov" in self.traits.options and not (self.method in PENALTIES or self.draft.rebalance)

    @property
    def takes_solver(self) -> bool:
        return "solver" in self.traits.options and self.method in (None, "lad")

    @cached_property
    def set_aside(self) -> dict[str, str]:
        """Options that mean nothing to this model, and why. They stay in the Draft.

        Exposure, trials, offsets and clusters that would alter a result are never set aside: the Spec refuses them.
        """
        draft, no_errors = self.draft, "since this fit has no standard errors"
        reasons = {
            "link": (
                draft.link not in self.links,
                f"the {draft.link} link, which this family or response does not take",
            ),
            "method": (not self.method, f"the method '{draft.method}', which does not suit this model"),
            "cov": (
                not self.has_errors or self.method == "lad",
                f"robust errors, {'which this method does not offer' if self.has_errors else no_errors}",
            ),
            "cluster": (not self.has_errors, f"errors clustered by '{draft.cluster}', {no_errors}"),
            "interest": (
                draft.interest not in self.formula.predictors,
                f"the predictor of interest '{draft.interest}', which is not in the model",
            ),
            "solver": (not self.takes_solver, "the solver, since this method has its own"),
        }
        return {name: reason for name, (is_idle, reason) in reasons.items() if is_idle and getattr(draft, name)}

    @property
    def spec(self) -> Spec:
        """Without reference levels, which depend on the rows that are used."""
        draft = self.draft
        options = {name: getattr(draft, name) for name in Spec.model_fields if name not in self.set_aside}
        belongs = {
            "power": "power" in self.traits.options,
            "penalty": self.method in PENALTIES,
            "mix": self.method == "elastic_net",
            "priors": "priors" in self.traits.options,
            "ratio": draft.rebalance,
            "reference": False,
            **dict.fromkeys(_SOLVER_OPTIONS, options.get("solver")),
        }
        options = {name: value for name, value in options.items() if belongs.get(name, True)}
        if belongs["power"]:
            options["power"] = draft.power or 1.5
        return Spec.of(**options | {"positive": self.event, "link": self.link})

    def changed(self, **fields: Any) -> Self:
        """None puts a field back to its default."""
        return replace(self, draft=self.draft.changed(**fields))

    def noting(self, notice: str) -> Self:
        return replace(self, notices=(*self.notices, notice))

    def edited(self, change: Callable[..., Formula], *arguments: Any) -> Self:
        form = self.with_formula(str(change(self.formula, *arguments)))
        if self._read(self.draft.formula):
            return form
        return form.noting(f"This replaces the formula {self.draft.formula}, which had a mistake. Undo brings it back.")

    def with_formula(self, text: str) -> Self:
        """Typing a response entails the same as picking it."""
        before, typed = self._read(self.draft.readable), self._read(text)
        form = self.changed(formula=text, left_out=None)
        if typed is None or typed.response.column not in self.columns:
            return form
        form = form.changed(readable=text)
        if before and before.response.column == typed.response.column:
            return form
        return form._for_new_response(before.response.column if before else None)

    def with_response(self, column: str) -> Self:
        response = replace(self.formula.response, column=column)
        return self.edited(lambda formula: replace(editing.without(formula, [column]), response=response))

    def with_family(self, family: str) -> Self:
        """An exposure multiplies a count or a total. It leaves with those families, and comes back with them."""
        draft, form = self.draft, self.changed(model=family)
        was_exposed, is_exposed = self.traits.accumulates, form.traits.accumulates
        if self.page == "glm" and was_exposed and not is_exposed:
            return form._without_exposure()
        return form._with_exposure(draft.idle_exposure) if is_exposed and not was_exposed else form

    def with_role(self, role: str, column: str | None) -> Self:
        """A column that takes a role stops being a predictor."""
        form = self.changed(**{role: column})
        if column not in form.formula.predictors or not self._read(self.draft.formula):
            return form
        form = form.edited(editing.without, [column]).changed(left_out=self.draft.left_out)
        return form.noting(f"'{column}' is now the {role} column, so it is no longer a predictor.")

    def with_reference(self, column: str, level: Label | None) -> Self:
        levels = self.draft.reference | {column: level}
        return self.changed(reference={name: level for name, level in levels.items() if level is not None})

    def with_event_named(self) -> Self:
        return self.changed(usual_event=self.event) if self.draft.positive is None else self

    def _for_new_response(self, old: str | None) -> Self:
        form, draft, column = self, self.draft, self.response
        for role in ROLES:
            if getattr(draft, role) == column:
                form = form.changed(**{role: None}).noting(f"'{column}' is the response now, so no longer the {role}.")
        if self.page == "glm":
            form = form._with_suitable_family(old)
        if isinstance(draft.priors, dict):
            form = form.changed(priors=None).noting("The priors were for other classes, and now follow the data.")
        return form.changed(positive=None, usual_event=None).with_event_named()

    def _with_suitable_family(self, old: str | None) -> Self:
        draft, suitable = self.draft, families_for(self.table, self.response)
        is_same_kind = old in self.columns and families_for(self.table, old or "")[0] == suitable[0]
        if (is_same_kind and draft.model in suitable) or (draft.trials and "trials" in self.traits.options):
            return self
        form = self.changed(model=suitable[0])
        if suitable[0] != draft.model:
            form = form.noting(f"The family is now {form.traits.label}, to suit '{self.response}'.")
        if not form.traits.accumulates:
            return form._without_exposure()
        if self.traits.accumulates:
            return form
        return form._with_exposure(draft.idle_exposure or proposals.likely_exposure(self.columns))

    def _without_exposure(self) -> Self:
        if not (column := self.draft.exposure):
            return self
        notice = f"The exposure '{column}' is taken off, as it belongs with counts and totals. You can choose it again."
        return self.changed(exposure=None, idle_exposure=column).noting(notice)

    def _with_exposure(self, column: str | None) -> Self:
        if self.draft.exposure or column not in self.columns or column == self.response:
            return self
        return self.changed(idle_exposure=None).noting(f"The exposure is '{column}'.").with_role("exposure", column)

    def _read(self, text: str) -> Formula | None:
        with suppress(InputError):
            return parse(text, self.columns, self._dot, is_strict=False)
        return None

    def _dot(self) -> Iterable[str]:
        taken = [getattr(self.draft, role) for role in ROLES]
        usable = (name for name, sketch in self.columns.items() if sketch.role not in ("text", "identifier"))
        return [name for name in usable if name not in taken]


def draft_of(spec: Spec) -> Draft:
    """Logistic and multinomial are one choice in the form."""
    model = spec.traits.gives_way_to.get("two", spec.model)
    return Draft.of(**dict(spec) | {"model": model, "readable": spec.formula})


def page_of(spec: Spec) -> str:
    return "imbalance" if spec.rebalance else spec.traits.page
