"""Runs tasks on whichever Dask scheduler is in use, with a progress bar on standard error."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from typing import Any

import dask
from dask.callbacks import Callback
from dask.delayed import Delayed
from dask.sizeof import sizeof
from distributed import Client, KilledWorker, as_completed, futures_of
from tqdm import tqdm

from linearlab.findings import InputError
from linearlab.kernel.rows import Rows
from linearlab.kernel.threads import add
from linearlab.preparation import Table

_FAN_IN = 8
_MOST_GATHERED = 64
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


@dataclass(frozen=True)
class _Sealed:
    """Keeps Dask from taking a result's tuples and lists for tasks."""

    value: Any


def has_cluster() -> bool:
    try:
        return Client.current() is not None
    except ValueError:
        return False


def task(function: Callable[..., Any], *inputs: Delayed) -> Delayed:
    """`function` of other tasks' results. Bind plain arguments with `partial`, where Dask does not search them."""
    return dask.delayed(function)(*inputs)


def kept(tasks: Sequence[Delayed], doing: str | None) -> list[Delayed]:
    """Run tasks and leave their results with the workers, which make them again if they are lost.

    `doing` names the progress bar; None shows none.
    """
    keys = {each.key for each in tasks}
    with tqdm(desc=doing, total=len(keys), leave=False, bar_format=_BAR, **{} if doing else {"disable": True}) as bar:
        with Callback(posttask=lambda key, *_: bar.update(key in keys)):
            done = dask.persist(*tasks)
        if futures := futures_of(done):
            for future in as_completed(futures):
                if future.status != "finished":
                    with _deaths_explained():
                        future.result()
                bar.update()
    return list(done)


def results(tasks: Sequence[Delayed], doing: str | None) -> list[Any]:
    return [sealed.value for sealed in dask.compute(*kept([task(_Sealed, each) for each in tasks], doing))]


def total(tasks: Sequence[Delayed], doing: str | None) -> Any:
    """The sum of the results. It is added in a fixed order, so it does not depend on which worker did what."""
    while len(tasks) > _MOST_GATHERED:
        tasks = [task(_sum, *tasks[start : start + _FAN_IN]) for start in range(0, len(tasks), _FAN_IN)]
    return _sum(*results(tasks, doing))


def _sum(*parts: Any) -> Any:
    return reduce(add, parts)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Says in which file or partition an InputError arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {place}: {error}") from None


@contextmanager
def _deaths_explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise InputError(
            "Workers died again and again on the same partition, most likely for lack of memory. "
            "Use smaller files, row groups or partitions, or give each worker more memory."
        ) from None
    except CancelledError:
        raise InputError("The Dask cluster has gone away. Connect to a running one, and fit again.") from None


@sizeof.register((Rows, Table))
def _size_of_rows(rows: Rows | Table) -> int:
    """Tells a worker when to move rows to disk."""
    return sum(map(sizeof, vars(rows).values()))
