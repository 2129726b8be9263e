"""How one threshold does in each level, band or period of a column, and where it falls short of the other rows."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self, get_args

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from linearlab.design.coding import factorized, numbers_of, without_unused
from linearlab.design.encoding import MISSING_LEVEL
from linearlab.findings import InputError, unknown
from linearlab.kernel.rows import Array
from linearlab.options import Period
from linearlab.preparation import kind_of
from linearlab.spec import Label
from linearlab.thresholds.curve import ThresholdCurve, threshold_curve
from linearlab.thresholds.metrics import Point, exact_interval
from linearlab.thresholds.study import Study
from linearlab.validation.held_out import column_of

MOST_SEGMENTS = 500
_MOST_VALUES, _BANDS, _MOST_PERIODS = 20, 5, 24
# Measure -> its name, and the cells that count for and against a segment.
MEASURES = {
    "recall": ("recall", "tp", "fn"),
    "precision": ("precision", "tp", "fp"),
    "false_positive_rate": ("false-positive rate", "tn", "fp"),
}
_CELLS = ("tn", "fp", "fn", "tp")
_WITHOUT_THRESHOLD = ("roc_auc", "average_precision", "gini", "ks")


@dataclass(frozen=True, eq=False)
class Segments:
    """Each of the study's rows has the code of its level."""

    study: Study
    column: str | None
    codes: Array
    levels: list[Label]

    @classmethod
    def of(cls, study: Study, column: str | None, period: Period | None = None) -> Self:
        """Dates go by period, and numbers with many values in fifths. With no column, there is only the whole."""
        held = study.held
        if column is None:
            if period:
                raise InputError("A period divides a column of dates. Name that column too.")
            return cls(study, None, np.zeros(len(held.event), np.intp), [])
        codes, levels = _levels(column_of(held.table, column).iloc[held.positions], period)
        codes, levels = without_unused(
            np.where(codes < 0, len(levels), codes.astype(np.intp)), [*levels, MISSING_LEVEL]
        )
        if len(levels) > MOST_SEGMENTS:
            raise InputError(
                f"'{column}' makes {len(levels):,} segments, over the limit of {MOST_SEGMENTS}. "
                "Choose a coarser column or a longer period."
            )
        return cls(study, column, codes.astype(np.intp), levels)

    @property
    def index(self) -> pd.Index:
        return pd.Index(["(all)" if "all" in self.levels else "all", *self.levels], dtype=object, name=self.column)

    def at(self, threshold: float) -> pd.DataFrame:
        """A row for all and one for each segment. `falls_short` names its measures that are clearly worse."""
        held = self.study.held
        flags = self.study.saved_flags(threshold)
        cell = self.codes * 4 + held.event * 2 + (self.study.scores >= threshold if flags is None else flags)
        counts = np.bincount(cell, held.counts, 4 * max(len(self.levels), 1)).reshape(-1, 4).astype(np.int64)
        cells = dict(zip(_CELLS, np.vstack([counts.sum(axis=0), counts[: len(self.levels)]]).T, strict=True))
        point = Point(threshold, **cells, mix=self.study.curve.mix)
        table = {"rows": sum(cells.values())} | {name: cells[name] for name in ("tp", "fp", "fn", "tn")}
        intervals = {
            "precision": point.precision_interval(),
            "recall": point.recall_interval(),
            "false_positive_rate": exact_interval(point.fp, point.tn),
        }
        for name, ends in intervals.items():
            value = getattr(point, name)
            low, high = np.where(np.isnan(value), np.nan, ends)
            table |= {name: value, f"{name}_low": low, f"{name}_high": high}
        return pd.DataFrame(table | {"falls_short": ["", *self._shortfalls(cell, counts)]}, self.index)

    @cached_property
    def areas(self) -> pd.DataFrame:
        """The figures that need no threshold. They are missing for a segment of one class."""
        held, scores, order = self.study.held, self.study.scores, np.argsort(self.codes, kind="stable")
        curves = [self.study.curve]
        for rows in np.split(order, np.cumsum(np.bincount(self.codes))[:-1])[: len(self.levels)]:
            counts = None if held.counts is None else held.counts[rows]
            curves.append(threshold_curve(held.event[rows], scores[rows], frequency=counts))
        figures = [
            [getattr(c, name) if c.positives and c.negatives else np.nan for name in _WITHOUT_THRESHOLD] for c in curves
        ]
        return pd.DataFrame(figures, self.index, _WITHOUT_THRESHOLD)

    def _shortfalls(self, cell: Array, counts: Array) -> list[str]:
        """Fisher's one-sided test of each segment against the others, by Holm's method over all of them at 5%."""
        if len(self.levels) < 2:
            return [""] * len(self.levels)
        chances = []
        for _, *names in MEASURES.values():
            which = [_CELLS.index(name) for name in names]
            good, bad = np.rint(counts[:, which].T * self._worth(np.isin(cell % 4, which)))
            chance = hypergeom.cdf(good, good.sum() + bad.sum(), good.sum(), good + bad)
            chances.append(np.where(good + bad > 0, chance, np.nan))
        ordered = np.sort(np.ravel(chances))[: np.count_nonzero(np.isfinite(chances))]
        passed = np.logical_and.accumulate(ordered * np.arange(len(ordered), 0, -1) <= 0.05)
        is_short = np.transpose(chances) <= ordered[passed].max(initial=-1)
        return [", ".join(np.array(list(MEASURES))[row]) for row in is_short]

    def _worth(self, is_counted: Array) -> Array | float:
        """What a row of each segment is worth, if the rows of a group are all right or all wrong together."""
        held = self.study.held
        if held.groups is None:
            return 1.0
        weights = is_counted * (1 if held.counts is None else held.counts)
        sizes = pd.Series(weights, dtype=float).groupby([self.codes, held.groups]).sum()
        return (sizes.groupby(level=0).sum() / (sizes**2).groupby(level=0).sum()).fillna(0).to_numpy()


