"""The columns that a model uses, as plain arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from linearlab.findings import InputError
from linearlab.kernel.numbers import Array as Array
from linearlab.kernel.numbers import NumberColumns, Prefixed
from linearlab.kernel.threads import Total, sum_over

_PREVIEW_ROWS = 256


class ResponseSums(NamedTuple):
    observations: float
    weight: float
    total: float

    @property
    def mean(self) -> float:
        return self.total / self.weight


class RowSource(Protocol):
    """Rows that can be passed over, wherever they live."""

    @property
    def size(self) -> int: ...

    @property
    def preview(self) -> "Rows":
        """A few hundred typical rows."""

    def total(self, statistic: Callable[["Rows"], Total], block_rows: int) -> Total:
        """The sum of a statistic over slices of at most `block_rows` rows."""

    def sample(self, size: int) -> "Rows":
        """About `size` rows, weighted to stand for them all; or all the rows, if they are no more than that."""

    def without_predictors(self) -> Self:
        """The same rows for a pass that needs only the response, weights and offset."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows in memory. `weights` is the product of weights, frequency and trials; a row of weight 0 is left out."""

    numbers: Mapping[str, Array]
    codes: Mapping[str, Array]
    y: Array
    weights: Array
    offset: Array | None = None
    frequency: Array | None = None
    trials: Array | None = None
    cluster: Array | None = None
    # Its logarithm is part of the offset.
    exposure: Array | None = None

    @property
    def size(self) -> int:
        return len(self.y)

    @property
    def counts(self) -> Array:
        """How many observations each row stands for."""
        if is_ones(self.weights) and self.frequency is None:
            return self.weights
        present = self.weights > 0
        return present * (1.0 if self.frequency is None else self.frequency)

    @property
    def row_bytes(self) -> int:
        """What a row's predictors take in the table."""
        return NumberColumns.of(self.numbers).row_bytes + sum(codes.itemsize for codes in self.codes.values())

    def response_sums(self) -> "ResponseSums":
        weight, total = total_of(self.weights), total_of(weighted(self.y, self.weights))
        return ResponseSums(total_of(self.counts), weight, total)

    @cached_property
    def preview(self) -> "Rows":
        return self.take(slice(None)) if self.size <= 4 * _PREVIEW_ROWS else self.take(spread(self.size, _PREVIEW_ROWS))

    def class_weights(self, classes: int = 0) -> Array:
        """The total weight of each code of the response."""
        if is_ones(self.weights) and self.y.max(initial=0) == 1 and classes <= 2:  # Ten times as fast as bincount.
            return np.array([self.size - (events := np.count_nonzero(self.y)), events], float)
        return np.bincount(self.y, None if is_ones(self.weights) else self.weights, classes).astype(float)

    def take(self, index: slice | Array) -> "Rows":
        optional = (self.offset, self.frequency, self.trials, self.cluster, self.exposure)
        return Rows(
            NumberColumns.of(self.numbers).take(index),
            {name: codes[index] for name, codes in self.codes.items()},
            y := self.y[index],
            ones(len(y)) if is_ones(self.weights) else self.weights[index],
            *(None if values is None else values[index] for values in optional),
        )

    def reweighted(self, factor: Array) -> "Rows":
        """The same arrays with weights multiplied by `factor`; a mask selects rows without a copy."""
        return replace(self, weights=self.weights * factor)

    def setting(self, numbers: Mapping[str, Array | float] = {}, codes: Mapping[str, int] = {}) -> "Rows":
        """The same rows with some columns set by hand."""
        return replace(
            self,
            numbers={**self.numbers, **{name: np.broadcast_to(value, self.size) for name, value in numbers.items()}},
            codes={**self.codes, **{name: np.broadcast_to(code, self.size) for name, code in codes.items()}},
        )

    def without_predictors(self) -> "Rows":
        return replace(self, numbers={}, codes={})

    def slices(self, block_rows: int) -> list[slice]:
        return [slice(start, start + block_rows) for start in range(0, max(self.size, 1), block_rows)]

    def total(self, statistic: Callable[["Rows"], Total], block_rows: int) -> Total:
        return sum_over(lambda part: statistic(self.take(part)), self.slices(block_rows))

    def sample(self, size: int) -> "Rows":
        """Half the sample has a response above zero where it can, since rare events carry the information."""
        if self.size <= size:
            return self
        above, present = self.y > 0, is_ones(self.weights) or self.weights > 0
        smaller, larger = sorted((above & present, ~above & present), key=np.count_nonzero)
        few, each_of_few = _spread_among(smaller, size // 2)
        many, each_of_many = _spread_among(larger, size - len(few))
        index = np.concatenate([few, many])
        order = np.argsort(index, kind="stable")
        some, stands_for = self.take(index[order]), np.repeat([each_of_few, each_of_many], [len(few), len(many)])[order]
        return replace(some, weights=some.weights * stands_for, frequency=some.counts * stands_for)

    def followed_by(self, few: "Rows") -> "Rows":
        """Like `joined`, but with no copy of these rows' numbers."""
        rows = Rows.joined([replace(self, numbers={}), replace(few, numbers={})])
        numbers = Prefixed(dict(few.numbers), first=NumberColumns.of(self.numbers), count=self.size)
        return replace(rows, numbers=numbers) if numbers else rows

    @staticmethod
    def joined(parts: "list[Rows]") -> "Rows":
        def join(arrays: list[Any]) -> Any:
            if isinstance(arrays[0], Mapping):
                return {name: np.concatenate([each[name] for each in arrays]) for name in arrays[0]}
            return None if arrays[0] is None else np.concatenate(arrays)

        return Rows(**{field.name: join([getattr(part, field.name) for part in parts]) for field in fields(Rows)})


def response_sums(source: RowSource) -> ResponseSums:
    return source.without_predictors().total(Rows.response_sums, 2**19)


def in_memory(source: RowSource) -> Rows:
    if not isinstance(source, Rows):
        raise InputError("This needs the rows in memory. Fit a sample that fits in memory instead.")
    return source


def spread(count: int, most: int) -> Array:
    """At most `most` positions out of `count`, one from each equal stretch, so that sorted data does no harm."""
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    jitter = np.arange(most) * 0.618033988749895 % 1  # Falls out of step with any periodic pattern.
    return edges[:-1] + (jitter * np.diff(edges)).astype(np.intp)


def ones(size: int) -> Array:
    """A vector of ones that takes no memory."""
    return np.broadcast_to(1.0, size)


def is_ones(weights: Array) -> bool:
    return weights.strides == (0,) and weights[:1].sum() == 1


def _spread_among(mask: Array, size: int) -> tuple[Array, float]:
    """Up to `size` of the marked rows, and how many each stands for."""
    marked = np.flatnonzero(mask)
    chosen = marked[spread(len(marked), size)]
    return chosen, len(marked) / max(len(chosen), 1)


def total_of(values: Array) -> float:
    return float(len(values) if is_ones(values) else values.sum())


def weighted(values: Array, weights: Array) -> Array:
    return values if is_ones(weights) else values * weights
