"""Pictures of a link function."""

from dataclasses import dataclass, replace

import numpy as np
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.findings import InputError
from linearlab.fitting.estimation import linear_predictors
from linearlab.kernel.rows import Array
from linearlab.solvers.families import mean_range
from linearlab.solvers.links import INVERSES
from linearlab.teaching.parts import add_curve, add_rows, group_means
from linearlab.teaching.small_fit import SmallFit


def link_charts(small: SmallFit) -> tuple[go.Figure, go.Figure]:
    """Groups of rows on the response's own scale, and again on the link's."""
    spec = small.problem.spec
    link, inverse, (low, high) = (
        small.estimate.objective.glm.family.link,
        INVERSES[spec.link_name].mean,
        mean_range(spec.traits.support),
    )
    fitted, observed = group_means(small, small.eta, inverse(small.eta), small.rows.y)
    scores = link(fitted)
    margin = 0 if spec.link_name in ("inverse", "sqrt") else np.ptp(scores) / 4
    grid = np.linspace(scores.min() - margin, scores.max() + margin, 100)
    curved = theme.figure("Linear predictor, η", f"Mean of {small.response}")
    add_rows(add_curve(curved, grid, inverse(grid), "Model", theme.BLUE), scores, observed, "Groups of rows")
    inside = (low < observed) & (observed < high)  # A mean on the edge of its range has no place on the link's scale.
    straight = theme.figure("Linear predictor, η", f"{spec.link_name}(mean of {small.response})")
    add_curve(straight, grid, grid, "Model", theme.BLUE)
    return curved, add_rows(straight, scores[inside], link(observed[inside]), "Groups of rows")


@dataclass(frozen=True, eq=False)
class TwoLogs:
    """Each row's prediction from a log link, and from least squares on the logarithm of the positive responses."""

    small: SmallFit
    linked: Array
    logged: Array

    @classmethod
    def of(cls, small: SmallFit) -> "TwoLogs":
        rows = small.rows
        if rows.y.min() < 0 or not rows.y.any():
            raise InputError("This picture needs a response with logarithms: never negative, and not always zero.")
        if small.problem.spec.link_name != "log":
            rows = replace(rows, offset=None)
            small = small.changed(rows, model="quasipoisson", link="log")
        positive = rows.take(np.flatnonzero(rows.y > 0))
        logged = small.changed(replace(positive, y=np.log(positive.y)), model="linear", link=None, power=None)
        return cls(small, np.exp(small.eta), np.exp(linear_predictors(logged.estimate, rows)[0]))

    def chart(self) -> go.Figure:
        small = self.small
        observed, linked, logged = group_means(small, self.linked, small.rows.y, self.linked, self.logged, groups=10)
        groups = np.arange(len(observed)) + 1
        chart = theme.figure("Groups of rows, from lowest to highest prediction", f"Mean of {small.response}")
        add_curve(chart, groups, linked, "Log link", theme.BLUE)
        add_curve(chart, groups, logged, "Regression on log y", theme.ORANGE, "dash")
        return add_rows(chart, groups, observed, "Observed").update_xaxes(dtick=1)
