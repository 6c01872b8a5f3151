"""CREATE for the objects that hold rows: tables, views and streams."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

from collector.analysis.sql.resolve.locations import path_table
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS
from collector.analysis.sql.resolve.values import COPIED, NOTHING, Row, Wildcard
from collector.analysis.sql.statements import (
    column_types,
    files,
    generated_columns,
    mapping,
    metric_views,
    semantic_views,
)
from collector.analysis.sql.statements.statement import NAMELESS, ColumnMapping, Statement, unread
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.repairs.operators import INTO_MODIFIERS
from collector.analysis.sql.syntax.tokens import is_word
from collector.model.names import AssetKind, AssetName, is_scratch
from collector.model.problems import Problem
from collector.model.steps import AlterColumns, TableSchema, Write, amended

_STREAM_COLUMNS = ("METADATA$ACTION", "METADATA$ISUPDATE", "METADATA$ROW_ID")
_REFRESHED = ("MATERIALIZED", "STREAMING", "LIVE")
_TRAILERS = (
    *("COPY GRANTS", "WITH DATA", "WITH NO DATA", "WITH NO SCHEMA BINDING", "WITH CHECK OPTION"),
    *("WITH CASCADED CHECK OPTION", "WITH LOCAL CHECK OPTION"),
)
_TRAILER_ENDS = frozenset(trailer.split()[-1] for trailer in _TRAILERS)
# What may follow a column's name where its type is left out.
_NO_TYPE = ("", "COMMENT", "MASK", "NOT")


@dataclass(frozen=True, slots=True)
class Creation:
    """What the words before an object's name say."""

    modifiers: frozenset[str]
    kind: AssetKind
    if_absent: bool

    @property
    def temporary(self) -> bool:
        in_pipeline = "LIVE" in self.modifiers and self.kind is AssetKind.VIEW
        return in_pipeline or not self.modifiers.isdisjoint(("TEMP", "TEMPORARY", "VOLATILE"))


CACHED = Creation(frozenset({"TEMPORARY"}), AssetKind.TABLE, if_absent=False)


def create(statement: Statement, cursor: Cursor, creation: Creation) -> None:
    session = statement.session
    target = _target(statement, cursor, creation)
    if creation.if_absent and creation.temporary and target in session.state.temps:
        return
    write = _write_of(statement, target, cursor, creation)
    # A catalog may list a table because of this very statement, so its query still counts.
    exists = session.is_temp(target) or not creation.temporary
    before = session.columns_of(target) if creation.if_absent and exists else None
    try:
        _fill(statement, cursor, write, creation)
    except Exception:
        _give_up(statement, write)
        raise
    if write.temporary:
        action = cursor.after("ON", "COMMIT")
        session.on_commit[target] = action.peek() if action else "PRESERVE"
    generated_columns.write(statement, target, _column_definitions(statement, cursor))
    if before:
        session.define(target, before, temporary=write.temporary)


def select_into(statement: Statement, query: Cursor, into: Cursor, scope: Scope) -> None:
    """`SELECT … INTO t`. `into` is what follows INTO."""
    modifiers = set()
    while is_word(into.peek(1)) and into.peek(1) != "FROM" and into.peek() in INTO_MODIFIERS:
        modifiers.add(into.take_any(INTO_MODIFIERS))
    creation = Creation(frozenset(modifiers), AssetKind.TABLE, if_absent=False)
    write = _write_of(statement, _target(statement, into, creation), into, creation)
    try:
        fill_new(statement, write, statement.resolver.read_query(query, scope), [])
    except Exception:
        _give_up(statement, write)
        raise


def create_unread(statement: Statement, cursor: Cursor, creation: Creation) -> None:
    """Reads the name alone, so that a temporary table is never later taken for a real one."""
    _give_up(
        statement, _write_of(statement, _target(statement, cursor, creation), cursor, creation)
    )


def _write_of(statement: Statement, target: AssetName, cursor: Cursor, creation: Creation) -> Write:
    return Write(
        target,
        kind=creation.kind,
        replaces=not creation.if_absent and not _keeps_rows(creation, cursor),
        temporary=creation.temporary or statement.session.dialect.is_temp_name(target),
    )


