"""Reads system.query.history, which has no default catalog or schema for its short names."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

import orjson

from collector.model.plugin import (
    AssetName,
    Notice,
    Problem,
    ProblemCode,
    Record,
    Statement,
    Use,
    Window,
    from_micros,
    utc_now,
)
from connectors.databricks import queries
from connectors.databricks.objects import HIVE, object_name
from connectors.databricks.rows import history_record, statement_markers
from connectors.databricks.scans import ScanLimit
from connectors.databricks.session import Parameters, Session
from connectors.databricks.settings import DatabricksSettings
from connectors.markers import OWN_COMMENT
from connectors.mentions import paths_in
from connectors.read_groups import uncounted
from connectors.warehouse import Dashboards, Row

_OTHER_HIVE = Problem(
    "other_workspace",
    f"the statement uses the {HIVE} of another workspace, whose tables are not this one's. "
    "To collect it, add a source for that workspace",
)


class QueryHistory:
    def __init__(self, session: Session, settings: DatabricksSettings) -> None:
        self._session, self._settings = session, settings
        self._warned: set[Problem] = set()
        self._limit = ScanLimit(settings.longest_statement)

    def read(self, window: Window) -> Iterator[Record]:
        hidden: set[Problem] = set()
        dashboards = Dashboards(statement_markers)
        for row in self._rows(window):
            record: Record = history_record(decoded(row))
            if row["statement_type"] == "SELECT":
                record = uncounted(record)
            if not isinstance(record, Statement):
                yield record
                continue
            if record.problem and record.problem.code == ProblemCode.REDACTED:
                hidden.add(record.problem)
            pairs = orjson.loads(row["touched"] or "[]")
            hints = sorted({object_name(name) for pair in pairs for name in pair if name})
            yield from dashboards.beside(self._placed(record, row, tuple(hints)), row)
        for problem in hidden - self._warned:
            yield Notice(problem.code, f"{problem.message}. Native lineage is not affected.")
        self._warned |= hidden

    def _rows(self, window: Window) -> Iterator[Row]:
        sql = queries.history(
            self._session.columns(queries.HISTORY) or frozenset(),
            self._session.columns(queries.TABLE_LINEAGE),
        )
        return self._scan(sql, window, queries.bounds(window, self._settings.longest_statement))

    def _scan(self, sql: str, window: Window, parameters: Parameters) -> Iterator[Row]:
        """The rows of statements that ran in `window`, in as many scans as the limit needs."""
        with self._limit.reading(window):
            for started in self._limit.start_times(window, window.end):
                given: Parameters = {**parameters, **started, "own_comment": OWN_COMMENT}
                yield from self._session.query(sql, [queries.HISTORY], given)

    def _placed(self, statement: Statement, row: Row, hints: tuple[AssetName, ...]) -> Statement:
        """With the tables that its lineage rows name, and the configured defaults."""
        statement = statement._replace(hints=hints)
        if names_hive(statement.text) and self._is_foreign(row["workspace_id"]):
            # After a USE that is left unread, the session's earlier defaults no longer hold.
            forget = (Use(None, None),) if row["statement_type"] in ("USE", "SET") else ()
            return statement._replace(problem=statement.problem or _OTHER_HIVE, fallback=forget)
        # Each workspace has a default catalog of its own.
        if not self._settings.catalog or self._is_foreign(row["workspace_id"]):
            return statement
        return statement._replace(
            database=self._settings.catalog,
            schema=self._settings.default_schema,
            defaults_assumed=True,
        )

    def _is_foreign(self, workspace: str) -> bool:
        return self._own_workspace not in (None, workspace)

    @cached_property
    def _own_workspace(self) -> str | None:
        """History spans the region's workspaces. Ours is the one that our warehouse runs in."""
        if self._settings.own_workspace:
            return self._settings.own_workspace
        parameters: dict[str, str | datetime] = {
            "since": utc_now() - timedelta(days=30),
            "warehouse": self._settings.http_path.rstrip("/").rpartition("/")[2],
        }
        rows = list(self._session.query(queries.OWN_WORKSPACE, [queries.HISTORY], parameters))
        return str(rows[0]["workspace_id"]) if rows else None


def decoded(row: Row) -> Row:
    for column in ("compute", "query_source", "query_tags"):
        row[column] = orjson.loads(row[column] or "null")
    row["end_time"] = from_micros(row["end_micros"])
    return row


def names_hive(text: str) -> bool:
    lowered = text.lower()
    return HIVE in lowered and any(
        path == HIVE or path.startswith(f"{HIVE}.") for path in paths_in(lowered)
    )
