"""The Score page's two inputs: a model and a file. Either can be uploaded, and both have a default."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import streamlit as st

from linearlab.findings import InputError, quoted
from linearlab.fitting import fit_spec
from linearlab.model import load_model, wording
from linearlab.tables import conform, reread
from pages.ui.draft import page_of, restore_form
from pages.ui.examples import EXAMPLES, PENGUINS
from pages.ui.latest import LOADED, Kept, keep, kept_models
from pages.ui.loading import Reading, reading_options
from pages.ui.session import current_table, own_table
from pages.ui.text import literal
from pages.ui.uploads import taken
from pages.ui.workbench.settings import restore_policy


@dataclass(frozen=True)
class NewFile(Reading):
    digest: str = ""

    def request(self, **changes: Any) -> None:
        st.session_state["file_to_score"] = replace(self, options=self.options | changes)


def take_uploads() -> None:
    # A new key each time empties the widget; what it took lives on in the session, across pages.
    key = f"score-upload-{st.session_state.get('score_uploads', 0)}"
    st.file_uploader(
        "Upload a file to score, a saved model (.json), or both",
        accept_multiple_files=True,
        key=key,
        on_change=_take,
        args=(key,),
    )


def show_upload_error() -> None:
    if message := st.session_state.pop("model_error", None):
        st.error(message, icon=":material/error:")


def _take(key: str) -> None:
    st.session_state["score_uploads"] = st.session_state.get("score_uploads", 0) + 1
    for file in st.session_state[key]:
        content = taken(file)
        if file.name.lower().endswith(".json") or b'"linearlab_format"' in content[:100]:
            try:
                keep(LOADED, Kept(load_model(content), f"loaded from {file.name}"))
            except InputError as error:
                st.session_state["model_error"] = f"**{literal(file.name)}**: {literal(error)}"
        else:
            NewFile(content, file.name, digest=hashlib.sha256(content).hexdigest()).request()


@cache
def _example() -> tuple[Kept, NewFile]:
    """A model of two seasons of penguins, and the third season as a new file."""
    earlier = reread(PENGUINS.table, filters={"year": {"high": 2008}})
    header, *lines = PENGUINS.path.read_bytes().splitlines()
    later = b"\n".join([header, *(line for line in lines if line.endswith(b"2009"))])
    model = fit_spec(earlier, PENGUINS.specs["regression"]).model
    origin = "an example, fitted to the penguins of 2007 and 2008. The next model that you fit takes its place"
    return Kept(model, origin), NewFile(later, "penguins-2009.csv", digest="example")


def choose_model() -> Kept:
    models = kept_models()
    place = next(reversed(models), None)
    kept = models[place] if place else _example()[0]
    _card("function", _title(kept), f"{kept.origin[0].upper()}{kept.origin[1:]}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(models) > 1:
            with st.popover("Use another model", type="tertiary"):
                for other, model in list(models.items())[-2::-1]:
                    label = literal(f"{_title(model)}, {model.origin}")
                    st.button(label, f"use-{other}", on_click=keep, args=(other, model), type="tertiary")
        if place == LOADED:
            _restore_form(kept)
    return kept


def _card(icon: str, title: str, detail: str) -> None:
    st.markdown(f":material/{icon}: **{literal(title)}**  \n:small[:gray[{literal(detail)}]]")


def _title(kept: Kept) -> str:
    model = kept.model
    threshold = f", threshold {model.decision.threshold:.6g}" if model.decision else ""
    return f"{wording.model_title(model)} of {model.response.name}{threshold}"


def _restore_form(kept: Kept) -> None:
    """Once for each table, so that the visitor's later edits to the form stay."""
    spec, decision = kept.model.spec, kept.model.decision
    page = "imbalance" if decision and spec.model in ("logistic", "lda") else page_of(spec)
    table = current_table(page)
    with suppress(InputError):
        if st.session_state.get("restored") != (kept.digest, table.digest):
            restore_form(table, page, spec)
            if page == "imbalance" and decision and decision.policy:
                restore_policy(table, spec, decision.policy)
            st.session_state["restored"] = (kept.digest, table.digest)
        label = f"Its form is restored: refit it on {literal(table.name)}"
        if st.button(label, icon=":material/arrow_forward:", type="tertiary"):
            st.switch_page(f"pages/{page}.py")


def choose_file(kept: Kept) -> NewFile | None:
    """The upload or, until there is one, the visitor's table if it has the model's columns."""
    uploaded: NewFile | None = st.session_state.get("file_to_score")
    file = uploaded or _default_file(kept)
    if not file:
        _card("table", "No file yet", f"Upload one with the columns {quoted(kept.model.columns, 12)}, in any order.")
        return None
    if not uploaded:
        what = "The training file" if file.digest == kept.table_digest else "This"
        _card("table", file.name, f"{what} stands in until you upload a file.")
        return file
    _card("table", file.name, "Its columns are matched by name.")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Read it another way", type="tertiary"):
            reading_options(uploaded, "score")
        st.button("Remove", on_click=st.session_state.pop, args=("file_to_score", None), type="tertiary")
    return file


def _default_file(kept: Kept) -> NewFile | None:
    if not kept_models():
        return _example()[1]
    examples = (e.table for e in EXAMPLES if kept.origin.endswith(e.file) and e.table.digest == kept.table_digest)
    for table in filter(None, [own_table(), *examples]):
        with suppress(InputError):
            conform(table.frame.head(1), kept.model.columns, kept.model.preparation)
            return (
                NewFile(table.source, table.name, table.preparation.options, digest=table.digest)
                if table.source
                else None
            )
    return None
