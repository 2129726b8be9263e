"""The figures by which a fit is judged: grouped residuals, quantiles, influence and inflation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from linearlab.design.coding import factorized, numbers_of
from linearlab.findings import InputError, unknown
from linearlab.fitting.result import Fit
from linearlab.inference.collinearity import variance_inflation
from linearlab.inference.experience import equal_groups, experience
from linearlab.inference.residuals import quantile_residuals
from linearlab.kernel.rows import Array, ones, spread
from linearlab.preparation import kind_of

QQ_ROWS = 5_000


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
        rows, fitted = self.fit.problem.rows, self.fit.rows["fitted"].to_numpy()
        likelihood = self.fit.estimate.objective.glm
        scale = 1.0 if self.fit.problem.response.classes else max(self.dispersion, self.pearson_ratio)
        return experience(
            groups, rows.y, fitted, scale * likelihood.family.variance(fitted), rows.weights, self._exposure
        )

    @cached_property
    def pearson_ratio(self) -> float:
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
        """The rows with the largest Cook's distance, by their number in the file, beside their ID and values."""
        fit, table = self.fit, self.fit.table
        top = pd.Series(np.nan_to_num(fit.rows["cooks_distance"])).nlargest(count).index.to_numpy()
        rows = table.frame.iloc[positions := fit.problem.positions[top]].reset_index(drop=True)
        used = [fit.problem.response.column, *fit.problem.encoding.predictors]
        identity = [table.id_column] if table.id_column and table.id_column not in used else []
        figures = fit.rows.iloc[top][["cooks_distance", "leverage", "standardised", "fitted"]].reset_index(drop=True)
        return pd.concat([rows[identity], figures, rows[used]], axis=1).set_axis(
            pd.Index(table.row_numbers(positions), name="row")
        )
