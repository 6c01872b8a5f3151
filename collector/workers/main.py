"""What runs inside a worker process: batches in on standard input, results out.

It writes an item's position to the progress pipe before it works on it, so that the parent knows
which item was running if the process ends. Time is kept by an alarm that the kernel enforces,
which works even while compiled code holds the interpreter.
"""

import fcntl
import gc
import os
import pickle
import resource
import signal
import struct
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from types import GeneratorType
from typing import Any

from collector.model.problems import Problem, ProblemCode

LENGTH = POSITION = struct.Struct("!Q")
# How many items go through their stages side by side.
_GROUP = 64
# Syntax trees are many small objects that live briefly; collecting as they grow is wasted.
_COLLECT_AFTER_OBJECTS = 200_000


def _end_with_parent(lifeline: int) -> None:
    """On Linux, SIGIO ends the process when the pipe closes. Elsewhere the alarm does."""
    for number in (signal.SIGIO, signal.SIGALRM, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _outcome(fn: Callable[[Any], object], item: object) -> Generator[None, None, bytes]:
    try:
        result = fn(item)
        if isinstance(result, GeneratorType):
            result = yield from result
        return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
    except RecursionError:
        problem = Problem(ProblemCode.TOO_DEEP, "the statement is nested too deeply to be read")
    except MemoryError:
        problem = Problem(ProblemCode.OUT_OF_MEMORY, "reading the statement used up all memory")
    except Exception as error:
        # The error's own text may quote the statement.
        problem = Problem(ProblemCode.INTERNAL, f"the reader failed with {type(error).__name__}")
    return pickle.dumps(problem)


def outcomes_of(
    fn: Callable[[Any], object], items: Sequence[object], progress: int, seconds: float
) -> list[bytes]:
    """Items that pause take turns. Each has `seconds` for all its own turns together."""
    outcomes = [b""] * len(items)
    waiting: deque[tuple[int, Generator[None, None, bytes], float]] = deque()

    def take_turn(position: int, work: Generator[None, None, bytes], seconds_left: float) -> None:
        os.write(progress, POSITION.pack(position))
        signal.setitimer(signal.ITIMER_REAL, seconds_left)
        try:
            next(work)
            waiting.append((position, work, signal.getitimer(signal.ITIMER_REAL)[0]))
        except StopIteration as end:
            outcomes[position] = end.value

    for position, item in enumerate(items):
        take_turn(position, _outcome(fn, item), seconds)
        if len(waiting) == _GROUP or position == len(items) - 1:
            while waiting:
                take_turn(*waiting.popleft())
        if not waiting:
            # Their trees are cyclic garbage, and cheapest to free while still in the CPU's cache.
            gc.collect(0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return outcomes


def serve(progress: int, lifeline: int, niceness: int, seconds: float) -> None:
    _end_with_parent(lifeline)
    os.nice(niceness)
    # A core dump would hold the statements' literals.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(_COLLECT_AFTER_OBJECTS)
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    is_first = True
    while header := requests.read(LENGTH.size):
        fn, items = pickle.loads(requests.read(*LENGTH.unpack(header)))
        if is_first:
            gc.freeze()
            is_first = False
        outcomes = outcomes_of(fn, items, progress, seconds)
        reply = pickle.dumps(outcomes, pickle.HIGHEST_PROTOCOL)
        replies.write(LENGTH.pack(len(reply)) + reply)
        replies.flush()
        gc.collect(1)
