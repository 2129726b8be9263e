"""The report: one HTML file, with its charts and their library inside it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from linearlab.export.methods import versions
from linearlab.export.paper import Paper
from linearlab.export.script import script
from linearlab.export.typeset import TEMPLATES
from linearlab.figures.checks import check_charts, fit_chart
from linearlab.figures.discriminant import confusion_chart, loadings_chart, projection
from linearlab.figures.estimates import effect_plot, forest, partner, penalty_charts
from linearlab.figures.publishing import means_chart, subgroup_forest
from linearlab.figures.thresholds import decision_charts
from linearlab.findings import InputError
from linearlab.fitting import Fit
from linearlab.fitting.checks import Diagnosis
from linearlab.inference.discrimination import Discrimination
from linearlab.model.decision import Decision
from linearlab.presentation import wording
from linearlab.presentation.narrative import sentences
from linearlab.presentation.tables import equation_text, term_table
from linearlab.thresholds.curve import ThresholdCurve
from linearlab.validation.confusion import held_out_confusion

_MOST_EFFECT_PLOTS = 6


def report(paper: Paper) -> bytes:
    fit, model = paper.fit, paper.fit.model
    drawn = {name: [t.estimates for t in tables if t.estimates is not None] for name, tables in paper.sections.items()}
    # Whatever needs the rows is left out of the report of a fit on a cluster.
    diagnosis = Diagnosis(fit) if fit.problem.is_in_memory else None
    checks = [(c, check_charts(diagnosis, c.name)) for c in diagnosis.checks.values()] if diagnosis else []
    page = TEMPLATES.get_template("report.html").render(
        title=f"{wording.model_title(model)} of {model.response.name}",
        fit=fit,
        today=date.today(),
        sentences=sentences(model),
        findings=[f for f in dict.fromkeys([*fit.findings, *fit.table.findings]) if f.code != "event"],
        report_tables=paper.sections,
        means_charts=[means_chart(means) for means in drawn.get("means", [])[::2]],
        subgroup_charts=[subgroup_forest(model, effects) for effects in drawn.get("subgroups", [])],
        discriminant=_discriminant_charts(fit) if diagnosis else {},
        forest=None if fit.estimate.discriminant else forest(model, *drawn.get("crude", [])),
        # With many classes it would repeat an effect plot.
        fit_chart=fit_chart(diagnosis) if diagnosis and not model.equation.is_multiclass else None,
        penalty_charts=penalty_charts(fit),
        effect_plots=list(_effect_plots(fit)) if diagnosis else [],
        checks=checks,
        decision=fit.decision,
        held_out=_held_out(fit.decision),
        threshold_charts=decision_charts(fit.decision) if fit.decision else [],
        equation=equation_text(model),
        methods=paper.methods,
        script=script(paper, fit.table.name).decode(),
        versions=versions(),
        plotly_js=get_plotlyjs(),
    )
    return page.encode()


def _discriminant_charts(fit: Fit) -> dict[str, go.Figure]:
    if not fit.estimate.discriminant:
        return {}
    found = Discrimination(fit.problem, fit.estimate.discriminant)
    charts = {"projection": projection(found), "loadings": loadings_chart(found)}
    with suppress(InputError):  # A class can be too small to hold any of it out.
        charts["confusion"] = confusion_chart(held_out_confusion(fit))
    return charts


def _effect_plots(fit: Fit) -> Iterator[go.Figure]:
    """For the predictors with the strongest evidence or, without tests, the largest effects."""
    terms, predictors = term_table(fit.model), fit.problem.encoding.predictors
    strength = terms["statistic"].abs().fillna(terms["size"]).groupby(terms["column"]).max().reindex(predictors)
    strongest = {fit.spec.interest, *strength.fillna(0).nlargest(_MOST_EFFECT_PLOTS).index}
    for column in predictors:
        if column in strongest:
            yield effect_plot(fit, column, partner(fit, column)).update_layout(height=320)


def _held_out(decision: Decision | None) -> pd.DataFrame | None:
    """What the threshold did on rows that the model had not seen."""
    if not (decision and decision.curve):
        return None
    curve = ThresholdCurve.from_saved(decision.curve)
    point = curve.at_prevalence(decision.policy.prevalence if decision.policy else None).at(decision.threshold)
    rates = {
        "Precision": (point.precision, *point.precision_interval()),
        "Recall": (point.recall, *point.recall_interval()),
    }
    figures = {
        "Positives caught": f"{point.tp:,} of {curve.positives:,}",
        "False alarms": f"{point.fp:,} of {curve.negatives:,} negatives",
        **{
            f"{name} (95% CI)": "nothing flagged" if pd.isna(rate) else f"{rate:.1%} ({low:.1%} to {high:.1%})"
            for name, (rate, low, high) in rates.items()
        },
    }
    return pd.Series(figures, name="On held-out rows").rename_axis("Measure").to_frame()
