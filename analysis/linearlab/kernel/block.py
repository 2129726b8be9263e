"""The linear algebra of one block of design rows."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from linearlab.kernel.rows import Array, Rows, is_ones


@dataclass(frozen=True, eq=False)
class Coded:
    """A wide factor's columns: row i holds `values[i]` (or 1) in slot `codes[i]` of `slots`, and zeros elsewhere."""

    slots: slice
    codes: Array
    values: Array | None

    @property
    def width(self) -> int:
        return self.slots.stop - self.slots.start

    def scaled(self, vector: Array) -> Array:
        return vector if self.values is None else vector * self.values

    def sums(self, vector: Array) -> Array:
        if vector.ndim > 1:
            return np.array([self.sums(part) for part in vector])
        return np.bincount(self.codes, self.scaled(vector), self.width)


@dataclass(frozen=True, eq=False)
class Block:
    """A slice X of the design matrix.

    Its slots are those of the coded factors, then one for each row of `dense` (columns x rows).
    Column j of X lives in slot `index[j]`; the slots of reference levels and dropped columns go unused.
    """

    rows: Rows
    dense: Array
    coded: tuple[Coded, ...]
    index: Array

    @property
    def _first_dense(self) -> int:
        return self.coded[-1].slots.stop if self.coded else 0

    @property
    def _slots(self) -> int:
        return self._first_dense + len(self.dense)

    def times(self, beta: Array) -> Array:
        """X @ beta, for one vector or for each row of a matrix."""
        spread = np.zeros((*beta.shape[:-1], self._slots))
        spread[..., self.index] = beta
        product = _product(spread[..., self._first_dense :], self.dense)
        for factor in self.coded:
            product += factor.scaled(spread[..., factor.slots].take(factor.codes, axis=-1))
        return product

    def predictor(self, beta: Array) -> Array:
        """X @ beta plus the offset."""
        eta = self.times(beta)
        return eta if self.rows.offset is None else eta + self.rows.offset

    def sums(self, vector: Array) -> Array:
        """X' @ vector, for one vector or for each row of a matrix."""
        sums = _product(vector, self.dense.T)
        if self.coded:
            sums = np.concatenate([*(factor.sums(vector) for factor in self.coded), sums], axis=-1)
        return sums[..., self.index]

    def gram(self, weights: Array) -> Array:
        """X' W X, for weights that are not negative."""
        scaled = self.dense if is_ones(weights) else self.dense * np.sqrt(weights).astype(self.dense.dtype, copy=False)
        gram = _product(scaled, scaled.T)
        if self.coded:
            gram = self._bordered(gram, weights)
        return gram.take(self.index, axis=0).take(self.index, axis=1)

    def _bordered(self, dense_gram: Array, weights: Array) -> Array:
        gram, dense = np.zeros((self._slots, self._slots)), slice(self._first_dense, None)
        gram[dense, dense], by_row = dense_gram, np.ascontiguousarray(self.dense.T)
        for factor in self.coded:
            np.fill_diagonal(gram[factor.slots, factor.slots], factor.sums(factor.scaled(weights)))
            gram[factor.slots, dense] = indicator(factor.codes, factor.scaled(weights), factor.width) @ by_row
            gram[dense, factor.slots] = gram[factor.slots, dense].T
        for a, b in combinations(self.coded, 2):
            cells = np.bincount(a.codes * b.width + b.codes, a.scaled(b.scaled(weights)), a.width * b.width)
            gram[a.slots, b.slots] = cells.reshape(a.width, b.width)
            gram[b.slots, a.slots] = gram[a.slots, b.slots].T
        return gram

    def quadratic(self, matrix: Array) -> Array:
        """x' M x for each row x, for a symmetric M."""
        spread, dense = np.zeros((self._slots, self._slots)), slice(self._first_dense, None)
        spread[np.ix_(self.index, self.index)] = matrix
        product = spread[dense, dense] @ self.dense
        for factor in self.coded:
            product += factor.scaled((2 * spread[dense, factor.slots]).take(factor.codes, axis=1))
        forms = np.einsum("ij,ij->j", product, self.dense)
        for factor in self.coded:
            forms += factor.scaled(factor.scaled(spread.diagonal()[factor.slots][factor.codes]))
        for a, b in combinations(self.coded, 2):
            forms += 2 * a.scaled(b.scaled(spread[a.slots, b.slots][a.codes, b.codes]))
        return forms

    def group_sums(self, vector: Array, groups: Array, count: int) -> Array:
        """X' @ vector within each group of rows: groups x columns."""
        coded = [
            np.bincount(groups * f.width + f.codes, f.scaled(vector), count * f.width).reshape(count, f.width)
            for f in self.coded
        ]
        return np.hstack([*coded, indicator(groups, vector, count) @ self.dense.T])[:, self.index]

    def even_moments(self) -> Array:
        """The sums of each column's squares and of its fourth powers, over the rows that are not left out."""
        present, squares = (self.rows.weights > 0).astype(float), np.square(self.dense)
        coded = [f.sums(np.array([f.scaled(present), f.scaled(f.scaled(f.scaled(present)))])) for f in self.coded]
        dense = [np.dot(squares, present), np.dot(np.square(squares, out=squares), present)]
        return np.hstack([*coded, dense])[:, self.index]

    def matrix(self) -> Array:
        """X itself, rows x columns."""
        return self.times(np.eye(len(self.index))).T


def _product(vectors: Array, matrix: Array) -> Array:
    """In the matrix's precision, so that it is never copied. For a small result, `@` would keep Python's lock."""
    return np.dot(vectors.astype(matrix.dtype, copy=False), matrix).astype(float, copy=False)


def indicator(codes: Array, values: Array, width: int) -> sparse.csc_array:
    """The width x rows matrix that has values[i] at (codes[i], i)."""
    pointers = np.arange(len(codes) + 1)
    return sparse.csc_array((np.ascontiguousarray(values), codes, pointers), shape=(width, len(codes)))
