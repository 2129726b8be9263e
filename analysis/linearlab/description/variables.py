"""One column, summarised in each group of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linearlab.description import balance
from linearlab.design.coding import factorized, numbers_of, without_unused
from linearlab.design.encoding import quantiles
from linearlab.kernel.rows import Array
from linearlab.preparation import is_affirmative, kind_of
from linearlab.reading.spelling import value_text

MOST_LEVELS = 12
# Past this skewness, a mean and SD give a false picture.
_SKEWED = 1.0
_PLACES = {"Median": 0.5, "Lowest": 0, "Highest": 1, "Q1": 0.25, "Q3": 0.75}


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group, and how many rows it stands for. Only the first `compared` groups are compared."""

    names: list[str]
    codes: Array
    counts: Array
    compared: int

    @cached_property
    def members(self) -> list[Array | slice]:
        """All the rows, then each group's."""
        return [slice(None), *(np.flatnonzero(self.codes == code) for code in range(len(self.names)))]

    def totals(self, marked: Array) -> Array:
        return np.array([self.counts[rows] @ marked[rows] for rows in self.members])


@dataclass(frozen=True, eq=False)
class Amounts:
    """`figures` has a row for all, then one for each group. Dates count days from 1970."""

    values: Array
    groups: Groups
    is_date: bool

    @cached_property
    def missing(self) -> Array:
        return self.groups.totals(np.isnan(self.values))

    @cached_property
    def figures(self) -> pd.DataFrame:
        return pd.DataFrame(
            [self._figures(rows) for rows in self.groups.members], columns=["Rows", "Mean", "SD", *_PLACES]
        )

    @np.errstate(all="ignore")
    def _figures(self, rows: Array | slice) -> dict[str, float]:
        known = ~np.isnan(self.values[rows])
        values, counts = self.values[rows][known], self.groups.counts[rows][known]
        if not (size := counts.sum()):
            return {"Rows": 0}
        mean = values @ counts / size
        places = dict(zip(_PLACES, quantiles(values, counts, list(_PLACES.values())), strict=True))
        return {"Rows": size, "Mean": mean, "SD": np.sqrt(np.square(values - mean) @ counts / (size - 1))} | places

    @cached_property
    @np.errstate(all="ignore")
    def is_skewed(self) -> bool:
        whole = self.figures.iloc[0]
        scores = np.nan_to_num((self.values - whole["Mean"]) / whole["SD"])
        return self.is_date or bool(abs((scores * scores * scores) @ self.groups.counts) > _SKEWED * whole["Rows"])

    @property
    def _compared(self) -> list[Array]:
        figures = self.figures.iloc[1 : 1 + self.groups.compared].query("Rows > 0")
        return [figures[name].to_numpy(float) for name in ("Rows", "Mean", "SD")]

    def difference(self) -> float:
        return balance.difference_of_means(*self._compared[1:])

    def test(self) -> tuple[float, str]:
        if not self.is_skewed:
            return balance.welch(*self._compared)
        used = ~np.isnan(self.values) & (self.groups.codes < self.groups.compared)
        return balance.kruskal_wallis(self.values[used], self.groups.codes[used], self.groups.counts[used])


@dataclass(frozen=True, eq=False)
class Labels:
    """`counts` has a row for all, then one for each group, and a column for each level."""

    levels: list[str]
    counts: Array
    missing: Array
    compared: int

    @property
    def affirmative(self) -> int | None:
        """Of 0 and 1, or no and yes, the one that is worth a row."""
        flags = [is_affirmative(level) for level in self.levels]
        return flags.index(True) if len(flags) == 2 and sum(flags) == 1 else None

    @property
    def _compared(self) -> Array:
        counts = self.counts[1 : 1 + self.compared]
        return counts[counts.any(axis=1)]

    def difference(self) -> float:
        return balance.difference_of_shares(self._compared)

    def test(self) -> tuple[float, str]:
        return balance.independence(self._compared)


def levels_of(column: pd.Series) -> tuple[Array, list[str]]:
    codes, levels = factorized(column)
    codes, used = without_unused(np.where(codes < 0, len(levels), codes.astype(np.intp)), [*levels, ""])
    is_gap = int(column.hasnans)
    return np.where(codes == len(used) - is_gap, -1, codes), [value_text(level) for level in used[: len(used) - is_gap]]


def summarised(column: pd.Series, groups: Groups, as_labels: bool) -> Amounts | Labels:
    if not as_labels and kind_of(column) != "label":
        values = numbers_of(column)
        if kind_of(column) == "date" or not (np.isin(values, (0, 1)) | np.isnan(values)).all():
            return Amounts(values, groups, kind_of(column) == "date")
    codes, levels = levels_of(column)
    counts = np.array(
        [np.bincount(codes[r].astype(np.intp) + 1, groups.counts[r], len(levels) + 1) for r in groups.members]
    )
    missing, counts = counts[:, 0], counts[:, 1:]
    if len(levels) > MOST_LEVELS:
        commonest = np.sort(np.argsort(-counts[0], kind="stable")[: MOST_LEVELS - 1])
        rest = counts.sum(axis=1) - counts[:, commonest].sum(axis=1)
        levels = [*(levels[at] for at in commonest), f"{len(levels) - len(commonest):,} other levels"]
        counts = np.column_stack([counts[:, commonest], rest])
    return Labels(levels, counts, missing, groups.compared)
