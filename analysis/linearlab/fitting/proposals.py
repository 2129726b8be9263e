"""A sensible first model for a table that has just been uploaded."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from linearlab.design.coding import factorized, numbers_of
from linearlab.design.formula import Formula, Variable
from linearlab.kernel.rows import Array, spread
from linearlab.models import kind_of_model
from linearlab.preparation import Table, column_role, label_key
from linearlab.preparation.extending import ancestors_of, leaks_into
from linearlab.registry import MODELS
from linearlab.spec import Spec

Goal = Literal["amount", "two_classes", "classes"]

_SAMPLE_ROWS = 20_000
_MOST_PREDICTORS = 40
_MOST_LEVELS = 30
_MOST_CLASSES = 12
_MOST_MISSING = 0.2
_UNSUITED = {
    "identifier": "an ID",
    "text": "free text",
    "date": "a date",
    "constant": "constant",
    "unusable": "in doubt",
}
# The likeliest names for a response come first.
_RESPONSE_NAMES = (
    re.compile(r"^y\b|target|^label$|^class$|outcome|response"),
    re.compile(
        r"result|churn|default$|fraud|event$|surviv|death|died|species|diagnos|claims?$|claim.?nb|visits|count$"
    ),
    re.compile(r"price|cost|sales|amount|mpg"),
)
_EXPOSURE_NAME = re.compile(r"exposure|person.?(years|time)|time.?at.?risk")


@dataclass(frozen=True)
class Sketch:
    """A quick look at one column."""

    role: str
    distinct: int
    missing: float
    is_whole: bool

    def suits(self, goal: Goal) -> bool:
        is_classes = self.role == "label" or (self.role == "number" and (self.is_whole or self.distinct == 2))
        if goal in ("two_classes", "classes"):
            return is_classes and 2 <= self.distinct <= (2 if goal == "two_classes" else _MOST_CLASSES)
        return self.role == "number" and self.distinct > 2


def sketches(table: Table) -> dict[str, Sketch]:
    sample = table.frame.iloc[spread(len(table.frame), _SAMPLE_ROWS)]
    found = {}
    for name, series in sample.items():
        if series.nunique() < 2:  # A very rare class can be missing from the sample.
            series = table.frame[name]
        role = "unusable" if name in table.unusable else column_role(table.frame[name])
        is_whole = role == "number" and not (numbers_of(series) % 1 > 0).any()
        found[str(name)] = Sketch(role, series.nunique(), float(series.isna().mean()), is_whole)
    return found


def likely_response(columns: Mapping[str, Sketch], goals: Sequence[Goal]) -> str | None:
    """For the first goal that can be met: a column named like a response, or else the last of the most natural kind."""

    def merit(name: str) -> tuple[bool, ...]:
        sketch, is_named = columns[name], [bool(names.search(label_key(name))) for names in _RESPONSE_NAMES]
        return sketch.missing < 0.5, *is_named, sketch.role == "label" or sketch.distinct > _MOST_LEVELS

    for goal in goals:
        if suitable := [name for name, sketch in columns.items() if sketch.suits(goal) and not _is_exposure(name)]:
            return max(reversed(suitable), key=merit)
    return None


def likely_exposure(columns: Mapping[str, Sketch]) -> str | None:
    return next((name for name, sketch in columns.items() if sketch.role == "number" and _is_exposure(name)), None)


def _is_exposure(name: str) -> bool:
    return bool(_EXPOSURE_NAME.search(label_key(name)))


class Proposal(NamedTuple):
    """`left_out` gives each reason with the columns that it kept out."""

    predictors: list[str]
    left_out: dict[str, list[str]]


def likely_predictors(table: Table, columns: Mapping[str, Sketch], response: str, model: str = "logistic") -> Proposal:
    """Numbers and short lists of labels that lose few rows, repeat nothing, and leave several rows a coefficient."""
    sample = table.frame.iloc[spread(len(table.frame), 2_000)]
    sample = sample[sample[response].notna()]
    rows, complete = len(table.frame) * (1 - columns[response].missing), np.ones(len(sample), bool)
    # Least squares and LDA cannot separate, so they need fewer rows. Otherwise each class but one has its own slopes.
    equations = max(columns[response].distinct - 1, 1) if columns[response].role == "label" else 1
    budget = rows / 3 if kind_of_model(model).is_closed_form else rows / 5 / equations
    chosen: list[str] = []
    left_out = defaultdict(list)
    explained = np.ones((len(sample), 1)) / np.sqrt(len(sample) or 1)
    for name, sketch in columns.items():
        if name == response:
            continue
        is_factor = sketch.role == "label"
        width, remaining = sketch.distinct - 1 if is_factor else 1, complete & sample[name].notna().to_numpy()
        if sketch.role in _UNSUITED:
            reason = _UNSUITED[sketch.role]
        elif leaks_into(response, name, table.preparation) or name in ancestors_of(response, table.preparation):
            reason = "derived from the response, or part of it"
        elif is_factor and sketch.distinct > _MOST_LEVELS:
            reason = f"over {_MOST_LEVELS} labels"
        elif len(chosen) == _MOST_PREDICTORS:
            reason = f"past the first {_MOST_PREDICTORS}"
        elif columns[response].suits("amount") and _share_their_zeros(sample[name], sample[response]):
            reason = "zero exactly where the response is"
        elif remaining.sum() < (1 - _MOST_MISSING) * len(sample):
            reason = "too many gaps"
        elif width > budget and chosen:
            reason = "too few rows for more"
        elif (fresh := _new_directions(sample[name], is_factor, explained)) is None:
            reason = "a repeat of others"
        else:
            chosen.append(name)
            explained, budget, complete = np.hstack([explained, fresh]), budget - width, remaining
            continue
        left_out[reason].append(name)
    return Proposal(chosen, dict(left_out))


def _share_their_zeros(a: pd.Series, b: pd.Series) -> bool:
    """As claims and their cost do: one is then a consequence of the other, and no predictor of it."""
    return bool(0 < (b == 0).mean() < 1 and ((a == 0) == (b == 0)).all())


def _new_directions(series: pd.Series, is_factor: bool, explained: Array) -> Array | None:
    """What a column adds to an orthonormal basis; None if any part of it is already in there, up to rounding."""
    if is_factor:
        codes = factorized(series)[0]
        values = 1.0 * (codes[:, None] == np.unique(codes[codes >= 0])[1:])
    else:
        values = numbers_of(series)[:, None]
        values = np.nan_to_num(values - np.nanmedian(values), posinf=0, neginf=0)
    values = values[:, values.any(axis=0)]
    values = values / np.linalg.norm(values, axis=0)
    directions, sizes = np.linalg.qr(values - explained @ (explained.T @ values))
    return directions if (np.abs(sizes.diagonal()) > 1e-3).all() else None


def additive_formula(response: str, predictors: Sequence[str]) -> str:
    return str(Formula(Variable(response), tuple((Variable(name),) for name in predictors)))


def suitable_families(y: Array, spec: Spec | None = None, has_classes: bool = False) -> list[str]:
    """The GLM families that can take a response, the most natural first.

    For counts that is the negative binomial, which is the Poisson unless the counts are overdispersed.
    """
    y = y[~np.isnan(y)] if y.dtype.kind == "f" else y
    kinds = [kind for kind in map(kind_of_model, MODELS) if kind.page == "glm"]
    if has_classes or (spec and spec.traits.response == "event"):
        return [kind.name for kind in kinds if kind.response == "event" and not (has_classes and kind.reads_shares)]
    lowest = y.min() if len(y) else -1
    supports = {"real": True, "nonnegative": lowest >= 0, "positive": lowest > 0}
    is_count = lowest >= 0 and not (y % 1).any() and np.median(y[y > 0] if y.any() else y) <= 50
    suitable = [kind for kind in kinds if supports.get(kind.support) and (is_count or kind.family.has_dispersion)]
    suitable.sort(key=lambda kind: (kind.support == "real", kind.is_for_counts != is_count))
    return [kind.name for kind in suitable]
