"""Reads columns the way a table keeps them: apart, or side by side in one piece of memory, as a panel."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from linearlab.kernel.threads import sum_over

Array = NDArray[Any]
Group = Array | list[Array]

_FEWEST_IN_PANEL = 4
_MOST_CANCELLATION = 100
_TRANSPOSED_ROWS = 500  # So many rows stay in the nearest cache while each of their columns is picked out.


def grouped(columns: Sequence[Array]) -> list[Group]:
    """The columns in order: each panel as a view of columns x rows, and those between panels as a list."""
    groups: list[Group] = []
    done = start = 0
    for gap, run in groupby(_gaps(columns)):
        start, last = max(start, done), start + len(list(run))
        if gap and last + 1 - start >= _FEWEST_IN_PANEL:
            first = columns[start]
            view = as_strided(first, (last + 1 - start, len(first)), (gap, *first.strides), writeable=False)
            groups += [list(columns[done:start]), view]
            done = last + 1
        start = last
    return [group for group in [*groups, list(columns[done:])] if len(group)]


def _gaps(columns: Sequence[Array]) -> list[int]:
    """The bytes from each column to the next, among enough like views of one array; elsewhere 0."""
    gaps: list[int] = []
    for _, alike in groupby(columns, lambda column: (id(column.base), column.dtype, column.strides)):
        views = list(alike)
        if len(views) < _FEWEST_IN_PANEL or views[0].base is None:
            gaps += [0] * len(views)
        else:
            gaps += [*np.diff([view.ctypes.data for view in views]).tolist(), 0]
    return gaps


def _is_by_row(group: Group) -> bool:
    return not isinstance(group, list) and abs(group.strides[0]) < abs(group.strides[1])


def _placed(columns: Sequence[Array]) -> Iterator[tuple[slice, Group]]:
    stop = 0
    for group in grouped(columns):
        yield slice(stop, stop := stop + len(group)), group


def copy_centred(columns: Sequence[Array], centre: Array, out: Array) -> None:
    """Fills `out` (columns x rows) in few calls, since threads that make many short ones queue for Python's lock."""
    for place, group in _placed(columns):
        source = target = out[place]
        if isinstance(group, list):
            np.concatenate(group, out=target.reshape(-1))
        elif _is_by_row(group):
            for row in range(0, group.shape[1], _TRANSPOSED_ROWS):
                target[:, row : row + _TRANSPOSED_ROWS] = group[:, row : row + _TRANSPOSED_ROWS]
        else:
            source = group
        np.subtract(source, centre[place, None].astype(out.dtype), out=target, dtype=out.dtype)


def add_centred_product(total: Array, vector: Array, columns: Sequence[Array], centre: Array) -> None:
    """Adds vector @ (columns - centre), with no copy of the columns. If any is centred, the first is the intercept.

    The centres are taken off the sum, except that a column is centred beforehand where that would cost digits.
    """
    is_near = np.abs(vector * centre) <= _MOST_CANCELLATION * abs(vector[0])
    total -= vector[is_near] @ centre[is_near]
    term = np.empty_like(total)
    for place, group in _placed(columns):
        if not isinstance(group, list) and group.dtype == float and is_near[place].all():
            total += np.matmul(vector[place], group, out=term)
            continue
        for j, column in enumerate(group, place.start):
            total += np.multiply(column if is_near[j] else column - centre[j], vector[j], out=term)


def sums_of_squares(columns: Sequence[Array]) -> list[float]:
    pieces: list[Group] = []
    for group in grouped(columns):
        pieces += [group] if _is_by_row(group) else batches(group, len(group[0]))
    return sum_over(_sums_of_squares, pieces) if pieces else []


@np.errstate(all="ignore")
def _sums_of_squares(group: Group) -> list[float]:
    return list(np.einsum("ij,ij->i", group, group)) if _is_by_row(group) else [np.dot(x, x) for x in group]


def batches(columns: Any, cells_each: int) -> list[Any]:
    """Enough columns in each to be worth handing to a thread."""
    size = 2**20 // max(cells_each, 1) + 1
    return [columns[start : start + size] for start in range(0, len(columns) or 1, size)]
