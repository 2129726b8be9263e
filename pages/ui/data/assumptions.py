"""What the reader assumed, what it needs to ask, and the missing codes that it suspects."""

from collections import defaultdict
from collections.abc import Sequence

import streamlit as st

from linearlab.findings import counted, quoted
from linearlab.fitting import Fit
from linearlab.kernel.rows import spread
from linearlab.preparation import Table
from linearlab.preparation.profile import Profile
from linearlab.preparation.steps import UNMATCHED_CODES, code_text, likely_missing_codes
from linearlab.reading.remarks import QUESTIONS
from pages.ui.data.loading import read_again
from pages.ui.project.record import Project
from pages.ui.project.session import about, edit
from pages.ui.project.tables import with_column_choices
from pages.ui.text import literal, show_findings

_MOST_IN_VIEW = 4
_SAMPLE_ROWS = 20_000


def show_assumptions(table: Table) -> None:
    # The user's own choices come last in the findings, and matter most here.
    findings = sorted(table.findings, key=lambda finding: finding.code not in ("filtered", "missing_codes", "pooled"))
    notes = [
        literal(finding.message)
        for finding in findings
        if finding.severity == "info" and finding.code != UNMATCHED_CODES
    ]
    if notes:
        st.caption(" ".join(notes[:_MOST_IN_VIEW]))
    for unmatched in (finding for finding in findings if finding.code == UNMATCHED_CODES):
        st.warning(
            literal(f"{unmatched.message} Enter each code on its own, as the file writes it."),
            icon=":material/warning:",
        )
    ask_questions(table)
    _show_answers(table)
    warnings = [f for f in table.findings if f.severity == "warning" and f.code not in QUESTIONS]
    show_findings(warnings[:2])
    if more := len(notes[_MOST_IN_VIEW:]) + len(warnings[2:]):
        with st.expander(
            f"{counted(more, 'more note')} on this file", icon=":material/warning:" if warnings[2:] else None
        ):
            show_findings(warnings[2:50])
            st.caption("  \n".join(notes[_MOST_IN_VIEW:200]))


def ask_questions(table: Table) -> None:
    for code, (option, answers) in QUESTIONS.items():
        if asked := [finding for finding in table.findings if finding.code == code]:
            others = [finding.columns[0] for finding in asked[1:]]
            also = f" The same goes for {quoted(others)}." if others else ""
            st.warning(literal(f"{asked[0].message}{also} Which way is it written?"), icon=":material/help:")
            with st.container(horizontal=True):
                for value, meaning in answers.items():
                    st.button(meaning, on_click=read_again, args=({option: value},))


def _show_answers(table: Table) -> None:
    for code, (option, answers) in QUESTIONS.items():
        if answer := getattr(table.preparation, option):
            with st.container(horizontal=True, vertical_alignment="center"):
                subject = f"{code.removeprefix('ambiguous_').capitalize()}s in doubt"
                st.caption(
                    f":material/check: {subject} are read as you chose: {answers[answer].lower()}.", width="content"
                )
                st.button("Ask again", f"ask-{option}", on_click=read_again, args=({option: None},), type="tertiary")


def suggest_missing_codes(table: Table, profiles: Sequence[Profile]) -> None:
    suspects = defaultdict(list)
    for column in profiles:
        for code in column.likely_codes:
            suspects[code].append(column.name)
    for code, names in sorted(suspects.items(), key=lambda suspect: -len(suspect[1]))[:2]:
        shown = code_text(code)
        with st.container(horizontal=True, vertical_alignment="center"):
            hint = literal(f"'{shown}' may stand for a missing value in {quoted(names, 3)}.")
            st.markdown(f":material/lightbulb: {hint}", width="content")
            st.button(f"Treat {literal(shown)} as missing", on_click=_declare_missing, args=(code, names))


def _declare_missing(code: float | str, names: list[str]) -> None:
    def declared(now: Project) -> Project:
        work = now.work("data")
        for name in names:
            work = with_column_choices(work, name, missing_codes=(*work.reading.missing_codes.get(name, ()), code))
        return now.adopting(work)

    edit(f"Treat {code_text(code)} as missing", declared)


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
