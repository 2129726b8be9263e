"""What a model predicts, on average over its rows, when some columns are set by hand.

Every term that uses a column follows it, so interactions, powers and splines are honoured.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from linearlab.design.encoding import Encoding
from linearlab.design.layout import Layout
from linearlab.inference.contrasts import Inference
from linearlab.kernel.block import Block
from linearlab.kernel.rows import Array, Rows
from linearlab.kernel.threads import add
from linearlab.model.equation import Equation
from linearlab.model.record import COLUMNS
from linearlab.registry import traits_of


def averaging_weights(model: str, rows: Rows) -> Array:
    """How many cases each row stands for. The weight of a share or a class is a number of cases, as trials are."""
    return rows.counts if traits_of(model).response == "amount" else rows.weights


@dataclass(frozen=True, eq=False)
class Part:
    """The terms that use some columns, which are all that must be rebuilt when those change."""

    layout: Layout
    positions: list[int]

    @classmethod
    def of(cls, whole: Encoding, centre: Array, columns: set[str]) -> "Part":
        used = [number for number, term in enumerate(whole.terms) if columns & set(term.columns)]
        encoding = whole.keeping([whole.terms[number] for number in used])
        positions = [at for at, column in enumerate(whole.columns) if column.term in used]
        return cls(Layout.of(encoding, centre[positions]), positions)


@dataclass(frozen=True, eq=False)
class Scenarios:
    """A block's predictions, with one part of the model evaluated on altered rows."""

    equation: Equation
    block: Block
    part: Part
    rest: Array

    @classmethod
    def of(cls, equation: Equation, block: Block, eta: Array, part: Part) -> "Scenarios":
        own = part.layout.block(block.rows).times(equation.coefficients[:, part.positions])
        return cls(equation, block, part, eta - own)

    def total(self, *cases: tuple[Rows, Array]) -> Array:
        """The weighted sum of predictions over some cases, then its gradient: outcomes x (1 + coefficients)."""
        equation, positions = self.equation, self.part.positions
        parts = []
        for rows, weights in cases:
            altered = self.part.layout.block(rows)
            eta = self.rest + altered.times(equation.coefficients[:, positions])
            slopes = equation.slopes(eta) * weights
            parts.append((equation.mean(eta) @ weights, slopes, altered.sums(slopes)))
        sums, slopes, own = reduce(add, parts)
        gradient = self.block.sums(slopes)
        gradient[..., positions] = own
        return np.column_stack([sums, gradient.reshape(len(gradient), -1)])


def as_contrasts(inference: Inference, gradients: Array) -> Array:
    """Weights on the coefficients of the encoding's centred columns, as weights on the solver's."""
    basis = inference.estimate.design.layout.basis
    return (gradients.reshape(len(gradients), -1, len(basis)) @ basis).reshape(len(gradients), -1)


def is_determined(equation: Equation, gradients: Array) -> Array:
    """False where a figure depends on a coefficient that the data says nothing about."""
    if equation.undetermined is None:
        return np.ones(len(gradients), bool)
    by_equation = gradients.reshape(len(gradients), len(equation.coefficients), -1)
    moves = np.abs(by_equation @ equation.undetermined.T).max(axis=(1, 2))
    return moves <= 1e-5 * (np.abs(by_equation) @ np.abs(equation.undetermined.T)).max(axis=(1, 2)) + 1e-9


def estimable(inference: Inference, matrix: Array, confidence: float | None = None) -> Array:
    """The table for weights on the encoding's centred columns; NaN for a row that rests on an aliased column."""
    null = inference.estimate.columns.null
    null = null / np.abs(null).max(axis=1, keepdims=True, initial=0)
    is_known = (np.abs(matrix @ null.T) < 1e-7 * np.abs(matrix).max(axis=1, keepdims=True)).all(axis=1)
    table = np.full((len(matrix), len(COLUMNS)), np.nan)
    if is_known.any():
        table[is_known] = inference.table(as_contrasts(inference, matrix[is_known]), confidence)
    return table
