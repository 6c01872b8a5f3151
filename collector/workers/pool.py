"""Starts worker processes, holds them to their limits, and replaces those that fail."""

import fcntl
import os
import pickle
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import psutil

from collector.model.errors import LineageError
from collector.model.problems import Problem, ProblemCode
from collector.workers.main import LENGTH, POSITION

_TICK_SECONDS = 0.05
# Extra time for starting up, and for a suspended process, whose own alarm cannot fire.
_GRACE_SECONDS = 60.0
_STARTS = 3
_CHUNK = 1 << 20
# All that a pipe holds.
_PROGRESS_BYTES = 1 << 16
_BOOTSTRAP = (
    "import sys; sys.path[:] = sys.argv[5:]; from collector.workers.main import serve; "
    "serve(*map(int, sys.argv[1:4]), float(sys.argv[4]))"
)


@dataclass(frozen=True, slots=True)
class Limits:
    """What one item may take: wall-clock time, and its process's resident memory."""

    seconds: float = 30.0
    memory_mb: int = 1024
    # How far below its parent a process ranks when they compete for a core.
    niceness: int = 0


class _Failure(NamedTuple):
    # The item being worked on, or -1 before the first.
    position: int
    problem: Problem


class _Process:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._progress, progress = os.pipe()
        lifeline, self._lifeline = os.pipe()
        arguments = map(str, (progress, lifeline, limits.niceness, limits.seconds, *sys.path))
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOTSTRAP, *arguments],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Libraries quote SQL when they warn or crash.
                stderr=subprocess.DEVNULL,
                pass_fds=(progress, lifeline),
                # Ctrl-C is for the parent, which decides what becomes of unfinished work.
                process_group=0,
            )
        except OSError as error:
            os.close(self._progress)
            os.close(self._lifeline)
            raise LineageError(f"a parsing worker could not start: {error.strerror}") from None
        finally:
            os.close(progress)
            os.close(lifeline)
        assert self._child.stdin is not None and self._child.stdout is not None
        self._pipes = self._child.stdin, self._child.stdout
        self._requests, self._replies = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self._progress, self._requests):
            os.set_blocking(descriptor, False)
        # Each refill of a small pipe waits for the GIL, which the sync keeps busy.
        with suppress(AttributeError, OSError):
            for descriptor in (self._requests, self._replies):
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _CHUNK)
        self._position = -1
        self._checked = self._moved = 0.0
        self.is_fresh = True

    @cached_property
    def _watched(self) -> psutil.Process:
        return psutil.Process(self._child.pid)

    def run(self, fn: Callable[[Any], object], items: Sequence[object]) -> list[bytes] | _Failure:
        request = pickle.dumps((fn, items), pickle.HIGHEST_PROTOCOL)
        self._position = -1
        reply = self._exchange(LENGTH.pack(len(request)) + request)
        if isinstance(reply, Problem):
            self.kill()
            self._child.wait()
        self._follow_progress()
        if isinstance(reply, Problem):
            return _Failure(self._position, reply)
        self.is_fresh = False
        outcomes: list[bytes] = pickle.loads(reply)
        return outcomes

    def _exchange(self, request: bytes) -> memoryview | Problem:
        unsent, reply = memoryview(request), bytearray()
        self._checked = self._moved = time.monotonic()
        with selectors.PollSelector() as selector:
            selector.register(self._requests, selectors.EVENT_WRITE)
            selector.register(self._replies, selectors.EVENT_READ)
            while (
                len(reply) < LENGTH.size or len(reply) < LENGTH.size + LENGTH.unpack_from(reply)[0]
            ):
                for ready, _ in selector.select(_TICK_SECONDS):
                    if ready.fd == self._replies:
                        if not (chunk := os.read(self._replies, _CHUNK)):
                            return self._cause_of_death()
                        reply += chunk
                        continue
                    try:
                        unsent = unsent[os.write(self._requests, unsent[:_CHUNK]) :]
                    except BrokenPipeError:
                        return self._cause_of_death()
                    if not unsent:
                        selector.unregister(self._requests)
                if problem := self._overstep():
                    return problem
        return memoryview(reply)[LENGTH.size :]

    def _follow_progress(self) -> bool:
        """Whether the worker has moved on."""
        with suppress(BlockingIOError):
            if positions := os.read(self._progress, _PROGRESS_BYTES):
                [self._position] = POSITION.unpack(positions[-POSITION.size :])
                return True
        return False

    def _overstep(self) -> Problem | None:
        now = time.monotonic()
        if now - self._checked < _TICK_SECONDS:
            return None
        self._checked = now
        if self._follow_progress():
            self._moved = now
        if now - self._moved > self._limits.seconds + _GRACE_SECONDS:
            return self._timeout()
        megabytes = self._limits.memory_mb
        with suppress(psutil.Error):
            if self._watched.memory_info().rss > megabytes << 20:
                message = f"reading the statement took more than {megabytes} MB (parsing.memory_mb)"
                return Problem(ProblemCode.OUT_OF_MEMORY, message)
        return None

    def _timeout(self) -> Problem:
        message = f"reading the statement took more than {self._limits.seconds:g} s"
        return Problem(ProblemCode.TIMEOUT, f"{message} (parsing.timeout)")

    def _cause_of_death(self) -> Problem:
        status = self._child.wait()
        if status == -signal.SIGALRM:
            return self._timeout()
        cause = f"signal {-status}" if status < 0 else f"exit status {status}"
        return Problem(ProblemCode.WORKER_DIED, f"the parsing worker ended with {cause}")

    def kill(self) -> None:
        self._child.kill()

    def dispose(self) -> None:
        self.kill()
        self._child.wait()
        for pipe in self._pipes:
            pipe.close()
        os.close(self._progress)
        os.close(self._lifeline)