def _give_up(statement: Statement, write: Write) -> None:
    statement.session.define(write.target, None, temporary=write.temporary)
    if write.temporary:
        statement.steps.append(unread(write))


def _keeps_rows(creation: Creation, cursor: Cursor) -> bool:
    """CREATE OR ALTER, or OR REFRESH, of a table that other statements fill."""
    return not creation.modifiers.isdisjoint(("ALTER", "REFRESH")) and query_in(cursor) is None


def _target(statement: Statement, cursor: Cursor, creation: Creation) -> AssetName:
    session, parts = statement.session, statement.name_parts(cursor)
    if session.context.is_definition and session.context.target:
        return session.context.target
    if "GLOBAL" in creation.modifiers and (schema := session.dialect.tables.global_temp_schema):
        parts = [*session.parts_of(schema), parts[-1]]
    path = path_table(parts, session.dialect.name)
    return path or session.new(parts, temporary=creation.temporary)


def query_in(cursor: Cursor) -> Cursor | None:
    """The query that ends a CREATE, after options of any kind."""
    for at in cursor.tokens.level(cursor.at, cursor.end):
        if cursor.tokens.words[at] not in ("AS", "SELECT", "(", "WITH"):
            continue
        found = Cursor(cursor.tokens, at, cursor.end)
        if found.take("AS") and found.sees_query():
            return found
        if found.peek() == "SELECT" or (found.peek() == "(" and found.sees_query()):
            return found
        if found.peek() == "WITH" and found.peek(2) == "AS":
            return found
    return None


def _fill(statement: Statement, cursor: Cursor, write: Write, creation: Creation) -> None:
    resolver, query = statement.resolver, query_in(cursor)
    options = Cursor(cursor.tokens, cursor.at, query.at if query else cursor.end)
    definitions = _column_definitions(statement, options)
    types = statement.declared_types(definitions)
    names = _declared_columns(statement, options)
    if url := files.table_location(options):
        write = replace(write, location=url)
    if creation.kind is AssetKind.STREAM:
        _stream(statement, options, write)
    elif "SEMANTIC" in creation.modifiers and semantic_views.is_defined_in(cursor):
        with statement.session.inside(write.target):
            row = semantic_views.columns(statement, cursor)
        fill_new(statement, write, row, [])
    elif body := metric_views.yaml_in(options):
        fill_new(statement, write, metric_views.columns(statement, body), names)
    elif query is not None and options.after("TEMPLATE") is None:
        is_stored = creation.kind is not AssetKind.TABLE or "DYNAMIC" in creation.modifiers
        is_empty = not is_stored and _ends_with(query, "WITH NO DATA")
        with (
            statement.session.inside(write.target) if is_stored else nullcontext(),
            resolver.apart() if is_empty else nullcontext(),
        ):
            row = resolver.read_query(without_trailer(query), Scope())
        if is_empty:
            row = Row(row.names, [NOTHING] * len(row.names), [Wildcard()] * bool(row.wildcards))
        if names and _may_match_by_name(statement, options, creation):
            row = mapping.by_name_or_position(row, names, write.target)
        if names and statement.dialect.tables.short_column_lists and not row.wildcards:
            names += row.names[len(names) :]
        fill_new(statement, write, row, names, types)
        _backfill(statement, options, write.target)
    elif original := _original(options):
        fill_new(statement, write, resolver.table(statement.table(original)), [])
    elif original := options.after("LIKE"):
        schema = statement.session.columns_of(statement.table(original))
        _define(statement, replace(write, schema=schema or UNKNOWN_COLUMNS), ColumnMapping())
    elif _lacks_query(options, creation):
        raise cursor.error("expected a query")
    else:
        listed = tuple(name for name in names if name != NAMELESS)
        schema = TableSchema(listed, len(listed) == len(names), types) if names else UNKNOWN_COLUMNS
        filled = files.external_columns(statement, options, definitions, schema)
        if names and "ALTER" in creation.modifiers:
            _alter_to(statement, write.target, names)
        _define(statement, replace(write, schema=schema), filled)
        _backfill(statement, options, write.target)
        if refresh := options.after("REFRESH", "USING"):
            statement.owner, statement.runs = write.target, refresh.bracket()


