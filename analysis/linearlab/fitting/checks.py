"""Does the model suit the data? One question a check, with a verdict and a remedy.

A check fails only when the fault is both beyond chance and large enough to matter.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from linearlab.findings import counted
from linearlab.fitting.diagnostics import Diagnostics
from linearlab.fitting.estimation import linear_predictors
from linearlab.inference.experience import equal_groups
from linearlab.registry import traits_of

_CHANCE = 0.01


@dataclass(frozen=True)
class Check:
    name: str
    question: str
    passed: bool
    verdict: str
    remedy: str = ""


class Diagnosis(Diagnostics):
    """The checks of a fit, and the figures behind them."""

    @cached_property
    def checks(self) -> dict[str, Check]:
        found = (_CHECKS[name](self) for name in self.fit.model.kind.checks if not self.fit.model.is_exact)
        return {check.name: check for check in found if check}


def _shape(diagnosis: Diagnostics) -> Check | None:
    fit, groups, is_linear = diagnosis.fit, diagnosis.by_fitted, diagnosis.fit.spec.is_least_squares
    scatter = diagnosis.scatter_of_sums(fit.rows["residual"].to_numpy(), diagnosis.fine_groups, diagnosis.variances)
    groups = groups[groups["margin"] > 1e-12 * groups["expected"].abs()]
    if len(groups) < 3 or fit.spec.method == "lad":
        return None
    misses, scatter = groups["actual"] - groups["expected"], scatter[np.ix_(groups.index, groups.index)]
    errors = np.sqrt(scatter.diagonal())
    scores = (misses * groups["exposure"]).to_numpy() / errors
    surprise = scores @ np.linalg.pinv(scatter / errors / errors[:, None], rcond=1e-9, hermitian=True) @ scores
    is_real = special.chdtrc(len(groups) - 2, surprise) < _CHANCE
    if is_linear:
        squares = fit.problem.rows.weights @ np.square(fit.rows["residual"])
        size, measure = np.sqrt(misses**2 @ groups["exposure"] / squares), "of the residual standard deviation"
    else:
        expected = groups["expected"].abs()
        expected = np.minimum(expected, 1 - expected) if fit.spec.traits.support == "unit" else expected
        size, measure = misses.abs() @ groups["exposure"] / (expected @ groups["exposure"]), "of what was expected"
    question = "Are the predictions right on average, from low to high?"
    if is_real and size > (0.2 if is_linear else 0.1):
        verdict = f"No: groups of similar predictions miss by {size:.0%} {measure}."
        return Check("shape", question, False, verdict, "Add a spline, log or interaction, or try another link.")
    verdict = "Yes: any bend is slight." if is_real else "Yes: the misses are within chance."
    return Check("shape", question, True, verdict)


def _balance(diagnosis: Diagnostics) -> Check | None:
    """On the response's own scale. A median is not meant to add up."""
    fit, rows = diagnosis.fit, diagnosis.fit.problem.rows
    if fit.spec.method == "lad":
        return None
    actual, predicted = rows.y, fit.rows["fitted"].to_numpy()
    if fit.problem.response.log:
        actual, predicted = np.exp(actual), fit.of_mean.equation.mean(linear_predictors(fit.of_mean.estimate, rows))[0]
    misses = predicted - actual
    own = np.square(rows.weights * misses) / rows.counts
    error = np.sqrt(diagnosis.scatter_of_sums(misses, np.zeros(rows.size, int), own)[0, 0])
    excess = rows.weights @ misses
    share = excess / (rows.weights @ np.abs(actual) or 1.0)
    question = "Do the predictions add up to the actual total?"
    verdict = f"they are {abs(share):.1%} too {'high' if share > 0 else 'low'}."
    if abs(share) < 0.05 or 2 * special.ndtr(-abs(excess) / error) > _CHANCE:
        nearly = f"Yes, {'near enough' if abs(share) < 0.05 else 'within chance'}: {verdict}"
        return Check("balance", question, True, "Yes." if abs(share) < 0.0005 else nearly)
    remedy = "Keep the intercept and check any offset, or use a Poisson or logistic model, whose totals balance."
    return Check("balance", question, False, f"No: {verdict}", remedy)


