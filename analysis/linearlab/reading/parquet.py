"""Parquet -> DataFrames. Its columns are typed already."""

from collections.abc import Iterator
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


def read_parquet(stream: IO[bytes]) -> pd.DataFrame:
    with _parquet(stream) as file:
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        return frame_of(file.read())


def stream_parquet(stream: IO[bytes]) -> Iterator[pd.DataFrame]:
    with _parquet(stream) as file:
        yield from map(frame_of, file.iter_batches())


@contextmanager
def _parquet(stream: IO[bytes]) -> Iterator[pq.ParquetFile]:
    try:
        file = pq.ParquetFile(stream, pre_buffer=False)
        if not file.metadata.num_rows:
            raise InputError(NO_ROWS)
        yield file
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(DAMAGED) from None


def frame_of(cells: pa.Table | pa.RecordBatch) -> pd.DataFrame:
    # Without pandas' metadata a saved index stays a column, so a named one is not lost.
    frame = cells.replace_schema_metadata().to_pandas(split_blocks=True)
    frame = standard_frame(frame.drop(columns="__index_level_0__", errors="ignore"))
    widest = {"f": "float64", "i": "int64", "u": "int64"}  # As in any other file.
    return frame.astype({name: widest[dtype.kind] for name, dtype in frame.dtypes.items() if dtype.kind in widest})
