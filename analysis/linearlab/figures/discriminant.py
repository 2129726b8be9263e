"""Figures of a discriminant analysis."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.figures.theme import literal
from linearlab.inference.discrimination import Discrimination
from linearlab.kernel.rows import Array, spread

_BINS = 40
_MOST_LOADINGS = 14


def projection(found: Discrimination) -> go.Figure:
    """The classes on the first two axes, or on the only one, over the regions in which each is likeliest."""
    axes, shares = found.analysis.axes[:, :2], found.analysis.shares
    titles = [f"LD{n + 1} ({share:.0%} of the separation)" for n, share in enumerate(shares[:2])]
    chart = class_chart(found, axes, titles if len(titles) > 1 else ["Position on the discriminant axis"], height=440)
    (left, right), (bottom, top) = chart.layout.xaxis.range, chart.layout.yaxis.range
    frame = np.array([[left, bottom], [right, bottom], [right, top], [left, top]])
    centres = np.pad(found.centres(axes), ((0, 0), (0, 2 - axes.shape[1])))
    for label, region in enumerate(decision_regions(centres, found.analysis.priors, frame)):
        if len(region):
            outline = "M" + "L".join(f"{x},{y}" for x, y in region) + "Z"
            fill = theme.faded(theme.colour(label), 0.1)
            chart.add_shape(type="path", path=outline, fillcolor=fill, layer="below", line=theme.GUIDE | {"width": 0.5})
    return chart


def decision_regions(centres: Array, priors: Array, frame: Array) -> list[Array]:
    """For each class, the corners of the part of a convex frame in which it has the highest posterior."""
    levels = np.log(priors) - np.sum(centres**2, axis=1) / 2
    regions = []
    for own, level in zip(centres, levels, strict=True):
        region = frame
        for other, other_level in zip(centres, levels, strict=True):
            region = _clipped(region, region @ (own - other) + level - other_level)
        regions.append(region)
    return regions


def _clipped(corners: Array, heights: Array) -> Array:
    """The part of a polygon where a linear function, given at its corners, is not negative."""
    kept = []
    for a, b, height, next_height in zip(corners, np.roll(corners, -1, 0), heights, np.roll(heights, -1), strict=True):
        if height >= 0:
            kept.append(a)
        if (height >= 0) != (next_height >= 0):
            kept.append(a + (b - a) * height / (height - next_height))
    return np.reshape(kept, (-1, 2))


def beside_pca(found: Discrimination) -> tuple[go.Figure, go.Figure]:
    axes, variances = found.principal
    lda = [f"LD{n + 1} ({share:.0%} of the separation)" for n, share in enumerate(found.analysis.shares[:2])]
    pca = [f"PC{n + 1} ({share:.0%} of the variance)" for n, share in enumerate(variances[:2])]
    return class_chart(found, found.analysis.axes[:, :2], lda), class_chart(found, axes[:, :2], pca)


def class_chart(found: Discrimination, axes: Array, titles: list[str], height: int = 380) -> go.Figure:
    """A scatter plot on two axes, or histograms on one."""
    classes = class_points(found, axes, theme.MOST_POINTS if len(titles) > 1 else 100_000)
    ranges = [_padded(values) for values in np.hstack([points for points, _ in classes])]
    if len(titles) > 1:
        chart = theme.figure(*titles, height=height, xaxis_range=ranges[0], yaxis_range=ranges[1])
        return chart.add_traces(class_scatters(found, classes))
    edges = np.linspace(*ranges[0], _BINS + 1)
    shares = [class_shares(points[0], weights, edges) for points, weights in classes]
    chart = theme.figure(titles[0], "Share of the class", height=height, barmode="overlay", bargap=0)
    chart.update_layout(xaxis_range=ranges[0], yaxis={"range": (0, 1.08 * np.max(shares)), "tickformat": ".0%"})
    return chart.add_traces(class_bars(found, edges, shares))


def class_points(found: Discrimination, axes: Array, most: int) -> list[tuple[Array, Array]]:
    """Each class's projected rows and their weights. Classes are thinned apart, so that a rare one stays whole."""
    rows, classes = found.problem.rows, []
    for label in range(len(found.classes)):
        index = np.flatnonzero(rows.y == label)
        index = index[spread(len(index), most // len(found.classes))]
        classes.append((found.projected(axes, index), rows.weights[index]))
    return classes


def class_scatters(found: Discrimination, classes: list[tuple[Array, Array]]) -> list[go.Scatter]:
    return [
        go.Scatter(x=x, y=y, mode="markers", marker=theme.marker(label), name=literal(name), legendgroup=str(label))
        for label, (name, ((x, y), _)) in enumerate(zip(found.classes, classes, strict=True))
    ]


def class_shares(values: Array, weights: Array, edges: Array) -> Array:
    return np.histogram(values, edges, weights=weights)[0] / weights.sum()


def class_bars(found: Discrimination, edges: Array, shares: list[Array]) -> list[go.Bar]:
    middles = (edges[:-1] + edges[1:]) / 2
    return [
        go.Bar(x=middles, y=y, name=literal(name), legendgroup=str(n), marker_color=theme.faded(theme.colour(n), 0.65))
        for n, (name, y) in enumerate(zip(found.classes, shares, strict=True))
    ]


def loadings_chart(found: Discrimination) -> go.Figure:
    loadings = found.loadings.iloc[:, :2]
    strength = np.square(loadings) @ found.analysis.shares[:2]
    loadings = loadings.loc[strength.nlargest(_MOST_LOADINGS).index]
    height = 130 + (12 + 12 * loadings.shape[1]) * len(loadings)
    chart = theme.figure("Standardised loading", "", height=height)
    names = [literal(name) for name in loadings.index]
    for axis, shade in zip(loadings, (theme.SKY, theme.GREY), strict=False):
        chart.add_bar(x=loadings[axis], y=names, orientation="h", name=axis, marker_color=shade)
    return chart.update_yaxes(autorange="reversed", type="category")


def confusion_chart(counts: pd.DataFrame) -> go.Figure:
    names = [literal(name) for name in counts.index]
    shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
    chart = theme.figure("Predicted", "Actual", height=min(170 + 45 * len(names), 800), xaxis_type="category")
    chart.add_heatmap(
        x=names,
        y=names,
        z=shares,
        text=counts.map("{:,}".format).to_numpy(),
        texttemplate="%{text}",
        textfont={"color": "#1b2533", "size": 14 if len(names) < 10 else None},
        hovertemplate="%{z:.1%} of %{y} predicted as %{x}<extra></extra>",
        colorscale=["#eef3f9", theme.SKY],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    return chart.update_yaxes(autorange="reversed", type="category", showgrid=False)


def _padded(values: Array) -> tuple[float, float]:
    margin = 0.05 * (np.ptp(values) or 1.0)
    return values.min() - margin, values.max() + margin
