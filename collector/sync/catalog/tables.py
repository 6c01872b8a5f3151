"""Each permanent table's columns at any moment of the history."""

import sys
from bisect import bisect_right, insort
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter

from collector.dialects import Dialect
from collector.model.fields import nested_types
from collector.model.keys import asset_key, key_of
from collector.model.lookups import is_search
from collector.model.names import AssetName, last_part, search_key
from collector.model.steps import AlterColumns, Context, TableSchema
from collector.model.types import ColumnType, parse_type
from collector.store.merge.catalog import DdlVersion, TableHistory
from collector.store.state.members import Member
from collector.store.state.reader import StateReader
from collector.sync.catalog.members import Members
from collector.sync.catalog.names import NameMapper

_AT = attrgetter("at")
_FEW_NAMESAKES = 8
_NO_HISTORY = TableHistory()

_Types = tuple[tuple[str, str], ...]
# A DDL version keeps the table's location among its types, under this name that no column has.
_LOCATION = ""


@dataclass(slots=True, eq=False)
class Table:
    """A permanent table's name as statements use it, with its columns over time."""

    name: AssetName
    stored_name: AssetName
    key: int
    # The scope of a table that is followed by its name, across sessions.
    name_scope: int
    # The same for a scratch table, which always is.
    own_scope: int | None
    qualifiers: tuple[str, ...]
    # Whether a catalog lists it, since when with these columns, and the columns.
    listed: bool = False
    listed_at: int = 0
    catalog: TableSchema | None = None
    ddl: list[DdlVersion] = field(default_factory=list)
    # The times of the DDL that earlier syncs stored.
    known_changes: frozenset[int] = frozenset()
    # It is no table, but a search for tables by the start of their names.
    is_search: bool = False

    def schema_at(self, at: int) -> TableSchema | None:
        if not self.ddl:
            return self.catalog
        place = bisect_right(self.ddl, at, key=_AT)
        if place == 0:
            return _schema(self.ddl[0].earlier, self.ddl[0].types) or self.catalog
        version = self.ddl[place - 1]
        if self.catalog and version.at < self.listed_at <= at:
            return self.catalog
        return _schema(version.columns, version.types) or self.catalog

    def before(
        self, changes: Sequence[tuple[int, AlterColumns]], dialect: Dialect
    ) -> DdlVersion | None:
        """The columns before these ALTERs, when the catalog shows the table after them."""
        first = changes[0][0]
        if self.catalog is None or (self.ddl and self.ddl[0].at < first):
            return None
        key, columns, in_order = dialect.column_key, list(self.catalog.columns), True
        for _, change in reversed(changes):
            if change.result:
                columns = [c for c in columns if key(c) not in map(key, change.added)]
                # Nothing tells where a column stood before it was moved.
                in_order &= bool(change.added)
            # An added column that is not last was there already (ADD COLUMN IF NOT EXISTS).
            while len(columns) > 1 and key(columns[-1]) in map(key, change.added):
                columns.pop()
            old_names = {key(new): old for old, new in change.renamed}
            columns = [old_names.get(key(column), column) for column in columns]
            gone = [column for column in change.dropped if key(column) not in map(key, columns)]
            columns, in_order = columns + gone, in_order and not gone
        if in_order and tuple(columns) == self.catalog.columns:
            return None
        types = tuple(typed for typed in self.catalog.types if typed[0] in columns)
        if not in_order:
            return DdlVersion(first - 1, None, (*columns, "*"), types)
        return DdlVersion(first - 1, tuple(columns), tuple(columns), types)


Ddl = Sequence[tuple[Table, DdlVersion]]


def name_scope(source: str, table_key: int) -> int:
    return key_of(source, "scratch", str(table_key))


def _schema(columns: tuple[str, ...] | None, types: _Types) -> TableSchema | None:
    if not columns:
        return None
    complete = columns[-1] != "*"
    url = next((text for column, text in types if column == _LOCATION), "")
    typed = nested_types(each for each in types if each[0] != _LOCATION)
    return TableSchema(columns if complete else columns[:-1], complete, typed, url)


def _fields(schema: TableSchema | None) -> list[tuple[str, ColumnType]]:
    return [(column, parse_type(text)) for column, text in schema.types] if schema else []


def _qualifiers(name: AssetName) -> tuple[str, ...]:
    return tuple(map(sys.intern, search_key(name.name).split(".")[:-1]))


