"""Follows statements in order. Where a condition is not known, every branch is read."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from enum import Enum

from collector.analysis.python.interpreter.expressions import Expressions
from collector.analysis.python.libraries import (
    clients,
    dispatch,
    pandas_frames,
    spark_functions,
    stdlib,
)
from collector.analysis.python.libraries.airflow import dags
from collector.analysis.python.libraries.sql_files import LocalFile
from collector.analysis.python.state.frames import Frame
from collector.analysis.python.state.job import Arm, JobState
from collector.analysis.python.state.values import (
    MISSING,
    UNKNOWN,
    Box,
    Changes,
    External,
    Value,
    is_text,
)

# Each dry run of a loop may find one more variable that depends on the number of iterations.
_MAX_DRY_RUNS = 6
# The usual ways to change the case of all of a pandas frame's columns, written as "#".
_RECASING = re.compile(
    r"#\.str\.(lower|upper)\(\)|map\(str\.(lower|upper), #\)"
    r"|\[(\w+)\.(lower|upper)\(\) for \3 in #\]"
)


class Exit(Enum):
    """How a block ends when it does not reach its last line. The nearest comes first."""

    CONTINUE, BREAK, RETURN, RAISE = range(4)


@dataclass(slots=True)
class JoinPoint:
    """Where the paths that take one kind of exit meet: the end of a loop, iteration or call."""

    depth: int
    arrivals: list[Changes] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)


class Statements(Expressions):
    def __init__(self, job: JobState) -> None:
        super().__init__(job)
        self._join_points: dict[Exit, JoinPoint] = {}

    def block(self, body: Sequence[ast.stmt]) -> Exit | None:
        for node in body:
            self.job.spend()
            self.job.line = node.lineno
            read = getattr(self, f"_{type(node).__name__}", self._unknown)
            if isinstance(ended := read(node), Exit):
                return ended
        return None

    @contextmanager
    def join_point(self, kind: Exit) -> Iterator[JoinPoint]:
        outer = self._join_points
        join_point = JoinPoint(self.memory.depth)
        self._join_points = (
            {kind: join_point} if kind is Exit.RETURN else {**outer, kind: join_point}
        )
        try:
            with self.memory.isolated() as changes:
                yield join_point
        finally:
            self._join_points = outer
        self.job.merge(join_point.arrivals or [changes])

    def leave(self, kind: Exit, value: Value = None) -> Exit:
        if join_point := self._join_points.get(kind):
            join_point.arrivals.append(self.memory.since(join_point.depth))
            join_point.values.append(value)
        return kind

    def _Return(self, node: ast.Return) -> Exit:
        return self.leave(Exit.RETURN, self.value(node.value))

    def _Yield(self, node: ast.Yield | ast.YieldFrom) -> Value:
        # What a generator gives is not followed, except which connection a `with` gets from it.
        conn = clients.connection_of(self.job, self.value(node.value))
        if join_point := self._join_points.get(Exit.RETURN):
            join_point.values.append(External(conn=conn))
        return UNKNOWN

    _YieldFrom = _Yield

    def _Break(self, node: ast.Break) -> Exit:
        return self.leave(Exit.BREAK)

    def _Continue(self, node: ast.Continue) -> Exit:
        return self.leave(Exit.CONTINUE)

    def _Raise(self, node: ast.Raise) -> Exit:
        return Exit.RAISE

    def _Assign(self, node: ast.Assign) -> None:
        match node.targets:
            case [ast.Attribute(ast.Name() as owner, "columns")] if self._recases(owner, node):
                return
        value = self.value(node.value)
        for target in node.targets:
            self.assign(target, value)

    def _recases(self, owner: ast.Name, node: ast.Assign) -> bool:
        holder = self.value(owner)
        frame = self.memory.open(holder)
        found = _RECASING.fullmatch(ast.unparse(node.value).replace(f"{owner.id}.columns", "#"))
        if found and isinstance(holder, Box) and isinstance(frame, Frame):
            self.memory.fill(holder, pandas_frames.recased(frame, found[found.lastindex or 0]))
        return found is not None

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.assign(node.target, self.value(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        before = self.value(node.target)
        whole = ast.BinOp(node.target, node.op, node.value)
        after = self.combined(before, node.op, self.value(node.value), whole)
        if isinstance(before, Box):
            self.memory.fill(before, self.memory.open(after))
        else:
            self.assign(node.target, after)

    def _Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                self.assign(target, UNKNOWN)
                continue
            holder, key = self.value(target.value), self.value(target.slice)
            contents = self.memory.open(holder)
            if isinstance(holder, Box) and isinstance(contents, Frame) and is_text(key):
                self.memory.fill(holder, contents.without([key]))
            else:
                dispatch.invalidate(self.job, holder)

    def _Global(self, node: ast.Global | ast.Nonlocal) -> None:
        self.scope.shared.update(node.names)

    _Nonlocal = _Global

    def _Import(self, node: ast.Import) -> None:
        for alias in node.names:
            path = alias.name if alias.asname else alias.name.partition(".")[0]
            self.memory.assign(self.scope, alias.asname or path, External(path))

    def _ImportFrom(self, node: ast.ImportFrom) -> None:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            if alias.name != "*":
                value = External(f"{module}.{alias.name}")
                self.memory.assign(self.scope, alias.asname or alias.name, value)
            elif spark_functions.MODULE.fullmatch(module):
                self.starred = module

    def _With(self, node: ast.With | ast.AsyncWith) -> Exit | None:
        with ExitStack() as stack:
            for item in node.items:
                value = self.value(item.context_expr)
                stack.enter_context(dags.entered(self.job, value))
                if item.optional_vars:
                    held = value if isinstance(value, External | LocalFile) else UNKNOWN
                    self.assign(item.optional_vars, held)
            return self.block(node.body)

    _AsyncWith = _With

    def _If(self, node: ast.If) -> Exit | None:
        truth = stdlib.truth(self.job, self.value(node.test))
        if truth is not None:
            return self.block(node.body if truth else node.orelse)
        ends = [self._arm(node.body), self._arm(node.orelse)]
        self.job.line = node.lineno
        return self._joined(ends)

    def _Match(self, node: ast.Match) -> Exit | None:
        self.value(node.subject)
        for pattern in (each for case in node.cases for each in ast.walk(case.pattern)):
            if name := getattr(pattern, "name", None):
                self.memory.assign(self.scope, name, UNKNOWN)
        return self._joined([*(self._arm(case.body) for case in node.cases), self._arm([])])

    def _arm(self, body: list[ast.stmt], maybe: Changes | None = None) -> tuple[Arm, Exit | None]:
        with self.job.arm() as arm:
            if maybe:
                self.job.merge([maybe, {}])
            ended = self.block(body)
        arm.falls_through = ended is None
        return arm, ended

    def _joined(self, ends: list[tuple[Arm, Exit | None]]) -> Exit | None:
        self.job.join([arm for arm, _ in ends])
        exits = [ended for _, ended in ends if ended]
        return min(exits, key=lambda kind: kind.value) if len(exits) == len(ends) else None

    def _Try(self, node: ast.Try | ast.TryStar) -> Exit | None:
        with self.memory.isolated() as changes:
            ended = self.block(node.body) or self.block(node.orelse)
        # A handler may start after any part of the body.
        ends = [self._arm(handler.body, changes) for handler in node.handlers]
        ends.append((Arm(self.job.session.state, changes, falls_through=ended is None), ended))
        self.job.line = node.lineno
        ended = self._joined(ends)
        return self.block(node.finalbody) or ended

    _TryStar = _Try

    def _For(self, node: ast.For | ast.AsyncFor) -> Exit | None:
        items = self.memory.items(self.value(node.iter))
        if items is None:
            return self._unbounded_loop(node)
        with self.join_point(Exit.BREAK) as after:
            ended = None
            for item in items:
                self.assign(node.target, item)
                if ended := self._round(node.body):
                    break
            if not (ended := ended or self.block(node.orelse)):
                self.leave(Exit.BREAK)
        return None if after.arrivals else ended

    _AsyncFor = _For

    def _round(self, body: list[ast.stmt]) -> Exit | None:
        with self.join_point(Exit.CONTINUE) as end:
            ended = self.block(body) or self.leave(Exit.CONTINUE)
        return None if end.arrivals else ended

    def _unbounded_loop(self, node: ast.For | ast.AsyncFor | ast.While) -> Exit | None:
        """A loop that runs any number of times. Dry runs find the variables it changes."""

        def once() -> None:
            with self.join_point(Exit.BREAK):
                if isinstance(node, ast.While):
                    self.value(node.test)
                else:
                    self.assign(node.target, UNKNOWN)
                self._round(node.body)
                self.leave(Exit.BREAK)

        for _ in range(_MAX_DRY_RUNS):
            with self.job.dry_run() as dry_run:
                once()
            self.job.line = node.lineno
            known = [key for key in dry_run.changes if _is_known(self.memory.get(key))]
            self.job.merge([{key: dry_run.changes[key] for key in known}, {}])
            if all(_is_known(self.memory.get(key)) for key in known):
                break
        self.job.maybe(once)
        self.job.maybe(lambda: self.block(node.orelse))
        return None

    _While = _unbounded_loop


def _is_known(value: Value) -> bool:
    return value is not MISSING and not isinstance(value, External)