def _overdispersion(diagnosis: Diagnostics) -> Check | None:
    fit, ratio = diagnosis.fit, diagnosis.pearson_ratio
    if fit.covariance.dispersion is None or fit.problem.response.classes:
        return None
    # The spread of the squared residuals is taken from the data, as small counts are far from chi-squared.
    scatter = np.sqrt(np.cov(fit.rows["pearson"] ** 2, aweights=fit.problem.rows.counts, ddof=0)) / max(ratio, 1e-9)
    error = max(scatter, 1.0) / np.sqrt(max(fit.covariance.df_resid, 1))
    question = "Does the response vary only as much as the family allows?"
    verdict = f"the variance is {ratio:.2f} times the model's."
    if ratio < 1.1 or special.ndtr((1 - ratio) / error) > _CHANCE:
        return Check("overdispersion", question, True, f"Yes, near enough: {verdict}")
    if fit.inference.is_robust:
        return Check("overdispersion", question, True, f"No: {verdict} The robust errors allow for that.")
    *others, quasi = (traits_of(name).adjective for name in fit.model.kind.if_overdispersed)
    families = "".join(f"{other} family, or to the " for other in others) + quasi
    remedy = f"Switch to the {families}, whose intervals are {np.sqrt(ratio) - 1:.0%} wider."
    return Check("overdispersion", question, False, f"No, it is overdispersed: {verdict}", remedy)


def _zeros(diagnosis: Diagnostics) -> Check | None:
    if (chances := diagnosis.chance_up_to(0)) is None:
        return None
    rows = diagnosis.fit.problem.rows
    observed, expected = (rows.y == 0) @ rows.counts, chances @ rows.counts
    if max(observed, expected) < 5:
        return None
    variances, everyone = chances * (1 - chances) * rows.counts, np.zeros(rows.size, int)
    # Centred, or the error from clusters would grow with the very gap that it is to judge.
    misses = (rows.y == 0) - chances - (observed - expected) / rows.counts.sum()
    error = np.sqrt(diagnosis.scatter_of_sums(misses, everyone, variances)[0, 0])
    question, gap = "Are there as many zeros as the family expects?", abs(observed - expected)
    verdict = f"{observed:,.0f} against {expected:,.0f} expected."
    # Where nearly all rows are zeros, the same gap is weighed against the few that are not.
    if gap < max(0.1 * min(expected, rows.counts.sum() - expected), -special.ndtri(_CHANCE / 2) * error):
        return Check("zeros", question, True, f"Yes, near enough: {verdict}")
    remedy = "Compare the other families, or model whether there is any event on the Logistic page."
    return Check("zeros", question, False, f"No, too {'many' if observed > expected else 'few'}: {verdict}", remedy)


def _distribution(diagnosis: Diagnostics) -> Check | None:
    response = diagnosis.fit.problem.response
    if (
        response.classes
        or diagnosis.fit.spec.method == "lad"
        or (response.is_indicator and diagnosis.fit.inference.is_robust)
    ):
        return None
    normal, residual = diagnosis.quantiles.to_numpy().T
    if len(residual) < 8 or not residual.std():
        return None
    # Shapiro and Francia's test, with Royston's approximation to its p-value.
    gap, log_n = 1 - np.corrcoef(normal, residual)[0, 1] ** 2, np.log(len(residual))
    centre, width = -1.2725 + 1.0521 * (np.log(log_n) - log_n), 1.0308 - 0.26758 * (np.log(log_n) + 2 / log_n)
    is_linear = diagnosis.fit.spec.is_least_squares
    question = "Are the residuals normal?" if is_linear else "Does the family describe the scatter?"
    if gap < 0.03 or special.ndtr((centre - np.log(gap)) / width) > _CHANCE:
        return Check("distribution", question, True, "Yes, closely enough.")
    skew = np.mean((residual - residual.mean()) ** 3) / residual.std() ** 3
    fault = f"skewed to the {'right' if skew > 0 else 'left'}" if abs(skew) > 0.5 else "unlike a normal's in the tails"
    remedy = "Prediction intervals suffer most. Try log(response), a Gamma GLM or least absolute deviations."
    remedy = remedy if is_linear else "Compare the other families."
    return Check("distribution", question, False, f"No: the residuals are {fault}.", remedy)


