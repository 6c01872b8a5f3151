"""Calls on what the file does not define: sessions, cursors, clients and pandas' own I/O."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from collector.analysis.python.libraries import spark_frames, stdlib
from collector.analysis.python.state.frames import Column, Frame, Wildcard
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    FOREIGN_CONN,
    MISSING,
    UNKNOWN,
    Call,
    External,
    Value,
    as_text,
    is_constant,
    is_text,
)
from collector.analysis.python.warehouse import queries, writes
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT
from collector.dialects import DIALECTS, Dialect
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem
from collector.model.steps import Drop

_OTHER_DATABASES = (
    r"(?:sqlite3?|aiosqlite|duckdb|psycopg2?|asyncpg|pg8000|pymysql|mysql|MySQLdb|pyodbc|pymssql"
    r"|oracledb|cx_Oracle|redshift_connector|trino|pyathena|clickhouse\w*|cassandra|django)\b"
    r"|airflow\.providers\.(?:postgres|mysql|sqlite|oracle|microsoft|amazon)"
)
_STARTS_AS_SQL = re.compile(
    rf"(?is)(?:\s|\(|--[^\n]*+|/\*.*?\*/)*+(?:{UNKNOWN_TEXT}|(?:SELECT|WITH|INSERT|CREATE|MERGE|UPDATE|DELETE"
    r"|COPY|ALTER|DROP|TRUNCATE|USE|SET|DECLARE|BEGIN|CALL|EXECUTE|EXPORT|LOAD|FROM|DO|UNLOAD)\b)"
)
_DATABASE_IN_TEXT = re.compile(
    r"\bdbname\s*=\s*'?([^\s'&]+)|^\w+://[^/?]*/([^/?]+)|([^/]+)\.(?:duckdb|db)$|^[^:=/.]+$"
)
_BIND = re.compile(r"%\(\w+\)s|%s\b")
_SQL_KEYWORDS = ("sqlQuery", "query", "sql", "command", "operation", "statement", "sql_text")


@dataclass(frozen=True, slots=True)
class Result:
    """The rows of a query, before they are a DataFrame."""

    frame: Frame


def connection_of(job: JobState, value: Value) -> int:
    """The connection that a value belongs to, as far as its library or URL tells."""
    if isinstance(value, str):
        scheme = re.match(r"(\w+)(?:\+\w+)?://", value)
        own = (job.dialect.python.url_scheme, *job.dialect.python.other_url_schemes)
        return FOREIGN_CONN if scheme and scheme[1] not in own else DEFAULT_CONN
    if not isinstance(value, External):
        return DEFAULT_CONN
    return FOREIGN_CONN if _foreign_clients(job.dialect).match(value.path) else value.conn


@cache
def _foreign_clients(own: Dialect) -> re.Pattern[str]:
    others = (dialect.python for dialect in DIALECTS.values() if dialect is not own)
    modules = (rf"{re.escape(module)}\b" for other in others for module in other.client_modules)
    not_own = "".join(rf"(?!{re.escape(module)}\b)" for module in own.python.client_modules)
    return re.compile(f"{not_own}(?:{'|'.join((_OTHER_DATABASES, *modules))})")


def _attribute(job: JobState, holder: Value, name: str) -> Value:
    if not isinstance(holder, External):
        return None
    value = job.memory.get((holder.id, name))
    return None if value is MISSING else value


def _connect(job: JobState, on: External, call: Call) -> Value:
    settings = job.memory.open(call.get(0)) if call.name == "configs" else call.keywords
    settings = settings if isinstance(settings, dict) else {}
    database = settings.get("database") or settings.get("catalog") or settings.get("project")
    schema = settings.get("schema")
    if call.name == "connect" and job.dialect.interop.many_servers:
        database = _database_on_server(settings.get("dbname") or database or call.get(0, "dsn"))
    if call.name == "client":
        database = call.get(0, "project")
    if call.name == "createengine" and isinstance(url := call.get(0, "url"), str):
        on = External(on.path, connection_of(job, url))
        if place := re.search(r"@[^/@?]*/([^/@?]+)(?:/([^/@?]+))?(?:\?[^@]*)?$", url):
            database, schema = place.groups()
    conn = connection_of(job, on)
    if conn == DEFAULT_CONN and (is_text(database) or is_text(schema)):
        conn = queries.connect(job, database, schema)
    return External(on.path + "()", conn, job.memory.new_id())


def _database_on_server(given: Value) -> Value:
    """A name, or the one in a URL, in `host=h dbname=shop`, or of the file `data/shop.duckdb`."""
    if not isinstance(given, str):
        return given
    found = _DATABASE_IN_TEXT.search(given)
    return found and found[found.lastindex or 0]


def _sql(job: JobState, on: External, call: Call) -> Value:
    sql, conn = call.get(0, *_SQL_KEYWORDS), connection_of(job, on)
    if sql is None:
        return MISSING
    fields = {k: v for k, v in call.keywords.items() if k not in (*_SQL_KEYWORDS, "args", "params")}
    if fields and isinstance(sql, str):
        texts = {name: _in_sql(job, value, conn) for name, value in fields.items()}
        sql = stdlib.format_fields(job, sql, replace(call, args=(), keywords=texts))
    return queries.run(job, sql, conn)


def _in_sql(job: JobState, value: Value, conn: int) -> str:
    """Spark's own formatting: a frame becomes a view, and a string becomes a literal."""
    if not isinstance(frame := job.memory.open(value), Frame):
        return "?" if is_constant(value) else UNKNOWN_TEXT
    name = f"dataframe_{job.memory.new_id()}"
    writes.temp_view(job, frame, name, conn)
    return name


