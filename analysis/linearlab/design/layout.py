"""From an encoding and rows to design blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from math import prod

import numpy as np

from linearlab.design.encoding import Encoding, Term
from linearlab.design.formula import Variable
from linearlab.kernel.block import Block, Coded
from linearlab.kernel.numbers import NumberColumns
from linearlab.kernel.rows import Array, Rows, ones

# A block spells out a factor with this few columns, as BLAS then beats bincount. Rows still hold only its codes.
_NARROW = 6
_BLOCK_CELLS = 2**20
_FEWEST_BLOCK_ROWS = 2_000


@dataclass(frozen=True)
class _Plan:
    """How to build one term: its numbers, its factors with their level counts, and the cells that have a column."""

    numbers: tuple[Variable, ...]
    factors: tuple[tuple[str, int], ...]
    cells: list[int]
    copies: str | None  # The table's column, if the term is just that.

    @property
    def is_coded(self) -> bool:
        return len(self.cells) > _NARROW

    @property
    def repeats(self) -> int:
        return prod(variable.size or 1 for variable in self.numbers)

    @property
    def slots(self) -> int:
        return prod(count for _, count in self.factors)

    def cell_codes(self, rows: Rows) -> Array:
        codes = rows.codes[self.factors[0][0]].astype(np.intp)
        for column, count in self.factors[1:]:
            codes = codes * count + rows.codes[column]
        return codes


@dataclass(frozen=True, eq=False)
class Layout:
    """Builds blocks whose columns are the encoding's, less `centre`.

    A solver may see other columns: those at `chosen`, among the encoding's followed by the mixtures in `mix`.
    """

    encoding: Encoding
    plans: tuple[_Plan, ...]
    slots: Array
    first_dense: int
    centre: Array
    chosen: Array
    mix: Array

    @classmethod
    def of(cls, encoding: Encoding, centre: Sequence[float] | Array | None = None) -> "Layout":
        plans = tuple(_plan(encoding, term) for term in encoding.terms)
        first_dense = sum(plan.slots * plan.repeats for plan in plans if plan.is_coded)
        slots: list[int] = []
        coded, dense = 0, first_dense
        for plan in plans:
            for _ in range(plan.repeats):
                if plan.is_coded:
                    slots += [coded + cell for cell in plan.cells]
                    coded += plan.slots
                else:
                    slots += range(dense, dense + len(plan.cells))
                    dense += len(plan.cells)
        width = len(slots)
        centre = np.zeros(width) if centre is None else np.asarray(centre)
        return cls(
            encoding, plans, np.array(slots, np.intp), first_dense, centre, np.arange(width), np.empty((0, width))
        )

    def centred(self, rows: Rows) -> "Layout":
        """Centred near the means of `rows`. Any nearby point prevents cancellation, so a few rows will do."""
        if not self.encoding.intercept:
            return self
        centre = np.zeros(len(self.slots))
        centre[self._is_dense] = self.block(rows).dense.mean(axis=1)
        centre[0] = 0
        return replace(self, centre=self.centre + centre)

    @property
    def width(self) -> int:
        return len(self.chosen)

    @cached_property
    def _is_dense(self) -> Array:
        return self.slots >= self.first_dense

    @cached_property
    def dense_width(self) -> int:
        return int(self._is_dense.sum())

    @property
    def block_rows(self) -> int:
        """Few enough rows to stay in the processor's cache, yet enough to outweigh Python and handling X'WX."""
        cached = _BLOCK_CELLS // (self.dense_width + 8)
        rows = min(max(cached, min(4 * cached, 6_000), self.first_dense**2 // 16), 40_000)
        return max(rows // 8 * 8, _FEWEST_BLOCK_ROWS)

    @cached_property
    def basis(self) -> Array:
        """The solver's columns as mixtures of the encoding's centred ones: encoding's x solver's."""
        return self.unmixed(np.eye(self.width)).T

    def unmixed(self, coefficients: Array) -> Array:
        """Coefficients of the solver's columns (along the last axis) as those of the encoding's centred ones."""
        width = len(self.slots)
        spread = np.zeros((*coefficients.shape[:-1], width + len(self.mix)))
        spread[..., self.chosen] = coefficients
        return spread[..., :width] + spread[..., width:] @ self.mix

    def typical_sizes(self, rows: Rows) -> Array:
        """The largest value of each of the encoding's centred columns in a few rows, or 1 where they are all zero."""
        sizes = np.abs(Layout.of(self.encoding, self.centre).block(rows).matrix()).max(axis=0)
        return np.where(sizes > 1e-14 * np.abs(self.centre), sizes, 1.0)

    def uncentred(self, coefficients: Array) -> Array:
        """Coefficients of the centred columns (along the last axis) as those of the columns as written."""
        coefficients = coefficients.copy()
        coefficients[..., 0] -= coefficients @ self.centre
        return coefficients

    def selecting(self, columns: Array) -> "Layout":
        """Some of the solver's columns. Mixtures that none of them is are no longer built."""
        chosen, width = self.chosen[columns], len(self.slots)
        mix = self.mix[chosen[chosen >= width] - width]
        chosen[chosen >= width] = width + np.arange(len(mix))
        return replace(self, chosen=chosen, mix=mix)

    def mixing(self, columns: Array, mixtures: Array) -> "Layout":
        """Each of the solver's `columns` replaced by a mixture of its present ones."""
        chosen = self.chosen.copy()
        chosen[columns] = len(self.slots) + len(self.mix) + np.arange(len(columns))
        mixed = replace(self, chosen=chosen, mix=np.vstack([self.mix, mixtures @ self.basis.T]))
        return mixed.selecting(np.arange(self.width))

    @property
    def block_width(self) -> int:
        return self.dense_width + len(self.mix)

    def held_bytes(self, each_number: int) -> int:
        """What a row of a block takes."""
        coded = [plan for plan in self.plans if plan.is_coded]
        return each_number * self.block_width + sum(8 + 8 * plan.repeats * bool(plan.numbers) for plan in coded)

    def block(self, rows: Rows, space: Array | None = None) -> Block:
        """`space`, if given, is a flat array to build it in."""
        shape = self.block_width, rows.size
        with np.errstate(all="ignore"):
            columns, coded = self._columns(rows)
            dense = np.empty(shape) if space is None else space.reshape(shape)
            plain = dense[: self.dense_width]
            for column, centre, out in zip(
                columns, self.centre[self._is_dense].astype(dense.dtype), plain, strict=True
            ):
                np.subtract(column, centre, out=out, dtype=dense.dtype)
            if len(self.mix):
                dense[self.dense_width :] = Block(rows, plain, coded, self.slots).times(self.mix)
        return Block(rows, dense, coded, self._index)

    def _columns(self, rows: Rows) -> tuple[list[Array], tuple[Coded, ...]]:
        columns: list[Array] = []
        coded: list[Coded] = []
        numbers = NumberColumns.of(rows.numbers)
        for plan in self.plans:
            if plan.copies is not None:
                columns.append(numbers.uncast(plan.copies))
                continue
            codes = plan.cell_codes(rows) if plan.factors else None
            for values in self._products(plan, rows):
                if codes is None:
                    columns.append(ones(rows.size) if values is None else values)
                elif plan.is_coded:
                    start = coded[-1].slots.stop if coded else 0
                    coded.append(Coded(slice(start, start + plan.slots), codes, values))
                else:
                    columns += [codes == cell if values is None else values * (codes == cell) for cell in plan.cells]
        return columns, tuple(coded)

    @cached_property
    def _index(self) -> Array:
        mixed = self.first_dense + self.dense_width + np.arange(len(self.mix))
        return np.concatenate([self.slots, mixed])[self.chosen]

    def _products(self, plan: _Plan, rows: Rows) -> Iterable[Array | None]:
        if len(plan.numbers) == 1:
            return self.encoding.values(plan.numbers[0], rows)
        factors = product(*(self.encoding.values(variable, rows) for variable in plan.numbers))
        return [reduce(np.multiply, columns) if columns else None for columns in factors]


def _plan(encoding: Encoding, term: Term) -> _Plan:
    levels = encoding.used_levels(term)
    factors = tuple((variable.column, len(encoding.factors[variable.column].levels)) for variable in levels)
    cells = [0]
    for (_, count), used in zip(factors, levels.values(), strict=True):
        cells = [cell * count + code for cell in cells for code in used]
    numbers = tuple(variable for variable in term.variables if variable not in levels)
    is_copy = term.is_plain and not factors and numbers[0].column not in encoding.fills
    return _Plan(numbers, factors, cells, numbers[0].column if is_copy else None)
