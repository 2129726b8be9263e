"""The visitor's choices on the Imbalance page: the Policy that they amount to, and how to change them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from linearlab.design.response import Response
from linearlab.model.decision import Policy
from linearlab.preparation import Table
from pages.ui.project.record import Mark, Marks, Project, Segmenting, Workbench
from pages.ui.project.session import edit, project

_DEFAULT_TARGETS = {"precision": 0.8, "recall": 0.8, "false_positive_rate": 0.01}
Change = Callable[[Workbench, Any], Workbench]


def settings_of() -> Workbench:
    return project().work("imbalance").workbench


def target_of(settings: Workbench, table: Table) -> float | None:
    budget = float(f"{max(len(table.frame) / 100, 10):.1g}")
    return (_DEFAULT_TARGETS | {"alerts": budget} | settings.targets).get(settings.rule)


def policy_of(settings: Workbench, table: Table) -> Policy:
    split: dict[str, Any] = {role: column for role, column in settings.splitters.items() if role == settings.split}
    if settings.split == "test" and settings.test:
        split = {"test": settings.test.name, "frozen": False}
    return settings.policy.changed(rule=settings.rule, target=target_of(settings, table), **split)


def units_of(response: Response) -> str:
    """A threshold means nothing for another event."""
    return f"{response.column} = {response.event}"


def with_policy(settings: Workbench, policy: Policy, response: Response) -> Workbench:
    """The page as it was when a model was saved. Pinned thresholds stay."""
    by_hand = None
    if policy.rule == "manual":
        by_hand = Mark(threshold=policy.target or 0, recalibrate=policy.recalibrate, prevalence=policy.prevalence)
    splitters = {role: column for role in ("group", "time") if (column := getattr(policy, role))}
    return with_marks(units_of(response), settings, lambda marks: marks.changed(by_hand=by_hand)).changed(
        source=None,
        policy=policy.changed(rule=None, target=None, group=None, time=None, test=None),
        rule=settings.rule if by_hand else policy.rule,
        targets=settings.targets | ({} if by_hand or policy.target is None else {policy.rule: policy.target}),
        split="test" if policy.test else next(iter(splitters), None),
        splitters=settings.splitters | splitters,
        test=settings.test if not policy.test or (settings.test and settings.test.name == policy.test) else None,
    )


def change_settings(label: str, change: Change, value: Any) -> None:
    """For a callback: apply `change` to the settings as they are by then."""

    def changed(now: Project) -> Project:
        work = now.work("imbalance")
        settings = change(work.workbench, value)
        if settings == work.workbench:
            return now
        return now.with_work(work.changed(workbench=settings)).changed(
            edited=now.edited if settings.source else "imbalance"
        )

    edit(f"{label} on Imbalance", changed)


def storing(label: str, change: Change) -> Callable[[Any], None]:
    return partial(change_settings, label, change)


def store_segmenting(segmenting: Segmenting) -> None:
    change_settings("Segments", lambda settings, value: settings.changed(segmenting=value), segmenting)


def policy_setting(name: str) -> Change:
    return lambda settings, value: settings.changed(policy=settings.policy.changed(**{name: value}))


def with_marks(units: str, settings: Workbench, change: Callable[[Marks], Marks]) -> Workbench:
    marks = settings.marks | {units: change(settings.marks.get(units, Marks()))}
    return settings.changed(marks={name: found for name, found in marks.items() if found != Marks()})


def as_percent(share: float) -> float:
    return round(100 * share, 10)


def from_percent(percent: float) -> float:
    return round(percent / 100, 12)
