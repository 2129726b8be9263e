"""The Export tab. Each file is built only when its button is clicked."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from linearlab.export.report import report
from linearlab.export.script import script
from linearlab.export.typeset import csv, latex, word
from linearlab.export.workbook import workbook
from linearlab.fitting import Fit
from pages.ui.browser import download_button
from pages.ui.examples import example_named
from pages.ui.project.session import project
from pages.ui.text import literal


def export_panel(fit: Fit) -> None:
    stem = re.sub(r"\W+", "-", f"{fit.problem.response.column[:40]} {fit.spec.model}").strip("-")

    def offer(
        label: str, build: Callable[[Fit], bytes | str], ending: str, icon: str = "download", **options: Any
    ) -> None:
        download_button(label, partial(build, fit), f"{stem}-{ending}", icon=f":material/{icon}:", **options)

    first, second, third = st.columns(3, border=True)
    with first:
        offer("Report", report, "report.html", "description", type="primary", width="stretch")
        st.caption("Tables, charts, checks and a methods paragraph in one page that opens offline and prints.")
    with second:
        offer("Model", lambda fit: fit.model.to_json(), "model.json", "save", width="stretch")
        threshold = f" with its threshold of {fit.decision.threshold:.6g}" if fit.decision else ""
        st.caption(f"The model{threshold}, for the Score page or the command line. It holds no rows of your data.")
    with third:
        offer("Python script", partial(script, data=fit.table.name), "script.py", "code", width="stretch")
        st.caption(
            f"Repeats this fit{' and its threshold' * bool(threshold)} when it is run beside {literal(fit.table.name)}."
        )
        if (example := example_named(fit.table.name)) and (not (own := project().own) or own.file.is_example):
            download_button("Example file", example.path.read_bytes, example.file, type="tertiary")

    with st.container(border=True):
        st.markdown("**Tables**")
        with st.container(horizontal=True):
            offer("Excel", workbook, "tables.xlsx")
            offer("CSV", csv, "coefficients.csv")
            offer("Word", word, "tables.html")
            offer("LaTeX", latex, "tables.tex")
        rates = " and starts with the relativities" if fit.equation.link == "log" else ""
        st.caption(
            f"Excel keeps every digit{rates}. CSV has the coefficients alone. For Word, open the page, select all "
            "and paste. To save a chart as SVG, point at it and click the camera."
        )
