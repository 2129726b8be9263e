"""The first rows of the table, and all of them as a file."""

import io
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from linearlab.findings import counted
from linearlab.preparation import Table
from linearlab.reading.writing import csv_header, csv_rows, for_excel
from pages.ui.browser import download_button

_SHOWN_CELLS = 30_000
_WRITTEN_ROWS = 50_000


def show_rows(table: Table) -> None:
    rows, width = table.frame.shape
    first = table.frame.head(min(1000, max(_SHOWN_CELLS // width, 5)))
    first = first.set_axis(table.row_numbers(np.arange(len(first))))
    with st.container(horizontal=True, vertical_alignment="center"):
        shown = f"The first {len(first):,} of {rows:,} rows, " if len(first) < rows else "The rows are "
        st.caption(f"{shown}numbered as in the file.")
        name = f"{PurePath(table.name).stem}-prepared.csv"
        download_button(
            f"Download {'all ' * (rows > 1)}{counted(rows, 'row')}", lambda: _csv(table), name, key="download-rows"
        )
    digits = {str(name): _format(column) for name, column in first.select_dtypes("floating").items()}
    with st.container(key="partial-rows"):
        st.dataframe(first, height=min(40 + 35 * len(first), 560), placeholder="–", column_config=digits)


def _format(column: pd.Series) -> Any:
    """The plain format shows every digit, but only up to 20 decimal places."""
    sizes = column[column != 0].abs()
    return st.column_config.NumberColumn(format="%.9e" if ((sizes < 1e-10) | (sizes > 1e15)).any() else "plain")


def _csv(table: Table) -> bytes:
    content = io.BytesIO()
    content.write(csv_header(table.frame.columns))
    for start in range(0, len(table.frame), _WRITTEN_ROWS):
        content.write(csv_rows(table.frame.iloc[start : start + _WRITTEN_ROWS]))
    return for_excel(content.getvalue())
