"""`spark.read` and `frame.write`, and the same in Snowpark."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

from collector.analysis.python.libraries import structs
from collector.analysis.python.state.fields import names_below, outermost
from collector.analysis.python.state.frames import (
    Column,
    Frame,
    of_table,
    union_by_name,
    unknown_frame,
)
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    FOREIGN_CONN,
    UNKNOWN,
    Call,
    Value,
    is_text,
    method_key,
)
from collector.analysis.python.warehouse import queries, writes
from collector.analysis.sql.file_formats import WITH_NAMES
from collector.analysis.sql.resolve.locations import KAFKA_COLUMNS
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode

_FILES = frozenset({"parquet", "csv", "json", "orc", "text", "avro", "xml"})
_STORED = _FILES | {"delta", "iceberg", "hudi", "cloudfiles", "binaryfile", "hive"}
_SERVERS = "kafka.bootstrap.servers"
_TABLE_WRITES = ("saveastable", "insertinto", "totable", "table")
_V2_MODES: dict[str, writes.Mode] = {
    "create": "create",
    "createorreplace": "replace",
    "replace": "replace",
    "append": "append",
    "overwrite": "append",
    "overwritepartitions": "append",
}


@dataclass(frozen=True, slots=True, eq=False)
class ReadWriter:
    """A reader, or the writer of `frame`, with the options that it has been given so far."""

    conn: int
    frame: Frame | None = None
    options: Mapping[str, Value] = field(default_factory=dict)
    has_unknown_options: bool = False

    def having(self, options: Mapping[str, Value]) -> "ReadWriter":
        return replace(
            self, options={**self.options, **{method_key(k): v for k, v in options.items()}}
        )


def method(job: JobState, builder: ReadWriter, call: Call) -> Value:
    name, first = call.name, call.get(0)
    if name in ("format", "mode"):
        return builder.having({name: call.get(0, "source", "saveMode", "save_mode")})
    if name == "schema":
        return builder.having({name: call.get(0, "schema")})
    if name == "option" and is_text(first):
        return builder.having({first: call.get(1, "value")})
    if name in ("option", "options"):
        given = job.memory.open(first)
        builder = builder.having(given if isinstance(given, dict) else {}).having(call.keywords)
        is_unknown = call.has_unknown_keywords or not isinstance(given, dict | None)
        return replace(builder, has_unknown_options=builder.has_unknown_options or is_unknown)
    if name == "jdbc":
        builder, name = (
            builder.having({"format": name}),
            "load" if builder.frame is None else "save",
        )
    if builder.frame is None:
        return _read(job, builder.having(call.keywords), name, call)
    return _write(job, builder, builder.frame, name, call)


def _read(job: JobState, builder: ReadWriter, name: str, call: Call) -> Value:
    if name == "table":
        return queries.read_table(job, call.get(0, "tableName", "name"), builder.conn)
    if name != "load" and name not in _FILES:
        return builder
    if _is_connector(job, builder) and "query" in builder.options:
        return queries.run(job, builder.options["query"], _connection(job, builder))
    if _is_kafka(builder):
        return _messages(job, builder)
    paths = job.memory.flat(*call.args) if name == "parquet" else job.memory.flat(call.get(0))
    if name in ("csv", "json") and len(call.args) > 1:
        builder = builder.having({"schema": call.args[1]})
    has_names = _has_names(builder, name)
    places = [_place(job, builder, path) for path in paths or [None]]
    frame = queries.read_all(job, places, builder.conn, has_names=has_names)
    listed = structs.fields_of(job, builder.options.get("schema"))
    if not (listed and has_names and all(isinstance(p, AssetName) and p.is_file for p in places)):
        return frame
    return frame.having(
        queries.with_fields(Column(own, frame.find(own, job.problem)), names_below(listed, (own,)))
        for own in outermost(listed)
    )


def _has_names(builder: ReadWriter, method: str) -> bool:
    """Whether the files name their columns. A schema names those of a CSV file by position."""
    options = builder.options
    form = method if method in _FILES else options.get("format", "delta")
    if str(form).lower() == "cloudfiles":
        form = options.get("cloudfiles.format")
    if method == "copyintolocation":
        form = options.get("fileformattype", "csv")
    if str(form).lower() != "csv":
        return str(form).upper() in {*WITH_NAMES, "HUDI", "XML"}
    has_header = str(options.get("header", options.get("parseheader"))).lower() == "true"
    return has_header and options.get("schema") is None


def _is_kafka(builder: ReadWriter) -> bool:
    return str(builder.options.get("format")).lower() == "kafka"


def _messages(job: JobState, builder: ReadWriter) -> Frame:
    topics = queries.topics_named(
        job, builder.options.get(_SERVERS), builder.options.get("subscribe")
    )
    frames = (
        unknown_frame(topic)
        if isinstance(topic, Problem)
        else of_table(topic, KAFKA_COLUMNS, are_all=False)
        for topic in topics
    )
    frame = reduce(lambda top, bottom: union_by_name(top, bottom, job.problem), frames)
    has_more = frame.gaps or builder.options.get("includeheaders")
    return replace(frame, wildcards=frame.wildcards if has_more else (), conn=builder.conn)


def sink(job: JobState, kind: Value, options: Mapping[str, Value]) -> AssetName | Problem:
    """What a pipeline's sink writes to."""
    builder = ReadWriter(DEFAULT_CONN).having({**options, "format": kind})
    if table := builder.options.get("tablename"):
        return queries.table_named(job, table, DEFAULT_CONN)
    return _place(job, builder, None)


