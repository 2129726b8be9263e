"""Why accuracy misleads when one class is rare."""

import streamlit as st

from linearlab.fitting import Fit
from linearlab.presentation.wording import number
from linearlab.teaching import imbalance as pictures
from linearlab.teaching.small_fit import SmallFit
from pages.ui.charts import show
from pages.ui.teaching.gallery import Lesson, explain, gallery, side_by_side
from pages.ui.text import show_table

_TWO_IN_A_THOUSAND = 0.002


def imbalance_ideas(fit: Fit) -> None:
    gallery(Lesson(fit, "imbalance", {"model": "logistic"}), {"The accuracy trap": _trap, "No local optimum": _convex})


def _trap(lesson: Lesson) -> None:
    explain(
        "With 998 negatives for every 2 positives, a model that never flags anything is 99.8% accurate and useless. "
        "A good model can look the same at a threshold of 0.5, because hardly any row is more likely than not to be "
        "an event. The fault is in the threshold: lower it, and the same model catches events.",
        r"\text{accuracy} = \frac{TP + TN}{n} = \frac{0 + 998}{1000} \qquad\qquad"
        r"\text{recall} = \frac{TP}{TP + FN} = \frac{0}{2}",
    )
    curve = pictures.curve_of(_weighted(lesson, lesson.small))
    table = pictures.trap_table(curve)
    show_table(table, dict.fromkeys(table, "{:.1f}") | {"Accuracy": "{:.1%}", "Recall": "{:.0%}"})
    st.caption("Counts are for every 1,000 rows, on the rows that the model was fitted to.")
    show(pictures.trap_chart(curve), "trap")
    lesson.credit()


def _convex(lesson: Lesson) -> None:
    explain(
        "It is tempting to say that training got stuck in a local optimum of always answering no. It cannot: "
        "cross-entropy curves upwards in every direction, so it is one bowl with one bottom, however rare the events. "
        "Descents from scattered starts all end there, and the model with no predictors is just a point on its side.",
        r"\nabla^2 L(\beta) = \frac{1}{n}\sum_i p_i(1 - p_i)\,x_i x_i^\top \succeq 0",
    )
    small = _weighted(lesson, lesson.unseparated())
    runs = pictures.scattered_descents(small)
    side_by_side({"bowl": pictures.bowl_chart(small), "descents": pictures.descents_chart(runs)})
    st.markdown(
        f"The {len(runs)} descents end at a loss of " + ", ".join(number(run.losses[-1], 5) for run in runs) + "."
    )
    lesson.credit()


def _weighted(lesson: Lesson, small: SmallFit) -> SmallFit:
    choices = ["998 to 2", "As in the data"]
    help = "998 to 2 weights your rows so that 0.2% of them are events, and fits again."
    choice = st.segmented_control(
        "Rarity", choices, default=choices[0], required=True, help=help, **lesson.kept("rare")
    )
    return pictures.at_prevalence(small, _TWO_IN_A_THOUSAND) if choice == choices[0] else small
