"""Taking events into the store. A batch is one transaction, so replicas need no other lock."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

from collector.exchange.openlineage import storing
from collector.exchange.openlineage.batches import Batch
from collector.exchange.openlineage.events import Event, credible, read_event
from collector.exchange.openlineage.facts import Topic
from collector.exchange.openlineage.fields import BadEvent
from collector.exchange.openlineage.queries import Analyses, Parser
from collector.graph.errors import Forbidden
from collector.graph.permissions.access import Access
from collector.model.times import Clock, span_micros, to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.db import Db
from collector.store.naming.directory import Directory
from collector.store.state import events
from collector.store.state.progress import save_report
from collector.store.store import Store
from collector.sync.report import Report
from collector.sync.sources import configured_namespaces

# No configured source can have these names.
POSTED, IMPORTED = "(events)", "(imports)"
EVENTS_A_TRANSACTION = 250
# The memory that storing takes, measured on events that are all column edges or all columns.
_BYTES_A_FACT, _BYTES_A_VALUE = 950, 380
POSTS_A_SYNC = timedelta(hours=1)


@dataclass(slots=True)
class Receipt:
    # Why each refused event was refused, by its place among those given.
    refused: dict[int, BadEvent | Forbidden] = field(default_factory=dict)
    duplicates: int = 0


@dataclass(slots=True)
class ReadEvents:
    """By their places among those given, in a batch for each transaction."""

    batches: list[dict[int, Event]] = field(default_factory=list)
    refused: dict[int, BadEvent] = field(default_factory=dict)

    @property
    def bytes_to_store(self) -> int:
        """About the memory that the largest transaction takes."""
        sizes = (sum(map(_bytes_to_store, batch.values())) for batch in self.batches)
        return max(sizes, default=0)


def _bytes_to_store(event: Event) -> int:
    facts = (said for topic in Topic for _, said in event.facts.about(topic))
    return sum(_BYTES_A_FACT + _BYTES_A_VALUE * len(said.value) for said in facts)


class Receiver:
    """Safe to share between threads. Posted events share a sync for each hour, and all that
    one receiver imports is one sync."""

    def __init__(
        self,
        store: Store,
        settings: Settings,
        source: str = POSTED,
        *,
        clock: Clock = utc_now,
        parser: Parser | None = None,
    ) -> None:
        self._store = store
        self._settings = settings
        self._source = source
        self._clock = clock
        self._parser = parser or Parser(settings.parsing)
        # That of the sync which the last batch was added to.
        self.report: Report | None = None

    @cached_property
    def _namespaces(self) -> dict[str, str]:
        return configured_namespaces(self._settings)

    def receive(self, bodies: Sequence[Any], access: Access | None = None) -> Receipt:
        """What is not refused is committed when this returns."""
        return self.store(self.read(bodies), access)

    def read(self, bodies: Sequence[Any]) -> ReadEvents:
        found, now = ReadEvents(), to_micros(self._clock())
        for place, body in enumerate(bodies):
            if place % EVENTS_A_TRANSACTION == 0:
                found.batches.append({})
            try:
                event = read_event(body, self._settings.keep_literals)
                found.batches[-1][place] = credible(event, now)
            except BadEvent as error:
                # Its traceback would keep the whole body in memory.
                found.refused[place] = error.with_traceback(None)
        return found

    def store(self, read: ReadEvents, access: Access | None = None) -> Receipt:
        receipt = Receipt({**read.refused})
        refusal = Forbidden("the run names a dataset outside the token's patterns")
        for events_by_place in filter(None, read.batches):
            batch = self._take(events_by_place, access)
            receipt.duplicates += batch.duplicates
            receipt.refused.update(dict.fromkeys(batch.forbidden, refusal))
        return receipt

    def _take(self, read: dict[int, Event], access: Access | None) -> Batch:
        analyses = Analyses(self._parser)
        batch = self._commit(read, (), analyses, access)
        # A symlink changes the meaning of the runs that named its path before it came.
        with self._store.reading() as db:
            earlier = events.runs_naming(db, batch.new_locations)
        for start in range(0, len(earlier), EVENTS_A_TRANSACTION):
            self._commit({}, earlier[start : start + EVENTS_A_TRANSACTION], analyses, access)
        return batch

    def _commit(
        self,
        read: dict[int, Event],
        run_ids: Sequence[str],
        analyses: Analyses,
        access: Access | None,
    ) -> Batch:
        namespaces = self._namespaces
        while True:
            with self._store.writing() as db:
                directory = Directory(db, namespaces)
                batch = Batch(directory, analyses, self._source, access)
                batch.work_out(read, run_ids)
                if not analyses.wanted:
                    self._write(db, batch, directory)
                    return batch
            # Parsing may take long, so it is done between two tries, with the lock given up.
            analyses.catch_up()

    def _write(self, db: Db, batch: Batch, directory: Directory) -> None:
        if not batch.updated:
            return
        now = to_micros(self._clock())
        if self._source == POSTED:
            writer, saved = events.sync_since(db, POSTED, now - span_micros(POSTS_A_SYNC), now)
        else:
            own = self.report.sync_id if self.report else None
            writer, saved = events.sync_numbered(db, self._source, own, now)
        report = storing.report_so_far(writer.sync_id, self._source, saved)
        report.skipped["already_seen"] += batch.duplicates
        storing.store_runs(db, writer, directory, [*batch.updated.values()], report)
        save_report(db, writer.sync_id, report.as_json(), report.status, writer.now)
        self.report = report

    def close(self) -> None:
        self._parser.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
