"""The visitor's choices for a paper's tables, and any one of those tables on the page."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from linearlab.comparison.subgroups import MOST_SUBGROUPS, level_count, why_no_subgroups
from linearlab.description.variables import MOST_LEVELS
from linearlab.export.contents import Contents
from linearlab.export.report_table import ReportTable
from linearlab.export.report_tables import built
from linearlab.fitting import Fit
from linearlab.inference.means import grouping_levels
from linearlab.preparation import Table
from pages.ui.form.lookups import sketches_of
from pages.ui.printed import show_printed
from pages.ui.project.record import Project, Publishing
from pages.ui.project.session import about, edit, project
from pages.ui.text import literal


def publishing(page: str) -> Publishing:
    return project().work(page).publishing


def choose(page: str, step: str, field: str, value: Any) -> None:
    def changed(now: Project) -> Project:
        work = now.work(page)
        return now.with_work(work.changed(publishing=work.publishing.changed(**{field: value})))

    edit(step, changed)


def storing(page: str, step: str, field: str) -> Callable[[Any], None]:
    return partial(choose, page, step, field)


def group_columns(table: Table, most: int = MOST_LEVELS) -> list[str]:
    return [name for name, sketch in sketches_of(table).items() if 2 <= sketch.distinct <= most]


def subgroup_columns(fit: Fit) -> list[str]:
    if why_no_subgroups(fit, fit.spec.interest):
        return []
    taken = (fit.spec.interest, fit.problem.response.column)
    names = [name for name in group_columns(fit.table, MOST_SUBGROUPS) if name not in taken]
    return about(fit, "subgroup columns", lambda: [n for n in names if 2 <= level_count(fit, n) <= MOST_SUBGROUPS])


def factors_of(fit: Fit) -> list[str]:
    """The predictors that have adjusted means."""
    if fit.equation.is_multiclass or not fit.model.kind.has_effects:
        return []
    return about(fit, "factors", lambda: [name for name, found in grouping_levels(fit.problem).items() if found[1:]])


def tables_of(fit: Fit, name: str, waiting: str = "Working…", **contents: Any) -> list[ReportTable]:
    chosen = Contents(**contents)
    return about(fit, ("table", name, chosen), lambda: built(fit, chosen, name), waiting)


def show_report_table(table: ReportTable, with_title: bool = True) -> None:
    if with_title:
        st.subheader(literal(table.title), anchor=False)
    show_printed(table.text)
    if table.note:
        st.caption(literal(table.note))
