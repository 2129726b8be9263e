"""Figures on the page."""

from collections.abc import Mapping

import plotly.graph_objects as go
import streamlit as st


def show(figure: go.Figure, key: str) -> None:
    """Draw a figure. The key is unique on the page, and names the file that the download button saves."""
    config = {
        "displaylogo": False,
        "showSendToCloud": False,
        "modeBarButtonsToRemove": ["select2d", "lasso2d", "autoScale2d"],
        "toImageButtonOptions": {"format": "svg", "filename": key},
    }
    axes = (figure.layout.yaxis.title.text, figure.layout.xaxis.title.text)
    st.plotly_chart(figure, key=key, config=config, alt=" against ".join(filter(None, axes)) or key)


def show_row(figures: Mapping[str, go.Figure | None]) -> None:
    """Draw the figures that there are side by side, each under its key."""
    if present := {key: figure for key, figure in figures.items() if figure}:
        for column, (key, figure) in zip(st.columns(len(present)), present.items(), strict=True):
            with column:
                show(figure, key)
