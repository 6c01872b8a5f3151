"""SYS_QUERY_HISTORY, with each statement's whole text and what other SYS views know of it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from collector.model.plugin import Ignored, Notice, Record, RunStatus, Statement, Window
from connectors.markers import DASHBOARD_CLUES
from connectors.read_groups import uncounted
from connectors.redshift.catalog import Catalog
from connectors.redshift.client import Client, Query, numbers, within
from connectors.redshift.rows import (
    QUERY_HISTORY,
    QUERY_TEXT,
    SYSTEM_USER_ID,
    history_record,
    statement_markers,
)
from connectors.redshift.text import PIECE, joined
from connectors.redshift.touched import Touched, read_touched
from connectors.warehouse import Dashboards, Row, literal

TRANSACTIONS = "SYS_TRANSACTION_HISTORY"

# SELECT … INTO makes a table, and SET_CONFIG may change the search path. `.n` is an escaped break.
IS_SELECT = """TRIM(h.query_type) = 'SELECT'
    AND LOWER(h.query_text) !~ '([^a-z0-9_]|.n)into[^a-z0-9_]|set_config'"""
SUCCEEDED = "LOWER(TRIM(h.status)) = 'success'"
NOT_SYSTEM = f"h.user_id <> {SYSTEM_USER_ID}"

_NAMES_DASHBOARD = " OR ".join(
    f"STRPOS({column}, {literal(clue)}) > 0"
    for column in ("h.query_label", "h.query_text")
    for clue in DASHBOARD_CLUES
)
_STATEMENTS = f"""SELECT h.query_id, h.user_id, h.username AS user_name, h.query_label AS query_tag,
        h.transaction_id, h.session_id, h.database_name, h.query_type, h.end_time,
        h.status AS execution_status, h.error_message AS failure, RTRIM(h.query_text) AS query_text,
        CASE WHEN {IS_SELECT} THEN 1 ELSE 0 END AS is_select
    FROM sys_query_history h
    WHERE {NOT_SYSTEM} AND (CASE WHEN {IS_SELECT} AND {SUCCEEDED} THEN 1 ELSE 0 END = 0
        OR OCTET_LENGTH(RTRIM(h.query_text)) > {PIECE - 100} OR {_NAMES_DASHBOARD})"""
_OPTIONAL = ("h.username", "h.query_label", "h.error_message")

# It makes a temporary table or sets the search path, so that names mean something else after it.
CHANGES_NAMES = re.compile(
    r"""\b(?: (?:CREATE|INTO) \s+ (?:LOCAL\s+)? TEMP(?:ORARY)? \s
            | (?:TABLE|EXISTS|INTO) \s+ "?\#
            | (?:RE)?SET (?:_CONFIG\W+ | \s+ (?:\w+\s+)?) search_path )""",
    re.IGNORECASE | re.VERBOSE,
)
_ROLLBACK = re.compile(r"\b(?:ROLLBACK|ABORT)\b", re.IGNORECASE)
_TEXTS_AT_ONCE = 500


class QueryHistory:
    def __init__(self, client: Client, catalog: Catalog) -> None:
        self.client = client
        self.catalog = catalog
        self._has_checked_visibility = False

    def read(self, window: Window) -> Iterator[Record]:
        sql = f"{_STATEMENTS} AND {within('h.end_time', window)}"
        dashboards = Dashboards(statement_markers)
        query = Query(QUERY_HISTORY, sql, _OPTIONAL, sliced=True)
        for page in self.client.pages(query, "h.query_id"):
            self.complete(page)
            touched = read_touched(self.catalog, page)
            undone = self._rolled_back(page)
            for row in page:
                record = self.record(row, touched.get(row["query_id"]))
                if row["is_select"]:
                    yield from dashboards.beside(uncounted(record), row)
                elif not isinstance(record, Statement) or record.status is not RunStatus.SUCCEEDED:
                    yield record
                elif row["transaction_id"] in undone and not _is_needed_later(record.text):
                    yield Ignored("rolled_back")
                else:
                    yield from dashboards.beside(record, row)
        if not self._has_checked_visibility:
            if remedy := self.remedy_for_own_rows():
                message = f"{QUERY_HISTORY} shows only this user's own statements. {remedy}"
                yield Notice("own_queries_only", message)
            self._has_checked_visibility = True
        yield from self.catalog.notices()

    def record(self, row: Row, touched: Touched | None = None) -> Statement | Ignored:
        user = row["user_name"] or self.catalog.users.get(row["user_id"], {}).get("user_name")
        path = self.catalog.search_path(row["database_name"], user)
        known = {"user_name": user, "schema_name": path, "error_message": row.get("failure")}
        record = history_record(row | known, touched.bare_names if touched else ())
        if not isinstance(record, Statement):
            return record
        if touched is None:
            return record._replace(defaults_assumed=True)
        hints = touched.hints(self.catalog.view_names)
        return record._replace(defaults_assumed=True, hints=hints, fallback=touched.steps())

    def complete(self, rows: list[Row]) -> None:
        """Gives each row that may have been cut its whole text."""
        long = [row for row in rows if not 0 < len((row["query_text"] or "").encode()) < PIECE // 2]
        for start in range(0, len(long), _TEXTS_AT_ONCE):
            batch = long[start : start + _TEXTS_AT_ONCE]
            ids = numbers(row["query_id"] for row in batch)
            sql = f"SELECT query_id, sequence, text FROM sys_query_text WHERE query_id IN {ids}"
            pieces: dict[int, dict[int, str]] = defaultdict(dict)
            loss = "statements of over 4,000 characters are not parsed"
            for piece in self.catalog.optional(Query(QUERY_TEXT, sql, sliced=True), loss):
                pieces[piece["query_id"]][piece["sequence"]] = piece["text"] or ""
            for row in batch:
                if found := pieces.get(row["query_id"]):
                    text = joined(found)
                    row["is_whole"] = text is not None
                    row["query_text"] = text or row["query_text"]

    def remedy_for_own_rows(self) -> str | None:
        """The grant, if Redshift shows this user nobody else's rows. It raises no error."""
        name = self.client.user()
        own = [user for user in self.catalog.users.values() if user["user_name"] == name]
        if not own or own[0]["is_super"] or (own[0]["sees"] or "").upper() == "UNRESTRICTED":
            return None
        sql = f"""SELECT h.query_id FROM sys_query_history h
            WHERE h.user_id <> {int(own[0]["user_id"])} LIMIT 1"""
        if self.client.rows(Query(QUERY_HISTORY, sql)):
            return None
        return f"Grant it with: ALTER USER {self.client.grantee} SYSLOG ACCESS UNRESTRICTED;"

    def _rolled_back(self, page: list[Row]) -> set[int]:
        """A transaction that ends with its connection leaves no ROLLBACK in the history."""
        ids = {row["transaction_id"] for row in page if row["transaction_id"]}
        if not ids:
            return set()
        sql = f"""SELECT transaction_id FROM sys_transaction_history
            WHERE transaction_id BETWEEN {int(min(ids))} AND {int(max(ids))}
                AND LOWER(TRIM(status)) = 'rolledback'"""
        loss = "a write is taken back only by a ROLLBACK or a failure in the history"
        rows = self.catalog.optional(Query(TRANSACTIONS, sql, sliced=True), loss)
        return {row["transaction_id"] for row in rows}


def _is_needed_later(text: str) -> bool:
    """Though rolled back, it ends what an earlier sync read, or explains a later read's names."""
    return bool(_ROLLBACK.search(text) or CHANGES_NAMES.search(text))
