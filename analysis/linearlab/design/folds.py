"""Deals rows into folds that each get their share of every class, or of high and low responses."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows

FOLDS = 5
_MOST_TO_DRAW_FROM = 10**9  # NumPy's limit for drawing without replacement.


class Dealt(NamedTuple):
    """Rows with a fold `number` each, or -1 if left out. A counted row has a piece in each fold that got some."""

    rows: Rows
    number: Array
    # For each of `rows`, the row that it came from.
    origin: Array | slice = slice(None)


def balanced_folds(rows: Rows, count: int) -> Dealt:
    """The same every time. A cluster stays whole."""
    present = np.flatnonzero(rows.weights > 0)
    rng, folds = np.random.default_rng(0), np.full(rows.size, -1, np.int8)
    if rows.cluster is not None and len(clusters := np.unique(rows.cluster[present])) >= count:
        folds[present] = (rng.permutation(len(clusters)) % count)[np.searchsorted(clusters, rows.cluster[present])]
        return Dealt(rows, folds)
    if rows.counts.sum() < count:
        raise InputError(f"Cross-validation needs at least {count} rows. Add rows.")
    shuffled = rng.permutation(present)
    strata = rows.y
    if strata.dtype.kind == "f":
        strata = np.searchsorted(np.quantile(strata[shuffled[:2000]], [0.25, 0.5, 0.75, 0.95]), strata).astype(np.int8)
    if is_counted(rows):
        return split_counts(rows, strata, count)
    folds[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(present)) % count
    return Dealt(rows, folds)


def is_counted(rows: Rows) -> bool:
    return rows.frequency is not None and rows.counts.max() > 1


def split_counts(rows: Rows, strata: Array, count: int) -> Dealt:
    """As if each counted row were spelled out and its copies dealt at random, evenly within each stratum."""
    rng, left, dealt = np.random.default_rng(0), rows.counts.astype(np.int64), 0
    shares = np.zeros((rows.size, count), np.int64)
    for stratum in np.unique(strata):
        own = np.flatnonzero(strata == stratum)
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
    pieces = replace(pieces.reweighted(frequency / pieces.counts), frequency=frequency)
    return Dealt(pieces, number.astype(np.int8), origin)
