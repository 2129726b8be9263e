"""Each page's Draft in the Project: reading it, changing it, and the fit that it stands for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from linearlab.design.coding import spelt_as_in
from linearlab.design.problem import Problem, prepare
from linearlab.fitting import Fit, fit_problem
from linearlab.kernel.threads import one_blas_thread
from linearlab.preparation import Table
from linearlab.spec import Label, Spec
from linearlab.validation.held_out import without_group
from pages.ui.form.draft import Form, draft_of
from pages.ui.form.proposal import brought_up_to_date, has_numbers_in_doubt, proposed
from pages.ui.project.record import PAGE_NAMES, Project, Work
from pages.ui.project.session import current_table, edit, is_behind, project, remember, workspace


def form_of(page: str) -> Form:
    """Raises NoProposal if the page has neither a draft nor anything to propose."""
    work, table = project().work(page), current_table(page)
    draft = work.drafts.get(page) or remember(
        (table.digest, "proposal", page), partial(proposed, page, table, work.file.example)
    )
    form = Form(page, table, draft)
    if draft.origin == "proposal" and page in work.drafts:
        return remember((table.digest, "proposal", page, draft), partial(brought_up_to_date, form))
    return form


def note_visit(form: Form, offers_model: bool = True) -> None:
    """Once seen, a proposal stays through filters and corrected files, unless it awaits an answer about the numbers."""
    now, page = project(), form.page
    work = now.work(page)
    if work.drafts.get(page) != form.draft and (page in work.drafts or not has_numbers_in_doubt(form.table)):
        now = now.with_work(work.with_draft(page, form.draft))
    if offers_model and now.visited[-1:] != (page,):
        is_same_model = form.draft.origin == "logistic" == now.edited
        visited = (*(other for other in now.visited if other != page), page)
        now = now.changed(visited=visited, edited=page if is_same_model else now.edited)
    workspace().amend(now)


def change_form(page: str, label: str, action: Callable[..., Form], *arguments: Any) -> None:
    """For a callback: apply `action` to the form as it is by then."""
    if not is_behind():
        set_form(action(replace(form_of(page), notices=()), *arguments), f"{label} on {PAGE_NAMES[page]}")


def set_form(form: Form, step: str) -> None:
    edit(step, lambda now: now.with_work(with_form(now.work(form.page), form)).changed(edited=form.page), form.notices)


def restore_form(source: str, page: str, spec: Spec, step: str) -> None:
    """Fill a page's form from a model on the `source` page. An example that only that page shows is taken along."""
    form = Form(page, current_table(source), draft_of(spec))

    def restored(now: Project) -> Project:
        work = with_form(now.work(source), form)
        if page == "imbalance":
            work = work.changed(workbench=work.workbench.changed(source=None))
        placed = now.with_work(work) if now.work(page).file == work.file else now.adopting(work)
        return placed.changed(edited=page)

    edit(step, restored, replaced_notices(project().work(source), form))


def replaced_notices(work: Work, form: Form) -> list[str]:
    earlier = work.drafts.get(form.page)
    if not earlier or earlier.origin != "user" or earlier == form.draft:
        return []
    return [f"This replaces your model on {PAGE_NAMES[form.page]}, {earlier.formula}. Undo brings that back."]


def with_form(work: Work, form: Form) -> Work:
    """Imbalance takes up a two-class model from Logistic, until the visitor changes its own."""
    work = work.with_draft(form.page, form.draft.changed(origin="user"))
    is_sound = form.draft.readable == form.draft.formula and set(form.formula.predictors) <= form.columns.keys()
    if form.page == "logistic" and form.event is not None and is_sound and work.origin("imbalance") != "user":
        return work.with_draft("imbalance", form.draft.changed(origin="logistic"))
    return work


@dataclass(frozen=True)
class Resolved:
    """`levels` has those of each factor among the rows used, the usual reference first. `idle` is not in use."""

    spec: Spec
    levels: dict[str, list[Label]]
    idle: list[str]


def resolved(form: Form, group: str | None = None) -> Resolved:
    """A `group` is held out whole, and so is no predictor. Raises InputError if the form cannot be fitted."""
    spec, idle = without_group(form.table, form.spec, group), list(form.set_aside.values())
    if spec != form.spec:
        idle.append(f"the predictor '{group}', since its groups are held out whole")
    problem = _problem(form.table, spec)
    levels = {form.response: list(problem.response.classes)} if len(problem.response.classes) > 2 else {}
    for column, factor in problem.encoding.factors.items():
        levels[column] = list(dict.fromkeys([factor.levels[factor.reference], *factor.levels]))
    reference = {}
    for column, level in form.draft.reference.items():
        if column in levels and (spelt := spelt_as_in(level, levels[column])) in levels[column]:
            reference[column] = spelt
        elif column in levels:
            idle.append(f"the reference level '{level}' of '{column}', which none of the rows used has")
        elif column in problem.encoding.predictors:
            idle.append(f"the reference level '{level}' of '{column}', which is used as a number")
    return Resolved(spec.changed(reference=reference), levels, idle)


def fitted(table: Table, spec: Spec) -> Fit:
    def fit() -> Fit:
        found = fit_problem(table, problem)
        _ = found.model  # The tables are lazy; this makes them while the spinner shows.
        return found

    problem = _problem(table, spec)
    return remember((table.digest, "fit", spec), fit, "Fitting…")


def _problem(table: Table, spec: Spec) -> Problem:
    return remember((table.digest, "problem", spec), partial(one_blas_thread()(prepare), table, spec), "Fitting…")
