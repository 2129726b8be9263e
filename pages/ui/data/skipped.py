"""The file's lines that were not read as data, and the way to put them back or to leave out others."""

import pandas as pd
import streamlit as st

from linearlab.findings import counted
from linearlab.preparation import Table
from linearlab.reading.data_rows import POSSIBLE_SUMMARY
from pages.ui.data.loading import read_again
from pages.ui.printed import show_printed
from pages.ui.text import literal

_REASONS = {
    "preamble": "Above the header",
    "units_row": "Under the header",
    "repeated_header": "The header again",
    "summary_rows": "Sums up other rows",
    "footer": "Below the data",
    "chosen_lines": "Your choice",
    "ragged_rows": "Wrong number of fields",
}


def ask_of_summaries(table: Table) -> None:
    told, doubts = table.preparation, [f for f in table.findings if f.code == POSSIBLE_SUMMARY]
    for line, finding in zip(table.doubted_lines, doubts, strict=False):
        st.warning(literal(finding.message), icon=":material/help:")
        with st.container(horizontal=True):
            st.button(f"Leave out line {line}", on_click=read_again, args=({"skip": (*told.skip, line)},))
            st.button("It is data", f"keep-{line}", on_click=read_again, args=({"keep": (*told.keep, line)},))


def show_skipped(table: Table) -> None:
    told = table.preparation
    if not (table.skipped or told.keep):
        return
    with st.expander(
        f"{counted(len(table.skipped), 'line')} skipped" + f", {len(told.keep):,} kept by you" * bool(told.keep)
    ):
        if table.skipped:
            rows = [(row.line, _REASONS[row.code], row.text[:80]) for row in table.skipped]
            show_printed(pd.DataFrame(rows, columns=["Line", "Why", "Text"]).set_index("Line"))
        # A line above the header can only come back under another header, and a ragged one only if it is padded.
        lines = [row.line for row in table.skipped if row.code not in ("preamble", "ragged_rows")]
        above = [row.line for row in table.skipped if row.code == "preamble"]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if lines:
                chosen = (
                    st.multiselect("Lines", lines, placeholder="All of them", width=260, key=f"lines-{table.digest}")
                    or lines
                )
                back = {
                    "keep": (*told.keep, *(line for line in chosen if line not in told.skip)),
                    "skip": tuple(line for line in told.skip if line not in chosen),
                }
                st.button("Put back as data", on_click=read_again, args=(back,))
            if above:
                header = st.selectbox("Line above", above, width=130, key=f"above-{table.digest}")
                st.button("Use as the header", on_click=read_again, args=({"header": header},))
            if told.keep:
                st.button("Judge the kept lines again", on_click=read_again, args=({"keep": None},), type="tertiary")
