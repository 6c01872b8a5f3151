"""One pass over a batch's rows in time order, on its own drafts of the catalog and sessions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from operator import attrgetter, itemgetter
from typing import NamedTuple, Self

from collector.model.steps import TableSchema, Use
from collector.sync.cache.parse_queue import Wanted
from collector.sync.cache.parse_task import ParseTask
from collector.sync.cache.shapes import Shape
from collector.sync.catalog.tables import CatalogDraft, Ddl, Table
from collector.sync.plan.earlier import EarlierRows
from collector.sync.plan.outcomes import Outcome
from collector.sync.plan.rereading import adds_to_earlier_result, has_expired
from collector.sync.plan.row_view import RowView
from collector.sync.plan.rows import Row
from collector.sync.plan.source_cache import FirstRound, SourceCache
from collector.sync.sessions.state import (
    DEFAULTS,
    PARSED,
    Sessions,
    StoredSessions,
    TempKey,
    Version,
    Via,
    order_of,
)

# What a statement means may depend on an earlier one, so a batch is parsed in rounds. After this
# many, the rest of a long chain is parsed one statement at a time.
_PARALLEL_ROUNDS = 6
_STATEMENTS_ON_THE_WAY = 20
_PARSE_KEY, _SCOPE, _WORK_TABLES = map(attrgetter, ("parse_key", "scope", "work_tables"))


@dataclass(frozen=True, slots=True)
class Inputs:
    """What a replay starts from, besides the stored catalog and sessions."""

    rows: Sequence[Row]
    # Columns that tables must have had before the batch altered them.
    earlier_ddl: Ddl = ()
    # Columns of tables that no catalog lists, which hold for every row whatever its time.
    created: Mapping[Table, TableSchema] = field(default_factory=dict)
    # When the batch first creates tables that an earlier row would have found in the catalog.
    created_at: Mapping[str, int] = field(default_factory=dict)
    # The views that a pipeline's file starts with, wherever they are defined.
    views: Mapping[TempKey, Version] = field(default_factory=dict)

    def with_rows(self, changed: Mapping[Row, Row], added: Iterable[Row] = ()) -> Self:
        rows = [*(changed.get(row, row) for row in self.rows), *added]
        return replace(self, rows=sorted(rows, key=attrgetter("order")))


class Played(NamedTuple):
    row: Row
    outcome: Outcome
    # False for a row that was read before and has nothing to add.
    counts: bool
    via: Via


class Replay:
    def __init__(self, cache: SourceCache, inputs: Inputs, stored: StoredSessions) -> None:
        self.cache = cache
        self.inputs = inputs
        self.catalog = CatalogDraft(
            cache.tables, inputs.earlier_ddl, inputs.created, inputs.created_at
        )
        self.sessions = Sessions(stored)
        for key, view in inputs.views.items():
            self.sessions.add(key, view._replace(order=order_of(inputs.rows[0].at - 1, "")))
        self.earlier = EarlierRows(cache, self.sessions, inputs.rows)
        self.played: list[Played] = []

    @property
    def is_complete(self) -> bool:
        return len(self.played) == len(self.inputs.rows)

    @cached_property
    def outcomes(self) -> set[Outcome]:
        """Those of a finished replay. They are far fewer than its rows."""
        return set(map(itemgetter(1), self.played))

    def run(self, parse_round: int) -> Wanted:
        """Plays each row that has a parse, and returns what the others need to have parsed."""
        cache, catalog, sessions, rows = self.cache, self.catalog, self.sessions, self.inputs.rows
        shapes = cache.shapes_of(map(_PARSE_KEY, rows))
        # Any other scope is loaded when it is first asked for, at the cost of a query.
        known = (outcome for shape in set(shapes) for outcome in cache.outcomes.get(shape, ()))
        scratch = (table.own_scope for outcome in known for table, _ in outcome.depends)
        work = (t.name_scope for tables in filter(None, map(_WORK_TABLES, rows)) for t in tables)
        sessions.load(filter(None, chain(map(_SCOPE, rows), scratch, work)))

        wanted: dict[tuple[object, ...], tuple[Shape, ParseTask]] = {}
        first = FirstRound()
        # What a shape does at any time, for rows that see no temporary table.
        settled: dict[Shape, Outcome] = {}
        changed_tables = len(catalog.changed)
        for row, shape in zip(rows, shapes, strict=True):
            if has_session := row.scope in sessions.scopes:
                shape = self._in_session(row, shape)
            shape = self.earlier.shape_for(row, shape)
            is_plain = not (has_session or row.work_tables or row.recalled)
            if is_plain and row.earlier_gaps is None and (outcome := settled.get(shape)):
                if outcome.presence:
                    catalog.members.shown.append(outcome.presence)
                self.played.append(Played(row, outcome, True, ()))
                continue
            view = RowView(catalog, sessions, row)
            outcome = cache.outcome(shape, view)
            if outcome is None and parse_round >= _PARALLEL_ROUNDS:
                outcome = self._parse_now(shape, view)
            if outcome is not None:
                self.played.append(self._play(row, outcome, view))
                if len(catalog.changed) > changed_tables:
                    settled, changed_tables = {}, len(catalog.changed)
                elif is_plain and self._is_settled(outcome):
                    settled[shape] = outcome
            elif parse_round or first.takes(row, shape):
                task = cache.task(shape, view)
                wanted.setdefault(shape.task_key(task.tables), (shape, task))
        return list(wanted.values())

    def _is_settled(self, outcome: Outcome) -> bool:
        """Whether it leaves nothing for later rows, and its tables are the same at all times."""
        if outcome.temps or outcome.crossed or outcome.defaults or outcome.schemas:
            return False
        changed = self.catalog.changed
        return not any(
            table.own_scope or table.is_search or table.ddl or table in changed
            for table, _ in outcome.depends
        )

    def _in_session(self, row: Row, shape: Shape) -> Shape:
        """The row's shape under the database and schema that an earlier USE chose."""
        key = row.parse_key
        stated = None if key.defaults_assumed else key.database
        if row.scope is None or row.reporter != PARSED or (stated and key.schema):
            return shape
        version = self.sessions.before(row.scope, DEFAULTS, PARSED, row.order)
        use = version.content.part if version and version.content else None
        if not isinstance(use, Use) or stated not in (None, use.database):
            return shape
        return self.cache.shapes_of([key._replace(database=use.database, schema=use.schema)])[0]

    def _parse_now(self, shape: Shape, view: RowView) -> Outcome:
        # A parse that lacked a table shows its name, so the next task includes it.
        while (outcome := self.cache.outcome(shape, view)) is None:
            self.cache.queue.start([(shape, self.cache.task(shape, view))])
            self.cache.queue.finish()
        return outcome

    def _play(self, row: Row, outcome: Outcome, view: RowView) -> Played:
        """Applies the outcome to the session and the catalog, for the rows that follow."""
        if outcome.presence:
            self.catalog.members.shown.append(outcome.presence)
        was_read = row.earlier_gaps is not None or row.recalled
        counts = not was_read or adds_to_earlier_result(row, outcome)
        if not counts and not has_expired(row, outcome, self.sessions):
            return Played(row, outcome, False, ())
        via: Via = ()
        if outcome.crossed:
            versions = [view.version(table) for table in outcome.crossed]
            via = tuple(dict.fromkeys(step for v in versions if v for step in v.via))
        if outcome.temps:
            self._fill_temps(row, outcome, view, via)
        if outcome.defaults and row.scope is not None:
            version = Version(row.order, row.execution, row.at, outcome.defaults, ())
            self.sessions.add(TempKey(row.scope, DEFAULTS, PARSED), version)
        for table, schema in outcome.schemas:
            self.catalog.define(table, row.at, schema)
        return Played(row, outcome, counts, via)

    def _fill_temps(self, row: Row, outcome: Outcome, view: RowView, via: Via) -> None:
        onward = (*via, (row.id, outcome.shape.text_key))[-_STATEMENTS_ON_THE_WAY:]
        for table, content in outcome.temps:
            scope = row.scope_of(table)
            if scope is None:
                continue
            earlier = view.version(table) if table in outcome.crossed else None
            born_at = earlier.born_at if earlier else row.at
            if earlier and table in outcome.rewritten:
                # Native lineage does not say what a table lost, so this row's own is void too.
                born_at = row.at + 1
            version = Version(row.order, row.execution, born_at, content, onward if content else ())
            self.sessions.add(TempKey(scope, table.key, row.reporter), version)
