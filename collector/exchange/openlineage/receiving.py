"""Taking events into the store. A batch is one transaction, so replicas need no other lock."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any, Self

from collector.exchange.openlineage import storing
from collector.exchange.openlineage.accounts import Sender, account_of, job_of
from collector.exchange.openlineage.events import Event, read_event
from collector.exchange.openlineage.facts import Facts, Topic
from collector.exchange.openlineage.fields import BadEvent
from collector.exchange.openlineage.queries import Analyses, Parser
from collector.exchange.openlineage.storing import UpdatedRun
from collector.graph.errors import Forbidden
from collector.graph.permissions.access import Access
from collector.model.times import Clock, span_micros, to_micros, utc_now
from collector.settings.schema import Settings
from collector.store.db import Db
from collector.store.naming.directory import Directory
from collector.store.state import events
from collector.store.store import Store
from collector.sync.report import Report
from collector.sync.sources import configured_namespaces

# No configured source can have these names.
POSTED, IMPORTED = "(events)", "(imports)"
EVENTS_A_TRANSACTION = 250
_POSTS_A_SYNC = timedelta(hours=1)


@dataclass(slots=True)
class Receipt:
    # Why each refused event was refused, by its place among those given.
    refused: dict[int, BadEvent | Forbidden] = field(default_factory=dict)
    duplicates: int = 0


@dataclass(slots=True)
class _Batch:
    """Events by their place, and what one look at the store made of them."""

    events: dict[int, Event]
    updated: list[UpdatedRun] = field(default_factory=list)
    forbidden: list[int] = field(default_factory=list)
    duplicates: int = 0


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
        receipt = Receipt()
        for start in range(0, len(bodies), EVENTS_A_TRANSACTION):
            read = {}
            for place, body in enumerate(bodies[start : start + EVENTS_A_TRANSACTION], start):
                try:
                    read[place] = read_event(body, self._settings.keep_literals)
                except BadEvent as error:
                    receipt.refused[place] = error
            if read:
                batch = self._take(read, access)
                receipt.duplicates += batch.duplicates
                refusal = Forbidden("the run names a dataset outside the token's patterns")
                receipt.refused.update(dict.fromkeys(batch.forbidden, refusal))
        return receipt

    def _take(self, read: dict[int, Event], access: Access | None) -> _Batch:
        analyses, namespaces = Analyses(self._parser), self._namespaces
        while True:
            batch = _Batch(read)
            with self._store.writing() as db:
                directory = Directory(db, namespaces)
                self._work_out(batch, directory, analyses, access)
                if not analyses.wanted:
                    self._write(db, batch, directory)
                    return batch
            # Parsing may take long, so it is done between two tries, with the lock given up.
            analyses.catch_up()

    def _work_out(
        self, batch: _Batch, directory: Directory, analyses: Analyses, access: Access | None
    ) -> None:
        places: dict[int, list[int]] = {}
        for place, event in batch.events.items():
            places.setdefault(event.key, []).append(place)
        stored = events.load_runs(directory.db, places)
        named = (e.facts.datasets(Topic.INPUT, Topic.OUTPUT) for e in batch.events.values())
        directory.load(dataset.name for datasets in named for dataset in datasets)
        sender = Sender(self._source, access.who if access else None)
        for key, own in places.items():
            packed, execution = stored.get(key, (None, None))
            facts = Facts.unpacked(packed) if packed else Facts()
            job, run_id = job_of(facts), batch.events[own[0]].run_id
            new = sum(facts.absorb(batch.events[place].facts) for place in own)
            if new:
                account = account_of(run_id, facts, sender, directory, analyses)
                if access and not all(map(access.sees, account.touched)):
                    batch.forbidden += own
                    continue
                run = UpdatedRun(key, run_id, facts.packed(), account, new, job, execution)
                batch.updated.append(run)
            batch.duplicates += len(own) - new

    def _write(self, db: Db, batch: _Batch, directory: Directory) -> None:
        if not batch.updated:
            return
        now = to_micros(self._clock())
        if self._source == POSTED:
            writer, saved = events.sync_since(db, POSTED, now - span_micros(_POSTS_A_SYNC), now)
        else:
            own = self.report.sync_id if self.report else None
            writer, saved = events.sync_numbered(db, self._source, own, now)
        report = storing.report_so_far(writer.sync_id, self._source, saved)
        report.skipped["already_seen"] += batch.duplicates
        storing.store_runs(db, writer, directory, batch.updated, report)
        storing.finish(db, writer, report)
        self.report = report

    def close(self) -> None:
        self._parser.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
