"""The collinear classic: x1 is twice x2, and descent and least squares seem to disagree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.fitting import fit
from linearlab.kernel.rows import Array
from linearlab.teaching.parts import add_mark, add_path, space

RATE, STEPS = 0.00002, 2_000_000


@dataclass(frozen=True, eq=False)
class Classic:
    """`frame` has the columns x1, x2 and y. `start` is the intercept and the two slopes."""

    frame: pd.DataFrame
    start: tuple[float, float, float]

    @cached_property
    def matrix(self) -> Array:
        return np.column_stack([np.ones(len(self.frame)), self.frame[["x1", "x2"]]])

    @cached_property
    def shortest(self) -> Array:
        return np.linalg.lstsq(self.matrix, self.frame["y"])[0]

    def unscaled_descent(self, steps: int) -> Array:
        """On a squared loss each step is the same affine map, so a power of its matrix takes them all at once."""
        step = np.eye(4)
        step[:3] -= RATE * self.matrix.T @ np.column_stack([self.matrix, -self.frame["y"]]) / len(self.frame)
        return (np.linalg.matrix_power(step, steps) @ [*self.start, 1])[:3]

    def solutions(self) -> pd.DataFrame:
        ours = fit(self.frame, "y ~ x1 + x2", solver="gd", start=self.start)
        assert ours.trace is not None
        rows = {
            "Unscaled descent": self.unscaled_descent(STEPS),
            "Minimum norm": self.shortest,
            "Default descent": ours.coefficients["estimate"].fillna(0).to_numpy(),
        }
        table = pd.DataFrame(rows, ["Intercept", "b1", "b2"]).T
        squares = np.mean((table.to_numpy() @ self.matrix.T - self.frame["y"].to_numpy()) ** 2, axis=1)
        steps = [STEPS, np.nan, len(ours.trace) - 1]
        return table.assign(**{"2·b1 + b2": 2 * table["b1"] + table["b2"], "Squared error": squares, "Steps": steps})

    def slopes_chart(self) -> go.Figure:
        counts = np.unique([0, *np.geomspace(1, STEPS, 40).round().astype(int)])
        path = np.array([self.unscaled_descent(int(count))[1:] for count in counts])
        chart = theme.figure("b1, the slope of x1", "b2, the slope of x2", height=460)
        chart.update_layout(xaxis_range=(-1.3, 2.2), yaxis={"range": (-1.3, 2.2), "scaleanchor": "x"})
        add_path(chart, self.shortest[1:] + np.outer([-3, 3], [1, -2]), "Equally good fits", theme.GREEN)
        add_path(chart, path, "Unscaled descent", theme.ORANGE, mode="lines+markers", marker_size=5)
        add_mark(chart, path[0], "Start", theme.GREY)
        return add_mark(chart, self.shortest[1:], "Minimum norm", theme.BLUE, "star")

    def planes_chart(self) -> go.Figure:
        chart = space("x1", "x2", "y", (-2.3, -1.0, 0.25))
        x1, x2, y = (self.frame[name] for name in ("x1", "x2", "y"))
        chart.add_scatter3d(x=x1, y=x2, z=y, mode="markers", marker={"size": 2.5, "color": theme.GREEN}, name="Rows")
        corners = np.array([[1, 1, 1, 1], [0, x1.max(), x1.max(), 0], [0, 0, x2.max(), x2.max()]])
        planes = (("Descent", self.unscaled_descent(STEPS), theme.ORANGE), ("Minimum norm", self.shortest, theme.BLUE))
        for name, beta, colour in planes:
            chart.add_mesh3d(
                x=corners[1], y=corners[2], z=beta @ corners, color=colour, opacity=0.4, name=name, showlegend=True
            )
        return chart.update_scenes(aspectmode="cube")
