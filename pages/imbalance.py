"""The imbalance workbench: choose a threshold on held-out rows, and see whether it will hold."""

from collections.abc import Callable

import streamlit as st

from pages.ui.assumptions import warn_of_missing_codes
from pages.ui.draft import draft_for
from pages.ui.export_panel import export_panel
from pages.ui.form import fitted, model_form
from pages.ui.ideas import imbalance_ideas
from pages.ui.latest import keep_for_scoring
from pages.ui.session import current_table
from pages.ui.tabs import show_tabs
from pages.ui.text import explained_errors, show_findings, show_heading
from pages.ui.workbench.bench import Bench, column_bench, model_bench
from pages.ui.workbench.panels import calibration_panel, headline, rebalancing_panel
from pages.ui.workbench.saved import saved_model_panel
from pages.ui.workbench.settings import Settings, production, score_column, validated_spec
from pages.ui.workbench.threshold_panel import threshold_panel

SOURCES = {None: "A model fitted here", "column": "My own score column", "saved": "A saved model"}
PANELS: dict[str, Callable[[Bench], None]] = {
    "Threshold": threshold_panel,
    "Rebalancing": rebalancing_panel,
    "Calibration": calibration_panel,
    "How it works": lambda bench: imbalance_ideas(bench.decided),
    "Export": lambda bench: export_panel(bench.decided),
}


def show_bench(bench: Bench) -> None:
    held = bench.study.held
    noticed = held.fit.findings if held.fit else held.findings
    findings = [finding for finding in noticed if finding.code not in ("event", "no_inference")]
    headline(bench)
    with st.container():
        show_findings(finding for finding in findings if finding.severity == "warning")
        if bench.fit:
            warn_of_missing_codes(bench.fit)
    names = list(PANELS) if bench.fit else ["Threshold", "Calibration"]
    show_tabs({name: PANELS[name] for name in names}, bench, f"tabs-imbalance-{len(names)}")
    show_findings(finding for finding in findings if finding.severity == "info")
    if bench.fit:
        keep_for_scoring(bench.decided)


table = current_table("imbalance")
settings = Settings.of(table)
show_heading("Imbalance", table)
with st.sidebar:
    source = settings.choice("Scores from", "source", SOURCES)

with explained_errors():
    if source != "saved":
        draft_for(table, "imbalance", "logistic")  # First, so that a lack of classes is explained outside the sidebar.
    if source == "saved":
        saved_model_panel()
    elif source == "column":
        with st.sidebar:
            spec = score_column(settings)
            direction = st.container()
            production(settings)
        show_bench(column_bench(settings, spec, direction))
    else:
        with st.sidebar:
            spec = validated_spec(settings, model_form(table, "imbalance", ["logistic", "lda"]))
            production(settings)
        show_bench(model_bench(settings, fitted(table, spec)))
