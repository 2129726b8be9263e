"""Words and tables on the page. Streamlit reads most strings as Markdown, so users' text goes through `literal`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
import streamlit as st

from linearlab.findings import Finding, InputError, counted, without_code
from linearlab.presentation.wording import number, p_value, settings
from linearlab.spec import Spec

WORD_JOINER = "\u2060"
_MARKUP = re.compile(r"[\\`*_\[\]<>#$~|&:]|^[-+]|(?<=\d)[.)](?= |$)")
# Emoji codes, arrows and links are found after backslashes are read. Only an invisible character inside stops them.
_SHORTHAND = re.compile(r":(?=[\w+/-]+:|//)|<(?=[-=])|-(?=[->])|[>~](?==)|www(?=\.)|@")
_MOST_ROUNDED_CELLS = 20_000


def literal(text: object) -> str:
    """Text escaped so that Markdown shows it as it is, on one line."""
    line = " ".join(str(text).split())
    return _MARKUP.sub(r"\\\g<0>", _SHORTHAND.sub(rf"\g<0>{WORD_JOINER}", line))


def message(text: object) -> str:
    """An error or a finding, escaped, and without its asides for programmers."""
    return literal(without_code(text))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def show_settings(spec: Spec, with_errors: bool = True) -> None:
    if said := settings(spec, with_errors):
        st.caption(f":material/tune: {literal(' · '.join(said))}")


def show_findings(findings: Iterable[Finding]) -> None:
    """Warnings and lost rows in full view, and other notes in small print, folded away when there are several."""
    notes = []
    for finding in findings:
        if finding.severity == "warning":
            st.warning(message(finding), icon=":material/warning:")
        elif finding.code == "rows_dropped":
            st.caption(f":material/info: {message(finding)}")
        else:
            notes.append(f":material/info: {message(finding)}")
    if notes:
        place = st.expander(counted(len(notes), "note")) if len(notes) > 2 else st
        place.caption("  \n".join(notes))


@contextmanager
def explained_errors() -> Iterator[None]:
    """Show a request that cannot be met as a message, and skip the rest of the block."""
    try:
        yield
    except InputError as error:
        st.error(message(error), icon=":material/error:")


def show_table(
    frame: pd.DataFrame, formats: Mapping[str, str | Callable[[Any], str]] | None = None, **options: Any
) -> None:
    """A sortable table, rounded for reading. `formats` overrides columns, as in {"share": "{:.1%}"}."""
    shown = frame
    if frame.size <= _MOST_ROUNDED_CELLS:
        rounding = {name: p_value if name in ("p", "p_value") else _rounded for name in frame.select_dtypes("floating")}
        shown = frame.style.format(rounding | dict(formats or {}), na_rep="–")
    defaults: dict[str, Any] = {"hide_index": isinstance(frame.index, pd.RangeIndex), "placeholder": "–"}
    st.dataframe(shown, **defaults | options)


def _rounded(value: float) -> str:
    return number(value, 4)
