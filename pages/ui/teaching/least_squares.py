"""How least squares works."""

import numpy as np
import streamlit as st

from linearlab.findings import counted
from linearlab.fitting import Fit
from linearlab.presentation.wording import number
from linearlab.teaching import least_squares as pictures
from pages.ui.charts import show
from pages.ui.teaching.descent import collinear_classic, solver_race
from pages.ui.teaching.gallery import Lesson, explain, gallery, show_metrics, side_by_side
from pages.ui.text import literal


def regression_ideas(fit: Fit) -> None:
    ideas = {
        "Normal equations": _normal_equations,
        "Projection": _projection,
        "Maximum likelihood": _maximum_likelihood,
        "Outliers": _outliers,
        "Solver race": solver_race,
        "Collinear classic": collinear_classic,
    }
    gallery(Lesson(fit, "regression", {"model": "linear"}), ideas)


def _normal_equations(lesson: Lesson) -> None:
    small = lesson.small
    explain(
        "Setting the slope of the squared error to zero gives one equation for each coefficient. If no column is a "
        "mixture of the others, the error is a bowl with one lowest point; otherwise it is a trough, with infinitely "
        "many. Ridge adds λ to the diagonal, which always leaves one, and as λ shrinks it picks the shortest.",
        r"X^\top X\,\hat\beta = X^\top y \qquad\qquad"
        r"\hat\beta_\text{ridge} = (X^\top X + n\lambda I)^{-1} X^\top y",
    )
    columns, rank = len(small.coefficients), len(small.estimate.beta)
    st.markdown(f"**Your model has {counted(columns, 'column')} of rank {rank}**, so {_solutions(rank, columns)}.")
    left, right = st.columns(2, gap="medium", vertical_alignment="center")
    doubled = len(small.strongest) < 2 or left.toggle("Pair a column with its double", **lesson.kept("doubled"))
    penalty = right.select_slider("Ridge penalty λ", [0.001, 0.01, 0.1, 0.3, 1, 3, 10, 100], 1, **lesson.kept("ridge"))
    pair = pictures.TwoColumns.of(small, doubled)
    st.markdown(f"The two standardised columns drawn here have rank {pair.rank}, so {_solutions(pair.rank, 2)}:")
    (a, b), (_, d), (u, v) = ([_typeset(value) for value in row] for row in (*pair.gram, pair.moments))
    st.latex(rf"\begin{{bmatrix}}{a}&{b}\\{b}&{d}\end{{bmatrix}}\hat\beta = \begin{{bmatrix}}{u}\\{v}\end{{bmatrix}}")
    show(pair.chart(penalty), "normal-equations")
    lesson.credit()


def _solutions(rank: int, columns: int) -> str:
    return "there is exactly one solution" if rank == columns else "there are infinitely many solutions"


def _typeset(value: float) -> str:
    return rf"\text{{{number(value)}}}"


def _projection(lesson: Lesson) -> None:
    explain(
        "Think of the response as one arrow, with a coordinate for each row. All possible fits form a flat sheet, and "
        "least squares takes the point on it nearest to the arrow's tip: its shadow. What is left over stands at a "
        "right angle to every column, and R² is the squared cosine of the angle between the response and its shadow.",
        r"\hat y = X(X^\top X)^{-1}X^\top y \qquad X^\top e = 0 \qquad \|y\|^2 = \|\hat y\|^2 + \|e\|^2",
    )
    view = pictures.Projection(lesson.small)
    cosine = view.cosine(lesson.small.strongest[0], view.residuals) if view.angle > 1e-6 else 0.0
    show_metrics(
        {
            "Angle between response and fit": f"{view.angle:.1f}°",
            "Its squared cosine, R²": f"{np.cos(np.radians(view.angle)) ** 2:.3f}",
            f"Between residuals and {literal(lesson.small.strongest[0])}": f"{np.degrees(np.arccos(cosine)):.1f}°",
        }
    )
    show(view.chart(), "projection")
    lesson.credit()


def _maximum_likelihood(lesson: Lesson) -> None:
    explain(
        "Suppose that each row misses the line by independent Gaussian noise. The logarithm of the bell curve is a "
        "parabola, so the log-likelihood is a constant minus the sum of squares. The coefficients that make the data "
        "likeliest are therefore exactly those with the least squared error.",
        r"\log L(\beta) = -\frac{n}{2}\log 2\pi\sigma^2 - \frac{1}{2\sigma^2}\sum_i (y_i - x_i^\top\beta)^2",
    )
    side_by_side({"bell": pictures.bell_chart(lesson.small), "likelihood": pictures.likelihood_chart(lesson.small)})
    lesson.credit()


def _outliers(lesson: Lesson) -> None:
    explain(
        "Under squared loss a row pulls on the line in proportion to its residual, so one wild row can drag it "
        "anywhere. Under absolute loss a row pulls equally hard however far away it is, and the line follows the "
        "median. Move one of your rows and compare.",
        r"\min_\beta \sum_i (y_i - x_i^\top\beta)^2 \qquad\text{against}\qquad \min_\beta \sum_i |y_i - x_i^\top\beta|",
    )
    push = st.slider("Move the rightmost row by (standard deviations)", -20, 20, -10, **lesson.kept("push"))
    (points, lines), (_, before) = (pictures.outlier_lines(lesson.small, amount) for amount in (push, 0))
    show_metrics({f"{name}: slope": f"{number(before[name]['x'])} → {number(lines[name]['x'])}" for name in lines})
    side_by_side({"outlier": pictures.outlier_chart(lesson.small, points, lines), "losses": pictures.penalties_chart()})
    st.caption(f"Drawn from {len(points)} of your rows and one predictor.")
