"""The first pass: checks every row, and learns the levels, the classes, the lost rows and a sample to start from."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import attrgetter

import dask
import numpy as np
import pandas as pd

from linearlab.design.coding import factorized
from linearlab.design.encoding import MISSING_LEVEL
from linearlab.design.problem import (
    MAX_LEVELS,
    Cause,
    Problem,
    amount_response,
    check_levels,
    learn_classes,
    learn_encoding,
    level_sizes,
    lost_rows_findings,
    read_values,
    rows_of,
    settled,
)
from linearlab.design.request import Request, read_request
from linearlab.design.response import ResponseCounts
from linearlab.distributed.partitioned_rows import Coding, Partition, PartitionedRows, order_of, request_for
from linearlab.distributed.partitions import Partitions
from linearlab.distributed.tasks import kept, located, results, task
from linearlab.findings import InputError
from linearlab.kernel.rows import Array, Rows, is_ones
from linearlab.kernel.threads import add, one_blas_thread
from linearlab.preparation import Table, kind_of
from linearlab.preparation.ordering import in_natural_order
from linearlab.spec import Label, Spec

_SAMPLE_ROWS = 2**17
_SAMPLE_CELLS = 2**23


@dataclass(frozen=True, eq=False)
class PartitionSummary:
    """One partition, in terms of its own levels. `orders` holds all the levels of each pandas Categorical."""

    rows_read: int
    size: int
    lost: dict[Cause, int]
    filled: list[str]
    levels: dict[str, list[Label]]
    orders: dict[str, list[Label]]
    sizes: dict[str, Array]
    class_weights: Array | None
    tally: ResponseCounts | None
    sample: Rows
    order: int


@dataclass(frozen=True, eq=False)
class _Surveyed:
    summary: PartitionSummary
    responses: Rows


class _HasShares(InputError):
    """The response looked like classes at first, and a later partition has a share."""


def surveyed(partitions: Partitions, head: Table, spec: Spec) -> Problem:
    """What `prepare` makes of the whole table, apart from knots and fill values."""
    request = read_request(head, spec)
    has_shares = spec.traits.response == "event" and not request.has_classes
    request = replace(request_for(request, head.frame.take([])), has_shares=has_shares)
    try:
        return _problem(partitions, request)
    except _HasShares:
        return _problem(partitions, replace(request, has_shares=True))


def _problem(partitions: Partitions, request: Request) -> Problem:
    frames = partitions.frames(list(request.series))
    quota = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(request.series)) // len(frames), 8)
    both = [
        task(partial(_survey, request, quota, place), f) for place, f in zip(partitions.places, frames, strict=True)
    ]
    # The responses stay with the workers, so that the null model and the likelihood need no further reading.
    done = kept(
        [task(attrgetter(part), each) for each in both for part in ("summary", "responses")], "Pass 1 over the data"
    )
    summaries: list[PartitionSummary] = results(done[::2], None)

    lost = dict(sum((Counter(summary.lost) for summary in summaries), Counter[Cause]()))
    size = sum(summary.size for summary in summaries)
    findings = (
        *request.findings,
        *lost_rows_findings(request, lost, size, sum(summary.rows_read for summary in summaries)),
    )
    filled = [column for summary in summaries for column in summary.filled]
    used = [number for number, summary in enumerate(summaries) if summary.size]
    summaries = [summaries[number] for number in used]

    levels, new_codes = {}, {}
    for column in summaries[0].levels:
        levels[column], new_codes[column] = _merged_levels(column, summaries, column in filled)
    sizes = {
        column: np.bincount(
            np.concatenate(new_codes[column]), np.concatenate([each.sizes[column] for each in summaries])
        )
        for column in summaries[0].sizes
    }
    encoding = learn_encoding(request, levels, filled, sizes)
    if tally := reduce(add, (summary.tally for summary in summaries)):
        response = amount_response(request, tally)
    else:
        codes = new_codes[request.formula.response.column]
        weights = np.bincount(np.concatenate(codes), np.concatenate([summary.class_weights for summary in summaries]))
        response, classes = learn_classes(request, levels, weights)
        new_codes[response.column] = [np.array(classes)[own] for own in codes]

    firsts = np.cumsum([0, *(summary.size for summary in summaries)])
    codings = [
        Coding(request, response, tally, {c: codes[at] for c, codes in new_codes.items()}, firsts[at], s.size, s.order)
        for at, s in enumerate(summaries)
    ]
    drawn = Rows.joined([coding.applied(summary.sample) for coding, summary in zip(codings, summaries, strict=True)])
    sent = kept([dask.delayed(coding, traverse=False) for coding in codings], None)
    parts = [Partition(frames[at], done[2 * at + 1], coding) for at, coding in zip(used, sent, strict=True)]
    source = PartitionedRows(parts, size, drawn)
    return Problem(settled(request.spec, response), response, encoding, source, findings, lost=lost)


def _survey(whole: Request, quota: int, place: str, frame: pd.DataFrame) -> _Surveyed:
    request = request_for(whole, frame)
    if whole.has_classes and not request.has_classes:
        raise _HasShares
    with located(place), one_blas_thread():
        _check_kinds(request)
        values = read_values(request)
        rows, levels = rows_of(request, values), {column: found for column, (_, found) in values.labels.items()}
        _check_level_counts(request, levels)
    categoricals = [column for column in levels if isinstance(frame[column].dtype, pd.CategoricalDtype)]
    sample = (rows if request.spec.cluster else replace(rows, cluster=np.arange(rows.size))).sample(quota)
    summary = PartitionSummary(
        rows_read=len(frame),
        size=rows.size,
        lost=values.lost,
        filled=values.filled,
        levels=levels,
        orders={column: factorized(frame[column])[1] for column in categoricals},
        sizes=level_sizes(request, rows),
        class_weights=rows.class_weights() if request.has_classes else None,
        tally=None if request.has_classes else ResponseCounts.of(rows.y, rows.trials),
        sample=replace(sample, frequency=sample.counts),
        order=order_of(rows),
    )
    return _Surveyed(summary, _detached(rows.without_predictors()))


def _check_kinds(request: Request) -> None:
    for column, series in request.series.items():
        if (kind := kind_of(series)) != request.kinds[column] and series.notna().any():
            raise InputError(
                f"'{column}' holds {kind}s here but {request.kinds[column]}s elsewhere. "
                "Give it one type throughout; for files, name its type as an option."
            )


def _check_level_counts(request: Request, levels: dict[str, list[Label]]) -> None:
    """Refuses IDs and amounts where they lie, before millions of their labels are gathered."""
    for column in request.factors:
        check_levels(column, len(levels[column]))
    if len(classes := levels.get(request.formula.response.column, [])) > MAX_LEVELS and request.spec.positive is None:
        learn_classes(request, levels, np.ones(len(classes)))


def _detached(rows: Rows) -> Rows:
    """A view of a column would keep the whole frame in memory."""
    copy = deepcopy(rows)
    return replace(copy, weights=rows.weights) if is_ones(rows.weights) else copy


def _merged_levels(
    column: str, summaries: Sequence[PartitionSummary], is_filled: bool
) -> tuple[list[Label], list[Array]]:
    """The levels of the whole column, and where each partition's own stand among them."""
    own = [summary.levels[column] for summary in summaries]
    if any(level in ("True", "False") for levels in own for level in levels[:3]):
        # A column of booleans is text in the partitions where it has gaps.
        own = [[str(level) for level in levels] for levels in own]
    found = set().union(*own)
    last = [MISSING_LEVEL] if is_filled else []
    orders = [summary.orders[column] for summary in summaries if column in summary.orders]
    fullest = max(orders, key=len, default=[])
    # Labels that were given come first in every part, and each part's others follow them.
    shared = [level for level in fullest if all(level in order for order in orders)]
    ordered = fullest if found <= {*fullest, *last} else [*shared, *in_natural_order(found - {*shared})]
    merged = [level for level in ordered if level in found and level not in last] + last
    positions = {level: position for position, level in enumerate(merged)}
    return merged, [np.array([positions[level] for level in levels]) for levels in own]
