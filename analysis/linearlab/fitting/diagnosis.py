"""Does the model suit the data? One question a check, with a verdict and a remedy.

A check fails only when the fault is both beyond chance and large enough to matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from linearlab.design.columns import factorized, numbers_of
from linearlab.design.rows import Array, ones, spread
from linearlab.findings import InputError, counted, unknown
from linearlab.fitting.result import Fit
from linearlab.inference.collinearity import variance_inflation
from linearlab.inference.experience import equal_groups, experience
from linearlab.inference.residuals import quantile_residuals
from linearlab.solvers.likelihood import Glm
from linearlab.spec import BINOMIAL_MODELS
from linearlab.tables import kind_of

QQ_ROWS = 5_000
_CHANCE = 0.01


@dataclass(frozen=True)
class Check:
    name: str
    question: str
    passed: bool
    verdict: str
    remedy: str = ""


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The checks of a fit, and the figures behind them."""

    fit: Fit

    @cached_property
    def checks(self) -> dict[str, Check]:
        return {check.name: check for check in self._checks() if check}

    def _checks(self) -> Iterator[Check | None]:
        fit, spec = self.fit, self.fit.spec
        if spec.model == "lda":
            return
        if isinstance(fit.estimate.likelihood, Glm):
            is_classical = fit.covariance.dispersion is not None
            yield self._shape()
            if is_classical and spec.model in ("poisson", *BINOMIAL_MODELS[:2]) and not fit.problem.response.classes:
                yield self._overdispersion()
            if not fit.problem.response.classes and spec.method != "lad":
                yield self._distribution()
                yield self._spread() if spec.model not in ("poisson", *BINOMIAL_MODELS) else None
            yield self._influence() if is_classical else None
        yield self._collinearity()
        yield self._events() if fit.problem.response.classes and not spec.is_penalised else None

    @cached_property
    def dispersion(self) -> float:
        rows = self.fit.problem.rows
        return self.fit.covariance.dispersion or float(np.average(self.fit.rows["pearson"] ** 2, weights=rows.counts))

    @cached_property
    def by_fitted(self) -> pd.DataFrame:
        """Actual against expected in groups of rising prediction, fine enough to show a bend."""
        events = self.fit.statistics.get("events", np.inf)
        return self.by_prediction(int(np.clip(np.sqrt(min(self.fit.problem.source.size, 3 * events)) / 2, 3, 20)))

    def by_prediction(self, groups: int = 10) -> pd.DataFrame:
        """Actual against expected in groups of equal exposure, from the lowest predicted rate to the highest."""
        rates = self.fit.rows["fitted"].to_numpy() / self._exposure
        return self._experience(equal_groups(rates, groups, self.fit.problem.rows.weights * self._exposure))

    def by_column(self, column: str) -> pd.DataFrame:
        """Actual against expected by any column of the table, in the model or not; numbers in up to ten bands."""
        frame = self.fit.table.frame
        if column not in frame:
            raise unknown("column", column, frame.columns)
        series = frame[column].iloc[self.fit.problem.positions]
        known = series.notna().to_numpy()
        if kind_of(series) == "label" or series.nunique() <= 12:
            codes, levels = factorized(series)
            names = [str(level) for level in levels]
        else:
            codes = np.full(len(series), -1)
            codes[known] = equal_groups(numbers_of(series)[known], 10)
            ends = series[known].groupby(codes[known]).agg(["min", "max"])
            form = "{:%Y-%m-%d}" if series.dtype.kind == "M" else "{:,.6g}" if series.dtype.kind in "iuf" else "{}"
            names = [f"{form.format(low)} to {form.format(high)}" for low, high in ends.itertuples(index=False)]
        if len(names) > 200:
            raise InputError(f"'{column}' has {len(names):,} labels, too many to chart. Choose another column.")
        table = self._experience(np.where(known, codes.astype(int), len(names)))
        return table.set_axis(pd.Index(np.array([*names, "(missing)"])[table.index], name=column))

    @cached_property
    def _exposure(self) -> Array:
        fit = self.fit
        if not fit.spec.exposure:
            return ones(fit.problem.source.size)
        return numbers_of(fit.table.frame[fit.spec.exposure])[fit.problem.positions]

    def _experience(self, groups: Array) -> pd.DataFrame:
        rows, likelihood, fitted = (
            self.fit.problem.rows,
            self.fit.estimate.objective.glm,
            self.fit.rows["fitted"].to_numpy(),
        )
        scale = 1.0 if self.fit.problem.response.classes else max(self.dispersion, self._pearson_ratio)
        return experience(
            groups, rows.y, fitted, scale * likelihood.family.variance(fitted), rows.weights, self._exposure
        )

    @cached_property
    def _pearson_ratio(self) -> float:
        return float(self.fit.rows["pearson"] ** 2 @ self.fit.problem.rows.counts) / max(
            self.fit.covariance.df_resid, 1
        )

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """Sorted quantile residuals beside the normal's, for at most `QQ_ROWS` rows."""
        fit, sample = self.fit, spread(self.fit.problem.source.size, QQ_ROWS)
        rows, table = fit.problem.rows.without_predictors().take(sample), fit.rows.iloc[sample]
        residuals = quantile_residuals(fit.spec, rows, table, self.dispersion, fit.estimate.theta or np.inf)
        residuals = np.sort(residuals[np.isfinite(residuals)])
        normal = special.ndtri((np.arange(len(residuals)) + 0.625) / (len(residuals) + 0.25))
        return pd.DataFrame({"normal": normal, "residual": residuals})

    @cached_property
    def inflation(self) -> pd.DataFrame:
        return variance_inflation(self.fit.problem.encoding, self.fit.estimate)

    def influential_rows(self, count: int = 10) -> pd.DataFrame:
        """The rows with the largest Cook's distance, beside their values."""
        fit = self.fit
        top = np.argsort(-np.nan_to_num(fit.rows["cooks_distance"].to_numpy()))[:count]
        values = fit.table.frame.iloc[fit.problem.positions[top]][
            [fit.problem.response.column, *fit.problem.encoding.predictors]
        ]
        figures = fit.rows.iloc[top][["cooks_distance", "leverage", "standardised", "fitted"]]
        return pd.concat([figures.reset_index(drop=True), values.reset_index(drop=True)], axis=1).set_axis(
            pd.Index(fit.problem.positions[top] + 1, name="row")
        )

    def _shape(self) -> Check | None:
        groups, is_linear = (
            self.by_fitted[self.by_fitted["margin"] > 1e-12 * self.by_fitted["expected"].abs()],
            self.fit.spec.is_least_squares,
        )
        if len(groups) < 3 or self.fit.spec.method == "lad":
            return None
        misses = groups["actual"] - groups["expected"]
        surprise = float(np.sum((misses / groups["margin"] * special.ndtri(0.975)) ** 2))
        is_real = special.chdtrc(len(groups) - 2, surprise) < _CHANCE
        if is_linear:
            size, measure = np.sqrt(surprise / self.fit.covariance.n), "of the residual standard deviation"
        else:
            expected = groups["expected"].abs()
            expected = np.minimum(expected, 1 - expected) if self.fit.spec.model in BINOMIAL_MODELS else expected
            size, measure = misses.abs() @ groups["exposure"] / (expected @ groups["exposure"]), "of what was expected"
        question = "Are the predictions right on average, from low to high?"
        if is_real and size > (0.2 if is_linear else 0.1):
            verdict = f"No: groups of similar predictions miss by {size:.0%} {measure}."
            return Check("shape", question, False, verdict, "Add a spline, log or interaction, or try another link.")
        return Check(
            "shape", question, True, "Yes: any bend is slight." if is_real else "Yes: the misses are within chance."
        )

    def _overdispersion(self) -> Check:
        fit, ratio = self.fit, self._pearson_ratio
        # The spread of the squared residuals is taken from the data, as small counts are far from chi-squared.
        error = max(float(np.std(fit.rows["pearson"] ** 2)) / max(ratio, 1e-9), 1.0) / np.sqrt(
            max(fit.covariance.df_resid, 1)
        )
        question, verdict = (
            "Does the response vary only as much as the family allows?",
            f"the variance is {ratio:.2f} times the model's.",
        )
        if ratio < 1.1 or special.ndtr((1 - ratio) / error) > _CHANCE:
            return Check("overdispersion", question, True, f"Yes, near enough: {verdict}")
        if fit.spec.cov or fit.spec.cluster:
            return Check("overdispersion", question, True, f"No: {verdict} The robust errors allow for that.")
        families = "negative binomial or quasi-Poisson" if fit.spec.model == "poisson" else "quasi-binomial"
        verdict = f"No, it is overdispersed: {verdict} The intervals should be {np.sqrt(ratio) - 1:.0%} wider."
        return Check("overdispersion", question, False, verdict, f"Switch to the {families} family.")

    def _distribution(self) -> Check | None:
        normal, residual = self.quantiles.to_numpy().T
        if len(residual) < 8 or not residual.std() or self.fit.spec.model.startswith("quasi"):
            return None
        # Shapiro and Francia's test, with Royston's approximation to its p-value.
        gap, log_n = 1 - np.corrcoef(normal, residual)[0, 1] ** 2, np.log(len(residual))
        centre, width = -1.2725 + 1.0521 * (np.log(log_n) - log_n), 1.0308 - 0.26758 * (np.log(log_n) + 2 / log_n)
        is_linear = self.fit.spec.is_least_squares
        question = "Are the residuals normal?" if is_linear else "Does the family describe the scatter?"
        if gap < 0.03 or special.ndtr((centre - np.log(gap)) / width) > _CHANCE:
            return Check("distribution", question, True, "Yes, closely enough.")
        skew = np.mean((residual - residual.mean()) ** 3) / residual.std() ** 3
        fault = (
            f"skewed to the {'right' if skew > 0 else 'left'}" if abs(skew) > 0.5 else "unlike a normal's in the tails"
        )
        remedy = "Prediction intervals suffer most. Try log(response), a Gamma GLM or least absolute deviations."
        return Check(
            "distribution",
            question,
            False,
            f"No: the residuals are {fault}.",
            remedy if is_linear else "Compare the other families.",
        )

    def _spread(self) -> Check | None:
        fit = self.fit
        sizes, groups = fit.rows["pearson"].abs().to_numpy(), equal_groups(fit.rows["fitted"].to_numpy(), 3)
        counts = np.bincount(groups)
        if len(counts) < 2 or not sizes.var():
            return None
        means = np.bincount(groups, sizes) / counts
        surprise = counts @ (means - sizes.mean()) ** 2 / sizes.var()  # Levene's test, which heavy tails do not upset.
        ratio = means.max() / max(means.min(), 1e-6 * means.max())
        question, verdict = (
            "Is the scatter as even as the model assumes?",
            f"it differs {ratio:.1f}-fold between low, middle and high predictions.",
        )
        if ratio < 1.5 or special.chdtrc(len(counts) - 1, surprise) > _CHANCE:
            return Check(
                "spread", question, True, f"Yes, {'near enough' if ratio < 1.5 else 'within chance'}: {verdict}"
            )
        if fit.spec.cov or fit.spec.cluster:
            return Check("spread", question, True, f"No: {verdict} The robust errors allow for that.")
        return Check("spread", question, False, f"No: {verdict}", "Use robust (HC3) errors, a log, or another family.")

    def _influence(self) -> Check:
        distances = np.nan_to_num(self.fit.rows["cooks_distance"].to_numpy())
        question, largest = (
            "Is the fit free of rows that steer it alone?",
            f"Cook's distance peaks at {distances.max():.2g}",
        )
        if (count := int(np.sum(distances > 0.5))) == 0:
            return Check("influence", question, True, f"Yes: {largest}, under 0.5.")
        row = self.fit.problem.positions[distances.argmax()] + 1
        verdict = f"No: {largest}, in row {row:,} ({counted(count, 'row')} over 0.5)."
        return Check(
            "influence",
            question,
            False,
            verdict,
            "Check those rows for errors, and report the fit with and without them.",
        )

    def _collinearity(self) -> Check | None:
        if self.inflation.empty:
            return None
        worst, widening = self.inflation["widening"].idxmax(), self.inflation["widening"].max()
        question, verdict = (
            "Can the predictors' effects be told apart?",
            f"overlap widens an interval at most {widening:.1f}-fold ('{worst}').",
        )
        if widening < np.sqrt(10):
            return Check("collinearity", question, True, f"Yes: {verdict}")
        return Check(
            "collinearity",
            question,
            False,
            f"Not well: {verdict}",
            "Predictions are unharmed. Drop or merge overlapping predictors, or use ridge.",
        )

    def _events(self) -> Check:
        rows, width = self.fit.problem.rows, self.fit.estimate.design.width - self.fit.problem.encoding.intercept
        rarest = np.bincount(rows.y, rows.counts).min()
        each = rarest / max(width, 1)
        question, verdict = (
            "Are there enough events?",
            f"{counted(rarest, 'row')} of the rarest class, {each:,.1f} for each coefficient.",
        )
        if each >= 10:
            return Check("events", question, True, f"Yes: {verdict}")
        return Check(
            "events",
            question,
            False,
            f"Too few: {verdict}",
            "Aim for 10. Use fewer predictors, Firth's method or ridge.",
        )
