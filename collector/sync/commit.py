"""Planning each batch and then storing it, in one transaction with its cursor and the report."""

import gc
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from collector.model.connector import Feed, Snapshot
from collector.store.changes import apply_changes
from collector.store.db import Db
from collector.store.merge.flows import Writer, edges_held
from collector.store.merge.ledger import Merged
from collector.store.state.progress import save_report
from collector.sync.plan.builder import Plan
from collector.sync.plan.planner import Planner
from collector.sync.plan.rows import Timed
from collector.sync.report import Report

Then = Callable[[Db], None]

# Repeats are cheapest in large batches, which grow as a long sync goes on. New shapes go in
# small ones, which bounds memory and lets the workers parse one batch while another is stored.
_FEW_ROWS, _MANY_ROWS = 2_000, 10_000
_ROWS_A_COLLECTION = 120_000


@dataclass(slots=True)
class Committer:
    """Serves one sync of one source. `writing` opens the transactions that it may commit."""

    planner: Planner
    writer: Writer
    report: Report
    writing: Callable[[], AbstractContextManager[Db]]
    _mostly_new: bool = True
    _collected_at: int = 0
    _flows_seen: set[int] = field(default_factory=set)
    _edges_seen: set[int] = field(default_factory=set)

    def batch_rows(self) -> int:
        if self._mostly_new:
            return _FEW_ROWS
        return min(max(2 * self.report.read, _MANY_ROWS), 4 * _MANY_ROWS)

    def commit(
        self,
        feed: Feed,
        batch: Sequence[Timed],
        coming: Sequence[Timed],
        then: Then | None,
        observe: Callable[[Plan], None] | None = None,
    ) -> None:
        """`then` runs in the same transaction: that is how a cursor moves with its edges."""
        if self.report.read >= self._collected_at + _ROWS_A_COLLECTION:
            # A batch leaves a few cycles that hold large values, too few to set the collector off.
            gc.collect(1)
            self._collected_at = self.report.read
        plan, report = self.planner.plan(feed, batch, coming), self.report
        if observe:
            observe(plan)
        with report.unless_failed(), self.writing() as db:
            merged = apply_changes(db, self.writer, plan.changes)
            report.add(plan.counts)
            self._count_edges(db, merged)
            if then:
                then(db)
            save_report(db, report.sync_id, report.as_json(), report.status)
        self.planner.accept(plan)
        if batch and not isinstance(feed, Snapshot):
            self._mostly_new = plan.is_mostly_new

    def _count_edges(self, db: Db, merged: Merged) -> None:
        """Each edge counts once in a sync: as new, or else as refreshed."""
        report = self.report
        report.edges_new += len(merged.new_edges)
        report.edges_bridged += merged.removed_edges
        report.note_disagreements(merged.disagreements)
        self._edges_seen.update(merged.new_edges)
        fresh = set(merged.flow_ids) - self._flows_seen
        self._flows_seen |= fresh
        refreshed = edges_held(db, fresh) - self._edges_seen
        self._edges_seen |= refreshed
        report.edges_refreshed += len(refreshed)
