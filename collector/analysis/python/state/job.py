"""The state of one job as it is read: memory, SQL session, steps and problems."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from collector.analysis.python.state.dynamic_sql import JobSession
from collector.analysis.python.state.frames import Frame, either, unknown_frame
from collector.analysis.python.state.tasks import Declarations
from collector.analysis.python.state.values import (
    FOREIGN_CONN,
    MISSING,
    UNKNOWN,
    Box,
    Changes,
    External,
    Memory,
    Value,
    is_constant,
    is_text,
)
from collector.analysis.sql.resolve.session import State
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Analysis, Branches, Catalog, Context, FileReference, Step, Task

MAX_WORK = 500_000


class TooMuchWork(Exception):
    """The job's loops and calls are more than is worth following."""


@dataclass(slots=True)
class Arm:
    """What one branch did."""

    state: State
    changes: Changes = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    # False when it leaves early, so that the next statement does not see its changes.
    falls_through: bool = True


class JobState:
    def __init__(self, context: Context, catalog: Catalog) -> None:
        self.context = context
        self.memory = Memory()
        self.session = JobSession(context, catalog)
        self.dialect = self.session.dialect
        self.steps: list[Step] = []
        self.problems: list[Problem] = []
        # The masked SQL that it runs and the frames that it writes, as a SQL script.
        self.outline: list[str] = []
        self.cell: int | None = None
        self.line = 1
        # A SQL variable may carry an unknown part into any later statement.
        self.had_dynamic_sql = False
        # A pipeline's writes, with the last part of each one's table, until the file ends.
        self.declared: list[tuple[str, Callable[[], None]]] = []
        # The tables and topics that a pipeline's sinks stand for, by their names.
        self.sinks: dict[str, AssetName | Problem] = {}
        # The columns that the job has written to each table or file, with their known fields.
        self.written: dict[AssetName, dict[str, tuple[str, ...]]] = {}
        self.airflow = Declarations()
        self.tasks: list[Task] = []
        self.vars = dict(context.vars)
        # The variables that it asked for in vain, and all files that it asked for.
        self.unset: dict[str, None] = {}
        self.files: dict[FileReference, None] = {}
        self._texts = dict(context.files)
        self.work = 0

    def found(self) -> Analysis:
        outline = "\n".join(dict.fromkeys(self.outline))
        return Analysis(tuple(self.steps), tuple(self.problems), outline)

    def variable(self, name: Value) -> Value:
        """The value that the user gave for a widget, a setting or the like."""
        if not is_text(name):
            return UNKNOWN
        if name not in self.vars:
            self.unset[name] = None
        return self.vars.get(name, External("widgets.get()"))

    def file(self, reference: FileReference) -> str | None:
        """The text of another file of the repository. The first reading only asks for it."""
        self.files[reference] = None
        return self._texts.get(reference)

    def spend(self, work: int = 1) -> None:
        """Counts work, so that loops and recursion cannot run on without limit."""
        self.work += work
        if self.work > MAX_WORK:
            raise TooMuchWork

    @property
    def place(self) -> str:
        return f"cell {self.cell}, line {self.line}" if self.cell else f"line {self.line}"

    def problem(self, code: str, cause: str) -> Problem:
        """A problem at the current line. It is not reported until it is added to `problems`."""
        return Problem(code, f"{self.place}: {cause}")

    def report(self, code: str, cause: str) -> None:
        self.problems.append(self.problem(code, cause))

    def unknown_frame(self, cause: str, code: str = ProblemCode.UNRESOLVED_NAME) -> Frame:
        return unknown_frame(self.problem(code, cause))

    def frame(self, value: Value) -> Frame:
        contents = self.memory.open(value)
        if isinstance(contents, Frame):
            return contents
        return self.unknown_frame("a DataFrame comes from code that cannot be followed")

    def unfollowed(self, frame: Frame, what: str = "this operation") -> Frame:
        cause = f"columns are not followed through {what}"
        return frame.opaque(self.problem(ProblemCode.UNKNOWN_COLUMNS, cause))

    @contextmanager
    def arm(self) -> Iterator[Arm]:
        """Reads a branch, and then puts everything back as it was before it."""
        steps, state = self.steps, self.session.state
        self.spend((len(state.tables) + len(state.temps)) // 20)
        arm = Arm(state.copy())
        self.steps, self.session.state = arm.steps, arm.state
        try:
            with self.memory.isolated() as arm.changes:
                yield arm
        finally:
            arm.state = self.session.state
            self.steps, self.session.state = steps, state

    @contextmanager
    def dry_run(self) -> Iterator[Arm]:
        """Reads code only to see what it would do."""
        found: list[list[Any]] = [self.problems, self.outline, self.declared]
        found += self.airflow.waiting, self.airflow.dags
        sizes = list(map(len, found))
        with self.arm() as arm:
            yield arm
        for items, size in zip(found, sizes, strict=True):
            del items[size:]

    def join(self, arms: Sequence[Arm]) -> None:
        """Continues after branches. Every arm's writes count; a value must be the same in all."""
        if any(arm.steps for arm in arms):
            self.steps.append(Branches(tuple(tuple(arm.steps) for arm in arms)))
        live = [arm for arm in arms if arm.falls_through] or arms
        self.session.join([arm.state for arm in arms])
        self.merge([arm.changes for arm in live])

    def maybe(self, read: Callable[[], object]) -> None:
        """Reads code that may or may not run."""
        with self.arm() as arm:
            read()
        self.join([arm, Arm(self.session.state)])

    def merge(self, arms: Sequence[Changes]) -> None:
        keys = dict.fromkeys(key for changes in arms for key in changes)
        self.spend(len(keys) // 4)
        # Box contents are merged before variables, as two boxes are compared by what they hold.
        for key in sorted(keys, key=lambda key: bool(key[1])):
            before = self.memory.get(key)
            self.memory.set(key, reduce(self.either, (arm.get(key, before) for arm in arms)))

    def either(self, first: Value, second: Value) -> Value:
        """What is known of a variable that holds one of two values, depending on the branch."""
        if first is MISSING or second is MISSING:
            return second if first is MISSING else first
        if first is second or (not isinstance(first, tuple | dict) and first == second):
            return first
        if isinstance(first, tuple) and all(map(is_constant, first)) and first == second:
            return first
        if isinstance(first, str) and isinstance(second, str):
            # SQL that may get a further clause.
            short, long = sorted((first, second), key=len)
            if long.startswith(short) and long[len(short)].isspace():
                return short if short.endswith(f" {UNKNOWN_TEXT}") else f"{short} {UNKNOWN_TEXT}"
        ours, theirs = self.memory.open(first), self.memory.open(second)
        if isinstance(ours, Frame) and isinstance(theirs, Frame):
            frame = either(ours, theirs, self.problem)
            return self.memory.box(frame) if isinstance(first, Box) else frame
        conns = {value.conn for value in (first, second) if isinstance(value, External)}
        if FOREIGN_CONN in conns or len(conns) == 1:
            return External(conn=min(conns))
        return UNKNOWN
