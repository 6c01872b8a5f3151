"""The catalog and the session as one row saw them."""

from dataclasses import replace

from collector.model.fields import with_names
from collector.model.names import AssetName
from collector.model.steps import TableSchema, Write, amended
from collector.sync.catalog.tables import CatalogDraft, Table
from collector.sync.plan.rows import Row
from collector.sync.sessions.contents import Content, content_of
from collector.sync.sessions.state import PARSED, Sessions, TempKey, Version

# What a name stood for: the key of a temporary table's content, a table's columns, or nothing.
State = int | TableSchema | None
_UNKNOWN = TableSchema((), complete=False)


class RowView:
    """The tables just before the row ran. A temporary table hides a permanent one of its name."""

    __slots__ = ("_sessions", "catalog", "has_temps", "row")

    def __init__(self, catalog: CatalogDraft, sessions: Sessions, row: Row) -> None:
        self.catalog = catalog
        self._sessions = sessions
        self.row = row
        # Without any, only a scratch table can be temporary. A replay loads its sessions first.
        self.has_temps = row.scope in sessions.scopes or bool(row.work_tables)

    def state(self, table: Table) -> State:
        # This runs for every table of every row, so the common cases make no calls.
        if table.own_scope or self.has_temps:
            version = self.version(table)
            if version is not None and version.content is not None:
                return version.content.key
        if table.is_search:
            return self.catalog.schema_at(table, self.row.at)
        table = self.catalog.changed.get(table, table)
        return table.schema_at(self.row.at) if table.ddl else table.catalog

    def is_scratch(self, name: AssetName) -> bool:
        table = self.catalog.get(name)
        return table.own_scope is not None or table in self.row.work_tables

    def version(self, table: Table) -> Version | None:
        row = self.row
        scope = row.scope_of(table)
        if scope is None:
            return None
        parsed = self._sessions.before(scope, table.key, PARSED, row.order)
        return parsed if row.reporter == PARSED else self._native(scope, table, parsed)

    def _native(self, scope: int, table: Table, parsed: Version | None) -> Version | None:
        """For native lineage: our parse says which tables are temporary, and earlier native rows
        say what they hold."""
        row = self.row
        same_instant = self._sessions.at_instant(TempKey(scope, table.key, PARSED), row.at)
        own = next((v for v in same_instant if v.execution == row.execution), None)
        is_read = any(
            isinstance(step, Write) and table.name in step.sources for step in row.parse_key.steps
        )
        if own and own.content and own.born_at == row.at and not is_read:
            assert isinstance(own.content.part, Write)
            empty = Write(table.name, schema=own.content.part.schema)
            return own._replace(content=content_of(empty), via=())
        native = self._sessions.before(scope, table.key, row.reporter, row.order)
        if parsed is None or native is None:
            return parsed or native
        return native if parsed.content and native.order[0] >= parsed.born_at else parsed

    def content(self, table: Table) -> Content | None:
        version = self.version(table)
        return version.content if version else None

    def last_write(self, table: Table) -> Write | None:
        """It has a temporary table's kind and columns, but maybe not all of its sources."""
        content = self.content(table)
        return content.part if content and isinstance(content.part, Write) else None

    def columns(self, table: Table) -> TableSchema | None:
        temp = self.last_write(table) if self.has_temps or table.own_scope else None
        return (temp.schema or _UNKNOWN) if temp else self.catalog.schema_at(table, self.row.at)


class RecordingCatalog:
    """Answers lookups from a view, and records which tables were asked for."""

    def __init__(self, view: RowView, as_empty: Table | None) -> None:
        """The temporary table `as_empty` is shown without its rows."""
        self._view = view
        self._as_empty = as_empty
        self.asked: dict[Table, None] = {}

    def _table(self, name: AssetName) -> Table:
        table = self._view.catalog.get(name)
        self.asked[table] = None
        return table

    def temp(self, name: AssetName, /) -> Write | None:
        table = self._table(name)
        if not (self._view.has_temps or table.own_scope):
            return None
        if table is self._as_empty and (last := self._view.last_write(table)):
            emptied = with_names(last, lambda *_: None, lambda _: None)
            return replace(emptied, target=name, sources=(), passthrough=())
        content = self._view.content(table)
        held = content.whole() if content else None
        return held if held is None or held.target == name else amended(held, target=name)

    def schema(self, name: AssetName, /) -> TableSchema | None:
        return self._view.catalog.schema_at(self._table(name), self._view.row.at)
