"""Linear regression: least squares, least absolute deviations, ridge and lasso."""

from pages.ui.form.sidebar import fit_from_form
from pages.ui.frame import start
from pages.ui.results.summary import show_results
from pages.ui.teaching import regression_ideas
from pages.ui.text import explained_errors

start("regression", "Regression")
with explained_errors():
    fit = fit_from_form("regression")
    show_results(fit, "regression", {"How it works": regression_ideas})
