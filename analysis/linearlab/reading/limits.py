"""The largest table that is read into memory. Each limit is checked before the memory is spent."""

import os

from linearlab.findings import InputError

MOST_BYTES = 2 * 10**9
MOST_CELLS = 250_000_000
MOST_COLUMNS = 20_000
MOST_LINE_CHARACTERS = 16_000_000
# A workbook is held whole, as Python objects, so it costs several times more a cell than text does.
MOST_WORKBOOK_BYTES = 10**9
MOST_WORKBOOK_CELLS = 30_000_000

THREADS = min(os.cpu_count() or 1, 8)

_SPLIT_IT = "Keep only the rows and columns that you need, or fit it in parts with Dask."


def check_bytes(unpacked: int) -> None:
    if unpacked > MOST_BYTES:
        raise InputError(f"The file holds more than {MOST_BYTES / 1e9:g} GB unpacked, which is the limit. {_SPLIT_IT}")


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The file has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Keep only the columns that you need, with one row for each observation."
        )
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"The file has about {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            f"{_SPLIT_IT}"
        )


def check_workbook(unpacked: int, cells: int) -> None:
    if unpacked > MOST_WORKBOOK_BYTES or cells > MOST_WORKBOOK_CELLS:
        raise InputError(
            f"The workbook is over the limit of {MOST_WORKBOOK_BYTES / 1e9:g} GB unpacked or "
            f"{MOST_WORKBOOK_CELLS:,} cells in a sheet's used range. Save the sheet as CSV and open that."
        )
