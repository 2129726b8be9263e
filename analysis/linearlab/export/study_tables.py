"""The tables that go beyond a model's coefficients: Table 1, adjusted means, subgroups and validation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from linearlab.comparison.subgroups import EVERYONE, differences, effects_of, subgroup_fits
from linearlab.description.table_one import INDENT, TableOne
from linearlab.export.contents import Contents
from linearlab.export.estimate_tables import area_interval, test_name
from linearlab.export.methods import errors_note
from linearlab.export.report_table import ReportTable, estimate_columns, joined
from linearlab.findings import counted, listed
from linearlab.fitting import Fit
from linearlab.fitting.optimism import RESAMPLES, Progress
from linearlab.inference.means import MOST_COMPARED
from linearlab.presentation import tables as description
from linearlab.presentation import wording

_SUBGROUP_COUNTS = {"events": "Events", "n": "Rows", "p_interaction": "p for interaction"}
_FEW_CLUSTERS = 20
_MEASURES = {
    "roc_auc": "C statistic",
    "accuracy": "Accuracy",
    "r_squared": "R²",
    "rmse": "Root mean squared error",
    "mae": "Mean absolute error",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "brier": "Brier score",
}


def of_table_one(found: TableOne, rows: str = "") -> ReportTable:
    return ReportTable("Data summary", joined(rows, found.note), found.numbers, found.text)


def data_summary(fit: Fit, contents: Contents) -> ReportTable:
    problem, spec = fit.problem, fit.spec
    columns = [problem.response.column, *filter(None, [spec.trials, spec.exposure]), *problem.encoding.predictors]
    columns = columns if contents.described is None else list(contents.described)
    frame = fit.table.frame.iloc[problem.positions].reset_index(drop=True)
    # A frozen fit has only part of each row's count.
    frame[counts := "\0counts"] = problem.rows.counts
    factors = [*problem.encoding.factors, *[problem.response.column] * bool(problem.response.classes)]
    found = TableOne.of(replace(fit.table, frame=frame), contents.by, columns, contents.group_tests, counts, factors)
    return of_table_one(found, f"The rows used in the fit{', without their weights' * bool(spec.weights)}.")


def means(fit: Fit, column: str) -> ReportTable:
    model, table = fit.model, fit.marginal_means(column)
    link, name = model.equation.link, model.preparation.display_name(column, with_unit=False)
    ends = table[["estimate", "conf_low", "conf_high"]].to_numpy()
    with np.errstate(all="ignore"):
        scaled = model.kind.mean(link, ends.reshape(1, -1)).reshape(ends.shape)
    scaled[:, 1:] = np.sort(scaled[:, 1:])
    if link == "inverse":  # An interval that reaches zero on this scale has no upper end.
        scaled[ends[:, 1] <= 0, 1:] = np.nan
    heading = wording.mean_name(model)
    heading = heading.replace("Mean", "Geometric mean", 1) if model.response.log else heading
    level, index = f"{model.spec.confidence * 100:g}%", pd.Index(table.index, name=name)
    numbers = pd.DataFrame(scaled, index, [heading, f"{level} low", f"{level} high"])
    cells = [[wording.number(value) for value in row] for row in scaled]
    rows = [(mean or "not estimable", f"{low} to {high}" if low else "") for mean, low, high in cells]
    text = pd.DataFrame(rows, index, [heading, f"{level} CI"])
    note = joined(
        "Estimated marginal means, which can be far from the observed ones: the levels of other factors and of "
        "two-valued columns count equally, however rare, and other numbers are at their means.",
        f"There are too many levels to compare every pair; the limit is {MOST_COMPARED}."
        * (len(table) > MOST_COMPARED),
        f"They are averaged on the {link} scale, and transformed back." * (link != "identity"),
        "An effect plot instead averages the predictions over the rows as they are.",
        errors_note(fit),
    )
    return ReportTable(f"Adjusted means by {name}", note, numbers, text.loc[:, (text != "").any()], numbers)


def pairs(fit: Fit, column: str, contents: Contents) -> ReportTable:
    model, table = fit.model, fit.pairwise(column, contents.adjust)
    ratio, name = wording.ratio_name(model), model.preparation.display_name(column, with_unit=False)
    levels = fit.marginal_means(column).index
    table.index = [f"{a} {'/' if ratio else '−'} {b}" for at, a in enumerate(levels) for b in levels[at + 1 :]]
    how = "Tukey's method" if contents.adjust == "tukey" else "Holm's method, with Bonferroni intervals"
    is_adjusted = len(table) > 1 and fit.covariance.factor is not None
    adjustment = f"Intervals and p-values allow for the {len(table)} comparisons by {how}." * is_adjusted
    scale = f"Estimates are differences on the {model.equation.link} scale." * (model.equation.link != "identity")
    return ReportTable(
        f"Pairwise contrasts of {name}",
        joined(adjustment, scale, errors_note(fit)),
        estimate_columns(table, model, ratio).rename_axis("Contrast"),
        description.rounded_table(table, model).rename_axis("Contrast"),
        table,
        f"Estimated marginal means of {name} were compared in pairs{f', by {how}' * is_adjusted}.",
    )


def of_subgroups(fit: Fit, contents: Contents) -> ReportTable:
    refits = subgroup_fits(fit, contents.subgroups, fit.spec.interest)
    model, table = fit.model, effects_of(fit, refits, str(fit.spec.interest))
    shown, ratio = model.preparation.display_name, wording.ratio_name(model)
    terms = table.index.unique("term")
    names = dict(zip(terms, wording.term_names(model, terms), strict=True))
    heading, rows, labels = f"{ratio or 'Estimate'} ({model.spec.confidence * 100:g}% CI)", [], []
    for at, (column, part) in enumerate(table.groupby("column", sort=False)):
        if at:
            rows.append((shown(str(column)), {"p for interaction": wording.p_value(part["p_interaction"].iloc[0])}))
        for (_, level, term), row in part.iterrows():
            label = (level if at else "All rows") + f", {names[term]}" * (len(terms) > 1)
            counts = {_SUBGROUP_COUNTS[name]: f"{row[name]:,.0f}" for name in ("events", "n") if name in row}
            ends = row[["estimate", "conf_low", "conf_high"]].to_numpy(float)
            cell = wording.estimate_text(model, ends) or "not estimable"
            rows.append((INDENT * bool(at) + label, counts | {heading: cell}))
            labels.append(f"{shown(str(column))}: {label}" if at else label)
    text = pd.DataFrame([row for _, row in rows], pd.Index([label for label, _ in rows], name="Subgroup")).fillna("")
    part = table.index.get_level_values("column")
    table = table.assign(is_overall=part == EVERYONE, is_first=~part.duplicated()).set_axis(labels)
    numbers = estimate_columns(table, model, ratio).assign(
        **{name: table[key] for key, name in _SUBGROUP_COUNTS.items() if key in table}
    )
    interest = shown(str(fit.spec.interest), with_unit=False)
    how = f"the model with that column and its interaction with {interest} added"
    note = joined(
        f"The effect of {listed(names.values())}. Each column's subgroups come from {how}. Nothing is adjusted for "
        "the number of subgroups.",
        *(finding.message for column, refit in refits.items() for finding in differences(fit, column, refit)),
        *_inference_notes({"all rows": fit} | {f"'{column}'": refit for column, refit in refits.items()}),
    )
    columns = listed([shown(name, with_unit=False) for name in contents.subgroups])
    method = f"Subgroup effects were estimated for {columns}, each from {how}."
    return ReportTable(f"Effect of {interest} in subgroups", note, numbers.rename_axis("Subgroup"), text, table, method)


def _inference_notes(fits: dict[str, Fit]) -> list[str]:
    """Each refit can have other degrees of freedom, or need Firth's method."""
    owners: dict[str, list[str]] = {}
    for name, fit in fits.items():
        owners.setdefault(errors_note(fit), []).append(name)
    notes = [f"For {listed(names)}: {note}" if len(owners) > 1 else note for note, names in owners.items()]
    tests = dict.fromkeys(test_name(fit) for fit in list(fits.values())[1:])
    return [*notes, f"Each interaction has a {' test, or under separation a '.join(sorted(tests, key=len))} test."]


