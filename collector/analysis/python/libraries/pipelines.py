"""Databricks pipelines, whose tables may be declared in any order."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from graphlib import CycleError, TopologicalSorter

from collector.analysis.python.libraries import spark_frames, spark_io
from collector.analysis.python.state.frames import Frame, union_by_name
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    MISSING,
    UNKNOWN,
    Call,
    Function,
    Value,
    as_text,
)
from collector.analysis.python.warehouse import queries, writes
from collector.model.names import last_part
from collector.model.steps import IndirectKind, Write

MODULE = re.compile(r"dlt|pyspark\.pipelines")
_VIEWS = ("view", "create_view", "temporary_view")
_FLOWS = ("append_flow", "update_flow")
DECORATORS = ("table", "create_table", "materialized_view", *_VIEWS, *_FLOWS)
_CHANGE_FLOWS = ("applychanges", "createautocdcflow")
_SNAPSHOT_FLOWS = ("applychangesfromsnapshot", "createautocdcfromsnapshotflow")


@dataclass(frozen=True, slots=True, eq=False)
class Decorator:
    """`dlt.table(name=…)`, before it is given its function."""

    kind: str
    options: Call


def call(job: JobState, name: str, given: Call) -> Value:
    """A call of one of the module's functions. MISSING if it declares nothing."""
    if name in DECORATORS:
        if not isinstance(given.get(0), Function):
            return Decorator(name, given)
        decorate(job, Decorator(name, replace(given, args=())), given.get(0))
    elif given.name in ("read", "readstream"):
        return queries.read_table(job, given.get(0, "name"), DEFAULT_CONN)
    elif given.name in (*_CHANGE_FLOWS, *_SNAPSHOT_FLOWS):
        _declare(job, given.get(0, "target"), "append", partial(_changed_rows, job, given))
    elif given.name == "createsink":
        options = job.memory.open(given.get(2, "options"))
        known = options if isinstance(options, dict) else {}
        job.sinks[as_text(given.get(0, "name"))] = spark_io.sink(job, given.get(1, "format"), known)
    else:
        return MISSING
    return None


def decorate(job: JobState, decorator: Decorator, function: Value) -> None:
    """A decorated function defines the table of its name, or adds to the one that it names."""
    kind, given = decorator.kind, decorator.options
    own_name = (
        getattr(function.node, "name", UNKNOWN) if isinstance(function, Function) else UNKNOWN
    )
    table = given.get(0, "target") if kind in _FLOWS else given.get(0, "name") or own_name
    is_view = kind in _VIEWS or any(given.keywords.get(key) for key in ("temporary", "private"))
    mode: writes.Mode = "append" if kind in _FLOWS else "replace"
    _declare(job, table, None if is_view else mode, lambda: job.frame(given.back(function)))


def _source_rows(job: JobState, call: Call) -> Frame:
    """A table, or a function that gives each snapshot with its version, and then None."""
    source = call.get(1, "source", "snapshot_and_version")
    if isinstance(source, Function):
        each = Call(call.node, "", (UNKNOWN,), {}, call.invoke, wants_every_return=True)
        results = job.memory.flat(call.invoke(source, each))
    elif isinstance(source, tuple):
        results = [source]
    else:
        return queries.read_table(job, source, DEFAULT_CONN)
    pairs = [job.memory.items(result) for result in results if result is not None]
    frames = [job.frame(pair[0] if pair else UNKNOWN) for pair in pairs or [None]]
    return reduce(lambda top, bottom: union_by_name(top, bottom, job.problem), frames)


def _changed_rows(job: JobState, call: Call) -> Frame:
    frame = _source_rows(job, call)
    frame = frame.using(IndirectKind.JOIN, *spark_frames.bound(job, frame, [call.get(2, "keys")]))
    if call.name in _CHANGE_FLOWS:
        order = spark_frames.bound(job, frame, [call.get(3, "sequence_by")])
        frame = frame.using(IndirectKind.SORT, *order)
    for keyword, name in (("column_list", "select"), ("except_column_list", "drop")):
        if (columns := call.get(None, keyword)) is not None:
            chosen = Call(call.node, name, (columns,), {}, call.invoke)
            frame = job.frame(spark_frames.method(job, frame, chosen))
    return frame


def _declare(
    job: JobState, table: Value, mode: writes.Mode | None, rows: Callable[[], Frame]
) -> None:
    """Without a mode, the table is a view."""
    place = job.cell, job.line

    def write() -> None:
        job.cell, job.line = place
        if mode is None:
            writes.temp_view(job, rows(), table, DEFAULT_CONN)
        else:
            sink = job.sinks.get(as_text(table)) if mode == "append" else None
            target = sink or queries.table_named(job, table, DEFAULT_CONN, is_new=True)
            writes.save(job, rows(), target, mode)

    job.declared.append((last_part(as_text(table)), write))


def in_order(job: JobState) -> list[Callable[[], None]]:
    """Takes the writes that were declared, each after those of the tables that it reads."""
    declared, job.declared = job.declared, []
    writers: dict[str, list[int]] = {}
    for at, (name, _) in enumerate(declared):
        writers.setdefault(name, []).append(at)
    needs = {
        at: [
            other for name in _read_by(job, write) if name != own for other in writers.get(name, ())
        ]
        for at, (own, write) in enumerate(declared)
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:
        order = list(needs)
    return [declared[at][1] for at in order]


def _read_by(job: JobState, write: Callable[[], None]) -> list[str]:
    with job.dry_run() as dry_run:
        write()
    writes = (step for step in dry_run.steps if isinstance(step, Write))
    return [last_part(source.name) for step in writes for source in step.sources]
