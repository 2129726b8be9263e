"""Generalised linear models for counts, rates, amounts and shares."""

from linearlab.model.wording import FAMILY_NAMES
from pages.ui.check_panels import experience_panel
from pages.ui.comparison_panel import families_panel
from pages.ui.form import fitted, model_form
from pages.ui.ideas import glm_ideas
from pages.ui.results import show_results
from pages.ui.session import current_table
from pages.ui.text import explained_errors, show_heading

table = current_table("glm")
show_heading("Generalised linear model", table)
with explained_errors():
    fit = fitted(table, model_form(table, "glm", list(FAMILY_NAMES)))
    show_results(
        fit, "glm", {"Families": families_panel, "Actual vs expected": experience_panel, "How it works": glm_ideas}
    )
