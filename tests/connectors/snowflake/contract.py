"""The Snowflake stand-in, in the contract suite's terms."""

from collections import defaultdict
from contextlib import contextmanager
from zlib import crc32

from connectors.markers import OWN_TAG
from tests.connectors.contract.pipeline import ago
from tests.connectors.contract.standin import Fault, Query
from tests.connectors.snowflake.account import (
    Account,
    accessed,
    modified,
    start_server,
    stored,
)

_HISTORY = r"^SELECT QUERY_ID, QUERY_TEXT"
_TYPES = {"insert": "INSERT", "select": "SELECT"}
_EXPIRED = {"code": "390114", "state": "08001", "message": "Authentication token has expired."}
_DENIED = {"code": "003001", "state": "42501", "message": "Insufficient privileges"}
_FAULTS = {
    Fault.RATE_LIMIT: {"match": _HISTORY, "times": 1, "status": 429},
    Fault.EXPIRED_TOKEN: {"match": _HISTORY, "times": 1, **_EXPIRED},
    Fault.LOST_MID_PAGE: {"match": _HISTORY, "times": 1, "at": "page"},
    Fault.STALL: {"match": _HISTORY, "times": 1},
    Fault.MISSING_GRANT: {"match": _HISTORY, **_DENIED},
    Fault.BAD_LOGIN: {"match": "", "at": "login", **_EXPIRED, "code": "390144"},
}


def _full(name):
    return name.upper() if "." in name else f"SHOP.PUBLIC.{name.upper()}"


class SnowflakeStandIn(Account):
    history_relation = "SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY"
    create_temp = "create temporary table"
    has_native_lineage = True

    def impatient_settings(self):
        return self.settings(timeout="2s")

    def add_table(self, name, columns):
        self.table(name, [column.upper() for column in columns])

    def add_view(self, name, columns, select):
        text = f"create view {stored(name)[-1]} as {select}"
        self.view(name, [column.upper() for column in columns], text, last_ddl=ago(hours=1))

    def add_history(self, executions):
        self.seed("QUERY_HISTORY", *map(self._history_row, executions))

    def add_native(self, executions):
        done = [execution for execution in executions if not execution.error]
        self.seed("ACCESS_HISTORY", *map(self._access_row, done))

    def inject(self, fault):
        self.fail(**_FAULTS[fault])

    def strikes(self):
        return self.seen()["strikes"]

    def queries(self):
        return [Query(sql, tag == OWN_TAG) for sql, tag, _ in self.seen()["queries"]]

    def _history_row(self, execution):
        return self.history_row(
            execution.text,
            _TYPES.get(execution.kind, "CREATE_TABLE_AS_SELECT"),
            query_id=execution.id,
            session_id=execution.session or crc32(execution.id.encode()),
            query_parameterized_hash=execution.hash,
            user_name=execution.user,
            query_tag=execution.tags or "",
            execution_status="FAIL" if execution.error else "SUCCESS",
            error_message=execution.error,
            start_time=execution.ended - execution.took,
            end_time=execution.ended,
        )

    def _access_row(self, execution):
        if execution.target is None:
            read = [
                accessed(_full(source), columns=[{"columnId": 1, "columnName": column.upper()}])
                for source, column, _ in execution.flows
            ]
            return self.access_row(self._history_row(execution), read=read)
        origins = defaultdict(list)
        for source, source_column, target_column in execution.flows:
            origins[target_column.upper()].append(f"{_full(source)}.{source_column.upper()}")
        target = _full(execution.target)
        return self.access_row(
            self._history_row(execution),
            read=[accessed(name) for name in {_full(flow.source) for flow in execution.flows}],
            wrote=[modified(target, **origins)],
            ddl=None if execution.kind == "insert" else accessed(target, operationType="CREATE"),
        )


@contextmanager
def serve():
    with start_server() as http:
        yield SnowflakeStandIn(http)
