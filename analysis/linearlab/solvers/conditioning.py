"""Gives the solvers well-conditioned columns: QR by Gram-Schmidt, done only to the columns that need it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from linearlab.design.passes import Design
from linearlab.findings import InputError
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, weighted
from linearlab.solvers.algebra import dependencies, is_well_conditioned

# X'X loses twice the digits that X does. If that is too many, columns this well explained give way to their remainders.
_WEAK = 1e-3
# A remainder this small is rounding error: against the column itself, or against the sum that formed it.
_NOTHING_LEFT = 1e-10
_ROUNDING = 1e-14
# A plain column that is a simple sum of others may have been rounded when saved, so it gets R's looser limit.
# Powers and interactions can rightly lie closer.
_NOTHING_LEFT_OF_TOTAL = 1e-7
_SIMPLE_SUM = 20


@dataclass(frozen=True, eq=False)
class Conditioned:
    """A design of full rank. `kept` lists the encoding's columns that its columns stand for.

    Each row of `null` mixes the encoding's centred columns to zero, one for each aliased column.
    """

    design: Design
    kept: Array
    null: Array

    @classmethod
    def unchanged(cls, design: Design) -> "Conditioned":
        return cls(design, np.arange(design.width), np.empty((0, design.width)))


def conditioned(design: Design, centre: float = 0.0) -> tuple[Conditioned, Array, Array, float]:
    """Drop each column that earlier ones determine. Also returns X'WX, X'Wz and z'Wz, for z = y - offset - centre."""
    kept, null = np.arange(design.width), np.empty((0, design.width))
    gram, sums, squares = design.total(partial(_normal_equations, centre))
    lengths = np.sqrt(gram.diagonal())
    written_lengths = lengths + np.abs(design.layout.centre) * lengths[0]
    encoding = design.layout.encoding
    is_plain = np.array([encoding.intercept and encoding.terms[column.term].is_plain for column in encoding.columns])
    for _ in range(design.width + 2):
        basis = design.layout.basis
        is_total = is_plain[kept] & (lengths @ np.abs(basis) < _SIMPLE_SUM * lengths[kept])
        nothing = np.where(is_total, _NOTHING_LEFT_OF_TOTAL, _NOTHING_LEFT) * lengths[kept]
        noise = np.maximum(nothing, _ROUNDING * written_lengths @ np.abs(basis))
        aliased = np.sqrt(gram.diagonal()) <= noise
        if aliased.any():
            null = np.vstack([null, basis.T[aliased]])
            rest = np.flatnonzero(~aliased)
            design = Design(design.source, design.layout.selecting(rest))
            kept, gram, sums = kept[rest], gram[np.ix_(rest, rest)], sums[rest]
        if not len(kept):
            raise InputError("Every predictor is zero in the rows used. Add an intercept or another predictor.")
        if is_well_conditioned(gram):
            break
        weak, mixtures = dependencies(gram, _WEAK)
        if not len(weak):
            break
        design = Design(design.source, design.layout.mixing(weak, mixtures))
        gram, sums, squares = design.total(partial(_normal_equations, centre))
    return Conditioned(design, kept, null), gram, sums, squares


def _normal_equations(centre: float, block: Block) -> tuple[Array, Array, float]:
    rows = block.rows
    target = rows.y - centre if rows.offset is None else rows.y - rows.offset - centre
    scores = weighted(target, rows.weights)
    return block.gram(rows.weights), block.sums(scores), float(scores @ target)


def is_sound(design: Design, gram: Array) -> bool:
    """Whether the columns, whose X'WX this is, can be used as they are."""
    lengths = np.sqrt(gram.diagonal())
    varies = lengths > _ROUNDING * np.abs(design.layout.centre) @ np.abs(design.layout.basis) * lengths[0]
    return bool(varies.all()) and is_well_conditioned(gram)


def gram_of(block: Block) -> Array:
    return block.gram(block.rows.weights)


def reach_of(design: Design) -> Array:
    """The size of each column's larger values, which is 1 for any dummy however rare."""
    squares, fourths = design.total(Block.even_moments)
    return np.sqrt(np.divide(fourths, squares, out=np.ones(design.width), where=fourths > 0))