def run_with_binds(job: JobState, sql: Value, conn: int) -> Frame:
    return queries.run(job, _BIND.sub("?", sql) if isinstance(sql, str) else sql, conn)


def _execute(job: JobState, on: External, call: Call) -> Value:
    sql = call.get(0, *_SQL_KEYWORDS)
    is_client = re.search(r"(?i)cur|conn|client|bq|bigquery|engine|\bdb\b|hook", on.path)
    if not (_STARTS_AS_SQL.match(sql) if is_text(sql) else sql is not None and is_client):
        return MISSING
    conn = connection_of(job, on)
    if conn == FOREIGN_CONN and not isinstance(sql, str):
        return MISSING
    config = call.get(1, "job_config") if call.name.startswith("query") else None
    if is_text(dataset := _attribute(job, config, "default_dataset")) and conn != FOREIGN_CONN:
        project, _, dataset = dataset.rpartition(".")
        conn = queries.connect(job, project, dataset)
    result = Result(run_with_binds(job, sql, conn))
    if (destination := _attribute(job, config, "destination")) is not None:
        _load(job, result.frame, destination, config, conn)
    if on.id:
        job.memory.set((on.id, "(result)"), result)
    return result


def _load(job: JobState, frame: Frame, table: Value, config: Value, conn: int) -> None:
    disposition = _attribute(job, config, "write_disposition")
    truncates = (
        disposition.last if isinstance(disposition, External) else disposition
    ) == "WRITE_TRUNCATE"
    is_partition = is_text(table) and "$" in table
    target = queries.table_named(job, table, conn)
    writes.save(job, frame, target, "replace" if truncates and not is_partition else "append")


def result_method(job: JobState, result: Result, call: Call) -> Value:
    if call.name in ("todataframe", "fetchpandasall", "topandas"):
        return job.memory.box(result.frame)
    return result if call.name in ("result", "toarrow", "fetchallarrow") else UNKNOWN


def _fetch(job: JobState, on: External, call: Call) -> Value:
    result = _attribute(job, on, "(result)")
    return result_method(job, result, call) if isinstance(result, Result) else MISSING


def _table(job: JobState, on: External, call: Call) -> Value:
    conn = connection_of(job, on)
    if dataset := _attribute(job, on, "(dataset)"):
        return _in_schema(call.get(0, "table_id"), dataset)
    is_delta = call.name in ("forname", "forpath")
    name = call.get(1 if is_delta else 0, "tableName", "name", "tableOrViewName", "path")
    if call.name == "forpath":
        path = queries.path_named(job, name, conn, is_local=False)
        return queries.read(job, path, conn, has_names=True)
    if on.path.endswith(".Table") and "google.cloud.bigquery" in job.dialect.python.client_modules:
        # BigQuery's `Table(name)` only describes one, until it is given to the client.
        return job.memory.external(on.path + "()", on.conn, {"(name)": name})
    return queries.read_table(job, name, conn)


def _create_table(job: JobState, on: External, call: Call) -> Value:
    table = call.get(0, "table")
    if isinstance(query := _attribute(job, table, "view_query"), str):
        conn = connection_of(job, on)
        target = queries.table_named(job, table, conn)
        writes.save(job, run_with_binds(job, query, conn), target, "create", kind=AssetKind.VIEW)
    return table if _attribute(job, table, "(name)") else MISSING


def _reference(job: JobState, on: External, call: Call) -> Value:
    return call.get(0, "table_id") if "Table" in on.path else MISSING


def _list_rows(job: JobState, on: External, call: Call) -> Value:
    conn = connection_of(job, on)
    frame = queries.read_table(job, call.get(0, "table"), conn)
    return Result(job.unfollowed(frame) if call.get(1, "selected_fields") else frame)


