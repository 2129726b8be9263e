"""Which rows train and which are held out: stratified, by group, or forward in time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linearlab.findings import Finding, InputError, counted

# A model needs this many rows of each class to train on.
_FEWEST = 2


@dataclass(frozen=True)
class Folds:
    """Each row's fold. Fold k is scored by a model of the other folds, or if `forward`, of the earlier ones."""

    number: NDArray[np.integer]
    scored: tuple[int, ...]
    forward: bool = False
    findings: tuple[Finding, ...] = ()

    def training(self, fold: int) -> NDArray[np.bool_]:
        return self.number < fold if self.forward else self.number != fold


def make_folds(
    event: NDArray[np.bool_],
    count: int = 5,
    *,
    group: pd.Series | None = None,
    time: pd.Series | None = None,
    frozen: bool = False,
) -> Folds:
    """Seeded folds, fewer than `count` if the rarer class cannot fill them. `frozen` holds out one half only."""
    rare = event if event.mean() <= 0.5 else ~event
    if rare.sum() < 2 * _FEWEST:
        raise InputError(
            f"The rarer class has only {counted(rare.sum(), 'row')}, too few to both train and test on. "
            f"It takes at least {2 * _FEWEST}: add rows, or choose another response."
        )
    asked = 1 if frozen else count
    if time is not None:
        folds = _forward(event, asked, time)
    else:
        number = _stratified(rare, max(asked, 2)) if group is None else _grouped(rare, max(asked, 2), group)
        folds = Folds(number, (1,) if frozen else tuple(range(number.max() + 1)))
        if group is not None and not all(_can_train(event[folds.training(fold)]) for fold in folds.scored):
            raise InputError(
                f"Nearly all rows of one class share a value of '{group.name}', so holding that group out leaves "
                "nothing to learn from. Group by a finer column, or use stratified folds."
            )
    if len(folds.scored) == asked:
        return folds
    message = f"There are {counted(len(folds.scored), 'fold')} instead of {asked}: the rarer class cannot fill more."
    return Folds(folds.number, folds.scored, folds.forward, (Finding("fewer_folds", "info", message),))


def _can_train(event: NDArray[np.bool_]) -> bool:
    return _FEWEST <= int(event.sum()) <= len(event) - _FEWEST


def _stratified(rare: NDArray[np.bool_], count: int) -> NDArray[np.integer]:
    count, rng = min(count, int(rare.sum())), np.random.default_rng(0)
    number = np.empty(len(rare), np.int8)
    for rows in (rare, ~rare):
        number[rows] = rng.permutation(np.arange(np.count_nonzero(rows)) % count)
    return number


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


def _forward(event: NDArray[np.bool_], count: int, time: pd.Series) -> Folds:
    if time.dtype.kind not in "iufM":
        raise InputError(f"'{time.name}' holds neither dates nor numbers, so it cannot order the rows. Choose another.")
    if time.isna().any():
        raise InputError(
            f"'{time.name}' is missing in {counted(time.isna().sum(), 'row')}, which cannot be placed in time. "
            "Fill it in, or leave those rows out."
        )
    # Rows of one moment share a rank, so they stay in one period.
    rank = time.rank(method="min").to_numpy() - 1
    period = (rank * (count + 1) // len(rank)).astype(np.int8)
    scored = tuple(int(fold) for fold in np.unique(period) if _can_train(event[period < fold]))
    if not scored or len(np.unique(event[period >= scored[0]])) < 2:
        raise InputError(
            f"In the order of '{time.name}', the early rows and the late rows do not each hold both classes. "
            "Choose another time column, or use stratified folds."
        )
    return Folds(period, scored, forward=True)
