"""Storing what a feed yielded, a batch to a transaction."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field

from collector.model.records import Origin
from collector.model.times import span_micros
from collector.settings.schema import Settings
from collector.store.db import Db
from collector.store.merge.flows import Writer, edges_of_flows
from collector.store.merge.ledger import Merged
from collector.store.state.progress import save_report
from collector.store.store import Store
from collector.sync.feeds.spool import Timed
from collector.sync.plan.builder import Findings
from collector.sync.plan.history import Executions
from collector.sync.plan.replay import Player
from collector.sync.plan.snapshot import SnapshotBatch
from collector.sync.report import Report
from collector.sync.sources import Source
from collector.workers.workers import Workers

Then = Callable[[Db], None]

# Repeats are cheapest in large batches, which double as a long sync goes on. New shapes go in
# small ones, which bounds memory and lets the workers parse one batch while another is stored.
_FEW_ROWS, _MANY_ROWS = 2_000, 10_000
_BATCHES_A_COLLECTION = 8


@dataclass(slots=True)
class Collecting:
    """One sync of one source. `writing` opens the transactions that it may commit."""

    store: Store
    source: Source
    settings: Settings
    workers: Workers
    writer: Writer
    report: Report
    writing: Callable[[], AbstractContextManager[Db]]
    check_stop: Callable[[], None] = lambda: None
    _player: Player | None = None
    _mostly_new: bool = True
    _batches: int = 0
    _flows_seen: set[int] = field(default_factory=set)
    _edges_seen: set[int] = field(default_factory=set)

    def batch_rows(self) -> int:
        if self._mostly_new:
            return _FEW_ROWS
        return _MANY_ROWS * (2 if self.report.read > 4 * _MANY_ROWS else 1)

    def executions(
        self,
        relation: str,
        batch: list[Timed],
        origin: Origin,
        then: Then | None = None,
        coming: Sequence[Timed] = (),
    ) -> None:
        """`then` runs in the same transaction: that is how a cursor moves with its edges."""
        lifetime = span_micros(self.settings.retention.temp_tables)
        with self._batch(relation) as findings:
            work = Executions(self.store, findings, batch, origin, lifetime)
            if batch:
                self._mostly_new = work.is_mostly_new()
            if coming and self._mostly_new:
                work.look_ahead(coming)
            work.read()
            self._commit(findings, work.write, then)

    def standing(
        self, relation: str, batch: list[Timed], origin: Origin, then: Then | None = None
    ) -> None:
        # A snapshot may change the catalog, of which a player keeps what it has read.
        self._player = None
        with self._batch(relation) as findings:
            work = SnapshotBatch(self.store, findings, batch, origin)
            if findings.assets:
                with self.writing() as db:
                    findings.write_assets(db)
            work.read()
            self._commit(findings, work.write, then)
        self._player = None

    @contextmanager
    def _batch(self, relation: str) -> Iterator[Findings]:
        self.check_stop()
        # A player whose batch fails has played what was never stored, so it is not put back.
        player, self._player = self._player, None
        player = player or Player(self.store, self.source, self.workers, self.check_stop)
        keep_literals = self.settings.keep_literals
        with self.report.unless_failed():
            yield Findings(self.source, relation, self.writer, self.report, player, keep_literals)
        player.next_batch()
        self._player = player
        self._batches += 1
        if self._batches % _BATCHES_A_COLLECTION == 0:
            # A batch leaves a few cycles that hold large values, too few to set the collector off.
            gc.collect(1)

    def _commit(self, findings: Findings, write: Callable[[Db], Merged], then: Then | None) -> None:
        report, readers = self.report, findings.player.readers
        with self.writing() as db:
            self._count(db, write(db))
            report.parsed, readers.parsed = report.parsed + readers.parsed, 0
            if then:
                then(db)
            save_report(db, report.sync_id, report.as_json(), report.status)

    def _count(self, db: Db, merged: Merged) -> None:
        """Each edge counts once in a sync: as new, or else as refreshed."""
        report = self.report
        report.edges_new += len(merged.new_edges)
        report.edges_bridged += merged.removed_edges
        report.note_disagreements(merged.disagreements)
        self._edges_seen.update(merged.new_edges)
        fresh = set(merged.flow_ids) - self._flows_seen
        self._flows_seen |= fresh
        refreshed = set[int]().union(*edges_of_flows(db, fresh).values()) - self._edges_seen
        self._edges_seen |= refreshed
        report.edges_refreshed += len(refreshed)
