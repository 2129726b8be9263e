"""How logistic regression works."""

import numpy as np
import streamlit as st
from scipy.special import expit

from linearlab.fitting import Fit
from linearlab.presentation.wording import number
from linearlab.teaching import logistic as pictures
from pages.ui.charts import show
from pages.ui.teaching.descent import solver_race
from pages.ui.teaching.gallery import Lesson, explain, gallery, show_metrics, side_by_side
from pages.ui.text import literal


def logistic_ideas(fit: Fit) -> None:
    ideas = {
        "Step or sigmoid": _sigmoid,
        "Odds and log-odds": _odds,
        "Why cross-entropy": _losses,
        "Entropy and KL": _entropy,
        "Solver race": solver_race,
    }
    gallery(Lesson(fit, "logistic", {"model": "logistic"}), ideas)


def _sigmoid(lesson: Lesson) -> None:
    explain(
        "A step turns the model's score into a flat yes or no: it claims certainty, and has no slope to learn from. "
        "The sigmoid is a softened step that gives a probability. Make it steeper and it nears the step, but it "
        "leaves the observed shares behind and the loss rises.",
        r"z = x^\top\beta \qquad\qquad p = \frac{1}{1 + e^{-kz}}",
    )
    small = lesson.small
    left, right = st.columns([3, 2], gap="large")
    steepness = left.select_slider("Steepness, k", [0.1, 0.25, 0.5, 1, 2, 4, 10, 50], 1, **lesson.kept("steepness"))
    right.metric("Cross-entropy (bits)", number(float(pictures.cross_entropy(small, steepness * small.eta))))
    show(pictures.sigmoid_chart(small, steepness), "sigmoid")
    lesson.credit()


def _odds(lesson: Lesson) -> None:
    small = lesson.small
    column = small.strongest[0]
    slope = small.coefficients[column]
    explain(
        "A probability stays between 0 and 1, odds run from 0 upwards, and log-odds can be any number, so only "
        "log-odds can follow a straight line. With the other columns at their means, one more unit of "
        f"{literal(column)} adds {number(slope)} to the log-odds, which multiplies the odds by "
        f"{number(float(pictures.odds(slope)))}. What it does to the probability depends on where you start.",
        r"\text{odds} = \frac{p}{1 - p} \qquad\qquad \log\frac{p}{1 - p} = x^\top\beta",
    )
    values = np.unique(np.quantile(small.matrix[column], np.linspace(0, 1, 101), method="nearest")).tolist()
    shown = {f"{value:,.12g}" if value % 1 == 0 else number(value, 4): value for value in values}
    value = shown[st.select_slider(literal(column), shown, list(shown)[len(shown) // 2])]
    here = pictures.log_odds_at(small, column, value)
    scales = {"Probability": expit(here), "Odds": pictures.odds(here), "Log-odds": here}
    for place, (name, chart) in zip(st.columns(3), pictures.scale_charts(small, column, value).items(), strict=True):
        with place:
            st.metric(name, number(float(scales[name])))
            show(chart, name.lower())
    lesson.credit()


def _losses(lesson: Lesson) -> None:
    explain(
        "Counting mistakes, the 0-1 loss, gives a staircase: flat almost everywhere and full of little dips, so no "
        "slope leads to the bottom. Cross-entropy charges each row for the probability that it denied to the truth. "
        "It lies above the 0-1 loss, and is a smooth bowl with a single lowest point.",
        r"L_{0\text{-}1} = [\hat y \ne y] \qquad\qquad L_\text{CE} = -y\log_2 p - (1 - y)\log_2(1 - p)",
    )
    side_by_side({"margin": pictures.margin_chart(), "staircase": pictures.staircase_chart(lesson.small)})
    lesson.credit()


def _entropy(lesson: Lesson) -> None:
    explain(
        "Entropy is the average surprise of an outcome when you know its true chances, p. Believe q instead and the "
        "surprise is the cross-entropy, larger by the KL divergence, so lowering cross-entropy moves q towards p. "
        "KL is no distance: swapping the two changes it, because ruling out what does happen costs the most.",
        r"\underbrace{-\sum p\log_2 q}_\text{cross-entropy} = \underbrace{-\sum p\log_2 p}_\text{entropy}"
        r"+ \underbrace{\sum p\log_2 \frac{p}{q}}_{\mathrm{KL}(p\,\|\,q)}",
    )
    small = lesson.small
    rate = float(small.mean(small.rows.y))
    labels, fitted = pictures.entropy(rate), float(pictures.cross_entropy(small, small.eta))
    show_metrics(
        {
            "Entropy of your labels": f"{number(labels)} bits",
            "Cross-entropy of the fit": f"{number(fitted)} bits",
            "Surprise that the predictors remove": f"{1 - fitted / labels:.0%}",
        }
    )
    left, right = st.columns(2, gap="medium")
    p = left.slider("p, the true chance", 0.01, 0.99, min(max(round(rate, 2), 0.01), 0.99), **lesson.kept("p"))
    q = right.slider("q, the believed chance", 0.01, 0.99, 0.05 if rate > 0.25 else 0.5, **lesson.kept("q"))
    side_by_side({"distributions": pictures.distributions_chart(p, q), "divergence": pictures.divergence_chart(p, q)})
    lesson.credit()
