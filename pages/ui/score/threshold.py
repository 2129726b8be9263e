"""The Threshold tab of Score: the workbench on a labelled file, or else the counts from when the model was made."""

import hashlib
from dataclasses import replace
from functools import partial

import streamlit as st

from linearlab.findings import counted
from linearlab.model.decision import Decision
from linearlab.model.new_data import NewData
from linearlab.scoring.evaluation import study_on
from linearlab.thresholds.study import Study
from linearlab.validation.labelled import require_both_classes
from pages.ui.project.record import Segmenting
from pages.ui.project.session import edit, project, remember
from pages.ui.score.inputs import NewFile
from pages.ui.score.models import Chosen
from pages.ui.tabs import show_tabs
from pages.ui.text import literal, show_findings
from pages.ui.workbench.judged import Judged, offer_downloads, show_control
from pages.ui.workbench.panels import calibration_panel
from pages.ui.workbench.segments_panel import segments_panel


def threshold_panel(chosen: Chosen, labelled: NewFile | None) -> None:
    if labelled:
        _on_file(_judged(chosen, labelled), labelled.name)
    elif chosen.model.decision and chosen.model.decision.curve:
        st.markdown("**These counts are not of the file above,** but of the rows held out when the model was fitted.")
        if chosen.bench:
            show_control(chosen.bench.judged)
        elif chosen.steered:
            chosen.steered.show_control()
    else:
        response = literal(chosen.model.response.column)
        st.info(f"To try other thresholds, upload new rows that have **{response}** filled in, or go to Imbalance.")


def _judged(chosen: Chosen, file: NewFile) -> Judged:
    def study() -> Study:
        found = study_on(
            chosen.model, NewData.of(file.content, chosen.model.preparation, name=file.name, **file.options)
        )
        require_both_classes(found.held)
        return found

    steering, decision = chosen.steering, chosen.model.decision or Decision()
    # A new threshold leaves the scores as they are.
    fitted = hashlib.sha256(chosen.model.model_dump_json(exclude={"decision"}).encode()).hexdigest()
    uses = decision.shift, decision.slope, steering.policy.group, steering.policy.amount
    key = (file.digest, "labelled", file.name, repr(file.options), fitted, *uses)
    return Judged(
        remember(key, study, "Scoring…"), key, replace(steering, policy=steering.policy.changed(prevalence=None))
    )


def _on_file(judged: Judged, name: str) -> None:
    curve, response = judged.study.curve, judged.study.held.response
    st.markdown(
        f"**{curve.positives:,} of {counted(curve.rows.total, 'row')} in {literal(name)} have "
        f"{literal(response.column)} = {literal(response.event)}.** Moving the threshold changes the scored rows too."
    )
    show_findings(judged.study.held.findings)
    segments = partial(segments_panel, chosen=project().scoring.segmenting, store=_store_segmenting)
    show_tabs({"All rows": _all_rows, "Segments": segments, "Calibration": calibration_panel}, judged, "tabs-labelled")


def _all_rows(judged: Judged) -> None:
    show_control(judged)
    offer_downloads(judged)


def _store_segmenting(segmenting: Segmenting) -> None:
    edit("Segments on Score", lambda now: now.with_scoring(segmenting=segmenting))
