"""Each of the daemon's syncs runs in a process of its own.

So a driver that hangs can be killed, one that crashes takes nothing with it, and a busy sync
does not slow the API. The request goes in on standard input, which then stays open for as long
as the daemon lives. Standard output gets a line break for each step made, and any error's text.
"""

import os
import pickle
import selectors
import subprocess
import sys
import time
from contextlib import suppress
from threading import Event
from typing import NamedTuple

from collector.settings.schema import Settings
from collector.store.state.leases import Lease

_TICK_SECONDS = 0.1


class Request(NamedTuple):
    settings: Settings
    source_id: int
    name: str
    holder: str


def sync_in_process(lease: Lease, settings: Settings, stop: Event) -> str | None:
    """Returns why the process failed, if it did. A feed's failure is in the sync's report."""
    request = pickle.dumps(Request(settings, lease.source_id, lease.name, lease.holder))
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "collector.daemon.sync_main"],
            # The same code and plugins as ours, however we were started.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # Ctrl-C is for the daemon, which passes it on in its own time.
            process_group=0,
        )
    except OSError as error:
        return f"the sync's process could not start: {error.strerror}"
    assert child.stdin is not None
    with suppress(BrokenPipeError), child:
        try:
            child.stdin.write(request)
            child.stdin.flush()
            return _watch(child, settings, stop)
        finally:
            child.kill()
    return _cause_of_death(child.wait())


def _watch(child: "subprocess.Popen[bytes]", settings: Settings, stop: Event) -> str | None:
    assert child.stdout is not None
    stall, grace = settings.daemon.stall.total_seconds(), settings.daemon.grace.total_seconds()
    said, heard_at, told_at = b"", time.monotonic(), None
    with selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ)
        while child.poll() is None:
            if selector.select(_TICK_SECONDS) and (chunk := os.read(child.stdout.fileno(), 65536)):
                said, heard_at = (said + chunk).lstrip(), time.monotonic()
            elif time.monotonic() - heard_at > stall:
                return f"the sync made no progress for {stall:g} s (daemon.stall) and was ended"
            if stop.is_set() and told_at is None:
                child.terminate()
                told_at = time.monotonic()
            # The rest of the grace period is for writing down what happened.
            if told_at is not None and time.monotonic() - told_at > grace * 0.8:
                return "the sync did not stop within the grace period (daemon.grace) and was ended"
    if child.returncode == 0:
        return None
    said += child.stdout.read()
    return said.decode(errors="replace").strip() or _cause_of_death(child.returncode)


def _cause_of_death(status: int) -> str:
    cause = f"signal {-status}" if status < 0 else f"exit status {status}"
    return f"the sync's process ended with {cause}"
