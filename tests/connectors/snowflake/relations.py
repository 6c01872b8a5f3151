"""The stand-in's relations, and how calls that fakesnow lacks are turned into reads of them."""

import re
import time

USAGE = "SNOWFLAKE.ACCOUNT_USAGE"
_TIMES = "CREATED LAST_DDL LAST_ALTERED DELETED"
_NAME = "TABLE_ID TABLE_CATALOG TABLE_SCHEMA TABLE_NAME"


def _both(ends, columns):
    return " ".join(f"{end}_{column}" for end in ends.split() for column in columns.split())


# SHOWN and LINEAGE are not Snowflake's. They hold what SHOW and GET_LINEAGE answer.
RELATIONS = {
    "QUERY_HISTORY": "QUERY_ID QUERY_TEXT QUERY_TYPE DATABASE_NAME SCHEMA_NAME SESSION_ID USER_NAME"
    " QUERY_TAG EXECUTION_STATUS ERROR_CODE ERROR_MESSAGE START_TIME END_TIME"
    " QUERY_PARAMETERIZED_HASH",
    "ACCESS_HISTORY": "QUERY_ID QUERY_START_TIME USER_NAME DIRECT_OBJECTS_ACCESSED EVENT_SOURCE"
    " BASE_OBJECTS_ACCESSED OBJECTS_MODIFIED OBJECT_MODIFIED_BY_DDL",
    "OBJECT_DEPENDENCIES": _both(
        "REFERENCED REFERENCING", "DATABASE SCHEMA OBJECT_NAME OBJECT_ID OBJECT_DOMAIN"
    ),
    "VIEWS": f"{_NAME} VIEW_DEFINITION {_TIMES}",
    "TABLES": f"{_NAME} TABLE_TYPE TABLE_OWNER IS_DYNAMIC COMMENT {_TIMES}",
    "COLUMNS": f"{_NAME} ORDINAL_POSITION COLUMN_NAME DATA_TYPE COMMENT DELETED",
    "TAG_REFERENCES": "TAG_NAME TAG_VALUE DOMAIN COLUMN_NAME "
    + _both("OBJECT", "DATABASE SCHEMA NAME DELETED"),
    "STAGES": _both("STAGE", "CATALOG SCHEMA NAME URL TYPE OWNER") + " LAST_ALTERED DELETED",
    "PIPES": "PIPE_CATALOG PIPE_SCHEMA PIPE_NAME DEFINITION DELETED",
    "COPY_HISTORY": "STAGE_LOCATION LAST_LOAD_TIME STATUS "
    + _both("TABLE PIPE", "CATALOG_NAME SCHEMA_NAME NAME"),
    "TASKS": _both("TASK", "DATABASE SCHEMA NAME OWNER") + " DEFINITION PREDECESSORS DELETED",
    "TASK_HISTORY": "NAME DATABASE_NAME SCHEMA_NAME QUERY_ID STATE ERROR_MESSAGE SCHEDULED_TIME"
    " QUERY_START_TIME COMPLETED_TIME",
    **{
        f"{kind}S": _both(kind, "CATALOG SCHEMA NAME LANGUAGE DEFINITION")
        + " ARGUMENT_SIGNATURE DATA_TYPE CREATED DELETED"
        for kind in ("FUNCTION", "PROCEDURE")
    },
    "STREAMS": "STREAM_CATALOG STREAM_SCHEMA STREAM_NAME TABLE_NAME SOURCE_TYPE DELETED",
    "SHOWN": "COMMAND DATABASE_NAME SCHEMA_NAME NAME TEXT TABLE_NAME SOURCE_TYPE",
    "LINEAGE": "ASKED "
    + _both(
        "SOURCE TARGET",
        "OBJECT_DATABASE OBJECT_SCHEMA OBJECT_NAME OBJECT_DOMAIN COLUMN_NAME STATUS",
    ),
}


