"""Pictures of least squares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.design.problem import prepare
from linearlab.figures import theme
from linearlab.figures.theme import literal
from linearlab.findings import InputError
from linearlab.kernel.rows import Array, spread
from linearlab.preparation import as_table
from linearlab.spec import Spec
from linearlab.teaching.parts import add_contours, add_curve, add_mark, add_path, add_rows, space
from linearlab.teaching.small_fit import SmallFit


@dataclass(frozen=True, eq=False)
class TwoColumns:
    """The normal equations of two standardised columns, or of one column and its double."""

    names: tuple[str, str]
    gram: Array
    moments: Array

    @classmethod
    def of(cls, small: SmallFit, doubled: bool) -> "TwoColumns":
        first = small.strongest[0]
        second = f"2 × {first}" if doubled else small.strongest[1]
        x = small.standardised(first)
        columns = np.array([x, 2 * x if doubled else small.standardised(second)])
        return cls((first, second), small.mean(columns[:, None] * columns), small.mean(columns * _target(small)))

    @property
    def rank(self) -> int:
        return int(np.linalg.matrix_rank(self.gram, rtol=1e-10))

    @property
    def shortest(self) -> Array:
        return np.linalg.pinv(self.gram, rtol=1e-10) @ self.moments

    def ridge(self, penalty: float) -> Array:
        return np.linalg.solve(self.gram + penalty * np.eye(2), self.moments)

    def chart(self, penalty: float) -> go.Figure:
        best = self.shortest
        reach = 1.3 * (np.abs(best).max() or 1.0)
        x, y = best[:, None] / 2 + np.outer([2 * reach, reach], np.linspace(-1, 1, 100))
        gaps = np.stack(np.meshgrid(x, y), axis=-1) - best
        chart = theme.figure(*(f"Coefficient of {name}" for name in self.names), height=430)
        add_contours(chart, x, y, np.sqrt(np.abs(np.sum(gaps @ self.gram * gaps, axis=-1))))
        if self.rank < 2:
            along = np.linalg.eigh(self.gram).eigenvectors[:, 0]
            add_path(chart, best + np.outer([-3 * reach, 3 * reach], along), "Equally good fits", theme.GREEN)
        path = np.array([self.ridge(strength) for strength in np.geomspace(1e-4, 1e4, 80)])
        add_path(chart, path, "Ridge path", theme.ORANGE)
        add_mark(chart, best, "Least squares" if self.rank == 2 else "Shortest solution", theme.BLUE, "star")
        chart.update_xaxes(constrain="domain").update_yaxes(scaleanchor="x", constrain="domain")
        return add_mark(chart, self.ridge(penalty), "Ridge", theme.ORANGE)


@dataclass(frozen=True, eq=False)
class Projection:
    """The response, the fit and the residuals as vectors with one coordinate a row; centred, given an intercept."""

    small: SmallFit

    def vector(self, values: Array) -> Array:
        values = self.small.centred(values) if self.small.problem.encoding.intercept else np.asarray(values)
        return values * np.sqrt(self.small.rows.weights)

    @cached_property
    def residuals(self) -> Array:
        return self.vector(self.small.rows.y - self.small.eta)

    @cached_property
    def fitted(self) -> Array:
        return self.vector(_target(self.small)) - self.residuals

    @property
    def angle(self) -> float:
        return float(np.degrees(np.arctan2(np.linalg.norm(self.residuals), np.linalg.norm(self.fitted))))

    def cosine(self, column: str, vector: Array) -> float:
        direction = self.vector(self.small.matrix[column])
        return float(direction @ vector / (np.linalg.norm(direction) * np.linalg.norm(vector) or 1.0))

    def chart(self) -> go.Figure:
        """To scale, in the three dimensions that hold the response, the fit and the strongest column."""
        column = self.small.strongest[0]
        along, up = np.cos(np.radians(self.angle)), np.sin(np.radians(self.angle))
        cosine = self.cosine(column, self.fitted)
        chart = space("All possible fits", "", "Residual", (0.45, -1.9, 0.8))
        chart.add_mesh3d(
            x=[-0.2, 1.1, 1.1, -0.2], y=[-0.5, -0.5, 1, 1], z=[0] * 4, color=theme.SKY, opacity=0.25, hoverinfo="skip"
        )
        arrows = {
            "y, the response": ([0, along], [0, 0], [0, up], theme.ORANGE),
            "ŷ, the fit": ([0, along], [0, 0], [0, 0], theme.BLUE),
            "e, the residuals": ([along, along], [0, 0], [0, up], theme.RED),
            literal(column): ([0, 0.7 * abs(cosine)], [0, 0.7 * np.sqrt(max(1 - cosine**2, 0))], [0, 0], theme.GREEN),
        }
        for name, (x, y, z, colour) in arrows.items():
            chart.add_scatter3d(x=x, y=y, z=z, name=name, line={"color": colour, "width": 8}, marker_size=[0, 7])
        bare = {"showticklabels": False, "showgrid": False}
        return chart.update_scenes(aspectmode="data", xaxis=bare, yaxis=bare, zaxis=bare)


def bell_chart(small: SmallFit) -> go.Figure:
    residuals = small.rows.y - small.eta
    sigma = _sigma(small)
    chart = theme.figure("Residual", "Density", bargap=0.05)
    heights, edges = np.histogram(residuals, 30, weights=small.rows.weights, density=True)
    chart.add_bar(
        x=(edges[:-1] + edges[1:]) / 2, y=heights, name="Residuals", marker_color=theme.faded(theme.BLUE, 0.6)
    )
    grid = np.linspace(-4 * sigma, 4 * sigma, 120)
    bell = np.exp(-((grid / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi))
    return add_curve(chart, grid, bell, "Gaussian noise", theme.ORANGE)


def likelihood_chart(small: SmallFit) -> go.Figure:
    """The squared error and the likelihood as the strongest column's coefficient leaves its estimate."""
    column, sigma, rows = small.strongest[0], _sigma(small), small.rows.size
    x = small.centred(small.matrix[column])
    moves = np.linspace(-4, 4, 81) * sigma / np.sqrt(rows * small.mean(x**2))
    squares = small.mean((small.rows.y - small.eta - moves[:, None] * x) ** 2)
    likelihood = np.exp(-rows * (squares - squares.min()) / (2 * sigma**2))
    second_axis = {"title": "Likelihood, against its peak", "overlaying": "y", "side": "right", "showgrid": False}
    chart = theme.figure(f"Coefficient of {column}", "Mean squared error", yaxis2=second_axis | {"tickmode": "auto"})
    add_curve(chart, small.coefficients[column] + moves, squares, "Squared error", theme.BLUE)
    add_curve(chart, small.coefficients[column] + moves, likelihood, "Likelihood", theme.ORANGE, yaxis="y2")
    return chart.add_vline(small.coefficients[column], line=theme.GUIDE)


