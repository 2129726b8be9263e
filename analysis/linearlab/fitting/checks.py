"""Does the model suit the data? One question a check, with a verdict and a remedy.

A check fails only when the fault is both beyond chance and large enough to matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from linearlab.findings import counted
from linearlab.fitting.diagnostics import Diagnostics
from linearlab.inference.experience import equal_groups
from linearlab.solvers.likelihood import Glm
from linearlab.spec import BINOMIAL_MODELS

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
        return {check.name: check for check in _checks(self) if check}


def _checks(diagnosis: Diagnostics) -> Iterator[Check | None]:
    fit, spec = diagnosis.fit, diagnosis.fit.spec
    if spec.model == "lda":
        return
    if isinstance(fit.estimate.likelihood, Glm):
        is_classical = fit.covariance.dispersion is not None
        yield _shape(diagnosis)
        if is_classical and spec.model in ("poisson", *BINOMIAL_MODELS[:2]) and not fit.problem.response.classes:
            yield _overdispersion(diagnosis)
        if not fit.problem.response.classes and spec.method != "lad":
            yield _distribution(diagnosis)
            yield _spread(diagnosis) if spec.model not in ("poisson", *BINOMIAL_MODELS) else None
        yield _influence(diagnosis) if is_classical else None
    yield _collinearity(diagnosis)
    yield _events(diagnosis) if fit.problem.response.classes and not spec.is_penalised else None


def _shape(diagnosis: Diagnostics) -> Check | None:
    groups, is_linear = diagnosis.by_fitted, diagnosis.fit.spec.is_least_squares
    groups = groups[groups["margin"] > 1e-12 * groups["expected"].abs()]
    if len(groups) < 3 or diagnosis.fit.spec.method == "lad":
        return None
    misses = groups["actual"] - groups["expected"]
    surprise = float(np.sum((misses / groups["margin"] * special.ndtri(0.975)) ** 2))
    is_real = special.chdtrc(len(groups) - 2, surprise) < _CHANCE
    if is_linear:
        size, measure = np.sqrt(surprise / diagnosis.fit.covariance.n), "of the residual standard deviation"
    else:
        expected = groups["expected"].abs()
        expected = np.minimum(expected, 1 - expected) if diagnosis.fit.spec.model in BINOMIAL_MODELS else expected
        size, measure = misses.abs() @ groups["exposure"] / (expected @ groups["exposure"]), "of what was expected"
    question = "Are the predictions right on average, from low to high?"
    if is_real and size > (0.2 if is_linear else 0.1):
        verdict = f"No: groups of similar predictions miss by {size:.0%} {measure}."
        return Check("shape", question, False, verdict, "Add a spline, log or interaction, or try another link.")
    verdict = "Yes: any bend is slight." if is_real else "Yes: the misses are within chance."
    return Check("shape", question, True, verdict)


def _overdispersion(diagnosis: Diagnostics) -> Check:
    fit, ratio = diagnosis.fit, diagnosis.pearson_ratio
    # The spread of the squared residuals is taken from the data, as small counts are far from chi-squared.
    scatter = float(np.std(fit.rows["pearson"] ** 2)) / max(ratio, 1e-9)
    error = max(scatter, 1.0) / np.sqrt(max(fit.covariance.df_resid, 1))
    question = "Does the response vary only as much as the family allows?"
    verdict = f"the variance is {ratio:.2f} times the model's."
    if ratio < 1.1 or special.ndtr((1 - ratio) / error) > _CHANCE:
        return Check("overdispersion", question, True, f"Yes, near enough: {verdict}")
    if fit.spec.cov or fit.spec.cluster:
        return Check("overdispersion", question, True, f"No: {verdict} The robust errors allow for that.")
    families = "negative binomial or quasi-Poisson" if fit.spec.model == "poisson" else "quasi-binomial"
    verdict = f"No, it is overdispersed: {verdict} The intervals should be {np.sqrt(ratio) - 1:.0%} wider."
    return Check("overdispersion", question, False, verdict, f"Switch to the {families} family.")


def _distribution(diagnosis: Diagnostics) -> Check | None:
    normal, residual = diagnosis.quantiles.to_numpy().T
    if len(residual) < 8 or not residual.std() or diagnosis.fit.spec.model.startswith("quasi"):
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
    fit = diagnosis.fit
    sizes, groups = fit.rows["pearson"].abs().to_numpy(), equal_groups(fit.rows["fitted"].to_numpy(), 3)
    counts = np.bincount(groups)
    if len(counts) < 2 or not sizes.var():
        return None
    means = np.bincount(groups, sizes) / counts
    surprise = counts @ (means - sizes.mean()) ** 2 / sizes.var()  # Levene's test, which heavy tails do not upset.
    ratio = means.max() / max(means.min(), 1e-6 * means.max())
    question = "Is the scatter as even as the model assumes?"
    verdict = f"it differs {ratio:.1f}-fold between low, middle and high predictions."
    if ratio < 1.5 or special.chdtrc(len(counts) - 1, surprise) > _CHANCE:
        return Check("spread", question, True, f"Yes, {'near enough' if ratio < 1.5 else 'within chance'}: {verdict}")
    if fit.spec.cov or fit.spec.cluster:
        return Check("spread", question, True, f"No: {verdict} The robust errors allow for that.")
    return Check("spread", question, False, f"No: {verdict}", "Use robust (HC3) errors, a log, or another family.")


def _influence(diagnosis: Diagnostics) -> Check:
    distances = np.nan_to_num(diagnosis.fit.rows["cooks_distance"].to_numpy())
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


def _events(diagnosis: Diagnostics) -> Check:
    problem = diagnosis.fit.problem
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
