"""Do the probabilities mean what they say? Reliability bins, proper scores, and Platt's recalibration."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit

from linearlab.findings import InputError
from linearlab.presentation.wording import number
from linearlab.thresholds.metrics import exact_interval, odds_scaled

_EDGE = np.finfo(float).eps


@dataclass(frozen=True)
class Calibration:
    # One row a bin: rows, positives, predicted, observed, low, high.
    bins: pd.DataFrame
    brier: float
    log_loss: float
    # The same scores for a forecast that gives every row the prevalence.
    base_brier: float
    base_log_loss: float
    mean_predicted: float
    # How many times the odds in production are those in the data.
    odds_factor: float
    prevalence: float

    @property
    def verdict(self) -> str:
        """A bin is off when its gap is beyond chance, allowing for the number of bins, and big enough to matter."""
        bins, expected = self.bins, odds_scaled(self.bins.predicted, 1 / self.odds_factor)
        low, high = exact_interval(bins.positives, bins.rows - bins.positives, 1 - 0.05 / len(bins))
        gap = (bins.observed - bins.predicted).abs()
        off = ((expected < low) | (expected > high)) & (gap > 0.1 * np.minimum(bins.predicted, 1 - bins.predicted))
        if not off.any():
            return "The probabilities can be taken at face value: no group of rows is clearly off."
        worst = bins.loc[gap[off].idxmax()]
        return (
            f"The probabilities are off in {off.sum()} of {len(bins)} groups of rows. Where they say "
            f"{number(100 * worst.predicted)}%, {number(100 * worst.observed)}% are positive."
        )


def log_odds(probability: NDArray) -> NDArray:
    return logit(np.clip(probability, _EDGE, 1 - _EDGE))


def calibration(
    event: NDArray[np.bool_], probability: NDArray, counts: NDArray | None = None, mix: tuple[float, float] = (1, 1)
) -> Calibration:
    """`counts` repeats rows, and `mix` reweights the two classes to the prevalence in production."""
    counts = np.ones(len(event)) if counts is None else counts
    weights = counts * np.where(event, *mix)
    total = weights.sum()
    # Bins of equal size would put all that matters into the last one, so they follow the expected positives.
    ordered = np.sort(probability)
    expected = np.cumsum(ordered)
    parts = np.linspace(0, 1, int(np.clip(counts @ event // 15, 3, 10)) + 1)[1:-1] ** 1.6
    edges = np.unique(ordered[np.searchsorted(expected, parts * expected[-1])])
    index = np.searchsorted(edges, probability)
    rows, positives, weight, predicted = (
        np.bincount(index, values) for values in (counts, counts * event, weights, weights * probability)
    )
    rows, positives, weight, predicted = (values[rows > 0] for values in (rows, positives, weight, predicted))
    low, high = exact_interval(positives, rows - positives)
    rates = {"observed": positives / rows, "low": low, "high": high}
    bins = pd.DataFrame(
        {"rows": rows.astype(int), "positives": positives.astype(int), "predicted": predicted / weight}
        | {name: odds_scaled(rate, mix[0] / mix[1]) for name, rate in rates.items()}
    )
    prevalence = weights @ event / total
    given_to_truth = np.clip(np.where(event, probability, 1 - probability), _EDGE, 1)
    return Calibration(
        bins,
        brier=weights @ (probability - event) ** 2 / total,
        log_loss=-weights @ np.log(given_to_truth) / total,
        base_brier=prevalence * (1 - prevalence),
        base_log_loss=-prevalence * np.log(prevalence) - (1 - prevalence) * np.log1p(-prevalence),
        mean_predicted=weights @ probability / total,
        odds_factor=mix[0] / mix[1],
        prevalence=prevalence,
    )


def platt(event: NDArray[np.bool_], score: NDArray, counts: NDArray | None = None) -> tuple[float, float]:
    """The shift and slope that turn a score into log odds. Platt's softened targets keep both finite."""
    counts = np.ones(len(event)) if counts is None else counts
    positives, negatives = counts @ event, counts @ ~event
    target = np.where(event, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre, spread = score.mean(), score.std() or 1.0
    design = np.stack([np.ones(len(score)), (score - centre) / spread])

    def loss(line: NDArray) -> float:
        eta = line @ design
        return counts @ ((1 - target) * eta - log_expit(eta))

    line = np.array([np.log((positives + 1) / (negatives + 1)), 0.0])
    current = loss(line)
    for _ in range(100):
        fitted = expit(line @ design)
        gradient = design @ (counts * (target - fitted))
        step = np.linalg.lstsq(design * (counts * fitted * (1 - fitted)) @ design.T, gradient)[0]
        if step @ gradient < 1e-9:
            break
        while (trial := loss(line + step)) > current:
            step /= 2
        line, current = line + step, trial
    if line[1] <= 0:
        raise InputError("Higher scores do not mean more positives here, so they cannot be recalibrated. Turn it off.")
    return float(line[0] - line[1] * centre / spread), float(line[1] / spread)
