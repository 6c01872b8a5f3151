"""How a source's syncs relate to the events that its warehouse posts."""

from datetime import timedelta

from collector.model.times import span_micros
from collector.store.db import Db
from collector.store.state.progress import recent_syncs

# A sync's own queries cause events too, so even an idle warehouse has just posted some.
_LONGEST_SILENCE = timedelta(minutes=15)


def events_source(name: str) -> str:
    """Events are kept under a name of their own, so that they never wait for a running sync."""
    return f"{name} (events)"


def are_events_arriving(db: Db, name: str, now: int) -> bool:
    latest = recent_syncs(db, source=events_source(name), limit=1)
    since = now - span_micros(_LONGEST_SILENCE)
    return any((sync.finished_at or now) > since for sync in latest)
