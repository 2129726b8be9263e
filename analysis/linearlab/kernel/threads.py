"""The map and the sum behind every pass over the data."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, reduce
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401  (loaded now, so that the controller finds SciPy's BLAS as well as NumPy's)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Total = TypeVar("Total")

_THREAD_NAME = "linearlab-block"
_lock = threading.Lock()
_holders = 0
_limit: Any = None


def add(left: Any, right: Any) -> Any:
    """Add two blocks' statistics: tuples field by field, lists end to end. None stays None."""
    if isinstance(left, tuple):
        return tuple.__new__(type(left), map(add, left, right))
    return None if left is None else left + right


def sum_over(statistic: Callable[[Item], Total], items: Sequence[Item]) -> Total:
    """The sum of a statistic over items, computed on threads and added in order, so that it is repeatable."""
    is_alone = len(items) == 1 or threading.current_thread().name.startswith(_THREAD_NAME)
    with one_blas_thread():
        return reduce(add, map(statistic, items) if is_alone else _pool(os.getpid()).map(statistic, items))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread; its idle threads spin, and would take the cores from ours even between passes.

    The limit is process-wide, so the last of overlapping callers lifts it.
    """
    global _holders, _limit
    with _lock:
        if not _holders:
            _limit = _controller().limit(limits=1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.restore_original_limits()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process: a forked child cannot use its parent's threads."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return ThreadPoolExecutor(min(cores, 16), _THREAD_NAME)
