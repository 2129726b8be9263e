"""Exact confusion counts at any threshold, from two sorted arrays of scores."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from linearlab.design.response import default_event
from linearlab.findings import InputError, counted, quoted, unknown
from linearlab.kernel.rows import spread
from linearlab.kernel.threads import sum_over
from linearlab.model.decision import SavedCurve
from linearlab.preparation import is_affirmative, label_key
from linearlab.spec import Label
from linearlab.thresholds.metrics import Point, Values, share

_SMALL_SHARES = [float(f"{digit}e-{power}") for power in range(1, 5) for digit in (1, 2, 5)]
_ROUND_PROBABILITIES = np.round([*_SMALL_SHARES, *(1 - np.array(_SMALL_SHARES)), *np.arange(0.05, 1, 0.05)], 4)


@dataclass(frozen=True)
class Tally:
    """Scores in rising order, and how much lies at or above any threshold."""

    scores: NDArray
    # The total weight of the first 0, 1, 2, ... scores; None when each counts once.
    running: NDArray | None = None

    @classmethod
    def of(cls, scores: NDArray, weights: NDArray | None = None) -> Self:
        if weights is None:
            return cls(_sorted(scores))
        order = np.argsort(scores)
        return cls(scores[order], np.concatenate([[0], np.cumsum(weights[order])]))

    @property
    def total(self) -> Values:
        return len(self.scores) if self.running is None else self.running[-1]

    def before(self, position: Values) -> Values:
        return position if self.running is None else self.running[position]

    def below(self, threshold: Values) -> Values:
        return self.before(np.searchsorted(self.scores, threshold))

    def at_least(self, threshold: Values) -> Values:
        return self.total - self.below(threshold)

    def top(self, rank: Values) -> Values:
        """The score of the row that is `rank`-th from the top."""
        lower = self.total - np.clip(np.ceil(rank), 1, self.total).astype(int)
        return self.scores[lower if self.running is None else np.searchsorted(self.running, lower, "right") - 1]


@dataclass(frozen=True)
class ThresholdCurve:
    """Every operating point of a score. A row is flagged when its score is at least the threshold."""

    rows: Tally = field(repr=False)
    events: Tally = field(repr=False)
    mix: tuple[float, float] = (1.0, 1.0)
    # A saved curve knows its counts at its own thresholds only.
    is_saved: bool = False

    @classmethod
    def from_saved(cls, saved: SavedCurve) -> Self:
        thresholds, tp, fp = np.array(saved.thresholds), np.array([*saved.tp, 0]), np.array([*saved.fp, 0])
        return cls(Tally(thresholds, tp[0] + fp[0] - tp - fp), Tally(thresholds, tp[0] - tp), is_saved=True)

    def saved(self, *also: float) -> SavedCurve:
        point = self.at(np.union1d(self.stops(250), also))
        return SavedCurve(thresholds=point.threshold.tolist(), tp=point.tp.tolist(), fp=point.fp.tolist())

    def at_prevalence(self, prevalence: float | None) -> Self:
        """The same counts, with precision, accuracy and alerts as they would be at another share of positives."""
        if prevalence is None:
            return self
        observed = self.positives / self.rows.total
        return replace(self, mix=(prevalence / observed, (1 - prevalence) / (1 - observed)))

    @property
    def positives(self) -> int:
        return int(self.events.total)

    @property
    def negatives(self) -> int:
        return int(self.rows.total) - self.positives

    @property
    def prevalence(self) -> float:
        return float(self.positives * self.mix[0] / self.rows.total)

    @property
    def is_probability(self) -> bool:
        return bool(self.rows.scores[0] >= 0 and self.rows.scores[-1] <= 1)

    def at(self, threshold: ArrayLike) -> Point:
        if np.asarray(threshold).dtype.kind not in "iuf":
            raise InputError(f"The threshold cannot be {threshold!r}. Give a number, such as 0.5.")
        tp = self.events.at_least(threshold)
        fp = self.rows.at_least(threshold) - tp
        counts = tp, fp, self.positives - tp, self.negatives - fp
        return Point(threshold, *(counts if np.ndim(threshold) else map(int, counts)), mix=self.mix)  # type: ignore[misc]

    @cached_property
    def corners(self) -> Point:
        """The points where recall steps, by rising threshold. Any other point is worse than one of them."""
        first = np.flatnonzero(np.diff(self.events.scores, prepend=-np.inf))
        threshold, fn = self.events.scores[first], self.events.before(first)
        tn = self.rows.below(threshold) - fn
        return Point(threshold, self.positives - fn, self.negatives - tn, fn, tn, self.mix)

    @cached_property
    def roc_auc(self) -> float:
        corners, rows = self.corners, self.rows
        caught, tied = -np.diff(corners.tp, append=0), np.zeros(len(corners.tp))
        # Searching is the dear part, so it is kept for scores that the next row up shares.
        shared: slice | NDArray = slice(None)
        if rows.running is None:
            following = rows.scores.take(corners.tn + corners.fn + caught, mode="clip")
            shared = following == corners.threshold
        tied[shared] = self.at(np.nextafter(corners.threshold[shared], np.inf)).tn - corners.tn[shared]
        return float(share(np.sum(caught * (corners.tn + tied / 2)), float(self.positives) * self.negatives))

    @cached_property
    def average_precision(self) -> float:
        corners = self.corners
        return float(share(np.nansum(-np.diff(corners.tp, append=0) * corners.precision), self.positives))

    @property
    def gini(self) -> float:
        return 2 * self.roc_auc - 1

    @cached_property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the most by which recall exceeds the false-positive rate."""
        return (
            float(np.max(self.corners.recall - self.corners.false_positive_rate, initial=0))
            if self.positives
            else np.nan
        )

    @property
    def above_all(self) -> float:
        """A short threshold that flags nothing."""
        top = float(self.rows.scores[-1])
        if self.is_saved:
            return top
        return 1.0 if self.is_probability and top < 1 else _shortest(top, top + max(abs(top), 1) / 100)

    def lowest_where(self, holds: Callable[[Point], bool]) -> float:
        """The lowest threshold that meets a condition which, once met, stays met as the threshold rises."""
        scores = self.rows.scores
        position = bisect_left(scores, True, key=lambda score: holds(self.at(score)))
        return self.tidy(scores[position]) if position < len(scores) else self.above_all

    def tidy(self, threshold: float) -> float:
        """The threshold with the fewest digits that flags the same rows as this observed score."""
        if self.is_saved:
            return float(threshold)
        position = np.searchsorted(self.rows.scores, threshold)
        lower = self.rows.scores[position - 1] if position else threshold - max(abs(threshold), 1e-300) / 10
        return _shortest(float(lower), float(threshold))

    def nearest_known(self, threshold: float) -> float:
        """The threshold itself; or for a saved curve, the next one up at which the counts are known."""
        scores = self.rows.scores
        return float(
            scores[min(int(np.searchsorted(scores, threshold)), len(scores) - 1)] if self.is_saved else threshold
        )

    def stops(self, about: int = 1000) -> NDArray:
        """Short thresholds, from flagging everything to nothing, that are dense wherever the counts change."""
        rows, events, each = self.rows, self.events, about // 2
        if self.is_saved:
            return rows.scores
        # Most of the slider's length goes to the rows that score above all but the weakest positives.
        knee = rows.at_least(events.top(0.9 * events.total)) if events.total else 1
        ranks = np.concatenate([np.linspace(0, 1, each) ** 3 * knee, np.geomspace(knee, rows.total, each // 4)])
        scores = np.union1d(
            rows.top(ranks), events.top(np.linspace(1, events.total, each // 2)) if events.total else []
        )
        stops = [self.tidy(scores[0]), *map(_shortest, scores[:-1].tolist(), scores[1:].tolist()), self.above_all]
        if self.is_probability:
            stops += [value for value in _ROUND_PROBABILITIES if stops[0] < value < scores[-1]]
        return np.unique(stops)


def _sorted(scores: NDArray) -> NDArray:
    """Sorting is nearly all of a curve's cost, so many scores are split at the median and sorted on two threads."""
    if len(scores) < 100_000:
        return np.sort(scores)
    is_low, ordered = scores < np.median(scores[spread(len(scores), 5_000)]), np.empty_like(scores)

    def sort_into(job: tuple[NDArray, NDArray]) -> None:
        chosen, part = job
        np.take(scores, np.flatnonzero(chosen), out=part, mode="clip").sort()

    sum_over(sort_into, list(zip([is_low, ~is_low], np.split(ordered, [np.count_nonzero(is_low)]), strict=True)))
    return ordered


def _shortest(above: float, up_to: float) -> float:
    """The number with the fewest digits in (above, up_to]; past a wide gap, one that is still near `up_to`."""
    above = max(above, up_to - abs(up_to) / 10)
    scientific = Decimal(repr(up_to))
    for digits in range(1, 17):
        rounded = float(Context(digits, ROUND_FLOOR).plus(scientific))
        if rounded > above:
            return rounded
    return up_to


def threshold_curve(
    labels: ArrayLike, scores: ArrayLike, *, positive: Label | None = None, frequency: ArrayLike | None = None
) -> ThresholdCurve:
    """The curve of scores on any scale against two-class labels. `frequency` counts repeated rows."""
    event = events_of(labels, positive)
    try:
        scores = np.asarray(scores, dtype=float)
    except (TypeError, ValueError):
        raise InputError("The scores must be numbers, higher for the positive class.") from None
    if scores.shape != event.shape or not scores.size:
        raise InputError(
            f"There are {counted(event.size, 'label')} and {counted(scores.size, 'score')}. Give one of each a row."
        )
    if frequency is None:
        curve = ThresholdCurve(Tally.of(scores), Tally.of(scores[event]))
    else:
        counts = np.asarray(frequency, dtype=float)
        if counts.shape != event.shape or not np.all((counts >= 0) & (counts % 1 == 0)) or not counts.any():
            raise InputError("Frequencies count rows. Give a whole number, zero or more, for each row.")
        counts = counts.astype(np.int64)
        curve = ThresholdCurve(Tally.of(scores, counts), Tally.of(scores[event], counts[event]))
    # Sorting leaves NaN and the infinities at the ends.
    if not np.isfinite(curve.rows.scores[[0, -1]]).all():
        bad = counted(int(np.sum(~np.isfinite(scores))), "row")
        raise InputError(f"The score is missing or infinite in {bad}. Leave out the rows that have no score.")
    return curve


def events_of(labels: ArrayLike, positive: Label | None = None) -> NDArray[np.bool_]:
    """Which labels are the positive one: the one named, else the affirmative one, else the rarer."""
    values = np.asarray(labels)
    if values.ndim != 1:
        raise InputError("The labels must be a single column, with one label a row.")
    if positive is None and values.dtype.kind in "biuf":
        event = values.astype(bool, copy=False)
        if event is values or np.array_equal(event, values):
            return event
    codes, found = pd.factorize(pd.Series(labels))
    if np.any(codes < 0):
        raise InputError(
            f"The label is missing in {counted(int(np.sum(codes < 0)), 'row')}. Leave out unlabelled rows."
        )
    key_codes, keys = pd.factorize(pd.Series([label_key(label) for label in found]))
    codes = key_codes[codes]
    if len(keys) < 2:
        return np.full(
            len(codes), any(is_affirmative(key) if positive is None else key == label_key(positive) for key in keys)
        )
    if positive is not None:
        if label_key(positive) not in keys:
            raise unknown("label", positive, found)
        return codes == keys.get_loc(label_key(positive))
    if len(keys) > 2:
        raise InputError(f"The labels hold more than two classes: {quoted(found)}. Name the positive one.")
    order = keys.argsort()
    return codes == order[default_event(list(keys[order]), np.bincount(codes)[order])]
