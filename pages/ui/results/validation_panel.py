"""The Validation tab: how the model would do on new rows like these."""

import pandas as pd
import streamlit as st

from linearlab.export import study_tables
from linearlab.export.contents import Contents
from linearlab.export.report_table import ReportTable
from linearlab.figures.publishing import optimism_chart
from linearlab.fitting import Fit
from linearlab.fitting.optimism import RESAMPLES
from linearlab.presentation.wording import thousandths
from pages.ui.charts import show
from pages.ui.project.session import about, has_about
from pages.ui.results.paper import choose, publishing, show_report_table

# Rows times coefficients that are refitted in a few seconds.
_QUICK_CELLS = 200_000
_HEADLINES = {"roc_auc": "C statistic", "accuracy": "accuracy", "r_squared": "R²"}
_OVERFITTED = 0.9


def validation_panel(page: str, fit: Fit) -> None:
    is_slow = (
        fit.problem.source.size * len(fit.estimate.beta) > _QUICK_CELLS or fit.spec.method or fit.estimate.is_firth
    )
    if is_slow and not has_about(fit, "validation"):
        offer = st.empty()
        with offer.container():
            st.markdown(f"Validation refits this model {RESAMPLES} times, which may take a while.")
            if not st.button("Validate the model", type="primary"):
                return
        offer.empty()
    table = about(fit, "validation", lambda: _validated(fit), "Validating…")
    assert table.estimates is not None
    st.markdown(_verdict(table.estimates))
    left, right = st.columns([2, 3])
    with left:
        show(optimism_chart(table.numbers), "optimism")
    with right:
        show_report_table(table, with_title=False)
    if not (included := publishing(page).included).get("validation"):
        arguments = (page, "Add validation to the report", "included", included | {"validation": True})
        st.button("Add it to the report", on_click=choose, args=arguments, icon=":material/add:")
    else:
        st.caption("This table is in the report.")


def _validated(fit: Fit) -> ReportTable:
    bar = st.progress(0.0)
    try:
        return study_tables.validation(fit, Contents(), lambda done: round(done * RESAMPLES) % 10 or bar.progress(done))
    finally:
        bar.empty()


def _verdict(table: pd.DataFrame) -> str:
    apparent, corrected = (thousandths(table[column].iloc[0]) for column in ("apparent", "corrected"))
    text = f"**On new rows like these, expect the {_HEADLINES[table.index[0]]} to be about {corrected}**, against "
    text += f"{apparent} on the rows that were fitted."
    if table.index[0] == "r_squared" and table["corrected"].iloc[0] <= 0:
        return f"**On new rows like these, expect it to do no better than the average.** Its R² here is {apparent}."
    if (slope := table["corrected"].get("calibration_slope", 1)) < _OVERFITTED:
        text += f" The calibration slope of {thousandths(slope)} says that its predictions are too extreme."
        text += " Fewer terms, or ridge, would help."
    return text
