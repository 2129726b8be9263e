"""Fisher's idea in two dimensions: a line to turn by hand. Every angle is in the figure, so it follows the drag."""

import numpy as np
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.figures.discriminant import class_bars, class_points, class_scatters, class_shares
from linearlab.inference.discrimination import Discrimination
from linearlab.presentation.wording import number

_STEP = 3


def best_angle(found: Discrimination, pair: tuple[int, int]) -> float:
    x, y = found.best_direction(found.plane(pair))
    return float(np.degrees(np.arctan2(y, x)) % 180)


def turning_line(found: Discrimination, pair: tuple[int, int]) -> go.Figure:
    plane, best = found.plane(pair), best_angle(found, pair)
    angles = best % _STEP + np.arange(0, 180, _STEP)
    directions = np.array([np.cos(np.radians(angles)), np.sin(np.radians(angles))])
    ratios, classes = found.fisher_ratios(plane @ directions), class_points(found, plane, 1500)
    reach = 1.05 * np.quantile(np.hypot(*np.hstack([points for points, _ in classes])), 0.995)
    edges, peak = np.linspace(-reach, reach, 41), int(best // _STEP)
    first = (peak + len(angles) // 3) % len(angles)

    ends = [np.outer(direction, [-reach, reach]).round(3).tolist() for direction in directions.T]
    shares = [[class_shares(way @ points, weights, edges) for points, weights in classes] for way in directions.T]
    chart = _panels(found, pair, reach, float(np.max(shares)))
    # The traces that turn come first: the line, its mark on the curve, and the histograms.
    chart.add_scatter(
        x=ends[first][0], y=ends[first][1], mode="lines", line_color=theme.RED, name="Your line", zorder=2
    )
    on_curve = {"xaxis": "x3", "yaxis": "y3", "showlegend": False}
    dot = {"color": theme.RED, "size": 11}
    chart.add_scatter(x=[angles[first]], y=[ratios[first]], marker=dot, name="Your line", zorder=2, **on_curve)
    for bars in class_bars(found, edges, shares[first]):
        chart.add_trace(bars.update(xaxis="x2", yaxis="y2", showlegend=False))
    turning = list(range(len(chart.data)))
    chart.add_traces(class_scatters(found, classes))
    chart.add_scatter(x=ends[peak][0], y=ends[peak][1], mode="lines", line=theme.GUIDE, name="Best line")
    chart.add_scatter(x=angles, y=ratios, mode="lines", line_color=theme.GREY, name="Fisher's ratio", **on_curve)
    chart.add_annotation(x=best, y=ratios[peak], xref="x3", yref="y3", text="best", ax=0, ay=-20, arrowcolor=theme.GREY)

    middles = [chart.data[2].x.round(3).tolist()] * len(classes)
    steps = [
        {
            "label": f"{angle:.0f}°, Fisher's ratio {number(ratio)}",
            "method": "restyle",
            "args": [{"x": [x, [angle], *middles], "y": [y, [ratio], *np.round(heights, 4).tolist()]}, turning],
        }
        for angle, ratio, (x, y), heights in zip(angles, ratios, ends, shares, strict=True)
    ]
    slider = {
        "steps": steps,
        "active": first,
        "y": 1.08,
        "yanchor": "bottom",
        "pad": {"t": 0, "b": 0},
        "currentvalue": {"prefix": "Drag to turn the line: ", "font": {"color": theme.RED, "size": 15}},
        "font": {"color": "rgba(0,0,0,0)", "size": 1},
        "bgcolor": theme.GREY,
        "activebgcolor": theme.RED,
        "ticklen": 0,
        "minorticklen": 0,
    }
    return chart.update_layout(sliders=[slider])


def _panels(found: Discrimination, pair: tuple[int, int], reach: float, tallest: float) -> go.Figure:
    right = {"domain": (0.67, 1), "zeroline": False}
    return theme.figure(
        *(f"{found.columns[column]} (standardised)" for column in pair),
        height=560,
        barmode="overlay",
        bargap=0,
        margin_t=110,
        xaxis={"domain": (0, 0.5), "range": (-reach, reach), "constrain": "domain"},
        yaxis={"range": (-reach, reach), "scaleanchor": "x", "constrain": "domain"},
        xaxis2=right | {"anchor": "y2", "title": "Position along your line", "range": (-reach, reach)},
        yaxis2={
            "domain": (0.6, 1),
            "anchor": "x2",
            "title": "Share of class",
            "range": (0, tallest),
            "tickformat": ".0%",
        },
        xaxis3=right | {"anchor": "y3", "title": "Angle (degrees)", "range": (0, 180), "dtick": 45},
        yaxis3={"domain": (0, 0.38), "anchor": "x3", "title": "Fisher's ratio", "rangemode": "tozero"},
    )
