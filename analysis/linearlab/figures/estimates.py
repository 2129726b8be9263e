"""Figures of a model's estimates: the forest plot, effect curves and the penalty's path."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from linearlab.figures import theme
from linearlab.figures.theme import literal
from linearlab.fitting import Fit
from linearlab.presentation import wording
from linearlab.presentation.tables import term_table
from linearlab.saved import Model

_MOST_PATHS = 60
_LABEL_LENGTH = 42
# Roundest first: each is used if it has room.
_RATIO_TICKS = (10, 0.1, 100, 0.01, 1000, 0.001, 2, 0.5, 5, 0.2, 20, 0.05, 3, 0.3, 1.5, 0.7, 1.2, 0.8, 0.6, 1.1, 0.9)


def forest(model: Model, crude: pd.DataFrame | None = None, most: int = 40) -> go.Figure | None:
    """Each term's estimate and interval, as a ratio where that applies; beside the crude ones, if given.

    A number is shown for a natural step, such as 1,000, so that units do not hide it. The terms of the predictor of
    interest come first, on a shaded ground.
    """
    terms = term_table(model)
    terms = terms[(terms["column"] != "") & (terms["is_reference"] | np.isfinite(terms["estimate"]))]
    if not (~terms["is_reference"]).any():
        return None
    title = wording.ratio_name(model) or f"Change in {_linear_scale(model)}"
    if terms["conf_low"].notna().any():
        title += f" ({model.spec.confidence * 100:g}% CI)"
    of_interest = [term for term in model.equation.encoding.terms if model.spec.interest in term.columns]
    terms = terms.assign(leads=terms["column"].isin([":".join(term.columns) for term in of_interest]))
    terms = terms.sort_values("leads", ascending=False, kind="stable")
    if len(terms) > most:
        terms = terms[~terms["is_reference"] | terms["leads"]]
    if len(terms) > most:
        title += f", {'of interest and ' * bool(of_interest)}strongest {most} of {len(terms):,}"
        strength = terms["statistic"].abs().fillna(terms["size"]).fillna(0).to_numpy()
        terms = terms.iloc[np.sort(np.lexsort((-strength, ~terms["leads"]))[:most])]
    is_ratio, steps = wording.ratio_name(model) is not None, terms["step"].to_numpy()
    labels = [
        shortened(term) + (f" (per {step:,.15g})" if step != 1 else "")
        for term, step in zip(wording.term_names(model, terms.index), steps, strict=True)
    ]

    chart = theme.figure(
        title, "", height=max(380, 110 + (24 if crude is None else 34) * len(terms)), showlegend=crude is not None
    )
    series = (
        [("Adjusted", terms, 0.0)]
        if crude is None
        else [("Adjusted", terms, 0.17), ("Crude", crude.reindex(terms.index), -0.17)]
    )
    rows, reached = np.arange(len(terms)), [0.0]
    for index, (name, table, shift) in enumerate(series):
        ends = table[["estimate", "conf_low", "conf_high"]].to_numpy(float).T * steps
        reached += list(ends[np.isfinite(ends)])
        estimate, low, high = np.exp(np.clip(ends, -40, 40)) if is_ratio else ends
        figures = (wording.with_interval(model, row, as_ratio=True) for row in ends.T)
        texts = [
            f"{literal(label)}: {e}" + (f" ({a} to {b})" if a else "")
            for label, (e, a, b) in zip(labels, figures, strict=True)
        ]
        bars = {"array": high - estimate, "arrayminus": estimate - low, "width": 0, "thickness": 2}
        marker = theme.marker(index, size=9, opacity=1)
        chart.add_scatter(
            x=estimate,
            y=rows + shift,
            error_x=bars,
            mode="markers",
            marker=marker,
            name=name,
            hovertext=texts,
            hoverinfo="text",
        )
    references = rows[terms["is_reference"]]
    hollow = {"color": theme.GREY, "symbol": "circle-open", "size": 8}
    chart.add_scatter(
        x=[int(is_ratio)] * len(references),
        y=references,
        mode="markers",
        marker=hollow,
        name="Reference",
        hoverinfo="name",
    )
    chart.add_shape(type="line", x0=int(is_ratio), x1=int(is_ratio), y0=0, y1=1, yref="paper", line=theme.GUIDE)
    if 0 < (leading := terms["leads"].sum()) < len(terms):
        shade = {"fillcolor": theme.faded(theme.BLUE, 0.08), "line_width": 0, "layer": "below"}
        chart.add_shape(type="rect", x0=0, x1=1, xref="paper", y0=-0.5, y1=leading - 0.5, **shade)
    chart.update_yaxes(
        tickvals=rows, ticktext=[literal(label) for label in labels], range=[len(rows) - 0.4, -0.6], showgrid=False
    )
    return chart.update_xaxes(ratio_axis(min(reached), max(reached)) if is_ratio else {}, showgrid=True)


def ratio_axis(low: float, high: float) -> dict[str, object]:
    """A log axis with round ratios as its ticks."""
    span = high - low
    if span < 0.2 or span > 9:
        return {"type": "log", "exponentformat": "power", "nticks": 5}
    ticks = [1.0]
    for tick in _RATIO_TICKS:
        if (
            low - span / 10 < np.log(tick) < high + span / 10
            and np.abs(np.log(np.divide(ticks, tick))).min() > span / 7
        ):
            ticks.append(tick)
    return {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:,g}" for tick in ticks]}


def _linear_scale(model: Model) -> str:
    link = model.equation.link
    return (
        wording.response_name(model) if link == "identity" else "log odds" if link == "logit" else f"the {link} scale"
    )


def shortened(label: str) -> str:
    half = _LABEL_LENGTH // 2
    return label if len(label) <= _LABEL_LENGTH else f"{label[:half]}…{label[1 - half :]}"


def effect_plot(fit: Fit, column: str, by: str | None = None) -> go.Figure:
    """The average prediction, with its band, as one predictor varies: a line for each class, or value of `by`."""
    model, classes = fit.model, fit.problem.response.classes
    is_multiclass, is_factor = len(classes) > 2, column in model.equation.encoding.factors
    by = None if is_multiclass else by
    curve = fit.effect_curve(column, by)
    chart = theme.figure(
        model.preparation.display_name(column), wording.mean_name(model), showlegend=bool(by) or is_multiclass
    )
    if is_multiclass:
        chart.update_layout(height=chart.layout.height + 12 * len(classes))  # Room for the legend.
    for index, (key, part) in enumerate(curve.groupby("by" if by else "outcome", sort=False)):
        name = literal(classes[index] if is_multiclass else f"{by} = {_value(key)}" if by else "Prediction")
        draw = _add_points if is_factor or len(part) <= 2 else _add_line
        draw(chart, part if not by else part.drop(columns=["pred_low", "pred_high"], errors="ignore"), index, name)
    return chart


def _value(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _add_points(chart: go.Figure, part: pd.DataFrame, index: int, name: str) -> None:
    x, estimate = [literal(_value(value)) for value in part["value"]], part["estimate"]
    bars = {
        "array": part["conf_high"] - estimate,
        "arrayminus": estimate - part["conf_low"],
        "width": 0,
        "thickness": 2,
    }
    marker = theme.marker(index, size=10, opacity=1)
    chart.add_scatter(x=x, y=estimate, error_y=bars, mode="markers", marker=marker, name=name)
    chart.update_layout(xaxis_type="category", scattermode="group", scattergap=0.7)


def _add_line(chart: go.Figure, part: pd.DataFrame, index: int, name: str) -> None:
    x, colour = part["value"].to_numpy(), theme.colour(index)
    outline = {"x": np.concatenate([x, x[::-1]]), "y": np.concatenate([part["conf_low"], part["conf_high"][::-1]])}
    quiet = {"hoverinfo": "skip", "showlegend": False, "legendgroup": name}
    chart.add_scatter(**outline, fill="toself", mode="none", fillcolor=theme.faded(colour), **quiet)
    for _, bound in part.filter(like="pred_").items():
        chart.add_scatter(x=x, y=bound, mode="lines", line={"color": colour, "width": 1, "dash": "dot"}, **quiet)
    line = {"color": colour, "width": 2.5}
    chart.add_scatter(x=x, y=part["estimate"], mode="lines", line=line, name=name, legendgroup=name)


def strongest(model: Model) -> str:
    """The predictor of interest, or else the one that moves the prediction most, as far as the coefficients tell."""
    if model.spec.interest:
        return model.spec.interest
    terms, predictors = term_table(model), model.equation.encoding.predictors
    sizes = terms["size"][terms["column"].isin(predictors)].fillna(0).groupby(terms["column"], sort=False).max()
    return sizes.idxmax() if len(sizes) else predictors[0]


def partner(fit: Fit, column: str) -> str | None:
    """The first predictor that interacts with `column`."""
    terms = (term for term in fit.problem.encoding.terms if column in term.columns)
    return next((other for term in terms for other in term.columns if other != column), None)


def penalty_charts(fit: Fit) -> list[go.Figure]:
    """The coefficients along the path of penalties and, if the penalty was chosen, the held-out error."""
    path = fit.estimate.path
    if path is None:
        return []
    paths = theme.figure("Penalty (weaker to the right)", "Standardised coefficient")
    sizes = np.abs(path.coefficients).max(axis=0)
    paths.update_layout(showlegend=bool(np.count_nonzero(sizes) <= len(theme.PALETTE)))
    for index, at in enumerate(np.argsort(-sizes)[: min(np.count_nonzero(sizes), _MOST_PATHS)]):
        name = literal(fit.coefficients.index[at])
        paths.add_scatter(
            x=path.penalties, y=path.coefficients[:, at], mode="lines", name=name, line_color=theme.colour(index)
        )
    charts = [paths]
    if not np.isnan(path.errors).all():
        errors = theme.figure("Penalty (weaker to the right)", "Held-out mean deviance (± 1 SE)")
        bars = {"array": path.error_margins, "width": 0, "color": theme.faded(theme.BLUE, 0.4)}
        charts.append(errors.add_scatter(x=path.penalties, y=path.errors, error_y=bars, mode="markers", name="Error"))
    for chart in charts:
        chart.add_shape(
            type="line",
            x0=path.penalty,
            x1=path.penalty,
            y0=0,
            y1=1,
            yref="paper",
            line=theme.GUIDE,
            label={"text": "used", "textposition": "end", "textangle": 0, "xanchor": "right", "yanchor": "bottom"},
        )
        chart.update_xaxes(type="log", autorange="reversed", exponentformat="power", dtick=1)
    return charts
