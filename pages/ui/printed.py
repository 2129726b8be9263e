"""Tables of finished text, set as a journal sets them. Unlike a data grid, they can be selected and copied."""

from html import escape

import pandas as pd
import streamlit as st

from linearlab.description.table_one import INDENT

_STYLE = """<style>
.printed {max-height: 46rem; overflow: auto}
.printed table {width: 100%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums;
                border-block: 1.5px solid #8691a0}
.printed th, .printed td {padding: .3rem .6rem; text-align: right; white-space: nowrap}
.printed :is(th, td):first-child {text-align: left; white-space: pre-wrap; overflow-wrap: anywhere; min-width: 8rem}
.printed th {font-weight: 600; white-space: normal; vertical-align: bottom; border-bottom: 1px solid #8691a0}
.printed tbody tr:nth-child(even) {background: #8691a014}
@media (max-width: 1000px) {.printed th, .printed td {padding-inline: .3rem}}
</style>"""


def show_printed(text: pd.DataFrame) -> None:
    cells = text.reset_index(allow_duplicates=True).map(_markup).rename(columns=_markup)
    table = cells.to_html(index=False, border=0, escape=False)
    st.html(f'{_STYLE}<div class="printed">{table}</div>')


def _markup(text: object) -> str:
    """pandas would strip the indent of a level's row."""
    return escape(str(text), quote=False).replace(INDENT, "&emsp;")
