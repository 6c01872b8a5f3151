"""What runs inside a sync's process. See `sync_process` for the other side."""

import os
import pickle
import signal
import sys
import threading
from datetime import timedelta

from collector.daemon.sync_process import Request
from collector.model.errors import LineageError
from collector.process import prepare_process
from collector.store.state.leases import Lease
from collector.store.store import Store
from collector.sync.run import Stopped, sync_source
from collector.sync.sources import open_source
from collector.workers.workers import Workers

_MOST_SECONDS_TO_FINISH = 3.0


def _end_with_daemon() -> None:
    os.read(0, 1)
    os._exit(1)


def _stop_on_sigterm(grace: timedelta) -> threading.Event:
    """The batch in hand gets a moment to commit. After that, even a driver's wait is broken."""
    stop = threading.Event()

    def abandon(*_: object) -> None:
        raise Stopped("the sync was stopped; the next one carries on")

    def finish(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        moment = min(grace.total_seconds() / 4, _MOST_SECONDS_TO_FINISH)
        signal.setitimer(signal.ITIMER_REAL, max(moment, 0.001))
        stop.set()

    signal.signal(signal.SIGALRM, abandon)
    signal.signal(signal.SIGTERM, finish)
    return stop


def _sync(request: Request, to_daemon: int) -> None:
    settings = request.settings
    stop = _stop_on_sigterm(settings.daemon.grace)
    # Opened anew for each sync, so that a rotated credential is picked up.
    source = open_source(request.name, settings)

    def progress(relation: str, rows: int, fraction: float | None) -> None:
        os.write(to_daemon, b"\n")

    with (
        Store(settings.store, patience=settings.daemon.lease) as store,
        Workers.configured(settings.parsing, for_sync=True) as workers,
    ):
        lease = Lease(store, request.source_id, request.name, request.holder)
        sync_source(store, source, settings, workers, stop=stop, progress=progress, held=lease)


def main() -> None:
    request: Request = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_daemon, daemon=True).start()
    to_daemon = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    prepare_process()
    cause = None
    try:
        _sync(request, to_daemon)
    except LineageError as error:
        cause = str(error)
    except Exception as error:
        # Its text may quote SQL. The sync's report has it, masked.
        cause = f"the sync failed with {type(error).__name__}"
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    os.write(to_daemon, (cause or "").encode(errors="replace"))
    sys.stderr.flush()
    # A driver's leftover thread must not keep the source held.
    os._exit(0 if cause is None else 1)


if __name__ == "__main__":
    main()
