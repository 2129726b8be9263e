"""Score new rows with a fitted or a saved model."""

from functools import partial

import streamlit as st

from linearlab.model.description import rounded_table, term_table
from linearlab.model.sentences import sentences
from pages.ui.printed import show_printed
from pages.ui.score_inputs import choose_file, choose_model, show_upload_error, take_uploads
from pages.ui.score_panels import Scored, drift_panel, realised_panel, rows_panel, show_answer
from pages.ui.session import remember
from pages.ui.text import explained_errors, literal, show_findings
from pages.ui.threshold_control import saved_control
from pages.ui.what_if import what_if_panel

FILE_PANELS = {"Scored rows": rows_panel, "Drift": drift_panel, "Against the outcome": realised_panel}

heading, uploader = st.columns([3, 2], vertical_alignment="bottom")
with heading:
    st.title("Score", anchor=False)
    st.caption("Every row of a file gets a prediction, and keeps its place and its other columns.")
with uploader:
    take_uploads()
show_upload_error()
left, right = st.columns([3, 2], border=True)
with left:
    kept, moved = choose_model(), st.container()
with right:
    file = choose_file(kept)

model, answer = kept.model, st.container()
has_curve = bool(model.decision and model.decision.curve)
names = [*(FILE_PANELS if file else []), *["Threshold"] * has_curve, "What if", "Model"]
tabs = dict(zip(names, st.tabs(names, key=f"tabs-score-{len(names)}", on_change="rerun"), strict=True))

# The threshold comes first, since everything else is scored at it.
if has_curve and tabs["Threshold"].open:
    with tabs["Threshold"]:
        st.session_state["moved"] = {kept.digest: saved_control(model, f"score-{kept.digest}")}
if (decision := st.session_state.get("moved", {}).get(kept.digest)) and decision != model.decision:
    model = model.model_copy(update={"decision": decision})
    with moved, st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"You moved the threshold to **{decision.threshold:.6g}**.", width="content")
        st.download_button("Save it with the model", model.to_json, "model.json", on_click="ignore", type="tertiary")

if tabs["What if"].open:
    with tabs["What if"], explained_errors():
        what_if_panel(model, kept.digest)
if tabs["Model"].open:
    with tabs["Model"]:
        st.code(model.spec.formula, language=None, wrap_lines=True)
        promises = [model.decision.reason, model.decision.guarantee] if model.decision else []
        st.markdown("".join(f"- {literal(line)}\n" for line in [*sentences(model), *promises] if line))
        show_findings(finding for finding in model.findings if finding.code != "event")
        show_printed(rounded_table(term_table(model), model))

if file:
    with answer, explained_errors():
        key = (file.digest, "scored", repr(file.options), kept.digest, model.decision and model.decision.threshold)
        scored = remember(key, partial(Scored.of, model, file, file.digest == kept.table_digest), "Scoring…")
        show_answer(scored)
        for name, panel in FILE_PANELS.items():
            if tabs[name].open:
                with tabs[name]:
                    panel(scored)
