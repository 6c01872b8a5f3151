"""Sending new and changed lineage to another tool, at least once.

The cursor says which assets to look at, and the record of what was sent says which of those
changed. That record grows as events are taken, and the cursor moves only at the end.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta
from threading import Event

import structlog

from collector.exchange.openlineage.endpoint import Endpoint, Unreachable
from collector.exchange.openlineage.renaming import Renaming
from collector.exchange.openlineage.writing import Json, digest_of, event_of
from collector.graph.questions.sources import DECLARED
from collector.model.keys import key_of
from collector.model.times import to_micros, utc_now
from collector.settings.schema import ForwardTarget
from collector.store.reads.edge_lists import EdgeChoice, edge_ids
from collector.store.reads.edges import load_edges
from collector.store.reads.filters import CURRENT_EDGES
from collector.store.state import forwarding as stored
from collector.store.state.forwarding import Due, Sent
from collector.store.state.leases import Lease, SourceBusy, hold_source
from collector.store.state.progress import register_source
from collector.store.store import Store

_ASSETS_A_PAGE = 100
# So many server errors in a row are an outage, and not the fault of each event.
_MOST_SERVER_ERRORS = 20
_REFUSALS_NAMED = 20

log = structlog.get_logger()


@dataclass(slots=True)
class Forwarded:
    target: str
    # succeeded; partial when events were refused; failed; or interrupted.
    status: str = "succeeded"
    sent: int = 0
    unchanged: int = 0
    refused: int = 0
    # Some of the assets whose events were refused, with the status of the answer.
    refusals: dict[str, int] = field(default_factory=dict)
    error: str | None = None


def forward(
    store: Store,
    name: str,
    target: ForwardTarget,
    term: timedelta,
    *,
    everything: bool = False,
    stop: Event | None = None,
) -> Forwarded:
    """Holds the target by a lease of `term`, and raises SourceBusy if another process does."""
    held_as, stop = f"(forward {name})", stop or Event()
    with store.writing() as db:
        source_id = register_source(db, held_as, DECLARED, None)
    result = Forwarded(name)
    with (
        closing(Endpoint(target, stop)) as endpoint,
        hold_source(store, source_id, held_as, term) as lease,
    ):
        try:
            _Pass(lease, target, endpoint, result, stop).run(everything)
        except Unreachable as error:
            result.status, result.error = "failed", str(error)
    return result


def forward_on_schedule(
    store: Store, name: str, target: ForwardTarget, term: timedelta, stop: Event
) -> None:
    try:
        result = forward(store, name, target, term, stop=stop)
    except SourceBusy:
        return
    if result.sent:
        log.info("lineage forwarded", target=name, events=result.sent)
    if result.refused:
        log.warning("events refused", target=name, events=result.refused, some=result.refusals)
    if result.error:
        raise Unreachable(result.error)


@dataclass(slots=True)
class _Pass:
    lease: Lease
    target: ForwardTarget
    endpoint: Endpoint
    result: Forwarded
    stop: Event
    server_errors: int = 0

    @property
    def renaming(self) -> Renaming:
        return Renaming.of(self.target.case, self.target.namespaces)

    def run(self, everything: bool) -> None:
        target, id_ = self.target, self.lease.source_id
        # Another address, choice of lineage or spelling starts from the beginning.
        chosen = (*sorted(target.origins), "", *sorted(target.skip), *self.renaming.rules)
        choice = key_of(self.endpoint.label, *chosen)
        with self.lease.writing() as db:
            since = stored.begin(db, id_, choice, afresh=everything)
        with self.lease.store.reading() as db:
            until = stored.latest_revision(db)
            due = stored.due_assets(db, id_, since, target.origins, target.skip)
            if due and (keys := self.renaming.unmatched(db)):
                log.warning("no such namespace to rename", target=self.result.target, keys=keys)
        for start in range(0, len(due), _ASSETS_A_PAGE):
            self._send(due[start : start + _ASSETS_A_PAGE])
            if self.stop.is_set():
                self.result.status = "interrupted"
                return
        with self.lease.writing() as db:
            stored.move_cursor(db, id_, until)
        if self.result.refused:
            self.result.status = "partial"

    def _send(self, page: list[Due]) -> None:
        done: list[Sent] = []
        try:
            for due, marks, event in list(self._events(page)):
                if self.stop.is_set():
                    return
                digest = digest_of(event)
                # An asset that never had inputs there has none to take back.
                is_empty = not (event["inputs"] or "columnLineage" in event["outputs"][0]["facets"])
                if digest == due.digest or (is_empty and due.digest is None):
                    self.result.unchanged += 1
                    done += [Sent(due.name, digest, marks)] if due.was_tried else []
                elif self._post(due, event):
                    done.append(Sent(due.name, digest, marks))
                else:
                    done.append(Sent(due.name, due.digest, None))
        finally:
            with self.lease.writing() as db:
                stored.note_sent(db, self.lease.source_id, done)

    def _events(self, page: list[Due]) -> Iterator[tuple[Due, int, Json]]:
        with self.lease.store.reading() as db:
            assets = stored.assets_named(db, [due.name for due in page])
            marks = stored.edge_marks(db, [id_ for id_, _ in assets.values()])
            for due in page:
                id_, kind = assets.get(due.name, (None, None))
                ids = edge_ids(db, EdgeChoice(CURRENT_EDGES, target=(id_, 0))) if id_ else []
                edges = load_edges(db, ids)
                at = max((edge.last_seen for edge in edges), default=to_micros(utc_now()))
                event = event_of(due.name, kind, edges, at, self.renaming)
                yield due, marks.get(id_ or 0, 0), event

    def _post(self, due: Due, event: Json) -> bool:
        status, result = self.endpoint.post(event), self.result
        self.server_errors = self.server_errors + 1 if status == 500 else 0
        if status is None:
            result.sent += 1
            return True
        if self.server_errors > _MOST_SERVER_ERRORS:
            raise Unreachable(f"{self.endpoint.label} answers 500 to every event")
        result.refused += 1
        if len(result.refusals) < _REFUSALS_NAMED:
            result.refusals[due.name.label] = status
        return False
