"""The ROC area of scores, and DeLong's placement values."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from linearlab.kernel.rows import Array


@dataclass(frozen=True, eq=False)
class Ranking:
    """Each row's place among the distinct scores. Rows are counted by how many `events` and `others` they stand for."""

    place: Array

    @classmethod
    def of(cls, scores: Array) -> Self:
        return cls(np.unique(scores, return_inverse=True)[1])

    def _share_below(self, counts: Array) -> Array:
        """Ties count half."""
        tied = np.bincount(self.place, counts)
        return ((np.cumsum(tied) - tied / 2) / tied.sum())[self.place]

    def area(self, events: Array, others: Array) -> float:
        return float(self._share_below(others) @ events / events.sum())

    def influences(self, events: Array, others: Array) -> tuple[Array, Array]:
        """How much one more event, or one more other, at each row's score would change the area."""
        area = self.area(events, others)
        return (self._share_below(others) - area) / events.sum(), (1 - self._share_below(events) - area) / others.sum()

    def interval(self, events: Array, others: Array, confidence: float, clusters: Array | None) -> Array:
        """DeLong's interval or, for clusters, Obuchowski's (1997)."""
        parts = list(zip(self.influences(events, others), (events, others), strict=True))
        if clusters is None:
            variance = sum(each**2 @ counts * counts.sum() / (counts.sum() - 1) for each, counts in parts)
        else:
            sums = np.array([np.bincount(clusters, each * counts) for each, counts in parts])
            sizes = np.array([np.count_nonzero(np.bincount(clusters, c)) for c in (events, others, events + others)])
            variance = np.array([sums[0] @ sums[0], sums[1] @ sums[1], 2 * sums[0] @ sums[1]]) @ (sizes / (sizes - 1))
        margin = ndtri((1 + confidence) / 2) * np.sqrt(variance)
        return np.clip(self.area(events, others) + np.array([-margin, margin]), 0, 1)
