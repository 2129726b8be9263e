"""The dashboard's navigation. Start it with `linearlab` or `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from pages.ui import server

LOGO = Path(__file__).parent / "pages" / "ui" / "logo.svg"
PAGES = {
    "data": ("Data", "table"),
    "regression": ("Regression", "trending_up"),
    "logistic": ("Logistic", "percent"),
    "glm": ("GLM", "functions"),
    "lda": ("LDA", "scatter_plot"),
    "imbalance": ("Imbalance", "balance"),
    "score": ("Score", "checklist"),
}


def main() -> None:
    # This comes first: with no icon set yet, the browser would fetch the page's Material icon from Google.
    st.set_page_config(page_icon=LOGO, layout="wide")
    st.logo(LOGO)
    pages = [
        st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:", default=name == "data")
        for name, (title, icon) in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Linear Lab")
    page.run()


app = st.App(
    main, routes=server.ROUTES, middleware=server.MIDDLEWARE, lifespan=server.lifespan, on_script_error=server.apologise
)
