"""What the reader assumed, what it needs to ask, and the missing codes that it suspects."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from linearlab.design.rows import spread
from linearlab.findings import counted, quoted
from linearlab.fitting import Fit
from linearlab.tables import Table
from linearlab.tables.choices import code_text, likely_missing_codes
from linearlab.tables.profile import Profile
from linearlab.tables.remarks import QUESTIONS
from pages.ui.loading import Reading
from pages.ui.session import about
from pages.ui.text import literal, show_findings

_MOST_IN_VIEW = 4
_SAMPLE_ROWS = 20_000


def show_assumptions(table: Table) -> None:
    # The user's own choices come last in the findings, and matter most here.
    findings = sorted(table.findings, key=lambda finding: finding.code not in ("filtered", "missing_codes", "pooled"))
    notes = [literal(finding.message) for finding in findings if finding.severity == "info"]
    if notes:
        st.caption(" ".join(notes[:_MOST_IN_VIEW]))
    _ask_questions(table)
    warnings = [f for f in table.findings if f.severity == "warning" and f.code not in QUESTIONS]
    show_findings(warnings[:2])
    if more := len(notes[_MOST_IN_VIEW:]) + len(warnings[2:]):
        with st.expander(
            f"{counted(more, 'more note')} on this file", icon=":material/warning:" if warnings[2:] else None
        ):
            show_findings(warnings[2:50])
            st.caption("  \n".join(notes[_MOST_IN_VIEW:200]))


def _ask_questions(table: Table) -> None:
    for code, (option, answers) in QUESTIONS.items():
        if asked := [finding for finding in table.findings if finding.code == code]:
            others = [finding.columns[0] for finding in asked[1:]]
            also = f" The same goes for {quoted(others)}." if others else ""
            st.warning(literal(f"{asked[0].message}{also} Which way is it written?"), icon=":material/help:")
            with st.container(horizontal=True):
                for value, meaning in answers.items():
                    st.button(meaning, on_click=Reading.of(table).request, kwargs={option: value})


def suggest_missing_codes(table: Table, profiles: Sequence[Profile]) -> None:
    suspects = defaultdict(list)
    for column in profiles:
        for code in column.likely_codes:
            suspects[code].append(column.name)
    declared = table.preparation.missing_codes
    for code, names in sorted(suspects.items(), key=lambda suspect: -len(suspect[1]))[:2]:
        shown = code_text(code)
        with st.container(horizontal=True, vertical_alignment="center"):
            hint = literal(f"'{shown}' may stand for a missing value in {quoted(names, 3)}.")
            st.markdown(f":material/lightbulb: {hint}", width="content")
            st.button(
                f"Treat {literal(shown)} as missing",
                on_click=Reading.of(table).request,
                kwargs={"missing_codes": declared | {name: (*declared.get(name, ()), code) for name in names}},
            )


def warn_of_missing_codes(fit: Fit) -> None:
    """The Data page's suspicion again, for the visitor who went straight on and fitted -999 as a measurement."""
    if suspects := about(fit, "missing codes", lambda: _suspected_codes(fit)):
        code, names = max(suspects.items(), key=lambda suspect: len(suspect[1]))
        hint = f"'{code_text(code)}' may stand for a missing value in {quoted(names, 3)}, yet is fitted as a number."
        st.warning(f"{literal(hint)} The Data page can treat it as missing.", icon=":material/warning:")


def _suspected_codes(fit: Fit) -> dict[float | str, list[str]]:
    frame, suspects = fit.table.frame, defaultdict(list)
    rows = spread(len(frame), _SAMPLE_ROWS)
    for name in (fit.problem.response.column, *fit.problem.encoding.numbers):
        if frame[name].dtype.kind in "iuf":
            for code in likely_missing_codes(frame[name].iloc[rows]):
                suspects[code].append(name)
    return suspects
