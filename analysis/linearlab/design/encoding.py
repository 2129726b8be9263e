"""What is learned once from the training rows and replayed on new ones: levels, knots, fill values and terms."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from linearlab.design.formula import MAX_DEGREE, Formula, Product, Variable
from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows
from linearlab.spec import Label, Record

MAX_WIDTH = 5_000
MISSING_LEVEL = "(missing)"


class Factor(Record):
    """A categorical column. Codes are positions in `levels`."""

    levels: tuple[Label, ...]
    reference: int = 0

    @model_validator(mode="after")
    def _has_reference(self) -> Self:
        if not 0 <= self.reference < len(self.levels):
            raise ValueError("the reference is not one of the levels")
        return self


class Term(Record):
    """A product of variables. Those flagged in `full` keep a column for their reference level, by R's rule."""

    variables: Product
    full: tuple[bool, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(variable.column for variable in self.variables))

    @property
    def is_plain(self) -> bool:
        """Whether it is one column of numbers, as it stands in the table."""
        return len(self.variables) == 1 and self.variables[0] == Variable(self.variables[0].column)

    def contains(self, other: "Term") -> bool:
        return set(self.variables) > set(other.variables)


class Column(NamedTuple):
    """A column of the design matrix: its label, its term, and the level of each factor in that term."""

    label: str
    term: int
    levels: tuple[int, ...]


class Encoding(Record):
    """The recipe for the design matrix. The intercept is the term with no variables; dates count days from 1970."""

    terms: tuple[Term, ...] = Field(min_length=1)
    factors: dict[str, Factor] = {}
    dates: tuple[str, ...] = ()
    knots: dict[str, tuple[FiniteFloat, ...]] = {}
    fills: dict[str, FiniteFloat] = {}

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for term in self.terms:
            if len(term.full) != len(term.variables):
                raise ValueError("a term needs one flag for each variable")
            for v in term.variables:
                knots = self.knots.get(str(v), ()) if v.size else ()
                if v.function == "C" and v.column not in self.factors:
                    raise ValueError(f"'{v.column}' has no levels")
                if bool(v.size) != (v.function == "spline") or min(v.size, v.power - 1) < 0 or v.power > MAX_DEGREE:
                    raise ValueError(f"'{v.column}' has an impossible power or size")
                if self.knots and v.size and (len(knots) != v.size + 1 or min(np.diff(knots)) <= 0):
                    raise ValueError(f"the knots of {v} are wrong")
        return self

    @property
    def intercept(self) -> bool:
        return not self.terms[0].variables

    @cached_property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(column for term in self.terms for column in term.columns))

    @cached_property
    def numbers(self) -> list[str]:
        """The predictors that some term uses as a number."""
        used = (variable for term in self.terms for variable in term.variables)
        return list(dict.fromkeys(variable.column for variable in used if variable.function != "C"))

    @property
    def splines(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term.variables if variable.size))

    @cached_property
    def columns(self) -> list[Column]:
        columns = self._columns(backticks=False)
        repeats = Counter(column.label for column in columns)
        if len(repeats) == len(columns):
            return columns
        exact = self._columns(backticks=True)
        return [b if repeats[a.label] > 1 else a for a, b in zip(columns, exact, strict=True)]

    @property
    def labels(self) -> list[str]:
        return [column.label for column in self.columns]

    def keeping(self, terms: Sequence[Term]) -> "Encoding":
        """Some of the terms, coded as they are here."""
        return Encoding(terms=tuple(terms), factors=self.factors, dates=self.dates, knots=self.knots, fills=self.fills)

    def term_name(self, term: Term) -> str:
        names = (v.column if v.function == "C" else v.written(v.column) for v in term.variables)
        return ":".join(names) or "Intercept"

    def term_columns(self, term: int) -> range:
        by_term = attrgetter("term")
        return range(bisect_left(self.columns, term, key=by_term), bisect_right(self.columns, term, key=by_term))

    def sources(self, positions: Sequence[int] | Array) -> tuple[str, ...]:
        """The table's columns behind some design columns."""
        return tuple(dict.fromkeys(name for at in positions for name in self.terms[self.columns[at].term].columns))

    def used_levels(self, term: Term) -> dict[Variable, list[int]]:
        """For each factor of a term, the levels that get a column."""
        return {
            variable: [code for code in range(len(factor.levels)) if full or code != factor.reference]
            for variable, full in zip(term.variables, term.full, strict=True)
            if variable.function == "C" and (factor := self.factors[variable.column])
        }

    def width(self) -> int:
        return sum(
            prod(map(len, self.used_levels(term).values())) * prod(v.size or 1 for v in term.variables)
            for term in self.terms
        )

    def _columns(self, backticks: bool) -> list[Column]:
        """Within a term, the numbers' columns vary slowest and the factors' cells fastest."""
        columns = []
        for position, term in enumerate(self.terms):
            levels = self.used_levels(term)
            choices = {v: list(range(v.size or 1)) for v in term.variables if v not in levels} | levels
            for choice in product(*choices.values()):
                chosen = dict(zip(choices, choice, strict=True))
                label = ":".join(self._label(v, chosen[v], backticks) for v in term.variables) or "Intercept"
                columns.append(Column(label, position, tuple(chosen[v] for v in levels)))
        return columns

    def _label(self, variable: Variable, choice: int, backticks: bool) -> str:
        name = f"`{variable.column}`" if backticks else variable.column
        if variable.function == "C":
            return f"{name}[{self.factors[variable.column].levels[choice]}]"
        return variable.written(name) + (f"[{choice + 1}]" if variable.size else "")

    def values(self, variable: Variable, rows: Rows) -> Sequence[Array] | Array:
        """The design columns of a numeric variable."""
        x = rows.numbers[variable.column]
        if variable.function == "missing":
            return [np.isnan(x)]
        if variable.column in self.fills:
            x = np.where(np.isnan(x), self.fills[variable.column], x)
        if variable.function == "spline":
            return _natural_spline(x, self.knots[str(variable)])
        if variable.function:
            x = np.log(x) if variable.function == "log" else np.sqrt(x)
        return [x if variable.power == 1 else x**variable.power]

    def learned(self, rows: Rows, fill: bool) -> "Encoding":
        """This encoding with knots and fill values from the rows of positive weight, as in a training fold."""
        if not self.splines and not fill:
            return self
        counts = rows.counts
        return self.learned_from({name: (values, counts) for name, values in rows.numbers.items()}, fill)

    def learned_from(self, columns: Mapping[str, tuple[Array, Array]], fill: bool) -> "Encoding":
        """Like `learned`, from each column's values and how often each occurs."""
        fills = {name: quantiles(*columns[name], [0.5])[0] for name in self.numbers} if fill else {}
        knots = {str(variable): _knots(variable, *columns[variable.column]) for variable in self.splines}
        return Encoding(terms=self.terms, factors=self.factors, dates=self.dates, knots=knots, fills=fills)


