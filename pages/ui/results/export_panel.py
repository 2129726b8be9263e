"""The Export tab. Each file is built only when its button is clicked."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from linearlab.export.contents import Contents
from linearlab.export.paper import Paper
from linearlab.export.report import report
from linearlab.export.report_tables import TABLES, available, chosen
from linearlab.export.script import script
from linearlab.export.typeset import csv, latex
from linearlab.export.word import word
from linearlab.export.workbook import workbook
from linearlab.fitting import Fit
from pages.ui.browser import download_button
from pages.ui.controls import control
from pages.ui.examples import example_named
from pages.ui.project.session import project
from pages.ui.results.paper import choose, factors_of, group_columns, publishing, subgroup_columns
from pages.ui.results.pins import side_models
from pages.ui.text import literal


def _choose_tables(page: str, fit: Fit) -> Contents:
    wanted, fits = publishing(page), list(side_models(page, fit).values())
    described = [name for name in wanted.described or () if name in fit.table.frame]
    by = wanted.by if wanted.by in group_columns(fit.table) else None
    contents = Contents.of(
        by=by,
        described=described or None,
        group_tests=wanted.group_tests and bool(by),
        adjust=wanted.adjust,
        subgroups=[name for name in wanted.subgroups if name in subgroup_columns(fit)],
        models=[each.spec for each in fits] if fits[1:] else None,
    )
    means = {f"means of {name}": name for name in factors_of(fit)}
    labels = {name: TABLES[name].label + f" by {by}" * bool(by and name == "data") for name in available(fit, contents)}
    labels |= {key: f"Adjusted means by {name}" for key, name in means.items()}
    has_other_response = any(each.problem.response.column != fit.problem.response.column for each in fits)
    usual = [name for name in chosen(fit, contents) if not (name == "models" and has_other_response)]
    names = [name for name in labels if wanted.included.get(name, name in usual)]
    store = partial(_include, page, labels, names)
    help = "They go into every file below. Subgroups are chosen under Effects."
    shown = [labels[name] for name in names]
    control(st.multiselect, "Tables to include", shown, store, "included", options=list(labels.values()), help=help)
    if "data" in names:
        columns = "the columns" if described else "the model's columns, in any groups"
        st.caption(f"The data summary is Table 1 for the rows that were fitted: {columns} chosen on the Data page.")
    factors = [name for key, name in means.items() if key in names]
    return contents.changed(
        tables=[name for name in names if name in TABLES] + ["means"] * bool(factors),
        means=factors,
        **{name: None for name in ("subgroups", "models") if name not in names},
        **dict.fromkeys(() if "data" in names else ("by", "described", "group_tests")),
    )


def _include(page: str, labels: dict[str, str], before: list[str], after: list[str]) -> None:
    changes = {name: label in after for name, label in labels.items() if (label in after) != (name in before)}
    choose(page, "Tables to include", "included", publishing(page).included | changes)


def export_panel(page: str, fit: Fit) -> None:
    stem = re.sub(r"\W+", "-", f"{fit.problem.response.column[:40]} {fit.spec.model}").strip("-")
    paper = Paper(fit, _choose_tables(page, fit))

    def offer(
        label: str, build: Callable[[Paper], bytes | str], ending: str, icon: str = "download", **options: Any
    ) -> None:
        download_button(label, partial(build, paper), f"{stem}-{ending}", icon=f":material/{icon}:", **options)

    first, second, third = st.columns(3, border=True)
    with first:
        offer("Report", report, "report.html", "description", type="primary", width="stretch")
        st.caption("Tables, charts, checks and a methods paragraph in one page that opens offline and prints.")
    with second:
        offer("Model", lambda paper: paper.fit.model.to_json(), "model.json", "save", width="stretch")
        threshold = f" with its threshold of {fit.decision.threshold:.6g}" if fit.decision else ""
        st.caption(f"The model{threshold}, for the Score page or the command line. It holds no rows of your data.")
    with third:
        offer("Python script", partial(script, data=fit.table.name), "script.py", "code", width="stretch")
        st.caption(
            f"Repeats this fit{', its threshold' * bool(threshold)} and its tables when it is run beside "
            f"{literal(fit.table.name)}."
        )
        if (example := example_named(fit.table.name)) and (not (own := project().own) or own.file.is_example):
            download_button("Example file", example.path.read_bytes, example.file, type="tertiary")

    with st.container(border=True):
        st.markdown("**Tables**")
        with st.container(horizontal=True):
            offer("Word", word, "paper.docx")
            offer("Excel", workbook, "tables.xlsx")
            offer("CSV", csv, "coefficients.csv")
            offer("LaTeX", latex, "tables.tex")
        rates = " and starts with the relativities" if fit.equation.link == "log" else ""
        st.caption(
            f"Word has them in a journal's style, with the methods paragraph. Excel keeps every digit{rates}. CSV has "
            "the coefficients alone. To save a chart as SVG, point at it and click the camera."
        )
