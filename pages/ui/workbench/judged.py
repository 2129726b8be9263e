"""A threshold on labelled rows, for Imbalance and Score alike: the control, a cell's rows, and the downloads."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import streamlit as st

from linearlab.findings import InputError, counted
from linearlab.reading.writing import csv_of
from linearlab.thresholds.curve import Tally
from linearlab.thresholds.downloads import score_table, threshold_table
from linearlab.thresholds.segments import separation
from linearlab.thresholds.study import Study
from pages.ui.browser import download_button
from pages.ui.project.session import remember
from pages.ui.text import show_table
from pages.ui.threshold_control import Steering, threshold_control
from pages.ui.threshold_control.dial import Dial

Key = tuple[Hashable, ...]
# Cell -> its name, whether its rows are positive, and whether they are flagged.
_CELLS = {
    "tp": ("Caught", True, True),
    "fn": ("Missed", True, False),
    "fp": ("False alarms", False, True),
    "tn": ("Rightly passed", False, False),
}
_MOST_ROWS = 500


@dataclass(frozen=True, eq=False)
class Judged:
    """`key` names the study's scores, for caching what is worked out from them."""

    study: Study
    key: Key
    steering: Steering

    @property
    def threshold(self) -> float:
        return self.steering.position.threshold

    @property
    def dial(self) -> Dial:
        curve, held = self.study.curve, self.study.held
        return remember((*self.key, "dial"), lambda: Dial(curve, held.response, held.score_name, held.sign, True))

    @property
    def amounts(self) -> Tally | None:
        """None for a column that cannot price a miss, which the Least cost rule explains."""
        with suppress(InputError):
            return self.study.amounts
        return None


def show_control(judged: Judged) -> None:
    if cell := threshold_control(judged.dial, judged.steering, "threshold", amounts=judged.amounts):
        _cell_rows(judged, *_CELLS[cell])
    st.caption(separation(judged.study.curve))


def note_ties(study: Study, threshold: float, consequence: str = "") -> None:
    if (flags := study.saved_flags(threshold)) is not None:
        held = study.held
        counts = np.ones(len(flags)) if held.counts is None else held.counts
        recall = np.average(flags[held.event], weights=counts[held.event])
        st.caption(
            "Many rows share a score, and the folds split some of those. At this threshold the saved model flags "
            f"{counts @ flags:,.0f} of the same rows and catches {recall:.1%}. {consequence}"
        )


def offer_downloads(judged: Judged) -> None:
    choice = judged.steering.position.choice
    threshold = choice.threshold if choice else judged.threshold
    with st.container(horizontal=True):
        download_button("Held-out scores", lambda: csv_of(score_table(judged.study, threshold)), "held-out-scores.csv")
        download_button(
            "Table of thresholds", lambda: csv_of(threshold_table(judged.study, threshold)), "thresholds.csv"
        )


def _cell_rows(judged: Judged, name: str, is_positive: bool, is_flagged: bool) -> None:
    study, held = judged.study, judged.study.held
    index = study.cell(judged.threshold, is_positive, is_flagged)
    total = len(index) if held.counts is None else int(held.counts[index].sum())
    # A counted row has a piece in several folds. It is listed once, with its surest score.
    is_first = ~pd.Index(held.positions[index]).duplicated()
    shown = index[is_first][:_MOST_ROWS]
    positions = held.positions[shown]
    rows = held.table.frame.iloc[positions].set_axis(held.table.row_numbers(positions)).rename_axis("Row")
    if held.counts is not None:
        copies = np.bincount(held.positions[index], held.counts[index]).astype(int)
        rows.insert(0, "Copies in this cell", copies[positions], allow_duplicates=True)
    if held.fit or held.scheme:
        rows.insert(0, "Held-out probability", study.scores[shown], allow_duplicates=True)

    @st.dialog(f"{name}: {counted(total, 'row')}", width="large")
    def show() -> None:
        cut = f" These are the first {_MOST_ROWS}." if is_first.sum() > _MOST_ROWS else ""
        st.caption(f"The rows that the score is surest of come first.{cut}")
        with st.container(key="partial-cell" if cut else None):
            show_table(rows, hide_index=False)

    show()
