"""Puts a loaded model's preparation, form and threshold settings on the visitor's table, when they ask for that."""

from collections.abc import Mapping

import streamlit as st

from linearlab.findings import listed, quoted
from linearlab.preparation import Filter, Table
from linearlab.preparation.conforming import source_kinds
from linearlab.reading.preparation import ANSWERS, POOLED_LABEL
from linearlab.saved import Model
from pages.ui.form.draft import Form, draft_of, page_of
from pages.ui.form.state import replaced_notices, with_form
from pages.ui.project.record import Work
from pages.ui.project.session import current_table, edit, project
from pages.ui.project.tables import COLUMN_CHOICES, column_choices
from pages.ui.text import literal
from pages.ui.workbench.saved import Loaded
from pages.ui.workbench.settings import with_policy


def offer_refit(loaded: Loaded) -> None:
    model = loaded.steered.model
    spec, policy = model.spec, model.decision and model.decision.policy
    page = "imbalance" if policy and spec.traits.takes_threshold else page_of(spec)
    table = current_table(page)
    if not {*source_kinds({model.response.column: "number"}, model.preparation), *model.columns} <= set(table.frame):
        return
    if st.button(f"Refit it on {literal(table.name)}", icon=":material/arrow_forward:", type="tertiary"):
        before, form = project().work(page), Form(page, table, draft_of(spec))
        work = with_form(_prepared_like(model, before, table), form)
        notices = [*replaced_notices(before, form), *_changed_choices(before, work)]
        if (dropped := model.preparation.drop_rows) != work.drop_rows:
            notices.append(f"The model left out rows by number ({listed(dropped, 6)}), and this fit does not.")
        if page == "imbalance" and policy:
            work = work.changed(workbench=with_policy(work.workbench, policy, model.response))
            notices.append("The threshold settings are the saved model's.")
            notices += [f"It was tested on {policy.test}: upload that."] * bool(policy.test and not work.workbench.test)
        edit(f"Refit {loaded.file.name}", lambda now: now.adopting(work).changed(edited=page), notices)
        st.switch_page(f"pages/{page}.py")


def _prepared_like(model: Model, work: Work, table: Table) -> Work:
    """The rows and values are the model's. The layout is this file's own."""
    saved = model.preparation
    pooled: Mapping[str, object] = saved.pooled
    filters = {
        name: Filter(labels=(*(label for label in rule.labels if label != POOLED_LABEL), *saved.pooled[name]))
        if rule.labels and POOLED_LABEL in rule.labels and name in saved.pooled
        else rule
        for name, rule in saved.filters.items()
    }
    if (saved.filters, saved.pooled) == (table.preparation.filters, table.preparation.pooled):
        filters = {name: work.filters[name] for name in saved.filters}
        pooled = {name: work.pooled[name] for name in saved.pooled}
    answers = {name: getattr(work.reading, name) or getattr(saved, name) for name in ANSWERS}
    work = work.reading_with(types=saved.types, missing_codes=saved.missing_codes, **answers)
    steps = {step: getattr(saved, step) for step in ("labels", "derived", "where", "display_names", "units")}
    own = {name: text for name, text in work.derived.items() if name not in (*saved.derived, *saved.sources)}
    steps["derived"] = saved.derived | own
    for step in ("labels", "display_names", "units"):
        steps[step] = steps[step] | {name: value for name, value in getattr(work, step).items() if name in own}
    # Rows left out by number belong to one file, so they stay out only where they are so already.
    dropped = saved.drop_rows if saved.drop_rows == work.drop_rows else ()
    return work.changed(filters=filters, pooled=pooled, drop_rows=dropped, **steps)


def _changed_choices(before: Work, after: Work) -> list[str]:
    old, new = column_choices(before), column_choices(after)
    columns = {
        what: [name for name in old[choice] | new[choice] if old[choice].get(name) != new[choice].get(name)]
        for choice, what in COLUMN_CHOICES.items()
    }
    changes = [f"the {what} of {quoted(names)}" for what, names in columns.items() if names]
    changes += ["the rows that are kept"] * ((before.where, before.drop_rows) != (after.where, after.drop_rows))
    return [f"The table is now prepared as the model's was, which changes {'; '.join(changes)}."] * bool(changes)
