"""How well a discriminant analysis parts the classes, and whether its assumption holds."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from linearlab.design.problem import Problem
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array
from linearlab.solvers.estimate import Discriminant

_SINGULAR = 1e-9
_PAIR_CANDIDATES = 15


class BoxTest(NamedTuple):
    statistic: float
    df: int
    p_value: float


@dataclass(frozen=True, eq=False)
class Discrimination:
    problem: Problem
    analysis: Discriminant

    @property
    def classes(self) -> list[str]:
        return [str(label) for label in self.problem.response.classes]

    @property
    def columns(self) -> list[str]:
        return self.problem.encoding.labels[1:]

    @property
    def axis_names(self) -> list[str]:
        return [f"LD{number + 1}" for number in range(self.analysis.axes.shape[1])]

    @cached_property
    def axis_table(self) -> pd.DataFrame:
        """Each axis's share, and Wilks' lambda with Rao's F test for that axis and all later ones together.

        The tests weigh the classes by their rows, whatever the priors. A shrunken scatter has no valid test.
        """
        analysis, rows, groups = self.analysis, self._observations.sum(), len(self.classes)
        table = pd.DataFrame({"share": analysis.shares, "fisher_ratio": analysis.ratios}, self.axis_names)
        if analysis.shrinkage:
            return table
        roots = np.linalg.svd(self._spread @ analysis.axes, compute_uv=False) ** 2 * rows / (rows - groups)
        logs = np.cumsum(np.log1p(roots)[::-1])[::-1]
        p, q = analysis.rank - np.arange(len(roots)), groups - 1 - np.arange(len(roots))
        power = np.sqrt(np.divide(p**2 * q**2 - 4, p**2 + q**2 - 5, out=np.ones(len(p)), where=p * q > 2))
        df, df_resid = p * q, power * (rows - 1 - (analysis.rank + groups) / 2) - p * q / 2 + 1
        ratio = np.expm1(logs / power) * df_resid / df
        return table.assign(
            wilks_lambda=np.exp(-logs), statistic=ratio, df=df, df_resid=df_resid, p_value=fdtrc(df, df_resid, ratio)
        )

    @cached_property
    def loadings(self) -> pd.DataFrame:
        """The axes' coefficients for one within-class standard deviation of each column."""
        within = self.analysis.within.diagonal()
        # A column that is constant within classes has only its overall spread to be measured by.
        variances = np.where(within > _SINGULAR * self.total.diagonal(), within, self.total.diagonal())
        return pd.DataFrame(self.analysis.axes * np.sqrt(variances.clip(0))[:, None], self.columns, self.axis_names)

    @cached_property
    def total(self) -> Array:
        """The covariance of the columns, ignoring the classes."""
        rows = self._observations.sum()
        scatter = self.analysis.within * (rows - len(self.classes)) + self._spread.T @ self._spread * rows
        return scatter / (rows - 1)

    @cached_property
    def varying(self) -> Array:
        return np.flatnonzero(self.analysis.axes.any(axis=1))

    @cached_property
    def principal(self) -> tuple[Array, Array]:
        """The principal axes of the standardised columns, as many as LDA has, and each one's share of the variance."""
        (axes, variances), count = self._components, len(self.axis_names)
        axes = axes[:, :count].copy()
        # Either sign is an axis. Taking the one that agrees with LDA's makes the two pictures comparable.
        axes *= np.where(np.sum(axes * (self.total @ self.analysis.axes), axis=0) < 0, -1, 1)
        return axes, variances[:count] / variances.sum()

    def fisher_ratios(self, axes: Array) -> Array:
        """The variance between classes over that within them, along each column of `axes`."""
        between, within = (np.sum(axes * (scatter @ axes), axis=0) for scatter in self._scatters)
        return between / np.maximum(within, _SINGULAR * between + np.finfo(float).tiny)

    def projected(self, axes: Array, index: Array) -> Array:
        """Axes x rows, for the rows at `index`."""
        design = self.problem.design.on(self.problem.rows.take(index))
        return design.each(replace(self.analysis, axes=axes).project)

    def centres(self, axes: Array) -> Array:
        """Classes x axes."""
        return (self.analysis.means - self.analysis.centre) @ axes

    def plane(self, pair: tuple[int, int]) -> Array:
        """Two columns as axes, each in its standard deviations."""
        axes = np.zeros((len(self.columns), 2))
        axes[pair, (0, 1)] = 1 / np.sqrt(self.total.diagonal()[list(pair)])
        return axes

    def best_direction(self, plane: Array) -> Array:
        """The unit vector in a plane's coordinates that has the greatest Fisher's ratio."""
        between, within = (plane.T @ scatter @ plane for scatter in self._scatters)
        sizes, directions = np.linalg.eig(np.linalg.solve(within + _SINGULAR * np.eye(2), between))
        return directions[:, sizes.real.argmax()].real

    @cached_property
    def best_pair(self) -> tuple[int, int]:
        """The two columns that part the classes best, among those with the largest loadings."""
        sizes = self.loadings.iloc[self.varying, 0].abs().to_numpy()
        candidates = sorted(self.varying[np.argsort(-sizes)[:_PAIR_CANDIDATES]].tolist())

        def ratio(pair: tuple[int, int]) -> float:
            plane = self.plane(pair)
            return float(self.fisher_ratios(plane @ self.best_direction(plane)[:, None])[0])

        return max(combinations(candidates, 2), key=ratio)

    @cached_property
    def class_spreads(self) -> pd.DataFrame:
        """Each class's standard deviation along each axis. LDA assumes that they are all 1."""
        rows, axes = self.problem.rows, self.analysis.axes
        offsets = self.problem.design.each(self.analysis.project) - self.centres(axes).T[:, rows.y]
        squares = np.array([np.bincount(rows.y, rows.weights * offset**2) for offset in offsets]) / self.analysis.counts
        sizes = np.where(self._observations > 1, self._observations, np.nan)
        return pd.DataFrame(np.sqrt(squares * sizes / (sizes - 1)).T, self.classes, self.axis_names)

    @cached_property
    def box_test(self) -> BoxTest | None:
        """Box's M, as chi-squared. None if some class's covariance is singular, as its determinant is then zero."""
        dfs, width = self._observations - 1, self.analysis.rank
        if self.analysis.shrinkage or dfs.min() < width:
            return None
        span = self._components[0][:, :width]
        pooled, statistic = np.zeros((width, width)), 0.0
        for label, df in enumerate(dfs):
            gram = self.problem.design.total(partial(_class_gram, label))
            scatter = span.T @ (gram[1:, 1:] / gram[0, 0] - np.outer(gram[0, 1:], gram[0, 1:]) / gram[0, 0] ** 2) @ span
            sizes = np.linalg.eigvalsh(scatter * (df + 1) / df)
            if sizes[0] < _SINGULAR * sizes[-1] or sizes[-1] < _SINGULAR:
                return None
            pooled += scatter * (df + 1) / dfs.sum()
            statistic -= df * np.log(sizes).sum()
        statistic += dfs.sum() * np.linalg.slogdet(pooled).logabsdet
        bias = (np.sum(1 / dfs) - 1 / dfs.sum()) * (2 * width**2 + 3 * width - 1) / (6 * (width + 1) * (len(dfs) - 1))
        statistic, freedom = max(statistic * (1 - bias), 0.0), width * (width + 1) // 2 * (len(dfs) - 1)
        return BoxTest(statistic, freedom, float(chdtrc(freedom, statistic)))

    @cached_property
    def _components(self) -> tuple[Array, Array]:
        """Every principal axis of the standardised columns, and its variance."""
        scale = 1 / np.sqrt(self.total.diagonal()[self.varying])
        correlations = self.total[np.ix_(self.varying, self.varying)] * scale * scale[:, None]
        directions, variances, _ = np.linalg.svd(correlations, hermitian=True)
        axes = np.zeros((len(self.columns), len(scale)))
        axes[self.varying] = scale[:, None] * directions
        return axes, variances

    @property
    def _scatters(self) -> tuple[Array, Array]:
        return self.analysis.between, self.analysis.within

    @cached_property
    def _observations(self) -> Array:
        return np.bincount(self.problem.rows.y, self.problem.rows.counts)

    @cached_property
    def _spread(self) -> Array:
        shares = self.analysis.counts / self.analysis.counts.sum()
        return np.sqrt(shares)[:, None] * (self.analysis.means - shares @ self.analysis.means)


def _class_gram(label: int, block: Block) -> Array:
    return block.gram(block.rows.weights * (block.rows.y == label))
