"""Pictures of logistic regression, and of the cross-entropy that it minimises."""

import numpy as np
import plotly.graph_objects as go
from scipy.special import entr, expit, log_expit, rel_entr

from linearlab.figures import theme
from linearlab.kernel.rows import Array
from linearlab.teaching.parts import add_curve, add_mark, add_rows, group_means
from linearlab.teaching.small_fit import SmallFit

_BITS = 1 / np.log(2)


def cross_entropy(small: SmallFit, eta: Array) -> Array:
    """In bits a row, for each row of log-odds in `eta`."""
    y = small.rows.y
    return -small.mean(y * log_expit(eta) + (1 - y) * log_expit(-eta)) * _BITS


def error_rate(small: SmallFit, eta: Array) -> Array:
    return small.mean(np.abs(small.rows.y - 1.0 * (eta >= 0)))


def entropy(p: float) -> float:
    return float(entr(p) + entr(1 - p)) * _BITS


def divergence(p: float, q: float) -> float:
    """KL(p || q) of two yes-or-no distributions, in bits."""
    return float(rel_entr(p, q) + rel_entr(1 - p, 1 - q)) * _BITS


def sigmoid_chart(small: SmallFit, steepness: float) -> go.Figure:
    scores, shares = group_means(small, small.eta, small.eta, small.rows.y)
    grid = np.linspace(min(scores.min(), -4) - 1, max(scores.max(), 4) + 1, 400)
    chart = theme.figure("The model's score, z", f"Probability of {small.response}")
    add_curve(chart, [grid[0], 0, 0, grid[-1]], [0, 0, 1, 1], "Step", theme.ORANGE, "dash")
    add_curve(chart, grid, expit(steepness * grid), "Sigmoid", theme.BLUE)
    return add_rows(chart, scores, shares, "Observed, in groups of rows")


def log_odds_at(small: SmallFit, column: str, values: Array | float) -> Array:
    """With every other column at its mean."""
    return small.mean(small.eta) + small.coefficients[column] * (values - small.mean(small.matrix[column]))


def scale_charts(small: SmallFit, column: str, value: float) -> dict[str, go.Figure]:
    grid = np.linspace(small.matrix[column].min(), small.matrix[column].max(), 100)
    curve, here = log_odds_at(small, column, grid), log_odds_at(small, column, value)
    charts = {}
    for name, scale in {"Probability": expit, "Odds": odds, "Log-odds": np.positive}.items():
        chart = add_curve(
            theme.figure(column, name, height=300, showlegend=False), grid, scale(curve), name, theme.BLUE
        )
        charts[name] = add_mark(chart, (value, float(scale(here))), "Here", theme.ORANGE)
    return charts


def odds(log_odds: Array) -> Array:
    return np.exp(np.minimum(log_odds, 700))


def margin_chart() -> go.Figure:
    margins = np.linspace(-3, 4, 141)
    chart = theme.figure("One row's score for its true class", "Loss")
    add_curve(chart, margins, -log_expit(margins) * _BITS, "Cross-entropy", theme.BLUE)
    return add_curve(chart, [-3, 0, 0, 4], [1, 1, 0, 0], "0-1 loss", theme.ORANGE)


def staircase_chart(small: SmallFit) -> go.Figure:
    """Both losses over the data, as the strongest column's coefficient leaves its estimate."""
    column = small.strongest[0]
    x, best = small.centred(small.matrix[column]), small.coefficients[column]
    moves = np.linspace(-1, 1, 201) * max(abs(best), 0.5 / x.std())
    eta = small.eta + moves[:, None] * x
    errors = {"title": "Rows misclassified", "overlaying": "y", "side": "right", "showgrid": False, "tickmode": "auto"}
    chart = theme.figure(f"Coefficient of {column}", "Cross-entropy (bits)", yaxis2=errors | {"tickformat": ".1%"})
    add_curve(chart, best + moves, cross_entropy(small, eta), "Cross-entropy", theme.BLUE)
    add_curve(chart, best + moves, error_rate(small, eta), "0-1 loss", theme.ORANGE, yaxis="y2", line_shape="hv")
    return chart.add_vline(best, line=theme.GUIDE)


def distributions_chart(p: float, q: float) -> go.Figure:
    chart = theme.figure("Outcome", "Probability", height=320, yaxis_range=(0, 1))
    for name, chance, colour in (("p", p, theme.BLUE), ("q", q, theme.PINK)):
        chart.add_bar(x=["Event", "No event"], y=[chance, 1 - chance], name=name, marker_color=colour)
    return chart


def divergence_chart(p: float, q: float) -> go.Figure:
    chart = theme.figure("Roles", "Cross-entropy (bits)", height=320, barmode="stack")
    parts = {"Entropy": [entropy(p), entropy(q)], "KL divergence": [divergence(p, q), divergence(q, p)]}
    for (name, bits), colour in zip(parts.items(), (theme.SKY, theme.ORANGE), strict=True):
        cases = ["p true, q believed", "Swapped"]
        chart.add_bar(x=cases, y=bits, name=name, marker_color=colour, texttemplate="%{y:.3f}")
    return chart
