"""Applying the retention settings."""

from collections import Counter
from threading import Event

import structlog

from collector.model.times import Clock, span_micros, to_micros
from collector.settings.schema import Retention
from collector.store.maintenance.retention import Cutoffs, expire
from collector.store.store import Store, StoreError

log = structlog.get_logger()


def apply_retention(store: Store, retention: Retention, clock: Clock, stop: Event) -> None:
    """A failure here does not fail the sync before it: the next one carries on."""
    now = to_micros(clock())
    ages = [retention.sightings, retention.runs, retention.problems, retention.reads]
    ages.append(max(ages[:3]) if retention.syncs is None else retention.syncs)
    times = [now - min(span_micros(age), now) for age in ages]
    lifetime = min(span_micros(retention.temp_tables), now)
    removed: Counter[str] = Counter()
    try:
        for table, count in expire(store, Cutoffs._make([*times, lifetime])):
            removed[table] += count
            if stop.is_set():
                break
    except StoreError as error:
        log.warning("retention not applied", error=str(error))
    if removed:
        log.info("retention applied", removed=dict(removed))
