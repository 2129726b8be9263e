"""Pinned fits. They belong to the table, not the page, so that a linear fit can be set beside a GLM."""

from string import ascii_uppercase

import streamlit as st

from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.preparation import Table
from linearlab.presentation import wording
from linearlab.spec import Spec
from pages.ui.form.draft import page_of
from pages.ui.form.state import fitted, restore_form
from pages.ui.project.record import MOST_PINS
from pages.ui.project.session import edit, project
from pages.ui.text import literal, message


def offer_pin(page: str, spec: Spec) -> None:
    pins = project().work(page).pins
    is_full = len(pins) >= MOST_PINS
    help = f"At most {MOST_PINS} fits can be pinned. Remove one first." if is_full else None
    is_new = not any(map(spec.is_same_model, pins))
    # It stays enabled for a pinned fit, as the click may also be what enters a newly typed formula.
    if st.button("Pin this fit", disabled=is_full, help=help, icon=":material/push_pin:") and is_new:
        _set_pins(page, "Pin a fit", (*pins, spec))


def pins_of(page: str) -> dict[str, Spec]:
    """By their letters."""
    return dict(zip(ascii_uppercase, project().work(page).pins, strict=False))


def refitted(table: Table, spec: Spec) -> Fit | str:
    """A pin's fit to today's table, or why it has none."""
    try:
        return fitted(table, spec)
    except InputError as error:
        return str(error)


def side_models(page: str, fit: Fit) -> dict[str, Fit]:
    """The pins that still fit, by their letters, then the present model if it is not one of them."""
    pins = pins_of(page)
    fits = {letter: fit if spec.is_same_model(fit.spec) else refitted(fit.table, spec) for letter, spec in pins.items()}
    current = {} if any(map(fit.spec.is_same_model, pins.values())) else {"Current": fit}
    return {letter: each for letter, each in fits.items() if isinstance(each, Fit)} | current


def show_pin(page: str, letter: str, pinned: Fit | str, is_current: bool, left_out: str = "") -> None:
    """`left_out` says why a pin that fits is not compared."""
    pins = pins_of(page)
    spec = pins[letter]
    details = [f"Event: {spec.positive}"] * (spec.positive is not None) + wording.settings(spec)
    details += [f"Reference of {column}: {level}" for column, level in spec.reference.items()]
    lines = [literal(spec.formula), f":small[{literal(' · '.join(details))}]" if details else ""]
    if isinstance(pinned, str):
        lines = [f"**{letter}** · No longer fits", *lines, f":orange[{message(pinned)} Open it to mend it.]"]
    else:
        lines.insert(0, f"**{letter}** · {literal(wording.model_title(pinned.model))}")
        lines += [f":gray[Not compared: {message(left_out)}]"] * bool(left_out)
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown("  \n".join(filter(None, lines)), width="stretch")
        number = ascii_uppercase.index(letter)
        if st.button("Open", key=f"open-pin-{number}", disabled=is_current):
            stays = page == "imbalance" and spec.traits.takes_threshold
            restore_form(page, home := page if stays else page_of(spec), spec, f"Open pin {letter}")
            st.rerun() if home == page else st.switch_page(f"pages/{home}.py")
        if st.button("Remove", key=f"remove-pin-{number}"):
            _set_pins(page, f"Remove pin {letter}", tuple(other for name, other in pins.items() if name != letter))


def _set_pins(page: str, step: str, pins: tuple[Spec, ...]) -> None:
    edit(step, lambda now: now.with_work(now.work(page).changed(pins=pins)))
    st.rerun()
