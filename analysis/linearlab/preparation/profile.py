"""What each column of a table looks like, and which columns move together."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linearlab.preparation.ordering import are_bands, in_natural_order
from linearlab.preparation.roles import Role, column_role
from linearlab.preparation.steps import likely_missing_codes
from linearlab.reading.frames import kind_of
from linearlab.reading.limits import THREADS
from linearlab.reading.preparation import Kind

CORRELATION_ROWS = 100_000
_BINS = 24
_MANY_VALUES = 100_000


@dataclass(frozen=True)
class Profile:
    """`counts` is indexed by label, in their own order or else commonest first; or by the middle of each bin.

    `spread` is the lowest, middle and highest value of numbers and dates, and empty for labels.
    """

    name: str
    kind: Kind
    role: Role
    missing: float
    counts: pd.Series
    spread: tuple
    likely_codes: list[float | str]


def profile_all(frame: pd.DataFrame) -> list[Profile]:
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(profile, [column for _, column in frame.items()]))


def profile(column: pd.Series) -> Profile:
    kind, present = kind_of(column), column.dropna() if column.hasnans else column
    spread: tuple = ()
    if kind == "label" or present.empty:
        counts = _label_counts(present)
        codes = likely_missing_codes(counts.index.to_series().astype("str"))
    else:
        values = present.to_numpy("datetime64[us]").astype(float) if kind == "date" else present.to_numpy(float)
        counts, spread = _histogram(values if (finite := np.isfinite(values)).all() else values[finite])
        codes = likely_missing_codes(present)
        if kind == "date":
            counts.index = pd.to_datetime(counts.index.round(), unit="us")
            spread = tuple(pd.Timestamp(int(value), unit="us") for value in spread)
    return Profile(str(column.name), kind, column_role(column), 1 - len(present) / len(column), counts, spread, codes)


def _label_counts(labels: pd.Series) -> pd.Series:
    counts = labels.value_counts()
    if isinstance(labels.dtype, pd.CategoricalDtype):
        return counts[counts > 0].sort_index() if labels.dtype.ordered else counts[counts > 0]
    return (
        counts.loc[in_natural_order(counts.index)] if len(counts) <= _BINS and are_bands(list(counts.index)) else counts
    )


def _histogram(values: np.ndarray) -> tuple[pd.Series, tuple]:
    if not len(values):
        return pd.Series(dtype=int), ()
    low, high = values.min(), values.max()
    # Halved, so that the range of the largest floats does not overflow.
    step = (high / 2 - low / 2) / (_BINS / 2)
    if not step or (values[:1000] % 1 == 0).all():
        # Each bin holds equally many whole numbers, or the bars would comb.
        step = np.ceil(step + 1 / _BINS)
        first = low + (step - 1) / 2
    else:
        first = low + step / 2
    parts = np.array_split(values, len(values) // _MANY_VALUES + 1)  # Small enough to stay in the cache.
    bins = (np.minimum(((part / 2 - low / 2) / (step / 2)).astype(int), _BINS - 1) for part in parts)
    counts = np.trim_zeros(np.sum([np.bincount(part, minlength=_BINS) for part in bins], axis=0), "b")
    middles = 2 * (first / 2 + step / 2 * np.arange(len(counts)))
    return pd.Series(counts, middles), (low, _median(values), high)


def _median(values: np.ndarray) -> float:
    """Exact. Of many values, only those between two quantiles of a sample are put in order."""
    if len(values) > _MANY_VALUES:
        low, high = np.quantile(values[:: len(values) // 10_000], [0.47, 0.53], method="nearest")
        middle = np.array([len(values) - 1, len(values)]) // 2 - np.count_nonzero(values < low)
        near = values[(values >= low) & (values <= high)]
        if middle[0] >= 0 and middle[1] < len(near):
            return np.partition(near, middle)[middle].mean()
    return np.median(values)


def correlations(frame: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r over the rows that each pair shares, from a fixed sample of a large table."""
    return (frame.sample(CORRELATION_ROWS, random_state=0) if len(frame) > CORRELATION_ROWS else frame).corr()


def strongest_pairs(matrix: pd.DataFrame, most: int = 3) -> list[tuple[str, str, float]]:
    rows, columns = np.triu_indices(len(matrix), 1)
    values = matrix.to_numpy()[rows, columns]
    order = [i for i in np.argsort(-abs(values))[:most] if np.isfinite(values[i])]
    return [(matrix.index[rows[i]], matrix.columns[columns[i]], float(values[i])) for i in order]