def validation(fit: Fit, _: Contents, progress: Progress | None = None) -> ReportTable:
    table, level = fit.validate(progress=progress), f"{fit.spec.confidence * 100:g}%"
    headings = {"apparent": "Apparent", "conf_low": f"{level} low", "conf_high": f"{level} high"}
    headings |= {"optimism": "Optimism", "corrected": "Corrected"}
    numbers = table[list(headings)].rename(index=_MEASURES, columns=headings).rename_axis("Measure")
    cells = numbers.map(wording.thousandths).astype(object)
    if "rmse" in table.index:
        amounts = [_MEASURES[name] for name in ("rmse", "mae", "calibration_intercept")]
        scale = max(table.loc["rmse", "apparent"], np.finfo(float).tiny)
        rounded = numbers.loc[amounts].mask(numbers.loc[amounts].abs() < 1e-6 * scale, 0.0)
        cells.loc[amounts] = rounded.map(wording.number, digits=4)
    apparent = [wording.interval_text(*row) for row in cells.iloc[:, :3].to_numpy()]
    text = cells[["Apparent", "Optimism", "Corrected"]].assign(Apparent=apparent)
    used, units = int(table["resamples"].max()), f" of whole {fit.spec.cluster} clusters" * bool(fit.spec.cluster)
    how = f"{counted(used, 'bootstrap resample')}{units}, each refitted from the start"
    note = joined(
        f"Apparent figures are on the rows that were fitted. Optimism is from {how}.",
        f"Another {RESAMPLES - used} could not be fitted." * (used < RESAMPLES),
        f"The C statistic has {area_interval(fit)} ({level})." * ("roc_auc" in table.index),
        "It takes no account of the weights; the other measures do."
        * bool(fit.spec.weights and "roc_auc" in table.index),
        "So few clusters make these figures unreliable." * ((fit.covariance.clusters or _FEW_CLUSTERS) < _FEW_CLUSTERS),
        f"All are of {fit.problem.response.column} itself, not of its logarithm." * fit.problem.response.log,
        "The probabilities are those before any adjustment." * bool(fit.decision and fit.decision.is_adjusted),
        "Choices made by looking at the results, such as of predictors, are not corrected for.",
    )
    method = f"Performance was corrected for optimism by Harrell's method, with {how}."
    return ReportTable("Validation", note, numbers.dropna(axis=1, how="all"), text, table, method)
