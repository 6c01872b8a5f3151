"""A SQL warehouse's Thrift service, and its workspace's token service. Queries run in DuckDB."""

import base64
import re
import uuid
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache

import duckdb
import sqlglot
from databricks.sql.thrift_api.TCLIService import TCLIService
from databricks.sql.thrift_api.TCLIService import ttypes as t
from sqlglot import exp
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

from tests.connectors.contract.standin import PAGE_ROWS, SECRET
from tests.connectors.databricks.tables import TABLES
from tests.connectors.serving import Database, Reply, json_reply

CLIENT_ID = "5a1e-lineage"
USER = "lineage@example.com"
HTTP_PATH = "/sql/1.0/warehouses/ab12"
OK = t.TStatus(t.TStatusCode.SUCCESS_STATUS)
NO_QUERY_TAGS = (
    "[CONFIG_NOT_AVAILABLE.WITHOUT_SUGGESTION] Configuration query_tags is not available."
)
NO_HIVE = "[UC_HIVE_METASTORE_DISABLED_EXCEPTION] The operation attempted to use Hive Metastore"
TOO_MUCH = "System Table query returned too much data. Use more selective predicates"


@dataclass
class Trouble:
    """Strikes `times` statements that hold `where`.

    `what` is an HTTP status, one of expire, cut, cut_first and stall, or else an error message.
    """

    where: str
    what: int | str
    times: float = float("inf")


@dataclass
class Operation:
    columns: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    sent: int = 0
    error: str | None = None
    trouble: str | None = None


class Server:
    def __init__(self):
        self.db = Database(TABLES)
        self.reset()

    def reset(self):
        self.db.reset()
        self.tokens = {SECRET}
        self.refuses_logins = False
        # How many more requests get HTTP 503, as from a warehouse that is starting.
        self.starting = 0
        self.troubles, self.struck = [], 0
        self.received, self.paths, self.calls = [], set(), Counter()
        self.operations = {}
        self.has_query_tags = True
        # The `information` of each table, by schema. None where legacy access is switched off.
        self.hive = {}
        # A scan of the query history or of runs that spans more returns too much data.
        self.longest_scan = timedelta.max

    def answer(self, request):
        self.paths.add(request.path)
        credential = request.headers.get("authorization", "").partition(" ")[2]
        if request.path == "/oidc/v1/token":
            return self._new_token(credential, request.body)
        if request.path != HTTP_PATH:
            return Reply(404)
        if self.refuses_logins or credential not in self.tokens:
            self.struck += self.refuses_logins
            return Reply(401)
        if self.starting:
            self.starting -= 1
            return Reply(503)
        call, out = Call(self), TMemoryBuffer()
        TCLIService.Processor(call).process(
            TBinaryProtocol(TMemoryBuffer(request.body)), TBinaryProtocol(out)
        )
        return Reply(call.status, out.getvalue() if call.status == 200 else b"", call.cut)

    def _new_token(self, basic, form):
        self.calls["token"] += 1
        is_known = base64.b64decode(basic).decode() == f"{CLIENT_ID}:{SECRET}"
        if self.refuses_logins or not is_known or b"grant_type=client_credentials" not in form:
            self.struck += self.refuses_logins
            return json_reply({"error": "invalid_client"}, 401)
        token = f"{SECRET}-{self.calls['token']}"
        self.tokens.add(token)
        return json_reply({"access_token": token, "token_type": "Bearer", "expires_in": 3600})

    def strike(self, sql):
        trouble = next((x for x in self.troubles if x.times and x.where in sql), None)
        if trouble is None:
            return None
        trouble.times -= 1
        self.struck += 1
        return trouble.what


