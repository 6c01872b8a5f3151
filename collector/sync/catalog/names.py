"""Turning a source's names into stored ones, and leaving out what must not be stored."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import translate
from functools import lru_cache
from itertools import compress
from operator import attrgetter, itemgetter
from typing import TypeVar

from collector.dialects import Dialect
from collector.model.fields import with_names
from collector.model.flows import Dropped
from collector.model.keys import key_of, storable, storable_json
from collector.model.names import AssetKind, AssetName, is_scratch, search_key
from collector.model.problems import Problem, ProblemCode
from collector.model.reads import ReadSet, TableRead, by_table, table_read
from collector.model.records import Job
from collector.model.steps import (
    ColumnFlow,
    FieldFlow,
    FieldUse,
    IndirectUse,
    WindowUse,
    Write,
    amended,
)
from collector.model.tuples import all_as
from collector.sync.catalog.linked import Owner

_REMEMBERED_NAMES = 100_000
_SOURCE = itemgetter(0)
# The other parts of a write that name tables. Most writes have none of them.
_DETAILS = attrgetter(
    "fields", "field_uses", "windows", "passthrough", "source_folders", "own_uses"
)
_Use = TypeVar("_Use", bound=ColumnFlow | IndirectUse | FieldFlow | FieldUse | WindowUse)


@dataclass(slots=True)
class Mapped:
    """A statement's writes and drops in stored names, and what had to be left out."""

    writes: list[Write] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    excluded_edges: int = 0


def _matcher(patterns: Sequence[str]) -> re.Pattern[str] | None:
    """A pattern also covers what lies under it: SHOP.RAW covers SHOP.RAW.ORDERS."""
    globs = [search_key(pattern) + rest for pattern in patterns for rest in ("", ".*")]
    return re.compile("|".join(map(translate, globs))) if globs else None


def _in_any_schema(patterns: Sequence[str]) -> list[str]:
    """A pattern without a dot may also be the name of a schema or a table."""
    return [*patterns, *(f"*.{pattern}" for pattern in patterns if "." not in pattern)]


def _is_metadata(name: AssetName) -> bool:
    """Every client browses INFORMATION_SCHEMA, and nobody asks who reads it."""
    return ".information_schema." in f".{search_key(name.name)}"


def _with_fields(reported: TableRead, parsed: TableRead | None) -> TableRead:
    if parsed is None or parsed.unknown_columns or reported.fields:
        return reported
    return reported._replace(fields=tuple(f for f in parsed.fields if f[0] in reported.columns))


def _moved(uses: tuple[_Use, ...], places: Mapping[AssetName, AssetName]) -> tuple[_Use, ...]:
    """Flows or uses of one type with their sources' stored names, less those that have none."""
    if not uses:
        return ()
    sources, *rest = zip(*uses, strict=True)
    found = list(map(places.get, sources))
    moved = zip(found, *rest, strict=True)
    return all_as(type(uses[0]), compress(moved, found))


