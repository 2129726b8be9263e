"""The model that the visitor worked on last, which the Score page takes up."""

from dataclasses import dataclass

import streamlit as st

from linearlab.fitting import Fit
from linearlab.model import Model


@dataclass(frozen=True)
class Latest:
    """It holds no rows, so a table that the visitor has left can be freed."""

    model: Model
    table_name: str
    table_digest: str

    @classmethod
    def of(cls, fit: Fit) -> "Latest":
        return cls(fit.model, fit.table.name, fit.table.digest)


def keep_for_scoring(fit: Fit) -> None:
    st.session_state["latest"] = Latest.of(fit)


def latest() -> Latest | None:
    return st.session_state.get("latest")
