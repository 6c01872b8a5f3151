"""Sends each attribute, item and call to the module that knows its kind of value."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from collector.analysis.python.cells import RUN_MAGIC, SQL_MAGIC
from collector.analysis.python.libraries import (
    clients,
    merges,
    nested_columns,
    pandas_frames,
    parameters,
    pipelines,
    spark_frames,
    spark_functions,
    spark_io,
    sql_files,
    stdlib,
    structs,
)
from collector.analysis.python.libraries.airflow import calls as airflow
from collector.analysis.python.state.columns import Expr, computed
from collector.analysis.python.state.frames import Column, Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    MISSING,
    UNKNOWN,
    Box,
    Call,
    External,
    Value,
    is_constant,
    is_text,
)
from collector.analysis.python.warehouse import queries, writes
from collector.analysis.python.warehouse.binding import as_operand
from collector.model.names import AssetKind
from collector.model.problems import ProblemCode

MAX_COLUMNS = 10_000

_PANDAS = re.compile(r"pd|(?:\w+\.)?pandas")
_EXPORTS = ("tosql", "togbq", "totable", "tocsv", "toparquet", "tojson", "toexcel", "todelta")
_VIEWS = {"createorreplaceview": AssetKind.VIEW, "createorreplacedynamictable": AssetKind.TABLE}
_WRITING_SQL = re.compile(
    r"(?i)\s*+(?:(?:INSERT|MERGE|COPY)\s++(?:INTO|OVERWRITE|`?[\w-]++\.\S++)"
    r"|CREATE\b[\w\s]{1,40}\b(?:TABLE|VIEW))\s"
)
_SESSION = re.compile(r"(?i)^(?:spark|session)$|\.(?:getOrCreate|get_?active_?session|create)\(\)$")
_NAMES_VIEWS = re.compile(r"(?:^|_)views?$|Views?$")
_LIBRARIES = re.compile(r"(?:pyspark|delta|dlt|snowflake|databricks|dbutils|mlflow|awsglue)\b")
_SAVES = re.compile(r"write|save|upload|upsert|insert|export|publish")
# These take a list, dict or pandas frame and leave it as it is.
_HARMLESS = re.compile(
    r"(?:^|\.)(?:print|pprint|display|debug|info|warning|error|exception|dumps?|show)$"
    r"|^(?:pandas|numpy|matplotlib|seaborn|plotly|pyspark|snowflake|copy|os)\."
)


def attribute(job: JobState, holder: Value, name: str, node: ast.expr) -> Value:
    contents = job.memory.open(holder)
    if isinstance(contents, Frame):
        if name == "columns":
            names = tuple(column.name for column in contents.columns)
            return job.memory.box(UNKNOWN if contents.wildcards or "" in names else names)
        if isinstance(holder, Box):
            return _of_pandas(job, holder, contents, name)
        return _of_spark(job, contents, name)
    match holder:
        case Expr(is_series=True):
            return holder if name in ("str", "dt", "values") else computed([holder], node)
        case Expr():
            return nested_columns.item(holder, name, node)
        case pandas_frames.Groups():
            return pandas_frames.chosen(job, holder, name)
        case External() if (held := job.memory.get((holder.id, name))) is not MISSING:
            return held
        case External() if name in ("read", "readStream"):
            return spark_io.ReadWriter(clients.connection_of(job, holder))
        case External() if name in ("write", "writeStream"):
            return spark_io.ReadWriter(holder.conn, job.frame(holder))
        case External():
            return holder.then(f".{name}")
    return UNKNOWN


def _of_spark(job: JobState, frame: Frame, name: str) -> Value:
    if name in ("write", "writeStream"):
        return spark_io.ReadWriter(frame.conn, frame)
    if name == "na":
        return spark_frames.Missing(frame)
    if name == "rdd":
        return job.unfollowed(frame, "an RDD")
    if name == "schema" and not frame.wildcards and all(column.name for column in frame.columns):
        names = job.memory.box(tuple(column.name for column in frame.columns))
        return job.memory.external(name, frame.conn, {"names": names})
    if name in ("schema", "dtypes", "stat", "sparkSession", "session", "isStreaming", "_jdf"):
        return External(name, frame.conn)
    return spark_frames.column(job, frame, name)


def _of_pandas(job: JobState, box: Box, frame: Frame, name: str) -> Value:
    if name == "loc":
        return pandas_frames.Locator(box)
    if name in ("T", "values", "index", "shape", "empty", "size", "dtypes", "iloc", "at", "iat"):
        return UNKNOWN
    return pandas_frames.series(job, frame, name)


def item(job: JobState, holder: Value, key: Value, node: ast.expr) -> Value:
    contents = job.memory.open(holder)
    match holder:
        case Box() if isinstance(contents, Frame):
            return pandas_frames.item(job, contents, key)
        case Frame() if is_text(key):
            return spark_frames.column(job, holder, key)
        case Frame() if isinstance(key, Expr | Box | tuple):
            name = "filter" if isinstance(key, Expr) else "select"
            return spark_frames.method(
                job, holder, Call(node, name, (key,), {}, lambda *_: UNKNOWN)
            )
        case Expr(is_series=False):
            return nested_columns.item(holder, key, node)
        case Expr():
            return computed([holder, *([key] if isinstance(key, Expr) else [])], node)
        case pandas_frames.Locator(box):
            return pandas_frames.located(job, job.frame(box), key)
        case pandas_frames.Groups():
            return pandas_frames.chosen(job, holder, key)
        case External():
            return holder.then("[]")
    return stdlib.item(job, holder, key)


def set_item(job: JobState, holder: Value, key: Value, value: Value, node: ast.expr) -> None:
    if isinstance(holder, pandas_frames.Locator):
        frame = pandas_frames.assigned_where(job, job.frame(holder.box), key, value, node)
        job.memory.fill(holder.box, frame)
    elif isinstance(holder, Box):
        contents = job.memory.open(holder)
        if isinstance(contents, Frame):
            job.memory.fill(holder, pandas_frames.assigned(job, contents, key, value))
        elif isinstance(contents, dict) and isinstance(key, str | int) and is_constant(key):
            job.spend(len(contents) // 50)
            job.memory.fill(holder, {**contents, key: value})
        else:
            job.memory.fill(holder, UNKNOWN)


def set_attribute(job: JobState, holder: Value, name: str, value: Value) -> None:
    contents = job.memory.open(holder)
    if isinstance(holder, Box) and isinstance(contents, Frame):
        if name == "columns":
            job.memory.fill(holder, pandas_frames.relabelled(job, contents, value))
        elif name == "index":
            job.memory.fill(holder, replace(contents, index=()))
        else:
            job.memory.fill(holder, pandas_frames.assigned(job, contents, name, value))
    elif isinstance(holder, External) and holder.id:
        job.memory.set((holder.id, name), value)


def invalidate(job: JobState, value: Value) -> None:
    """Forgets a mutable value that was passed to code that cannot be followed."""
    contents = job.memory.open(value)
    if isinstance(value, Box) and isinstance(contents, Frame):
        job.memory.fill(value, job.unfollowed(contents, "a function that may change the DataFrame"))
    elif isinstance(value, Box):
        job.memory.fill(value, UNKNOWN)


def operation(job: JobState, operands: list[Value], node: ast.expr) -> Value:
    """Any operator on columns."""
    if not any(isinstance(operand, Expr) for operand in operands):
        return UNKNOWN
    return computed((as_operand(job, operand) for operand in operands), node)


def method(job: JobState, holder: Value, name: str, call: Call) -> Value:
    contents = job.memory.open(holder)
    if isinstance(holder, External):
        return external_call(job, replace(holder.then(f".{name}"), id=holder.id), call)
    if isinstance(contents, Frame):
        if not isinstance(holder, Box):
            return _within_limits(job, _frame_method(job, contents, call))
        if call.name in _EXPORTS:
            clients.export(job, contents, call)
            return UNKNOWN
        return _within_limits(job, pandas_frames.method(job, holder, contents, call))
    match contents:
        case str():
            return stdlib.text_method(job, contents, call)
        case tuple():
            return stdlib.list_method(job, holder, contents, call)
        case dict():
            return stdlib.dict_method(job, holder, contents, call)
        case Expr(is_series=True):
            return pandas_frames.series_method(job, contents, call)
        case Expr():
            return spark_functions.column_method(job, contents, call)
    return _builder_method(job, contents, call)


def _within_limits(job: JobState, result: Value) -> Value:
    frame = job.memory.open(result)
    width = len(frame.columns) + len(frame.wildcards) if isinstance(frame, Frame) else 0
    job.spend(width // 20)
    if width <= MAX_COLUMNS:
        return result
    opaque = job.unfollowed(job.frame(frame), f"a DataFrame of over {MAX_COLUMNS:,} columns")
    return job.memory.box(opaque) if isinstance(result, Box) else opaque


def _builder_method(job: JobState, holder: Value, call: Call) -> Value:
    match holder:
        case spark_io.ReadWriter():
            return spark_io.method(job, holder, call)
        case spark_frames.Grouped():
            return spark_frames.grouped_method(job, holder, call)
        case spark_frames.Missing():
            return spark_frames.missing_method(job, holder, call)
        case pandas_frames.Groups():
            return pandas_frames.groups_method(job, holder, call)
        case merges.Merge():
            return merges.builder_method(job, holder, call)
        case merges.Clause():
            return merges.clause_method(holder, call)
        case airflow.Decorated() | airflow.Partial():
            return airflow.method(job, holder, call)
        case clients.Result():
            return clients.result_method(job, holder, call)
        case sql_files.LocalFile():
            return sql_files.method(job, holder, call)
    return UNKNOWN


def _frame_method(job: JobState, frame: Frame, call: Call) -> Value:
    if call.name == "writeto":
        return spark_io.ReadWriter(frame.conn, frame, {"writeto": call.get(0, "table")})
    if call.name == "merge":
        return merges.start(job, frame, call)
    if call.name == "mergeinto":
        table = queries.read_table(job, call.get(0, "table"), frame.conn)
        return merges.Merge(table, frame, call.get(1, "condition"))
    if call.name == "delete" and isinstance(source := call.get(1, "source"), Frame):
        return merges.delete(job, frame, source, call.get(0, "condition"))
    if call.name == "copyintotable":
        target = queries.table_named(job, call.get(0, "table_name"), frame.conn)
        writes.save(job, frame.having(()), target, "append")
        return UNKNOWN
    if call.name == "update":
        return merges.update(job, frame, call)
    if call.name in _VIEWS:
        target = queries.table_named(job, call.get(0, "name"), frame.conn, is_new=True)
        writes.save(job, frame, target, "replace", kind=_VIEWS[call.name])
        return UNKNOWN
    return spark_frames.method(job, frame, call)


def external_call(job: JobState, callee: External, call: Call) -> Value:
    """`callee` has the id of the object that it is a method of."""
    module = callee.path.rpartition(".")[0]
    is_bare = (
        not module and not hasattr(builtins, callee.path) and call.name in spark_functions.KNOWN
    )
    is_bare &= call.name == "broadcast" or not any(isinstance(v, Frame) for v in call.given)
    if spark_functions.MODULE.fullmatch(module) or is_bare:
        if call.name in ("whenmatched", "whennotmatched"):
            return merges.Clause(call.get(0, "condition"), is_insert="not" in call.name)
        return spark_functions.function(job, call)
    if module.endswith("DataFrame") and isinstance(first := call.get(0), Frame):
        return method(job, first, callee.last, replace(call, args=call.args[1:]))
    if module.rpartition(".")[2] == "Window":
        return spark_functions.column_method(job, Expr(), call)
    if (result := stdlib.builtin(job, callee.path, call)) is not None:
        return result
    if (result := _library_call(job, module, callee, call)) is not MISSING:
        return result
    if not _HARMLESS.search(callee.path) and not hasattr(builtins, callee.path):
        _report_hidden_writes(job, call)
        job.session.ran_unseen_code |= _may_make_views(callee, call)
        for value in call.given:
            invalidate(job, value)
    conn = clients.connection_of(job, callee)
    return External(callee.then("()").path, conn, job.memory.new_id())


def _may_make_views(callee: External, call: Call) -> bool:
    if _LIBRARIES.match(callee.path) or _SESSION.search(callee.path.partition(".")[0]):
        return False
    has_session = any(isinstance(v, External) and _SESSION.search(v.path) for v in call.given)
    return has_session or callee.path == RUN_MAGIC or bool(_NAMES_VIEWS.search(callee.last))


def _within(job: JobState, values: Iterable[Value], depth: int = 3) -> Iterator[Value]:
    """The values, and those in any list or dict among them."""
    for value in values:
        contents = job.memory.open(value)
        if depth and isinstance(contents, tuple | dict):
            job.spend(len(contents) // 50)
            inner = contents.values() if isinstance(contents, dict) else contents
            yield from _within(job, inner, depth - 1)
        else:
            yield contents


def _report_hidden_writes(job: JobState, call: Call) -> None:
    given = list(_within(job, call.given))
    if any(isinstance(value, str) and _WRITING_SQL.match(value) for value in given):
        job.report(ProblemCode.UNSUPPORTED, "SQL is given to code that cannot be followed")
    elif _SAVES.search(call.name) and any(isinstance(value, Frame) for value in given):
        job.report(ProblemCode.UNSUPPORTED, "a DataFrame is saved by code that cannot be followed")


def _library_call(job: JobState, module: str, callee: External, call: Call) -> Value:
    name = call.name
    if callee.path == SQL_MAGIC:
        return clients.Result(queries.run(job, parameters.filled(job, call.get(0))))
    if callee.path.startswith("sqlalchemy.") and name == "text":
        return call.get(0)
    if pipelines.MODULE.fullmatch(module):
        return pipelines.call(job, callee.last, call)
    for library in (airflow.external_call, parameters.call, structs.call):
        if (result := library(job, callee, call)) is not MISSING:
            return result
    if (result := sql_files.call(callee.path, call)) is not MISSING:
        return result
    if callee.path == "contextlib.closing":
        return call.get(0)
    if name == "range" and _SESSION.search(module):
        return Frame(columns=(Column("id", frozenset()),), conn=callee.conn)
    if _PANDAS.fullmatch(module) and (frame := _pandas_function(job, call)):
        return job.memory.box(frame)
    if name in clients.HANDLERS:
        return clients.HANDLERS[name](job, callee, call)
    is_elementwise = _PANDAS.fullmatch(module) or module in ("numpy", "np", "math")
    if is_elementwise or callee.path in ("abs", "round", "int", "float", "min", "max"):
        result = operation(job, list(call.given), call.node)
        return MISSING if result is UNKNOWN else result
    # A frame of unknown origin is written, which must be reported as a problem.
    if name in _EXPORTS[:2] and call.given:
        clients.export(job, job.frame(callee), call)
        return UNKNOWN
    if name in _VIEWS or name == "writeto" or (name in spark_frames.METHODS and "temp" in name):
        return _frame_method(job, job.frame(callee), call)
    return MISSING


def _pandas_function(job: JobState, call: Call) -> Frame | None:
    if call.name == "dataframe":
        return clients.local_frame(job, call)
    if call.name == "concat":
        return pandas_frames.concat(job, call)
    if call.name == "merge":
        left = job.frame(call.get(0, "left"))
        return pandas_frames.merge(job, left, replace(call, args=call.args[1:]))
    return None
