"""A scored file on the Score page: the answer, the rows, their drift, and how the predictions did."""

import io
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd
import streamlit as st

from linearlab.design.coding import numbers_of
from linearlab.figures.discriminant import confusion_chart
from linearlab.figures.scoring import actual_chart, drift_chart, predictions_chart
from linearlab.findings import counted
from linearlab.model.new_rows import optional_column
from linearlab.reading.writing import for_excel
from linearlab.saved import Model
from linearlab.scoring import Summary
from linearlab.scoring.batch import free_names
from linearlab.scoring.drift import FAR, SHIFTED
from linearlab.scoring.preview import SHOWN_ROWS, Preview
from linearlab.scoring.realised import Classes, metric_texts
from linearlab.scoring.streaming import batches, summarised, write_csv
from pages.ui.browser import download_button
from pages.ui.charts import show
from pages.ui.printed import show_printed
from pages.ui.project.session import kept
from pages.ui.score.inputs import NewFile
from pages.ui.text import literal, show_findings, show_table

_MOST_REASONS = 3


@dataclass(frozen=True, eq=False)
class Scored:
    """The whole result is not kept: the download scores the file again."""

    file: NewFile
    summary: Summary
    preview: Preview

    @classmethod
    def of(cls, model: Model, file: NewFile) -> "Scored":
        preview = Preview()
        return cls(file, summarised(batches(model, file.content, **file.options), preview.add), preview)


def _csv(model: Model, file: NewFile) -> bytes:
    content = io.BytesIO()
    write_csv(batches(model, file.content, **file.options), content)
    return for_excel(content.getvalue())


def show_answer(scored: Scored) -> None:
    summary = scored.summary
    words, button = st.columns([3, 1], vertical_alignment="center")
    drift = "" if scored.file.is_training else f"  \n{literal(summary.drift_sentence)}"
    words.markdown(f"**{literal(summary.headline)}**{drift}")
    with button:
        name, build = f"{PurePath(scored.file.name).stem}-scored.csv", partial(_csv, summary.model, scored.file)
        download_button("Download scored rows", build, name, type="primary", width="stretch")
    if unscored := summary.rows - summary.scored:
        reasons = summary.notes.most_common(_MOST_REASONS)
        lines = "".join(f"\n- {counted(rows, 'row')}: {literal(note)}" for note, rows in reasons)
        more = ", such as" if len(summary.notes) > _MOST_REASONS else ""
        st.warning(
            f"{counted(unscored, 'row')} got a note in place of a prediction{more}:{lines}", icon=":material/warning:"
        )
    show_findings(finding for finding in summary.findings if finding.severity == "warning")
    if summary.skipped:
        said = " ".join(finding.message for finding in summary.skipped)
        st.caption(f":material/info: {literal(said)} To put a line back, choose Read it another way.")


def rows_panel(scored: Scored) -> None:
    preview, summary = scored.preview, scored.summary
    if summary.scored:
        show(predictions_chart(summary, preview.sample.added), "predictions")
    views = {"In file order": preview.first, "Highest first": preview.highest, "With a note": preview.noted}
    views = {name: view for name, view in views.items() if len(view.added)}
    first = "Highest first" if summary.model.decision and "Highest first" in views else "In file order"
    if len(views) > 1:
        first = st.segmented_control(
            "Rows", views, default=first, required=True, label_visibility="collapsed", **kept("scored-rows", first)
        )
    view = views[first]
    added = view.added if view.added["note"].any() else view.added.drop(columns="note")
    shown = pd.concat([added.rename(columns=free_names(view.cells, added)), view.cells], axis=1)
    formats = {name: "{:.4f}" for name in added if name.startswith("probability[") and name not in view.cells}
    with st.container(key="partial-scored"):
        show_table(shown.rename_axis("Row"), formats, hide_index=False)
    most = f"At most {SHOWN_ROWS} rows are shown; the download has them all. " if summary.rows > SHOWN_ROWS else ""
    st.caption(f"{most}{literal('top_terms')} names the terms that move a row furthest from the average training row.")
    show_findings(
        finding for finding in summary.findings if finding.severity == "info" and finding not in summary.skipped
    )


def drift_panel(scored: Scored) -> None:
    drifts = {drift.column: drift for drift in scored.summary.drift}
    if not drifts:
        st.info("The model has no predictors, so nothing can drift.")
        return
    if scored.file.is_training:
        st.info("This is the training file. Upload a new one to see how far it has moved.")
    table, chart = st.columns(2, gap="medium")
    with table:
        rows = [
            ("" if np.isnan(drift.index) else f"{drift.index:.2f}", drift.verdict, f"{drift.missing:.1%}")
            for drift in drifts.values()
        ]
        show_printed(pd.DataFrame(rows, pd.Index(drifts, name="Predictor"), ["PSI", "Verdict", "Missing"]))
        st.caption(
            "The population stability index (PSI) is 0 when a column is spread as it was in training. "
            f"From {SHIFTED} it has shifted, and from {FAR} moved far, unless so few rows could do that by chance."
        )
    with chart:
        show(
            drift_chart(drifts[st.selectbox("Predictor", drifts, label_visibility="collapsed", **kept("drift-of"))]),
            "drift",
        )
    for drift in drifts.values():
        if drift.means:
            st.caption(literal(f"'{drift.column}' has moved further than its bands show: {drift.largest_change}."))


def realised_panel(scored: Scored) -> None:
    summary, model = scored.summary, scored.summary.model
    response = literal(model.response.column)
    if summary.unknown_labels:
        st.warning(literal(summary.unknown_labels), icon=":material/warning:")
    if not summary.labelled:
        st.info(f"Score a file that has a filled **{response}** column to see how the predictions did.")
        return
    if scored.file.is_training:
        st.info("The model was trained on these rows, so it will do worse on new ones.")
    st.markdown(f"On the {counted(summary.labelled, 'scored row')} with a known **{response}**:")
    with st.container(horizontal=True, gap="medium"):
        for name, text in metric_texts(summary.metrics).items():
            st.metric(name, text, width="content")
    if isinstance(summary.realised, Classes):
        classes = model.response.classes
        counts = pd.DataFrame(summary.realised.confusion.round().astype(int), classes, classes)
        if model.response.is_binary:  # The event comes first, as in the threshold control.
            counts = counts.iloc[::-1, ::-1]
        with st.container(width=560 if len(classes) < 4 else "stretch"):
            show(confusion_chart(counts), "confusion")
        if model.response.is_binary:
            point = summary.realised.point
            ranges = {"precision": point.precision_interval(), "recall": point.recall_interval()}
            spans = " and ".join(f"{name} {low:.0%} to {high:.0%}" for name, (low, high) in ranges.items())
            guarantee = model.decision.guarantee if model.decision else ""
            st.caption(f"With this many rows, the 95% intervals are {spans}. {literal(guarantee)}")
    elif not model.spec.trials:
        sample = scored.preview.sample
        actual = numbers_of(optional_column(sample.cells, model.response.column, model.preparation))
        show(actual_chart(model, sample.added["prediction"].to_numpy(), actual), "actual-against-predicted")
