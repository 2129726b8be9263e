"""Works out an expression's tree on whole columns. Missing values propagate as they do in SQL."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise

import numpy as np
import pandas as pd

from linearlab.findings import InputError, unknown
from linearlab.preparation.bands import banded
from linearlab.preparation.expression import COMPARISONS, DATE_PARTS, Node, mistake
from linearlab.reading.spelling import labels_among

_DAY = 86_400e6
_ARITHMETIC: dict[str, Callable[..., np.ndarray]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power, "negative": np.negative},
    **{"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs},
}
_COMPARED = dict(
    zip(COMPARISONS, (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal), strict=True)
)


@dataclass(frozen=True, eq=False)
class Value:
    """A column in the forms that it has. One with no values at all has every form.

    Dates are microseconds from 1970. Labelled codes have both `numbers` and `labels`, and a relabelled column has its
    old labels after its new ones.
    """

    numbers: np.ndarray | None = None
    dates: np.ndarray | None = None
    labels: tuple[pd.Categorical, ...] = ()

    @classmethod
    def of(cls, column: pd.Series) -> "Value":
        if column.dtype.kind == "M":
            stamps = column.to_numpy("datetime64[us]")
            return cls(dates=np.where(np.isnat(stamps), np.nan, stamps.astype(np.int64)))
        if column.dtype.kind in "fiub":
            numbers = column.to_numpy(float)
            return cls.nothing(len(column)) if np.isnan(numbers[:1]).all() and np.isnan(numbers).all() else cls(numbers)
        labels = pd.Categorical(column) if isinstance(column.dtype, pd.CategoricalDtype) else _coded(column)
        if len(labels.categories) and labels.categories.astype(str).str.lower().isin(["true", "false"]).all():
            truths = np.append(labels.categories.astype(str).str.lower() == "true", np.nan)[labels.codes]
            return cls(truths, labels=(labels,))
        return cls(labels=(labels,)) if len(labels.categories) else cls.nothing(len(column))

    @classmethod
    def nothing(cls, size: int) -> "Value":
        gaps = np.full(size, np.nan)
        return cls(gaps, gaps, (pd.Categorical.from_codes(np.full(size, -1), []),))

    @property
    def is_nothing(self) -> bool:
        return self.numbers is not None and self.dates is not None

    @property
    def is_missing(self) -> np.ndarray:
        return self.labels[0].codes < 0 if self.labels else np.isnan(self._figures)

    @property
    def _figures(self) -> np.ndarray:
        figures = self.dates if self.numbers is None else self.numbers
        assert figures is not None
        return figures

    def column(self) -> pd.Series:
        """Labels stay a Categorical only if they have an order of their own."""
        if not self.labels or self.is_nothing:
            return pd.Series(self._figures.astype("datetime64[us]" if self.numbers is None else float))
        labels = self.labels[0]
        if labels.ordered:
            return pd.Series(labels)
        return pd.Series(pd.array(labels.categories.astype(str), "str").take(labels.codes, allow_fill=True))


def _coded(column: pd.Series) -> pd.Categorical:
    codes, labels = pd.factorize(column)
    return pd.Categorical.from_codes(codes, labels, validate=False)


@dataclass(eq=False)
class Computation:
    """With `is_strict`, a label that no row has is a mistake. `impossible` marks where a step had no result."""

    text: str
    columns: Mapping[str, Value]
    size: int
    is_strict: bool
    impossible: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.impossible = np.zeros(self.size, bool)

    @np.errstate(all="ignore")
    def value(self, node: Node) -> Value:
        name, arguments = node.operator, node.arguments
        match name:
            case "column":
                return self.columns[str(node.value)]
            case "number":
                return Value(np.broadcast_to(float(node.value), self.size))
            case "text":
                return Value(labels=(pd.Categorical.from_codes(np.zeros(self.size, np.int8), [node.value]),))
            case "null":
                return Value.nothing(self.size)
            case "missing":
                return Value(self.value(arguments[0]).is_missing.astype(float))
            case "not":
                return Value(1 - self.truth(arguments[0]))
            case "and" | "or":
                return Value(_joined([self.truth(argument) for argument in arguments], float(name == "or")))
            case "if":
                return self._chosen(*arguments)
            case "in":
                return Value(self._among(arguments[0], arguments[1:]))
            case "date":
                return Value(dates=self._dates(arguments[0], self.value(arguments[0])))
            case "cut":
                return Value(labels=(banded(self.numbers(arguments[0]), self._edges(arguments[1:])),))
            case "round":
                return Value(self._possible(_rounded, *map(self.numbers, arguments)))
        if name in COMPARISONS:
            return Value(self._compared(name, *arguments))
        if name in DATE_PARTS:
            stamps = pd.DatetimeIndex(self._dates(arguments[0], self.value(arguments[0])).astype("datetime64[us]"))
            return Value(getattr(stamps, name).to_numpy(float) + (name == "weekday"))
        values = [self.value(argument) for argument in arguments]
        if name in ("+", "-", "min", "max") and any(v.dates is not None and not v.is_nothing for v in values):
            return self._of_dates(node, values)
        numbers = [self._numbers(argument, value) for argument, value in zip(arguments, values, strict=True)]
        if any(value.is_nothing for value in values):
            return Value.nothing(self.size)
        if name in ("min", "max"):
            return Value(reduce(np.minimum if name == "min" else np.maximum, numbers))
        return Value(self._possible(_ARITHMETIC[name], *numbers))

    def numbers(self, node: Node) -> np.ndarray:
        return self._numbers(node, self.value(node))

    def truth(self, node: Node) -> np.ndarray:
        """1, 0 or NaN."""
        if (numbers := self.value(node).numbers) is None:
            raise self._mistake(
                node, f"{self._said(node)} is no condition. Compare it with something, as in smoker == 'yes'."
            )
        return np.abs(np.sign(numbers))

    def _numbers(self, node: Node, value: Value) -> np.ndarray:
        if value.numbers is None:
            remedy = (
                "Compare it with == or in, or set its type to number"
                if value.labels
                else "Take a part, such as year(), or a difference"
            )
            raise self._mistake(
                node, f"{self._said(node)} holds {'labels' if value.labels else 'dates'}, not numbers. {remedy}."
            )
        return value.numbers

    def _dates(self, node: Node, value: Value) -> np.ndarray:
        if node.operator == "text":
            if pd.isna(stamp := pd.to_datetime(node.value, format="ISO8601", errors="coerce")):
                raise self._mistake(node, f"{self._said(node)} is no date. Write one as '2026-01-31'.")
            return np.broadcast_to(float(stamp.as_unit("us").asm8.astype(np.int64)), self.size)
        if value.dates is None:
            raise self._mistake(node, f"{self._said(node)} holds no dates. Set the column's type to date.")
        return value.dates

    def _of_dates(self, node: Node, values: list[Value]) -> Value:
        """A difference of dates is in days, and so is a number that is added to one."""
        pairs, name = list(zip(node.arguments, values, strict=True)), node.operator
        if name in ("min", "max"):
            return Value(
                dates=reduce(np.minimum if name == "min" else np.maximum, (self._dates(*pair) for pair in pairs))
            )
        if any(value.is_nothing for value in values):
            return Value.nothing(self.size)
        if name == "-" and values[1].numbers is None:
            return Value((self._dates(*pairs[0]) - self._dates(*pairs[1])) / _DAY)
        dated, days = pairs[::-1] if name == "+" and values[0].dates is None else pairs
        moved = _ARITHMETIC[name](self._dates(*dated), _DAY * self._numbers(*days))
        self.impossible |= (is_far := np.abs(moved) > 2e6 * _DAY)
        return Value(dates=np.where(is_far, np.nan, moved))

    def _possible(self, function: Callable[..., np.ndarray], *numbers: np.ndarray) -> np.ndarray:
        result, is_known = function(*numbers), ~reduce(np.logical_or, map(np.isnan, numbers))
        self.impossible |= is_known & ~np.isfinite(result)
        return np.where(is_known & np.isfinite(result), result, np.nan)

    def _compared(self, name: str, left: Node, right: Node) -> np.ndarray:
        first, second = self.value(left), self.value(right)
        if first.is_nothing or second.is_nothing:
            if "null" in (left.operator, right.operator):
                raise self._mistake(right, "Nothing equals a missing value. Write missing(x) to test for one.")
            return np.full(self.size, np.nan)
        if first.dates is not None or second.dates is not None:
            sides = self._dates(left, first), self._dates(right, second)
        elif (
            (first.numbers is None or second.numbers is None)
            and first.labels
            and second.labels
            and name in ("==", "!=")
        ):
            is_equal = self._equal_labels(left, first, right, second)
            return is_equal if name == "==" else 1 - is_equal
        else:
            sides = self._numbers(left, first), self._numbers(right, second)
        return np.where(np.isnan(sides[0]) | np.isnan(sides[1]), np.nan, _COMPARED[name](*sides))

    def _equal_labels(self, left: Node, first: Value, right: Node, second: Value) -> np.ndarray:
        if left.operator == "text" and right.operator != "text":
            return self._equal_labels(right, second, left, first)
        if right.operator != "text":
            one, other = first.labels[0], second.labels[0]
            places = np.append(one.categories.astype(str).get_indexer(other.categories.astype(str)), -1)
            return np.where(first.is_missing | second.is_missing, np.nan, one.codes == places[other.codes])
        for labels in first.labels:
            if found := labels_among(labels.categories, [str(right.value)]):
                return np.append(labels.categories.isin(found), np.nan)[labels.codes]
        if self.is_strict:
            raise self._mistake(
                right, unknown(f"label of {self._said(left)} called", right.value, first.labels[0].categories)
            )
        return np.where(first.is_missing, np.nan, 0.0)

    def _among(self, subject: Node, items: tuple[Node, ...]) -> np.ndarray:
        return reduce(
            lambda one, other: _joined([one, other], 1.0), (self._compared("==", subject, item) for item in items)
        )

    def _chosen(self, condition: Node, yes: Node, no: Node) -> Value:
        truth, first, second = self.truth(condition), self.value(yes), self.value(no)

        def chosen(one: np.ndarray, other: np.ndarray, gap: float = np.nan) -> np.ndarray:
            return np.select([truth == 1, truth == 0], [one, other], gap)

        if first.is_nothing and second.is_nothing:
            return first
        numbers = None if first.numbers is None or second.numbers is None else chosen(first.numbers, second.numbers)
        if first.labels and second.labels:
            one, other = first.labels[0], second.labels[0]
            names = one.categories.astype(str).append(other.categories.astype(str)).unique()
            codes = [np.append(names.get_indexer(each.categories.astype(str)), -1)[each.codes] for each in (one, other)]
            return Value(
                numbers,
                labels=(
                    pd.Categorical.from_codes(
                        chosen(codes[0], codes[1], -1), names, ordered=one.ordered or other.ordered
                    ),
                ),
            )
        if numbers is not None:
            return Value(numbers)
        if first.dates is not None or second.dates is not None:
            return Value(dates=chosen(self._dates(yes, first), self._dates(no, second)))
        raise self._mistake(no, "The two results of if() must both be numbers, both labels or both dates.")

    def _edges(self, nodes: tuple[Node, ...]) -> list[float]:
        if unfit := next((node for node in nodes if node.operator != "number"), None):
            raise self._mistake(unfit, "The edges of cut() are plain numbers, as in cut(age, 20, 30).")
        if unfit := next((high for low, high in pairwise(nodes) if float(high.value) <= float(low.value)), None):
            raise self._mistake(unfit, "The edges of cut() must rise.")
        return [float(node.value) for node in nodes]

    def _said(self, node: Node) -> str:
        text = self.text[slice(*node.span)]
        return text if node.operator == "text" else f"'{text}'"

    def _mistake(self, node: Node, problem: object) -> InputError:
        return mistake(self.text, node.span[0], problem)


def _joined(truths: list[np.ndarray], decisive: float) -> np.ndarray:
    """One `decisive` side settles it, even beside a missing one: 0 for and, 1 for or."""
    first, second = truths
    return np.where((first == decisive) | (second == decisive), decisive, (first + second) / 2)


def _rounded(numbers: np.ndarray, places: np.ndarray | float = 0.0) -> np.ndarray:
    """Halves go away from zero, as in a spreadsheet, also where 2.675 is stored a little below that."""
    scale = 10.0 ** np.trunc(np.maximum(places, -308))
    rounded = np.sign(numbers) * np.floor(np.round(np.abs(numbers) * scale, 9) + 0.5) / scale + 0.0
    return np.where(np.isfinite(rounded), rounded, numbers)
