"""Generalised linear models for counts, rates, amounts and shares."""

from pages.ui.form.sidebar import fit_from_form
from pages.ui.frame import start
from pages.ui.results.check_panels import experience_panel
from pages.ui.results.comparison_panel import families_panel
from pages.ui.results.summary import show_results
from pages.ui.teaching import glm_ideas
from pages.ui.text import explained_errors

start("glm", "Generalised linear model")
with explained_errors():
    fit = fit_from_form("glm")
    show_results(
        fit, "glm", {"Families": families_panel, "Actual vs expected": experience_panel, "How it works": glm_ideas}
    )
