"""Fisher's linear discriminant analysis, for two or more classes."""

from contextlib import suppress

import streamlit as st

from linearlab.findings import InputError
from pages.ui import lda_panels
from pages.ui.assumptions import warn_of_missing_codes
from pages.ui.draft import restore_form
from pages.ui.export_panel import export_panel
from pages.ui.form import fitted, model_form
from pages.ui.ideas import lda_ideas
from pages.ui.latest import keep_for_scoring
from pages.ui.session import current_table, set_table
from pages.ui.tabs import show_tabs
from pages.ui.text import explained_errors, show_findings, show_heading

PANELS = {
    "Summary": lda_panels.summary_panel,
    "Axes and tests": lda_panels.axes_panel,
    "Equal covariances": lda_panels.covariance_panel,
    "Against PCA": lda_panels.pca_panel,
    "How it works": lda_ideas,
    "Export": export_panel,
}

table = current_table("lda")
show_heading("Linear discriminant analysis", table)
with explained_errors():
    fit = fitted(table, model_form(table, "lda", ["lda"]))
    keep_for_scoring(fit)
    with suppress(InputError):  # The Summary tab says why a model cannot be cross-validated.
        lda_panels.show_accuracy(fit)
    show_findings(finding for finding in fit.findings if finding.code != "event")
    warn_of_missing_codes(fit)
    if fit.problem.response.is_binary and st.button("Choose a threshold for this model", icon=":material/balance:"):
        set_table(table)  # Or else Imbalance would open on its own example.
        restore_form(table, "imbalance", fit.spec)
        st.switch_page("pages/imbalance.py")
    show_tabs(PANELS, fit, "tabs-lda")
