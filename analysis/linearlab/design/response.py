"""The response: which label is the event, and whether the values suit the model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linearlab.design.coding import position_of
from linearlab.findings import InputError, counted, in_code, quoted
from linearlab.kernel.rows import Array
from linearlab.preparation import is_affirmative
from linearlab.spec import Label, Record, Spec

MAX_CLASSES = 50


class Response(Record):
    """The modelled column. With two classes the event comes second; with more, the reference class comes first."""

    column: str
    log: bool = False
    classes: tuple[Label, ...] = ()
    # Whether an amount is 0 or 1 in every row, so that its mean is a risk.
    is_indicator: bool = False

    @property
    def name(self) -> str:
        return f"log({self.column})" if self.log else self.column

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def event(self) -> Label:
        return self.classes[1]


def arrange_classes(
    spec: Spec, column: str, levels: Sequence[Label], counts: Array, usual: int
) -> tuple[list[Label], list[int]]:
    """The classes in the model's order, and the class of each level. A named event stands against all the rest."""
    if len(levels) < 2:
        raise InputError(
            f"'{column}' is {quoted(levels)} in every row used, so there is nothing to tell apart. "
            "Choose a response with two or more classes."
        )
    if len(levels) == 2 or spec.positive is not None:
        event = _event(spec, column, levels, counts)
        others = levels[1 - event] if len(levels) == 2 else f"not {levels[event]}"
        return [others, levels[event]], [int(position == event) for position in range(len(levels))]
    if len(levels) > MAX_CLASSES or any(isinstance(level, float) for level in levels):
        raise InputError(
            f"'{column}' has {len(levels):,} different values, so it is not a set of classes (at most {MAX_CLASSES}). "
            "For amounts use a linear model or GLM; for successes out of a total, name the trials column."
        )
    if (
        spec.rebalance
        or (spec.traits.response == "event" and "many" not in spec.traits.gives_way_to)
        or spec.method == "firth"
        or spec.link
        or spec.offset
    ):
        raise InputError(
            f"'{column}' has {len(levels)} classes ({quoted(levels)}), and this model needs two. Name the event"
            f"{in_code('positive=')}, name the trials column if these are counts, or use the multinomial model."
        )
    first = position_of(spec.reference[column], levels, column) if column in spec.reference else usual
    order = [first, *(position for position in range(len(levels)) if position != first)]
    return [levels[position] for position in order], np.argsort(order).tolist()


def _event(spec: Spec, column: str, levels: Sequence[Label], counts: Array) -> int:
    if spec.positive is not None:
        return position_of(spec.positive, levels, column)
    if column in spec.reference:
        return 1 - position_of(spec.reference[column], levels, column)
    return default_event(levels, counts)


def default_event(levels: Sequence[Label], counts: Array) -> int:
    """The affirmative label if there is just one, or else the rarest; of equally rare ones, the last."""
    affirmative = [is_affirmative(level) for level in levels]
    return affirmative.index(True) if sum(affirmative) == 1 else len(levels) - 1 - int(counts[::-1].argmin())


class ResponseCounts(NamedTuple):
    """How many rows have each kind of amount; the tallies of partitions add up. A `full` row has only successes."""

    rows: int
    negative: int
    zero: int
    above_one: int
    full: int
    above_trials: int
    fractional: int

    @classmethod
    def of(cls, y: Array, trials: Array | None) -> "ResponseCounts":
        by_trials = (y == 1, False, False) if trials is None else (y == trials, y > trials, y != np.floor(y))
        return cls(len(y), *(int(np.count_nonzero(rows)) for rows in (y < 0, y == 0, y > 1, *by_trials)))


def checked_amounts(spec: Spec, response: Response, y: Array, trials: Array | None, tally: ResponseCounts) -> Array:
    """A numeric response on the scale that is modelled, or an error that says why the model cannot take it.

    `tally` is of all the rows, of which `y` may be a part.
    """
    name, not_positive = spec.model.replace("_", " "), tally.negative + tally.zero

    def refuse(count: int, what: str, remedy: str) -> None:
        if count:
            raise InputError(f"'{response.column}' is {what} in {counted(count, 'row')}. {remedy}")

    if response.log:
        if not spec.is_least_squares:
            raise InputError(f"Only the linear model takes {response.name}. Use the plain column with a log link.")
        refuse(not_positive, "zero or negative", "It has no logarithm there; use the plain column with a log link.")
        return np.log(y)
    if spec.traits.support == "unit":
        outside = tally.negative + tally.above_one
        if trials is not None and (tally.above_one or not tally.fractional):
            remedy = "Successes cannot exceed trials; check both columns."
            refuse(tally.above_trials, f"larger than '{spec.trials}'", remedy)
            y, outside = y / trials, tally.negative
        refuse(outside, "outside 0 to 1", "Give shares, or counts with a trials column.")
        if tally.rows in (tally.zero, tally.full):
            raise InputError(f"'{response.column}' has only successes or only failures. Choose one that varies.")
    elif spec.traits.support == "positive":
        refuse(not_positive, "zero or negative", f"The {name} model needs positive amounts; Tweedie allows zeros.")
    elif spec.traits.support == "nonnegative":
        remedy = f"The {name} model needs zero or more; correct those rows or use a linear model."
        refuse(tally.negative, "negative", remedy)
        if tally.zero == tally.rows:
            raise InputError(f"'{response.column}' is zero in every row used. Choose a response that varies.")
    return y
