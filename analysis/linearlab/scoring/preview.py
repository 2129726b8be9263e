"""A few telling rows of a scored file, gathered as it streams past."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from linearlab.kernel.rows import Array
from linearlab.scoring.batch import Batch

SHOWN_ROWS = 500
SAMPLE_ROWS = 4000


@dataclass(eq=False)
class Selection:
    """The rows of highest priority so far, indexed by their number in the file."""

    size: int
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    added: pd.DataFrame = field(default_factory=pd.DataFrame)
    priority: Array = field(default_factory=lambda: np.zeros(0))

    def offer(self, batch: Batch, numbers: Array, priority: Array) -> None:
        """A row whose priority is NaN is passed over."""
        bar = self.priority[-1] if len(self.priority) == self.size else -np.inf
        if not len(rows := np.flatnonzero(priority > bar)):
            return
        both = np.concatenate([self.priority, priority[rows]])
        order = np.argsort(-both, kind="stable")[: self.size]

        def merged(kept: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
            new = new.take(rows).set_axis(numbers[rows])
            return (pd.concat([kept, new]) if len(kept) else new).take(order)

        self.cells, self.added = merged(self.cells, batch.cells), merged(self.added, batch.added)
        self.priority = both[order]


class Preview:
    """The first rows, those with the highest prediction, those with a note, and a random sample of the scored."""

    def __init__(self) -> None:
        self.first, self.highest, self.noted = (Selection(SHOWN_ROWS) for _ in range(3))
        self.sample = Selection(SAMPLE_ROWS)
        self._seen, self._random = 0, np.random.default_rng(0)

    def add(self, batch: Batch) -> None:
        added = batch.added
        numbers = self._seen + 1 + np.arange(len(added))
        self._seen += len(added)
        self.first.offer(batch, numbers, -numbers)
        self.noted.offer(batch, numbers, np.where(added["note"] != "", -numbers, np.nan))
        self.sample.offer(batch, numbers, np.where(added["prediction"].isna(), np.nan, self._random.random(len(added))))
        if len(batch.summary.model.response.classes) <= 2:
            self.highest.offer(batch, numbers, added.get("probability", added["prediction"]).to_numpy(float))
