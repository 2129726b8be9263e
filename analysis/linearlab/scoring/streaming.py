"""Runs through a file a stretch at a time, so that memory does not grow with its size."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from linearlab.files import replacing
from linearlab.findings import InputError
from linearlab.kernel.threads import one_blas_thread
from linearlab.model.new_data import in_style_of, layout_options
from linearlab.preparation import Preparation, stream_cells
from linearlab.preparation.conforming import lasting_attrs
from linearlab.reading.limits import THREADS
from linearlab.reading.source import File, source_of
from linearlab.reading.writing import csv_header, csv_rows
from linearlab.saved import Model
from linearlab.scoring.batch import Batch, FolderKeys, score_batch
from linearlab.scoring.summary import Summary

# Each holds a stretch of rows, and more than this would only wait for the writer.
_SCORERS = min(THREADS, 3)
_MOST_ROWS = 50_000

Progress = Callable[[float], object]


def score_file(
    model: Model, file: File, output: str | PathLike[str], progress: Progress | None = None, **options: Any
) -> Summary:
    """Write every row of `file` with its prediction to `output`, a CSV or .parquet file, whole or not at all.

    The options are those of `read_table` that say how this file is laid out. `progress` is told the share done.
    """
    suffix = Path(output).suffix.lower()
    if suffix in (".xlsx", ".xls", ".gz", ".zip", ".json", ".tsv"):
        raise InputError(f"Scored rows are written as CSV or Parquet, not {suffix}. End the name in .csv or .parquet.")
    if isinstance(file, str | PathLike) and Path(file).expanduser().resolve() == Path(output).resolve():
        raise InputError(f"'{output}' is the file to score, and would be overwritten. Choose another output.")
    with (
        replacing(output) as draft,
        draft.open("wb") as sink,
        closing(batches(model, file, progress, **options)) as scored,
    ):
        return write_parquet(scored, sink) if suffix == ".parquet" else write_csv(scored, sink)


def batches(
    model: Model, file: File, progress: Progress | None = None, *, keys: FolderKeys | None = None, **options: Any
) -> Generator[Batch, None, None]:
    """The file's rows, scored, in order. Threads work a few stretches ahead."""
    source = source_of(file)
    options = layout_options(source, model.preparation, options)
    model = in_style_of(model, stream_cells(source, **options), Preparation.of(**options))
    waiting: deque[tuple[Future[Batch], dict]] = deque()

    def oldest() -> Batch:
        future, state = waiting.popleft()
        batch = future.result()
        if progress:
            progress(state.get("progress", 0.0))
        findings = (*state.get("findings", ()), *batch.summary.findings)
        return replace(batch, summary=replace(batch.summary, findings=findings))

    with ThreadPoolExecutor(_SCORERS) as pool:
        for cells in stream_cells(source, **options):
            # pandas would copy the attributes at every step.
            state, cells.attrs = cells.attrs, lasting_attrs(cells)
            for start in range(0, len(cells), _MOST_ROWS):
                part = cells.iloc[start : start + _MOST_ROWS].reset_index(drop=True)
                waiting.append((pool.submit(score_batch, model, part, keys), state))
                if len(waiting) > _SCORERS:
                    yield oldest()
        while waiting:
            yield oldest()


def write_csv(scored: Iterable[Batch], sink: IO[bytes]) -> Summary:
    written = count()

    def write(batch: Batch) -> None:
        rows = batch.rows
        if not next(written):
            sink.write(csv_header(rows.columns))
        sink.write(csv_rows(rows))

    return summarised(scored, write)


def write_parquet(scored: Iterable[Batch], sink: IO[bytes]) -> Summary:
    writers: list[pq.ParquetWriter] = []

    def write(batch: Batch) -> None:
        table = pa.Table.from_pandas(batch.rows, preserve_index=False).replace_schema_metadata()
        if not writers:
            writers.append(stack.enter_context(pq.ParquetWriter(sink, pa.schema(map(_for_any_rows, table.schema)))))
        writers[0].write_table(table.cast(writers[0].schema))

    with ExitStack() as stack:
        return summarised(scored, write)


def _for_any_rows(field: pa.Field) -> pa.Field:
    """pandas sizes the codes of labels by those that one stretch has."""
    if pa.types.is_dictionary(kind := field.type):
        return field.with_type(
            pa.dictionary(
                pa.int32(), pa.string() if pa.types.is_null(kind.value_type) else kind.value_type, kind.ordered
            )
        )
    return field


@one_blas_thread()
def summarised(scored: Iterable[Batch], use: Callable[[Batch], object]) -> Summary:
    """The summary of all the batches, each of which is handed to `use` on the way."""
    total = None
    for batch in scored:
        use(batch)
        total = batch.summary if total is None else total + batch.summary
    assert total is not None, "a file with no rows is refused by the reader"
    return total
