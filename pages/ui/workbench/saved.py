"""A saved model that the visitor has loaded, and its live control, from the curve in its file and with no data."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from linearlab.findings import InputError
from linearlab.saved import load_model
from pages.ui.browser import download_button
from pages.ui.project.record import File, Marks
from pages.ui.project.session import act, edit, project, remember, workspace
from pages.ui.project.workspace import Workspace
from pages.ui.text import literal
from pages.ui.uploads import uploader
from pages.ui.workbench.steered import Steered


@dataclass(frozen=True, eq=False)
class Loaded:
    file: File
    steered: Steered


def loaded_model() -> Loaded | None:
    scoring = project().scoring
    if (file := scoring.model) is None:
        return None
    saved = remember((file.digest, "model"), lambda: load_model(workspace().content(file)))
    return Loaded(file, Steered(saved, scoring.marks, _store_marks))


def load(found: Workspace, name: str, content: bytes) -> None:
    """Only the Score page's model changes: the forms stay as they are."""
    try:
        load_model(content)
    except InputError as error:
        found.errors = (*found.errors, f"{name}: {error}")
        return
    file, scoring = found.add_file(name, content), found.project.scoring
    marks = scoring.marks if scoring.model and scoring.model.digest == file.digest else Marks()
    notices = ["The thresholds that you set on the earlier model do not carry over."] * (marks != scoring.marks)
    found.commit(f"Load {name}", found.project.with_scoring(choice="loaded", model=file, marks=marks), notices)


def _store_marks(step: str, change: Callable[[Marks], Marks]) -> None:
    edit(f"{step} of the saved model", lambda now: now.with_scoring(marks=change(now.scoring.marks)))


def saved_model_panel() -> None:
    with st.sidebar:
        uploader("Saved model", "saved", lambda name, content: act(load, name, content), type="json")
    if (loaded := loaded_model()) is None:
        st.info("Choose a saved model in the sidebar. It carries its held-out curve, so it needs no data.")
        return
    model, name = loaded.steered.model, loaded.file.name
    if not (model.decision and (curve := model.decision.curve)):
        raise InputError(f"The model in {name} has no threshold curve. Save it from this page to give it one.")
    st.markdown(
        f"**{curve.tp[0]:,} of {curve.tp[0] + curve.fp[0]:,} held-out rows had {literal(model.response.column)} = "
        f"{literal(model.response.event)}.** This is the model loaded from {literal(name)}; the slider stops where its "
        "counts were saved."
    )
    loaded.steered.show_control()
    download_button("Save with this threshold", model.to_json, "model.json")
