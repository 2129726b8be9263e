"""The live control for a saved model, from the curve in its file and with no data."""

import streamlit as st

from linearlab.findings import InputError
from linearlab.model import load_model
from pages.ui.latest import LOADED, Kept, keep, kept_models
from pages.ui.text import literal
from pages.ui.threshold_control import saved_control


def saved_model_panel() -> None:
    if file := st.sidebar.file_uploader("Saved model", type="json"):
        keep(LOADED, Kept(load_model(file.getvalue()), f"loaded from {file.name}"))
    if (kept := kept_models().get(LOADED)) is None:
        st.info("Choose a saved model in the sidebar. It carries its held-out curve, so it needs no data.")
        return
    model = kept.model
    if not (model.decision and model.decision.curve):
        raise InputError(f"The model {kept.origin} has no threshold curve. Save it from this page to give it one.")
    curve = model.decision.curve
    st.markdown(
        f"**{curve.tp[0]:,} of {curve.tp[0] + curve.fp[0]:,} held-out rows had {literal(model.response.column)} = "
        f"{literal(model.response.event)}.** This is the model {literal(kept.origin)}; the slider stops where its "
        "counts were saved."
    )
    moved = model.model_copy(update={"decision": saved_control(model, "saved-threshold")})
    st.download_button("Save with this threshold", moved.to_json, "model.json", icon=":material/download:")
