"""Runs a function over many items in other processes, within limits of time and memory."""

import pickle
import pkgutil
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, overload

from collector.model.errors import LineageError
from collector.model.problems import Problem
from collector.workers.pool import Limits, Pool

if TYPE_CHECKING:
    from collector.settings.schema import Parsing

__all__ = ["Imported", "Limits", "Workers"]

Item = TypeVar("Item")
Result = TypeVar("Result")
_Run: TypeAlias = Callable[[Callable[[Any], object], Sequence[object]], list[bytes]]

# Smaller batches would start processes that take longer to start than the work does.
_MIN_BATCH = 8
_MAX_BATCH = 128
_BATCHES_A_WORKER = 2
_NICENESS_IN_A_SYNC = 6


class Imported:
    """Stands for the function "module:name", so that only the workers import its module."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, item: object) -> Any:
        return pkgutil.resolve_name(self._name)(item)

    def __reduce__(self) -> tuple[object, ...]:
        return pkgutil.resolve_name, (self._name,)


class Workers:
    """Use it in a `with` block, from any thread."""

    def __init__(
        self,
        executor: Executor,
        run: _Run,
        count: int,
        *,
        stop: Callable[[], None],
        wait: Callable[[Future[list[bytes]]], list[bytes]] = Future.result,
    ) -> None:
        self.count = count
        self._executor, self._run, self._stop, self._wait = executor, run, stop, wait

    @classmethod
    def configured(cls, parsing: "Parsing", *, for_sync: bool = False) -> Self:
        """A sync stores in one process, which its workers must not keep from a core."""
        niceness = _NICENESS_IN_A_SYNC if for_sync else 0
        limits = Limits(parsing.timeout.total_seconds(), parsing.memory_mb, niceness)
        return (
            cls.dask(parsing.dask, limits) if parsing.dask else cls.local(parsing.workers, limits)
        )

    @classmethod
    def local(cls, count: int, limits: Limits) -> Self:
        """Up to `count` processes on this machine."""
        pool, threads = Pool(limits), ThreadPoolExecutor(count, thread_name_prefix="parsing")

        def stop() -> None:
            pool.close()
            threads.shutdown(cancel_futures=True)

        return cls(threads, pool.run, count, stop=stop)

    @classmethod
    def dask(cls, address: str, limits: Limits) -> Self:
        """The workers of a Dask scheduler, each of which has this package installed."""
        from collector.workers.cluster import Cluster

        cluster = Cluster(address, limits)
        return cls(
            cluster.executor, cluster.run, cluster.threads, stop=cluster.close, wait=cluster.wait
        )

    @overload
    def map(
        self, fn: Callable[[Item], Generator[None, None, Result]], items: Iterable[Item]
    ) -> Iterator[Result | Problem]: ...

    @overload
    def map(
        self, fn: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result | Problem]: ...

    def map(self, fn: Callable[[Item], object], items: Iterable[Item]) -> Iterator[object]:
        """Starts on all items now, and gives a result or a problem for each, in order.

        `fn` is importable, and may run more than once for an item. If it is a generator, what it
        returns is the result, and each `yield` lets other items catch up: one stage runs faster
        over many items in a row, as its code stays in the CPU's caches.
        """
        waiting = list(items)
        even = -(-len(waiting) // (self.count * _BATCHES_A_WORKER))
        size = min(max(even, _MIN_BATCH), _MAX_BATCH)
        try:
            futures = deque(
                self._executor.submit(self._run, fn, waiting[start : start + size])
                for start in range(0, len(waiting), size)
            )
        except RuntimeError:
            raise LineageError("the parsing workers were stopped") from None
        return self._results(futures)

    def _results(self, futures: deque[Future[list[bytes]]]) -> Iterator[Any]:
        try:
            while futures:
                yield from map(pickle.loads, self._wait(futures.popleft()))
        except CancelledError:
            raise LineageError("the parsing workers were stopped") from None
        finally:
            for future in futures:
                future.cancel()

    def close(self) -> None:
        self._stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