class NameMapper:
    def __init__(
        self,
        namespace: str,
        dialect: Dialect,
        database_namespaces: Mapping[str, str],
        table_at: Callable[[AssetName], AssetName | None],
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        scratch: Sequence[str] = (),
        not_scratch: Sequence[str] = (),
        linked: Mapping[str, Owner] | None = None,
        parent_of: Callable[[AssetName], AssetName | None] | None = None,
    ) -> None:
        """`table_at` gives the table whose files lie at a path, and `parent_of` a partition's."""
        self._table_at = table_at
        self.parent_of = parent_of or (lambda _: None)
        self.namespace = namespace
        self.dialect = dialect
        self._database_namespaces = database_namespaces
        self._linked = linked or {}
        self._include = _matcher(include)
        self._exclude = _matcher(exclude)
        self._scratch = _matcher(_in_any_schema(scratch))
        self._not_scratch = _matcher(_in_any_schema(not_scratch))
        self._node = lru_cache(_REMEMBERED_NAMES)(self._find_node)
        self.name = lru_cache(_REMEMBERED_NAMES)(self._stored_name)

    def _stored_name(self, name: AssetName) -> AssetName:
        namespace = self.namespace
        if owner := self._owner(name):
            name = owner.table(self.dialect.parts(name)[1:])
        if self._database_namespaces and not name.namespace:
            namespace = self._database_namespaces.get(self.dialect.parts(name)[0], namespace)
        stored = name.within(namespace)
        whole = stored.name + stored.namespace
        return stored if storable(whole) is whole else AssetName(*map(storable, stored))

    def used_as(self, stored: AssetName) -> list[AssetName]:
        """The names by which this source's statements mean a stored table."""
        names = [AssetName(stored.name)]
        for database, owner in self._linked.items():
            if parts := owner.parts(stored):
                names.append(self.dialect.table(database, *parts))
        return [name for name in names if self.name(name) == stored]

    def _owner(self, name: AssetName) -> Owner | None:
        if not self._linked or name.namespace:
            return None
        database, *rest = self.dialect.parts(name)
        return self._linked.get(database) if len(rest) > 1 else None

    def _column(self, table: AssetName, column: str) -> str:
        if not self._linked:
            return column
        owner = self._owner(table)
        return owner.column(column) if owner else self.dialect.column(column, quoted=True)

    def _with_owners_columns(self, write: Write) -> Write:
        """Trino's `id` of a Snowflake table is Snowflake's `ID`."""
        return with_names(
            write,
            lambda table, column: (table, self._column(table, column)),
            lambda column: self._column(write.target, column),
        )

    def job(self, job: Job) -> Job:
        return job if job.namespace else job._replace(namespace=self.namespace)

    def is_excluded(self, stored: AssetName) -> bool:
        return bool(self._exclude and self._exclude.match(search_key(stored.label)))

    def is_scratch(self, name: AssetName) -> bool:
        """By the tools' known names and the source's own patterns."""
        if self._is_exempt(name):
            return False
        return is_scratch(name) or bool(
            self._scratch and self._scratch.match(search_key(name.label))
        )

    def may_be_work_table(self, name: AssetName) -> bool:
        # A name that ends in * stands for all of a table's date shards.
        is_table = name.implied_kind is AssetKind.TABLE and not name.name.endswith("*")
        is_apart = self.dialect.is_temp_name(name) or self._is_exempt(name) or self.parent_of(name)
        return is_table and not is_apart

    def _is_exempt(self, name: AssetName) -> bool:
        return bool(self._not_scratch and self._not_scratch.match(search_key(name.label)))

    def may_store(self, name: AssetName) -> bool:
        node = self._node(name)
        return node is not None and not self.is_excluded(node)

    def map(self, writes: Iterable[Write], dropped: Iterable[Dropped]) -> Mapped:
        mapped = Mapped()
        for write in writes:
            self._map_write(self._with_owners_columns(write) if self._linked else write, mapped)
        mapped.dropped = [
            Dropped(self.name(n), column)
            for n, column in dropped
            if self.may_store(n) and not self.parent_of(n)
        ]
        return mapped

    def read_set(
        self, reads: Iterable[TableRead], fields_from: ReadSet | None = None
    ) -> ReadSet | None:
        """The reads in stored names. None if no table of theirs may be stored.

        A warehouse reports whole columns, and `fields_from`, our parse, tells their fields.
        """
        kept = []
        for read in reads:
            name = read.table
            node = self._node(name)
            if node is None or self.dialect.is_temp_name(name) or self.is_scratch(name):
                continue
            if self.is_excluded(node) or not self._matches_include(node) or _is_metadata(node):
                continue
            if node.implied_kind is AssetKind.TABLE:
                paths = ((self._column(name, column), *path) for column, *path in read.paths)
                spelled = (tuple(map(storable, path)) for path in paths)
                kept.append(table_read(node, spelled, read.unknown_columns))
            else:
                kept.append(TableRead(node))
        tables = by_table(kept)
        if parsed := fields_from and {read.table: read for read in fields_from.tables}:
            tables = tuple(_with_fields(read, parsed.get(read.table)) for read in tables)
        return ReadSet(key_of(storable_json(tables)), tables) if tables else None

    def unresolved_reads(self, reads: Iterable[TableRead]) -> list[Problem]:
        return self._unresolved(read.table for read in reads if not _is_metadata(read.table))

    def _unresolved(self, names: Iterable[AssetName]) -> list[Problem]:
        """The problem of the names that lack their database or schema, if there are any."""
        partial = [name.name for name in names if self._node(name) is None]
        message = (
            f"{', '.join(dict.fromkeys(partial))}: no database or schema is known for this; "
            "give the source a default database and schema (--database, --schema)"
        )
        return [Problem(ProblemCode.UNRESOLVED_NAME, message)] if partial else []

    def _matches_include(self, name: AssetName) -> bool:
        label = search_key(name.label).removeprefix("@")
        return self._include is None or bool(self._include.match(label))

    def _find_node(self, name: AssetName) -> AssetName | None:
        """None for a name that lacks its database or schema."""
        if not self.dialect.is_complete(name):
            return None
        stored = self.name(self.parent_of(name) or name)
        if stored.implied_kind is AssetKind.PATH:
            whole = stored.without_partitions()
            found = (self._table_at(path) for path in dict.fromkeys((stored, whole)))
            return next(filter(None, found), whole)
        return stored

    def _is_included(self, write: Write, target: AssetName, sources: Iterable[AssetName]) -> bool:
        if self._include is None:
            return True
        # Dashboards and files lie outside any database, and go with the tables they read.
        is_outside = target.implied_kind is AssetKind.PATH or write.kind is AssetKind.DASHBOARD
        names = [target, *sources] if is_outside else [target]
        return any(map(self._matches_include, names))

    def _map_write(self, write: Write, mapped: Mapped) -> None:
        named = dict.fromkeys((*write.sources, *map(_SOURCE, write.columns)))
        target = self._node(write.target)
        nodes = kept = {name: node for name in named if (node := self._node(name))}
        if named and (target is None or len(nodes) < len(named)):
            mapped.problems += self._unresolved((write.target, *named))
        if target is None:
            return
        if self.is_excluded(target) or not self._is_included(write, target, nodes.values()):
            mapped.excluded_edges += len(nodes)
            return
        if self._exclude:
            kept = {name: node for name, node in nodes.items() if not self.is_excluded(node)}
            mapped.excluded_edges += len(nodes) - len(kept)
        named_as = self.name(write.target)
        # Writing one partition anew leaves the others as they were.
        replaces = write.replaces and not self._is_partition(write.target, named_as)
        places = kept | {write.target: target}
        stored = amended(
            write,
            target=target,
            columns=_moved(write.columns, places),
            indirect=_moved(write.indirect, places),
            kind=write.kind if target == named_as else None,
            replaces=replaces,
            sources=tuple(dict.fromkeys(filter(target.__ne__, kept.values()))),
            all_sources=write.all_sources and len(kept) == len(named),
        )
        if any(_DETAILS(write)):
            stored = self._with_stored_details(stored, kept, places)
        mapped.writes.append(stored)

    def _is_partition(self, name: AssetName, stored: AssetName) -> bool:
        return stored != stored.without_partitions() or self.parent_of(name) is not None

    def _with_stored_details(
        self,
        write: Write,
        sources: Mapping[AssetName, AssetName],
        places: Mapping[AssetName, AssetName],
    ) -> Write:
        return amended(
            write,
            fields=_moved(write.fields, places),
            field_uses=_moved(write.field_uses, places),
            windows=_moved(write.windows, places),
            passthrough=tuple(sources[name] for name in write.passthrough if name in sources),
            source_folders=tuple((sources[n], f) for n, f in write.source_folders if n in sources),
            own_uses=tuple(
                use._replace(source=write.target, column=self._column(use.source, use.column))
                for use in write.own_uses
            ),
        )
