import gc
import weakref

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import linearlab as ll


def visit_after_upload():
    import streamlit as st

    from pages.ui.form import fitted, model_form
    from pages.ui.results import show_results
    from pages.ui.session import current_table, set_table

    set_table(st.session_state.pop("upload"))
    page, model = st.session_state["visiting"]
    table = current_table(page)
    show_results(fitted(table, model_form(table, page, [model])), page, {})


def test_a_new_upload_frees_the_tables_before_it():
    app, tables = AppTest.from_function(visit_after_upload, default_timeout=60), []
    for number in range(20):
        x = np.random.default_rng(number).normal(size=100)
        frame = pd.DataFrame({"x": x, "amount": np.exp(x[::-1]), "event": x[::-1] > x / 2})
        app.session_state["upload"] = ll.read_table(frame.to_csv(index=False).encode(), name="upload.csv")
        app.session_state["visiting"] = ("logistic", "logistic") if number == 0 else ("regression", "linear")
        tables.append(weakref.ref(app.session_state["upload"].frame))
        assert not app.run().exception
    gc.collect()
    assert [table() is not None for table in tables] == [False] * 19 + [True]
