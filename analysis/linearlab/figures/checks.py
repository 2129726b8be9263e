"""Figures that set a fit beside its data."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.figures.estimates import effect_plot, partner
from linearlab.figures.theme import literal
from linearlab.fitting.checks import Diagnosis
from linearlab.fitting.diagnostics import QQ_ROWS
from linearlab.inference.experience import equal_groups
from linearlab.kernel.rows import Array
from linearlab.presentation import wording
from linearlab.solvers.links import INVERSES


def fit_chart(diagnosis: Diagnosis) -> go.Figure | None:
    """The one picture that best shows how this kind of model follows its data."""
    fit = diagnosis.fit
    encoding, spec, response = fit.problem.encoding, fit.spec, fit.problem.response
    if not encoding.predictors:
        return None
    column = (encoding.numbers or encoding.predictors)[0]
    if len(response.classes) > 2:
        return effect_plot(fit, column, partner(fit, column))
    if (
        len(encoding.numbers) == 1
        and len(encoding.predictors) <= 2
        and fit.problem.rows.offset is None
        and not encoding.dates
    ):
        return _curve_over_data(diagnosis, column)
    if spec.traits.response == "event":
        return _probability_curve(diagnosis)
    if spec.exposure or np.mean(fit.problem.rows.y == 0) > 0.5:
        return experience_chart(diagnosis)
    chart = _scatter(
        diagnosis,
        f"Fitted {wording.response_name(fit.model)}",
        f"Observed {wording.response_name(fit.model)}",
        fit.rows["fitted"],
        fit.rows["observed"],
    )
    return _with_diagonal(chart, fit.rows["fitted"].to_numpy())


def _curve_over_data(diagnosis: Diagnosis, column: str) -> go.Figure:
    fit, rows = diagnosis.fit, diagnosis.fit.problem.rows
    by = next((name for name in fit.problem.encoding.predictors if name != column), None)
    x, y = rows.numbers[column], np.exp(rows.y) if fit.problem.response.log else rows.y
    shown = theme.thinned(np.nan_to_num(x), y)
    chart = effect_plot(fit, column, by)
    if chart.layout.xaxis.type == "category":
        return chart
    marker = {"color": theme.GREY, "size": 5, "opacity": 0.45}
    chart.add_scatter(x=x[shown], y=y[shown], mode="markers", marker=marker, name="Rows", showlegend=False, zorder=-1)
    return _noting(chart, len(shown), len(x))


def _probability_curve(diagnosis: Diagnosis) -> go.Figure:
    fit, groups = diagnosis.fit, diagnosis.by_fitted
    link = fit.estimate.objective.glm.family.link
    scores = link(np.clip(groups["expected"].to_numpy(), 1e-6, 1 - 1e-6))
    margin = (np.ptp(scores) or 1.0) / 6
    grid = np.linspace(scores.min() - margin, scores.max() + margin, 100)
    scale = "log odds" if fit.spec.link_name == "logit" else f"{fit.spec.link_name} scale"
    chart = theme.figure(f"The model's score ({scale})", wording.mean_name(fit.model))
    chart.add_scatter(
        x=grid, y=np.clip(INVERSES[fit.spec.link_name].mean(grid), 0, 1), mode="lines", name="Fitted", line_width=2.5
    )
    marker = theme.marker(1, size=9, opacity=1)
    return chart.add_scatter(
        x=scores,
        y=groups["actual"],
        mode="markers",
        marker=marker,
        name="Observed in groups",
        hovertext=_row_counts(groups),
    )


def experience_chart(diagnosis: Diagnosis, column: str | None = None) -> go.Figure:
    """Actual against expected, by a column or by tenth of the prediction. Bars show what chance alone allows."""
    groups = diagnosis.by_column(column) if column else diagnosis.by_prediction()
    names = [literal(name) for name in groups.index] if column else np.arange(len(groups)) + 1
    response = diagnosis.fit.problem.response
    title = f"Mean {response.name}" if response.log else wording.mean_name(diagnosis.fit.model)
    chart = theme.figure(
        diagnosis.fit.table.preparation.display_name(column) if column else "Tenths, from lowest to highest prediction",
        title,
        xaxis_type="category",
    )
    bars = {"array": groups["margin"], "width": 0, "thickness": 10, "color": theme.faded(theme.BLUE, 0.25)}
    if diagnosis.fit.model.kind.support in ("nonnegative", "positive", "unit"):
        bars["arrayminus"] = groups["margin"].clip(upper=groups["expected"].clip(lower=0))
    if column and (exposure := diagnosis.fit.spec.exposure):
        grey = theme.faded(theme.GREY, 0.2)
        chart.add_bar(x=names, y=groups["exposure"], yaxis="y2", marker_color=grey, name="Exposure")
        axis = {"overlaying": "y", "side": "right", "showgrid": False, "range": [0, 2.5 * groups["exposure"].max()]}
        chart.update_layout(yaxis2=axis | {"title": literal(f"Total {exposure}"), "tickmode": "auto"})
    mode = "markers" if column else "lines+markers"
    chart.add_scatter(x=names, y=groups["expected"], error_y=bars, mode=mode, marker_color=theme.BLUE, name="Expected")
    marker = theme.marker(1, size=9, opacity=1)
    return chart.add_scatter(
        x=names, y=groups["actual"], mode="markers", marker=marker, name="Actual", hovertext=_row_counts(groups)
    )


def check_charts(diagnosis: Diagnosis, name: str) -> list[go.Figure]:
    """The figures that go with one check; some checks are only a number."""
    kind = diagnosis.fit.model.kind
    is_coarse = kind.family.is_discrete or kind.support == "nonnegative"
    makers: dict[str, list[Callable[[Diagnosis], go.Figure]]] = {
        "shape": [_binned_residuals, _calibration] if is_coarse else [_residuals_against_fitted],
        "zeros": [_rootogram],
        "distribution": [_quantile_plot],
        "spread": [_scale_location],
        "overdispersion": [_scale_location],
        "influence": [_influence],
        "collinearity": [_inflation],
    }
    return [make(diagnosis) for make in makers.get(name, [])]


def _rootogram(diagnosis: Diagnosis) -> go.Figure:
    """Tukey's: each observed bar hangs from the expected curve, and reaches zero if the model is right."""
    table = diagnosis.count_frequencies
    observed, expected = np.sqrt(table["observed"]), np.sqrt(table["expected"].clip(lower=0))
    name = diagnosis.fit.table.preparation.display_name(diagnosis.fit.problem.response.column)
    chart = theme.figure(name, "√rows", showlegend=True, xaxis_dtick=1 + len(table) // 16)
    texts = [f"{row.observed:,.0f} observed, {row.expected:,.1f} expected" for row in table.itertuples()]
    look = {"marker_color": theme.faded(theme.BLUE, 0.5), "hovertext": texts, "hoverinfo": "text"}
    chart.add_bar(x=table.index, y=observed, base=expected - observed, name="Observed, hung from the curve", **look)
    chart.add_scatter(x=table.index, y=expected, mode="lines+markers", line_color=theme.ORANGE, name="Expected")
    return _with_level(chart, 0)


def _residuals_against_fitted(diagnosis: Diagnosis) -> go.Figure:
    rows = diagnosis.fit.rows
    chart = _scatter(diagnosis, "Fitted value", "Standardised residual", rows["fitted"], rows["standardised"])
    return _with_trend(_with_level(chart, 0), rows["fitted"].to_numpy(), rows["standardised"].to_numpy())


def _scale_location(diagnosis: Diagnosis) -> go.Figure:
    rows = diagnosis.fit.rows
    sizes = np.sqrt(rows["standardised"].abs())
    chart = _scatter(diagnosis, "Fitted value", "√|standardised residual|", rows["fitted"], sizes)
    return _with_trend(chart, rows["fitted"].to_numpy(), sizes.to_numpy())


def _binned_residuals(diagnosis: Diagnosis) -> go.Figure:
    groups = diagnosis.by_fitted
    x, margin = groups["expected"].to_numpy(), groups["margin"].to_numpy()
    chart = theme.figure("Mean prediction of the group", "Mean residual")
    outline = {"x": np.concatenate([x, x[::-1]]), "y": np.concatenate([margin, -margin[::-1]])}
    chart.add_scatter(
        **outline, fill="toself", mode="none", fillcolor=theme.faded(theme.GREY), name="Within chance", hoverinfo="skip"
    )
    misses = groups["actual"] - groups["expected"]
    chart.add_scatter(
        x=x, y=misses, mode="markers", marker=theme.marker(0, size=8), name="Groups", hovertext=_row_counts(groups)
    )
    return _with_level(chart, 0)


def _calibration(diagnosis: Diagnosis) -> go.Figure:
    groups = diagnosis.by_fitted
    chart = theme.figure("Mean prediction of the group", "Observed mean")
    chart.add_scatter(
        x=groups["expected"],
        y=groups["actual"],
        mode="markers",
        marker=theme.marker(0, size=8),
        name="Groups",
        hovertext=_row_counts(groups),
    )
    return _with_diagonal(chart, groups["expected"].to_numpy())


def _quantile_plot(diagnosis: Diagnosis) -> go.Figure:
    normal, residual = diagnosis.quantiles.to_numpy().T
    chart = theme.figure(
        "Normal quantile", "Standardised residual" if diagnosis.fit.spec.is_least_squares else "Quantile residual"
    )
    chart.add_scatter(x=normal, y=residual, mode="markers", marker=theme.marker(0, size=5), name="Rows")
    rows = diagnosis.fit.problem.source.size
    return _noting(_with_diagonal(chart, normal), min(rows, QQ_ROWS), rows, "evenly spaced")


def _influence(diagnosis: Diagnosis) -> go.Figure:
    rows = diagnosis.fit.rows
    return _with_level(_scatter(diagnosis, "Leverage", "Cook's distance", rows["leverage"], diagnosis.influence), 0)


def _inflation(diagnosis: Diagnosis) -> go.Figure:
    widening = diagnosis.inflation["widening"].nlargest(15)
    chart = theme.figure(
        "Intervals are this many times wider (GVIF^(1/2df))", "", height=max(220, 90 + 24 * len(widening))
    )
    chart.add_bar(
        x=widening,
        y=[literal(name) for name in widening.index],
        orientation="h",
        name="Widening",
        marker_color=theme.BLUE,
    )
    return chart.update_yaxes(autorange="reversed", type="category")


def _scatter(diagnosis: Diagnosis, x_title: str, y_title: str, x: pd.Series, y: pd.Series) -> go.Figure:
    shown = theme.thinned(x.fillna(0), y.fillna(0))
    chart = theme.figure(x_title, y_title, showlegend=False)
    chart.add_scatter(
        x=x.to_numpy()[shown],
        y=y.to_numpy()[shown],
        customdata=diagnosis.fit.table.row_numbers(diagnosis.fit.problem.positions[shown]),
        mode="markers",
        marker=theme.marker(0, size=6 if len(shown) < 1000 else 4, opacity=0.6),
        hovertemplate="Row %{customdata:,}: %{x:.4g}, %{y:.4g}<extra></extra>",
    )
    return _noting(chart, len(shown), len(x))


def _noting(chart: go.Figure, shown: int, rows: int, how: str = "extremes kept") -> go.Figure:
    if shown < rows:
        note = f"{shown:,} of {rows:,} rows, {how}"
        chart.add_annotation(
            text=note, x=1, y=1, xref="paper", yref="paper", yanchor="bottom", showarrow=False, font_color=theme.GREY
        )
    return chart


def _with_trend(chart: go.Figure, x: Array, y: Array) -> go.Figure:
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if len(x) < 20:
        return chart
    groups = equal_groups(x, int(np.clip(np.sqrt(len(x)) / 2, 3, 20)))
    x, y = (np.bincount(groups, values) / np.bincount(groups) for values in (x, y))
    return chart.add_scatter(x=x, y=y, mode="lines", line={"color": theme.ORANGE, "width": 2.5}, name="Average")


def _with_level(chart: go.Figure, level: float) -> go.Figure:
    return chart.add_shape(type="line", x0=0, x1=1, xref="paper", y0=level, y1=level, line=theme.GUIDE)


def _with_diagonal(chart: go.Figure, values: Array) -> go.Figure:
    low, high = values.min(), values.max()
    return chart.add_shape(type="line", x0=low, x1=high, y0=low, y1=high, line=theme.GUIDE)


def _row_counts(groups: pd.DataFrame) -> list[str]:
    return [f"{count:,} rows" for count in groups["rows"]]