def shortfalls(table: pd.DataFrame, most: int = 4) -> str:
    """A sentence on the segments of a table from `Segments.at` that fall short, the worst in recall first."""
    whole, said = table.iloc[0], []
    for measure, (name, _, _) in MEASURES.items():
        short = table[table["falls_short"].str.contains(measure)]
        short = short.sort_values(measure, ascending=measure != "false_positive_rate")
        if len(short):
            listed = [f"{share:.1%} in '{level}'" for level, share in short[measure].head(most).items()]
            more = f", and worse than chance allows in {len(short) - most} more" * (len(short) > most)
            said.append(f"{name.capitalize()} is {whole[measure]:.1%} overall, but {', '.join(listed)}{more}.")
    return " ".join(said) or "No segment falls short of the others by more than chance."


def segment_texts(table: pd.DataFrame) -> pd.DataFrame:
    """A table from `Segments.at` as text. A star marks a shortfall."""
    texts = {"Rows": table["rows"].map("{:,}".format), "Positives": (table["tp"] + table["fn"]).map("{:,}".format)}
    for measure, (name, _, _) in MEASURES.items():
        ends = table[[measure, f"{measure}_low", f"{measure}_high", "falls_short"]].itertuples(index=False)
        places = 2 if table[measure].iloc[0] < 0.02 else 1
        texts[name.capitalize()] = [
            "–"
            if np.isnan(value)
            else f"{'* ' * (measure in short)}{value:.{places}%} ({100 * low:.{places}f} to {100 * high:.{places}f})"
            for value, low, high, short in ends
        ]
    return pd.DataFrame(texts, table.index)


def separation(curve: ThresholdCurve) -> str:
    """Empty for rows of one class."""
    if not (curve.positives and curve.negatives):
        return ""
    return (
        f"Average precision {curve.average_precision:.3f}, ROC area {curve.roc_auc:.3f}, "
        f"Gini {curve.gini:.3f}, KS {curve.ks:.3f}."
    )


def _levels(values: pd.Series, period: Period | None) -> tuple[Array, list[Label]]:
    if kind_of(values) == "date":
        if period not in (None, *get_args(Period)):
            raise unknown("period", period, get_args(Period))
        return _periods(values, period)
    if period:
        raise InputError(f"'{values.name}' does not hold dates, so it has no periods. Leave out the period.")
    if kind_of(values) == "label" or values.nunique() <= _MOST_VALUES:
        return factorized(values)
    numbers = numbers_of(values)
    edges = np.unique(np.quantile(numbers[np.isfinite(numbers)], np.arange(1, _BANDS) / _BANDS, method="inverted_cdf"))
    texts = next(t for digits in (4, 8, 17) if len(set(t := [f"{edge:.{digits}g}" for edge in edges])) == len(edges))
    edges = np.array([float(text) for text in texts])
    texts = [f"{edge:.17g}" if edge % 1 == 0 else text for edge, text in zip(edges, texts, strict=True)]
    bands = [f"up to {texts[0]}", *(f"over {low} to {high}" for low, high in pairwise(texts)), f"over {texts[-1]}"]
    return np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers)), list(bands)


def _periods(dates: pd.Series, period: Period | None) -> tuple[Array, list[Label]]:
    """Unless told, the shortest period of which there are few enough to read."""
    for name in [period] if period else reversed(get_args(Period)):
        codes, found = pd.factorize(dates.dt.to_period(name[0].upper()), sort=True)
        if len(found) <= _MOST_PERIODS:
            break
    return codes, [f"week of {each.start_time.date()}" if name == "week" else str(each) for each in found]
