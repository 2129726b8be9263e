"""What a column is good for in a model, judged quickly."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api import types

Role = Literal["number", "label", "date", "identifier", "text", "constant"]

_SAMPLE_ROWS = 5_000
_MOST_LABELS = 500
_NAMED_AS_ID = re.compile(
    r"(?i:(^|[\W_])(id|uuid)[\W_]*$"
    r"|^(id[\W_].*|no\.?|nr\.?|#|index|unnamed: 0|row([\W_]?(name|number))?|编号|序号)$)"
    r"|[a-z](ID|Id)$"
)


def column_role(column: pd.Series) -> Role:
    """Large columns are judged by a sample, and scanned only when the sample is constant."""
    present = _sample(column).dropna()
    if present.nunique() < 2:
        present = _sample(column.dropna())
        if present.empty or (column.dropna() == present.iloc[0]).all():
            return "constant"
    if types.is_datetime64_any_dtype(column):
        return "date"
    distinct = present.nunique()
    named_as_id = bool(_NAMED_AS_ID.search(str(column.name)))
    if types.is_numeric_dtype(column) and not types.is_bool_dtype(column):
        whole = bool((present % 1 == 0).all())
        is_id = whole and ((named_as_id and distinct > 2) or _counts_rows(column))
        return "identifier" if is_id else "number"
    if distinct <= min(_MOST_LABELS, max(len(present) / 2, 8)) and (distinct < len(present) or distinct <= 2):
        return "label"
    has_spaces = present.astype(str).str.contains(" ", regex=False).mean() > 0.1
    return "identifier" if named_as_id or (distinct > 0.9 * len(present) and not has_spaces) else "text"


def _sample(column: pd.Series) -> pd.Series:
    if len(column) <= _SAMPLE_ROWS:
        return column
    return column.iloc[np.sort(np.random.default_rng(0).choice(len(column), _SAMPLE_ROWS, replace=False))]


def _counts_rows(column: pd.Series) -> bool:
    """0 or 1, then up by one a row. In a short table that is as likely to be a dose or a day."""
    first = column.iloc[:_SAMPLE_ROWS].to_numpy(dtype=float, na_value=np.nan)
    return len(first) >= 30 and first[0] in (0, 1) and bool((np.diff(first) == 1).all())
