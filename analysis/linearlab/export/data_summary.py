"""A paper's first table: the response and each predictor, over the rows that were fitted."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from linearlab.design.encoding import quantiles
from linearlab.fitting import Fit
from linearlab.kernel.rows import Rows
from linearlab.scoring.drift import date_text, short_number

_MOST_LEVELS = 12
_COLUMNS = ["Rows", "Share", "Mean", "SD", "Median", "Lowest", "Highest"]


def data_summary(fit: Fit) -> pd.DataFrame:
    labels, records = zip(*_described(fit, fit.problem.rows), strict=True)
    return pd.DataFrame(records, pd.Index(labels, name="Variable"), _COLUMNS).dropna(axis=1, how="all")


def rounded_summary(summary: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: [_text(name, value) for value in summary[name]] for name in summary}, summary.index)


def _text(heading: str, value: float | str) -> str:
    if isinstance(value, str):
        return value
    if heading == "Share" and not np.isnan(value):
        return f"{value:.1%}"
    return short_number(value)


def _described(fit: Fit, rows: Rows) -> Iterator[tuple[str, dict[str, object]]]:
    response, encoding = fit.problem.response, fit.problem.encoding
    if response.classes:
        yield from _label_rows(response.column, response.classes, rows.y, rows.counts)
    else:
        name = f"{response.column} / {fit.spec.trials}" if fit.spec.trials else response.column
        yield name, _number_row(np.exp(rows.y) if response.log else rows.y, rows.counts)
    for name in encoding.predictors:
        if name in encoding.factors:
            yield from _label_rows(name, encoding.factors[name].levels, rows.codes[name], rows.counts)
        else:
            yield name, _number_row(rows.numbers[name], rows.counts, name in encoding.dates)


def _label_rows(name: str, levels: tuple, codes: np.ndarray, counts: np.ndarray) -> Iterator[tuple[str, dict]]:
    totals = pd.Series(np.bincount(codes, counts, len(levels)), [f"{name} = {level}" for level in levels])
    if len(totals) > _MOST_LEVELS:
        commonest = totals.nlargest(_MOST_LEVELS - 1)
        commonest[f"{name}: {len(totals) - len(commonest):,} other levels"] = totals.sum() - commonest.sum()
        totals = commonest
    for label, total in totals.items():
        yield label, {"Rows": total, "Share": total / totals.sum()}


def _number_row(values: np.ndarray, counts: np.ndarray, is_date: bool = False) -> dict[str, object]:
    known = ~np.isnan(values) & (counts > 0)
    values, counts = values[known], counts[known]
    if not (size := counts.sum()):
        return {"Rows": 0}
    mean = values @ counts / size
    places = {
        "Mean": mean,
        "Median": quantiles(values, counts, [0.5])[0],
        "Lowest": values.min(),
        "Highest": values.max(),
    }
    if is_date:
        return {"Rows": size} | {name: date_text(days) for name, days in places.items()}
    return {"Rows": size, "SD": np.sqrt(np.square(values - mean) @ counts / max(size - 1, 1))} | places