def _alter_to(statement: Statement, target: AssetName, names: list[str]) -> None:
    """CREATE OR ALTER adds the columns that the table lacks, and drops those left out."""
    if known := statement.session.columns_of(target):
        dropped = tuple(column for column in known.columns if column not in names)
        added = tuple(name for name in names if name not in known.columns)
        if added or dropped:
            statement.steps.append(AlterColumns(target, added, dropped))


def _backfill(statement: Statement, options: Cursor, target: AssetName) -> None:
    """A dynamic table may start with the rows of another table."""
    if source := options.after("BACKFILL", "FROM"):
        with statement.resolver.apart():
            row = statement.resolver.table(statement.table(source))
            statement.write(Write(target), mapping.by_target_names(statement, target, row, []))


def _lacks_query(options: Cursor, creation: Creation) -> bool:
    if options.after("AS") is not None:
        return options.after("STORED", "AS") is None
    if creation.kind is not AssetKind.TABLE:
        return options.after("USING") is None
    return not options and creation.modifiers.isdisjoint(("STREAMING", "EVENT"))


def without_trailer(query: Cursor) -> Cursor:
    """Some clauses of the CREATE come after its query."""
    for trailer in _TRAILERS if query.tokens.words[query.end - 1] in _TRAILER_ENDS else ():
        if _ends_with(query, trailer):
            query.end -= len(trailer.split())
    return query


def _ends_with(query: Cursor, trailer: str) -> bool:
    words = trailer.split()
    return query.tokens.words[query.end - len(words) : query.end] == words


def _original(options: Cursor) -> Cursor | None:
    """The name of the table that this one is a clone, copy or replica of."""
    if options.peek() == "COPY" and options.peek(1) not in ("GRANTS", "TAGS"):
        return options.after("COPY")
    found = options.after("CLONE") or options.after("REPLICA", "OF")
    # In BigQuery's `CLUSTER BY a, clone`, it is a column.
    return None if found is None or found.peek(-2) in ("PARTITION BY", "CLUSTER BY", ",") else found


def _column_list(statement: Statement, options: Cursor) -> Cursor | None:
    listed = options.copy()
    listed.take("COPY", "GRANTS")
    if listed.peek() != "(" and statement.dialect.statements.options_before_columns:
        while listed.peek() not in ("", "AS", "SELECT", "TABLES") and not (
            listed.peek() == "(" and listed.peek(-1) in (")", "'", "GRANTS")
        ):
            listed.skip()
    return listed.bracket() if listed.peek() == "(" and not listed.sees_query() else None


def _column_definitions(statement: Statement, options: Cursor) -> list[Cursor]:
    listed = _column_list(statement, options)
    return listed.split() if listed else []


def _may_match_by_name(statement: Statement, options: Cursor, creation: Creation) -> bool:
    """Whether a pipeline fills it, and its column list has types."""
    if not statement.dialect.statements.pipelines or creation.modifiers.isdisjoint(_REFRESHED):
        return False
    definitions = _column_definitions(statement, options)
    return any(item.peek(1) not in _NO_TYPE and item.peek() != "CONSTRAINT" for item in definitions)


def _declared_columns(statement: Statement, options: Cursor) -> list[str]:
    listed = _column_list(statement, options)
    names = statement.column_definitions(listed) if listed else []
    if statement.dialect.tables.inheritance:
        names = [*_inherited(statement, options), *names]
    if names and (partitions := options.after("PARTITIONED BY")):
        # Delta alone leaves a partition column where it was declared.
        using = options.after("USING") or options.after("STORED", "AS")
        moves = using is not None and using.peek() not in ("DELTA", "ICEBERG")
        items = partitions.bracket().split()
        last = [
            statement.column(i) for i in items if is_word(i.peek(1)) or (moves and not i.peek(1))
        ]
        keys = {name.lower() for name in last}
        names = [name for name in names if name.lower() not in keys] + last
    return list(dict.fromkeys(names))


def _inherited(statement: Statement, options: Cursor) -> list[str]:
    """The columns that PARTITION OF or INHERITS puts first."""
    listed = options.after("INHERITS")
    parents = listed.bracket().split() if listed else [options.after("PARTITION", "OF")]
    return [name for parent in parents if parent for name in statement.known_columns(parent)]


