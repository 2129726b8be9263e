"""Logistic regression: two classes, successes out of trials, or many classes."""

from pages.ui.form import fitted, model_form
from pages.ui.ideas import logistic_ideas
from pages.ui.results import show_results
from pages.ui.session import current_table
from pages.ui.text import explained_errors, show_heading

table = current_table("logistic")
show_heading("Logistic regression", table)
with explained_errors():
    fit = fitted(table, model_form(table, "logistic", ["logistic"]))
    show_results(fit, "logistic", {"How it works": logistic_ideas})
