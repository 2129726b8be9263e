"""A logistic fit to synthetic Parquet files that are larger than the workers' memory, beside dask-glm and a plain read.

Run it with `python benchmarks/cluster.py`. The default of 50 million rows writes 12 GB to a temporary folder.
Each contender has a fresh cluster of two workers capped at 2 GB each. A pass is the bytes that the workers read, over
the size of the files, so it is counted alike for all. It needs Linux.
"""

import argparse
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq
from distributed import Client

import linearlab as ll
from linearlab.distributed.clusters import local_cluster

COLUMNS = [f"x{i}" for i in range(30)]
FILE_ROWS = 250_000
WORKER_BYTES = 2 * 10**9


def write_file(folder: Path, rows: int, start: int) -> None:
    """Correlated predictors on different scales, and events in about 3 rows in 100."""
    rng, size = np.random.default_rng(start), min(FILE_ROWS, rows - start)
    x = rng.normal(size=(len(COLUMNS), size)) + 0.5 * rng.normal(size=size)
    log_odds = np.linspace(-0.3, 0.35, len(COLUMNS)) @ x - 4
    frame = pd.DataFrame({name: x[i] * 10.0 ** (i % 3) + i for i, name in enumerate(COLUMNS)})
    frame["fraud"] = (rng.logistic(size=size) < log_odds).astype("int8")
    frame.to_parquet(folder / f"part-{start // FILE_ROWS:05}.parquet", index=False, use_dictionary=["fraud"])


def linear_lab(folder: Path, client: Client) -> np.ndarray:
    """Includes the standard errors, the fit statistics and the held-out threshold curve."""
    return ll.fit(folder, "fraud ~ .", model="logistic").coefficients["estimate"].to_numpy()


def dask_glm(solver: str, folder: Path, client: Client) -> np.ndarray:
    """Estimates only, with no penalty."""
    from dask_glm import algorithms

    # The lengths come from the files' footers, which spares dask-glm a pass.
    lengths = [pq.read_metadata(path).num_rows for path in sorted(folder.iterdir())]
    frame = dd.read_parquet(folder, split_row_groups=False).assign(one=1.0)[["one", *COLUMNS, "fraud"]]
    both = frame.map_partitions(lambda part: part.astype(float)).to_dask_array(lengths=lengths)
    return np.asarray(da.compute(getattr(algorithms, solver)(both[:, :-1], both[:, -1]))[0])


def plain_read(folder: Path, client: Client) -> None:
    client.gather(client.map(lambda path: pq.read_table(path, use_threads=False).num_rows, sorted(folder.iterdir())))


def usage() -> np.ndarray:
    """The bytes that this process has read, and its processor time."""
    return np.array([psutil.Process().io_counters().read_chars, time.process_time()])


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure(contender: Callable, modules: list[str], folder: Path) -> tuple[dict[str, float], np.ndarray | None]:
    def load() -> None:
        for module in modules:
            __import__(module)

    with local_cluster(n_workers=2, memory_limit=WORKER_BYTES) as cluster, Client(cluster) as client:
        load()
        client.run(load)
        before, start = client.run(usage), time.perf_counter()
        estimates = contender(folder, client)
        seconds, after = time.perf_counter() - start, client.run(usage)
        # A worker that ran out of memory and was replaced takes its counts with it.
        read, busy = sum(after[worker] - before.get(worker, np.nan) for worker in after)
        figures = {
            "seconds": seconds,
            "worker CPU seconds": busy,
            "passes": read / sum(path.stat().st_size for path in folder.iterdir()),
            "worker peak, MB": max(client.run(peak_bytes).values()) / 1e6,
            "client peak, MB": peak_bytes() / 1e6,
        }
    return figures, estimates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--solvers", nargs="*", default=["newton", "lbfgs"], help="those of dask-glm to run")
    arguments = parser.parse_args()
    size = arguments.rows * len(COLUMNS) * 8
    if shutil.disk_usage(tempfile.gettempdir()).free < 1.2 * size:
        sys.exit(f"The files need {size / 1e9:.1f} GB. Set TMPDIR to a disk with more room, or give fewer --rows.")

    contenders = {
        "One plain read": (plain_read, []),  # First, so that no fit pays for filling the disk's cache.
        "Linear Lab": (linear_lab, ["linearlab.distributed.fitting", "statsmodels.genmod.families"]),
    }
    for solver in arguments.solvers if find_spec("dask_glm") else []:
        contenders[f"dask-glm, {solver}"] = partial(dask_glm, solver), ["dask_glm.algorithms"]
    spawn, table = get_context("spawn"), {}
    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(2, spawn) as pool:
            list(pool.map(partial(write_file, Path(name), arguments.rows), range(0, arguments.rows, FILE_ROWS)))
        for title, (contender, modules) in contenders.items():
            with ProcessPoolExecutor(1, spawn) as pool:
                table[title] = pool.submit(measure, contender, modules, Path(name)).result()

    ours, our_estimates = table["Linear Lab"]
    print(f"{arguments.rows:,} rows x {len(COLUMNS)} columns, {size / 1e9:.1f} GB")
    for figures, estimates in table.values():
        figures["time, times ours"] = figures["seconds"] / ours["seconds"]
        figures["estimates differ by"] = np.nan if estimates is None else np.abs(estimates - our_estimates).max()
    report = pd.DataFrame({title: figures for title, (figures, _) in table.items()}).T
    print(report.to_string(float_format=lambda value: f"{value:.4g}", na_rep=""))


if __name__ == "__main__":
    main()
