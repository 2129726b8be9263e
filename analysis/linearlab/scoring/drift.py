"""How far each predictor of new rows has moved from training, by the population stability index (PSI)."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from linearlab.design.coding import factorized, numbers_of, positions_among
from linearlab.design.encoding import MISSING_LEVEL
from linearlab.kernel.rows import Array
from linearlab.presentation.wording import date_text, number
from linearlab.saved import Model

FEWEST_ROWS = 30
# The customary bounds of the index.
SHIFTED, FAR = 0.1, 0.25
_CHANCE = 0.001


@dataclass(frozen=True, eq=False)
class Spread:
    """A predictor's rows in each of training's bands or labels, then with any other label, then missing.

    `sums` are of a number's distances from its training mean, in training SDs, and of their squares.
    """

    bands: Array
    sums: Array

    def __add__(self, other: "Spread") -> "Spread":
        return Spread(self.bands + other.bands, self.sums + other.sums)


@dataclass(frozen=True, eq=False)
class Drift:
    """`shares` has a row for each band or label, with its share of the `training` rows and of the `new` ones."""

    column: str
    shares: pd.DataFrame
    index: float
    verdict: str
    missing: float
    # The mean in training and now, if it has moved further than the bands show.
    means: tuple[float, float] | None = None

    @property
    def has_moved(self) -> bool:
        return self.verdict in ("shifted", "moved far")

    @property
    def largest_change(self) -> str:
        if self.means:
            return f"its mean was {number(self.means[0])} in training, and is {number(self.means[1])} now"
        band = self.shares.iloc[(self.shares["new"] - self.shares["training"]).abs().argmax()]
        return f"{band.name}: {band['training']:.0%} of rows in training, {band['new']:.0%} now"


def drift_counts(model: Model, typed: Mapping[str, pd.Series], counts: Array) -> dict[str, Spread]:
    encoding, found = model.equation.encoding, {}
    for column in encoding.predictors:
        sums = np.zeros(2)
        if column in encoding.factors:
            levels = encoding.factors[column].levels
            codes, labels = factorized(typed[column])
            size = len(levels) + 1
            known = [
                len(levels) if at < 0 else at
                for at in positions_among(labels, levels, model.preparation.case == "merge")
            ]
            bands = np.array([*known, len(levels) - 1 if levels[-1] == MISSING_LEVEL else size])[codes]
        else:
            summary, values = model.training.numbers[column], numbers_of(typed[column])
            edges = (0, 1) if summary.is_binary else summary.edges
            size = len(edges) + 1
            # With so few edges, comparing with each beats a binary search.
            bands = sum((values > edge for edge in edges), np.isnan(values) * np.uint8(size))
            if summary.sd and not summary.is_binary:
                distances = np.nan_to_num((values - summary.mean) / summary.sd).clip(-1e100, 1e100)
                sums = np.array([counts @ distances, counts @ distances**2])
        found[column] = Spread(np.bincount(bands, counts, size + 1), sums)
    return found


def drifts(model: Model, counts: Mapping[str, Spread]) -> list[Drift]:
    """The predictors, from the one that has moved most."""
    found = [_drift(model, column, tally) for column, tally in counts.items()]
    return sorted(found, key=lambda drift: (not drift.has_moved, -np.nan_to_num(drift.index)))


def _drift(model: Model, column: str, spread: Spread) -> Drift:
    tally = spread.bands
    before, new = _training_shares(model, column), tally[:-1]
    sizes = np.array([model.statistics.get("n", np.inf), new.sum()])
    shares = pd.DataFrame({"training": before, "new": new / (new.sum() or 1)})
    shares = shares[shares.sum(axis=1) > 0]
    missing = float(tally[-1] / (tally.sum() or 1))
    if sizes[1] < FEWEST_ROWS:
        return Drift(column, shares, np.nan, "too few values", missing)
    # An empty band counts as half a row of the smaller sample, or the index would be infinite.
    old, now = np.maximum(shares.to_numpy(), 0.5 / max(sizes.min(), 1)).T
    index = float((now - old) @ np.log(now / old))
    # With no drift the index is about chi-squared times this, so a small file needs a larger one to count.
    is_real = len(shares) > 1 and chdtrc(len(shares) - 1, index / np.sum(1 / np.maximum(sizes, 1))) < _CHANCE
    verdict = (
        "steady" if index < SHIFTED else "within chance" if not is_real else "shifted" if index < FAR else "moved far"
    )
    if verdict != "moved far" and (shift := _shift_of_mean(spread.sums, sizes)):
        summary = model.training.numbers[column]
        return Drift(column, shares, index, "moved far", missing, (summary.mean, summary.mean + shift * summary.sd))
    return Drift(column, shares, index, verdict, missing)


def _shift_of_mean(sums: Array, sizes: Array) -> float:
    """In training SDs, or 0 unless it is large and beyond chance. Bands miss a change within one, such as the top."""
    shift, square = sums / sizes[1]
    welch = shift**2 / (1 / sizes[0] + max(square - shift**2, 1) / sizes[1])
    # Chebyshev's bound holds for any shape, and so catches a few vast values, which Welch's test cannot.
    is_real = chdtrc(1, welch) < _CHANCE or shift**2 / np.sum(1 / sizes) > 1 / _CHANCE
    return float(shift) if is_real and abs(shift) >= 1 else 0.0


def _training_shares(model: Model, column: str) -> pd.Series:
    encoding = model.equation.encoding
    if column in encoding.factors:
        labels = [*map(str, encoding.factors[column].levels), "(not seen in training)"]
        return pd.Series([*model.training.levels[column], 0.0], labels)
    summary = model.training.numbers[column]
    if summary.is_binary:  # Deciles would miss a value that under a tenth of the rows have.
        return pd.Series([1 - summary.mean, summary.mean, 0.0], ["0", "1", "over 1"])
    edges = [date_text(edge) if column in encoding.dates else _short_number(edge, 4) for edge in summary.edges]
    inner = [f"over {low} to {high}" for low, high in pairwise(edges)]
    return pd.Series(summary.shares, [f"up to {edges[0]}", *inner, f"over {edges[-1]}"] if edges else ["any value"])


def _short_number(value: float, digits: int = 3) -> str:
    """A value of a column, with no decimals if it is whole."""
    return number(int(value) if abs(value) < 1e12 and value % 1 == 0 else value, digits)
