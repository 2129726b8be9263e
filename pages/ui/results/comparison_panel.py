"""The Compare tab: pinned fits beside the present one, and the GLM families beside each other."""

from string import ascii_uppercase

import pandas as pd
import streamlit as st

from linearlab.findings import InputError, counted
from linearlab.fitting import Fit
from linearlab.fitting.comparison import are_comparable, compare, compare_families
from linearlab.presentation import wording
from linearlab.registry import traits_of
from linearlab.spec import Spec
from pages.ui.form.draft import page_of
from pages.ui.form.state import fitted, restore_form
from pages.ui.project.record import MOST_PINS
from pages.ui.project.session import about, edit, project
from pages.ui.text import explained_errors, literal, message, show_table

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
    pins = project().work(page).pins
    is_full = len(pins) >= MOST_PINS
    help = f"At most {MOST_PINS} fits can be pinned. Remove one first." if is_full else None
    # It stays enabled for a pinned fit, as the click may also be what enters a newly typed formula.
    if st.button("Pin this fit", disabled=is_full, help=help, icon=":material/push_pin:") and fit.spec not in pins:
        _set_pins(page, "Pin a fit", (*pins, fit.spec))
    pinned = [_refitted(fit, spec) for spec in pins]
    compared = {
        letter: other
        for letter, other in zip(ascii_uppercase, pinned, strict=False)
        if isinstance(other, Fit) and are_comparable(fit, other)
    }
    compared |= {} if fit.spec in pins else {"Current": fit}
    with explained_errors():
        _show_comparison(fit, list(compared), list(compared.values()))
    for number, other in enumerate(pinned):
        _pin(page, fit, other, number, pins)


def _refitted(fit: Fit, spec: Spec) -> Fit | str:
    """The pin's fit to today's table, or why it has none."""
    try:
        return fit if spec == fit.spec else fitted(fit.table, spec)
    except InputError as error:
        return str(error)


def _set_pins(page: str, step: str, pins: tuple[Spec, ...]) -> None:
    edit(step, lambda now: now.with_work(now.work(page).changed(pins=pins)))
    st.rerun()


def _show_comparison(fit: Fit, names: list[str], fits: list[Fit]) -> None:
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


def _pin(page: str, fit: Fit, pinned: Fit | str, number: int, pins: tuple[Spec, ...]) -> None:
    spec, letter = pins[number], ascii_uppercase[number]
    details = [f"Event: {spec.positive}"] * (spec.positive is not None) + wording.settings(spec)
    details += [f"Reference of {column}: {level}" for column, level in spec.reference.items()]
    lines = [literal(spec.formula), f":small[{literal(' · '.join(details))}]" if details else ""]
    if isinstance(pinned, str):
        lines = [f"**{letter}** · No longer fits", *lines, f":orange[{message(pinned)} Open it to mend it.]"]
    else:
        lines.insert(0, f"**{letter}** · {literal(wording.model_title(pinned.model))}")
        lines += [":gray[Not compared: it has another response, event or weights.]"] * (not are_comparable(fit, pinned))
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown("  \n".join(filter(None, lines)), width="stretch")
        if st.button("Open", key=f"open-pin-{number}", disabled=spec == fit.spec):
            restore_form(page, home := page_of(spec), spec, f"Open pin {letter}")
            st.rerun() if home == page else st.switch_page(f"pages/{home}.py")
        if st.button("Remove", key=f"remove-pin-{number}"):
            _set_pins(page, f"Remove pin {letter}", pins[:number] + pins[number + 1 :])


def families_panel(fit: Fit) -> None:
    table = about(fit, "families", lambda: compare_families(fit), "Fitting each family…").rename(
        index=lambda name: traits_of(name).label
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
