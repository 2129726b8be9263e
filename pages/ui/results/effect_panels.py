"""The Effects and Tests tabs."""

import streamlit as st

from linearlab.comparison.subgroups import why_no_subgroups
from linearlab.export import study_tables
from linearlab.export.contents import Contents
from linearlab.export.report_tables import available
from linearlab.figures.estimates import effect_plot, forest, partner, strongest
from linearlab.figures.publishing import means_chart, subgroup_forest
from linearlab.fitting import Fit
from linearlab.inference.means import MOST_COMPARED
from pages.ui.charts import show
from pages.ui.controls import choice, control
from pages.ui.project.session import about, kept
from pages.ui.results.paper import factors_of, publishing, show_report_table, storing, subgroup_columns, tables_of
from pages.ui.text import explained_errors, literal

_ADJUSTMENTS = {"tukey": "Tukey", "holm": "Holm"}


def effects_panel(page: str, fit: Fit) -> None:
    predictors = fit.problem.encoding.predictors
    if not predictors:
        st.info("Add a predictor to see its effect.")
        return
    left, right = st.columns(2)
    column = left.selectbox(
        "Effect of",
        predictors,
        index=predictors.index(strongest(fit.model)),
        **kept(f"effect-{page}", fit.spec.formula + (fit.spec.interest or "")),
    )
    others, by = [name for name in predictors if name != column], None
    if others and len(fit.problem.response.classes) <= 2:
        usual = partner(fit, column)
        by = right.selectbox(
            "For each value of",
            others,
            index=others.index(usual) if usual else None,
            placeholder="All rows together",
            **kept(f"effect-by-{page}-{column}", fit.spec.formula),
        )
    show(chart := about(fit, ("effect", column, by), lambda: effect_plot(fit, column, by)), "effect")
    band = (
        f" The band is its {fit.spec.confidence:.0%} confidence interval." if fit.covariance.factor is not None else ""
    )
    band += " Dotted lines bound one new row." if any(trace.line.dash for trace in chart.data) else ""
    st.caption(f"The average prediction if every row had this {literal(column)} and kept its other values.{band}")

    for table in tables_of(fit, "effects", "Averaging the effects…"):
        show_report_table(table)
    folded = {
        "Adjusted means and pairwise contrasts": (_means, factors_of(fit)),
        "Subgroups": (_subgroups, fit.covariance.factor is not None and not fit.equation.is_multiclass),
        "Standardised coefficients": (_standardised, True),
    }
    for title, (panel, applies) in folded.items():
        if applies and (place := st.expander(title, **kept(f"effects-{title}"))).open:
            with place, explained_errors():
                panel(page, fit)


def _means(page: str, fit: Fit) -> None:
    factors, adjust, (left, right) = factors_of(fit), publishing(page).adjust, st.columns(2)
    first = factors.index(fit.spec.interest) if fit.spec.interest in factors else 0
    column = left.selectbox("Means by", factors, first, **kept(f"means-{page}", fit.spec.formula))
    with right:
        choice("Adjustment", adjust, _ADJUSTMENTS, storing(page, "Adjustment of contrasts", "adjust"), "adjust")
    means = about(fit, ("means", column), lambda: study_tables.means(fit, column))
    st.markdown("What each level would average if the other factors were evenly split, and the numbers typical.")
    left, right = st.columns(2)
    with left:
        show(means_chart(means.numbers), "means")
    with right:
        show_report_table(means, with_title=False)
    if len(means.text) > MOST_COMPARED:
        return
    pairs = about(fit, ("pairs", column, adjust), lambda: study_tables.pairs(fit, column, Contents(adjust=adjust)))
    show_report_table(pairs, with_title=False)


def _subgroups(page: str, fit: Fit) -> None:
    if not fit.spec.interest:
        st.markdown("Name a **predictor of interest** in the sidebar, to see its effect in subgroups.")
        return
    if reason := why_no_subgroups(fit, fit.spec.interest):
        st.markdown(literal(reason))
        return
    chosen, usable = list(publishing(page).subgroups), subgroup_columns(fit)
    label, store = f"Effect of {literal(fit.spec.interest)} within", storing(page, "Subgroups", "subgroups")
    options, help = (
        list(dict.fromkeys([*usable, *chosen])),
        "To use a number, first cut it into bands on the Data page.",
    )
    control(st.multiselect, label, chosen, store, "subgroups", options=options, help=help)
    if idle := [name for name in chosen if name not in usable]:
        st.caption(literal(f"Not in use with this model: {', '.join(idle)}."))
    if columns := [name for name in chosen if name in usable]:
        [table] = tables_of(fit, "subgroups", "Fitting each interaction…", subgroups=columns)
        show(subgroup_forest(fit.model, table.estimates), "subgroup-forest")
        show_report_table(table, with_title=False)


def _standardised(page: str, fit: Fit) -> None:
    for table in tables_of(fit, "standardised"):
        show_report_table(table, with_title=False)


def tests_panel(fit: Fit) -> None:
    names = available(fit, Contents())
    if "tests" not in names:
        st.info("This fit has no tests. They need a predictor, and a method without a penalty.")
        return
    waits = {"tests": "Testing each term…", "within": "Working…", "crude": "Fitting each predictor alone…"}
    for name in (name for name in waits if name in names):
        for table in tables_of(fit, name, waits[name]):
            st.subheader(literal(table.title), anchor=False)
            if name == "crude" and (figure := forest(fit.model, table.estimates)):
                show(figure, "crude-and-adjusted")
            show_report_table(table, with_title=False)
