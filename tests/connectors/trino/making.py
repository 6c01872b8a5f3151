"""Query events, in the form that the HTTP event listener posts."""


def _table(name, catalog_key="catalog"):
    return dict(zip((catalog_key, "schema", "table"), name.split("."), strict=True))


def _source(column):
    table, _, name = column.rpartition(".")
    return {**_table(table), "columnName": name}


def event(
    id_,
    query,
    target=None,
    columns=None,
    *,
    used=None,
    update="INSERT",
    at="2026-01-05T10:00:00.123Z",
    error=None,
    metadata=(),
    **context,
):
    """`columns` has each output column's sources, and `used` each table's columns."""
    sources = [source for found in (columns or {}).values() for source in found]
    if used is None:
        used = {}
        for table, _, column in (source.rpartition(".") for source in sources):
            used.setdefault(table, []).append(column)
    output = target and {
        **_table(target, "catalogName"),
        "columns": [
            {"columnName": name, "sourceColumns": list(map(_source, found))}
            for name, found in (columns or {}).items()
        ],
    }
    tables = [
        {**_table(name), "columns": [{"column": c} for c in found], "directlyReferenced": True}
        for name, found in used.items()
    ]
    return {
        "metadata": {
            "queryId": id_,
            "query": query,
            "queryState": "FAILED" if error else "FINISHED",
            "updateType": update if target else None,
            "tables": tables,
            **dict(metadata),
        },
        "context": {
            "user": "etl",
            "catalog": "db",
            "schema": "s",
            "queryType": "INSERT" if target else "SELECT",
            **context,
        },
        "ioMetadata": {"inputs": [_table(name, "catalogName") for name in used], "output": output},
        "failureInfo": error and {"errorCode": {"name": "ERROR"}, "failureMessage": error},
        "endTime": at,
    }


def copying(id_="q1", **more):
    text = "insert into b (y) select x from a where k = 'private-value'"
    return event(id_, text, "db.s.b", {"y": ["db.s.a.x"]}, **more)
