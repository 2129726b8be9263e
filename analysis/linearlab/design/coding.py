"""A table's columns as numbers or as codes of levels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from linearlab.findings import unknown
from linearlab.kernel.rows import Array
from linearlab.preparation import label_key
from linearlab.preparation.ordering import alphabetical, in_natural_order
from linearlab.reading.spelling import NO, YES, cased_key, does_case_matter
from linearlab.spec import Label


def numbers_of(series: pd.Series) -> Array:
    """Floats, with NaN where a value is missing. Dates count days from 1970."""
    return stored_numbers(series).astype(float, copy=False)


def stored_numbers(series: pd.Series) -> Array:
    """Like `numbers_of`, but a column that NumPy holds as numbers keeps its type and its memory."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiub":
        return series.to_numpy()
    if series.dtype.kind == "M":
        series = (series - pd.Timestamp(0, unit="s")) / pd.Timedelta(days=1)
    return series.to_numpy(dtype=float, na_value=np.nan)


def factorized(series: pd.Series) -> tuple[Array, list[Label]]:
    """Codes (-1 where missing) and their levels, in their natural order or a Categorical's."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.array.codes, [plain_label(level) for level in series.dtype.categories]
    if series.dtype == bool:
        return without_unused(series.to_numpy().view(np.int8), [False, True])
    if series.dtype.kind in "iu" and len(series) and (values := series.to_numpy()).min() >= 0 and values.max() < 100:
        return _small_whole_numbers(values.astype(np.int8))
    codes, found = pd.factorize(series if series.dtype.kind == "O" else series.array)
    labels = [plain_label(level) for level in found.tolist()]
    levels = in_natural_order(set(labels))
    positions = {level: position for position, level in enumerate(levels)}
    return recoded(codes, [positions[label] for label in labels]), levels


def usual_reference(series: pd.Series, levels: Sequence[Label]) -> int:
    """The first level of a Categorical, and otherwise the first in the alphabet."""
    return 0 if isinstance(series.dtype, pd.CategoricalDtype) else levels.index(min(levels, key=alphabetical))


def _small_whole_numbers(values: Array) -> tuple[Array, list[Label]]:
    """They are their own codes, which spares a hash table."""
    return without_unused(values, range(values.max() + 1))


def recoded(codes: Array, new_codes: Sequence[int] | Array) -> Array:
    """Code i becomes `new_codes[i]`, in the smallest type that holds it; -1 stays."""
    lookup = np.append(new_codes, -1)
    if codes.dtype in (np.int8, np.int16) and np.array_equal(new_codes, np.arange(len(new_codes))):
        return codes
    return lookup.astype(np.min_scalar_type(-int(lookup.max()) - 2))[codes]


def without_unused(codes: Array, levels: Sequence[Label]) -> tuple[Array, list[Label]]:
    """Drop the levels that no row has."""
    used = np.zeros(len(levels), bool)
    used[codes[:16_384]] = True
    if not used.all():
        used[codes] = True
    if used.all():
        return codes, list(levels)
    return recoded(codes, np.cumsum(used) - 1), [level for level, kept in zip(levels, used, strict=True) if kept]


def plain_label(value: Any) -> Label:
    """A level as JSON can hold it; 2.0 becomes 2."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, bool | int | float | str) else str(value).removesuffix(" 00:00:00")


def positions_among(labels: Sequence[Label], levels: Sequence[Label], any_case: bool = False) -> list[int]:
    """Where each label stands among the levels, matched exactly or else as spelt another way; -1 if nowhere."""
    exact = {level: position for position, level in enumerate(levels)}
    positions = [exact.get(label, -1) for label in labels]
    if -1 not in positions:
        return positions
    alike = defaultdict(list)
    for level, position in exact.items():
        alike[label_key(level)].append(position)
    answers = {}
    if len(levels) == 2 and (no := alike.keys() & NO) and (yes := alike.keys() & YES):
        answers = dict.fromkeys(NO, alike[no.pop()][0]) | dict.fromkeys(YES, alike[yes.pop()][0])

    def loosely(label: Label) -> int:
        key, cased = label_key(label), cased_key(label)
        found = [at for at in alike.get(key, ()) if cased_key(levels[at]) == cased]
        found = found or [
            at for at in alike.get(key, ()) if any_case or not does_case_matter([cased_key(levels[at]), cased])
        ]
        is_one_label = len({cased_key(levels[at]) for at in found}) == 1 or (found and len(key) > 2)
        return answers.get(key, found[0] if is_one_label else -1)

    return [at if at >= 0 else loosely(label) for at, label in zip(positions, labels, strict=True)]


def spelt_as_in(label: Label, levels: Sequence[Label]) -> Label:
    """The level that a label stands for, or the label itself if there is none."""
    (position,) = positions_among([label], levels)
    return levels[position] if position >= 0 else label


def position_of(label: Label, levels: Sequence[Label], column: str) -> int:
    """Where a level that the user named stands."""
    (position,) = positions_among([label], levels)
    if position < 0:
        raise unknown(f"level of '{column}' called", label, levels)
    return position
