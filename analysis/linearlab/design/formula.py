"""The formula language: a closed grammar that evaluates nothing."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, cast

from linearlab.findings import InputError, unknown
from linearlab.preparation.syntax import BACKTICKED, BARE_NAME, Tokens, column_named, name_in, quote

MAX_LENGTH = 100_000
MAX_NESTING = 20
MAX_TERMS = 5_000
MAX_DEGREE = 20

Function = Literal["", "log", "sqrt", "C", "spline", "missing"]
_FUNCTIONS = ("log", "sqrt", "C", "spline")
_OPERATORS = "~+-*:^(),"
_TOKEN = re.compile(rf"{BACKTICKED}|{BARE_NAME}|\S")
_HELP = "A formula looks like y ~ x + log(z) + a*b; put backticks round a name with spaces or symbols."


@dataclass(frozen=True)
class Variable:
    """A column as the formula uses it. `size` is a spline's degrees of freedom."""

    column: str
    function: Function = ""
    size: int = 0
    power: int = 1

    def written(self, name: str) -> str:
        size = f", {self.size}" if self.size else ""
        text = f"{self.function}({name}{size})" if self.function else name
        return f"{text}^{self.power}" if self.power != 1 else text

    def __str__(self) -> str:
        return self.written(quote(self.column))


Product = tuple[Variable, ...]
_Terms = list[frozenset[Variable]]
_INTERCEPT: frozenset[Variable] = frozenset()


@dataclass(frozen=True)
class Formula:
    """A response and its terms: main effects first, then interactions."""

    response: Variable
    terms: tuple[Product, ...]
    intercept: bool = True

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(variable.column for term in self.terms for variable in term))

    def __str__(self) -> str:
        terms = " + ".join(":".join(map(str, term)) for term in self.terms) or "1"
        return f"{self.response} ~ {terms}{'' if self.intercept else ' - 1'}"


def parse(
    text: str, columns: Collection[str], dot: Callable[[], Iterable[str]] | None = None, is_strict: bool = True
) -> Formula:
    """Read a formula about `columns`; or about any, unless `is_strict`. `dot` lists those that `.` stands for."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has over {MAX_LENGTH:,} characters. Write y ~ . to use every column.")
    return _Parser(text, columns, dot or (lambda: columns), is_strict).formula()


class _Parser(Tokens):
    """Recursive descent. From loosest to tightest the operators bind as + and -, *, :, ^."""

    def __init__(self, text: str, columns: Collection[str], dot: Callable[[], Iterable[str]], is_strict: bool) -> None:
        super().__init__(_TOKEN, text)
        self.is_strict = is_strict
        self.columns = columns
        self.dot = dot
        self.order: dict[Variable, int] = {}
        self.intercept = True

    def formula(self) -> Formula:
        if not any(token[0] == "~" for token in self.pending):
            raise InputError(f"The formula has no ~ between the response and the predictors. {_HELP}")
        self.response = response = self.variable()
        if response not in (Variable(response.column), Variable(response.column, "log")):
            raise InputError("The response must be a column or log(column). Choose a family or link instead.")
        self.expect("~")
        terms = [term for term in self.sum(depth=0) if term]
        if self.pending:
            raise self.unexpected()
        products = [tuple(sorted(term, key=self.order.__getitem__)) for term in sorted(terms, key=len)]
        formula = Formula(response, tuple(products), self.intercept)
        if response.column in formula.predictors:
            raise InputError(f"'{response.column}' is the response, so it cannot also be a predictor. Remove it.")
        if not terms and not self.intercept:
            raise InputError("The formula has neither a predictor nor an intercept. Add one.")
        return formula

    def sum(self, depth: int) -> _Terms:
        terms: dict[frozenset[Variable], None] = {}
        sign = self.take("+", "-") or "+"
        while sign:
            if self.take("0"):
                self.intercept = sign == "-"
            else:
                for term in self.product(depth):
                    if term == _INTERCEPT:
                        self.intercept = sign == "+"
                    elif sign == "+":
                        terms[term] = None
                    else:
                        terms.pop(term, None)
            _limit_terms(len(terms))
            sign = self.take("+", "-")
        return list(terms)

    def product(self, depth: int) -> _Terms:
        terms = self.interaction(depth)
        while self.take("*"):
            right = self.interaction(depth)
            terms = list(dict.fromkeys([*terms, *right, *_crossed(terms, right)]))
        return terms

    def interaction(self, depth: int) -> _Terms:
        terms = self.atom(depth)
        while self.take(":"):
            terms = _crossed(terms, self.atom(depth))
        return terms

    def atom(self, depth: int) -> _Terms:
        if self.take("("):
            if depth >= MAX_NESTING:
                raise InputError(f"The formula nests over {MAX_NESTING} brackets deep. Write its terms out.")
            terms = self.sum(depth + 1)
            self.expect(")")
            if self.take("^"):
                raise InputError("A power applies to one column, as in x^2. For interactions write a*b.")
            return terms
        if self.take("1"):
            return [_INTERCEPT]
        if self.take("."):
            variables = [Variable(column) for column in self.dot() if column != self.response.column]
        else:
            variables = [self.variable()]
        for variable in variables:
            self.order.setdefault(variable, len(self.order))
        return [frozenset([variable]) for variable in variables]

    def variable(self) -> Variable:
        is_call = self.peek(1) == "(" and self.peek() not in _OPERATORS
        variable = self.call() if is_call else Variable(self.column())
        if not self.take("^"):
            return variable
        if variable.function in ("C", "spline"):
            raise InputError(f"{variable} cannot be raised to a power. Remove the ^.")
        return replace(variable, power=self.whole_number("A power"))

    def call(self) -> Variable:
        function = self.pop()
        if function not in _FUNCTIONS:
            raise InputError(f"A formula has no function '{function}', only log, sqrt, C and spline. {_HELP}")
        self.expect("(")
        column, size = self.column(), 0
        if function == "spline":
            size = self.whole_number("A spline's degrees of freedom") if self.take(",") else 4
        self.expect(")")
        return Variable(column, cast(Function, function), size)

    def column(self) -> str:
        if (name := name_in(self.peek())) is None:
            raise self.unexpected()
        if (column := column_named(name, self.columns)) is None and self.is_strict:
            error = unknown("column", name, self.columns)
            needs_backticks = name == self.peek() and any(c.startswith(name) and quote(c) != c for c in self.columns)
            raise InputError(f"{error} {_HELP}") if needs_backticks else error
        self.pop()
        return name if column is None else column

    def whole_number(self, what: str) -> int:
        token = self.take(*map(str, range(1, MAX_DEGREE + 1)))
        if not token:
            raise InputError(f"{what} must be a whole number from 1 to {MAX_DEGREE}.")
        return int(token)

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise self.unexpected()

    def unexpected(self) -> InputError:
        problem = f"has an unexpected '{self.peek()}'" if self.pending else "ends too soon"
        return InputError(f"The formula {problem}. {_HELP}")


def _crossed(left: _Terms, right: _Terms) -> _Terms:
    _limit_terms(len(left) * len(right))
    return list(dict.fromkeys(a | b for a in left for b in right))


def _limit_terms(count: int) -> None:
    if count > MAX_TERMS:
        raise InputError(f"The formula expands to over {MAX_TERMS:,} terms. Use fewer columns or interactions.")
