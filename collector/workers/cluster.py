"""Parsing on a Dask cluster. Each task runs its batch in a child of the Dask worker, so the
limits are the local ones, and a bad statement never takes a Dask worker down."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from typing import Any

from collector.model.errors import LineageError, UsageError
from collector.workers.pool import Limits, Pool

CONNECT_SECONDS = 10.0
NO_WORKER_SECONDS = 60.0
_POLL_SECONDS = 1.0


@cache
def _version() -> str:
    return metadata.version("lineage-collector")


@cache
def _pool(limits: Limits) -> Pool:
    """Lasts as long as the Dask worker, so that its processes stay warm between syncs."""
    return Pool(limits)


def _run(
    version: str, limits: Limits, fn: Callable[[Any], object], items: Sequence[object]
) -> list[bytes]:
    if version != _version():
        raise LineageError(f"a Dask worker has lineage-collector {_version()}; install {version}")
    return _pool(limits).run(fn, items)


class Cluster:
    def __init__(self, address: str, limits: Limits) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError(
                'parsing.dask needs the dask extra: pip install "lineage-collector[dask]"'
            ) from None
        if not address.strip():
            # Given no address, Dask would start a cluster of its own.
            raise UsageError("parsing.dask is empty: give the scheduler's address")
        # Dask's own handler would print failed tasks' arguments.
        logging.getLogger("distributed").handlers.clear()
        self._address = address
        connect: Any = distributed.Client
        try:
            self._client = connect(
                address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
            )
        except (OSError, ValueError) as error:
            raise LineageError(
                f"parsing.dask: no Dask scheduler answers at {address} ({type(error).__name__}). "
                "Start it, or remove the setting to parse on this machine."
            ) from None
        self.executor: Executor = self._client.get_executor(pure=False)
        self.run = partial(_run, _version(), limits)
        self.threads = max(self._count_threads(), 1)

    def _count_threads(self) -> int:
        if self._client.status == "running":
            with suppress(OSError):
                return sum(self._client.nthreads().values())
        return 0

    def wait(self, future: Future[list[bytes]]) -> list[bytes]:
        """The result, unless the cluster is left without workers for too long."""
        staffed = time.monotonic()
        while not wait([future], _POLL_SECONDS).done and not future.cancelled():
            if self._count_threads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > NO_WORKER_SECONDS:
                raise LineageError(f"parsing.dask: the scheduler at {self._address} has no workers")
        try:
            return future.result()
        except LineageError:
            raise
        except Exception as error:
            raise LineageError(
                f"parsing.dask: the cluster at {self._address} lost work ({type(error).__name__})"
            ) from None

    def close(self) -> None:
        self._client.close()
