"""A study as tables to take away: its scores row by row, and its counts at each threshold."""

import numpy as np
import pandas as pd

from linearlab.thresholds.study import Study

_MEASURES = ("tp", "fp", "fn", "tn", "alerts", "precision", "recall", "false_positive_rate", "f1", "mcc", "accuracy")


def score_table(study: Study, threshold: float | None) -> pd.DataFrame:
    """`row` is the row's number in its file. A counted row that was split across folds has a line for each piece."""
    held, table = study.held, study.held.table
    columns = [pd.Series(table.row_numbers(held.positions), name="row")]
    if table.id_column:
        columns.append(table.frame[table.id_column].iloc[held.positions].reset_index(drop=True))
    labels = pd.Series(held.response.classes).take(held.event.astype(np.intp)).reset_index(drop=True)
    columns += [labels.rename(held.response.column), pd.Series(held.sign * study.scores, name=held.score_name)]
    if held.counts is not None:
        columns.append(pd.Series(held.counts, name="count"))
    if threshold is not None:
        columns.append(pd.Series(study.scores >= threshold, name="flag"))
    return pd.concat(columns, axis=1)


def threshold_table(study: Study, threshold: float | None) -> pd.DataFrame:
    """Exact figures at the control's stops and at `threshold`, in the units of the score."""
    point = study.curve.at(np.union1d(study.curve.stops(), [] if threshold is None else [threshold]))
    table = {"threshold": study.held.sign * point.threshold} | {name: getattr(point, name) for name in _MEASURES}
    table["precision_low"], table["precision_high"] = point.precision_interval()
    table["recall_low"], table["recall_high"] = point.recall_interval()
    return pd.DataFrame(table)
