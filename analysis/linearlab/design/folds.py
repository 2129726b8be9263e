"""Deals rows into folds that each get their share of every class, or of high and low responses."""

import numpy as np

from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows

FOLDS = 5


def balanced_folds(rows: Rows, count: int) -> Array:
    """A fold number for each row, the same every time; -1 for rows that are left out. A cluster stays whole."""
    present = np.flatnonzero(rows.weights > 0)
    rng, folds = np.random.default_rng(0), np.full(rows.size, -1, np.int8)
    if rows.cluster is not None and len(clusters := np.unique(rows.cluster[present])) >= count:
        folds[present] = (rng.permutation(len(clusters)) % count)[np.searchsorted(clusters, rows.cluster[present])]
        return folds
    if len(present) < count:
        raise InputError(f"Cross-validation needs at least {count} rows. Add rows.")
    shuffled = rng.permutation(present)
    y = rows.y[shuffled]
    if y.dtype.kind == "f":
        y = np.searchsorted(np.quantile(y[:2000], [0.25, 0.5, 0.75, 0.95]), y).astype(np.int8)
    folds[shuffled[np.argsort(y, kind="stable")]] = np.arange(len(present)) % count
    return folds
