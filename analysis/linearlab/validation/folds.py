"""Which rows train and which are held out: stratified, by group, or forward in time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linearlab.design.folds import Dealt, is_counted, split_counts
from linearlab.findings import Finding, InputError, counted
from linearlab.kernel.rows import Rows

# A model needs this many rows of each class to train on.
_FEWEST = 2


@dataclass(frozen=True)
class Folds:
    """Fold k is scored by a model of the other folds, or if `forward`, of the earlier ones."""

    dealt: Dealt
    scored: tuple[int, ...]
    forward: bool = False
    findings: tuple[Finding, ...] = ()

    @property
    def number(self) -> NDArray[np.integer]:
        return self.dealt.number

    def training(self, fold: int) -> NDArray[np.bool_]:
        return self.number < fold if self.forward else self.number != fold


def make_folds(
    rows: Rows, count: int = 5, *, group: pd.Series | None = None, time: pd.Series | None = None, frozen: bool = False
) -> Folds:
    """Seeded folds, fewer than `count` if the rarer class cannot fill them. `frozen` holds out one half only."""
    event = rows.y == 1
    rare = event if np.average(event, weights=rows.frequency) <= 0.5 else ~event
    if (rare_rows := _count(rows, rare)) < 2 * _FEWEST:
        raise InputError(
            f"The rarer class has only {counted(rare_rows, 'row')}, too few to both train and test on. "
            f"It takes at least {2 * _FEWEST}: add rows, or choose another response."
        )
    asked = 1 if frozen else count
    if time is not None:
        folds = _forward(rows, asked, time)
    else:
        parts = min(max(asked, 2), rare_rows)
        dealt = _stratified(rows, rare, parts) if group is None else Dealt(rows, _grouped(rare, parts, group))
        folds = Folds(dealt, (1,) if frozen else tuple(range(dealt.number.max() + 1)))
        if group is not None and not all(_can_train(rows, folds.training(fold)) for fold in folds.scored):
            raise InputError(
                f"Nearly all rows of one class share a value of '{group.name}', so holding that group out leaves "
                "nothing to learn from. Group by a finer column, or use stratified folds."
            )
    if len(folds.scored) == asked:
        return folds
    message = f"There are {counted(len(folds.scored), 'fold')} instead of {asked}: the rarer class cannot fill more."
    return replace(folds, findings=(Finding("fewer_folds", "info", message),))


def _count(rows: Rows, chosen: NDArray[np.bool_]) -> int:
    return int(np.count_nonzero(chosen) if rows.frequency is None else rows.frequency @ chosen)


def _can_train(rows: Rows, training: NDArray[np.bool_]) -> bool:
    return all(_count(rows, training & (rows.y == label)) >= _FEWEST for label in (0, 1))


def _stratified(rows: Rows, rare: NDArray[np.bool_], count: int) -> Dealt:
    if is_counted(rows):
        return split_counts(rows, rare, count)
    rng, number = np.random.default_rng(0), np.empty(len(rare), np.int8)
    for own in (rare, ~rare):
        number[own] = rng.permutation(np.arange(np.count_nonzero(own)) % count)
    return Dealt(rows, number)


def _grouped(rare: NDArray[np.bool_], count: int, group: pd.Series) -> NDArray[np.integer]:
    codes, names = pd.factorize(group, use_na_sentinel=False)
    rare_rows = np.bincount(codes, rare)
    count = max(min(count, int(np.count_nonzero(rare_rows))), 2)
    # Deal the groups out and back, those with most rare rows first, so that the folds come out even.
    order = np.lexsort((np.random.default_rng(0).random(len(names)), -rare_rows))
    turn = np.arange(len(names)) % (2 * count)
    number = np.empty(len(names), np.int8)
    number[order] = np.minimum(turn, 2 * count - 1 - turn)
    return number[codes] if len(names) > 1 else np.ones(len(codes), np.int8)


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
    scored = tuple(int(fold) for fold in np.unique(period) if _can_train(rows, period < fold))
    if not scored or len(np.unique(rows.y[period >= scored[0]])) < 2:
        raise InputError(
            f"In the order of '{time.name}', the early rows and the late rows do not each hold both classes. "
            "Choose another time column, or use stratified folds."
        )
    return Folds(Dealt(rows, period), scored, forward=True)
