"""The Segments tab: the threshold's precision, recall and false-positive rate in each level of a column."""

from collections.abc import Callable
from typing import get_args

import streamlit as st

from linearlab.figures.comparisons import MOST_SEGMENTS_DRAWN, segment_chart
from linearlab.options import Period
from linearlab.preparation import kind_of
from linearlab.reading.writing import csv_of
from linearlab.scoring.evaluation import with_areas
from linearlab.thresholds.segments import MEASURES, Segments, segment_texts, shortfalls
from linearlab.validation.held_out import HeldOut
from pages.ui.browser import download_button
from pages.ui.charts import show_row
from pages.ui.controls import choice
from pages.ui.printed import show_printed
from pages.ui.project.record import Segmenting
from pages.ui.project.session import remember
from pages.ui.text import literal
from pages.ui.threshold_control import threshold_control
from pages.ui.workbench.judged import Judged, note_ties

_PERIODS = {None: "As suits the dates"} | {name: name.capitalize() for name in get_args(Period)}


def segments_panel(judged: Judged, chosen: Segmenting, store: Callable[[Segmenting], object]) -> None:
    held = judged.study.held
    columns = remember((*judged.key, "segmenters"), lambda: _columns(held))
    column = chosen.column or next(iter(columns), None)
    if column is None:
        st.info("The table has no other column to divide the rows by.")
        return
    is_dated = column in columns and kind_of(held.table.frame[column]) == "date"
    verdict = st.container()
    with st.container(horizontal=True):
        names = dict(zip(columns, columns, strict=True))
        choice("Segment by", column, names, lambda name: store(chosen.changed(column=name)), "segment-by", width=260)
        if is_dated:
            choice(
                "Period", chosen.period, _PERIODS, lambda name: store(chosen.changed(period=name)), "period", width=200
            )
    threshold_control(judged.dial, judged.steering, "segments-threshold", layout="slider")

    period = chosen.period if is_dated else None
    segments = remember((*judged.key, "segments", column, period), lambda: Segments.of(judged.study, column, period))
    table = segments.at(judged.threshold)
    verdict.markdown(f"**{literal(shortfalls(table))}**")
    with st.container():
        note_ties(judged.study, judged.threshold, "The segments below are by its flags.")
    show_row({f"{measure}-by-segment": segment_chart(table, measure) for measure in MEASURES})
    show_printed(segment_texts(table))
    cut = f" The charts show {MOST_SEGMENTS_DRAWN} segments." * (len(table) > MOST_SEGMENTS_DRAWN + 1)
    st.caption(
        "The intervals are exact, at 95%, and the dashed line is for all rows. A red diamond or a star marks a segment "
        f"that is worse than the others by more than chance, allowing for how many are tested.{cut}"
    )
    download_button(
        "Table of segments",
        lambda: csv_of(with_areas(segments, judged.threshold).reset_index(allow_duplicates=True)),
        "segments.csv",
        type="tertiary",
    )


def _columns(held: HeldOut) -> list[str]:
    """Those with a few labels first, then dates, then numbers."""
    frame = held.table.frame.head(2000)

    def rank(name: str) -> int:
        kind = kind_of(frame[name])
        return {"date": 1, "number": 2}.get(kind) or (0 if 1 < frame[name].nunique() <= 25 else 3)

    return sorted((str(name) for name in frame if name not in (held.response.column, *held.table.unusable)), key=rank)
