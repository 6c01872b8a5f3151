"""What each known operator moves: SQL, BigQuery jobs, and copies to and from cloud storage."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from collector.analysis.python.libraries.airflow import templates
from collector.analysis.python.libraries.airflow.connections import connection
from collector.analysis.python.libraries.airflow.dags import Arguments, entries
from collector.analysis.python.state.frames import Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    FOREIGN_CONN,
    UNKNOWN,
    Value,
    as_text,
    is_text,
)
from collector.analysis.python.warehouse import queries, writes
from collector.model.names import AssetKind, AssetName
from collector.model.problems import Problem, ProblemCode


class Operator:
    """One task's operator, which renders each argument as it is used."""

    def __init__(self, job: JobState, kind: str, arguments: Arguments) -> None:
        self.job, self.kind, self.arguments = job, kind, arguments
        self.conn = self.connection()

    def connection(self, role: str = "") -> int:
        places = ("database", "catalog", "project_id", "schema", f"{role}conn_id")
        given = {name: self.text(self.arguments.get(name)) for name in places}
        known = {name: templates.without_dates(value) for name, value in given.items()}
        arguments = replace(self.arguments, given={**self.arguments.given, **known})
        return connection(self.job, self.kind, arguments, role)

    def text(self, value: Value) -> Value:
        return templates.rendered(self.job, value, self.arguments)

    def joined(self, separator: str, *parts: Value) -> str:
        return separator.join(as_text(self.text(part)) for part in parts if part is not None)

    def listed(self, *names: str) -> list[Value]:
        return self.job.memory.flat(self.arguments.required(*names))

    def run(self, scripts: Value, conn: int | None = None) -> Frame:
        """Runs SQL, a file of SQL or a list of either. The frame is the last one's result."""
        frame, conn = Frame(), self.conn if conn is None else conn
        for script in self.job.memory.flat(scripts):
            frame = templates.run(self.job, script, self.arguments, conn)
        return frame

    def table(self, name: Value) -> AssetName | Problem:
        """A name, or BigQuery's table reference."""
        if isinstance(name, dict):
            parts = Arguments(entries(self.job, name))
            project = parts.get("projectId", "project_id")
            dataset = parts.required("datasetId", "dataset_id")
            name = self.joined(".", project, dataset, parts.required("tableId", "table_id"))
        name = templates.table_name(self.job, self.text(name))
        return queries.table_named(self.job, name, self.conn)

    def path(self, uri: Value) -> AssetName | Problem:
        uri = templates.path_name(self.text(uri))
        return queries.path_named(self.job, uri, DEFAULT_CONN, is_local=True)

    def in_bucket(self, scheme: str, bucket: Value, key: Value) -> AssetName | Problem:
        name = as_text(self.text(bucket)).removeprefix(f"{scheme}://").rstrip("/")
        return self.path(f"{scheme}://{name}/{self.joined('', key).lstrip('/')}")

    def rows(self, sources: Iterable[AssetName | Problem]) -> Frame:
        return queries.read_all(self.job, dict.fromkeys(sources), self.conn)

    def fill(self, frame: Frame, table: Value, disposition: Value = None) -> None:
        name = table.get("tableId") if isinstance(table, dict) else table
        # Rewriting table$20260101 leaves the other partitions as they were.
        replaces = disposition == "WRITE_TRUNCATE" and "$" not in as_text(name)
        writes.save(self.job, frame, self.table(table), "replace" if replaces else "append")

    def export(self, frame: Frame, paths: Iterable[AssetName | Problem]) -> None:
        for path in dict.fromkeys(paths):
            writes.save(self.job, frame, path, "append")


def run_sql(op: Operator) -> None:
    given = op.arguments
    frame = op.run(given.required("sql", "bql", "query", "statement"))
    if (table := given.get("destination_dataset_table")) not in (None, False):
        op.fill(frame, table, given.get("write_disposition"))
    elif (path := given.get("output_path")) is not None:
        op.export(frame, [op.path(path)])


