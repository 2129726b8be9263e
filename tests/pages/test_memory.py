import gc
import weakref
from pathlib import Path

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import linearlab as ll

PAGES = Path(__file__).parents[2] / "pages"
ROUND = ["imbalance", "lda", "logistic", "glm", "score", "regression"] + ["data"] * 14


def upload_and_visit():
    import runpy

    import streamlit as st

    from pages.ui.session import set_table

    set_table(st.session_state.pop("upload"))
    runpy.run_path(st.session_state["visiting"])


def test_twenty_uploads_leave_at_most_the_last_two_in_memory():
    app, tables = AppTest.from_function(upload_and_visit, default_timeout=60), []
    for number, page in enumerate(ROUND):
        x = np.random.default_rng(number).normal(size=100)
        content = pd.DataFrame({"x": x, "amount": np.exp(x[::-1]), "event": np.roll(x, 7) > x / 2}).to_csv(index=False)
        app.session_state["upload"] = ll.read_table(content.encode(), name=f"upload-{number}.csv")
        app.session_state["visiting"] = str(PAGES / f"{page}.py")
        tables.append(weakref.ref(app.session_state["upload"].frame))
        assert not app.run().exception
    gc.collect()
    assert [table() is not None for table in tables[:-2]] == [False] * 18
    assert tables[-1]() is not None
