"""A two-class model's scores on a separate file of labelled rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from linearlab.findings import Finding, InputError, counted
from linearlab.fitting import Fit
from linearlab.kernel.rows import Array
from linearlab.model import prediction
from linearlab.model.new_data import NewData
from linearlab.model.new_rows import optional_column
from linearlab.model.outcomes import actual_classes, response_column, row_counts, unknown_labels
from linearlab.model.record import ModelRecord
from linearlab.preparation import conform
from linearlab.preparation.steps import condition_on, kept_rows
from linearlab.validation.held_out import HeldOut, group_codes, probabilities_of, require_two_classes

# The share of test rows, beyond chance, that may repeat a training row.
_MOST_REPEATS = 0.05


def labelled_scores(model: ModelRecord, data: NewData, group: str | None = None) -> HeldOut:
    """The probabilities that `predict` gives, for the rows that have one and a known label."""
    require_two_classes(model.response)
    model, cells, name = data.reader(model), data.cells, model.response.column
    scored = prediction.predict(model, prediction.read(model, cells), intervals=False)
    if (column := response_column(model, cells)) is None:
        if name in cells:  # It is there but cannot be read, and this says why.
            conform(cells, {name: "label"}, model.preparation)
        raise InputError(f"'{data.name}' has no column '{name}', so the flags cannot be judged. Add the outcomes.")
    scores, counts = scored["probability"].to_numpy(), row_counts(model, cells)
    if (counts % 1).any():
        raise InputError(f"The frequency column '{model.spec.frequency}' holds fractions. Give whole numbers.")
    is_scored = ~np.isnan(scores)
    actual, unknown = actual_classes(model, column, counts * is_scored)
    positions = np.flatnonzero(is_scored & (actual >= 0) & (counts > 0))

    lost = [unknown_labels(model.response, unknown)]
    if blank := counts @ (is_scored & column.isna().to_numpy()):
        lost.append(f"The metrics leave out {counted(blank, 'row')} with no '{name}'.")
    if (frequency := optional_column(cells, model.spec.frequency, model.preparation)) is not None and (
        uncounted := int(np.sum(~(frequency >= 0)))
    ):
        lost.append(f"The metrics leave out {counted(uncounted, 'row')} where '{model.spec.frequency}' is no count.")
    if unscored := counts @ ~is_scored:
        note = scored["note"][~is_scored].mode()[0]
        lost.append(f"The metrics leave out {counted(unscored, 'row')} that cannot be scored. Most often: {note}")
    if not len(positions):
        raise InputError(f"No row of '{data.name}' has both a score and a known '{name}'. {' '.join(lost).strip()}")
    return HeldOut(
        data.table,
        model.response,
        positions,
        actual[positions] == 1,
        scores[positions],
        None if (counts == 1).all() else counts[positions].astype(np.int64),
        group_codes(data.table, group, positions),
        scheme=f"the test file {data.name}",
        findings=tuple(Finding("test_rows_dropped", "warning", message) for message in lost if message),
    )


def on_test_rows(fit: Fit, test: NewData, group: str | None) -> HeldOut:
    """The fit's own probabilities, before any adjustment. The rows must be new to it, and hold both classes."""
    if group and group not in test.table.frame:
        raise InputError(
            f"Rows that share a '{group}' are not independent, and '{test.name}' lacks that column. Add it."
        )
    held = labelled_scores(fit.model.model_copy(update={"decision": None}), test, group)
    require_both_classes(held)
    if repeats := _repeats(fit, held):
        raise InputError(
            f"About {repeats:.0%} of the rows of '{test.name}' are rows that the model was trained on, so they cannot "
            "test it. Give a file of other rows, or use folds."
        )
    return replace(held, fit=fit, findings=(*held.findings, *_beyond_filters(fit, held)))


def _beyond_filters(fit: Fit, held: HeldOut) -> Iterator[Finding]:
    """A filter that no test row passes, such as one on the year, is taken to be what set the two files apart."""
    frame, preparation = held.table.frame, fit.table.preparation
    with suppress(InputError, KeyError):
        kept = kept_rows(frame, preparation) & np.all(
            [condition_on(held.table, text, False) == 1 for text in preparation.where], axis=0
        )
        if 0 < (beyond := int(np.sum(~kept[held.positions]))) < len(held.positions):
            message = f"{counted(beyond, 'test row')} would not pass the training filters, but count, as in scoring."
            yield Finding("test_rows_unfiltered", "warning", message, "To judge without them, filter the test file.")


def require_both_classes(held: HeldOut) -> None:
    if held.event.all() or not held.event.any():
        only = held.response.classes[int(held.event[0])]
        raise InputError(
            f"'{held.response.column}' is '{only}' in every row of '{held.table.name}' that has a score. "
            "A threshold is judged on both classes: add rows of the other."
        )


def _repeats(fit: Fit, held: HeldOut) -> float:
    """The share of test rows that are training rows, or 0 if that is small. Rows are known by score and label."""
    rows = fit.problem.rows
    trained, tested = _marks(probabilities_of(fit, rows), rows.y == 1), _marks(held.scores, held.event)
    if (
        len(trained) == len(tested)
        and trained.equals(tested)
        and (held.counts is None or (held.counts == rows.counts).all())
    ):
        return 1.0
    # A new row matches a row that training had once about as often as training has a row twice (Good and Turing).
    times = pd.Series(rows.counts).groupby(trained).sum()
    single, chance = times.index[times == 1], 2 * np.count_nonzero(times == 2) / times.sum()
    excess = np.average(tested.isin(single), weights=held.counts) - chance
    noise = 4 * np.sqrt(chance * (2 / len(trained) + 1 / len(tested)))
    return float(excess) if excess > _MOST_REPEATS + chance + noise else 0.0


def _marks(scores: Array, event: Array) -> pd.Index:
    """Without the last digits, which depend on the order of the sums."""
    return pd.Index((np.ascontiguousarray(scores).view(np.int64) >> 12) * 2 + event)
