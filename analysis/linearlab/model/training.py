"""What a model remembers of its training data: summaries, never rows."""

import numpy as np
from pydantic import FiniteFloat

from linearlab.design.passes import Design
from linearlab.kernel.rows import Rows, spread
from linearlab.model.equation import Equation, Numbers
from linearlab.spec import Record

_SUMMARY_ROWS = 20_000


class NumberSummary(Record):
    """`edges` are the distinct deciles; `shares` are of the rows up to and including each, then above the last."""

    mean: FiniteFloat
    sd: FiniteFloat
    median: FiniteFloat
    edges: tuple[FiniteFloat, ...]
    shares: tuple[FiniteFloat, ...]
    is_binary: bool = False


class Training(Record):
    """Each number's distribution, each factor's share by level, and the mean of each centred design column."""

    numbers: dict[str, NumberSummary]
    levels: dict[str, tuple[FiniteFloat, ...]]
    column_means: Numbers

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Training) and self.model_dump() == other.model_dump()


def summarise(equation: Equation, rows: Rows) -> Training:
    if rows.size > _SUMMARY_ROWS:
        rows = rows.take(spread(rows.size, _SUMMARY_ROWS))
    counts = rows.counts / rows.counts.sum()
    factors = equation.encoding.factors
    return Training(
        numbers={name: _number_summary(values, counts) for name, values in rows.numbers.items()},
        levels={name: tuple(np.bincount(rows.codes[name], counts, len(factors[name].levels))) for name in factors},
        column_means=Design(rows, equation.layout).total_with(lambda block, part: block.sums(part), counts),
    )


def _number_summary(values: np.ndarray, counts: np.ndarray) -> NumberSummary:
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(order):
        return NumberSummary(mean=0, sd=0, median=0, edges=(), shares=(1.0,))
    values, counts = values[order], counts[order] / counts[order].sum()
    below = np.cumsum(counts)
    deciles = values[np.searchsorted(below, np.arange(1, 10) / 10 - 1e-12)]
    edges, mean = np.unique(deciles), values @ counts
    return NumberSummary(
        mean=mean,
        sd=np.sqrt(np.square(values - mean) @ counts),
        median=deciles[4],
        edges=tuple(edges),
        shares=tuple(np.bincount(np.searchsorted(edges, values), counts, len(edges) + 1)),
        is_binary=bool(np.isin(values, (0, 1)).all()),
    )
