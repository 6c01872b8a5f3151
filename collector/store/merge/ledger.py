"""Merging executions: each row counts once, however often and wherever it is read."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import select

from collector.model.flows import ROLLED_BACK, Disagreement, Example, Sighting
from collector.store.db import Db
from collector.store.merge.disagreements import compare
from collector.store.merge.execution_counts import Reporters, adjust_execution_counts, reporters
from collector.store.merge.flows import Seen, Writer, edges_of_flows, restore_deleted, store_flows
from collector.store.merge.removal import settle_flows
from collector.store.tables.history import ledger, sightings
from collector.store.tables.lineage import flows


class Entry(NamedTuple):
    record: int
    flow_id: int
    gaps: int


@dataclass(slots=True)
class Merged:
    new_edges: list[int] = field(default_factory=list)
    flow_ids: Collection[int] = ()
    removed_edges: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)


def ledger_entries(db: Db, executions: Collection[int]) -> dict[int, list[Entry]]:
    found: dict[int, list[Entry]] = {}
    rows = select(ledger.c.execution, ledger.c.record, ledger.c.flow_id, ledger.c.gaps)
    for execution, record, flow_id, gaps in db.rows(
        rows.where(db.among(ledger.c.execution, executions))
    ):
        found.setdefault(execution, []).append(Entry(record, flow_id, _gaps(gaps)))
    return found


def _gaps(stored: int) -> int:
    """Gaps are stored inverted, as ~gaps. A row that the first release read is not, and gets one
    gap more, so that it counts again when it is next read."""
    return ~stored if stored < 0 else stored + 1


def first_release_flows(db: Db, executions: Collection[int]) -> set[tuple[int, int, int | None]]:
    """The execution, record and flow key of those rows that only the first release has read."""
    rows = (
        select(ledger.c.execution, ledger.c.record, flows.c.key)
        .outerjoin(flows, flows.c.id == ledger.c.flow_id)
        .where(db.among(ledger.c.execution, executions), ledger.c.gaps >= 0)
    )
    return set(db.rows(rows))


def sighting_times(db: Db, executions: Collection[int]) -> dict[tuple[int, int], int]:
    """By execution and record, for as long as they are retained."""
    s = sightings.c
    flow_ids = {e.flow_id for entries in ledger_entries(db, executions).values() for e in entries}
    rows = select(s.execution, s.record, s.at).where(
        db.among(s.flow_id, flow_ids), db.among(s.execution, executions)
    )
    return {(execution, record): at for execution, record, at in db.execute(rows)}


def merge_sightings(
    db: Db, writer: Writer, batch: Sequence[Sighting], examples: Mapping[int, Example]
) -> Merged:
    """`batch` is in time order, and `examples` has the latest statement of each flow key."""
    if not batch:
        return Merged()
    seen = _spans(batch, examples)
    stored = store_flows(db, writer, seen)
    changes = _Changes(db, writer)
    changes.enter(batch, [stored.ids[s.flow.key] if s.flow else 0 for s in batch])
    changes.write()
    restored = restore_deleted(db, {stored.ids[entry.flow.key]: entry.last for entry in seen})
    removed = settle_flows(db, {flow_id for _, _, flow_id in changes.withdrawn if flow_id})
    return Merged(
        stored.new_edges + restored, stored.ids.values(), removed, compare(db, changes.pairs)
    )


def _spans(batch: Sequence[Sighting], examples: Mapping[int, Example]) -> list[Seen]:
    last = {s.flow.key: s for s in batch if s.flow}
    first = {s.flow.key: s.at for s in reversed(batch) if s.flow}
    return [Seen(s.flow, first[key], s.at, examples[key]) for key, s in last.items() if s.flow]


class _Changes:
    """What a batch does to the ledger, the sightings and the execution counts."""

    def __init__(self, db: Db, writer: Writer) -> None:
        self._db = db
        self._writer = writer
        self._edges: dict[int, set[int]] = {}
        self._ledger: list[tuple[int, ...]] = []
        self._sightings: list[tuple[object, ...]] = []
        self._narrowed: list[dict[str, int]] = []
        self._tallies: Counter[Reporters] = Counter()
        self.withdrawn: list[tuple[int, int, int]] = []
        # Two flows that report one execution, with the statement's id.
        self.pairs: list[tuple[int, int, str]] = []

    def enter(self, batch: Sequence[Sighting], flow_ids: Sequence[int]) -> None:
        executions = Counter(map(itemgetter(0), batch))
        entries = ledger_entries(self._db, executions)
        source_id, sync_id, _ = self._writer
        alone = []
        for s, flow_id in zip(batch, flow_ids, strict=True):
            execution, record, _, at, statement_id, run_id, gaps, _ = s
            if execution not in entries and executions[execution] == 1:
                alone.append(flow_id)
            elif not self._enter_beside(
                s, Entry(record, flow_id, gaps), entries.setdefault(execution, [])
            ):
                continue
            self._ledger.append((execution, record, flow_id, source_id, ~gaps))
            self._sightings.append((flow_id, at, execution, record, sync_id, statement_id, run_id))
        for flow_id, number in Counter(alone).items():
            self._tallies[reporters([flow_id])] += number

    def _enter_beside(self, s: Sighting, entry: Entry, earlier: list[Entry]) -> bool:
        """Returns whether the entry is new."""
        self._tallies[reporters(e.flow_id for e in earlier)] -= 1
        is_new = True
        for old in list(earlier):
            if old.record != s.record and s.record != ROLLED_BACK:
                if old.flow_id and entry.flow_id:
                    self.pairs.append((old.flow_id, entry.flow_id, s.statement_id))
            elif old[:2] == entry[:2]:
                is_new = False
                self._narrowed.append(
                    {"execution": s.execution, **entry._asdict(), "gaps": ~entry.gaps}
                )
            elif s.corrects or self._edges_of(old.flow_id) <= self._edges_of(entry.flow_id):
                earlier.remove(old)
                self.withdrawn.append((s.execution, old.record, old.flow_id))
        if is_new:
            earlier.append(entry)
        self._tallies[reporters(e.flow_id for e in earlier)] += 1
        return is_new

    def _edges_of(self, flow_id: int) -> set[int]:
        if flow_id not in self._edges:
            self._edges.update(edges_of_flows(self._db, [flow_id]))
        return self._edges[flow_id]

    def write(self) -> None:
        db = self._db
        db.delete(ledger, ("execution", "record", "flow_id"), self.withdrawn)
        self._withdraw_sightings()
        db.update(ledger, self._narrowed)
        self._ledger.sort(key=itemgetter(0))
        db.insert(ledger, self._ledger)
        self._sightings.sort(key=itemgetter(0))
        db.insert(sightings, self._sightings)
        adjust_execution_counts(db, self._tallies)

    def _withdraw_sightings(self) -> None:
        grouped: dict[tuple[int, int], list[int]] = {}
        for execution, record, flow_id in self.withdrawn:
            grouped.setdefault((flow_id, record), []).append(execution)
        for (flow_id, record), executions in grouped.items():
            self._db.execute(
                sightings.delete().where(
                    sightings.c.flow_id == flow_id,
                    sightings.c.record == record,
                    self._db.among(sightings.c.execution, executions),
                )
            )
