"""The RowSource over partitions: each pass reads them again, and only sums come back."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import count
from typing import Any, Self
from zlib import crc32

import numpy as np
import pandas as pd
from dask.delayed import Delayed

from linearlab.design.coding import recoded
from linearlab.design.problem import read_values, rows_of
from linearlab.design.request import Request, series_of
from linearlab.design.response import Response, ResponseCounts, checked_amounts
from linearlab.distributed import tasks
from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import Total, add, one_blas_thread

_MOST_GATHERED_ROWS = 2_000_000
_HELD_OUT_SHARE = 0.2


def request_for(request: Request, frame: pd.DataFrame) -> Request:
    return replace(request, series=series_of(frame, request.series, request.spec, request.formula))


def order_of(rows: Rows) -> int:
    """Changes if the rows come in another order."""
    return crc32(rows.y.tobytes())


@dataclass(frozen=True, eq=False)
class Coding:
    """Turns one partition's rows, with codes of its own levels, into the model's.

    Every row gets a `cluster`: if the model has none, its position among all the rows.
    """

    request: Request
    response: Response
    tally: ResponseCounts | None
    new_codes: Mapping[str, Array]
    first_row: int
    size: int
    order: int

    def read(self, frame: pd.DataFrame, same_order: bool) -> Rows:
        request = request_for(self.request, frame)
        rows = rows_of(request, read_values(request))
        if rows.size != self.size or (same_order and order_of(rows) != self.order):
            raise InputError(
                "A partition gave other rows, or another order, when it was read again. "
                "Leave the files alone during a fit, and write a shuffled Dask DataFrame to Parquet first."
            )
        return self.applied(rows)

    def applied(self, rows: Rows) -> Rows:
        spec, new_codes = self.request.spec, self.new_codes
        if self.tally is None:
            y = recoded(rows.y, new_codes[self.response.column])
        else:
            y = checked_amounts(spec, self.response, rows.y, rows.trials, self.tally)
        own = np.arange(rows.size) if rows.cluster is None else rows.cluster
        return replace(
            rows,
            codes={column: recoded(codes, new_codes[column]) for column, codes in rows.codes.items()},
            y=y,
            cluster=new_codes[spec.cluster][own] if spec.cluster else self.first_row + own,
        )


@dataclass(frozen=True, eq=False)
class Partition:
    """The tasks that give a partition's frame, its rows without predictors, and its Coding."""

    frame: Delayed
    responses: Delayed
    coding: Delayed


@dataclass(frozen=True, eq=False)
class PartitionedRows:
    """`drawn` is a weighted sample. With `held_out` set, the rows on the other side of the split have no weight."""

    partitions: list[Partition]
    size: int
    drawn: Rows
    has_predictors: bool = True
    held_out: bool | None = None
    passes: Iterator[int] = field(default_factory=lambda: count(2))  # The survey was the first.

    @property
    def preview(self) -> Rows:
        return self.drawn.preview

    def total(self, statistic: Callable[[Rows], Total], block_rows: int) -> Total:
        most_rows = max(_MOST_GATHERED_ROWS // len(self.partitions), 10_000)
        of_rows = partial(_total, statistic, block_rows, self.held_out, most_rows)
        if not self.has_predictors:
            of_responses = partial(_of_responses, of_rows)
            return tasks.total([tasks.task(of_responses, p.coding, p.responses) for p in self.partitions], None)
        of_frame = partial(_of_frame, of_rows, self.held_out is not None)
        sums = [tasks.task(of_frame, p.coding, p.frame) for p in self.partitions]
        return tasks.total(sums, f"Pass {next(self.passes)} over the data")

    def sample(self, size: int) -> Rows:
        """More rows than were asked for: a closer start saves a pass, which costs far more."""
        if self.drawn.size < self.size <= size:
            return Rows.joined(self.total(_gathered, size))
        return _on_side(self.drawn, self.held_out)

    def without_predictors(self) -> Self:
        return replace(self, has_predictors=False)

    def split(self) -> tuple[Self, Self]:
        """Four rows in five to train on, and the fifth held out. A cluster stays whole."""
        return replace(self, held_out=False), replace(self, held_out=True)


def _on_side(rows: Rows, held_out: bool | None) -> Rows:
    if held_out is None:
        return rows
    assert rows.cluster is not None
    # Multiples of the golden ratio fall evenly over any stretch of rows, and out of step with any period.
    return rows.reweighted((rows.cluster * 0.618033988749895 % 1 < _HELD_OUT_SHARE) == held_out)


def _of_frame(of_rows: Callable[[Rows], Total], same_order: bool, coding: Coding, frame: pd.DataFrame) -> Total:
    with one_blas_thread():
        return of_rows(coding.read(frame, same_order))


def _of_responses(of_rows: Callable[[Rows], Total], coding: Coding, responses: Rows) -> Total:
    with one_blas_thread():
        return of_rows(coding.applied(responses))


def _total(
    statistic: Callable[[Rows], Total], block_rows: int, held_out: bool | None, most_rows: int, rows: Rows
) -> Total:
    rows = _on_side(rows, held_out)
    found = reduce(add, (statistic(rows.take(part)) for part in rows.slices(block_rows)))
    if statistic is not _gathered and _rows_in(found) > most_rows:
        raise InputError(
            "The predictors tell the classes apart almost perfectly in a great many rows, and Firth's method for that "
            "does not distribute. Remove any predictor that follows from the outcome, or fit a sample in memory."
        )
    return found


def _gathered(rows: Rows) -> list[Rows]:
    return [rows]


def _rows_in(found: Any) -> int:
    """Firth's method sends back the rows whose fit is unsteady."""
    if isinstance(found, tuple | list):
        return sum(map(_rows_in, found))
    return found.size if isinstance(found, Rows) else 0
