"""The results that the Regression, Logistic and GLM pages share: the answer first, then a tab for each question."""

from collections.abc import Callable, Mapping
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from linearlab.figures.checks import fit_chart
from linearlab.figures.estimates import forest, penalty_charts
from linearlab.fitting import Fit
from linearlab.presentation.narrative import sentences
from linearlab.presentation.tables import equation_text
from pages.ui.charts import show_row
from pages.ui.data.assumptions import warn_of_missing_codes
from pages.ui.project.session import about, kept
from pages.ui.results.check_panels import checks_panel, diagnosis_of, failed_checks
from pages.ui.results.comparison_panel import comparison_panel
from pages.ui.results.effect_panels import effects_panel, tests_panel
from pages.ui.results.export_panel import export_panel
from pages.ui.results.paper import show_report_table, tables_of
from pages.ui.results.validation_panel import validation_panel
from pages.ui.tabs import show_tabs
from pages.ui.text import explained_errors, literal, show_findings, show_settings

Panel = Callable[[Fit], None]
_LETTERS_IN_HALF_A_PAGE = 64


def show_results(fit: Fit, page: str, own_panels: Mapping[str, Panel]) -> None:
    overview, *effects = sentences(fit.model)
    with st.container():  # One element however many notes there are, so that the tabs are not drawn anew.
        st.markdown(f"**{literal(overview)}**\n" + "".join(f"\n- {literal(sentence)}" for sentence in effects))
        show_settings(fit.spec)
        show_findings(finding for finding in fit.findings if finding.code != "event")
        warn_of_missing_codes(fit)
    verdict = st.container()
    panels: dict[str, Panel] = {
        "Summary": _summary,
        "Effects": partial(effects_panel, page),
        "Tests": tests_panel,
        "Checks": partial(checks_panel, page),
        "Validation": partial(validation_panel, page),
        "Compare": partial(comparison_panel, page),
        **own_panels,
        "Export": partial(export_panel, page),
    }
    show_tabs(panels, fit, f"tabs-{page}")
    with verdict:  # Filled last, so that the answer does not wait for the checks.
        failed_checks(fit, page)


def _needs_full_width(estimates: go.Figure) -> bool:
    """The forest plot's labels stand beside its axis, which has to hold its title."""
    label = max(map(len, estimates.layout.yaxis.ticktext))
    return label + max(len(estimates.layout.xaxis.title.text), 32) > _LETTERS_IN_HALF_A_PAGE


def _summary(fit: Fit) -> None:
    model = fit.model
    estimates = about(fit, "forest", lambda: forest(model, most=20))
    is_paired = estimates is not None and not _needs_full_width(estimates)
    places = st.columns(2) if is_paired else [st.container()]
    with places[0]:
        show_row({"forest": estimates})
    for table in tables_of(fit, "coefficients"):
        show_report_table(table, with_title=False)
    with places[1] if is_paired else st.container():  # Drawn after the estimates, as it needs a pass over the rows.
        show_row({"fit": about(fit, "fit chart", lambda: fit_chart(diagnosis_of(fit)))})
    show_row(dict(zip(("path", "penalty-error"), penalty_charts(fit), strict=False)))
    left, right = st.columns([3, 2])
    with left:
        st.markdown("**Fitted equation**")
        st.code(equation_text(model), language=None, height=320 if len(model.terms) > 12 else "content")
    with right:
        for table in tables_of(fit, "statistics"):
            show_report_table(table, with_title=False)
    show_statsmodels_summary(fit)


def show_statsmodels_summary(fit: Fit) -> None:
    """Only on request, since it builds the whole design matrix."""
    if fit.covariance.factor is None:
        st.caption("This method has no valid standard errors, so there is no statsmodels summary.")
        return
    place = st.expander("statsmodels summary", **kept("statsmodels-summary"))
    if place.open:
        with place, explained_errors():
            alpha = round(1 - fit.spec.confidence, 12)  # The header prints every digit of it.
            st.code(about(fit, "summary", lambda: str(fit.results.summary(alpha=alpha)), "Summarising…"), language=None)