def bigquery_job(op: Operator, configuration: Value = None) -> None:
    job = op.job
    kinds = entries(job, configuration or op.arguments.get("configuration"))
    kind = next((name for name in ("query", "load", "copy", "extract") if name in kinds), "")
    given = Arguments(entries(job, kinds.get(kind)))
    if not given.given:
        job.report(ProblemCode.DYNAMIC_SQL, "the job's configuration is known only when it runs")
        return

    def listed(*names: str) -> list[Value]:
        return job.memory.flat(given.required(*names))

    target = given.get("destinationTable", default=None if kind == "query" else UNKNOWN)
    if kind == "query":
        conn = _default_dataset(op, Arguments(entries(job, given.get("defaultDataset"))))
        frame = op.run(given.required("query"), conn)
    elif kind == "load":
        frame = op.rows(map(op.path, listed("sourceUris")))
    else:
        frame = op.rows(map(op.table, listed("sourceTables", "sourceTable")))
    if kind == "extract":
        op.export(frame, map(op.path, listed("destinationUris", "destinationUri")))
    elif target is not None:
        op.fill(frame, target, given.get("writeDisposition"))


def _default_dataset(op: Operator, dataset: Arguments) -> int:
    if not dataset.given or op.conn == FOREIGN_CONN:
        return op.conn
    place = (
        dataset.get("projectId", default=op.arguments.get("project_id")),
        dataset.get("datasetId"),
    )
    return queries.connect(op.job, *(templates.without_dates(op.text(part)) for part in place))


def _gcs_to_bigquery(op: Operator) -> None:
    given = op.arguments
    files = (
        op.in_bucket("gs", given.required("bucket"), key) for key in op.listed("source_objects")
    )
    table = given.required("destination_project_dataset_table")
    op.fill(op.rows(files), table, given.get("write_disposition"))


def _bigquery_to_gcs(op: Operator) -> None:
    frame = op.rows(map(op.table, op.listed("source_project_dataset_table")))
    op.export(frame, map(op.path, op.listed("destination_cloud_storage_uris")))


def _bigquery_to_bigquery(op: Operator) -> None:
    frame = op.rows(map(op.table, op.listed("source_project_dataset_tables")))
    table = op.arguments.required("destination_project_dataset_table")
    op.fill(frame, table, op.arguments.get("write_disposition"))


def _bigquery_table(op: Operator) -> None:
    """A new table has sources if it is a view or an external table."""
    job, given = op.job, op.arguments
    resource = Arguments(entries(job, given.get("table_resource")))
    parts = given.get("project_id"), given.required("dataset_id"), given.required("table_id")
    table = resource.get("tableReference") or op.joined(".", *parts)
    views = {
        AssetKind.VIEW: resource.get("view") or given.get("view"),
        AssetKind.MATERIALIZED_VIEW: resource.get("materializedView")
        or given.get("materialized_view"),
    }
    for kind, view in views.items():
        if view is not None:
            frame = op.run(entries(job, view).get("query", UNKNOWN))
            writes.save(job, frame, op.table(table), "create", kind=kind)
    if (external := resource.get("externalDataConfiguration")) is not None:
        uris = job.memory.flat(entries(job, external).get("sourceUris", UNKNOWN))
        op.fill(op.rows(map(op.path, uris)), table)
    elif given.get("source_objects") is not None:
        _gcs_to_bigquery(op)
    elif given.get("table_resource") is not None and not resource.given:
        job.report(ProblemCode.DYNAMIC_SQL, "the table's definition is known only when it runs")


def _stage_to_snowflake(op: Operator) -> None:
    given = op.arguments
    table = op.joined(".", given.get("schema"), given.required("table"))
    folder = op.joined("/", given.required("stage"), given.get("prefix"))
    templates.run_rendered(op.job, f"COPY INTO {table} FROM @{folder}", op.conn)


