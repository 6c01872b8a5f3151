"""The daemon: scheduled tasks beside the HTTP service, until a signal ends both."""

import os
import signal
import sys
import threading
import time
from datetime import timedelta
from functools import partial
from queue import SimpleQueue

import structlog

from collector.api.app import create_app
from collector.api.server import listen
from collector.daemon.keeper import Keeper
from collector.daemon.metrics import Metrics
from collector.daemon.tasks import Scheduler, Task, every
from collector.exchange.openlineage.forwarding import forward_on_schedule
from collector.graph.errors import NotFound
from collector.model.errors import LineageError
from collector.model.times import utc_now
from collector.settings.load import forward_targets
from collector.settings.schedule import parse_schedule
from collector.settings.schema import Settings
from collector.store.store import Store
from collector.sync.retention import apply_retention

log = structlog.get_logger()


def _other_tasks(store: Store, settings: Settings) -> list[Task]:
    # Each sync applies retention too. This is for a store that only receives events.
    retention = partial(apply_retention, store, settings.retention, utc_now)
    tasks = [Task("retention", every(timedelta(hours=1)), retention)]
    for name, target in forward_targets(settings).items():
        trigger = parse_schedule(target.schedule, target.schedule_timezone)
        send = partial(forward_on_schedule, store, name, target, settings.daemon.lease)
        tasks.append(Task(f"forward {name}", trigger, send))
    return tasks


def run_daemon(settings: Settings) -> None:
    # Unlike an Event, it may be used from a signal handler.
    endings: SimpleQueue[int | None] = SimpleQueue()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda caught, _: endings.put(caught))
    with Store(settings.store, patience=settings.daemon.lease, may_be_down=True) as store:
        metrics = Metrics(store, settings.sources)
        keepers = {name: Keeper(store, settings, name, metrics.count) for name in settings.sources}
        scheduler = Scheduler([k.task for k in keepers.values()] + _other_tasks(store, settings))
        start_sync = partial(_start_sync, keepers)
        app = create_app(store, start_sync=start_sync, routers=[metrics.router], settings=settings)
        server, listener = listen(app, settings.server.host, settings.server.port)

        def serve() -> None:
            try:
                server.run([listener])
            finally:
                endings.put(None)

        serving = threading.Thread(target=serve, name="http", daemon=True)
        serving.start()
        if not keepers:
            log.warning("no sources are configured, so nothing is collected")
        scheduler.start()
        caught = endings.get()
        log.info("stopping", cause=signal.Signals(caught).name if caught else "the server ended")
        server.should_exit = True
        _stop(scheduler, serving, settings.daemon.grace, status=0 if caught else 1)
    if caught is None:
        raise LineageError("the HTTP server ended unexpectedly")


def _start_sync(keepers: dict[str, Keeper], name: str) -> None:
    if name not in keepers:
        raise NotFound(f"this daemon's settings have no source named {name}")
    keepers[name].request()


def _stop(scheduler: Scheduler, serving: threading.Thread, grace: timedelta, status: int) -> None:
    # A second signal means now. Syncs end with this process, and lose only their open batch.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(status))
    deadline = time.monotonic() + grace.total_seconds()
    in_time = scheduler.stop(grace.total_seconds())
    serving.join(max(deadline - time.monotonic(), 0))
    if in_time and not serving.is_alive():
        log.info("stopped")
        return
    log.warning("stopped at the end of the grace period, with work still waiting")
    sys.stderr.flush()
    # Python would wait for the threads that are stuck.
    os._exit(status)
