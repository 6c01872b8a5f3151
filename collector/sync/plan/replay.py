"""Plays a batch of rows in time order, having each new shape parsed in the workers."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from collector.dialects import DIALECTS, SNOWFLAKE
from collector.model.steps import Use
from collector.store.merge.catalog import DdlVersion
from collector.store.store import Store
from collector.sync.cache.parse_queue import ParseQueue, Wanted
from collector.sync.cache.parse_task import ParseTask
from collector.sync.cache.shapes import CachedParse, Shape, ShapeCache
from collector.sync.catalog.names import Placer
from collector.sync.catalog.tables import KnownTables, Table
from collector.sync.plan.outcomes import Outcome, work_out
from collector.sync.plan.rereading import adds_to_earlier_reading, has_expired
from collector.sync.plan.rows import Row, View
from collector.sync.sessions.state import DEFAULTS, PARSED, Place, Sessions, Version, Via
from collector.sync.sources import Source
from collector.workers.workers import Workers

# What a statement means may hang on an earlier one, so a batch is parsed in rounds. After this
# many, the rest of a long chain is parsed one statement at a time.
_PARALLEL_ROUNDS = 6
_OUTCOMES_PER_SHAPE = 16
_STATEMENTS_ON_THE_WAY = 20
_MOSTLY_NEW = 0.2
# Past this, what is known of tables is read from the store afresh, to bound memory.
_MOST_NAMES = 300_000


class Played(NamedTuple):
    row: Row
    outcome: Outcome
    # False for a row that was read before and has nothing to add.
    counts: bool
    via: Via


class _FirstRound:
    """Picks the rows worth parsing before anything is known of their sessions."""

    def __init__(self) -> None:
        self._taken: set[Shape] = set()
        self._waiting: set[int | None] = set()

    def takes(self, row: Row, shape: Shape) -> bool:
        takes = shape not in self._taken and row.scope not in self._waiting
        if takes:
            self._taken.add(shape)
        # The session's later rows may read the temporary table that this one makes.
        if row.scope and shape.may_make_temp:
            self._waiting.add(row.scope)
        return takes


class Player:
    def __init__(
        self, store: Store, source: Source, workers: Workers, check_stop: Callable[[], None]
    ) -> None:
        info = source.connector.info
        self._store = store
        self._source = source
        # A source without SQL gives whole names, to which no dialect's rules are applied.
        self.dialect = DIALECTS[info.dialect] if info.dialect else SNOWFLAKE
        self.placer = Placer(
            store,
            source.namespace,
            self.dialect,
            info.database_namespaces,
            source.settings.include,
            source.settings.exclude,
        )
        self.tables = KnownTables(store, source.name, self.placer, self.dialect)
        self.cache = ShapeCache(store, self.dialect.name, info.fold_quoted)
        self.readers = ParseQueue(workers, check_stop)
        # The shapes that were looked at ahead of their play: this batch's, and the next one's.
        self._in_hand: set[Shape] = set()
        self._coming: set[Shape] = set()

    def next_batch(self) -> None:
        """What was played is stored."""
        self.readers.next_batch()
        self.tables.pending = []
        self.cache.to_save, self.cache.to_keep = {}, set()
        if len(self.tables) > _MOST_NAMES:
            self.tables = KnownTables(self._store, self._source.name, self.placer, self.dialect)
            self.cache.keep_only(self._coming)
            self.tables.load(word for shape in self._coming for word in shape.words)
        elif self.cache.is_full:
            self.cache.keep_only(self._coming)
        self._in_hand, self._coming = self._coming, set()

    def is_mostly_new(self, rows: Sequence[Row]) -> bool:
        unread = sum(not shape.readings for shape in set(self._shapes_of(rows)))
        return unread > len(rows) * _MOSTLY_NEW

    def look_ahead(self, rows: Sequence[Row], coming: Sequence[Row]) -> None:
        """Has the workers go straight on from the new shapes of `rows` to those of `coming`."""
        self.readers.start(self._first_round(rows, self._in_hand))
        self.readers.start_for_next_batch(self._first_round(coming, self._coming))

    def _first_round(self, rows: Sequence[Row], seen: set[Shape]) -> Wanted:
        """Adds the rows' shapes to `seen`, and gives tasks for those that no batch has yet."""
        shapes, no_sessions, first = self._shapes_of(rows), Sessions(None, 0), _FirstRound()
        wanted = [
            (shape, self._task(shape, View(self.tables, no_sessions, row)))
            for row, shape in zip(rows, shapes, strict=True)
            if not shape.readings and first.takes(row, shape) and shape not in self._in_hand
        ]
        seen.update(shapes)
        return wanted

    def play(
        self,
        rows: Sequence[Row],
        sessions: Sessions,
        seeds: Sequence[tuple[Table, DdlVersion]] = (),
    ) -> list[Played]:
        """May be called again with more rows: it first takes back what the last call changed."""
        shapes = self._shapes_of(rows)
        # Any other scope is loaded when it is first asked for, at the cost of a query.
        scratch = (t.own_scope for s in set(shapes) for o in s.outcomes for t, _ in o.depends)
        sessions.load(filter(None, chain((row.scope for row in rows), scratch)))
        for round_ in range(_PARALLEL_ROUNDS + 1):
            self.readers.finish()
            sessions.rewind()
            self.tables.rewind()
            for table, version in seeds:
                self.tables.add(table, version)
            played, wanted = self._play_once(rows, shapes, sessions, round_)
            self.readers.start(wanted)
            self.readers.release()
            if len(played) == len(rows):
                break
        return played

    def _shapes_of(self, rows: Sequence[Row]) -> list[Shape]:
        shapes = [self.cache.get(row.subject) for row in rows]
        self._load_shapes()
        return shapes

    def _load_shapes(self) -> None:
        self.tables.load(word for shape in self.cache.load() for word in shape.words)

    def _play_once(
        self, rows: Sequence[Row], shapes: Sequence[Shape], sessions: Sessions, round_: int
    ) -> tuple[list[Played], Wanted]:
        played: list[Played] = []
        wanted: dict[tuple[object, ...], tuple[Shape, ParseTask]] = {}
        first = _FirstRound()
        for row, shape in zip(rows, shapes, strict=True):
            if row.scope in sessions.scopes:
                shape = self._after_use(row, shape, sessions)
            view = View(self.tables, sessions, row)
            outcome = self._outcome(shape, view)
            if outcome is None and round_ == _PARALLEL_ROUNDS:
                outcome = self._parse_now(shape, view)
            if outcome is not None:
                played.append(self._apply(row, outcome, view, sessions))
            elif round_ or first.takes(row, shape):
                task = self._task(shape, view)
                wanted.setdefault((shape, *task.tables.items()), (shape, task))
        return played, list(wanted.values())

    def _after_use(self, row: Row, shape: Shape, sessions: Sessions) -> Shape:
        subject = row.subject
        stated = None if subject.defaults_assumed else subject.database
        if row.scope is None or (stated and subject.schema):
            return shape
        version = sessions.before(row.scope, DEFAULTS, PARSED, row.order)
        use = version.content.part if version and version.content else None
        if not isinstance(use, Use) or row.lane != PARSED or stated not in (None, use.database):
            return shape
        shape = self.cache.get(subject._replace(database=use.database, schema=use.schema))
        self._load_shapes()
        return shape

    def _outcome(self, shape: Shape, view: View) -> Outcome | None:
        state = view.state
        for outcome in shape.outcomes:
            for table, expected in outcome.depends:
                if (found := state(table)) is not expected and found != expected:
                    break
            else:
                return outcome
        for cached in shape.readings:
            lookups = cached.reading.lookups
            if all(view.columns(self.tables.get(name)) == seen for name, seen in lookups):
                return self._remember(shape, cached, view)
        return None

    def _remember(self, shape: Shape, cached: CachedParse, view: View) -> Outcome:
        outcome = work_out(shape, cached, view, self.tables, self.placer, self.dialect)
        shape.outcomes = [outcome, *shape.outcomes[: _OUTCOMES_PER_SHAPE - 1]]
        return outcome

    def _task(self, shape: Shape, view: View) -> ParseTask:
        candidates = self.tables.named(shape.words, shape.context)
        # What an earlier reading asked for brings in the rest, such as earlier syncs' temps.
        candidates += [self.tables.get(n) for c in shape.readings for n, _ in c.reading.lookups]
        known = {t.name: columns for t in candidates if (columns := view.columns(t)) is not None}
        return ParseTask(view.row.text, shape.context, known, shape.subject.language)

    def _parse_now(self, shape: Shape, view: View) -> Outcome:
        # Each reading shows which tables it needed, so the next one has them.
        while (outcome := self._outcome(shape, view)) is None:
            self.readers.start([(shape, self._task(shape, view))])
            self.readers.finish()
        return outcome

    def _apply(self, row: Row, outcome: Outcome, view: View, sessions: Sessions) -> Played:
        was_read = row.earlier_gaps is not None or row.recalled
        counts = not was_read or adds_to_earlier_reading(row, outcome)
        if not counts and not has_expired(row, outcome, sessions):
            return Played(row, outcome, False, ())
        via: Via = ()
        if outcome.crossed:
            versions = [view.version(table) for table in outcome.crossed]
            via = tuple(dict.fromkeys(step for v in versions if v for step in v.via))
        if outcome.temps:
            self._fill_temps(row, outcome, view, sessions, via)
        if outcome.defaults and row.scope is not None:
            version = Version(row.order, row.execution, row.at, outcome.defaults, ())
            sessions.add(Place(row.scope, DEFAULTS, PARSED), version)
        for table, schema in outcome.schemas:
            self.tables.define(table, row.at, schema)
        return Played(row, outcome, counts, via)

    def _fill_temps(
        self, row: Row, outcome: Outcome, view: View, sessions: Sessions, via: Via
    ) -> None:
        onward = (*via, (row.id, outcome.shape.text_key))[-_STATEMENTS_ON_THE_WAY:]
        for table, content in outcome.temps:
            scope = table.own_scope or row.scope
            if scope is None:
                continue
            earlier = view.version(table) if table in outcome.crossed else None
            born_at = earlier.born_at if earlier else row.at
            if earlier and table in outcome.rewritten:
                # Native lineage never says what was lost, not even that of this very statement.
                born_at = row.at + 1
            version = Version(row.order, row.execution, born_at, content, onward if content else ())
            sessions.add(Place(scope, table.key, row.lane), version)
