"""The figures by which a fit is judged: grouped residuals, quantiles, influence and inflation."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse, special

from linearlab.design.coding import factorized, numbers_of
from linearlab.design.encoding import quantiles
from linearlab.findings import InputError, unknown
from linearlab.fitting.result import Fit
from linearlab.inference.collinearity import variance_inflation
from linearlab.inference.experience import equal_groups, experience
from linearlab.inference.residuals import quantile_residuals
from linearlab.kernel.rows import Array, ones, spread
from linearlab.preparation import kind_of

QQ_ROWS = 5_000
_MOST_COUNTS = 30


@dataclass(frozen=True, eq=False)
class Diagnostics:
    fit: Fit

    @cached_property
    def dispersion(self) -> float:
        rows = self.fit.problem.rows
        return self.fit.covariance.dispersion or float(np.average(self.fit.rows["pearson"] ** 2, weights=rows.counts))

    @cached_property
    def by_fitted(self) -> pd.DataFrame:
        """Actual against expected in groups of rising prediction, fine enough to show a bend."""
        return self._experience(self.fine_groups)

    @cached_property
    def fine_groups(self) -> Array:
        figures = self.fit.statistics
        return self._rising(int(np.clip(np.sqrt(min(figures["n"], 3 * figures.get("events", np.inf))) / 2, 3, 20)))

    def _rising(self, groups: int) -> Array:
        rates = self.fit.rows["fitted"].to_numpy() / self._exposure
        return equal_groups(rates, groups, self.fit.problem.rows.weights * self._exposure)

    def by_prediction(self, groups: int = 10) -> pd.DataFrame:
        """Actual against expected in groups of equal exposure, from the lowest predicted rate to the highest."""
        return self._experience(self._rising(groups))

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
            codes[known] = equal_groups(numbers_of(series)[known], 10, self.fit.problem.rows.counts[known])
            ends = series[known].groupby(codes[known]).agg(["min", "max"])
            form = "{:%Y-%m-%d}" if series.dtype.kind == "M" else "{:,.6g}" if series.dtype.kind in "iuf" else "{}"
            names = [f"{form.format(low)} to {form.format(high)}" for low, high in ends.itertuples(index=False)]
        if len(names) > 200:
            raise InputError(f"'{column}' has {len(names):,} labels, too many to chart. Choose another column.")
        table = self._experience(np.where(known, codes.astype(int), len(names)))
        return table.set_axis(pd.Index(np.array([*names, "(missing)"])[table.index], name=column))

    @property
    def _exposure(self) -> Array:
        rows = self.fit.problem.rows
        return ones(rows.size) if rows.exposure is None else rows.exposure

    @cached_property
    def variances(self) -> Array:
        """The model's variance of each row's weighted response."""
        fit, rows, likelihood = self.fit, self.fit.problem.rows, self.fit.estimate.objective.glm
        variances = likelihood.family.variance(fit.rows["fitted"].to_numpy()) * rows.weights**2 / rows.counts
        if fit.problem.response.classes:  # One yes or no cannot be more precise than another, whatever its weight.
            return variances
        return max(self.dispersion, self.pearson_ratio) * variances / likelihood.precisions(rows)

    def scatter_of_sums(self, misses: Array, groups: Array, variances: Array) -> Array:
        """The covariance of the groups' weighted sums of `misses`.

        It is the model's, unless clusters, weights or robust errors say to trust the residuals and those show more.
        """
        fit, rows = self.fit, self.fit.problem.rows
        modelled = np.bincount(groups, variances)
        if rows.cluster is not None:
            sums = sparse.csr_array((rows.weights * misses, (rows.cluster, groups)))
            seen = (sums.T @ sums).toarray()
        else:
            is_trusted = bool(fit.spec.cov or fit.spec.weights)
            seen = np.diag(np.bincount(groups, np.square(rows.weights * misses) / rows.counts) * is_trusted)
        return seen + np.diag(np.maximum(modelled - seen.diagonal(), 0))

    def _experience(self, groups: Array) -> pd.DataFrame:
        rows, table = self.fit.problem.rows, self.fit.rows
        variances = self.scatter_of_sums(table["residual"].to_numpy(), groups, self.variances).diagonal()
        return experience(groups, rows, table["fitted"].to_numpy(), variances, self._exposure)

    @cached_property
    def influence(self) -> pd.Series:
        """Cook's distance. Sampling weights make every step look long, so it is measured by their real variance."""
        table, fit = self.fit.rows, self.fit
        if not fit.spec.weights or not (fit.inference.is_robust or fit.problem.response.classes):
            return table["cooks_distance"]
        design_effect = np.average(table["pearson"] ** 2, weights=table["leverage"] * fit.problem.rows.counts)
        return table["cooks_distance"] * self.dispersion / design_effect

    @cached_property
    def pearson_ratio(self) -> float:
        return float(self.fit.rows["pearson"] ** 2 @ self.fit.problem.rows.counts) / max(
            self.fit.covariance.df_resid, 1
        )

    @cached_property
    def has_sampling_weights(self) -> bool:
        """Whether the errors are robust, and the rows scatter alike whatever their weight."""
        fit, rows = self.fit, self.fit.problem.rows
        if not (fit.spec.weights and fit.inference.is_robust):
            return False
        weights, squares = fit.estimate.objective.glm.precisions(rows), fit.rows["pearson"].to_numpy() ** 2
        mean = partial(np.average, weights=rows.counts)
        return bool(np.log(mean(squares / weights)) + mean(np.log(weights)) < np.log(mean(squares)))

    @cached_property
    def quantiles(self) -> pd.DataFrame:
        """Sorted quantile residuals beside the normal's, for at most `QQ_ROWS` rows."""
        fit, ends = self.fit, np.cumsum(self.fit.problem.rows.counts)
        sample = np.searchsorted(ends, spread(int(ends[-1]), QQ_ROWS), "right")
        rows, table = fit.problem.rows.without_predictors().take(sample), fit.rows.iloc[sample]
        likelihood, dispersion, standardised = (
            fit.estimate.objective.glm,
            self.dispersion,
            table["standardised"].to_numpy(),
        )
        if self.has_sampling_weights:
            weights = likelihood.precisions(rows)
            dispersion, standardised = np.mean(table["pearson"] ** 2 / weights), standardised / np.sqrt(weights)
            rows = replace(rows, weights=rows.counts)
        residuals = quantile_residuals(fit.model.kind.family, likelihood, rows, table["fitted"].to_numpy(), dispersion)
        residuals = standardised if residuals is None else residuals
        residuals = np.sort(residuals[np.isfinite(residuals)])
        normal = special.ndtri((np.arange(len(residuals)) + 0.625) / (len(residuals) + 0.25))
        return pd.DataFrame({"normal": normal, "residual": residuals})

    def chance_up_to(self, count: int) -> Array | None:
        """Each row's chance of that count or fewer; None if the model gives counts no distribution."""
        fit, rows, family = self.fit, self.fit.problem.rows, self.fit.model.kind.family
        if not (fit.model.kind.is_for_counts and family.cdf) or fit.spec.weights or (rows.y % 1).any():
            return None
        at = replace(rows, y=np.array([float(count)]))
        bounds = family.cdf(fit.estimate.objective.glm.family, at, fit.rows["fitted"].to_numpy(), ones(rows.size))
        return bounds and bounds[1]

    @cached_property
    def count_frequencies(self) -> pd.DataFrame:
        """How many rows have each count, and how many the model expects to, up to all but the highest 1%."""
        rows = self.fit.problem.rows
        counts = range(int(np.clip(quantiles(rows.y, rows.counts, [0.99])[0], 3, _MOST_COUNTS)) + 1)
        expected = np.diff([0, *(self.chance_up_to(count) @ rows.counts for count in counts)])
        observed = [rows.counts @ (rows.y == count) for count in counts]
        return pd.DataFrame({"observed": observed, "expected": expected}).rename_axis("count")

    @cached_property
    def inflation(self) -> pd.DataFrame:
        return variance_inflation(self.fit.problem.encoding, self.fit.estimate)

    def influential_rows(self, count: int = 10) -> pd.DataFrame:
        """The rows with the largest Cook's distance, by their number in the file, beside their ID and values."""
        fit, table = self.fit, self.fit.table
        top = pd.Series(np.nan_to_num(self.influence)).nlargest(count).index.to_numpy()
        rows = table.frame.iloc[positions := fit.problem.positions[top]].reset_index(drop=True)
        used = [fit.problem.response.column, *fit.problem.encoding.predictors]
        identity = [table.id_column] if table.id_column and table.id_column not in used else []
        figures = fit.rows.assign(cooks_distance=self.influence)[
            ["cooks_distance", "leverage", "standardised", "fitted"]
        ]
        figures = figures.iloc[top].reset_index(drop=True)
        values = rows[used].rename(columns={name: f"{name} (column)" for name in figures})
        return pd.concat([rows[identity], figures, values], axis=1).set_axis(
            pd.Index(table.row_numbers(positions), name="row")
        )
