"""How a two-class model's probabilities become flags: what was asked for, and what a saved model carries."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, FiniteFloat, NonNegativeInt, model_validator
from scipy.special import expit, logit

from linearlab.options import Rule
from linearlab.spec import Options, Record

CERTIFIABLE_RULES = ("precision", "recall", "false_positive_rate")


class Policy(Options):
    """The request for a threshold, with no data. Its fields are the options of `choose_threshold`."""

    rule: Rule = "f_beta"
    # The floor or cap as a share, the number of alerts, or for "manual" the threshold itself.
    target: FiniteFloat | None = None
    certify: bool = True
    confidence: float = Field(0.95, ge=0.5, lt=1)
    beta: FiniteFloat = Field(1.0, gt=0)
    miss_cost: FiniteFloat = Field(10.0, ge=0)
    alarm_cost: FiniteFloat = Field(1.0, ge=0)
    amount: str | None = None

    folds: int = Field(5, ge=2, le=100)
    group: str | None = None
    time: str | None = None
    # Train once on half of the rows, study the other half, and keep that very model.
    frozen: bool = False
    # The name of a separate file of labelled rows, which takes the place of folds. It is never opened by this name.
    test: str | None = None

    recalibrate: bool = False
    prevalence: float | None = Field(None, gt=0, lt=1)

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `choose_threshold` that differ from their defaults."""
        return {"rule": self.rule} | self.model_dump(exclude_defaults=True)

    @property
    def is_certified(self) -> bool:
        return self.certify and self.rule in CERTIFIABLE_RULES

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.rule in CERTIFIABLE_RULES and not 0 < (self.target or 0) < 1:
            raise ValueError(f"The rule '{self.rule}' needs a target between 0 and 1. Write 90% as 0.9.")
        if self.rule == "alerts" and (self.target or 0) < 1:
            raise ValueError("The rule 'alerts' needs a target of 1 or more: the number of rows to flag.")
        if self.rule == "manual" and self.target is None:
            raise ValueError("The rule 'manual' needs a target: the threshold itself.")
        if self.group and self.time:
            raise ValueError("Rows are held out by group or by time, not both. Leave out one of the two.")
        if self.test and (self.time or self.frozen):
            raise ValueError("With a test file, no training row is held out. Leave out time and frozen.")
        return self


class SavedCurve(Record):
    """Exact held-out counts of true and false positives at rising thresholds. The first flags every row."""

    thresholds: tuple[FiniteFloat, ...] = Field(min_length=1)
    tp: tuple[NonNegativeInt, ...]
    fp: tuple[NonNegativeInt, ...]

    @model_validator(mode="after")
    def _counts_fall(self) -> Self:
        if not len(self.thresholds) == len(self.tp) == len(self.fp):
            raise ValueError("The curve needs two counts for each threshold.")
        if np.any(np.diff(self.thresholds) <= 0) or np.any(np.diff([self.tp, self.fp]) > 0):
            raise ValueError("The curve's thresholds must rise, and its counts must not.")
        return self


class Decision(Record):
    """A row is flagged when its adjusted probability is at least `threshold`."""

    threshold: FiniteFloat = 0.5
    policy: Policy | None = None
    # Sentences for the reader: how the threshold was chosen, and what is certified of it, if anything.
    reason: str = ""
    guarantee: str = ""
    # Recalibration and the prevalence in production are both straight lines in the log odds.
    shift: FiniteFloat = 0.0
    slope: FiniteFloat = Field(1.0, gt=0)
    curve: SavedCurve | None = None

    @property
    def is_adjusted(self) -> bool:
        return (self.shift, self.slope) != (0, 1)

    def adjust(self, probability: ArrayLike) -> NDArray[np.float64]:
        probability = np.asarray(probability, dtype=float)
        if not self.is_adjusted:
            return probability
        return expit(self.shift + self.slope * logit(probability))
