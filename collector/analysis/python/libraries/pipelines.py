"""Databricks pipelines, whose tables may be declared in any order."""

import re
from collections.abc import Callable
from functools import partial
from graphlib import CycleError, TopologicalSorter

from collector.analysis.python.libraries import spark_frames
from collector.analysis.python.state.frames import Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import DEFAULT_CONN, Call, Value, as_text
from collector.analysis.python.warehouse import queries, writes
from collector.model.names import last_part
from collector.model.steps import IndirectKind, Write

MODULE = re.compile(r"dlt|pyspark\.pipelines")
DECORATORS = ("table", "materialized_view", "view", "temporary_view", "append_flow")


def decorate(job: JobState, kind: str, given: Call, name: str, function: Value) -> None:
    """A decorated function defines the table of its name, or adds to the one that it names."""
    table = given.get(0, "target") if kind == "append_flow" else given.get(0, "name") or name
    is_view = "view" in kind.removeprefix("materialized_view") or given.get(None, "temporary")
    mode: writes.Mode | None = "append" if kind == "append_flow" else "replace"
    _declare(job, table, None if is_view else mode, lambda: job.frame(given.back(function)))


def apply_changes(job: JobState, call: Call) -> None:
    _declare(job, call.get(0, "target"), "append", partial(_changed_rows, job, call))


def _changed_rows(job: JobState, call: Call) -> Frame:
    frame = queries.read_table(job, call.get(1, "source"), DEFAULT_CONN)
    frame = frame.using(IndirectKind.JOIN, *spark_frames.bound(job, frame, [call.get(2, "keys")]))
    frame = frame.using(
        IndirectKind.SORT, *spark_frames.bound(job, frame, [call.get(3, "sequence_by")])
    )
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
            target = queries.table_named(job, table, DEFAULT_CONN, is_new=True)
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
