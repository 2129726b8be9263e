"""What the ideas share: the choice between them, the small model that they draw on, and their layout."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from linearlab.findings import quoted
from linearlab.fitting import Fit
from linearlab.teaching.small_fit import SmallFit
from pages.ui.charts import show
from pages.ui.project.session import about, kept
from pages.ui.text import explained_errors, literal


@dataclass(frozen=True)
class Lesson:
    """What an idea works on. `options` make the Spec of the plain model that it draws."""

    fit: Fit
    page: str
    options: Mapping[str, Any]

    @property
    def small(self) -> SmallFit:
        return about(self.fit, ("small_fit", self.page), lambda: SmallFit.of(self.fit.problem, **self.options))

    def unseparated(self) -> SmallFit:
        """The small model for a descent. Says which terms had to go."""
        if dropped := [term for term in self.small.terms if term not in self.small.unseparated.terms]:
            st.caption(
                f"Left out here: {literal(quoted(dropped))}. With that, some rows are predicted perfectly, so the loss "
                "keeps falling as the coefficients grow and a descent never ends."
            )
        return self.small.unseparated

    def kept(self, name: str) -> dict[str, Any]:
        """The arguments that let a widget keep its value while it is out of sight."""
        return kept(f"idea-{self.page}-{name}")

    def credit(self) -> None:
        size, whole = self.small.rows.size, self.fit.problem.rows.size
        rows = f"a sample of {size:,} of the {whole:,} rows" if size < whole else f"all {size:,} rows"
        st.caption(f"Drawn from a plain fit of {literal(self.small.response)} on your predictors, with {rows}.")


def gallery(lesson: Lesson, ideas: Mapping[str, Callable[[Lesson], None]]) -> None:
    first = next(iter(ideas))
    key = f"idea-{lesson.page}"
    chosen = st.pills("Idea", ideas, default=first, required=True, label_visibility="collapsed", **kept(key))
    with explained_errors():
        ideas[chosen or first](lesson)


def explain(words: str, formula: str) -> None:
    st.markdown(words)
    st.latex(formula)


def side_by_side(charts: Mapping[str, go.Figure]) -> None:
    for column, (key, chart) in zip(st.columns(len(charts), gap="medium"), charts.items(), strict=True):
        with column:
            show(chart, key)


def show_metrics(values: Mapping[str, str]) -> None:
    with st.container(horizontal=True):
        for label, value in values.items():
            st.metric(label, value)
