"""Exact spline knots and fill values in two passes: count the rows in narrow bins, then fetch the bins that matter."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial

import numpy as np

from linearlab.design.encoding import Encoding
from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows, RowSource, spread

_EDGES = 1024
_BLOCK_ROWS = 2**20
_MOST_FETCHED = 10_000_000


def learned(encoding: Encoding, source: RowSource, fill: bool) -> Encoding:
    """What `Encoding.learned` gives on all the rows."""
    shares: dict[str, list[Array]] = defaultdict(list, {name: [np.array([0.5])] for name in encoding.numbers if fill})
    for variable in encoding.splines:
        shares[variable.column].append(np.linspace(0, 1, variable.size + 1))
    if not shares:
        return encoding
    sample = source.sample(_EDGES)
    edges = {name: _edges(sample.numbers[name]) for name in shares}
    counts = dict(zip(shares, source.total(partial(_bin_counts, edges), _BLOCK_ROWS), strict=True))
    wanted = {name: _wanted_bins(name, counts[name], shares[name]) for name in shares}
    fetched = source.total(partial(_values_in, edges, wanted), _BLOCK_ROWS)
    columns = {}
    for name, parts in zip(shares, fetched, strict=True):
        # The other bins hold no quantile, so an edge beside each can stand for its rows.
        rest = np.flatnonzero(~wanted[name])
        stand_ins = edges[name][np.minimum(rest // 2, len(edges[name]) - 1)], counts[name][rest]
        values, repeats = np.hstack([stand_ins, *parts])
        columns[name] = values, repeats
    return encoding.learned_from(columns, fill)


def _edges(values: Array) -> Array:
    known = np.sort(values[~np.isnan(values)])
    return np.unique(known[spread(len(known), _EDGES)]) if len(known) else np.zeros(1)


def _binned(edges: Array, values: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Bin 2i + 1 holds the values equal to edge i, and the even bins those between edges."""
    known = ~np.isnan(values) & (counts > 0)
    values, above = values[known], np.searchsorted(edges, values[known])
    return 2 * above + (edges.take(above, mode="clip") == values), values, counts[known]


def _bin_counts(edges: Mapping[str, Array], rows: Rows) -> tuple[Array, ...]:
    def of_column(name: str) -> Array:
        bins, _, counts = _binned(edges[name], rows.numbers[name], rows.counts)
        return np.bincount(bins, counts, 2 * len(edges[name]) + 1)

    return tuple(map(of_column, edges))


def _wanted_bins(name: str, counts: Array, shares: list[Array]) -> Array:
    ends, wanted = np.cumsum(counts), np.zeros(len(counts), bool)
    for each in shares if ends[-1] else []:
        rank = each * (ends[-1] - 1)
        below, above = (np.searchsorted(ends, whole, "right") for whole in (np.floor(rank), np.ceil(rank)))
        wanted[below] = wanted[above] = True
        if (np.diff(below) == 0).any():  # Knots may coincide, and are then spread over all the distinct values.
            wanted[:] = True
    wanted[1::2] = False
    if counts[wanted].sum() > _MOST_FETCHED:
        raise InputError(
            f"'{name}' has so many ties and so many different values that placing its knots does not distribute. "
            "Round the column, or use log(), sqrt() or a power in place of the spline."
        )
    return wanted


def _values_in(edges: Mapping[str, Array], wanted: Mapping[str, Array], rows: Rows) -> tuple[list[Array], ...]:
    def of_column(name: str) -> list[Array]:
        bins, values, counts = _binned(edges[name], rows.numbers[name], rows.counts)
        chosen = wanted[name][bins]
        return [np.array([values[chosen], counts[chosen]])]

    return tuple(map(of_column, edges))
