"""Reads in groups: the query history's, and those that only native lineage has."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from operator import itemgetter

import orjson

from collector.model.plugin import (
    AssetKind,
    AssetName,
    Ignored,
    Record,
    Statement,
    TableRead,
    Window,
    from_micros,
)
from connectors.databricks import queries, read_queries
from connectors.databricks.entities import read_entity
from connectors.databricks.history import QueryHistory, decoded, names_hive
from connectors.databricks.objects import is_internal, object_name
from connectors.databricks.rows import history_record
from connectors.databricks.session import Parameters, Session
from connectors.read_groups import SESSION_REACH, from_midnight, read_group
from connectors.warehouse import Row

_LINEAGE = queries.TABLE_LINEAGE, queries.COLUMN_LINEAGE
_REACH_MICROS = SESSION_REACH // timedelta(microseconds=1)
_ended = itemgetter("end_micros")


class StatementReads(QueryHistory):
    def read(self, window: Window) -> Iterator[Record]:
        set_up: dict[str, list[Row]] = defaultdict(list)
        groups: dict[str, Row] = {}
        for row in self._rows(window):
            if row["sets_up"]:
                insort(set_up[row["session_id"]], row, key=_ended)
            else:
                _add(groups, row, _last_before(set_up.get(row["session_id"], []), row))
        fresh = [row for row in groups.values() if from_micros(_ended(row)) >= window.start]
        # Sync may have forgotten these sessions by now, and would misread their short names.
        for session in sorted({row["session_id"] for row in fresh if row["in_session"]}):
            yield from map(self._statement, set_up[session])
        yield from map(self._group, fresh)

    def _rows(self, window: Window) -> Iterator[Row]:
        sql = read_queries.statements(
            self._session.columns(queries.HISTORY) or frozenset(),
            *map(self._session.columns, _LINEAGE),
            # A part of a scan does not show what the session did before it.
            one_by_one=self._limit.is_lowered,
        )
        days = from_midnight(window)
        scanned = days._replace(start=days.start - SESSION_REACH)
        given: Parameters = {**_bounds(window), "compared_value": read_queries.COMPARED_VALUE}
        return self._scan(sql, scanned, given)

    def _statement(self, row: Row) -> Record:
        record = history_record(decoded(row))
        if not isinstance(record, Statement):
            return record
        return self._placed(record, row, tuple(read.table for read in _tables_read(row)))

    def _group(self, row: Row) -> Record:
        one, native = self._statement(row), _tables_read(row)
        uses_hive = names_hive(row["statement_text"] or "")
        is_on_cluster = (row["compute"] or {}).get("type") not in (None, "WAREHOUSE")
        has_lineage = self._session.columns(queries.TABLE_LINEAGE) is not None
        if is_on_cluster and not (native or uses_hive) and has_lineage:
            # Its lineage rows do not name it, so `unlisted_reads` counts it.
            return Ignored()
        if native and one == Ignored("not_sql"):
            one = history_record(row | {"statement_text": ""})
        # Lineage has no hive_metastore table, and may have lost the columns.
        is_whole = not uses_hive and any(read.columns for read in native)
        is_parsed = isinstance(one, Statement) and not one.problem
        return read_group(
            one,
            row["group_key"],
            row["group_size"],
            in_session=row["in_session"],
            native=native if is_whole or not is_parsed else (),
        )


def unlisted_reads(session: Session, with_history: bool, window: Window) -> Iterator[Record]:
    tables, columns = map(session.columns, _LINEAGE)
    sql = read_queries.unlisted(tables or frozenset(), columns, with_history=with_history)
    for row in session.query(sql, [queries.TABLE_LINEAGE], _bounds(window)):
        dashboard = read_entity({"dashboard_id": row["dashboard"]}, None).dashboard
        one = Statement(
            "",
            "",
            from_micros(_ended(row)),
            user=row["created_by"],
            target=dashboard,
            target_kind=dashboard and AssetKind.DASHBOARD,
        )
        native = _tables_read(row)
        key, size = row["group_key"], row["group_size"]
        yield read_group(one, key, size, native=native) if native else Ignored()


def _bounds(window: Window) -> dict[str, date]:
    start, end = from_midnight(window)
    days = {"days_start": start, "days_end": end}
    dates = {f"{name}_day": time.date() for name, time in days.items()}
    return {**days, **dates, "window_start": window.start}


def _last_before(set_up: list[Row], read: Row) -> Row | None:
    count = bisect_right(set_up, _ended(read), key=_ended)
    last = set_up[count - 1] if count else None
    return last if last and _ended(read) - _ended(last) <= _REACH_MICROS else None


def _add(groups: dict[str, Row], row: Row, set_up_by: Row | None) -> None:
    """Reads that came one by one, or in several scans, join their group here."""
    row["in_session"] = set_up_by is not None
    row["group_key"] += f"-{set_up_by['statement_id']}" if set_up_by else ""
    if (before := groups.setdefault(row["group_key"], row)) is not row:
        earlier, later = sorted((before, row), key=_ended)
        later["group_size"] += earlier["group_size"]
        later["sources"] = later["sources"] or earlier["sources"]
        groups[row["group_key"]] = later


def _tables_read(row: Row) -> tuple[TableRead, ...]:
    """Where lineage lists no column of a table, any may have been read."""
    columns: dict[AssetName, set[str]] = defaultdict(set)
    for source in orjson.loads(row["sources"] or "[]"):
        if source.get("name") and not is_internal(name := object_name(source["name"])):
            columns[name].update(filter(None, [source.get("column")]))
    return tuple(TableRead(name, tuple(sorted(c)), not c) for name, c in sorted(columns.items()))
