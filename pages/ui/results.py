"""The results that the Regression, Logistic and GLM pages share: the answer first, then a tab for each question."""

from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st

from linearlab.figures.checks import fit_chart
from linearlab.figures.estimates import forest, penalty_charts
from linearlab.fitting import Fit
from linearlab.model.description import equation_text, statistics_table, term_table
from linearlab.model.sentences import sentences
from pages.ui.charts import show
from pages.ui.check_panels import checks_panel, diagnosis_of, failed_checks
from pages.ui.comparison_panel import comparison_panel
from pages.ui.effect_panels import effects_panel, show_estimates, tests_panel
from pages.ui.export_panel import export_panel
from pages.ui.latest import keep_for_scoring
from pages.ui.printed import show_printed
from pages.ui.session import about
from pages.ui.text import explained_errors, literal, show_findings

Panel = Callable[[Fit], None]


def show_results(fit: Fit, page: str, own_panels: Mapping[str, Panel]) -> None:
    keep_for_scoring(fit)
    overview, *effects = sentences(fit.model)
    st.markdown(f"**{literal(overview)}**\n" + "".join(f"\n- {literal(sentence)}" for sentence in effects))
    show_findings(finding for finding in fit.findings if finding.code != "event")
    verdict = st.container()
    panels: dict[str, Panel] = {
        "Summary": _summary,
        "Effects": effects_panel,
        "Tests": tests_panel,
        "Checks": checks_panel,
        "Compare": partial(comparison_panel, page),
        **own_panels,
        "Export": export_panel,
    }
    for tab, panel in zip(st.tabs(list(panels), key=f"tabs-{page}", on_change="rerun"), panels.values(), strict=True):
        if tab.open:
            with tab, explained_errors():
                panel(fit)
    with verdict:  # Filled last, so that the answer does not wait for the checks.
        failed_checks(fit, page)


def _summary(fit: Fit) -> None:
    model = fit.model
    figures = about(fit, "summary", lambda: {"forest": forest(model, most=20), "fit": fit_chart(diagnosis_of(fit))})
    figures = {name: figure for name, figure in figures.items() if figure}
    for column, (name, figure) in zip(st.columns(len(figures) or 1), figures.items(), strict=False):
        with column:
            show(figure, name)
    show_estimates(term_table(model), model)
    if paths := penalty_charts(fit):
        for column, figure, name in zip(st.columns(len(paths)), paths, ("path", "penalty-error"), strict=False):
            with column:
                show(figure, name)
    left, right = st.columns([3, 2])
    with left:
        st.markdown("**Fitted equation**")
        st.code(equation_text(model), language=None, height=320 if len(model.terms) > 12 else "content")
    with right:
        show_printed(statistics_table(model))
