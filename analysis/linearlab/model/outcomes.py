"""What really happened in new rows that hold the response."""

from collections import Counter

import numpy as np
import pandas as pd

from linearlab.design.coding import factorized, numbers_of, positions_among
from linearlab.design.response import Response
from linearlab.findings import counted, quoted
from linearlab.kernel.rows import Array
from linearlab.model.new_rows import optional_column
from linearlab.model.record import ModelRecord


def response_column(model: ModelRecord, cells: pd.DataFrame) -> pd.Series | None:
    is_label = any(isinstance(label, str | bool) for label in model.response.classes[1:])
    return optional_column(cells, model.response.column, model.preparation, "label" if is_label else "number")


def row_counts(model: ModelRecord, cells: pd.DataFrame) -> Array:
    """Each row counts once, unless the rows have the model's frequency column."""
    frequency = optional_column(cells, model.spec.frequency, model.preparation)
    return np.ones(len(cells)) if frequency is None else np.nan_to_num(numbers_of(frequency)).clip(0)


def actual_classes(model: ModelRecord, column: pd.Series, counts: Array) -> tuple[Array, Counter[str]]:
    """Each row's class, or -1; and the rows of each label that is none of the classes."""
    classes, (codes, labels) = model.response.classes, factorized(column)
    positions = np.array(positions_among(labels, classes, model.preparation.case == "merge"), int)
    if classes[0] == f"not {classes[1]}":  # One class against all the rest.
        positions = np.maximum(positions, 0)
    sizes = np.bincount(codes + 1, counts, len(labels) + 1)[1:]
    unknown = Counter({str(labels[at]): round(sizes[at]) for at in np.flatnonzero((positions < 0) & (sizes > 0))})
    return np.append(positions, -1)[codes], unknown


def unknown_labels(response: Response, unknown: Counter[str]) -> str:
    if not unknown:
        return ""
    labels = quoted(label for label, _ in unknown.most_common())
    return (
        f"The metrics leave out {counted(unknown.total(), 'row')} where '{response.column}' is {labels}. "
        f"The model knows {quoted(response.classes)}: use those in the file."
    )
