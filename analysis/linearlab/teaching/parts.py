"""The strokes that the pictures share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from linearlab.figures import theme
from linearlab.inference.experience import equal_groups
from linearlab.kernel.rows import Array
from linearlab.teaching.small_fit import SmallFit


def add_curve(
    chart: go.Figure, x: ArrayLike, y: ArrayLike, name: str, colour: str, dash: str = "solid", **options: Any
) -> go.Figure:
    line = {"color": colour, "width": 2.5, "dash": dash}
    return chart.add_scatter(x=x, y=y, name=name, **{"mode": "lines", "line": line} | options)


def add_path(chart: go.Figure, points: Array, name: str, colour: str, dash: str = "solid", **options: Any) -> go.Figure:
    """A curve through the rows of `points`."""
    return add_curve(chart, points[:, 0], points[:, 1], name, colour, dash, **options)


def add_mark(chart: go.Figure, point: Iterable[float], name: str, colour: str, symbol: str = "circle") -> go.Figure:
    x, y = point
    marker = {"color": colour, "size": 16 if symbol == "star" else 11, "symbol": symbol}
    return chart.add_scatter(x=[x], y=[y], mode="markers", marker=marker, name=name)


def add_rows(chart: go.Figure, x: ArrayLike, y: ArrayLike, name: str = "Rows") -> go.Figure:
    return chart.add_scatter(x=x, y=y, mode="markers", marker={"color": theme.GREY, "size": 8}, name=name)


def add_contours(chart: go.Figure, x: Array, y: Array, heights: Array) -> go.Figure:
    """Lines of equal loss. They set the range of the axes, whatever else is drawn."""
    shade = theme.GREY
    chart.add_contour(
        x=x,
        y=y,
        z=heights,
        contours_coloring="lines",
        colorscale=[shade, shade],
        ncontours=18,
        line_width=0.8,
        showscale=False,
        hoverinfo="skip",
    )
    return chart.update_xaxes(range=x[[0, -1]], showgrid=False).update_yaxes(range=y[[0, -1]], showgrid=False)


def space(x_title: str, y_title: str, z_title: str, eye: tuple[float, float, float]) -> go.Figure:
    """An empty three-dimensional figure, seen from `eye`."""
    axis = {"showbackground": False, "gridcolor": theme.faded(theme.GREY, 0.35), "nticks": 4, "zeroline": False}
    titles = {"xaxis": x_title, "yaxis": y_title, "zaxis": z_title}
    scene = {name: axis | {"title": theme.literal(title)} for name, title in titles.items()}
    hidden = {"visible": False}
    camera = {"eye": dict(zip("xyz", eye, strict=True)), "center": {"z": -0.15}}
    return theme.figure("", "", height=460, scene=scene | {"camera": camera}, xaxis=hidden, yaxis=hidden)


def group_means(small: SmallFit, by: Array, *columns: Array, groups: int = 15) -> list[Array]:
    """The weighted mean of each column, within groups of about equally many rows by rising `by`."""
    codes, weights = equal_groups(by, int(np.clip(len(by) // 8, 2, groups))), small.rows.weights
    return [np.bincount(codes, weights * column) / np.bincount(codes, weights) for column in columns]