class KnownTables:
    """The stored catalog, read a few names at a time."""

    def __init__(self, stored: StateReader, source: str, names: NameMapper) -> None:
        self._stored = stored
        self._source = source
        self._names = names
        self._histories: dict[AssetName, TableHistory] = {}
        self._tables: dict[AssetName, Table] = {}
        self._by_last_part: dict[str, list[Table]] = {}
        self._by_prefix: dict[str, dict[str, Member]] = {}

    def __len__(self) -> int:
        return len(self._tables) + len(self._by_last_part)

    def load(self, last_parts: Iterable[str]) -> None:
        wanted = set(last_parts).difference(self._by_last_part)
        if not wanted:
            return
        self._by_last_part.update({part: [] for part in wanted})
        found = self._stored.tables(wanted)
        self._histories.update(found)
        for stored_name in found:
            for name in self._names.used_as(stored_name):
                self.get(name)

    def get(self, name: AssetName) -> Table:
        if table := self._tables.get(name):
            return table
        stored_name, part = self._names.name(name), last_part(name.name)
        if part not in self._by_last_part:
            self.load([part])
        if name not in self._tables:
            key, history = asset_key(stored_name), self._histories.get(stored_name, _NO_HISTORY)
            scope = name_scope(self._source, key)
            own_scope = scope if self._names.is_scratch(name) else None
            types = history.types and nested_types(history.types)
            catalog = TableSchema(history.columns, True, types) if history.columns else None
            if parent := self._names.parent_of(name):
                catalog = self.get(parent).catalog
            listing = history.listed, history.listed_at, catalog
            table = Table(name, stored_name, key, scope, own_scope, _qualifiers(name), *listing)
            table.ddl += history.ddl
            table.is_search = is_search(name)
            if history.ddl:
                table.known_changes = frozenset(map(_AT, history.ddl))
            self._tables[name] = table
            self._by_last_part[part].append(table)
        return self._tables[name]

    def has_named(self, part: str) -> bool:
        """Whether a catalog lists, or DDL has made, a table with this last part."""
        self.load([part])
        return any(table.listed or table.ddl for table in self._by_last_part[part])

    def named(self, words: Set[str], context: Context) -> list[Table]:
        """The loaded tables that a text with these words is likely to mean."""
        namesakes = list(filter(None, map(self._by_last_part.get, sorted(words))))
        if max(map(len, namesakes), default=0) <= _FEW_NAMESAKES:
            return list(chain.from_iterable(namesakes))
        # With a schema for each tenant, thousands of tables share a name.
        near = {*words, search_key(context.database or ""), search_key(context.schema or "")}
        near.update(*map(_qualifiers, filter(None, (context.target, *context.hints))))
        return [t for tables in namesakes for t in tables if near.issuperset(t.qualifiers)]

    def starting(self, prefix: str) -> dict[str, Member]:
        """The source's stored tables whose names start so, as of the last batch."""
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = {
                name.name: member
                for name, member in self._stored.tables_starting(prefix).items()
                if self._names.name(AssetName(name.name)) == name
            }
        return self._by_prefix[prefix]

    def add_ddl(self, ddl: Ddl) -> None:
        """Takes in a batch's DDL once it is stored, which saves reading it back."""
        self._by_prefix.clear()
        for table, version in ddl:
            insort(table.ddl, version, key=_AT)


class CatalogDraft:
    """The known tables with one replay's DDL on top. A table is copied before it is changed."""

    def __init__(
        self,
        known: KnownTables,
        ddl: Ddl = (),
        created: Mapping[Table, TableSchema] | None = None,
        created_at: Mapping[str, int] | None = None,
    ) -> None:
        self.get = known.get
        self.members = Members(known.starting, created_at or {})
        self.changed = {t: replace(t, catalog=c, ddl=[*t.ddl]) for t, c in (created or {}).items()}
        self.ddl: list[tuple[Table, DdlVersion]] = []
        for table, version in ddl:
            self._add(table, version)

    def current(self, table: Table) -> Table:
        return self.changed.get(table, table)

    def schema_at(self, table: Table, at: int) -> TableSchema | None:
        if table.is_search:
            return self.members.answer(table.name, at)
        return self.changed.get(table, table).schema_at(at)

    def define(self, table: Table, at: int, schema: TableSchema | None) -> None:
        columns, types = (
            (schema.columns, schema.types) if schema and schema.complete else (None, ())
        )
        current = self.current(table)
        listed, before = current.catalog, current.schema_at(at)
        if listed and listed.columns == columns and not nested_types(types):
            # CREATE TABLE AS states no types, and the catalog knows them.
            types = listed.types
        url = schema.location if schema and columns else ""
        types += ((_LOCATION, url),) if url else ()
        after = _schema(columns, types) or listed
        is_same = (after and after[:2], _fields(after)) == (before and before[:2], _fields(before))
        if not is_same or url != (before.location if before else ""):
            self._add(table, DdlVersion(at, columns, types=types))

    def _add(self, table: Table, version: DdlVersion) -> None:
        if table not in self.changed:
            self.changed[table] = replace(table, ddl=[*table.ddl])
        insort(self.changed[table].ddl, version, key=_AT)
        self.ddl.append((table, version))