def _dataset(job: JobState, on: External, call: Call) -> Value:
    """BigQuery's `client.dataset(name).table(name)` spells a table's name."""
    at = int(call.name == "datasetreference")
    name = _in_schema(call.get(at, "dataset_id"), call.get(1 - at, "project"))
    return job.memory.external(on.path + "()", on.conn, {"(dataset)": name})


def _use(job: JobState, on: External, call: Call) -> Value:
    is_schema = call.name in ("useschema", "setcurrentdatabase")
    word = "SCHEMA" if is_schema else "DATABASE" if call.name == "usedatabase" else "CATALOG"
    queries.run(job, f"USE {word} {as_text(call.get(0))}", connection_of(job, on))
    return None


def _drop_view(job: JobState, on: External, call: Call) -> Value:
    view = queries.view_named(job, call.get(0, "viewName"), on.conn)
    if isinstance(view, AssetName) and view in job.session.state.temps:
        job.session.drop(view)
        job.steps.append(Drop(view))
    return UNKNOWN


def local_frame(job: JobState, call: Call) -> Frame:
    """A DataFrame made from another one, or from data that the job spells out."""
    data = job.memory.open(call.get(0, "data"))
    names = call.get(1, "schema", "columns")
    if isinstance(data, Frame):
        if names is None:
            return data
        listed = spark_frames.texts(job, names) if job.memory.items(names) else None
        is_spark = listed is not None and call.name != "dataframe"
        return data.renamed(listed or [], job.problem) if is_spark else job.unfollowed(data)
    if not _is_spelt_out(job, data, 3):
        return job.frame(UNKNOWN)
    listed = spark_frames.texts(job, *data) if isinstance(data, dict) else None
    if job.memory.items(names):
        listed = spark_frames.texts(job, names)
    columns = tuple(Column(name, frozenset()) for name in listed or ())
    return Frame(columns=columns, wildcards=() if listed else (Wildcard(),))


