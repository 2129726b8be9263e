"""Connects to a Dask cluster, or starts one on this machine."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security
from distributed.comm import connect
from distributed.system import MEMORY_LIMIT

from linearlab.findings import InputError

_SECONDS_TO_CONNECT = 10
_WORKER_BYTES = 2 * 10**9
# By Dask's default the allocator hands every block's arrays back to the system, and asking again doubles a pass's time.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_MMAP_THRESHOLD_": 2**25}
_WORKER_ENVIRONMENT = "distributed.nanny.pre-spawn-environ"


@contextmanager
def connected(address: str | None) -> Iterator[Client]:
    with ExitStack() as stack:
        if address is None:
            yield stack.enter_context(Client(stack.enter_context(local_cluster())))
        else:
            with ThreadPoolExecutor(1) as pool:  # A notebook's own thread has an event loop already.
                pool.submit(asyncio.run, _check_scheduler(address)).result()
            client = stack.enter_context(Client(address))
            _check_workers(client)
            yield client


def local_cluster(**options: Any) -> LocalCluster:
    """A process for each core, as memory allows. Dask runs whatever it is sent, so it listens on loopback only."""
    defaults = {"n_workers": max(min(CPU_COUNT, MEMORY_LIMIT // _WORKER_BYTES), 1), "threads_per_worker": 1}
    with dask.config.set({_WORKER_ENVIRONMENT: dask.config.get(_WORKER_ENVIRONMENT) | _ALLOCATOR}):
        return LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            # Even with no dashboard, the scheduler serves health checks over HTTP.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            **defaults | options,
        )


async def _check_scheduler(address: str) -> None:
    """Before a Client is made: one that fails to connect stays the default, and later fits wait for it for ever."""
    try:
        channel = await connect(address, _SECONDS_TO_CONNECT, **Security().get_connection_args("client"))
        await channel.close()
    except (OSError, ValueError, TypeError):
        raise InputError(
            f"No Dask scheduler answers at '{address}'. Give the address that `dask scheduler` printed, such as "
            "tcp://HOST:8786, or leave it out to use this machine."
        ) from None


def _check_workers(client: Client) -> None:
    def installed() -> str | None:  # Defined in here so that it travels whole, to workers that cannot import it.
        try:
            return version("linearlab")
        except PackageNotFoundError:
            return None

    try:
        client.wait_for_workers(1, _SECONDS_TO_CONNECT)
    except TimeoutError:
        raise InputError("The Dask scheduler has no workers. Start some with `dask worker ADDRESS`.") from None
    for worker, found in client.run(installed).items():
        if found != installed():
            raise InputError(
                f"The worker at {worker} has {f'Linear Lab {found}' if found else 'no Linear Lab'}. "
                f"Install version {installed()}, with the extra linearlab[dask], on every machine."
            )