def _spread(diagnosis: Diagnostics) -> Check | None:
    """Levene's test. Where small means give residuals another shape, only their squares have the same average."""
    fit, rows = diagnosis.fit, diagnosis.fit.problem.rows
    power = 1 if fit.model.kind.family.has_one_shape else 2
    sizes = fit.rows["pearson"].abs().to_numpy() ** power
    groups = equal_groups(fit.rows["fitted"].to_numpy(), 3, rows.counts)
    counts = np.bincount(groups, rows.counts)
    if len(counts) < 2 or not sizes.var() or fit.spec.method == "lad":
        return None
    means = np.bincount(groups, sizes * rows.counts) / counts
    average = counts @ means / counts.sum()
    variances = np.bincount(groups, np.square(sizes - average) * rows.counts) / counts
    variance = counts @ variances / counts.sum() if power == 1 else variances.max()
    surprise = counts @ (means - average) ** 2 / variance
    ratio = (means.max() / max(means.min(), 1e-6 * means.max())) ** (1 / power)
    question = "Is the scatter as even as the model assumes?"
    verdict = f"it differs {ratio:.1f}-fold between low, middle and high predictions."
    if ratio < 1.5 or special.chdtrc(len(counts) - 1, surprise) > _CHANCE:
        return Check("spread", question, True, f"Yes, {'near enough' if ratio < 1.5 else 'within chance'}: {verdict}")
    if fit.inference.is_robust:
        return Check("spread", question, True, f"No: {verdict} The robust errors allow for that.")
    return Check("spread", question, False, f"No: {verdict}", "Use robust (HC3) errors, a log, or another family.")


def _influence(diagnosis: Diagnostics) -> Check | None:
    if diagnosis.fit.covariance.dispersion is None:
        return None
    distances = np.nan_to_num(diagnosis.influence.to_numpy())
    question = "Is the fit free of rows that steer it alone?"
    largest = f"Cook's distance peaks at {distances.max():.2g}"
    if (count := int(np.sum(distances > 0.5))) == 0:
        return Check("influence", question, True, f"Yes: {largest}, under 0.5.")
    row = diagnosis.fit.table.row_name(diagnosis.fit.problem.positions[distances.argmax()])
    verdict = f"No: {largest}, in {row}, with {counted(count, 'row')} over 0.5."
    remedy = "Check those rows for errors, and report the fit with and without them."
    return Check("influence", question, False, verdict, remedy)


def _collinearity(diagnosis: Diagnostics) -> Check | None:
    if diagnosis.inflation.empty:
        return None
    worst, widening = diagnosis.inflation["widening"].idxmax(), diagnosis.inflation["widening"].max()
    question = "Can the predictors' effects be told apart?"
    size = f"{widening:.1f}-fold ('{worst}')"
    if widening < np.sqrt(10):
        return Check("collinearity", question, True, f"Yes: overlap widens an interval at most {size}.")
    remedy = "Predictions are unharmed. Drop or merge overlapping predictors, or use ridge."
    return Check("collinearity", question, False, f"Not well: overlap widens an interval up to {size}.", remedy)


def _events(diagnosis: Diagnostics) -> Check | None:
    problem = diagnosis.fit.problem
    if not problem.response.classes or problem.spec.is_penalised:
        return None
    rows, width = problem.rows, diagnosis.fit.estimate.design.width - problem.encoding.intercept
    rarest = np.bincount(rows.y, rows.counts).min()
    each = rarest / max(width, 1)
    question = "Are there enough events?"
    verdict = f"{counted(rarest, 'row')} of the rarest class, {each:,.1f} for each coefficient."
    if each >= 10:
        return Check("events", question, True, f"Yes: {verdict}")
    return Check(
        "events", question, False, f"Too few: {verdict}", "Aim for 10. Use fewer predictors, Firth's method or ridge."
    )


_CHECKS = {
    "shape": _shape,
    "balance": _balance,
    "overdispersion": _overdispersion,
    "zeros": _zeros,
    "distribution": _distribution,
    "spread": _spread,
    "influence": _influence,
    "collinearity": _collinearity,
    "events": _events,
}
