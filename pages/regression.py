"""Linear regression: least squares, least absolute deviations, ridge and lasso."""

from pages.ui.form import fitted, model_form
from pages.ui.ideas import regression_ideas
from pages.ui.results import show_results
from pages.ui.session import current_table
from pages.ui.text import explained_errors, show_heading

table = current_table("regression")
show_heading("Regression", table)
with explained_errors():
    fit = fitted(table, model_form(table, "regression", ["linear"]))
    show_results(fit, "regression", {"How it works": regression_ideas})
