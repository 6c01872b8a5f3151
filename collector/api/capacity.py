"""How much work the server takes on at once, so that it stays within `server.memory_mb`.

A request waits for its turn in one of three queues, so that large answers hold up neither
ordinary questions nor changes. One that has waited too long is answered 503.
"""

import asyncio
import ctypes
import gc
import platform
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress

import psutil
from starlette.exceptions import HTTPException

MB = 1 << 20
PATIENCE_SECONDS = 20
_RETRY_AFTER = {"Retry-After": "3"}
_MOST_WAITING = 500
# The idle server, with one ordinary question and the changes that may run at once.
_ORDINARY_BYTES = 256 * MB
# For each further one. A root cause among 10,000 tables takes this much.
_QUESTION_BYTES = 80 * MB
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


class Queue:
    """First come, first served, while there is room. What exceeds all the room runs alone."""

    def __init__(self, at_once: int, room: Callable[[], int], is_full: Callable[[], bool]) -> None:
        self._at_once, self._room, self._is_full = at_once, room, is_full
        self._running: list[int] = []
        self._waiting: deque[tuple[int, Future[None]]] = deque()
        self._lock = threading.Lock()

    @property
    def taken(self) -> int:
        return sum(self._running)

    async def enter(self, turn: ExitStack, size: int = 0) -> None:
        """The place is held until `turn` is closed."""
        admitted: Future[None] = Future()
        with self._lock:
            if len(self._waiting) >= _MOST_WAITING:
                raise _busy()
            self._waiting.append((size, admitted))
            self._admit()
        turn.callback(self._leave, size, admitted)
        if not admitted.done():
            try:
                await asyncio.wait_for(asyncio.wrap_future(admitted), PATIENCE_SECONDS)
            except TimeoutError:
                raise _busy() from None

    def _leave(self, size: int, admitted: Future[None]) -> None:
        with self._lock:
            if admitted.cancel():
                with suppress(ValueError):
                    self._waiting.remove((size, admitted))
            else:
                self._running.remove(size)
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._fits(self._waiting[0][0]):
            size, admitted = self._waiting.popleft()
            if admitted.set_running_or_notify_cancel():
                self._running.append(size)
                admitted.set_result(None)

    def _fits(self, size: int) -> bool:
        if not self._running:
            return True
        has_room = len(self._running) < self._at_once and self.taken + size <= self._room()
        return has_room and not self._is_full()


class Capacity:
    def __init__(self, memory_mb: int) -> None:
        self._memory_mb = memory_mb
        self._room = memory_mb * MB - _ORDINARY_BYTES
        # Together fewer than the 40 threads that serve requests, which leaves some for probes.
        self._questions = Queue(6, self._room_for_questions, self._is_nearly_full)
        self.changes = Queue(16, lambda: 0, self._is_nearly_full)
        self._large = Queue(8, lambda: self._room, self._is_nearly_full)

    async def ask(self, turn: ExitStack) -> None:
        """Waits for a turn among the ordinary questions."""
        await self._questions.enter(turn, _QUESTION_BYTES)

    async def reserve(self, turn: ExitStack, size: int) -> None:
        """Waits for a turn among the large requests. `size` is the most that it should take."""
        await self._large.enter(turn, size)
        turn.callback(_give_back_memory)

    def refuse_over(self, size: int) -> None:
        """For a body that would not fit even alone, so that sending it again is no use."""
        if size > self._room:
            raise HTTPException(
                413,
                f"the body holds too much for a server of {self._memory_mb} MB; split it, or "
                f"raise server.memory_mb to {(size + _ORDINARY_BYTES) // MB + 1}",
            )

    def _room_for_questions(self) -> int:
        return _QUESTION_BYTES + self._room - self._large.taken

    def _is_nearly_full(self) -> bool:
        """Sizes are estimates, so the process's real size has the last word."""
        return psutil.Process().memory_info().rss > 0.8 * self._memory_mb * MB


def _busy() -> HTTPException:
    detail = "the server is busy, and did not start on this request; try again"
    return HTTPException(503, detail, _RETRY_AFTER)


def share_memory_between_threads() -> None:
    """Otherwise glibc gives each thread a heap of its own, and each keeps its largest size."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def _give_back_memory() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
