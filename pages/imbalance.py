"""The imbalance workbench: choose a threshold on held-out rows, and see whether it will hold."""

from collections.abc import Callable

import streamlit as st

from pages.ui.data.assumptions import warn_of_missing_codes
from pages.ui.form.sidebar import opened_form, show_form, show_idle
from pages.ui.frame import start
from pages.ui.results.export_panel import export_panel
from pages.ui.tabs import show_tabs
from pages.ui.teaching import imbalance_ideas
from pages.ui.text import explained_errors, show_findings, show_settings
from pages.ui.workbench import sidebar
from pages.ui.workbench.bench import Bench, column_bench, group_of, model_bench
from pages.ui.workbench.judged import offer_downloads
from pages.ui.workbench.panels import calibration_panel, headline, rebalancing_panel
from pages.ui.workbench.rivals_panel import rivals_panel
from pages.ui.workbench.saved import saved_model_panel
from pages.ui.workbench.segments_panel import segments_panel
from pages.ui.workbench.settings import settings_of, store_segmenting
from pages.ui.workbench.threshold_panel import threshold_panel


def export(bench: Bench) -> None:
    if bench.fit:
        with explained_errors():
            export_panel("imbalance", bench.decided)
    with st.container(border=True):
        st.markdown("**Held-out rows**")
        offer_downloads(bench.judged)
        st.caption("Each row's label, score and flag; and the counts and measures at every stop of the slider.")


PANELS: dict[str, Callable[[Bench], None]] = {
    "Threshold": threshold_panel,
    "Compare": rivals_panel,
    "Segments": lambda bench: segments_panel(bench.judged, bench.settings.segmenting, store_segmenting),
    "Rebalancing": rebalancing_panel,
    "Calibration": lambda bench: calibration_panel(bench.judged),
    "How it works": lambda bench: imbalance_ideas(bench.held.fit or bench.decided),
    "Export": export,
}


def show_bench(bench: Bench) -> None:
    held = bench.held
    noticed = held.fit.findings if held.fit else held.findings
    findings = [finding for finding in noticed if finding.code not in ("event", "no_inference")]
    with st.container():
        headline(bench)
        show_findings(finding for finding in findings if finding.severity == "warning")
        if bench.fit:
            show_settings(bench.fit.spec, with_errors=False)
            warn_of_missing_codes(bench.fit)
    panels = {name: panel for name, panel in PANELS.items() if bench.fit or name not in ("Rebalancing", "How it works")}
    show_tabs(panels, bench, "tabs-imbalance" if bench.fit else "tabs-own-score")
    show_findings(finding for finding in findings if finding.severity == "info")


table = start("imbalance", "Imbalance")
settings = settings_of()
with st.sidebar:
    sidebar.choose_source(settings)

with explained_errors():
    if settings.source == "saved":
        saved_model_panel()
    elif settings.source == "column":
        own = settings.own_score or sidebar.likely_score(opened_form("imbalance", offers_model=False))
        with st.sidebar:
            sidebar.choose_score(own, table)
            direction = st.container()
            sidebar.choose_adjustments(settings)
        bench = column_bench(settings, own, table)
        with direction:
            sidebar.choose_direction(own, bench.held.sign)
        show_bench(bench)
    else:
        form = opened_form("imbalance")
        with st.sidebar:
            sidebar.show_origin(form)
            show_form(form, group_of(settings, form))
            sidebar.choose_folds(settings, form)
            sidebar.choose_adjustments(settings)
        with st.container():
            show_idle(form, group_of(settings, form))
            bench = model_bench(settings, form)
        show_bench(bench)