def outlier_lines(small: SmallFit, push: float) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """Thirty rows with the rightmost moved by `push` standard deviations, and the line that each loss fits to them."""
    x = small.matrix[small.strongest[0]].to_numpy()
    order = np.argsort(x)
    chosen = np.append(order[spread(len(x) - 1, 29)], order[-1])
    points = pd.DataFrame({"x": x[chosen], "y": small.rows.y[chosen].astype(float)})
    points.loc[len(points) - 1, "y"] += push * small.rows.y.std()
    specs = {"Squared loss": Spec(formula="y ~ x"), "Absolute loss": Spec(formula="y ~ x", method="lad")}
    return points, {name: SmallFit(prepare(as_table(points), spec)).coefficients for name, spec in specs.items()}


def outlier_chart(small: SmallFit, points: pd.DataFrame, lines: dict[str, pd.Series]) -> go.Figure:
    chart = theme.figure(small.strongest[0], small.response)
    add_rows(chart, points["x"][:-1], points["y"][:-1])
    ends = points["x"].iloc[[0, -1]].to_numpy()
    for (name, (intercept, slope)), colour in zip(lines.items(), (theme.BLUE, theme.ORANGE), strict=True):
        add_curve(chart, ends, intercept + slope * ends, name, colour)
    return add_mark(chart, points.iloc[-1], "Moved row", theme.RED, "diamond")


def penalties_chart() -> go.Figure:
    residuals = np.linspace(-3, 3, 121)
    chart = add_curve(theme.figure("Residual", "Loss"), residuals, residuals**2, "Squared", theme.BLUE)
    return add_curve(chart, residuals, np.abs(residuals), "Absolute", theme.ORANGE)


def _target(small: SmallFit) -> Array:
    return small.rows.y - (0 if small.rows.offset is None else small.rows.offset)


def _sigma(small: SmallFit) -> float:
    sigma = float(np.sqrt(small.mean((small.rows.y - small.eta) ** 2)))
    if sigma <= 1e-12 * np.abs(small.rows.y).max():
        raise InputError("The model fits every row exactly, so there is no noise to draw. Leave out a predictor.")
    return sigma
