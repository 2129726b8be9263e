"""Time and peak memory of `read_table` beside `pandas.read_csv`, on synthetic files of about 100 MB.

Run it with `python benchmarks/reading.py`. Each reading has a fresh process, and the best time of several counts.
"""

import argparse
import io
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from linearlab.preparation import read_table

BYTES_A_ROW = 150
MOST_MEMORY = 4


@dataclass(frozen=True)
class Case:
    title: str
    separator: str
    decimal: str
    most_time: float


CASES = [Case("Clean CSV", ",", ".", 1.5), Case("Semicolons, decimal commas", ";", ",", 3)]


def synthetic_table(rows: int) -> pd.DataFrame:
    """Measurements, one of them with gaps, then counts and labels."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"x{i}": (rng.normal(size=rows) * 10 ** (i % 4)).round(5) for i in range(13)})
    frame["x0"] = frame["x0"].mask(rng.random(rows) < 0.02)
    for i in range(4):
        frame[f"count{i}"] = rng.poisson(10**i, rows)
    frame["region"] = rng.choice(["north", "south", "east", "west"], rows)
    frame["product"] = rng.choice([f"item {i}" for i in range(200)], rows)
    frame["paid"] = rng.choice(["yes", "no"], rows)
    return frame


def resident_bytes(field: str) -> float:
    """From Linux's account of this process; NaN elsewhere."""
    status = Path("/proc/self/status")
    return int(status.read_text().split(f"{field}:")[1].split()[0]) * 1024 if status.exists() else np.nan


def measure(path: Path, case: Case, from_bytes: bool, ours: bool) -> tuple[float, float, pd.Series]:
    """Seconds, extra bytes at the peak, and the column sums. pandas is told the separator and the decimal mark."""
    file = io.BytesIO(path.read_bytes()) if from_bytes else path
    # A first small read does the lazy imports.
    (read_table if ours else pd.read_csv)(io.BytesIO(b"x,g\n1.5,a\n2.5,b\n"))
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    frame = read_table(file).frame if ours else pd.read_csv(file, sep=case.separator, decimal=case.decimal)
    seconds = time.perf_counter() - start
    return seconds, resident_bytes("VmHWM") - before, frame.sum(numeric_only=True)


def compare(path: Path, case: Case, from_bytes: bool, repeats: int) -> dict[str, object]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        runs = [fresh.submit(measure, path, case, from_bytes, ours).result() for ours in (True, False) * repeats]
    seconds, memory, sums = min(runs[::2], key=itemgetter(0))
    peer_seconds, peer_memory, peer_sums = min(runs[1::2], key=itemgetter(0))
    pd.testing.assert_series_equal(sums, peer_sums, rtol=1e-9)
    size = path.stat().st_size
    return {
        "file": case.title,
        "from": "bytes" if from_bytes else "path",
        "MB": size / 1e6,
        "read_table s": seconds,
        "pandas s": peer_seconds,
        "time ratio": seconds / peer_seconds,
        "time bar": case.most_time,
        "peak / file": memory / size,
        "pandas peak / file": peer_memory / size,
        "peak bar": MOST_MEMORY,
    }


def run(megabytes: int = 100, repeats: int = 3) -> pd.DataFrame:
    """Bytes are what an upload gives. From a path, pandas reads on several threads, so that is timed too."""
    frame, results = synthetic_table(megabytes * 10**6 // BYTES_A_ROW), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for case in CASES:
            frame.to_csv(path, sep=case.separator, decimal=case.decimal, index=False)
            results += [compare(path, case, from_bytes, repeats) for from_bytes in (True, False)]
    return pd.DataFrame(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    print(run(**vars(parser.parse_args())).round(2).to_string(index=False))
