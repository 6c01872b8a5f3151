"""A row on its way through a batch, and the tables as that row saw them."""

from dataclasses import dataclass, replace

from collector.model.flows import Provenance
from collector.model.names import AssetName
from collector.model.records import Job
from collector.model.steps import TableSchema, Write
from collector.sync.cache.shapes import ParseKey
from collector.sync.catalog.tables import KnownTables, Table
from collector.sync.sessions.contents import Content, content_of
from collector.sync.sessions.state import PARSED, Order, Place, Sessions, Version

# What a name stood for: the key of a temporary table's content, a table's columns, or nothing.
State = int | TableSchema | None
_UNKNOWN = TableSchema((), complete=False)


@dataclass(slots=True, eq=False)
class Row:
    id: str
    at: int
    order: Order
    subject: ParseKey
    # As it was written, with its literals. It is parsed, and masked before anything is stored.
    text: str
    scope: int | None
    provenance: Provenance
    execution: int = 0
    record: int = 0
    # PARSED, or the key of the relation of native lineage that it comes from.
    lane: int = PARSED
    user: str | None = None
    job: Job | None = None
    run_id: str | None = None
    # For a row that was read before: it counts again only with fewer gaps than this.
    earlier_gaps: int | None = None
    # For an open row: it also counts again if its temporary tables have another key than this.
    earlier_temps: int | None = None
    # It comes from the store, and is not among the rows that this sync read.
    recalled: bool = False


class View:
    """The catalog and the session just before one row."""

    __slots__ = ("_sessions", "_tables", "row")

    def __init__(self, tables: KnownTables, sessions: Sessions, row: Row) -> None:
        self._tables = tables
        self._sessions = sessions
        self.row = row

    def state(self, table: Table) -> State:
        # Most sessions never make a temporary table, and this runs for every table of every row.
        if table.own_scope or self.row.scope in self._sessions.scopes:
            version = self.version(table)
            if version is not None and version.content is not None:
                return version.content.key
        return table.schema_at(self.row.at) if table.ddl else table.catalog

    def version(self, table: Table) -> Version | None:
        row = self.row
        scope = table.own_scope or row.scope
        if scope is None:
            return None
        parsed = self._sessions.before(scope, table.key, PARSED, row.order)
        return parsed if row.lane == PARSED else self._native(scope, table, parsed)

    def _native(self, scope: int, table: Table, parsed: Version | None) -> Version | None:
        """Our parse says what is temporary; the warehouse's own rows say what it holds."""
        row = self.row
        same_instant = self._sessions.at_instant(Place(scope, table.key, PARSED), row.at)
        own = next((v for v in same_instant if v.execution == row.execution), None)
        is_read = any(
            isinstance(step, Write) and table.name in step.sources for step in row.subject.steps
        )
        if own and own.content and own.born_at == row.at and not is_read:
            assert isinstance(own.content.part, Write)
            empty = Write(table.name, schema=own.content.part.schema)
            return own._replace(content=content_of(empty), via=())
        native = self._sessions.before(scope, table.key, row.lane, row.order)
        if parsed is None or native is None:
            return parsed or native
        return native if parsed.content and native.order[0] >= parsed.born_at else parsed

    def content(self, table: Table) -> Content | None:
        version = self.version(table)
        return version.content if version else None

    def outline(self, table: Table) -> Write | None:
        """A temporary table's kind and columns. It may lack some of what the table holds."""
        content = self.content(table)
        return content.part if content and isinstance(content.part, Write) else None

    def columns(self, table: Table) -> TableSchema | None:
        temp = self.outline(table)
        return (temp.schema or _UNKNOWN) if temp else table.schema_at(self.row.at)


class RecordingCatalog:
    """Answers the stitcher from a view, and remembers what it was asked."""

    def __init__(self, tables: KnownTables, view: View, as_empty: Table | None) -> None:
        """The temporary table `as_empty` is shown without its rows."""
        self._tables = tables
        self._as_empty = as_empty
        self._view = view
        self.asked: dict[Table, None] = {}

    def _table(self, name: AssetName) -> Table:
        table = self._tables.get(name)
        self.asked[table] = None
        return table

    def temp(self, name: AssetName, /) -> Write | None:
        table = self._table(name)
        if table is self._as_empty and (outline := self._view.outline(table)):
            return replace(
                outline, target=name, sources=(), columns=(), indirect=(), passthrough=()
            )
        content = self._view.content(table)
        held = content.whole() if content else None
        return held and replace(held, target=name)

    def schema(self, name: AssetName, /) -> TableSchema | None:
        return self._table(name).schema_at(self._view.row.at)
