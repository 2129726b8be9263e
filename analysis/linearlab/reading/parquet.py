"""Parquet -> DataFrames. Its columns are typed already."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from linearlab.findings import InputError
from linearlab.reading.frames import standard_frame
from linearlab.reading.header import NO_ROWS
from linearlab.reading.limits import check_bytes, check_shape
from linearlab.reading.source import DAMAGED

# The names under which pandas and Dask save an index that has none.
UNNAMED_INDEXES = ("__index_level_0__", "__null_dask_index__")


def read_parquet(stream: IO[bytes]) -> pd.DataFrame:
    with _parquet(stream) as file:
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        return frame_of(file.read())


def stream_parquet(stream: IO[bytes]) -> Iterator[pd.DataFrame]:
    """The columns keep Arrow's types, so that they can be written out as they came."""
    with _parquet(stream) as file:
        yield from (_untouched(batch, _unless_text) for batch in file.iter_batches())


@contextmanager
def _parquet(stream: IO[bytes]) -> Iterator[pq.ParquetFile]:
    try:
        file = pq.ParquetFile(stream, pre_buffer=False)
        if not file.metadata.num_rows:
            raise InputError(NO_ROWS)
        yield file
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(DAMAGED) from None


def _untouched(cells: pa.Table | pa.RecordBatch, dtype: Callable[[pa.DataType], pd.ArrowDtype | None]) -> pd.DataFrame:
    # Without pandas' metadata a saved index stays a column, so a named one is not lost.
    frame = cells.replace_schema_metadata().to_pandas(split_blocks=True, types_mapper=dtype)
    return frame.drop(columns=list(UNNAMED_INDEXES), errors="ignore")


def _unless_text(kind: pa.DataType) -> pd.ArrowDtype | None:
    is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_dictionary(kind)
    return None if is_text else pd.ArrowDtype(kind)


def _if_exact(kind: pa.DataType) -> pd.ArrowDtype | None:
    """By default, whole numbers with gaps would pass through floats."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_decimal(kind) else None


def frame_of(cells: pa.Table) -> pd.DataFrame:
    frame = standard_frame(_untouched(cells, _if_exact))
    widest = {"f": "float64", "i": "int64", "u": "int64"}  # As in any other file.
    return frame.astype({name: widest[dtype.kind] for name, dtype in frame.dtypes.items() if dtype.kind in widest})
