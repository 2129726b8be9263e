"""The Compare tab: pinned fits beside the present one, and the GLM families beside each other."""

import pandas as pd
import streamlit as st

from linearlab.findings import counted
from linearlab.fitting import Fit
from linearlab.fitting.comparison import are_comparable, compare, compare_families
from linearlab.model import wording
from linearlab.spec import Spec
from pages.ui.draft import page_of, restore_form
from pages.ui.form import fitted
from pages.ui.session import about, widget_key
from pages.ui.text import literal, show_table

_MOST_PINS = 6
_TIE = 1.005
_HEADINGS = {
    "n": "Rows",
    "coefficients": "Coefficients",
    "rmse": "Held-out RMSE",
    "mae": "Held-out MAE",
    "log_loss": "Held-out log loss",
    "brier": "Held-out Brier score",
    "aic": "AIC",
    "dispersion": "Pearson dispersion",
}
_FORMATS = {"AIC": "{:,.1f}", "Rows": "{:,}"}


def comparison_panel(page: str, fit: Fit) -> None:
    # Pins belong to the table, not the page, so that a linear fit can be set beside a GLM.
    pins: list[Spec] = st.session_state.setdefault(widget_key(fit.table, "all", "pins"), [])
    is_full = fit.spec in pins or len(pins) >= _MOST_PINS
    st.button("Pin this fit", on_click=pins.append, args=[fit.spec], disabled=is_full, icon=":material/push_pin:")
    pinned = [fitted(fit.table, spec) for spec in pins]
    fits = [other for other in pinned if are_comparable(fit, other)] + ([] if fit.spec in pins else [fit])
    names = [chr(ord("A") + pins.index(each.spec)) if each.spec in pins else "Current" for each in fits]
    table = about(fit, ("comparison", *(each.spec for each in fits)), lambda: compare(fits), "Cross-validating…")

    if len(fits) == 1:
        st.markdown("Pin this fit, then change the model to see the two side by side.")
    else:
        st.markdown(_verdict(table, names))
    shown = table[[name for name in _HEADINGS if name in table]].rename(columns=_HEADINGS).dropna(axis=1, how="all")
    show_table(shown.set_axis(pd.Index(names, name="Fit")), _FORMATS)
    for name, row in zip(names, table.to_dict("records"), strict=True):
        if isinstance(row.get("test"), str):
            st.markdown(
                f"{name} and {names[int(row['against'])]} are nested. {row['test'][0].upper()}{row['test'][1:]} test: "
                f"{wording.statistic(row['statistic'])} on {row['df']:.0f} df, "
                f"{literal(wording.p_phrase(row['p_value']))}."
            )
    if any(each.statistics["n"] != table["n"].iloc[0] for each in fits):
        st.caption(f"The fits lost different rows, so all were refitted on the {table['n'].iloc[0]:,} that they share.")
    for number, other in enumerate(pinned):
        _pin(page, fit, other, number, pins)


def _verdict(table: pd.DataFrame, names: list[str]) -> str:
    errors, parts = table.get("rmse", table.get("log_loss", pd.Series())).dropna(), []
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


def _pin(page: str, fit: Fit, pinned: Fit, number: int, pins: list[Spec]) -> None:
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        aside = (
            "" if are_comparable(fit, pinned) else "  \n:gray[Not compared: it has another response, event or weights.]"
        )
        title = f"**{chr(ord('A') + number)}** · {literal(wording.model_title(pinned.model))}"
        st.markdown(f"{title}  \n{literal(pinned.spec.formula)}{aside}", width="stretch")
        if st.button("Open", key=f"open-pin-{number}", disabled=pinned.spec == fit.spec):
            restore_form(fit.table, home := page_of(pinned.spec), pinned.spec)
            st.rerun() if home == page else st.switch_page(f"pages/{home}.py")
        st.button("Remove", key=f"remove-pin-{number}", on_click=pins.remove, args=[pinned.spec])


def families_panel(fit: Fit) -> None:
    table = about(fit, "families", lambda: compare_families(fit), "Fitting each family…").rename(
        index=wording.FAMILY_NAMES
    )
    if len(table) > 1:
        st.markdown(_verdict(table.reset_index(), list(table.index)))
    shown = table.drop(columns=["n", "coefficients"]).rename(columns=_HEADINGS).dropna(axis=1, how="all")
    show_table(shown.rename_axis("Family"), _FORMATS)
    st.caption(
        f"The same terms on the same {counted(fit.statistics['n'], 'row')}, cross-validated in five folds. "
        "Lower is better. AIC is empty where a family has no likelihood, or one of another kind. "
        "Families often predict alike yet give different intervals: a Poisson's dispersion should be near 1."
    )
