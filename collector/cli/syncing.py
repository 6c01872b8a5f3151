"""Running syncs from the command line: the progress bar, signals and the exit status."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from threading import Event

from collector.cli.terminal import printable
from collector.model.errors import LineageError
from collector.process import collecting_rarely, printing_a_report
from collector.settings.schema import Settings
from collector.store.store import Store, StoreError
from collector.sync.feeds.reader import Progress
from collector.sync.report import Report
from collector.sync.run import Stopped, sync_source
from collector.sync.sources import Source
from collector.workers.workers import Workers

_PARTIAL = 3


def sync_all(
    store: Store,
    sources: Sequence[Source],
    settings: Settings,
    since: datetime | None = None,
    until: datetime | None = None,
    *,
    reread: bool = False,
) -> Iterator[Report | LineageError]:
    """One source's error does not keep the others from their turn."""
    with Workers.configured(settings.parsing, for_sync=True) as workers, _stop_on_signal() as stop:
        for source in sources:
            try:
                with (
                    _progress_bar(source.name) as progress,
                    printing_a_report(),
                    collecting_rarely(),
                ):
                    report = sync_source(
                        store,
                        source,
                        settings,
                        workers,
                        since=since,
                        until=until,
                        reread=reread,
                        stop=stop,
                        progress=progress,
                    )
            except (Stopped, StoreError):
                raise
            except LineageError as error:
                yield error
            else:
                yield report


def exit_status(results: Sequence[Report | LineageError], *, fail_on_problems: bool = False) -> int:
    errors = [result.exit_status for result in results if isinstance(result, LineageError)]
    statuses = {result.status for result in results if isinstance(result, Report)}
    if max(errors, default=0) > 1:
        return max(errors)
    if not errors and statuses <= {"succeeded"}:
        has_problems = any(isinstance(r, Report) and (r.problem or r.partial) for r in results)
        return _PARTIAL if fail_on_problems and has_problems else 0
    return _PARTIAL if statuses - {"failed"} else 1


@contextmanager
def _stop_on_signal() -> Iterator[Event]:
    stop = Event()

    def on_signal(*_: object) -> None:
        stop.set()
        # Raised in the main thread, so that it also ends a driver's long wait.
        raise Stopped("the sync was stopped; the next one carries on")

    before = {n: signal.signal(n, on_signal) for n in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _progress_bar(source: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda relation, rows, fraction: None
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TextColumn("{task.fields[rows]:,} rows"),
        rich.TimeElapsedColumn(),
    )
    with rich.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(source, total=None, rows=0)

        def show(relation: str, rows: int, fraction: float | None) -> None:
            bar.update(task, description=printable(f"{source}: {relation}"), rows=rows)
            if fraction is not None:
                bar.update(task, total=1.001, completed=fraction)

        yield show
