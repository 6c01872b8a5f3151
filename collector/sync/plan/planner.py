"""The planner: a batch, the catalog and the sessions' state in; changes out."""

from collections.abc import Callable, Sequence
from functools import partial

from collector.model.connector import Feed, Snapshot
from collector.model.records import Definition, Origin
from collector.model.times import span_micros
from collector.settings.schema import Settings
from collector.store.state.reader import StateReader
from collector.sync.cache.uses import called_words
from collector.sync.plan.builder import Plan, PlanBuilder
from collector.sync.plan.history import plan_history
from collector.sync.plan.rows import Timed
from collector.sync.plan.snapshot import plan_snapshot
from collector.sync.plan.source_cache import SourceCache
from collector.sync.sources import Source
from collector.workers.workers import Workers


class Planner:
    """Plans one source's batches in turn. It only reads the store."""

    def __init__(
        self,
        stored: StateReader,
        source: Source,
        settings: Settings,
        workers: Workers,
        now: int,
        check_stop: Callable[[], None] = lambda: None,
        snapshots: Callable[[PlanBuilder, Sequence[Timed], Origin], Plan] = plan_snapshot,
    ) -> None:
        self._new_cache = partial(SourceCache, stored, source, workers, check_stop)
        self._settings = settings
        self._now = now
        self._plan_snapshot = snapshots
        self._cache: SourceCache | None = None
        self._routine_words = partial(stored.routine_words, source.namespace)
        # By relation, what its definitions call that was no known routine.
        self._other_calls: dict[str, set[str]] = {}

    def plan(self, feed: Feed, batch: Sequence[Timed], coming: Sequence[Timed] = ()) -> Plan:
        """`coming` is the next batch, on which idle workers may start."""
        # A snapshot may change the catalog, so no cache is carried into or out of one.
        is_snapshot = isinstance(feed, Snapshot)
        cache = self._new_cache() if is_snapshot or self._cache is None else self._cache
        self._cache = None if is_snapshot else cache
        builder = PlanBuilder(cache, feed.relation, self._now, self._settings.keep_literals)
        if is_snapshot:
            texts = (record.text for _, record in batch if isinstance(record, Definition))
            calls = set[str]().union(*map(called_words, filter(None, texts)))
            self._other_calls.setdefault(feed.relation, set()).update(calls - cache.routines.words)
            return self._plan_snapshot(builder, batch, feed.origin)
        lifetime = span_micros(self._settings.retention.temp_tables)
        return plan_history(builder, batch, feed.origin, lifetime, coming)

    def has_new_routines(self, feed: Feed) -> bool:
        """Whether its views call a routine that a later feed, such as the history, has defined."""
        calls = self._other_calls.get(feed.relation)
        return bool(calls and calls & self._routine_words())

    def close(self) -> None:
        """Frees its cache at once, which the garbage collector would first have to scan."""
        self._cache = None

    def accept(self, plan: Plan) -> None:
        """Call it once the plan is stored, so that the next batch builds on it."""
        if self._cache:
            self._cache.routines.add(plan.routines)
            self._cache.next_batch(plan.changes, plan.ddl)