class Call:
    """Handles one Thrift request."""

    def __init__(self, server):
        self.server, self.status, self.cut = server, 200, False

    def OpenSession(self, request):
        self.server.calls["open"] += 1
        return t.TOpenSessionResp(
            status=OK,
            serverProtocolVersion=t.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V8,
            sessionHandle=t.TSessionHandle(new_handle()),
            canUseMultipleCatalogs=True,
        )

    def ExecuteStatement(self, request):
        self.server.received.append(request)
        handle, operation = new_handle(), Operation()
        self.server.operations[handle.guid] = operation
        match self._refusal(request) or self.server.strike(request.statement):
            case int(status):
                self.status = status
            case "expire":
                self.server.tokens.clear()
                self.status = 403
            case None | "cut" | "cut_first" | "stall" as trouble:
                operation.trouble = trouble
                self._run(request, operation)
            case message:
                operation.error = message
        started = t.TOperationHandle(handle, t.TOperationType.EXECUTE_STATEMENT, True)
        return t.TExecuteStatementResp(status=OK, operationHandle=started)

    def _refusal(self, request):
        server = self.server
        if "query_tags" in request.confOverlay and not server.has_query_tags:
            return NO_QUERY_TAGS
        if "hive_metastore" in request.statement and server.hive is None:
            return NO_HIVE
        return TOO_MUCH if scanned(request) > server.longest_scan else None

    def _shown(self, command):
        """The result of a SHOW or DESCRIBE command, as column names and rows."""
        hive, words = self.server.hive, command.replace("`", "").split()
        match words:
            case ["SHOW", "SCHEMAS", "IN", "hive_metastore"]:
                return ["databaseName"], [(schema,) for schema in hive]
            case ["SHOW", "TABLE", "EXTENDED", "IN", name, "LIKE", "'*'"]:
                schema = name.removeprefix("hive_metastore.")
                rows = [(schema, table, False, text) for table, (text, _) in hive[schema].items()]
                return ["database", "tableName", "isTemporary", "information"], rows
            case ["DESCRIBE", "TABLE", name]:
                _, schema, table = name.split(".")
                rows = [(column, "int", None) for column in hive[schema][table][1]]
                rows += [("# Partition Information", "", ""), rows[-1]]
                return ["col_name", "data_type", "comment"], rows
            case ["SHOW", "CATALOGS"]:
                sql = "SELECT DISTINCT catalog_name FROM information_schema_schemata"
                return ["catalog"], [*self.server.db.run(sql)[1], ("hive_metastore",)]
            case ["SHOW", "SCHEMAS", "IN", catalog]:
                sql = "SELECT schema_name FROM information_schema_schemata WHERE catalog_name = ?"
                return ["databaseName"], self.server.db.run(sql, [catalog])[1]
        raise sqlglot.ParseError(command)

    def _run(self, request, operation):
        try:
            if command := re.search(r"\*/ ((?:SHOW|DESCRIBE) .*)", request.statement):
                names, operation.rows = self._shown(command[1])
                operation.columns = [(name, duckdb.sqltype("VARCHAR")) for name in names]
            else:
                operation.columns, operation.rows = self.server.db.run(translate(request))
        except (duckdb.Error, sqlglot.ParseError) as error:
            is_column = "Referenced column" in str(error)
            operation.error = f"[{'UNRESOLVED_COLUMN' if is_column else 'INVALID'}] {error}"

    def _operation(self, request):
        return self.server.operations[request.operationHandle.operationId.guid]

    def GetOperationStatus(self, request):
        operation, states = self._operation(request), t.TOperationState
        state = states.ERROR_STATE if operation.error else states.FINISHED_STATE
        return t.TGetOperationStatusResp(
            status=OK,
            operationState=states.RUNNING_STATE if operation.trouble == "stall" else state,
            displayMessage=operation.error,
        )

    def FetchResults(self, request):
        operation = self._operation(request)
        start = operation.sent
        page = operation.rows[start : start + PAGE_ROWS]
        operation.sent += len(page)
        has_more = operation.sent < len(operation.rows)
        if operation.trouble == "cut_first" or (
            operation.trouble == "cut" and (start or not has_more)
        ):
            self.cut, operation.trouble = True, None
        columns = [
            encode([row[i] for row in page], kind) for i, (_, kind) in enumerate(operation.columns)
        ]
        described = [describe(i, *column) for i, column in enumerate(operation.columns)]
        return t.TFetchResultsResp(
            status=OK,
            hasMoreRows=has_more,
            results=t.TRowSet(startRowOffset=start, rows=[], columns=columns),
            resultSetMetadata=t.TGetResultSetMetadataResp(
                status=OK,
                schema=t.TTableSchema(described),
                resultFormat=t.TSparkRowSetType.COLUMN_BASED_SET,
                lz4Compressed=False,
            ),
        )

    def CancelOperation(self, request):
        self.server.calls["cancel"] += 1
        return t.TCancelOperationResp(status=OK)

    def CloseOperation(self, request):
        return t.TCloseOperationResp(status=OK)

    def CloseSession(self, request):
        self.server.calls["close"] += 1
        return t.TCloseSessionResp(status=OK)


def scanned(request):
    """The time between a query's bounds on when statements started or periods ended."""
    given = {p.name: p.value.stringValue for p in request.parameters or ()}
    bounds = re.search(
        r"(start_time|period_end_time) >= :(\w+) AND \S*\1 < :(\w+)", request.statement
    )
    if not bounds:
        return timedelta(0)
    return datetime.fromisoformat(given[bounds[3]]) - datetime.fromisoformat(given[bounds[2]])


def new_handle():
    return t.THandleIdentifier(uuid.uuid4().bytes, uuid.uuid4().bytes)


@lru_cache
def parse(sql):
    return sqlglot.parse_one(sql, "databricks")


def translate(request):
    parameters = {parameter.name: parameter for parameter in request.parameters or ()}

    def swap(node):
        if isinstance(node, exp.Placeholder):
            given = parameters[node.name]
            return exp.cast(exp.convert(given.value.stringValue), given.type, dialect="databricks")
        if isinstance(node, exp.Table) and node.catalog == "system":
            return exp.table_(f"{node.db}_{node.name}", alias=node.alias or None)
        return exp.convert(USER) if isinstance(node, exp.CurrentUser) else node

    return parse(request.statement).transform(swap).sql("duckdb")


def describe(position, name, kind):
    code = t.TTypeId.BIGINT_TYPE if kind.id == "bigint" else t.TTypeId.STRING_TYPE
    entry = t.TTypeEntry(primitiveEntry=t.TPrimitiveTypeEntry(code))
    return t.TColumnDesc(name, t.TTypeDesc([entry]), position)


def encode(values, kind):
    nulls = sum(1 << i for i, value in enumerate(values) if value is None)
    bitmap = nulls.to_bytes(len(values) // 8 + 1, "little")
    if kind.id == "bigint":
        return t.TColumn(i64Val=t.TI64Column([value or 0 for value in values], bitmap))
    return t.TColumn(stringVal=t.TStringColumn([str(value or "") for value in values], bitmap))
