"""Columns of numbers, kept as the table holds them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linearlab.kernel.threads import sum_over

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class NumberColumns(Mapping[str, Array]):
    """Each column comes out as floats, for the rows at `kept`. So neither a narrow type nor a gap costs a copy."""

    stored: Mapping[str, Array]
    kept: Array | None = None

    def __getitem__(self, name: str) -> Array:
        return self.uncast(name).astype(float, copy=False)

    def uncast(self, name: str) -> Array:
        """In the column's own type, for a caller that makes it floats as it reads."""
        values = self.stored[name]
        return values if self.kept is None else values[self.kept]

    def __contains__(self, name: object) -> bool:
        return name in self.stored

    def __iter__(self) -> Iterator[str]:
        return iter(self.stored)

    def __len__(self) -> int:
        return len(self.stored)

    @classmethod
    def of(cls, columns: Mapping[str, Array]) -> "NumberColumns":
        return columns if isinstance(columns, NumberColumns) else cls(columns)

    @property
    def row_bytes(self) -> int:
        return sum(values.itemsize for values in self.stored.values())

    def only(self, names: list[str]) -> "NumberColumns":
        return NumberColumns({name: self.stored[name] for name in names}, self.kept)

    def take(self, index: slice | Array) -> "NumberColumns":
        """A slice is a view. Other rows are copied, on threads if they are many."""
        if self.kept is not None:
            if isinstance(index, slice):
                return NumberColumns(self.stored, self.kept[index])
            index = self.kept[index]
        if isinstance(index, slice):
            return NumberColumns({name: values[index] for name, values in self.stored.items()})
        parts = _batches(list(self), 10 * len(index))
        return NumberColumns(dict(sum_over(lambda names: [(name, self.stored[name][index]) for name in names], parts)))

    def not_all_finite(self) -> list[str]:
        """The columns that may have a missing or infinite value, as the sum of their squares is not finite."""

        @np.errstate(all="ignore")
        def suspects(names: list[str]) -> list[str]:
            return [name for name in names if not np.isfinite(np.dot(self.stored[name], self.stored[name]))]

        floats = [name for name, values in self.stored.items() if values.dtype.kind == "f"]
        return sum_over(suspects, _batches(floats, len(self.stored[floats[0]]))) if floats else []


def _batches(names: list[str], cells_each: int) -> list[list[str]]:
    """Enough columns in each to be worth handing to a thread."""
    size = 2**20 // max(cells_each, 1) + 1
    return [names[start : start + size] for start in range(0, len(names) or 1, size)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Prefixed(NumberColumns):
    """Checked columns, for passes: its own rows after the `count` rows of `first`, which are not copied."""

    first: NumberColumns
    count: int

    def uncast(self, name: str) -> Array:
        return np.concatenate([self.first.uncast(name), super().uncast(name)])

    @property
    def row_bytes(self) -> int:
        return self.first.row_bytes

    def take(self, index: slice | Array) -> NumberColumns:
        if isinstance(index, slice):
            rows = range(self.count + len(next(iter(self.stored.values()))))[index]
            if rows.stop <= self.count:
                return self.first.take(index)
            index = np.arange(rows.start, rows.stop)
        is_own = index >= self.count
        early, late = self.first.take(index[~is_own]), super().take(index[is_own] - self.count)
        order = np.argsort(np.argsort(is_own, kind="stable"))
        return NumberColumns({name: np.concatenate([early[name], late[name]])[order] for name in self})
