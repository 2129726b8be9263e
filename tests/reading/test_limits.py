"""A file past a limit is refused before the memory is spent."""

import gzip
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# The cap is set above what the imports take, and is far below what any of these files would need.
CAPPED_READER = """
import resource, sys
from pathlib import Path
from linearlab import InputError, read_table
read_table(b"x,y\\n1,2\\n")
used = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) * 1024
resource.setrlimit(resource.RLIMIT_DATA, (used + 400_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        print(read_table(path).frame.shape)
    except InputError as error:
        print(error)
"""


def repeated(piece, times):
    """gzip members can be joined, so a huge file takes no time to make."""
    return gzip.compress(piece) * times


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap is Linux's")
def test_oversized_files_are_refused_under_a_memory_cap(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "x", 1
    book.save(tmp_path / "far cell")
    with pq.ParquetWriter(tmp_path / "parquet", pa.schema({name: pa.null() for name in "abcdefgh"})) as writer:
        writer.write_table(pa.table({name: pa.nulls(32_000_000) for name in "abcdefgh"}))
    (tmp_path / "bytes").write_bytes(repeated(bytes(10**7), 201))
    (tmp_path / "cells").write_bytes(repeated(b"0,0,0,0,0,0,0,0,0,0\n" * 500_000, 51))
    (tmp_path / "columns").write_bytes((b"1," * 20_001 + b"\n") * 3)
    (tmp_path / "line").write_bytes(repeated(b"1," * 10**6, 20))
    expected = {
        "far cell": "30,000,000 cells",
        "parquet": "250,000,000 cells",
        "bytes": "more than 2 GB unpacked",
        "cells": "250,000,000 cells",
        "columns": "20,001 columns",
        "line": "A line is over",
    }
    run = subprocess.run([sys.executable, "-c", CAPPED_READER, *expected], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    for message, line in zip(expected.values(), run.stdout.splitlines(), strict=True):
        assert message in line
