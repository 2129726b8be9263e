"""The confusion matrix at a threshold, and every measure that follows from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

# A number, or an array with one number for each threshold.
Values = Any


def share(part: Values, whole: Values) -> Values:
    """part / whole, which is NaN when both are zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.true_divide(part, whole)


def odds_scaled(probability: Values, factor: float) -> Values:
    """The probability whose odds are `factor` times as high."""
    return share(probability * factor, probability * factor + 1 - probability)


def exact_interval(hits: Values, misses: Values, confidence: float = 0.95) -> tuple[Values, Values]:
    """The Clopper-Pearson interval for hits / (hits + misses)."""
    tail = (1 - confidence) / 2
    low = np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0.0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - tail), 1.0)
    return low[()], high[()]


@dataclass(frozen=True)
class Point:
    """Exact counts at one threshold, or at an array of them.

    `mix` is what a positive and a negative row each stand for at the prevalence in production. The counts ignore it;
    the measures that depend on prevalence follow it.
    """

    threshold: Values
    tp: Values
    fp: Values
    fn: Values
    tn: Values
    mix: tuple[float, float] = (1.0, 1.0)

    @property
    def expected(self) -> tuple[Values, Values, Values, Values]:
        """tp, fp, fn and tn among as many rows at the prevalence in production."""
        positive, negative = self.mix
        return self.tp * positive, self.fp * negative, self.fn * positive, self.tn * negative

    @property
    def alerts(self) -> Values:
        tp, fp, _, _ = self.expected
        return tp + fp

    @property
    def precision(self) -> Values:
        return share(self.expected[0], self.alerts)

    @property
    def recall(self) -> Values:
        return share(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Values:
        return share(self.tn, self.tn + self.fp)

    @property
    def false_positive_rate(self) -> Values:
        return share(self.fp, self.tn + self.fp)

    @property
    def accuracy(self) -> Values:
        tp, fp, fn, tn = self.expected
        return share(tp + tn, tp + fp + fn + tn)

    @property
    def balanced_accuracy(self) -> Values:
        return (self.recall + self.specificity) / 2

    @property
    def f1(self) -> Values:
        return self.f_beta(1.0)

    def f_beta(self, beta: float) -> Values:
        tp, fp, fn, _ = self.expected
        return share(tp, tp + (fp + beta**2 * fn) / (1 + beta**2))

    @property
    def mcc(self) -> Values:
        tp, fp, fn, tn = self.expected
        return share(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))

    @property
    def net_benefit(self) -> Values:
        """True positives a row, less false ones at the exchange rate that a probability threshold implies."""
        tp, fp, fn, tn = self.expected
        return (tp - fp * self.threshold / (1 - self.threshold)) / (tp + fp + fn + tn)

    def precision_interval(self, confidence: float = 0.95) -> tuple[Values, Values]:
        low, high = exact_interval(self.tp, self.fp, confidence)
        factor = self.mix[0] / self.mix[1]
        return odds_scaled(low, factor), odds_scaled(high, factor)

    def recall_interval(self, confidence: float = 0.95) -> tuple[Values, Values]:
        return exact_interval(self.tp, self.fn, confidence)
