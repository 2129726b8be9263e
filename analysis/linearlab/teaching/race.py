"""The six descent solvers, side by side on one loss."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.kernel.rows import Array
from linearlab.solvers.algebra import unit_scale
from linearlab.solvers.descent import Descent, descend
from linearlab.solvers.step_rules import NAMES, TAKE_A_RATE
from linearlab.spec import Scaling
from linearlab.teaching.parts import add_contours, add_curve, add_mark, add_path
from linearlab.teaching.small_fit import SmallFit

_DASHES = ("solid", "dot", "dash", "solid", "dashdot", "longdash")
_MOST_DRAWN = 300
_GRID = 36
_WIDE = 2.2


@dataclass(frozen=True, eq=False)
class Race:
    small: SmallFit
    scaling: Scaling | None
    rate: float | None
    start: tuple[float, ...] | None
    iterations: int

    @cached_property
    def runs(self) -> list[Descent]:
        surface = self.small.surface
        return [surface.descend(name, self._rate(name), self.start, self.iterations, self.scaling) for name in NAMES]

    def standings(self) -> pd.DataFrame:
        rows = {
            NAMES[run.solver]: {
                "Result": run.outcome,
                "Iterations": run.iterations,
                "Milliseconds": 1000 * run.seconds[-1],
                "Mean loss": run.losses[-1],
                "Distance left": self.small.surface.distances(run.points[-1]),
            }
            for run in self.runs
        }
        return pd.DataFrame.from_dict(rows, orient="index")

    def charts(self) -> dict[str, go.Figure]:
        surface, counts = self.small.surface, [np.arange(len(run.losses)) + 1 for run in self.runs]
        lowest = surface.stages(self.runs[0].points[0])[-1].at(self.small.estimate.beta).value.loss
        excess = [np.maximum(run.losses - lowest, 1e-15 * run.losses[0]) for run in self.runs]
        distances = [surface.distances(run.points) for run in self.runs]
        distances = [np.maximum(each, 1e-10 * each[0]) for each in distances]
        times = [1000 * np.maximum(run.seconds, run.seconds[:2].max() / 10) for run in self.runs]
        charts = {
            "race-iterations": self._progress("Iteration + 1", "Loss above the minimum", counts, excess),
            "race-time": self._progress("Milliseconds", "Loss above the minimum", times, excess),
            "race-distance": self._progress("Iteration + 1", "Distance to the exact solution", counts, distances),
        }
        return charts | ({"race-paths": self._paths()} if self._has_plane else {})

    @property
    def _has_plane(self) -> bool:
        return len(self.small.estimate.beta) > 1

    def _rate(self, solver: str) -> float | None:
        return self.rate if solver in TAKE_A_RATE else None

    def _progress(self, x_title: str, y_title: str, xs: list[Array], ys: list[Array]) -> go.Figure:
        powers = {"type": "log", "exponentformat": "power", "minorloglabels": "none"}
        chart = theme.figure(x_title, y_title, height=320, xaxis=powers, yaxis=powers, showlegend=not self._has_plane)
        for number, (name, x, y) in enumerate(zip(NAMES.values(), xs, ys, strict=True)):
            drawn = _thinned(len(x))
            add_curve(chart, x[drawn], y[drawn], name, theme.colour(number), _DASHES[number])
        return chart

    def _paths(self) -> go.Figure:
        """A second race, over the two most entangled coefficients, so that every path lies on the contours drawn."""
        surface, exact, start = self.small.surface, self.small.estimate, self.runs[0].points[0]
        basis, stages = surface.basis(self.scaling), surface.stages(start)
        labels = self.small.coefficients.index
        labels = labels if self.scaling == "none" else labels[exact.columns.kept]
        pair = _most_entangled(basis.T @ stages[0].hessian(exact.beta) @ basis)
        best, first = (np.linalg.lstsq(basis, point)[0][pair] for point in (exact.beta, start))
        planes = [stage.rebased(exact.beta - basis[:, pair] @ best, basis[:, pair]) for stage in stages]

        is_scaled, gaps = self.scaling != "none", np.abs(best - first)
        # Scaled coefficients share a unit. Drawn to scale, gradients cross the contours at right angles.
        reach = max(gaps[0] / _WIDE, gaps[1]) * np.array([_WIDE, 1]) if is_scaled else gaps
        middle, reach = 0.6 * best + 0.4 * first, 0.9 * np.where(reach > 0, reach, 1.0)
        x, y = np.linspace(middle - reach, middle + reach, _GRID).T
        losses = np.array([[planes[-1].at(np.array([a, b])).value.loss for a in x] for b in y])
        heights = np.sqrt(np.abs(losses - planes[-1].at(best).value.loss))
        chart = theme.figure(*(label + " (scaled)" * is_scaled for label in labels[pair]), height=460)
        if is_scaled:
            chart.update_xaxes(constrain="domain").update_yaxes(scaleanchor="x", constrain="domain")
        add_contours(chart, x, y, np.where(np.isfinite(heights), heights, np.nan))
        for number, (solver, name) in enumerate(NAMES.items()):
            run = descend(planes, first, solver, np.eye(2), rate=self._rate(solver), iterations=self.iterations)
            path = run.points[_thinned(len(run.points))]
            add_path(chart, path, name, theme.colour(number), _DASHES[number], mode="lines+markers", marker_size=5)
        return add_mark(chart, best, "Exact", theme.GREY, "star")


def _most_entangled(hessian: Array) -> Array:
    scale = unit_scale(hessian)
    rows, columns = np.triu_indices(len(hessian), 1)
    correlations = np.abs(hessian * scale * scale[:, None])[rows, columns]
    chosen = correlations.argmax() if correlations.max() > 1e-6 else len(rows) - 1
    return np.array([rows[chosen], columns[chosen]])


def _thinned(length: int) -> Array:
    """Every early iteration, and ever fewer of the later ones."""
    return np.unique(np.geomspace(1, length, _MOST_DRAWN).round().astype(int)) - 1
