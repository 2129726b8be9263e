"""The Score page's two inputs: a model and a file. Either can be uploaded, and both have a default."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import streamlit as st

from linearlab.findings import InputError, quoted
from linearlab.preparation import Preparation, conform
from linearlab.presentation import wording
from pages.ui.data.loading import reading_options
from pages.ui.examples import PENGUINS
from pages.ui.project import archive, opening
from pages.ui.project.record import PAGE_NAMES
from pages.ui.project.session import act, current_table, edit, preparation_of, project, workspace
from pages.ui.project.workspace import Workspace
from pages.ui.score.models import Chosen, chosen_model, offered_models
from pages.ui.score.refit import offer_refit
from pages.ui.text import explained_errors, literal, shortened
from pages.ui.uploads import uploader
from pages.ui.workbench.saved import load


@dataclass(frozen=True, eq=False)
class NewFile:
    name: str
    content: bytes
    digest: str
    options: dict[str, Any] = field(default_factory=dict)
    is_training: bool = False


def take_uploads() -> None:
    label = "Upload a file to score, a saved model (.json), or both"
    uploader(label, "score", partial(act, _take), accept_multiple_files=True)


def _take(found: Workspace, name: str, content: bytes) -> None:
    if archive.is_project(name, content):
        opening.request_upload(found, name, content)
    elif name.lower().endswith(".json") or b'"linearlab_format"' in content[:100]:
        load(found, name, content)
    else:
        scoring = found.project.scoring
        notices = [f"{name} is read with no options, unlike the file before it."] * bool(scoring.reading.options)
        file = found.add_file(name, content)
        found.commit(f"Score {name}", found.project.with_scoring(file=file, reading=Preparation()), notices)


def choose_model() -> Chosen | None:
    """None if the chosen page's model cannot be fitted just now."""
    chosen, offered = None, offered_models()
    place, others = next(iter(offered), None), offered[1:]
    with explained_errors():
        chosen = chosen_model(place)
        model = chosen.model
        threshold = f", threshold {model.decision.threshold:.6g}" if model.decision else ""
        details = " · ".join([chosen.origin, *wording.settings(model.spec, with_errors=False)])
        _card("function", f"{wording.model_title(model)} of {model.response.name}{threshold}", details)
    with st.container(horizontal=True, vertical_alignment="center"):
        if others:
            with st.popover("Use another model", type="tertiary", key=f"models-{place}"):
                for other in others:
                    st.button(literal(_described(other)), f"use-{other}", on_click=_use, args=(other,), type="tertiary")
        if chosen and chosen.loaded:
            offer_refit(chosen.loaded)
    return chosen


def _described(place: str) -> str:
    now = project()
    if place == "loaded" and now.scoring.model:
        return f"Loaded from {now.scoring.model.name}"
    draft = now.work(place).drafts.get(place)
    return PAGE_NAMES[place] + (f": {shortened(draft.formula, 70)}" if draft else "")


def _use(place: str) -> None:
    edit("Model to score with", lambda now: now.with_scoring(choice=place))


def _card(icon: str, title: str, detail: str) -> None:
    st.markdown(f":material/{icon}: **{literal(title)}**  \n:small[:gray[{literal(detail)}]]")


def choose_file(chosen: Chosen | None) -> NewFile | None:
    """The upload or, until there is one, the visitor's table if it has the model's columns."""
    scoring = project().scoring
    if uploaded := scoring.file:
        _card("table", uploaded.name, "Its columns are matched by name.")
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.popover("Read it another way", type="tertiary"):
                reading_options(scoring.reading.options, "score", _read_again)
            st.button("Remove", on_click=_remove, type="tertiary")
        is_training = bool(chosen and chosen.page and project().work(chosen.page).file.digest == uploaded.digest)
        return NewFile(
            uploaded.name, workspace().content(uploaded), uploaded.digest, scoring.reading.options, is_training
        )
    if file := chosen and _default_file(chosen):
        _card(
            "table",
            file.name,
            f"{'The training file' if file.is_training else 'This'} stands in until you upload a file.",
        )
        return file
    columns = f" with the columns {quoted(chosen.model.columns, 12)}, in any order" if chosen else ""
    _card("table", "No file yet", f"Upload one{columns}.")
    return None


def _read_again(options: dict[str, Any]) -> None:
    edit("Reading options on Score", lambda now: now.with_scoring(reading=Preparation.of(**options)))


def _remove() -> None:
    edit("Remove the file to score", lambda now: now.with_scoring(file=None, reading=Preparation()))


def _default_file(chosen: Chosen) -> NewFile | None:
    if not (chosen.page or chosen.loaded):
        return _later_penguins()
    if chosen.page or project().own:
        page = chosen.page or "data"
        file, table = project().work(page).file, current_table(page)
        with suppress(InputError):
            conform(preparation_of(page).whole.frame.head(1), chosen.model.columns, Preparation())
            return NewFile(
                file.name,
                workspace().content(file),
                file.digest,
                table.preparation.without_steps.options,
                bool(chosen.page),
            )
    return None


@cache
def _later_penguins() -> NewFile:
    header, *lines = PENGUINS.path.read_bytes().splitlines()
    later = b"\n".join([header, *(line for line in lines if line.endswith(b"2009"))])
    return NewFile("penguins-2009.csv", later, "example")
