"""How the descent solvers work."""

import streamlit as st

from linearlab.findings import counted
from linearlab.spec import Scaling
from linearlab.teaching.collinear import RATE, STEPS, Classic
from linearlab.teaching.race import Race
from pages.ui.charts import show
from pages.ui.examples import COLLINEAR
from pages.ui.project.session import about
from pages.ui.teaching.gallery import Lesson, explain, side_by_side
from pages.ui.text import literal, show_table

_SCALINGS: dict[str, Scaling | None] = {
    "None": "none",
    "Standardised": "standard",
    "Whitened": "whiten",
    "Automatic": None,
}
_SCALING_HELP = (
    "Standardising gives every column the same spread. Whitening also removes their correlations. "
    "Automatic, the default of `solver=`, standardises and then whitens whenever the valley is narrow."
)


def solver_race(lesson: Lesson) -> None:
    explain(
        "Each solver walks downhill on the same loss, and they differ only in the direction and length of a step. "
        "Gradient steps are cheap but zigzag down a narrow valley; conjugate gradient and BFGS learn its shape as "
        "they go, and Newton measures it outright. Scaling the columns makes the valley rounder.",
        r"\beta_{k+1} = \beta_k - \eta\,\nabla L(\beta_k) \qquad\qquad"
        r"\text{Newton: } \beta_{k+1} = \beta_k - H^{-1}\nabla L(\beta_k)",
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        loss = "Cross-entropy"
        if lesson.page == "regression":
            losses = ["Squared", "Absolute"]
            loss = st.segmented_control("Loss", losses, default="Squared", required=True, **lesson.kept("loss"))
        scaling = st.segmented_control(
            "Scaling", _SCALINGS, default="Standardised", required=True, help=_SCALING_HELP, **lesson.kept("scaling")
        )
        with st.popover("Tune"):
            settings = (_SCALINGS[scaling], *_tuning(lesson))
    small = lesson.small.changed(method="lad") if loss == "Absolute" else lesson.unseparated()

    def run() -> tuple[Race, dict]:
        race = Race(small, *settings)
        return race, race.charts()

    race, charts = about(lesson.fit, ("race", loss, settings), run, "Racing…")
    show_table(race.standings(), {"Iterations": "{:,}", "Milliseconds": "{:,.1f}", "Distance left": "{:.1e}"})
    for failed in {run.outcome: run for run in reversed(race.runs) if run.outcome != "converged"}.values():
        st.info(literal(failed.explanation))
    if "race-paths" in charts:
        show(charts["race-paths"], "race-paths")
    side_by_side({name: chart for name, chart in charts.items() if name != "race-paths"})
    st.caption(
        "The contours show the same race over two coefficients, with the others held at their best values. Distance "
        "is the root mean square gap from the exact solution's linear predictor. An SGD iteration is one pass "
        "over the rows."
    )
    if loss == "Absolute":
        st.caption("Absolute loss can have a flat bottom, so a solver may reach the minimum with some distance left.")
    lesson.credit()


def _tuning(lesson: Lesson) -> tuple[float | None, tuple[float, ...] | None, int]:
    terms = len(lesson.small.unseparated.coefficients)
    rate = st.number_input(
        "Rate",
        min_value=0.0,
        value=None,
        step=0.1,
        format="%g",
        placeholder="Chosen from the curvature",
        help="For gradient descent and SGD. The others find their own step length.",
        **lesson.kept("rate"),
    )
    text = st.text_input(
        "Start",
        placeholder="The fit with no predictors",
        help="One number for all the coefficients, or one for each, with spaces between.",
        **lesson.kept("start"),
    )
    iterations = st.number_input("Most iterations", 1, 20_000, 2000, 500, **lesson.kept("iterations"))
    try:
        start = tuple(float(word.rstrip(",")) for word in text.split())
    except ValueError:
        start = (float("nan"),)  # Refused with the solver's own message, outside this popover.
    return rate or None, (start * terms if len(start) == 1 else start) or None, iterations


def collinear_classic(lesson: Lesson) -> None:
    explain(
        f"Here x1 is exactly twice x2. Plain descent at rate {RATE:.5f} runs for {STEPS:,} steps and ends with other "
        "slopes than least squares gives, which is often blamed on descent being approximate. The cause is "
        "collinearity: both answers are the same line through the data, and since no gradient ever points along "
        "(1, −2), descent keeps that part of its start.",
        r"b_1 x_1 + b_2 x_2 = (2b_1 + b_2)\,x_2 \qquad\qquad"
        r"\beta_\infty = X^{+}y + (I - X^{+}X)\,\beta_0",
    )
    left, right = st.columns(2, gap="medium")
    first = left.slider("Start of b1", -1.0, 2.0, 1.0, 0.1, **lesson.kept("b1"))
    second = right.slider("Start of b2", -1.0, 2.0, 1.0, 0.1, **lesson.kept("b2"))
    classic = Classic(COLLINEAR.table.frame, (1.0, first, second))
    solutions = classic.solutions()
    show_table(solutions, dict.fromkeys(solutions, "{:.2f}") | {"Steps": "{:,.0f}"})
    side_by_side({"classic-slopes": classic.slopes_chart(), "classic-planes": classic.planes_chart()})
    st.caption(
        "The two planes differ, but they meet along the data. The default descent drops the redundant column and "
        f"standardises the other, so it arrives in {counted(solutions['Steps'].iloc[-1], 'step')}. The data is the "
        "synthetic Collinear classic example."
    )