def type_of(column):
    if column.endswith("_TIME") or column in _TIMES.split():
        return "TIMESTAMPTZ"
    if column.endswith(("_ID", "_POSITION")) and column != "QUERY_ID":
        return "BIGINT"
    return "JSON" if column.endswith(("_ACCESSED", "_MODIFIED", "_DDL")) else "VARCHAR"


class Refusal(Exception):
    def __init__(self, code, state, message):
        self.code, self.state, self.message = code, state, message


_QUOTED = r'"(?:[^"]|"")+"'
_HISTORY_FUNCTION = re.compile(
    rf"TABLE\({_QUOTED}\.INFORMATION_SCHEMA\.QUERY_HISTORY\(\s*END_TIME_RANGE_START => (.+?),"
    r"\s*END_TIME_RANGE_END => (.+?),\s*RESULT_LIMIT => (\d+)\)\)"
)
_SCHEMA_VIEW = re.compile(rf"({_QUOTED})\.INFORMATION_SCHEMA\.(\w+)")
_GET_LINEAGE = re.compile(r"TABLE\(SNOWFLAKE\.CORE\.GET_LINEAGE\(\?, '\w+', 'UPSTREAM', 1\)\)")
_SHOW = re.compile(
    rf"SHOW ([A-Z ]+?)(?: IN (?:ACCOUNT|DATABASE ({_QUOTED})|SCHEMA ({_QUOTED})\.({_QUOTED})))?"
    r" LIMIT (\d+)(?: FROM ('.*'))?"
)


def rewrite(sql, binds):
    if shown := _SHOW.fullmatch(sql):
        return _show(*shown.groups())
    if _HISTORY_FUNCTION.search(sql) and int(binds[0]) / 1000 < time.time() - 7 * 86400:
        raise Refusal("100091", "22023", "Cannot retrieve data from more than 7 days ago")
    # The limit keeps the newest rows, and applies before the caller's own filter.
    sql = _HISTORY_FUNCTION.sub(
        rf"(SELECT * FROM {USAGE}.QUERY_HISTORY WHERE END_TIME BETWEEN \1 AND \2"
        r" ORDER BY END_TIME DESC LIMIT \3)",
        sql,
    )
    sql = _GET_LINEAGE.sub(f"(SELECT * FROM {USAGE}.LINEAGE WHERE ASKED = ?)", sql)
    return _SCHEMA_VIEW.sub(lambda found: _schema_view(_text(found[1]), found[2]), sql)


def _text(identifier):
    return "'" + identifier[1:-1].replace('""', '"').replace("'", "''") + "'"


def _schema_view(database, view):
    if view == "SCHEMATA":
        source = f"{USAGE}.TABLES WHERE TABLE_CATALOG = {database}"
        return f"(SELECT DISTINCT TABLE_SCHEMA AS SCHEMA_NAME FROM {source})"
    columns = [name for name in RELATIONS[view].split() if name not in ("TABLE_ID", "DELETED")]
    source = f"{USAGE}.{view} WHERE {columns[0]} = {database} AND DELETED IS NULL"
    return f"(SELECT {', '.join(columns)} FROM {source})"


def _show(command, only_database, database, schema, limit, after):
    if command == "DATABASES":
        rows = f"SELECT DISTINCT TABLE_CATALOG AS NAME FROM {USAGE}.TABLES"
    elif command == "SCHEMAS":
        rows = f"SELECT SCHEMA_NAME AS NAME FROM {_schema_view(_text(only_database), 'SCHEMATA')}"
    else:
        rows = f"SELECT * FROM {USAGE}.SHOWN WHERE COMMAND = '{command}'"
        if schema:
            rows += f" AND DATABASE_NAME = {_text(database)} AND SCHEMA_NAME = {_text(schema)}"
    after = after or "''"
    return f"SELECT * FROM ({rows}) WHERE NAME > {after} ORDER BY NAME LIMIT {limit}"
