"""The models that the visitor has worked on, which the Score page takes up. The latest comes last."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import streamlit as st

from linearlab.fitting import Fit
from linearlab.model import Model
from pages.ui.draft import page_of

LOADED = "loaded"


@dataclass(frozen=True, eq=False)
class Kept:
    """It holds no rows, so a table that the visitor has left can be freed."""

    model: Model
    origin: str
    table_digest: str = ""

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model.to_json().encode()).hexdigest()


def kept_models() -> dict[str, Kept]:
    """One for each page, and the one that was loaded from a file."""
    return st.session_state.setdefault("kept_models", {})


def keep(place: str, kept: Kept) -> None:
    kept_models().pop(place, None)
    kept_models()[place] = kept


def keep_for_scoring(fit: Fit) -> None:
    place = "imbalance" if fit.decision else page_of(fit.spec)
    keep(place, Kept(fit.model, f"fitted to {fit.table.name}", fit.table.digest))
