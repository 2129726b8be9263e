"""Which rows train and which are held out: stratified, by group, or forward in time. The same every time."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from linearlab.findings import InputError, counted
from linearlab.kernel.rows import Array, Rows

FOLDS = 5
# A model needs this many rows of each class to train on.
FEWEST_OF_A_CLASS = 2
_MOST_TO_DRAW_FROM = 10**9  # NumPy's limit for drawing without replacement.


@dataclass(frozen=True, eq=False)
class Folds:
    """Each of `rows` has a fold `number`, or -1 if its weight is 0. A counted row is split into pieces.

    Each `scored` fold is scored by a model of the other folds, or if `forward`, of the earlier ones.
    """

    rows: Rows
    number: Array
    scored: tuple[int, ...]
    # For each of `rows`, the row that it came from.
    origin: Array | slice = field(default_factory=lambda: slice(None))
    forward: bool = False

    def training(self, fold: int) -> Array:
        return self.number < fold if self.forward else self.number != fold


def make_folds(
    rows: Rows, count: int = FOLDS, *, groups: Array | None = None, time: pd.Series | None = None, frozen: bool = False
) -> Folds:
    """Fewer than `count` folds if the groups, or the rarer of two classes, cannot fill them. `frozen` scores half."""
    if time is not None:
        return _forward(rows, 1 if frozen else count, time)
    origin: Array | slice = slice(None)
    if groups is None and rows.trials is not None:
        rows, origin = single_trials(rows)
    if rows.counts.sum() < min(count, 4):
        raise InputError(f"Cross-validation needs at least {min(count, 4)} rows. Add rows.")
    strata, is_of_classes = _strata(rows)
    needed = strata[0] if is_of_classes and len(strata) == 2 else rows.weights > 0
    count = max(min(2 if frozen else count, int(rows.counts @ needed)), 2)
    if groups is not None:
        number = _by_group(rows, needed, count, groups)
    elif rows.frequency is not None and rows.counts.max() > 1:
        rows, number, taken = _split_counts(rows, strata, count)
        origin = taken if isinstance(origin, slice) else origin[taken]
    else:
        number = _at_random(strata, count)
    return Folds(rows, number, (1,) if frozen else tuple(range(number.max() + 1)), origin)


def clusters_of(rows: Rows) -> Array | None:
    """The clusters, to be held out whole, if the rows in use have more than one."""
    return None if rows.cluster is None or not np.ptp(rows.cluster[rows.weights > 0]) else rows.cluster


def can_train(rows: Rows, training: Array) -> bool:
    """For two classes."""
    return all(rows.counts @ (training & (rows.y == label)) >= FEWEST_OF_A_CLASS for label in (0, 1))


def single_trials(rows: Rows) -> tuple[Rows, Array]:
    """Each row as its successes and its failures, counted. The likelihood changes only by a constant."""
    shares = np.column_stack([1 - rows.y, rows.y])
    origin, outcome = np.nonzero(shares * rows.weights[:, None])
    pieces, share = rows.take(origin), shares[origin, outcome]
    frequency = np.maximum(np.rint(share * pieces.trials * pieces.counts), 1)
    return replace(pieces.reweighted(share), y=outcome * 1.0, frequency=frequency, trials=np.ones(len(origin))), origin


def _strata(rows: Rows) -> tuple[list[Array], bool]:
    """The rows of each class, or of low to high responses, from the smallest stratum; and whether they are classes."""
    present, y = rows.weights > 0, rows.y
    is_of_classes = y.dtype.kind != "f" or bool(np.isin(y[:2000], (0, 1)).all() and np.isin(y, (0, 1)).all())
    if not is_of_classes:
        y = np.searchsorted(np.quantile(y[present][:: 1 + rows.size // 5000], [0.25, 0.5, 0.75, 0.95]), y)
    strata = [present & (y == value) for value in range(int(y.max()), -1, -1)]
    return sorted((own for own in strata if own.any()), key=lambda own: rows.counts @ own), is_of_classes


def _at_random(strata: list[Array], count: int) -> Array:
    rng, number, first = np.random.default_rng(0), np.full(len(strata[0]), -1, np.int8), 0
    for own in strata:
        size = int(np.count_nonzero(own))
        number[own] = rng.permutation(np.arange(first, first + size) % count)
        # After a stratum too small to reach every fold, the deal goes on from where it stopped.
        first += size * (size < count)
    return number


def _split_counts(rows: Rows, strata: list[Array], count: int) -> tuple[Rows, Array, Array]:
    """As if each counted row were spelled out and its copies dealt at random, evenly within each stratum."""
    rng, left, dealt = np.random.default_rng(0), rows.counts.astype(np.int64), 0
    shares = np.zeros((rows.size, count), np.int64)
    for own in strata:
        total = int(left[own].sum())
        for fold in range(count):
            if total < _MOST_TO_DRAW_FROM:
                size = len(range((fold - dealt) % count, total, count))
                shares[own, fold] = rng.multivariate_hypergeometric(left[own], size)
            else:
                shares[own, fold] = rng.binomial(left[own], 1 / (count - fold))
            left[own] -= shares[own, fold]
        dealt += total
    origin, number = np.nonzero(shares)
    pieces, frequency = rows.take(origin), shares[origin, number].astype(float)
    return replace(pieces.reweighted(frequency / pieces.counts), frequency=frequency), number.astype(np.int8), origin


def _by_group(rows: Rows, needed: Array, count: int, groups: Array) -> Array:
    """Deals the groups out and back, those with most `needed` rows first, so that the folds come out even."""
    codes = pd.factorize(groups)[0]
    sizes = np.bincount(codes, needed)
    count = max(min(count, int(np.count_nonzero(sizes))), 2)
    order = np.lexsort(
        (np.random.default_rng(0).random(len(sizes)), ~np.bincount(codes, rows.weights).astype(bool), -sizes)
    )
    turn = np.arange(len(sizes)) % (2 * count)
    number = np.empty(len(sizes), np.int8)
    number[order] = np.minimum(turn, 2 * count - 1 - turn)
    return np.where(rows.weights > 0, number[codes], np.int8(-1))


def _forward(rows: Rows, count: int, time: pd.Series) -> Folds:
    if time.dtype.kind not in "iufM":
        raise InputError(f"'{time.name}' holds neither dates nor numbers, so it cannot order the rows. Choose another.")
    if time.isna().any():
        raise InputError(
            f"'{time.name}' is missing in {counted(time.isna().sum(), 'row')}, which cannot be placed in time. "
            "Fill it in, or leave those rows out."
        )
    # Rows of one moment stay in one period.
    moment = pd.factorize(time, sort=True)[0]
    sizes = np.bincount(moment, rows.frequency)
    period = ((np.cumsum(sizes) - sizes) * (count + 1) // sizes.sum()).astype(np.int8)[moment]
    scored = tuple(int(fold) for fold in np.unique(period) if can_train(rows, period < fold))
    if not scored or len(np.unique(rows.y[period >= scored[0]])) < 2:
        raise InputError(
            f"In the order of '{time.name}', the early rows and the late rows do not each hold both classes. "
            "Choose another time column, or use stratified folds."
        )
    return Folds(rows, period, scored, forward=True)
