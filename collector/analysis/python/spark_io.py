"""`spark.read` and `frame.write`, and their Snowpark namesakes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from collector.analysis.python import frames, warehouse, writing
from collector.analysis.python.frames import Frame
from collector.analysis.python.job import Job
from collector.analysis.python.values import FOREIGN_LINK, UNKNOWN, Call, Value, is_text, plain
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode

_FILES = frozenset({"parquet", "csv", "json", "orc", "text", "avro", "xml"})
_STORED = _FILES | {"delta", "iceberg", "hudi", "cloudfiles", "binaryfile", "hive"}
_TABLE_WRITES = ("saveastable", "insertinto", "totable", "table")
_V2_MODES: dict[str, writing.Mode] = {
    "create": "create",
    "createorreplace": "replace",
    "replace": "replace",
    "append": "append",
    "overwrite": "append",
    "overwritepartitions": "append",
}


@dataclass(frozen=True, slots=True, eq=False)
class Port:
    """A reader, or the writer of `frame`, with the options that it has been given so far."""

    link: int
    frame: Frame | None = None
    options: Mapping[str, Value] = field(default_factory=dict)
    has_unknown_options: bool = False

    def having(self, options: Mapping[str, Value]) -> "Port":
        return replace(self, options={**self.options, **{plain(k): v for k, v in options.items()}})


def method(job: Job, port: Port, call: Call) -> Value:
    name, first = call.name, call.get(0)
    if name in ("format", "mode"):
        return port.having({name: call.get(0, "source", "saveMode", "save_mode")})
    if name == "option" and is_text(first):
        return port.having({first: call.get(1, "value")})
    if name in ("option", "options"):
        given = job.memory.open(first)
        port = port.having(given if isinstance(given, dict) else {}).having(call.keywords)
        is_unknown = call.has_unknown_keywords or not isinstance(given, dict | None)
        return replace(port, has_unknown_options=port.has_unknown_options or is_unknown)
    if name == "jdbc":
        port, name = port.having({"format": name}), "load" if port.frame is None else "save"
    if port.frame is None:
        return _read(job, port.having(call.keywords), name, call)
    return _write(job, port, port.frame, name, call)


def _read(job: Job, port: Port, name: str, call: Call) -> Value:
    if name == "table":
        return warehouse.read_table(job, call.get(0, "tableName", "name"), port.link)
    if name != "load" and name not in _FILES:
        return port
    if _is_connector(job, port) and "query" in port.options:
        return warehouse.run(job, port.options["query"], _link(job, port))
    paths = job.memory.flat(*call.args) if name == "parquet" else job.memory.flat(call.get(0))
    first, *others = [warehouse.read(job, _place(job, port, p), port.link) for p in paths or [None]]
    for other in others:
        first = frames.stacked(first, other, job.doubt)
    return first


def _is_connector(job: Job, port: Port) -> bool:
    """Whether the format is Spark's connector for this very warehouse."""
    return job.dialect.name in str(port.options.get("format")).lower()


def _link(job: Job, port: Port) -> int:
    database = port.options.get("sfdatabase") or port.options.get("project")
    return warehouse.connect(
        job, database, port.options.get("sfschema", port.options.get("dataset"))
    )


def _place(job: Job, port: Port, path: Value) -> AssetName | Problem:
    options = port.options
    if _is_connector(job, port) and job.dialect.name != "databricks":
        table = path or options.get("dbtable") or options.get("table")
        return warehouse.table_named(job, table, _link(job, port))
    kind = options.get("format", "delta")
    if is_text(kind) and kind.lower() not in _STORED:
        cause = "the format is that of another system than this source"
        return job.doubt(ProblemCode.UNRESOLVED_NAME, cause)
    return warehouse.path_named(job, path or options.get("path"), port.link, is_local=False)


def _write(job: Job, port: Port, frame: Frame, name: str, call: Call) -> Value:
    if name == "foreachbatch":
        call.back(call.get(0, "func"), frame, UNKNOWN)
        return UNKNOWN
    ends = (*_TABLE_WRITES, *_V2_MODES, *_FILES, "save", "start", "copyintolocation")
    if name not in ends:
        return port
    port = port.having(call.keywords)
    options, link = port.options, port.link
    if name in _V2_MODES:
        target = warehouse.table_named(job, options.get("writeto"), link)
        writing.save(job, frame, target, _V2_MODES[name])
    elif name in _TABLE_WRITES:
        _save_table(job, port, frame, call)
    elif options.get("format") not in ("console", "noop", "memory"):
        target = _place(job, port, call.get(0, "location") if link != FOREIGN_LINK else UNKNOWN)
        # Snowflake's connector matches by position unless it is told otherwise.
        by_position = job.dialect.name == "snowflake" and options.get("columnmapping") != "name"
        writing.save(job, frame, target, _mode(job, port, target, by_position=by_position))
    return UNKNOWN


def _save_table(job: Job, port: Port, frame: Frame, call: Call) -> None:
    name, options = call.get(0, "name", "tableName", "table_name"), port.options
    if options.get("tabletype") in ("temp", "temporary") or options.get("createtemptable") is True:
        writing.temp_view(job, frame, name, port.link)
        return
    if call.name == "saveastable" and len(call.args) > 2:
        port = port.having({"mode": call.args[2]})
    target = warehouse.table_named(job, name, port.link)
    by_position = job.dialect.name == "snowflake" and options.get("columnorder") != "name"
    mode = _mode(job, port, target, by_position=by_position)
    is_stream = call.name in ("totable", "table")
    mode = "insert" if call.name == "insertinto" else "append" if is_stream else mode
    writing.save(job, frame, target, mode)


def _mode(job: Job, port: Port, target: AssetName | Problem, *, by_position: bool) -> writing.Mode:
    mode = port.options.get("mode", "error")
    mode = mode.lower() if is_text(mode) else None
    if isinstance(target, Problem) or target.is_location or target.is_stage:
        return "append"
    if mode == "overwrite":
        is_partial = not {"replacewhere", "partitionoverwritemode"}.isdisjoint(port.options)
        return "append" if is_partial or port.has_unknown_options else "replace"
    if mode in ("error", "errorifexists"):
        return "create"
    return "insert" if by_position else "append"
