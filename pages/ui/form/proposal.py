"""The model that a page opens with, before the visitor has chosen one."""

from contextlib import suppress
from dataclasses import replace

from linearlab.design import editing
from linearlab.design.request import read_request
from linearlab.findings import InputError, quoted
from linearlab.fitting import proposals
from linearlab.preparation import Table
from linearlab.reading.remarks import QUESTIONS
from linearlab.registry import every_model
from pages.ui.examples import Example
from pages.ui.form.draft import Form, draft_of
from pages.ui.form.lookups import GOALS, sketches_of
from pages.ui.project.record import Draft


class NoProposal(InputError):
    """The table has no response for the page, or nothing to explain it by until a question is answered."""


def proposed(page: str, table: Table, example: Example | None) -> Draft:
    if example and page in example.specs:
        with suppress(InputError):
            read_request(table, example.specs[page])
            return Form(page, table, draft_of(example.specs[page])).with_event_named().changed(origin="proposal").draft
    response = proposals.likely_response(sketches_of(table), GOALS[page])
    if response is None:
        raise NoProposal(f"{table.name} has no column that suits this model as its response. Choose another model.")
    form = explaining(page, table, response)
    if not form.formula.terms and has_numbers_in_doubt(table):
        raise NoProposal(f"The numbers in {table.name} are in doubt. Say on the Data page how they are written.")
    return form.changed(origin="proposal").draft


def explaining(page: str, table: Table, response: str, trials: str | None = None) -> Form:
    model = next(
        kind.name for kind in every_model() if kind.page == page or (page == "imbalance" and kind.takes_threshold)
    )
    columns = sketches_of(table)
    predictors, left_out = proposals.likely_predictors(table, columns, response, model)
    form = Form(page, table, Draft.of("", model=model, trials=trials, largest_reference=True))
    form = form.with_formula(proposals.additive_formula(response, [name for name in predictors if name != trials]))
    return replace(form.changed(left_out=left_out), notices=())


def brought_up_to_date(form: Form) -> Form:
    """A proposal takes in the columns that no longer have a reason to be left out. It never loses one."""
    left_out = [name for names in form.draft.left_out.values() for name in names]
    if not left_out or form.response not in form.columns:
        return form
    fresh = explaining(form.page, form.table, form.response, form.draft.trials)
    regained = [name for name in fresh.formula.predictors if name in left_out]
    reasons = {why: [name for name in names if name in left_out] for why, names in fresh.draft.left_out.items()}
    if regained:
        form = form.edited(editing.with_predictors, [*form.formula.predictors, *regained])
        form = form.noting(f"The proposed model now takes in {quoted(regained)}, which it had to leave out before.")
    return form.changed(left_out={why: names for why, names in reasons.items() if names})


def has_numbers_in_doubt(table: Table) -> bool:
    return any(finding.code in QUESTIONS and QUESTIONS[finding.code].kind == "number" for finding in table.findings)
