"""Figures on the page."""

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