def _stream(statement: Statement, options: Cursor, write: Write) -> None:
    watched = options.after("ON") or options.after("CLONE")
    if watched is None:
        raise options.error("expected ON")
    if watched.take("STAGE"):
        row = statement.resolver.table(files.stage_named(statement, watched))
    else:
        watched.take_any(("EXTERNAL", "DYNAMIC", "EVENT"))
        watched.take_any(("TABLE", "VIEW"))
        row = statement.resolver.table(statement.table(watched))
    added = [name for name in _STREAM_COLUMNS if row.position(name) is None]
    fill_new(statement, write, Row.joined([row, Row(added, [NOTHING] * len(added))]), [])


def numbered(statement: Statement, row: Row) -> Row:
    """Names the unnamed columns, in a dialect that numbers them."""
    template = statement.dialect.statements.unnamed_column
    if not template or all(row.names):
        return row
    numbers = iter(range(len(row.names)))
    names = [name or template.format(next(numbers)) for name in row.names]
    return row.with_names(names)


def fill_new(
    statement: Statement,
    write: Write,
    row: Row,
    names: list[str],
    declared: tuple[tuple[str, str], ...] = (),
) -> None:
    """Creates a table from a query's columns, under `names` if there are any."""
    if names:
        filled = mapping.by_position(row, names, write.target)
        types = dict(column_types.built(statement.session, filled.columns)) | dict(declared)
        schema = TableSchema(tuple(names), types=tuple(types.items()))
        _define(statement, replace(write, schema=schema), filled)
        return
    row = _as_defined(statement, write, numbered(statement, row))
    named = tuple(name or f"{NAMELESS}{at + 1}" for at, name in enumerate(row.names))
    copied = _copied_tables(row)
    is_bridged = write.temporary or is_scratch(write.target)
    filled = mapping.by_own_names(row)
    if write.temporary:
        # A column without a name can still be read by its position.
        filled.columns = list(zip(named, row.values, strict=True))
    if copied and is_bridged and not any(w.extra.flows for w in row.wildcards):
        # A later query on this table will name the columns, so nothing is missing yet.
        filled.gaps = []
    built = column_types.built(statement.session, zip(named, row.values, strict=True))
    schema = TableSchema(named, not row.wildcards, tuple(built))
    filled.passthrough = mapping.copied_files(row) if len(row.wildcards) == 1 else ()
    _define(statement, amended(write, schema=schema, passthrough=copied), filled)


def _as_defined(statement: Statement, write: Write, row: Row) -> Row:
    """Takes a stored view's column names from the catalog, which also expands its `*`."""
    session = statement.session
    known = session.columns_of(write.target) if session.context.is_definition else None
    if known is None or not known.complete:
        return row
    if not row.wildcards:
        if statement.dialect.statements.pipelines and write.kind is AssetKind.MATERIALIZED_VIEW:
            row = mapping.by_name_or_position(row, known.columns, write.target)
        # A view's column list is not stored with its query.
        has_own_names = any(row.position(column) is None for column in known.columns)
        return (
            row.with_names(known.columns)
            if has_own_names and len(known.columns) == len(row.names)
            else row
        )
    return Row(known.columns, [statement.resolver.lookup.in_row(row, c) for c in known.columns])


def _copied_tables(row: Row) -> tuple[AssetName, ...]:
    """The tables whose unlisted columns keep their names, if nothing else is unlisted."""
    if not all(map(_is_plain_copy, row.wildcards)):
        return ()
    return tuple(dict.fromkeys(table for w in row.wildcards for table in w.tables))


def _is_plain_copy(wildcard: Wildcard) -> bool:
    only_problems = all(isinstance(origin, Problem) for origin in wildcard.extra.flows)
    return len(wildcard.tables) == 1 and wildcard.transform[0] == COPIED and only_problems


def _define(statement: Statement, write: Write, filled: ColumnMapping) -> None:
    if write.target.is_location:
        write = replace(write, kind=None, schema=None, passthrough=())
    statement.write(write, filled)
    statement.session.define(write.target, write.schema, temporary=write.temporary)
