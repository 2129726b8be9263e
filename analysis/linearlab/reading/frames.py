"""DataFrames from elsewhere -> the few dtypes that the rest of the package handles."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from linearlab.reading.header import distinct_names
from linearlab.reading.preparation import Kind

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def standard_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Standard labels and standard dtypes. Columns that are fine are not copied."""
    frame = standard_labels(frame)
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.to_numpy(), strict=True):
        if not _is_standard(dtype):
            frame[name] = standard_column(frame[name])
    return frame


def standard_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """Distinct text names, and rows counted from 0."""
    written = frame.columns.tolist()
    names = distinct_names(["_".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in written])
    frame = frame.reset_index(drop=True)
    if names != written:
        frame.columns = names
    return frame


def _is_standard(dtype: object) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.isnative and dtype.kind in "bMfiu" and dtype not in (np.float16, np.longdouble, np.uint64)
    return isinstance(dtype, pd.CategoricalDtype) or str(dtype) == "str"


def standard_column(column: pd.Series) -> pd.Series:
    if _is_standard(column.dtype):
        return column
    content = types.infer_dtype(column)
    if content in ("integer", "decimal") and column.count():
        ends = column.dropna().max(), column.dropna().min()
        largest = max(abs(int(end)) for end in ends) if all(end == end // 1 for end in ends) else 0
        if column.dtype.kind in "iu" and largest < 2**63 and not column.hasnans:
            return column.astype("int64")
        if largest > 2**53:  # Floats would merge long IDs, so they are kept as text, as in a file.
            content = "identifier"
    if content in _NUMBERS:
        # Arrow's memory cannot be edited later, so it is safe to share.
        return pd.Series(column.to_numpy(float, na_value=np.nan), copy=not isinstance(column.dtype, pd.ArrowDtype))
    if content in ("datetime64", "datetime", "date"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if content in ("timedelta64", "timedelta"):
        return pd.to_timedelta(column).dt.total_seconds()
    if content == "boolean" and not column.hasnans:
        return column.astype(bool)
    if content == "string":
        return column.astype("str")
    return column.astype(object).map(str, na_action="ignore").astype("str")


def text_cells(column: pd.Series) -> pa.ChunkedArray:
    """A column as a file would hold it."""
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.type is bytes:
        column = column.astype(object).map(bytes.hex, na_action="ignore")
    if types.is_float_dtype(column):
        column = column.astype("str").str.removesuffix(".0")
    texts = pa.array(column.astype("str"))
    return (texts if isinstance(texts, pa.ChunkedArray) else pa.chunked_array([texts])).cast(pa.string())


def kind_of(column: pd.Series) -> Kind:
    letter = column.dtype.kind
    return "number" if letter in "fiu" else "date" if letter == "M" else "label"


def whole_if_possible(column: pd.Series) -> pd.Series:
    """12.0 and 12 give the same table."""
    if column.dtype != float:
        return column
    is_whole = all(((part == part.round()) & (abs(part) < 2**53)).all() for part in (column.values[:50], column.values))
    return column.astype("int64") if is_whole else column
