"""The Compare tab: pinned fits beside the present one, and the GLM families beside each other."""

import pandas as pd
import streamlit as st

from linearlab.comparison.fits import are_comparable, compare, compare_families
from linearlab.export.estimate_tables import of_models
from linearlab.findings import counted
from linearlab.fitting import Fit
from linearlab.presentation import wording
from linearlab.registry import traits_of
from pages.ui.project.session import about
from pages.ui.results.paper import show_report_table
from pages.ui.results.pins import offer_pin, pins_of, refitted, show_pin, side_models
from pages.ui.text import explained_errors, literal, show_table

_TIE = 1.005
_HEADINGS = {
    "n": "Rows",
    "coefficients": "Coefficients",
    "rmse": "Held-out RMSE",
    "mae": "Held-out MAE",
    "log_loss": "Held-out log loss",
    "brier": "Held-out Brier score",
    "roc_auc": "ROC area",
    "average_precision": "Average precision",
    "aic": "AIC",
    "dispersion": "Pearson dispersion",
}
_FORMATS = {"AIC": "{:,.1f}", "Rows": "{:,}"}


def comparison_panel(page: str, fit: Fit) -> None:
    offer_pin(page, fit.spec)
    pins, models = pins_of(page), side_models(page, fit)
    compared = {name: other for name, other in models.items() if other is fit or are_comparable(fit, other)}
    with explained_errors():
        _show_comparison(fit, list(compared), list(compared.values()))
    if len(models) > 1:
        st.subheader("Side by side", anchor=False)
        st.markdown(" · ".join(f"Model {number} is **{name}**" for number, name in enumerate(models, 1)))
        key = ("side by side", *(each.spec for each in models.values()))
        show_report_table(about(fit, key, lambda: of_models(list(models.values()))), with_title=False)
    for letter, spec in pins.items():
        other = models.get(letter) or refitted(fit.table, spec)
        left_out = "" if letter in compared else "it has another response, event or weights."
        show_pin(page, letter, other, spec.is_same_model(fit.spec), left_out)


def _show_comparison(fit: Fit, names: list[str], fits: list[Fit]) -> None:
    table = about(fit, ("comparison", *(each.spec for each in fits)), lambda: compare(fits), "Cross-validating…")

    if len(fits) == 1:
        st.markdown("Pin this fit, then change the model to see the two side by side.")
    else:
        st.markdown(_verdict(table, names))
    show_table(_shown(table).set_axis(pd.Index(names, name="Fit")), _FORMATS)
    for name, row in zip(names, table.to_dict("records"), strict=True):
        if isinstance(row.get("test"), str):
            st.markdown(
                f"{name} and {names[int(row['against'])]} are nested. {row['test'][0].upper()}{row['test'][1:]} test: "
                f"{wording.statistic(row['statistic'])} on {row['df']:.0f} df, "
                f"{literal(wording.p_phrase(row['p_value']))}."
            )
    if any(each.statistics["n"] != table["n"].iloc[0] for each in fits):
        st.caption(f"The fits lost different rows, so all were refitted on the {table['n'].iloc[0]:,} that they share.")


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    """For trials, RMSE and MAE only restate the Brier score."""
    names = [name for name in _HEADINGS if name in table and not ("brier" in table and name in ("rmse", "mae"))]
    return table[names].rename(columns=_HEADINGS).dropna(axis=1, how="all")


def _verdict(table: pd.DataFrame, names: list[str]) -> str:
    errors, parts = table.get("log_loss", table.get("rmse", pd.Series())).dropna(), []
    if len(errors) > 1:
        is_tie = errors.max() < _TIE * errors.min()
        parts.append(
            "They predict held-out rows about equally well."
            if is_tie
            else f"**{names[errors.idxmin()]}** predicts held-out rows best."
        )
    if table["aic"].count() > 1:
        parts.append(f"**{names[table['aic'].idxmin()]}** has the lowest AIC.")
    return " ".join(parts)


def families_panel(fit: Fit) -> None:
    table = about(fit, "families", lambda: compare_families(fit), "Fitting each family…").rename(
        index=lambda name: traits_of(name).label
    )
    if len(table) > 1:
        st.markdown(_verdict(table.reset_index(), list(table.index)))
    show_table(_shown(table.drop(columns=["n", "coefficients"])).rename_axis("Family"), _FORMATS)
    st.caption(
        f"The same terms on the same {counted(fit.statistics['n'], 'row')}, cross-validated in five folds. "
        "Lower errors are better. AIC is empty where a family has no likelihood, or one of another kind. "
        "Families often predict alike yet give different intervals: a Poisson's dispersion should be near 1."
    )