class Pool:
    """As many processes as there are threads in `run` at once, each started when first needed."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._closed = False

    def run(self, fn: Callable[[Any], object], items: Sequence[object]) -> list[bytes]:
        """For each item, its pickled result or `Problem`."""
        outcomes: dict[int, bytes] = {}
        # A stack of ranges of items, each with whether it needs a new process.
        spans = [(range(len(items)), False)]
        failed_starts = 0
        while spans:
            span, fresh = spans.pop()
            if not span:
                continue
            result, was_fresh = self._attempt(fn, items[span.start : span.stop], fresh=fresh)
            if not isinstance(result, _Failure):
                outcomes.update(zip(span, result, strict=True))
                continue
            self._refuse_if_closed()
            at, problem = result
            if at < 0 and was_fresh and problem.code == ProblemCode.OUT_OF_MEMORY:
                # Merely receiving the items took too much.
                at = 0
            if at < 0:
                failed_starts += 1
                if failed_starts == _STARTS:
                    raise LineageError(f"a parsing worker could not start: {problem.message}")
                spans.append((span, True))
                continue
            spans += (span[at + 1 :], False), (span[:at], False)
            if problem.code == ProblemCode.TIMEOUT or (fresh and len(span) == 1):
                outcomes[span[at]] = pickle.dumps(problem)
            else:
                # Earlier items may have leaked, or something else may have killed the process.
                spans.append((span[at : at + 1], True))
        return [outcomes[position] for position in range(len(items))]

    def _attempt(
        self, fn: Callable[[Any], object], items: Sequence[object], *, fresh: bool
    ) -> tuple[list[bytes] | _Failure, bool]:
        process = self._take(fresh=fresh)
        was_fresh, result = process.is_fresh, None
        try:
            result = process.run(fn, items)
            return result, was_fresh
        finally:
            with self._lock:
                self._busy.discard(process)
                if isinstance(result, list) and not self._closed:
                    self._idle.append(process)
                else:
                    process.dispose()

    def _take(self, *, fresh: bool) -> _Process:
        with self._lock:
            self._refuse_if_closed()
            if fresh and self._idle:
                self._idle.pop().dispose()
            process = self._idle.pop() if self._idle and not fresh else _Process(self._limits)
            self._busy.add(process)
            return process

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise LineageError("the parsing workers were stopped")

    def close(self) -> None:
        """Ends every process at once. Unfinished items fail."""
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                self._idle.pop().dispose()
