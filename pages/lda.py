"""Fisher's linear discriminant analysis, for two or more classes."""

from contextlib import suppress
from functools import partial

import streamlit as st

from linearlab.findings import InputError
from pages.ui.data.assumptions import warn_of_missing_codes
from pages.ui.form.sidebar import fit_from_form
from pages.ui.form.state import restore_form
from pages.ui.frame import start
from pages.ui.results import lda_panels
from pages.ui.results.export_panel import export_panel
from pages.ui.results.summary import Panel
from pages.ui.tabs import show_tabs
from pages.ui.teaching import lda_ideas
from pages.ui.text import explained_errors, show_findings, show_settings

PANELS: dict[str, Panel] = {
    "Summary": lda_panels.summary_panel,
    "Axes and tests": lda_panels.axes_panel,
    "Equal covariances": lda_panels.covariance_panel,
    "Against PCA": lda_panels.pca_panel,
    "How it works": lda_ideas,
    "Export": partial(export_panel, "lda"),
}

start("lda", "Linear discriminant analysis")
with explained_errors():
    fit = fit_from_form("lda")
    with st.container():
        with suppress(InputError):  # The Summary tab says why a model cannot be cross-validated.
            lda_panels.show_accuracy(fit)
        show_settings(fit.spec)
        show_findings(finding for finding in fit.findings if finding.code != "event")
        warn_of_missing_codes(fit)
        if fit.problem.response.is_binary and st.button("Choose a threshold for this model", icon=":material/balance:"):
            restore_form("lda", "imbalance", fit.spec, "Take the LDA model to Imbalance")
            st.switch_page("pages/imbalance.py")
    show_tabs(PANELS, fit, "tabs-lda")
