"""The tables of a model's coefficients, tests and fit."""

import pandas as pd

from linearlab.comparison.fits import crude_coefficients
from linearlab.comparison.side_by_side import side_by_side
from linearlab.export.contents import Contents
from linearlab.export.methods import errors_note
from linearlab.export.report_table import ReportTable, estimate_columns, joined
from linearlab.fitting import Fit, fit_spec
from linearlab.fitting.performance import is_of_events
from linearlab.inference.standardised import is_of_amount
from linearlab.presentation import tables as description
from linearlab.presentation import wording


def coefficients(fit: Fit, _: Contents) -> ReportTable:
    model = fit.model
    scale, ratio = model.equation.link, wording.ratio_name(model)
    note = joined(
        "" if scale == "identity" else f"Estimates are on the {'log odds' if scale == 'logit' else scale} scale.",
        f"Intervals are of the {ratio.lower()}." if ratio and model.equation.covariance_factor is not None else "",
        f"Each class is set against {model.response.classes[0]}." if len(model.response.classes) > 2 else "",
        errors_note(fit),
    )
    text = description.rounded_table(description.term_table(model), model)
    return ReportTable("Coefficients", note, description.published_table(model), text)


def crude_and_adjusted(fit: Fit, _: Contents) -> ReportTable:
    model, crude = fit.model, crude_coefficients(fit)
    text, ratio = description.crude_and_adjusted(model, crude), (wording.ratio_name(model) or "").lower()
    terms = description.term_table(model).query("column != ''")
    sides = []
    for kind, table in (("Crude", crude.reindex(terms.index)), ("Adjusted", terms)):
        side = estimate_columns(table.assign(estimate=table["estimate"].mask(terms["is_reference"], 0.0)), model, ratio)
        sides.append(side.add_prefix(f"{kind} "))
    note = "Crude is each predictor alone, on the same rows; adjusted is with all the others."
    if any(len(term.columns) > 1 for term in model.equation.encoding.terms):
        note += " In an interaction, the adjusted figure holds at the partner's reference level, or at zero."
    title = f"Crude and adjusted {ratio or 'estimate'}s"
    return ReportTable(title, joined(note, errors_note(fit)), pd.concat(sides, axis=1), text.rename_axis("Term"), crude)


def standardised(fit: Fit, _: Contents) -> ReportTable:
    table, model = fit.standardised(), fit.model
    unit = f", in SDs of {wording.response_name(model, with_unit=False)}" * is_of_amount(fit.inference)
    note = f"The effect of one SD more of each column, a level's 0/1 column included{unit}. The SDs are taken as known."
    numbers, text = estimate_columns(table, model, wording.ratio_name(model)), description.rounded_table(table, model)
    return ReportTable("Standardised coefficients", joined(note, errors_note(fit)), numbers, text)


def models(fit: Fit, contents: Contents) -> ReportTable:
    return of_models([fit if spec.is_same_model(fit.spec) else fit_spec(fit.table, spec) for spec in contents.models])


def of_models(fits: list[Fit]) -> ReportTable:
    note = (
        "Each model is fitted to its own complete rows. AIC and BIC compare only models of the same rows and response."
    )
    sides = [
        estimate_columns(fit.coefficients, fit.model, wording.ratio_name(fit.model)).add_prefix(f"Model {number}: ")
        for number, fit in enumerate(fits, 1)
    ]
    return ReportTable("Models side by side", note, pd.concat(sides, axis=1), side_by_side(fits))


def within_levels(fit: Fit, _: Contents) -> ReportTable:
    table, model = fit.effects_within_levels(), fit.model
    note = joined(
        "The effect of each predictor within each level of a factor that it interacts with.", errors_note(fit)
    )
    numbers = estimate_columns(table, model, wording.ratio_name(model))
    return ReportTable("Effects within levels", note, numbers, description.rounded_table(table, model))


def term_tests(fit: Fit, _: Contents) -> ReportTable:
    tests, is_robust = fit.joint_tests(), fit.inference.is_robust
    statistic = "Chi-squared" if fit.covariance.df is None else "F"
    numbers = tests.rename(columns={"statistic": statistic, "p_value": "p"}).rename_axis("Term")
    note = f"A type II {test_name(fit)} test of all a term's coefficients at once, given the other terms."
    if fit.estimate.separation and is_robust:
        note += " A separated level has no robust error, so its term's test is empty unless the others show an effect."
    return ReportTable("Tests of whole terms", note, numbers, description.rounded_tests(tests, fit.model))


def test_name(fit: Fit) -> str:
    if fit.estimate.has_infinite and not fit.inference.is_robust:
        return "Wald or, for a separated term, likelihood-ratio"
    if fit.inference.is_robust:
        return "cluster-robust Wald" if fit.spec.cluster else "robust Wald"
    return "penalised likelihood-ratio" if fit.estimate.is_firth else "Wald"


def marginal_effects(fit: Fit, _: Contents) -> ReportTable:
    table, model = fit.marginal_effects(), fit.model
    note = (
        f"The average change in {'probability' if 'events' in fit.statistics else 'the prediction'} for one unit more "
        "of a number, or for a level against its reference. Curves and interactions are taken into account."
    )
    note += " Intervals are by the delta method." * (fit.covariance.factor is not None)
    text = description.rounded_table(table, model, as_ratios=False)
    return ReportTable("Average marginal effects", note, estimate_columns(table, model, None), text)


def statistics(fit: Fit, _: Contents) -> ReportTable:
    model, note = fit.model, ""
    text = description.statistics_table(model)
    values = {label: model.statistics.get(name) for name, label in wording.STATISTIC_NAMES.items()}
    if fit.problem.is_in_memory and is_of_events(fit.problem) and fit.problem.encoding.predictors:
        area = fit.validate(resamples=0).loc["roc_auc", ["apparent", "conf_low", "conf_high"]].to_numpy(float)
        label = f"C statistic ({model.spec.confidence * 100:g}% CI)"
        text.loc[label], values[label] = wording.interval_text(*map(wording.thousandths, area)), area[0]
        note = f"The C statistic is the ROC area on the rows that were fitted, with {area_interval(fit)}."
        note += " It takes no account of the weights." * bool(fit.spec.weights)
    return ReportTable("Model statistics", note, text.assign(Value=text.index.map(values)), text)


def area_interval(fit: Fit) -> str:
    return "Obuchowski's interval for clusters" if fit.spec.cluster else "DeLong's interval"
