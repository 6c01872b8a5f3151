"""What Unity Catalog recorded of a view when it was made or changed, however long ago."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime, timedelta

from collector.model.plugin import (
    AssetName,
    ConnectorError,
    Notice,
    WindowTooLarge,
    from_micros,
    utc_now,
)
from connectors.databricks import queries
from connectors.databricks.catalog import Table
from connectors.databricks.native import Source, surely_direct
from connectors.databricks.objects import VIEW_TYPES, is_internal, object_name
from connectors.databricks.session import Session
from connectors.warehouse import Row, attempt

_KEPT_DAYS = 395
# The rows of one statement need not bear one time, or the time of the change that it made.
_ONE_STATEMENT = timedelta(minutes=1)
_LATEST_ROW = timedelta(hours=6)

_Sightings = dict[AssetName, list[tuple[datetime, Source]]]


class ViewLineage:
    """A lookup that fails finds nothing, and leaves a notice."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.notices: list[Notice] = []

    def sources(
        self, views: Mapping[AssetName, Table], *, any_day: Collection[AssetName] = ()
    ) -> dict[AssetName, list[tuple[datetime, Source]]]:
        """The direct sources of each view's newest definition, and when each was recorded.

        Only the days on which the views changed are scanned, unless one of `any_day` has no row
        on those.
        """
        days = {day for view in views.values() for day in _days_changed(view)}
        found = self._read(queries.TABLE_LINEAGE, days, views)
        if missing := {name for name in any_day if name not in found}:
            found |= self._read(queries.TABLE_LINEAGE, _kept_days() - days, missing)
        return {name: _newest(rows, views[name]) for name, rows in found.items()}

    def columns(self, sources: _Sightings) -> dict[AssetName, list[Source]]:
        """The column lineage that was recorded with these sources."""
        days = {at.date() for rows in sources.values() for at, _ in rows}
        columns = {}
        for name, rows in self._read(queries.COLUMN_LINEAGE, days, sources).items():
            since = min(at for at, _ in sources[name]) - _ONE_STATEMENT if sources[name] else None
            tables = {source.name for _, source in sources[name]}
            columns[name] = [s for at, s in rows if since and at >= since and s.name in tables]
        return columns

    def _read(self, relation: str, days: set[date], views: Collection[AssetName]) -> _Sightings:
        rows = attempt(self._rows, relation, sorted(days & _kept_days()))
        if isinstance(rows, ConnectorError):
            message = f"The lineage of views could not be read from {relation}: {rows}"
            self.notices.append(Notice("view_lineage_not_read", message))
            return {}
        found: _Sightings = {}
        for row in rows:
            target, name = object_name(row["target"]), object_name(row["source"])
            if target in views and name != target and not is_internal(name):
                is_view, direct = row["source_type"] in VIEW_TYPES, bool(row["direct"])
                columns = row.get("source_column"), row.get("target_column")
                source = Source(name, is_view, direct, *columns)
                found.setdefault(target, []).append((from_micros(row["event_micros"]), source))
        return found

    def _rows(self, relation: str, days: Sequence[date]) -> list[Row]:
        has = self._session.columns(relation) if days else None
        if has is None:
            return []
        try:
            return list(self._session.query(queries.view_sources(relation, has, days), [relation]))
        except WindowTooLarge:
            if len(days) == 1:
                raise
            half = len(days) // 2
            return self._rows(relation, days[:half]) + self._rows(relation, days[half:])


def _kept_days() -> set[date]:
    today = utc_now().date()
    return {today - timedelta(days=age) for age in range(_KEPT_DAYS)}


def _days_changed(view: Table) -> Iterable[date]:
    times = filter(None, (view.created, view.asset.changed_at))
    return [(time + off).date() for time in times for off in (-_ONE_STATEMENT, _LATEST_ROW)]


def _newest(rows: list[tuple[datetime, Source]], view: Table) -> list[tuple[datetime, Source]]:
    """Rows from before the last change are of an earlier definition, unless none came after."""
    newest = max(at for at, _ in rows)
    since = min(newest, view.asset.changed_at or newest) - _ONE_STATEMENT
    current = [(at, source) for at, source in rows if at >= since]
    direct = surely_direct([source for _, source in current])
    return [(at, source) for at, source in current if source in direct]