def _databricks_copy_into(op: Operator) -> None:
    given = op.arguments
    files = op.rows([op.path(given.required("file_location"))])
    op.fill(files, given.required("table_name"))


def _query_to_bucket(scheme: str) -> Callable[[Operator], None]:
    def export(op: Operator) -> None:
        given = op.arguments
        frame = op.run(given.required("query", "sql", "snowflake_query"))
        key = op.text(given.required("s3_key", "filename", "object_name"))
        # The operator numbers its files at {}.
        key = key.replace("{}", "*") if isinstance(key, str) else key
        op.export(frame, [op.in_bucket(scheme, given.required("s3_bucket", "bucket"), key)])

    return export


def _s3_to_sql(op: Operator) -> None:
    given = op.arguments
    files = op.rows([op.in_bucket("s3", given.required("s3_bucket"), given.required("s3_key"))])
    op.fill(files, op.joined(".", given.get("schema"), given.required("table")))


def _redshift_to_s3(op: Operator) -> None:
    given = op.arguments
    table, query, key = given.get("table"), given.get("select_query"), given.required("s3_key")
    if table is not None and given.get("table_as_file_name") is not False:
        key = op.joined("/", key, table) + "_"
    name = op.joined(".", given.get("schema"), given.required("table"))
    frame = op.rows([op.table(name)]) if query is None else op.run(query)
    op.export(frame, [op.in_bucket("s3", given.required("s3_bucket"), key)])


def _generic_transfer(op: Operator) -> None:
    given, source, op.conn = op.arguments, op.connection("source_"), op.connection("destination_")
    frame = op.run(given.required("sql"), source)
    op.run(given.get("preoperator", default=()))
    writes.save(op.job, frame, op.table(given.required("destination_table")), "insert")


def _gcs_to_gcs(op: Operator) -> None:
    given = op.arguments
    bucket = given.required("source_bucket")
    target = given.get("destination_bucket", default=bucket)
    for key in op.listed("source_objects", "source_object"):
        copy = op.in_bucket("gs", target, given.get("destination_object", default=key))
        op.export(op.rows([op.in_bucket("gs", bucket, key)]), [copy])


# By the class's name without "Operator", with the names of Airflow 1 too.
_READERS: dict[str, Callable[[Operator], None]] = {
    "SQLExecuteQuery|Snowflake(SqlApi)?|BigQuery(ExecuteQuery)?|DatabricksSql|Jdbc": run_sql,
    "Postgres|Redshift(SQL|Data)|Trino|MySql|MsSql|Oracle|Sqlite|Vertica|(AWS)?Athena": run_sql,
    "DatabricksSQLStatements": run_sql,
    "BigQueryInsertJob": bigquery_job,
    "(GCS|GoogleCloudStorage)ToBigQuery": _gcs_to_bigquery,
    "BigQueryTo(GCS|CloudStorage)": _bigquery_to_gcs,
    "BigQueryToBigQuery": _bigquery_to_bigquery,
    "BigQuery(Create(Empty|External)?|Upsert|Update)Table": _bigquery_table,
    "(CopyFromExternalStage|S3)ToSnowflake": _stage_to_snowflake,
    "DatabricksCopyInto": _databricks_copy_into,
    "(Sql|Snowflake)ToS3": _query_to_bucket("s3"),
    "(Snowflake|Postgres|MySQL|MSSQL|Oracle|Trino)ToGCS": _query_to_bucket("gs"),
    "S3To(Sql|Redshift)": _s3_to_sql,
    "RedshiftToS3": _redshift_to_s3,
    "GenericTransfer": _generic_transfer,
    "GCSToGCS|GoogleCloudStorageToGoogleCloudStorage": _gcs_to_gcs,
}


def reader_of(kind: Value) -> Callable[[Operator], None] | None:
    name = re.sub(r"(?:Async)?Operator(?:Async)?$", "", kind) if is_text(kind) else ""
    return next((read for names, read in _READERS.items() if re.fullmatch(names, name)), None)
