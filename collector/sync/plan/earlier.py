"""Gives each row the routines, variables and query results that it uses of earlier rows.

They become part of its parse key, so a parse is never reused after one of them has changed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from collector.analysis.sql.declarations import (
    Declared,
    procedure_variables,
    script_variables,
    variables_after,
)
from collector.analysis.sql.masking import mentioned_names, shape_of
from collector.analysis.stored_routines import definitions_in, is_sql
from collector.dialects import Dialect
from collector.model.keys import key_of
from collector.model.names import last_part, search_key
from collector.model.routines import Earlier, EarlierQuery, RoutineDefinition, SessionMemory
from collector.sync.cache.shapes import Shape
from collector.sync.cache.uses import builds_names, called_words
from collector.sync.catalog.routines import RoutinesDraft
from collector.sync.plan.rows import Row
from collector.sync.plan.source_cache import SourceCache
from collector.sync.sessions.memory import DECLARATIONS, LAST_ROWS, Position, recalled, remember
from collector.sync.sessions.state import PARSED, Sessions

MOST_QUERIES = 5
_DECLARED = DECLARATIONS, PARSED
_MOST_ROUTINES = 200
_NAME = re.compile(r"""[\w$"`-]++(?:\.[\w$"`-]++){0,2}""")
_SCANS_THE_LAST = re.compile(r"(?i)RESULT_SCAN\s*+\(\s*+LAST_QUERY_ID\s*+\(\s*+\)")

_words_of = lru_cache(maxsize=1024)(mentioned_names)
_variables_of = lru_cache(maxsize=256)(procedure_variables)


@lru_cache(maxsize=256)
def _definitions(
    text: str, dialect: Dialect, database: str | None, schema: str | None
) -> tuple[Declared, ...]:
    return tuple(definitions_in(text, dialect, database, schema))


@lru_cache(maxsize=256)
def _script_memory(text: str, dialect: Dialect, database: str | None) -> SessionMemory:
    routines = (declared.routine for declared in definitions_in(text, dialect, database, None))
    temporary = tuple(routine for routine in routines if routine.temporary and routine.text)
    return SessionMemory(tuple(script_variables(text, dialect).items()), temporary)


class EarlierRows:
    """One replay's routines, and its sessions' declarations."""

    def __init__(self, cache: SourceCache, sessions: Sessions, rows: Sequence[Row]) -> None:
        self._cache = cache
        self._sessions = sessions
        self._rows = rows
        self.routines = RoutinesDraft(cache.routines)

    def shape_for(self, row: Row, shape: Shape) -> Shape:
        """The row's shape with what it uses. Takes in what the row declares, for later rows."""
        # This runs for every row, and nearly all of them use and declare nothing.
        held = self._sessions.scopes.get(row.scope or 0)
        is_alone = not (row.script_text or (held and _DECLARED in held))
        words = self.routines.words
        if is_alone and shape.uses.is_plain and (not words or words.isdisjoint(shape.words)):
            return shape
        if row.reporter != PARSED or not row.text:
            return shape
        memory = recalled(self._sessions, DECLARATIONS, row.scope, row.order)
        earlier = self._used(row, shape, memory)
        if not (shape.uses.is_plain or row.recalled) and shape.parse_key.is_sql:
            self._declare(row, shape, memory)
        if not any(earlier):
            return shape
        return self._cache.shapes_of([shape.parse_key._replace(earlier=earlier)])[0]

    def _used(self, row: Row, shape: Shape, memory: SessionMemory) -> Earlier:
        key, values, temporary = shape.parse_key, dict(memory.variables), memory.routines
        if row.script_text:
            script = _script_memory(row.script_text, self._cache.dialect, key.database)
            values, temporary = values | dict(script.variables), temporary + script.routines
            values |= dict.fromkeys(self._procedures_variables(row, row.script_text))
        queries = self._scanned(row, shape, values) if shape.uses.scans_result else ()
        texts = [key.text, *(query.text for query in queries)]
        routines = self._called(row, shape, texts, temporary)
        texts += (routine.text or "" for routine in routines)
        if not (values or routines or queries or shape.uses.defines_routine):
            return Earlier()
        is_dynamic = any(map(builds_names, texts))
        used = [n for n in values if n in shape.words or any(n in _words_of(t) for t in texts[1:])]
        if is_dynamic and used:
            # SQL in a variable may name further variables.
            used = list(values)
        variables = tuple((name, values[name] if is_dynamic else None) for name in sorted(used))
        takes_literals = shape.uses.calls_procedure or any(value for _, value in variables)
        is_exact = (is_dynamic and takes_literals) or any(query.id for query in queries)
        return Earlier(routines, variables, queries, key_of(row.text) if is_exact else 0)

    def _procedures_variables(self, row: Row, script: str) -> Iterator[str]:
        """Those of the script's procedures that have the row's statement in their body."""
        words, own = self.routines.words, "".join(row.parse_key.text.split()).rstrip(";")
        called = [*(called_words(script) & words)]
        for word in called:
            for routine in self.routines.at(word, row.at):
                if routine.kind == "PROCEDURE" and (text := routine.text):
                    called += (called_words(text) & words).difference(called)
                    if own in "".join(text.split()):
                        yield from _variables_of(text, self._cache.dialect)

    def _called(
        self, row: Row, shape: Shape, texts: Iterable[str], temporary: Sequence[RoutineDefinition]
    ) -> tuple[RoutineDefinition, ...]:
        known = (
            self.routines.words.union(r.word for r in temporary)
            if temporary
            else self.routines.words
        )
        if known.isdisjoint(shape.words) and not shape.uses.scans_result:
            return ()
        key, met = shape.parse_key, set[RoutineDefinition]()
        found: list[RoutineDefinition] = []

        def add_called_by(text: str, schema: str | None) -> None:
            for word in sorted(called_words(text) & known):
                own = [routine for routine in temporary if routine.word == word]
                for routine in (*self.routines.at(word, row.at), *own):
                    is_wanted = routine not in met and self._may_mean(text, schema, routine)
                    is_covered = row.has_children and routine.kind == "PROCEDURE"
                    if is_wanted and not is_covered and len(met) < _MOST_ROUTINES:
                        met.add(routine)
                        add_called_by(routine.text or "", routine.schema)
                        found.append(routine)

        for text in texts:
            add_called_by(text, key.schema)
        return tuple(found)

    def _may_mean(self, text: str, schema: str | None, routine: RoutineDefinition) -> bool:
        """With a schema for each tenant, thousands of routines share a name."""
        home = "".join(routine.name[-2:-1])
        is_near = home in ("", schema or home, self._cache.dialect.tables.fallback_schema)
        return is_near or search_key(home) in _words_of(text)

    def _scanned(
        self, row: Row, shape: Shape, values: dict[str, str | None]
    ) -> tuple[EarlierQuery, ...]:
        before, text = self.statements_before(row), shape.parse_key.text.casefold()
        is_simple = len(_SCANS_THE_LAST.findall(text)) == text.count("result_scan")
        if is_simple and before and "result_scan" not in before[-1].text.casefold():
            return (before[-1]._replace(id=""),)
        named = (q for q in before[:-MOST_QUERIES] if q.id in values.values() or q.id in row.text)
        return (*named, *before[-MOST_QUERIES:])

    @cached_property
    def _by_session(self) -> dict[int | None, list[Row]]:
        found: dict[int | None, list[Row]] = {}
        for row in self._rows:
            if row.scope and row.reporter == PARSED:
                found.setdefault(row.scope, []).append(row)
        return found

    def statements_before(self, row: Row, *, inclusive: bool = False) -> list[EarlierQuery]:
        """The session's last statements: those of the batch, after any that were stored."""
        own = self._by_session.get(row.scope, [])
        place = own.index(row) + inclusive if own else 0
        rows = own[max(place - 20 * MOST_QUERIES, 0) : place]
        stored = recalled(self._sessions, LAST_ROWS, row.scope, row.order).queries
        ids = [query.id for query in stored]
        # Rows that are read again may overlap those that were stored.
        again = next((at for at, r in reversed([*enumerate(rows)]) if r.id in ids[-1:]), -1)
        rows = rows[again + 1 :]
        shapes = self._cache.shapes_of(r.parse_key for r in rows)
        return [*stored, *map(_as_query, rows, shapes)]

    def _declare(self, row: Row, shape: Shape, memory: SessionMemory) -> None:
        key, dialect, after = shape.parse_key, self._cache.dialect, memory
        if shape.uses.defines_routine and not key.problems:
            for declared in _definitions(row.text, dialect, key.database, key.schema):
                routine = self._cache.without_secrets(declared.routine)
                others = tuple(r for r in after.routines if not _replaces(routine, r))
                if routine.temporary or len(others) < len(after.routines):
                    after = after._replace(routines=(*others, routine) if routine.text else others)
                else:
                    self.routines.define(declared._replace(routine=routine), row.at)
        if shape.uses.sets_variable and row.scope:
            before = self.statements_before(row) if "last_query_id" in shape.words else []
            last_id = before[-1].id if before else None
            values = variables_after(row.text, dialect, dict(memory.variables), last_id)
            after = after._replace(variables=tuple(values.items()))
        if after != memory and row.scope:
            position = Position(row.scope, row.order, row.execution)
            remember(
                self._sessions, DECLARATIONS, position, after, lambda v: self._storable(row, v)
            )

    def _storable(self, row: Row, value: str) -> str | None:
        """A value may be a secret, unless it is seen to name a table, schema or statement."""
        cache, key = self._cache, row.parse_key
        if is_sql(value):
            return cache.source.without_secrets(shape_of(value, cache.dialect.name))
        if not _NAME.fullmatch(value):
            return None
        *qualifiers, last = search_key(value).split(".")
        homes = {search_key(part or "") for part in (key.database, key.schema)}
        if (qualifiers or [last])[0] in homes or cache.tables.has_named(last_part(value)):
            return value
        return value if any(query.id == value for query in self.statements_before(row)) else None


def _as_query(row: Row, shape: Shape) -> EarlierQuery:
    key = row.parse_key
    is_readable = shape.uses.is_query and not key.problems
    return EarlierQuery(row.id, key.text if is_readable else "", key.database, key.schema)


def _replaces(routine: RoutineDefinition, temporary: RoutineDefinition) -> bool:
    """A DROP need not say that its routine is temporary."""
    is_same = (routine.kind, routine.word, routine.signature) == (
        temporary.kind,
        temporary.word,
        temporary.signature,
    )
    return is_same and (routine.temporary or routine.text is None)
