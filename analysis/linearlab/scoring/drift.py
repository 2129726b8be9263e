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
from linearlab.presentation.wording import number
from linearlab.saved import Model

FEWEST_ROWS = 30
# The customary bounds of the index.
SHIFTED, FAR = 0.1, 0.25
_CHANCE = 0.001


@dataclass(frozen=True, eq=False)
class Drift:
    """`shares` has a row for each band or label, with its share of the `training` rows and of the `new` ones."""

    column: str
    shares: pd.DataFrame
    index: float
    verdict: str
    missing: float

    @property
    def has_moved(self) -> bool:
        return self.verdict in ("shifted", "moved far")

    @property
    def largest_change(self) -> str:
        band = self.shares.iloc[(self.shares["new"] - self.shares["training"]).abs().argmax()]
        return f"{band.name}: {band['training']:.0%} of rows in training, {band['new']:.0%} now"


def drift_counts(model: Model, typed: Mapping[str, pd.Series], counts: Array) -> dict[str, Array]:
    """For each predictor, the rows in each of training's bands or labels, then any other labels, then the missing."""
    encoding, found = model.equation.encoding, {}
    for column in encoding.predictors:
        if column in encoding.factors:
            levels = encoding.factors[column].levels
            codes, labels = factorized(typed[column])
            size = len(levels) + 1
            known = [len(levels) if at < 0 else at for at in positions_among(labels, levels)]
            bands = np.array([*known, len(levels) - 1 if levels[-1] == MISSING_LEVEL else size])[codes]
        else:
            summary, values = model.training.numbers[column], numbers_of(typed[column])
            edges = (0, 1) if summary.is_binary else summary.edges
            size = len(edges) + 1
            # With so few edges, comparing with each beats a binary search.
            bands = sum((values > edge for edge in edges), np.isnan(values) * np.uint8(size))
        found[column] = np.bincount(bands, counts, size + 1)
    return found


def drifts(model: Model, counts: Mapping[str, Array]) -> list[Drift]:
    """The predictors, from the one that has moved most."""
    found = [_drift(model, column, tally) for column, tally in counts.items()]
    return sorted(found, key=lambda drift: (not drift.has_moved, -np.nan_to_num(drift.index)))


def _drift(model: Model, column: str, tally: Array) -> Drift:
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
    return Drift(column, shares, index, verdict, missing)


def _training_shares(model: Model, column: str) -> pd.Series:
    encoding = model.equation.encoding
    if column in encoding.factors:
        labels = [*map(str, encoding.factors[column].levels), "(not seen in training)"]
        return pd.Series([*model.training.levels[column], 0.0], labels)
    summary = model.training.numbers[column]
    if summary.is_binary:  # Deciles would miss a value that under a tenth of the rows have.
        return pd.Series([1 - summary.mean, summary.mean, 0.0], ["0", "1", "over 1"])
    edges = [date_text(edge) if column in encoding.dates else short_number(edge, 4) for edge in summary.edges]
    inner = [f"over {low} to {high}" for low, high in pairwise(edges)]
    return pd.Series(summary.shares, [f"up to {edges[0]}", *inner, f"over {edges[-1]}"] if edges else ["any value"])


def short_number(value: float, digits: int = 3) -> str:
    """A value of a column, with no decimals if it is whole."""
    return number(int(value) if abs(value) < 1e12 and value % 1 == 0 else value, digits)


def date_text(days: float) -> str:
    return str(np.datetime64(int(np.clip(np.floor(days), -1e9, 1e9)), "D"))