def _is_connector(job: JobState, builder: ReadWriter) -> bool:
    """Whether the format is Spark's connector for this very warehouse."""
    own = job.dialect.python.spark_format
    return own is not None and own in str(builder.options.get("format")).lower()


def _connection(job: JobState, builder: ReadWriter) -> int:
    database = builder.options.get("sfdatabase") or builder.options.get("project")
    return queries.connect(
        job, database, builder.options.get("sfschema", builder.options.get("dataset"))
    )


def _place(job: JobState, builder: ReadWriter, path: Value) -> AssetName | Problem:
    options = builder.options
    if _is_connector(job, builder) and job.dialect.python.spark_format_names_tables:
        table = path or options.get("dbtable") or options.get("table")
        return queries.table_named(job, table, _connection(job, builder))
    if _is_kafka(builder):
        return queries.topics_named(job, options.get(_SERVERS), options.get("topic"))[0]
    kind = options.get("format", "delta")
    if is_text(kind) and kind.lower() not in _STORED:
        cause = "the format is that of another system than this source"
        return job.problem(ProblemCode.UNRESOLVED_NAME, cause)
    return queries.path_named(job, path or options.get("path"), builder.conn, is_local=False)


def _write(job: JobState, builder: ReadWriter, frame: Frame, name: str, call: Call) -> Value:
    if name == "foreachbatch":
        call.back(call.get(0, "func"), frame, UNKNOWN)
        return UNKNOWN
    ends = (*_TABLE_WRITES, *_V2_MODES, *_FILES, "save", "start", "copyintolocation")
    if name not in ends:
        return builder
    builder = builder.having(call.keywords)
    options, conn = builder.options, builder.conn
    if name in _V2_MODES:
        target = queries.table_named(job, options.get("writeto"), conn)
        writes.save(job, frame, target, _V2_MODES[name])
    elif name in _TABLE_WRITES:
        _save_table(job, builder, frame, call)
    elif options.get("format") not in ("console", "noop", "memory"):
        target = _place(job, builder, call.get(0, "location") if conn != FOREIGN_CONN else UNKNOWN)
        # Snowflake's connector matches by position unless it is told otherwise.
        by_position = (
            job.dialect.python.appends_by_position and options.get("columnmapping") != "name"
        )
        mode = _mode(builder, target, by_position=by_position)
        is_file = isinstance(target, AssetName) and target.is_file
        writes.save(job, frame, target, mode, has_names=not is_file or _has_names(builder, name))
    return UNKNOWN


def _save_table(job: JobState, builder: ReadWriter, frame: Frame, call: Call) -> None:
    name, options = call.get(0, "name", "tableName", "table_name"), builder.options
    if options.get("tabletype") in ("temp", "temporary") or options.get("createtemptable") is True:
        writes.temp_view(job, frame, name, builder.conn)
        return
    if call.name == "saveastable" and len(call.args) > 2:
        builder = builder.having({"mode": call.args[2]})
    target = queries.table_named(job, name, builder.conn)
    by_position = job.dialect.python.appends_by_position and options.get("columnorder") != "name"
    mode = _mode(builder, target, by_position=by_position)
    is_stream = call.name in ("totable", "table")
    mode = "insert" if call.name == "insertinto" else "append" if is_stream else mode
    writes.save(job, frame, target, mode)


def _mode(builder: ReadWriter, target: AssetName | Problem, *, by_position: bool) -> writes.Mode:
    mode = builder.options.get("mode", "error")
    mode = mode.lower() if is_text(mode) else None
    if isinstance(target, Problem) or target.is_location or target.is_stage or _is_kafka(builder):
        return "append"
    if mode == "overwrite":
        is_partial = not {"replacewhere", "partitionoverwritemode"}.isdisjoint(builder.options)
        return "append" if is_partial or builder.has_unknown_options else "replace"
    if mode in ("error", "errorifexists"):
        return "create"
    return "insert" if by_position else "append"
