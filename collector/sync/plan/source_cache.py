"""What planning has read, parsed and computed for one source, kept from batch to batch."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from collector.dialects import DIALECTS, STRICTEST
from collector.model.routines import RoutineDefinition
from collector.store.changes import Changes
from collector.store.state.reader import StateReader
from collector.sync.cache.parse_queue import ParseQueue, Wanted
from collector.sync.cache.parse_task import ParseTask
from collector.sync.cache.shapes import ParseKey, Shape, ShapeCache
from collector.sync.catalog.names import NameMapper
from collector.sync.catalog.routines import KnownRoutines
from collector.sync.catalog.tables import CatalogDraft, Ddl, KnownTables
from collector.sync.plan.outcomes import Outcome, outcome_of
from collector.sync.plan.row_view import RowView
from collector.sync.plan.rows import Row
from collector.sync.sessions.state import Sessions, StoredSessions
from collector.sync.sources import Source
from collector.workers.workers import Workers

_OUTCOMES_PER_SHAPE = 16
# Past this, what is known of tables is read from the store afresh, to bound memory.
_MOST_NAMES = 300_000


class FirstRound:
    """Picks the rows worth parsing before anything is known of their sessions."""

    def __init__(self) -> None:
        self._taken: set[int] = set()
        self._waiting: set[int | None] = set()

    def takes(self, row: Row, shape: Shape) -> bool:
        takes = shape.shared_key not in self._taken and row.scope not in self._waiting
        if takes:
            self._taken.add(shape.shared_key)
        # The session's later rows may read the temporary table that this one makes.
        if row.scope and shape.may_make_temp:
            self._waiting.add(row.scope)
        return takes


class SourceCache:
    def __init__(
        self, stored: StateReader, source: Source, workers: Workers, check_stop: Callable[[], None]
    ) -> None:
        info, settings = source.connector.info, source.settings
        self.stored = stored
        self.source = source
        # A source without SQL gives whole names, to which no dialect's rules are applied.
        self.dialect = DIALECTS[info.dialect] if info.dialect else STRICTEST
        self.names = NameMapper(
            source.namespace,
            self.dialect,
            info.database_namespaces,
            stored.table_at,
            settings.include,
            settings.exclude,
            settings.scratch_tables,
            settings.not_scratch_tables,
            source.linked,
            getattr(source.connector, "parent_of", None),
        )
        self.tables = KnownTables(stored, source.name, self.names)
        self.routines = KnownRoutines(stored, source.namespace)
        self.shapes = ShapeCache(
            stored, self.dialect.name, info.fold_quoted, connections=source.connections
        )
        self.queue = ParseQueue(workers, check_stop)
        # Each shape's latest outcomes, newest first.
        self.outcomes: dict[Shape, list[Outcome]] = {}
        # SQL to show as evidence, by the key of a shape's text.
        self.masked: dict[int, str] = {}
        # The shapes of the next batch's texts, as far as looking ahead has found them.
        self.coming_texts: dict[str, str] = {}
        # Whether the store may hold a transaction of the source. None until it is asked.
        self.has_transactions: bool | None = None
        # The shapes that `parse_ahead` has met: this batch's, and the next one's.
        self._current: set[Shape] = set()
        self._coming: set[Shape] = set()

    def shapes_of(self, keys: Iterable[ParseKey]) -> list[Shape]:
        """With their stored parses, and with the tables that they may name loaded."""
        shapes = self.shapes.of(keys)
        self.tables.load(chain.from_iterable([shape.words for shape in self.shapes.load()]))
        return shapes

    def without_secrets(self, routine: RoutineDefinition) -> RoutineDefinition:
        return routine._replace(text=routine.text and self.source.without_secrets(routine.text))

    def outcome(self, shape: Shape, view: RowView) -> Outcome | None:
        """None when the shape has yet to be parsed against the columns that this row sees."""
        state, known = view.state, self.outcomes.get(shape, ())
        for outcome in known:
            if outcome.work_tables != view.row.work_tables:
                continue
            for table, expected in outcome.depends:
                if (found := state(table)) is not expected and found != expected:
                    break
            else:
                return outcome
        parse = shape.parse_for(lambda name: view.columns(self.tables.get(name)))
        if parse is None:
            return None
        outcome = outcome_of(shape, parse, view, self.names, self.source.settings.reads)
        self.outcomes[shape] = [outcome, *known[: _OUTCOMES_PER_SHAPE - 1]]
        return outcome

    def task(self, shape: Shape, view: RowView) -> ParseTask:
        candidates = self.tables.named(shape.words, shape.context)
        # Earlier parses show what else the text asks for, such as an earlier sync's temp tables.
        candidates += [self.tables.get(n) for p in shape.parses for n, _ in p.result.lookups]
        known = {t.name: columns for t in candidates if (columns := view.columns(t)) is not None}
        return ParseTask(view.row.text, shape.context, known, shape.parse_key.language)

    def parse_ahead(self, rows: Sequence[Row], coming: Sequence[Row]) -> None:
        """Has the workers go straight on from the new shapes of `rows` to those of `coming`."""
        self.queue.start(self._first_round(rows, self._current))
        self.queue.start_for_next_batch(self._first_round(coming, self._coming))

    def _first_round(self, rows: Sequence[Row], met: set[Shape]) -> Wanted:
        """Adds the rows' shapes to `met`, and gives tasks for those that are not queued yet."""
        shapes, first = self.shapes_of(row.parse_key for row in rows), FirstRound()
        catalog, sessions = CatalogDraft(self.tables), Sessions(StoredSessions.none())
        wanted = [
            (shape, self.task(shape, RowView(catalog, sessions, row)))
            for row, shape in zip(rows, shapes, strict=True)
            if not (shape.parses or shape.shared)
            and first.takes(row, shape)
            and shape not in self._current
        ]
        met.update(shapes)
        return wanted

    def next_batch(self, changes: Changes, ddl: Ddl) -> None:
        """Takes in what the last batch stored, and lets go of what has grown too large."""
        self.queue.next_batch()
        self.shapes.mark_saved([*changes.new_parses, *changes.used_parses])
        self.tables.add_ddl(ddl)
        has_too_many_names = len(self.tables) > _MOST_NAMES
        if has_too_many_names:
            self.tables = KnownTables(self.stored, self.source.name, self.names)
            self.tables.load(word for shape in self._coming for word in shape.words)
        if has_too_many_names or self.shapes.is_full:
            self.shapes.keep_only(self._coming)
            self.outcomes, self.masked = {}, {}
        self._current, self._coming = self._coming, set()
