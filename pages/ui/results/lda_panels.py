"""The tabs of the LDA page."""

import pandas as pd
import streamlit as st

from linearlab.figures.discriminant import beside_pca, confusion_chart, loadings_chart, projection
from linearlab.findings import counted
from linearlab.fitting import Fit
from linearlab.inference.discrimination import Discrimination
from linearlab.presentation.wording import number, p_phrase
from linearlab.validation.confusion import held_out_confusion
from pages.ui.charts import show
from pages.ui.project.session import about
from pages.ui.results.summary import show_statsmodels_summary
from pages.ui.text import explained_errors, literal, show_table

# Classification by LDA survives smaller differences in spread than this.
_UNEQUAL_SPREAD = 2
_AXIS_COLUMNS = {
    "share": "Share of separation",
    "fisher_ratio": "Fisher's ratio",
    "wilks_lambda": "Wilks' lambda",
    "statistic": "F",
    "df_resid": "Residual df",
    "p_value": "p",
}


def discrimination_of(fit: Fit) -> Discrimination:
    assert fit.estimate.discriminant
    analysis = fit.estimate.discriminant
    return about(fit, "discrimination", lambda: Discrimination(fit.problem, analysis))


def confusion_of(fit: Fit) -> pd.DataFrame:
    return about(fit, "confusion", lambda: held_out_confusion(fit), "Cross-validating…")


def show_accuracy(fit: Fit) -> None:
    counts = confusion_of(fit)
    sizes, right = counts.sum(axis=1), counts.to_numpy().diagonal()
    recalls = right / sizes
    st.markdown(
        f"**LDA puts {right.sum() / sizes.sum():.1%} of {counted(sizes.sum(), 'held-out row')} in the right class of "
        f"{literal(fit.problem.response.column)}.** Always guessing {literal(sizes.idxmax())} would get "
        f"{sizes.max() / sizes.sum():.1%}."
        + (f" The hardest class is {literal(recalls.idxmin())}: {recalls.min():.1%} found." * bool(recalls.min() < 1))
    )


def summary_panel(fit: Fit) -> None:
    found = discrimination_of(fit)
    show(about(fit, "projection", lambda: projection(found)), "projection")
    more = " The model also uses the later axes, which are not drawn." * (len(found.axis_names) > 2)
    st.caption(f"Each shaded region is where its class is the likeliest, given how common the classes are.{more}")
    left, right = st.columns(2, gap="medium")
    left.markdown(
        "**What the axes are made of**", help="The columns with the longest bars do most to part the classes."
    )
    right.markdown("**Confusion matrix**", help="Five-fold cross-validation: no row is judged by a model that saw it.")
    with left:
        show(loadings_chart(found), "loadings")
    with right, explained_errors():
        show(confusion_chart(confusion_of(fit)), "confusion")
    show_statsmodels_summary(fit)


def axes_panel(fit: Fit) -> None:
    found = discrimination_of(fit)
    table = found.axis_table
    if "wilks_lambda" in table:
        first = table.iloc[0]
        verdict = "The class means differ" if first["p_value"] < 0.05 else "The class means may not differ at all"
        st.markdown(
            f"**{verdict}**: Wilks' lambda is {number(first['wilks_lambda'])} ({p_phrase(first['p_value'])}). It runs "
            "from 0, for perfect separation, to 1, for none. Each row tests its axis and all later ones."
        )
    else:
        st.markdown("Wilks' lambda has no valid test here, because the scatter within classes had to be shrunk.")
    show_table(table.rename(columns=_AXIS_COLUMNS), {_AXIS_COLUMNS["share"]: "{:.1%}", "Residual df": "{:,.0f}"})
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(
            "**Loadings**", help="The move along each axis for one within-class standard deviation of a column."
        )
        show_table(found.loadings)
    with right:
        st.markdown("**Class priors and centres**", help="A prior is a class's probability before seeing any column.")
        centres = pd.DataFrame(found.centres(found.analysis.axes), found.classes, found.axis_names)
        centres.insert(0, "Prior", found.analysis.priors)
        show_table(centres, {"Prior": "{:.1%}"})


def covariance_panel(fit: Fit) -> None:
    found = discrimination_of(fit)
    spreads, box = about(fit, "spreads", lambda: (found.class_spreads, found.box_test))
    first = spreads.iloc[:, 0]
    widest, narrowest = literal(first.idxmax()), literal(first.idxmin())
    if first.max() <= _UNEQUAL_SPREAD * first.min() + 1e-6:
        st.success(f"The classes spread alike along LD1: none is more than {_UNEQUAL_SPREAD} times as wide as another.")
    elif box and box.p_value >= 0.05:
        st.success("The classes differ in spread by no more than chance allows with so few rows.")
    else:
        st.warning(
            f"The classes differ in spread: along LD1, {widest} has a standard deviation of {number(first.max())} and "
            f"{narrowest} of {number(first.min())}. LDA assumes one spread for all, so its probabilities may be off. "
            "Try logarithms of skewed columns, or the Logistic page, which does not assume it."
        )
    st.markdown("**Standard deviation of each class along each axis.** LDA treats them all as 1.")
    show_table(spreads)
    if box is None:
        st.markdown("Box's M test does not apply: some class has too few rows, or a column that is constant within it.")
        return
    verdict = "finds that the covariances differ" if box.p_value < 0.05 else "finds no difference in the covariances"
    st.markdown(
        f"**Box's M test** over all the columns {verdict}: χ² = {number(box.statistic)} on {box.df:,} df, "
        f"{p_phrase(box.p_value)}. With many rows or heavy tails it flags differences too small to matter, so weigh "
        "it against the spreads above and the cross-validated accuracy."
    )


def pca_panel(fit: Fit) -> None:
    found = discrimination_of(fit)
    st.markdown(
        "PCA ignores the classes and finds the directions in which the standardised columns vary most. LDA uses the "
        "classes and finds the directions that part them. The two agree only when the classes happen to lie along "
        "the longest direction of the data."
    )
    ratios = (found.fisher_ratios(axes[:, :1])[0] for axes in (found.analysis.axes, found.principal[0]))
    charts = about(fit, "pca", lambda: beside_pca(found))
    for column, name, ratio, chart in zip(st.columns(2, gap="medium"), ("LDA", "PCA"), ratios, charts, strict=True):
        with column:
            help = "The variance between the classes over the variance within them. Higher is better."
            st.metric(f"{name}: Fisher's ratio on the first axis", number(ratio), help=help)
            show(chart, name.lower())
