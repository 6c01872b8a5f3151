"""Prometheus metrics. `/metrics` needs no token, so no label holds an asset's name."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence

from fastapi import APIRouter, Response
from prometheus_client import (
    CollectorRegistry,
    Counter,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector

from collector.model.errors import LineageError
from collector.model.times import to_micros, utc_now
from collector.store.db import Db
from collector.store.state.progress import SyncRow
from collector.store.state.status import SourceStatus, count_edges, source_statuses
from collector.store.store import Store

_STATUSES = ("succeeded", "partial", "failed", "interrupted")
_OUTCOMES = ("lineage", "no_data", "skipped", "problem")
# Counting edges reads them all, so it may take at most this share of the time.
_COUNTING_SHARE = 0.01

# Each gauge's help, and its labels after `source`.
_OF_SOURCES: dict[str, tuple[str, ...]] = {
    "lag_seconds": ("How far behind the present a relation is read.", "relation", "mode"),
    "source_enabled": ("1 unless the source was switched off through the API.",),
    "sync_running": ("1 while a process holds the source.",),
    "next_run_timestamp_seconds": ("When the next sync is due.",),
    "last_success_timestamp_seconds": ("When a sync last read every relation; 0 for never.",),
    "last_sync_status": ("1 for the status of the last sync that ended.", "status"),
    "last_sync_duration_seconds": ("How long the last sync took.",),
    "last_sync_rows": ("Rows that the last sync read.", "outcome"),
    "last_sync_problems": ("Rows with a problem in the last sync.", "reason"),
    "cache_hit_ratio": ("The share of the last sync's statements that needed no parsing.",),
}


class Metrics:
    """Gauges come from the store, so all replicas agree. Counters are this process's own."""

    def __init__(self, store: Store, sources: Iterable[str] = ()) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        self._registry.register(_FromStore(store))
        ProcessCollector(registry=self._registry)
        self._syncs = self._counter("syncs", "Syncs that this daemon ran.", "status")
        self._rows = self._counter("rows", "Rows that this daemon read.", "outcome")
        self._problems = self._counter("problems", "Rows with a problem.", "reason")
        for source in sources:
            for counter, values in ((self._syncs, _STATUSES), (self._rows, _OUTCOMES)):
                for value in values:
                    counter.labels(source, value)
        self.router = APIRouter(tags=["Health"])
        self.router.add_api_route("/metrics", self.metrics, response_class=_Text)

    def _counter(self, name: str, help_: str, label: str) -> Counter:
        return Counter(f"lineage_{name}", help_, ["source", label], registry=self._registry)

    def metrics(self) -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def count(self, sync: SyncRow) -> None:
        self._syncs.labels(sync.source, sync.status).inc()
        for outcome, rows in _rows(sync):
            self._rows.labels(sync.source, outcome).inc(rows)
        for reason, rows in _problems(sync):
            self._problems.labels(sync.source, reason).inc(rows)


class _Text(Response):
    media_type = "text/plain"


class _FromStore(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._counting = threading.Lock()
        self._edges: dict[str, int] = {}
        self._count_again_at = 0.0

    def collect(self) -> Iterator[Metric]:
        up = "lineage_store_up", "1 if the store answers."
        try:
            with self._store.asking() as db:
                statuses, edges = source_statuses(self._store, db), self._edge_counts(db)
        except LineageError:
            yield GaugeMetricFamily(*up, value=0)
            return
        yield GaugeMetricFamily(*up, value=1)
        by_level = GaugeMetricFamily("lineage_edges", "Edges in the store.", labels=["level"])
        for level, count in edges.items():
            by_level.add_metric([level], count)
        yield by_level
        yield from _source_gauges(statuses)

    def _edge_counts(self, db: Db) -> dict[str, int]:
        with self._counting:
            if (began := time.monotonic()) >= self._count_again_at:
                self._edges = count_edges(db)
                spent = time.monotonic() - began
                self._count_again_at = began + spent / _COUNTING_SHARE if spent > 0.1 else 0
            return self._edges


def _source_gauges(statuses: Sequence[SourceStatus]) -> Iterable[Metric]:
    gauges = {
        name: GaugeMetricFamily(f"lineage_{name}", help_, labels=["source", *labels])
        for name, (help_, *labels) in _OF_SOURCES.items()
    }
    for status in statuses:
        for name, value, labels in _samples(status):
            gauges[name].add_metric([status.name, *labels], value)
    return gauges.values()


def _samples(source: SourceStatus) -> Iterator[tuple[str, float, tuple[str, ...]]]:
    now = to_micros(utc_now())
    for cursor in source.cursors:
        yield "lag_seconds", max(now - cursor.position, 0) / 1e6, (cursor.relation, cursor.mode)
    yield "source_enabled", source.enabled, ()
    yield "sync_running", source.holder is not None, ()
    yield "last_success_timestamp_seconds", (source.last_success_at or 0) / 1e6, ()
    if source.next_run_at is not None:
        yield "next_run_timestamp_seconds", source.next_run_at / 1e6, ()
    if (sync := source.last_sync) is None:
        return
    yield from (("last_sync_status", sync.status == s, (s,)) for s in _STATUSES)
    yield "last_sync_duration_seconds", sync.report.get("seconds", 0), ()
    yield from (("last_sync_rows", rows, (outcome,)) for outcome, rows in _rows(sync))
    yield from (("last_sync_problems", rows, (reason,)) for reason, rows in _problems(sync))
    cache = sync.report.get("cache", {})
    missed = cache["parsed"] / cache["statements"] if cache.get("statements") else 0
    yield "cache_hit_ratio", max(1 - missed, 0), ()


def _rows(sync: SyncRow) -> list[tuple[str, int]]:
    return [(outcome, sync.report.get("rows", {}).get(outcome, 0)) for outcome in _OUTCOMES]


def _problems(sync: SyncRow) -> list[tuple[str, int]]:
    return [(problem["code"], problem["rows"]) for problem in sync.report.get("problems", ())]
