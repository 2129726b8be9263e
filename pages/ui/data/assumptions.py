"""What the reader assumed, what it needs to ask, and the missing codes that it suspects."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from linearlab.findings import Finding, counted, quoted
from linearlab.fitting import Fit
from linearlab.kernel.rows import spread
from linearlab.preparation import Table
from linearlab.preparation.profile import Profile
from linearlab.preparation.steps import UNMATCHED_CODES, code_text, likely_missing_codes
from linearlab.reading.data_rows import POSSIBLE_SUMMARY
from linearlab.reading.labels import CASE_KEPT
from linearlab.reading.preparation import ANSWERS
from linearlab.reading.remarks import QUESTIONS
from pages.ui.controls import choice
from pages.ui.data.column_editor import change_column
from pages.ui.data.loading import CHOICES, read_again
from pages.ui.data.skipped import ask_of_summaries, show_skipped
from pages.ui.project.opening import OPTION_NAMES
from pages.ui.project.record import Project
from pages.ui.project.session import about, edit
from pages.ui.project.tables import with_column_choices
from pages.ui.text import literal, show_findings

_MOST_IN_VIEW, _MOST_ASKED = 4, 2
_SAMPLE_ROWS = 20_000


def show_assumptions(table: Table) -> None:
    # The user's own choices come last in the findings, and matter most here.
    findings = sorted(table.findings, key=lambda finding: finding.code not in ("filtered", "missing_codes", "pooled"))
    notes = [
        literal(finding.message)
        for finding in findings
        if finding.severity == "info" and finding.code not in (UNMATCHED_CODES, "encoding")
    ]
    if notes:
        st.caption(" ".join(notes[:_MOST_IN_VIEW]))
    for unmatched in (finding for finding in findings if finding.code == UNMATCHED_CODES):
        st.warning(
            literal(f"{unmatched.message} Enter each code on its own, as the file writes it."),
            icon=":material/warning:",
        )
    for encoding in (finding for finding in findings if finding.code == "encoding"):
        _show_encoding(table, encoding)
    ask_questions(table)
    ask_of_summaries(table)
    if apart := [finding for finding in findings if finding.code == CASE_KEPT]:
        _ask(f"{_about_all(apart)} Are they one label?", CHOICES["case"], partial(_set_option, "case"), "case")
    _show_answers(table)
    show_skipped(table)
    warnings = [
        f for f in table.findings if f.severity == "warning" and f.code not in (*QUESTIONS, CASE_KEPT, POSSIBLE_SUMMARY)
    ]
    show_findings(warnings[:2])
    if more := len(notes[_MOST_IN_VIEW:]) + len(warnings[2:]):
        with st.expander(
            f"{counted(more, 'more note')} on this file", icon=":material/warning:" if warnings[2:] else None
        ):
            show_findings(warnings[2:50])
            st.caption("  \n".join(notes[_MOST_IN_VIEW:200]))


def ask_questions(table: Table) -> None:
    for code, (_, option, answers, prompt, _) in QUESTIONS.items():
        asked = [finding for finding in table.findings if finding.code == code]
        if option == "types":  # Each column has its own.
            for finding in asked[:_MOST_ASKED]:
                name = finding.columns[0]
                _ask(f"{finding.message} {prompt}", answers, partial(_set_type, name), f"type-{name}")
            if others := [finding.columns[0] for finding in asked[_MOST_ASKED:]]:
                st.caption(literal(f"The same question follows for {quoted(others)}."))
        elif asked:
            _ask(f"{_about_all(asked)} {prompt}", answers, partial(_set_option, option), option)


def _about_all(findings: Sequence[Finding]) -> str:
    others = [finding.columns[0] for finding in findings[1:]]
    return findings[0].message + (f" The same goes for {quoted(others)}." if others else "")


def _ask(question: str, answers: Mapping[Any, str], store: Callable[[Any], None], key: str) -> None:
    st.warning(literal(question), icon=":material/help:")
    with st.container(horizontal=True):
        for value, meaning in answers.items():
            st.button(meaning, f"answer-{key}-{value}", on_click=store, args=(value,))


def _set_option(option: str, value: object) -> None:
    read_again({option: value})


def _set_type(name: str, kind: str) -> None:
    change_column(f"Type of {name}", name, {"types": kind})


def _show_answers(table: Table) -> None:
    for option in ANSWERS:
        if answer := getattr(table.preparation, option):
            with st.container(horizontal=True, vertical_alignment="center"):
                meaning = CHOICES[option].get(answer, answer)
                st.caption(
                    f":material/check: {OPTION_NAMES[option]}, as you chose: {str(meaning).lower()}.", width="content"
                )
                st.button("Ask again", f"ask-{option}", on_click=_set_option, args=(option, None), type="tertiary")


def _show_encoding(table: Table, finding: Finding) -> None:
    """The decoded sample stands beside the choice, since only a reader can tell that it is garbled."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/translate: {literal(finding.message)}", width="content")
        others = {None: "Another encoding"} | CHOICES["encoding"]
        choice(
            "Encoding",
            table.preparation.encoding,
            others,
            partial(_set_option, "encoding"),
            "encoding",
            width=280,
            label_visibility="collapsed",
        )


def suggest_missing_codes(table: Table, profiles: Sequence[Profile]) -> None:
    suspects = defaultdict(list)
    for column in (
        each for each in profiles if each.name not in (*table.preparation.derived, *table.preparation.labels)
    ):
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
        if frame[name].dtype.kind in "iuf" and name not in fit.table.preparation.derived:
            for code in likely_missing_codes(frame[name].iloc[rows]):
                suspects[code].append(name)
    return suspects
