"""Unity Catalog's own table and column lineage."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

import orjson

from collector.model.plugin import (
    AssetKind,
    AssetName,
    ColumnFlow,
    Ignored,
    NativeLineage,
    Problem,
    Record,
    Window,
    Write,
    from_micros,
)
from connectors.databricks import queries
from connectors.databricks.catalog import Catalog
from connectors.databricks.entities import Entity, legacy_source, read_entity
from connectors.databricks.objects import VIEW_TYPES, is_internal, object_kind, object_name
from connectors.databricks.scans import ScanLimit
from connectors.databricks.session import Parameters, Session
from connectors.databricks.settings import DatabricksSettings
from connectors.warehouse import Row

_MAYBE_INDIRECT = Problem(
    "unknown_access",
    "the statement read a view, and Databricks does not say which other sources lie beneath it",
)


class Source(NamedTuple):
    name: AssetName
    is_view: bool
    direct: bool | None
    column: str | None
    into: str | None


class Lineage:
    def __init__(self, session: Session, settings: DatabricksSettings, catalog: Catalog) -> None:
        self._session, self._settings, self._catalog = session, settings, catalog
        self._limit = ScanLimit(settings.longest_statement)

    def read_tables(self, window: Window) -> Iterator[Record]:
        has = self._session.columns(queries.TABLE_LINEAGE) or frozenset()
        named: set[AssetName] = set()
        for record in self._read(
            partial(queries.table_lineage, has), queries.TABLE_LINEAGE, window
        ):
            if isinstance(record, NativeLineage):
                writes = (step for step in record.steps if isinstance(step, Write))
                named.update(name for write in writes for name in (write.target, *write.sources))
            yield record
        yield from self._catalog.unlisted(named)

    def read_columns(self, window: Window) -> Iterator[Record]:
        has = self._session.columns(queries.COLUMN_LINEAGE) or frozenset()
        query = partial(
            queries.column_lineage, has, tables_have=self._session.columns(queries.TABLE_LINEAGE)
        )
        return self._read(query, queries.COLUMN_LINEAGE, window)

    def _read(
        self, query: Callable[[bool], str], relation: str, window: Window
    ) -> Iterator[NativeLineage | Ignored]:
        """The query history says which statements failed. It is joined, or else read in parts."""
        bounds = queries.bounds(window, self._settings.longest_statement)
        has_history = (
            self._settings.query_history and self._session.columns(queries.HISTORY) is not None
        )
        statements = {}
        joins = has_history and not self._limit.is_lowered
        with self._limit.reading(window):
            if has_history and not joins:
                statements = self._statements(window, bounds)
            for row in self._session.query(query(joins), [relation], bounds):
                yield _record(row | statements.get(row["execution"], {}))

    def _statements(self, window: Window, bounds: Parameters) -> dict[str, Row]:
        return {
            row["statement_id"]: row
            for started in self._limit.start_times(window, window.end + queries.margin(window))
            for row in self._session.query(
                queries.STATEMENT_STATES, [queries.HISTORY], {**bounds, **started}
            )
        }


def _record(row: Row) -> NativeLineage | Ignored:
    if row["execution_status"] not in (None, "FINISHED"):
        return Ignored("failed")
    entity = _entity(row)
    target = object_name(row["target"]) if row["target"] else entity.dashboard
    if target is None or is_internal(target):
        return Ignored()
    listed = _sources(row["sources"])
    sources = surely_direct(listed)
    kind = object_kind(row["target_type"]) if row["target"] else AssetKind.DASHBOARD
    write = write_of(target, kind, sources, all_sources=len(sources) == len(listed))
    # Whoever reads a view may leave rows into it, and is not its writer for that.
    writer = Entity() if row["target_type"] in VIEW_TYPES else entity
    return NativeLineage(
        row["execution"],
        (write,),
        from_micros(row["event_micros"]),
        part=_digest(write),
        session=row["session_id"],
        user=row["created_by"],
        job=writer.job,
        run_id=writer.run_id,
        problems=() if write.all_sources else (_MAYBE_INDIRECT,),
    )


def write_of(
    target: AssetName, kind: AssetKind, sources: Sequence[Source], *, all_sources: bool
) -> Write:
    flows = (ColumnFlow(s.name, s.column, s.into) for s in sources if s.column and s.into)
    return Write(
        target,
        tuple(dict.fromkeys(source.name for source in sources)),
        tuple(dict.fromkeys(flows)),
        kind=kind,
        all_sources=all_sources,
        all_columns=False,
    )


def _entity(row: Row) -> Entity:
    entity = read_entity(orjson.loads(row["entity_metadata"] or "{}") or {}, row["workspace_id"])
    if any(entity):
        return entity
    source = legacy_source(row["entity_type"], row["entity_id"], row["entity_run_id"])
    return read_entity(source, row["workspace_id"])


def _sources(listed: str) -> list[Source]:
    sources = (
        Source(
            object_name(entry["name"]),
            entry.get("type") in VIEW_TYPES,
            entry.get("direct"),
            entry.get("column"),
            entry.get("into"),
        )
        for entry in orjson.loads(listed)
        if entry.get("name")
    )
    return sorted((source for source in sources if not is_internal(source.name)), key=repr)


def surely_direct(sources: list[Source]) -> list[Source]:
    """Older rows lack `direct_access`. Beside a view, such a source may be one beneath it."""
    views = {source.name for source in sources if source.is_view}
    return [source for source in sources if source.direct or views <= {source.name}]


def _digest(write: Write) -> str:
    """Rows of one execution can arrive apart: with more of them, it is no mere repeat."""
    content = repr((write.target, write.sources, write.columns))
    return blake2b(content.encode(), digest_size=8).hexdigest()
