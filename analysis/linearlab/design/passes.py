"""Passes over a design: a statistic, summed over its blocks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from linearlab.design.encoding import Encoding
from linearlab.design.layout import Layout
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows, RowSource, in_memory
from linearlab.kernel.threads import Total, sum_over

_LITTLE_MEMORY = 2**25
_MUCH_MEMORY = 2**29  # First touching more than this can take longer than building the blocks again.


@dataclass(frozen=True, eq=False)
class Design:
    """A design matrix that need not be held whole: each pass builds its blocks and sums a statistic over them.

    If it is small or `is_held`, the first pass keeps the blocks in `built`.
    """

    source: RowSource
    layout: Layout
    is_held: bool = False
    precision: type[np.floating] = np.float64
    built: list[Block] = field(default_factory=list)

    @classmethod
    def of(cls, encoding: Encoding, source: RowSource) -> "Design":
        return cls(source, Layout.of(encoding).centred(source.preview))

    @property
    def width(self) -> int:
        return self.layout.width

    @property
    def rows(self) -> Rows:
        """The rows, for work that needs them in memory."""
        return in_memory(self.source)

    def on(self, source: RowSource) -> "Design":
        return Design(source, self.layout)

    def single(self) -> "Design":
        """In single precision, which takes half the memory and half the time; held, unless that would be too much."""
        is_held = self.can_hold(np.float32) and self.layout.held_bytes(4) * self.source.size <= _MUCH_MEMORY
        return Design(self.rows, self.layout, is_held, np.float32)

    def can_hold(self, precision: type[np.floating]) -> bool:
        """Whether its blocks would take little memory, or about what its columns take."""
        held, rows = self.layout.held_bytes(np.dtype(precision).itemsize), self.rows
        return held <= 1.1 * rows.row_bytes or held * rows.size <= _LITTLE_MEMORY

    def subset(self, index: Array) -> "Design":
        """On a copy of some rows, for many passes. The copy is of their blocks alone, if those can be held."""
        part = self.on(self.rows.take(index))
        if not self.can_hold(np.float64):
            return part
        built = part.total(lambda block: [replace(block, rows=block.rows.without_predictors())])
        return Design(part.rows.without_predictors(), self.layout, built=built)

    def total(self, statistic: Callable[[Block], Total]) -> Total:
        if isinstance(self.source, Rows):
            return self._in_memory(lambda block, _: statistic(block))
        return self.source.total(partial(_of_block, statistic, self.layout), self.layout.block_rows)

    def total_with(self, statistic: Callable[[Block, Array], Total], vector: Array) -> Total:
        """Like `total`, where each block also gets its part of a vector that has a value for every row."""
        return self._in_memory(lambda block, part: statistic(block, vector[part]))

    def each(self, values: Callable[[Block], Array]) -> Array:
        """A value for every row (along the last axis)."""
        return np.concatenate(self.total(lambda block: [values(block)]), axis=-1)

    def _in_memory(self, statistic: Callable[[Block, slice], Total]) -> Total:
        rows, layout, width = self.rows, self.layout, self.layout.block_width
        parts = rows.slices(layout.block_rows)
        if self.built:
            return sum_over(lambda pair: statistic(*pair), list(zip(self.built, parts, strict=True)))
        if not self.is_held and 8 * rows.size * (width + 8) > _LITTLE_MEMORY:
            return sum_over(lambda part: statistic(self._block(rows.take(part)), part), parts)
        space = np.empty(rows.size * width, self.precision)

        def first(part: slice) -> tuple[list[Block], Total]:
            block = layout.block(rows.take(part), space[part.start * width : part.stop * width])
            return [block], statistic(block, part)

        self.built[:], total = sum_over(first, parts)
        return total

    def _block(self, rows: Rows) -> Block:
        return self.layout.block(rows, np.empty(rows.size * self.layout.block_width, self.precision))


def _of_block(statistic: Callable[[Block], Total], layout: Layout, rows: Rows) -> Total:
    return statistic(layout.block(rows))