def encode(formula: Formula, factors: Mapping[str, Factor], dates: Sequence[str]) -> Encoding:
    """The terms of a formula in which every categorical column is written C(column)."""
    terms = [Term(variables=(), full=())] if formula.intercept else []
    covered: set[frozenset[Variable]] = {frozenset()} if formula.intercept else set()
    for variables in formula.terms:
        full = tuple(v.function == "C" and frozenset(variables) - {v} not in covered for v in variables)
        terms.append(Term(variables=variables, full=full))
        covered.add(frozenset(variables))
        covered.update(frozenset(variables) - {v} for v, is_full in zip(variables, full, strict=True) if is_full)
    encoding = Encoding(terms=tuple(terms), factors=dict(factors), dates=tuple(dates))
    if (width := encoding.width()) > MAX_WIDTH:
        raise InputError(
            f"The model would have {width:,} coefficients, over the limit of {MAX_WIDTH:,}. "
            "Pool rare levels, or use fewer interactions."
        )
    return encoding


def quantiles(x: Array, counts: Array, shares: Sequence[float] | Array) -> list[float]:
    """R's default quantiles of x with each value repeated `counts` times."""
    known = ~np.isnan(x) & (counts > 0)
    x, counts = x[known], counts[known]
    if not len(x):
        return [0.0] * len(shares)
    if (counts == 1).all():
        return np.quantile(x, shares).tolist()
    order = np.argsort(x)
    ends = np.cumsum(counts[order])
    rank = np.multiply(shares, ends[-1] - 1)
    below, above = (x[order][np.searchsorted(ends, r, "right")] for r in (np.floor(rank), np.ceil(rank)))
    return (below + (above - below) * (rank % 1)).tolist()


def _knots(variable: Variable, x: Array, counts: Array) -> tuple[float, ...]:
    shares = np.linspace(0, 1, variable.size + 1)
    knots = quantiles(x, counts, shares)
    if len(set(knots)) < len(knots):  # Ties make quantiles coincide; spread the knots over the distinct values.
        distinct = np.unique(x[~np.isnan(x) & (counts > 0)])
        if len(distinct) <= variable.size:
            raise InputError(
                f"'{variable.column}' has only {len(distinct)} different values, too few for {variable}. "
                "Give the spline fewer degrees of freedom, or treat the column as categories."
            )
        knots = np.quantile(distinct, shares).tolist()
    return tuple(knots)


def _natural_spline(x: Array, knots: tuple[float, ...]) -> Array:
    """The basis of R's ns(): cubic between the outer knots and straight beyond them."""
    basis = _spline_basis(knots)
    inside = np.clip(x, knots[0], knots[-1])
    values, outside = basis(inside), np.flatnonzero(x != inside)
    values[outside] += basis(inside[outside], 1) * (x - inside)[outside, None]
    return values.T


@lru_cache(maxsize=64)
def _spline_basis(knots: tuple[float, ...]) -> Callable[..., Array]:
    from scipy.interpolate import BSpline  # Slow to import, and few models need it.

    padded = np.pad(knots, 3, mode="edge")
    pieces = np.eye(len(knots) + 2)[:, 1:]
    curvature = BSpline(padded, pieces, 3)([knots[0], knots[-1]], 2)
    straight_ended = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return BSpline(padded, pieces @ straight_ended, 3)
