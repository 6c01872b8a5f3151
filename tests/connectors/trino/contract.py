"""A stand-in that speaks Trino's client protocol, with DuckDB behind it."""

import json
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import count

from connectors.markers import OWN_TAG
from tests.connectors.contract.standin import PAGE_ROWS, SECRET, Fault, Query
from tests.connectors.serving import Database, Reply, json_reply, listening

QUERIES = "system.runtime.queries"
_IN_A_SCHEMA = {"table_schema": "VARCHAR", "table_name": "VARCHAR"}
_RELATIONS = {
    "system.metadata.catalogs": {"catalog_name": "VARCHAR"},
    "system.metadata.materialized_views": dict.fromkeys(
        ("catalog_name", "schema_name", "name", "definition"), "VARCHAR"
    ),
    '"shop".information_schema.tables': _IN_A_SCHEMA | {"table_type": "VARCHAR"},
    '"shop".information_schema.views': _IN_A_SCHEMA | {"view_definition": "VARCHAR"},
    '"shop".information_schema.columns': _IN_A_SCHEMA
    | {"column_name": "VARCHAR", "data_type": "VARCHAR", "ordinal_position": "INTEGER"},
    QUERIES: dict.fromkeys(("query_id", "state", "user", "source", "query"), "VARCHAR")
    | {"end": "TIMESTAMP", "error_code": "VARCHAR"},
}
_OF_GROUPS = (
    "test_reads_are_grouped_in_the_warehouse_by_query_user_and_day",
    "test_a_tools_users_stay_apart_and_its_request_ids_do_not",
)
_READ_BACK = "test_reads_that_are_off_are_not_asked_for_and_are_read_back_when_on"
_LASTING = (Fault.MISSING_GRANT, Fault.BAD_LOGIN)
_DENIED = {"errorName": "PERMISSION_DENIED", "errorType": "USER_ERROR", "message": "Access Denied"}
_RESULT = {"id": "q", "infoUri": "", "stats": {}}


def _local(relation):
    return relation.replace('"', "").replace(".", "_")


class Coordinator:
    history_relation = QUERIES
    # Trino has no temporary tables, so the settings name the pipeline's one a scratch table.
    create_temp = "create table"
    # Its own lineage comes in events, which test_events.py covers.
    has_native_lineage = False

    def __init__(self):
        self.url = None
        self.left_out = dict.fromkeys(_OF_GROUPS, "Trino's reads come one by one, not in groups")
        self.left_out[_READ_BACK] = "Trino keeps no history from which to read them back"
        self._db = Database({_local(name): columns for name, columns in _RELATIONS.items()})
        self._page_ids = count()
        self.reset()

    def reset(self):
        self._db.reset()
        self._insert("system.metadata.catalogs", {"catalog_name": "shop"})
        self._fault, self._strikes, self._queries, self._pages = None, 0, [], {}

    def settings(self):
        login = {"type": "trino", "url": self.url, "user": "lineage", "access_token": SECRET}
        scratch = {"catalog": "shop", "schema": "work", "scratch_tables": ["work"]}
        return login | scratch | {"timeout": "30s"}

    def impatient_settings(self):
        return self.settings() | {"timeout": "2s"}

    def _insert(self, relation, *rows):
        self._db.insert(_local(relation), rows)

    def add_table(self, name, columns, kind="BASE TABLE"):
        key = dict(zip(_IN_A_SCHEMA, name.split(".")[1:], strict=True))
        self._insert('"shop".information_schema.tables', key | {"table_type": kind})
        listed = ({"column_name": c, "ordinal_position": n} for n, c in enumerate(columns))
        self._insert('"shop".information_schema.columns', *(key | column for column in listed))
        return key

    def add_view(self, name, columns, select):
        key = self.add_table(name, columns, "VIEW")
        self._insert('"shop".information_schema.views', key | {"view_definition": select})

    def add_history(self, executions):
        rows = (
            {
                "query_id": each.id,
                "state": "FAILED" if each.error else "FINISHED",
                "user": each.user,
                "source": OWN_TAG if OWN_TAG in each.tags else "trino-cli",
                # The relation has no tags, so tools can only leave comments.
                "query": each.text + (f" /* {json.dumps(each.tags)} */" if each.tags else ""),
                "end": each.ended.replace(tzinfo=None),
                "error_code": each.error,
            }
            for each in executions
        )
        self._insert(QUERIES, *rows)

    def add_native(self, executions):
        """Polling has none."""

    def inject(self, fault):
        self._fault = fault

    def heal(self):
        self._fault = None

    def strikes(self):
        return self._strikes

    def queries(self):
        return self._queries

    def _is_struck(self, fault):
        if self._fault is not fault:
            return False
        self._strikes += 1
        self._fault = fault if fault in _LASTING else None
        return True

    def answer(self, request):
        is_known = request.headers.get("authorization") == f"Bearer {SECRET}"
        if self._is_struck(Fault.BAD_LOGIN) or not is_known:
            return Reply(401, b"Unauthorized")
        if request.method == "GET":
            reply = self._page(*self._pages.pop(request.path))
            return reply._replace(cut=self._is_struck(Fault.LOST_MID_PAGE))
        sql = request.body.decode()
        self._queries.append(Query(sql, request.headers["x-trino-source"] == OWN_TAG))
        return (self._trouble() if QUERIES in sql else None) or self._run(sql)

    def _trouble(self):
        if self._is_struck(Fault.MISSING_GRANT):
            return json_reply(_RESULT | {"error": _DENIED})
        if self._is_struck(Fault.RATE_LIMIT):
            return Reply(429)
        # Every request carries the login, so only a query can expire.
        if self._is_struck(Fault.EXPIRED_TOKEN):
            return Reply(410)
        if self._is_struck(Fault.STALL):
            time.sleep(3)
        return None

    def _run(self, sql):
        for relation in _RELATIONS:
            sql = sql.replace(f"FROM {relation}", f"FROM {_local(relation)}")
        return self._page(*self._db.run(sql))

    def _page(self, columns, rows):
        page = {
            "columns": [_described(name) for name, _ in columns],
            "data": [list(map(_as_sent, row)) for row in rows[:PAGE_ROWS]],
        }
        if rows[PAGE_ROWS:]:
            path = f"/v1/statement/executing/{next(self._page_ids)}"
            self._pages[path] = columns, rows[PAGE_ROWS:]
            page["nextUri"] = self.url + path
        return json_reply(_RESULT | page)


def _described(name):
    kind = "timestamp with time zone" if name == "end" else "varchar"
    signature = {"rawType": kind, "arguments": [{"kind": "LONG", "value": 3}]}
    return {"name": name, "type": kind, "typeSignature": signature}


def _as_sent(value):
    is_time = isinstance(value, datetime)
    return f"{value.isoformat(' ', 'milliseconds')} UTC" if is_time else value


@contextmanager
def serve():
    coordinator = Coordinator()
    with listening(coordinator.answer) as coordinator.url:
        yield coordinator
