"""Merges and updates: the builders of Delta Lake and Spark, and Snowpark's `Table`."""

from dataclasses import dataclass, replace

from collector.analysis.python.state import frames
from collector.analysis.python.state.columns import Expr, Inputs
from collector.analysis.python.state.frames import Column, Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import UNKNOWN, Call, Value, is_text
from collector.analysis.python.warehouse import writes
from collector.analysis.python.warehouse.binding import as_operand, as_sql, bind
from collector.model.problems import ProblemCode
from collector.model.steps import IndirectKind


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """WHEN … THEN. `values` is a dict by column, or a list by position."""

    condition: Value = None
    values: Value = ()
    copies_all: bool = False
    is_insert: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Merge:
    target: Frame
    source: Frame
    condition: Value
    clauses: tuple[Clause, ...] = ()


def start(job: JobState, target: Frame, call: Call) -> Value:
    source = job.frame(call.get(0, "source"))
    merge = Merge(target, source, call.get(1, "condition", "join_expr"))
    given = call.get(2, "clauses")
    if given is None:
        return merge
    clauses = [
        c if isinstance(c, Clause) else Clause(values=UNKNOWN) for c in job.memory.flat(given)
    ]
    _execute(job, replace(merge, clauses=tuple(clauses)), in_sql=False)
    return UNKNOWN


def update(job: JobState, target: Frame, call: Call) -> Value:
    in_sql = not job.dialect.python.snowpark_frames
    first, second = call.get(0), call.get(1)
    if not isinstance(job.memory.open(first), dict):
        first, second = second, first
    clause = Clause(values=call.get(None, "set", "assignments", default=first))
    source = call.get(2, "source")
    condition = call.get(None, "condition", default=second)
    merge = Merge(target, Frame() if source is None else job.frame(source), condition, (clause,))
    _execute(job, merge, in_sql=in_sql)
    return UNKNOWN


def delete(job: JobState, target: Frame, source: Frame, condition: Value) -> Value:
    _execute(job, Merge(target, source, condition), in_sql=False)
    return UNKNOWN


def clause_method(clause: Clause, call: Call) -> Clause:
    return replace(clause, values=call.get(0, "assignments", default=()))


def builder_method(job: JobState, merge: Merge, call: Call) -> Value:
    if call.name in ("execute", "merge"):
        _execute(job, merge, in_sql=True)
        return UNKNOWN
    if call.name.startswith(("update", "insert")) and merge.clauses:
        # Spark's own `mergeInto` has the action in a call after its condition.
        *earlier, last = merge.clauses
        values, copies_all = call.get(0, "assignments", default=()), call.name.endswith("all")
        last = Clause(last.condition, values, copies_all, call.name.startswith("insert"))
        return replace(merge, clauses=(*earlier, last))
    if not call.name.startswith("when"):
        return merge
    clause = Clause(
        call.get(0, "condition"),
        call.get(1, "set", "values", default=()),
        copies_all=call.name.endswith("all"),
        is_insert="insert" in call.name,
    )
    return replace(merge, clauses=(*merge.clauses, clause))


def _execute(job: JobState, merge: Merge, *, in_sql: bool) -> None:
    target, source = merge.target, merge.source
    both = frames.joined(target, source, [], "inner", job.problem)
    result = both.having(()).using(IndirectKind.JOIN, bind(job, both, as_sql(job, merge.condition)))
    columns: dict[str, Inputs] = {}
    for clause in merge.clauses:
        seen = source if clause.is_insert else both
        result = result.using(IndirectKind.FILTER, bind(job, seen, as_sql(job, clause.condition)))
        filled = _copied(job, merge) if clause.copies_all else _set(job, seen, clause, in_sql)
        result = result.reading(filled).having(
            (), dict.fromkeys(result.wildcards + filled.wildcards)
        )
        for column in filled.columns:
            columns[column.key] = columns.get(column.key, frozenset()) | column.inputs
    name = target.table or job.problem(
        ProblemCode.DYNAMIC_SQL, "the table that changes is not known"
    )
    result = result.having((Column(*pair) for pair in columns.items()), result.wildcards)
    writes.save(job, result, name, "append")


def _copied(job: JobState, merge: Merge) -> Frame:
    target, source = merge.target, merge.source
    if target.wildcards:
        return job.unfollowed(source, "a merge into a table whose columns are not known")
    listed = {column.key for column in source.columns}
    names = [c.name for c in target.columns if source.wildcards or c.key in listed]
    return source.having(Column(name, source.find(name, job.problem)) for name in names)


def _set(job: JobState, frame: Frame, clause: Clause, in_sql: bool) -> Frame:
    values = job.memory.open(clause.values)
    if values == ():
        return frame.having(())
    if not isinstance(values, dict) or not all(map(is_text, values)):
        return job.unfollowed(frame, "assignments that are not known by name")
    read = as_sql if in_sql else as_operand
    exprs: dict[str, Expr] = {k: bind(job, frame, read(job, v)) for k, v in values.items()}
    columns = (Column(name.rpartition(".")[2].strip("`"), e.inputs) for name, e in exprs.items())
    return frame.reading(*exprs.values()).having(columns)
