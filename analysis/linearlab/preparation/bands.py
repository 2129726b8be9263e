"""Numbers -> bands, each closed on the left; and edges for bands of equal counts or widths."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

MOST_BANDS = 100


def edge_text(edge: float) -> str:
    return np.format_float_positional(edge, trim="-") if 1e-6 < abs(edge) < 1e15 or not edge else repr(edge)


def banded(numbers: np.ndarray, edges: Sequence[float]) -> pd.Categorical:
    texts = [edge_text(edge) for edge in edges]
    labels = [f"<{texts[0]}", *(f"{low} to <{high}" for low, high in pairwise(texts)), f"≥{texts[-1]}"]
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, "right"))
    return pd.Categorical.from_codes(codes, labels, ordered=True)


def equal_count_edges(numbers: np.ndarray, count: int) -> list[float]:
    """Tied values stay in one band, so there may be fewer. Each edge is the shortest number that cuts there."""
    values, sizes = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(values) < 2:
        return []
    below, wanted = np.cumsum(sizes)[:-1], sizes.sum() * np.arange(1, count) / count
    after = np.searchsorted(below, wanted).clip(max=len(below) - 1)
    before = np.maximum(after - 1, 0)
    cuts = np.unique(np.where(wanted - below[before] < below[after] - wanted, before, after))
    return [_shortest(values[at], values[at + 1]) for at in cuts]


def equal_width_edges(numbers: np.ndarray, count: int) -> list[float]:
    """Rounded to a thousandth of a band's width."""
    known = numbers[np.isfinite(numbers)]
    if not len(known) or not (width := np.ptp(known) / count):
        return []
    return [round(float(known.min() + width * step), 3 - int(np.floor(np.log10(width)))) for step in range(1, count)]


def _shortest(above: float, up_to: float) -> float:
    tried = (float(f"{value:.{digits}g}") for digits in range(1, 18) for value in (up_to, (above + up_to) / 2))
    return next(edge for edge in tried if above < edge <= up_to)
