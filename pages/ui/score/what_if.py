"""The what-if form: one row, typed by hand, and why it gets its prediction."""

from datetime import date, timedelta
from typing import Any

import pandas as pd
import streamlit as st

from linearlab.design.encoding import MISSING_LEVEL
from linearlab.figures.scoring import contributions_chart
from linearlab.presentation.wording import number
from linearlab.reading.preparation import SourceColumn
from linearlab.saved import Model
from pages.ui.charts import show
from pages.ui.printed import show_printed
from pages.ui.project.session import kept
from pages.ui.text import literal

_UNSCROLLED_FIELDS = 14


def what_if_panel(model: Model, key: str) -> None:
    form, answer = st.columns(2, gap="large")
    values = {}
    with form:
        st.caption("It starts as a typical training row. Change any value.")
        with st.container(height=560 if len(model.columns) > _UNSCROLLED_FIELDS else "content"):
            for position, column in enumerate(model.columns):
                if position % 2 == 0:
                    pair = st.columns(2)
                with pair[position % 2]:
                    values[column] = _field(model, column, key)
    row = pd.DataFrame([values])
    result = model.predict(row, intervals=True).iloc[0]
    with answer:
        if result["note"]:
            st.warning(literal(result["note"]), icon=":material/warning:")
        if pd.notna(result["prediction"]):
            _show_prediction(model, result)
            if model.equation.encoding.predictors:
                show(contributions_chart(model, model.contributions(row).iloc[0]), "contributions")


def _field(model: Model, column: str, key: str) -> object:
    encoding, label = model.equation.encoding, literal(model.preparation.display_name(column))

    def view(kind: str) -> dict[str, Any]:
        return kept(f"what-if-{kind}-{column}", key)

    if source := model.preparation.sources.get(column):
        return _source_field(source, label, model.preparation.labels.get(column, {}), view("source"))
    if column in encoding.factors:
        levels, shares = encoding.factors[column].levels, model.training.levels[column]
        level = st.selectbox(label, levels, shares.index(max(shares)), **view("level"))
        return None if level == MISSING_LEVEL else level
    if column not in model.training.numbers:
        return st.number_input(label, value=float(column == model.spec.exposure), **view("number"))
    summary = model.training.numbers[column]
    if column in encoding.dates:
        day = date(1970, 1, 1) + timedelta(days=summary.median)
        return pd.Timestamp(st.date_input(label, day, date.min, date.max, **view("date")))
    if summary.is_binary:
        return st.selectbox(label, [0, 1], int(summary.median > 0), **view("flag"))
    step = float(f"{summary.sd / 2:.1g}") or 1.0
    if all(edge % 1 == 0 for edge in summary.edges):
        step = max(step, 1.0)
    return st.number_input(label, value=summary.median, step=step, format="%0.10g", **view("number"))


def _source_field(source: SourceColumn, label: str, labels: dict[str, str], view: dict[str, Any]) -> object:
    """A column of the raw file, which the model's steps work on."""
    if source.levels and (labels or source.kind == "label"):
        names = {
            value: f"{labels[value]} ({value})" if labels.get(value, value) != value else value
            for value in source.levels
        }
        return st.selectbox(
            label, names, source.levels.index(source.typical or source.levels[0]), names.__getitem__, **view
        )
    if source.kind == "date":
        return pd.Timestamp(st.date_input(label, source.typical or "today", date.min, date.max, **view))
    if source.kind == "label":
        return st.text_input(label, **view)
    return st.number_input(label, value=float(source.typical or 0), step=1.0, format="%0.10g", **view)


def _show_prediction(model: Model, result: pd.Series) -> None:
    response, level = model.response, f"{model.spec.confidence * 100:g}%"
    if len(response.classes) > 2:
        st.metric(literal(f"Predicted {response.column}"), literal(result["prediction"]))
        chances = pd.Series([result[f"probability[{label}]"] for label in response.classes], response.classes)
        show_printed(chances.nlargest(5).map(_percent).rename_axis("Class").to_frame("Probability"))
        return
    is_probability = "probability" in result
    form = _percent if is_probability else lambda value: number(value, 4)
    subject = f"{response.column} = {response.event}" if response.is_binary else response.column
    label = f"Probability of {subject}" if is_probability else f"Predicted {subject}"
    st.metric(literal(label), form(result.get("probability", result["prediction"])))
    lines = [
        f"{level} {name}: {form(result[f'{side}_low'])} to {form(result[f'{side}_high'])}."
        for side, name in (("conf", "confidence interval"), ("pred", "prediction interval, for one new row"))
        if pd.notna(result.get(f"{side}_low"))
    ]
    if model.decision:
        verdict = "**Flagged**: at or above" if result["flag"] else "**Not flagged**: below"
        lines.insert(0, f"{verdict} the threshold of {_percent(model.decision.threshold)}.")
    st.caption("  \n".join(lines))


def _percent(share: float) -> str:
    return f"{number(100 * share) if share >= 1e-6 else 'under 0.0001'}%"
