"""Logistic regression: two classes, successes out of trials, or many classes."""

from pages.ui.form.sidebar import fit_from_form
from pages.ui.frame import start
from pages.ui.results.summary import show_results
from pages.ui.teaching import logistic_ideas
from pages.ui.text import explained_errors

start("logistic", "Logistic regression")
with explained_errors():
    fit = fit_from_form("logistic")
    show_results(fit, "logistic", {"How it works": logistic_ideas})
