"""The Effects and Tests tabs."""

import pandas as pd
import streamlit as st

from linearlab.comparison.fits import crude_coefficients
from linearlab.figures.estimates import effect_plot, forest, partner, strongest
from linearlab.fitting import Fit
from linearlab.presentation import wording
from linearlab.presentation.tables import crude_and_adjusted, rounded_table, rounded_tests
from linearlab.saved import Model
from pages.ui.charts import show
from pages.ui.form.draft import page_of
from pages.ui.printed import show_printed
from pages.ui.project.session import about, kept
from pages.ui.text import literal


def show_estimates(table: pd.DataFrame, model: Model, as_ratios: bool = True) -> None:
    show_printed(rounded_table(table, model, as_ratios))


def effects_panel(fit: Fit) -> None:
    predictors = fit.problem.encoding.predictors
    if not predictors:
        st.info("Add a predictor to see its effect.")
        return
    left, right = st.columns(2)
    column = left.selectbox(
        "Effect of",
        predictors,
        index=predictors.index(strongest(fit.model)),
        **kept(f"effect-{page_of(fit.spec)}", fit.spec.formula),
    )
    others, by = [name for name in predictors if name != column], None
    if others and len(fit.problem.response.classes) <= 2:
        usual = partner(fit, column)
        by = right.selectbox(
            "For each value of",
            others,
            index=others.index(usual) if usual else None,
            placeholder="All rows together",
            **kept(f"effect-by-{page_of(fit.spec)}-{column}", fit.spec.formula),
        )
    show(chart := about(fit, ("effect", column, by), lambda: effect_plot(fit, column, by)), "effect")
    band = (
        f" The band is its {fit.spec.confidence:.0%} confidence interval." if fit.covariance.factor is not None else ""
    )
    band += " Dotted lines bound one new row." if any(trace.line.dash for trace in chart.data) else ""
    st.caption(f"The average prediction if every row had this {literal(column)} and kept its other values.{band}")

    st.subheader("Average marginal effects")
    st.caption(
        f"The average change in {'probability' if 'events' in fit.statistics else 'the prediction'} for one unit more "
        "of a number, or for a level against its reference. Curves and interactions are taken into account."
    )
    show_estimates(
        about(fit, "marginal effects", fit.marginal_effects, "Averaging the effects…"), fit.model, as_ratios=False
    )


def tests_panel(fit: Fit) -> None:
    model, name = fit.model, (wording.ratio_name(fit.model) or "Estimate").lower()
    tests = about(fit, "joint tests", fit.joint_tests, "Testing each term…")
    if tests.empty:
        st.info("This fit has no tests. They need a predictor, and a method without a penalty.")
        return
    st.subheader("Does each term matter?")
    is_robust = fit.inference.is_robust
    kind = "penalised likelihood-ratio" if fit.estimate.is_firth and not is_robust else "Wald"
    aside = " A separated term gets the likelihood ratio." * (fit.estimate.has_infinite and not is_robust)
    if fit.estimate.separation and is_robust:
        aside += " A separated level has no robust error, so its term's test is empty unless the others show an effect."
    st.caption(f"A type II {kind} test of all a term's coefficients at once, given the other terms.{aside}")
    show_printed(rounded_tests(tests, model))

    if not (within := about(fit, "within levels", fit.effects_within_levels)).empty:
        st.subheader("Within each level of an interaction")
        show_estimates(within, model)

    if len(model.equation.encoding.predictors) > 1:
        st.subheader(f"Crude and adjusted {name}s")
        st.caption("Crude is each predictor alone, on the same rows. Adjusted is with all the others.")
        crude = about(fit, "crude", lambda: crude_coefficients(fit), "Fitting each predictor alone…")
        if figure := forest(model, crude):
            show(figure, "crude-and-adjusted")
        show_printed(crude_and_adjusted(model, crude))
        if not within.empty:
            st.caption(
                "In an interaction, a predictor's adjusted figure holds at its partner's reference level or zero."
            )
