"""`parse --batch`: JSON Lines in and out, in order, as they come."""

import codecs
import fcntl
import json
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import BinaryIO

from collector.cli.batch_line import failed, is_blank
from collector.model.errors import UsageError
from collector.model.problems import Problem
from collector.workers.workers import Imported, Workers

_CHUNK = 1 << 20
_CHUNKS_AHEAD = 2


def _chunks(descriptor: int) -> Iterator[bytes]:
    """What is there to be read, as UTF-8. PowerShell writes UTF-16."""
    # A small pipe holds few lines, and workers are quicker when they get many at once.
    with suppress(AttributeError, OSError):
        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _CHUNK)
    chunks = iter(partial(os.read, descriptor, _CHUNK), b"")
    first = next(chunks, b"")
    encoding = json.detect_encoding(first)
    whole = chain([first], chunks)
    if encoding.startswith("utf-8"):
        # Left as it is, so that a wrong byte is reported on its own line.
        return whole
    return map(str.encode, codecs.iterdecode(whole, encoding, "replace"))


def _groups(descriptor: int) -> Iterator[list[bytes]]:
    """The whole lines that have arrived, without waiting for more."""
    unfinished: list[bytes] = []
    for chunk in _chunks(descriptor):
        first, *lines = chunk.split(b"\n")
        unfinished.append(first)
        if lines:
            yield [b"".join(unfinished), *lines[:-1]]
            unfinished = lines[-1:]
    yield [b"".join(unfinished)]


def _numbered(descriptor: int) -> Iterator[list[tuple[int, bytes]]]:
    """Blank lines at the very end are no lines, so a blank one waits for a line that is not."""
    waiting: list[tuple[int, bytes]] = []
    count = 0
    for group in _groups(descriptor):
        waiting += enumerate(group, count + 1)
        count += len(group)
        end = len(waiting)
        while end and is_blank(waiting[end - 1][1]):
            end -= 1
        yield waiting[:end]
        del waiting[:end]


def run_batch(descriptor: int, out: BinaryIO, workers: Workers) -> None:
    # A thread reads ahead, so that a caller who waits for each answer is never kept waiting.
    started: queue.Queue[Iterator[bytes] | Exception | None] = queue.Queue(_CHUNKS_AHEAD)

    def answers(lines: list[tuple[int, bytes]]) -> Iterator[bytes]:
        results = workers.map(Imported("collector.cli.batch_work:answer"), lines)
        return (
            failed(line, result) if isinstance(result, Problem) else result
            for (_, line), result in zip(lines, results, strict=True)
        )

    def read() -> None:
        try:
            for lines in _numbered(descriptor):
                started.put(answers(lines))
            started.put(None)
        except OSError as error:
            started.put(UsageError(f"the batch cannot be read: {error.strerror}"))
        except Exception as error:
            started.put(error)

    threading.Thread(target=read, name="batch-reader", daemon=True).start()
    while (group := started.get()) is not None:
        if isinstance(group, Exception):
            raise group
        out.writelines(group)
        out.flush()