def _is_spelt_out(job: JobState, value: Value, depth: int) -> bool:
    contents = job.memory.open(value)
    if not isinstance(contents, tuple | dict):
        return is_constant(contents) or isinstance(contents, str)
    job.spend(len(contents) // 10)
    items = contents.values() if isinstance(contents, dict) else contents
    return depth > 0 and all(_is_spelt_out(job, item, depth - 1) for item in items)


def _read_sql(job: JobState, on: External, call: Call) -> Value:
    sql = call.get(0, "sql", "query", "query_or_table", "table_name", "name")
    conn = connection_of(job, call.get(1, "con"))
    if call.name == "readgbq":
        conn = _project(job, call.get(1, "project_id"))
    if call.name in ("readsqltable", "readtable") or (is_text(sql) and len(sql.split()) == 1):
        table = _in_schema(sql, call.get(2 if call.name == "readsqltable" else None, "schema"))
        frame = queries.read(job, queries.table_named(job, table, conn), conn)
    else:
        frame = run_with_binds(job, sql, conn)
    if call.get(None, "chunksize"):
        return UNKNOWN
    reshapes = call.get(None, "index_col") or call.get(None, "columns")
    return job.memory.box(job.unfollowed(frame) if reshapes else frame)


def _project(job: JobState, project: Value) -> int:
    is_own = "pandas_gbq" in job.dialect.python.client_modules
    return queries.connect(job, project, None) if is_own else FOREIGN_CONN


def _in_schema(table: Value, *around: Value) -> str:
    return ".".join(as_text(part) for part in (*around, table) if part is not None)


def _files(job: JobState, given: Value, *, has_names: bool | None = None) -> Frame:
    paths = job.memory.flat(given)
    names = [queries.path_named(job, path, DEFAULT_CONN, is_local=True) for path in paths]
    return queries.read_all(job, names, DEFAULT_CONN, has_names=has_names)


def _read_file(job: JobState, on: External, call: Call) -> Value:
    path = call.get(0, "path", "filepath_or_buffer", "path_or_buf", "io")
    return job.memory.box(_files(job, path, has_names=_has_header(call)))


def _has_header(call: Call) -> bool:
    """Whether pandas reads or writes a file's columns under the frame's own names."""
    header, orient = call.get(None, "header", default=True), call.get(None, "orient")
    is_first_row = header is True or header == "infer" or type(header) is int
    return is_first_row and call.get(None, "names") is None and orient != "values"


def _write_pandas(job: JobState, on: External, call: Call) -> Value:
    # The connector's function takes a connection first, and Snowpark's method does not.
    at = int("pandas_tools" in on.path or on.path == "write_pandas")
    conn = connection_of(job, call.get(0, "conn") if at else on)
    parts = [
        call.get(at + n, name) for n, name in enumerate(("table_name", "database", "schema"), 1)
    ]
    frame = job.frame(call.get(at, "df"))
    if call.get(None, "quote_identifiers") is not False:
        parts = [f'"{part}"' if is_text(part) else part for part in parts]
        columns = (c._replace(name=queries.as_typed(job, c.name)) for c in frame.columns)
        frame = frame.having(columns, frame.wildcards)
    name = _in_schema(*parts) if parts[2] is not None or parts[1] is None else UNKNOWN
    if call.get(None, "table_type") in ("temp", "temporary") or call.get(None, "create_temp_table"):
        writes.temp_view(job, frame, name, conn)
    else:
        target = queries.table_named(job, name, conn)
        writes.save(
            job, frame, target, "replace" if call.get(None, "overwrite") is True else "append"
        )
    return UNKNOWN if at else queries.read(job, queries.table_named(job, name, conn), conn)


def export(job: JobState, frame: Frame, call: Call) -> None:
    """A pandas frame's `to_sql`, `to_gbq`, `to_table` or `to_<file format>`."""
    target: AssetName | Problem
    exists = call.get(3 if call.name == "tosql" else None, "if_exists", "mode", default="fail")
    if call.name == "tosql":
        name = _in_schema(call.get(0, "name"), call.get(2, "schema"))
        target = queries.table_named(job, name, connection_of(job, call.get(1, "con")))
        if call.get(4, "index") is not False and not call.get(5, "index_label"):
            frame = replace(frame, columns=frame.index + frame.columns)
    elif call.name == "togbq":
        conn = _project(job, call.get(1, "project_id"))
        target = queries.table_named(job, call.get(0, "destination_table"), conn)
    elif call.name == "totable":
        target = queries.table_named(job, call.get(0, "name"), frame.conn)
    elif (path := call.get(0, "path", "path_or_buf", "excel_writer")) is not None:
        target, exists = queries.path_named(job, path, DEFAULT_CONN, is_local=True), "append"
    else:
        return
    replaces = exists in ("replace", "overwrite")
    mode: writes.Mode = "replace" if replaces else "create" if exists == "fail" else "append"
    writes.save(job, frame, target, mode, has_names=_has_header(call))


def _to_gbq(job: JobState, on: External, call: Call) -> Value:
    export(job, job.frame(call.get(0, "dataframe")), replace(call, args=call.args[1:]))
    return None


def _bigquery_job(job: JobState, on: External, call: Call) -> Value:
    conn, config = connection_of(job, on), call.get(None, "job_config")
    source = call.get(0, "dataframe", "source_uris", "sources", "source")
    target = call.get(1, "destination", "destination_uris")
    if call.name == "loadtablefromuri":
        frame = _files(job, source)
    elif call.name in ("copytable", "extracttable"):
        names = [queries.table_named(job, name, conn) for name in job.memory.flat(source)]
        frame = queries.read_all(job, names, conn)
    else:
        frame = job.frame(source)
    if call.name != "extracttable":
        _load(job, frame, target, config, conn)
        return UNKNOWN
    for uri in job.memory.flat(target):
        writes.save(job, frame, queries.path_named(job, uri, conn, is_local=True), "append")
    return UNKNOWN


def _config(job: JobState, on: External, call: Call) -> Value:
    return job.memory.external(on.path + "()", DEFAULT_CONN, call.keywords)


_Handler = Callable[[JobState, External, Call], Value]
_SPELLINGS: dict[str, _Handler] = {
    "sql": _sql,
    "execute executemany executeasync executestring execdriversql query queryandwait": _execute,
    "fetchpandasall fetchallarrow": _fetch,
    "connect configs createengine client": _connect,
    "table forname forpath": _table,
    "usedatabase useschema setcurrentcatalog setcurrentdatabase": _use,
    "createdataframe": lambda job, on, call: replace(local_frame(job, call), conn=on.conn),
    "readsql readsqlquery readsqltable readgbq": _read_sql,
    "readcsv readparquet readjson readexcel readorc readfeather readdelta": _read_file,
    "dataset datasetreference": _dataset,
    "fromstring": _reference,
    "createtable": _create_table,
    "listrows": _list_rows,
    "droptempview": _drop_view,
    "writepandas": _write_pandas,
    "togbq": _to_gbq,
    "loadtablefromdataframe loadtablefromuri loadtablefromfile loadtablefromjson": _bigquery_job,
    "copytable extracttable": _bigquery_job,
    "queryjobconfig loadjobconfig copyjobconfig": _config,
}
HANDLERS = {name: handler for names, handler in _SPELLINGS.items() for name in names.split()}
