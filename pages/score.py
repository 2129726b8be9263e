"""Score new rows with a fitted or a saved model."""

from functools import partial

import streamlit as st

from linearlab.presentation.narrative import sentences
from linearlab.presentation.tables import rounded_table, term_table
from pages.ui.browser import download_button
from pages.ui.frame import start
from pages.ui.printed import show_printed
from pages.ui.project.session import kept, remember
from pages.ui.score.inputs import choose_file, choose_model, take_uploads
from pages.ui.score.panels import Scored, drift_panel, realised_panel, rows_panel, show_answer
from pages.ui.score.threshold import threshold_panel
from pages.ui.score.what_if import what_if_panel
from pages.ui.text import explained_errors, literal, show_findings, show_settings
from pages.ui.workbench.steered import as_saved

FILE_PANELS = {"Scored rows": rows_panel, "Drift": drift_panel, "Against the outcome": realised_panel}

start("score", "Score", take_uploads)
left, right = st.columns([3, 2], border=True)
with left:
    chosen, moved = choose_model(), st.container()
with right:
    file = choose_file(chosen)
if chosen is None:
    st.stop()

model, steered, answer = chosen.model, chosen.steered, st.container()
has_threshold = model.response.is_binary and bool(file or (model.decision and model.decision.curve))
names = [*(FILE_PANELS if file else []), *["Threshold"] * has_threshold, "What if", "Model"]
tabs = dict(zip(names, st.tabs(names, **kept(f"tabs-score-{len(names)}")), strict=True))

if steered and model.decision and model is not steered.saved:
    with moved, st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"You moved the threshold to **{model.decision.threshold:.6g}**.", width="content")
        download_button("Save it with the model", model.to_json, "model.json", type="tertiary")
        st.button("Put it back", on_click=steered.store, args=("Put the threshold back", as_saved), type="tertiary")

if tabs["What if"].open:
    with tabs["What if"], explained_errors():
        what_if_panel(model, chosen.digest)
if tabs["Model"].open:
    with tabs["Model"]:
        st.code(model.spec.formula, language=None, wrap_lines=True)
        promises = [model.decision.reason, model.decision.guarantee] if model.decision else []
        st.markdown("".join(f"- {literal(line)}\n" for line in [*sentences(model), *promises] if line))
        show_settings(model.spec)
        show_findings(finding for finding in model.findings if finding.code != "event")
        show_printed(rounded_table(term_table(model), model))

labelled = None
if file:
    with answer, explained_errors():
        key = (file.digest, "scored", file.name, repr(file.options), file.is_training, chosen.digest)
        scored = remember(key, partial(Scored.of, model, file), "Scoring…")
        labelled = file if scored.summary.labelled and not file.is_training else None
        show_answer(scored)
        for name, panel in FILE_PANELS.items():
            if tabs[name].open:
                with tabs[name]:
                    panel(scored)
if has_threshold and tabs["Threshold"].open:
    with tabs["Threshold"], explained_errors():
        threshold_panel(chosen, labelled)
