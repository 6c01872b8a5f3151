"""One statement being read, and the steps that it gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from collector.analysis.sql.resolve.default_names import ANY_COLUMN
from collector.analysis.sql.resolve.locations import path_table
from collector.analysis.sql.resolve.resolver import Resolver
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import (
    TEMPLATE_FIELD,
    UNKNOWN_COLUMNS,
    Procedure,
    Session,
)
from collector.analysis.sql.resolve.values import Reads, Text, Value
from collector.analysis.sql.statements import column_types
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.flows import WriteFlows
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.model.names import AssetName
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.stage_folders import shared_folders
from collector.model.steps import FieldPath, Step, Write

_CONSTRAINTS = ("CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY")
# The prefix for a column that the warehouse names after a literal. No edge may hold such a name.
NAMELESS = "?"
_NO_NAME = Problem(ProblemCode.UNKNOWN_COLUMN, "a written column has no name")

Assignment: TypeAlias = tuple[str, Value]


@dataclass(slots=True)
class ColumnMapping:
    """The value written to each target column, and the problems that leave some unknown."""

    columns: list[Assignment] = field(default_factory=list)
    gaps: list[Problem] = field(default_factory=list)
    assumed: bool = False
    # The columns were matched by position, and so are the fields of their structs.
    is_positional: bool = False
    # The files whose unlisted columns are written under their own names.
    passthrough: tuple[AssetName, ...] = ()


class Statement:
    def __init__(self, session: Session, cursor: Cursor) -> None:
        self.session = session
        session.stage_folders.clear()
        self.dialect = session.dialect
        self.resolver = Resolver(session, cursor)
        self.steps: list[Step] = []
        self.problems: list[Problem] = []
        # The table that it writes to, once that is known.
        self.target: AssetName | None = None
        # Text or tokens that the statement itself runs, such as a task's body.
        self.runs: str | Cursor | None = None
        # Whether `runs` lacks a value or condition that is added as it runs.
        self.runs_in_part = False
        # The procedure that it calls, if `runs` is that procedure's body.
        self.calls: Procedure | None = None
        # The variables that it declares, or the arguments that it gives the procedure.
        self.declares: dict[str, str | None] = {}
        # The task or pipe in whose schema `runs` is read.
        self.owner: AssetName | None = None
        # A procedure's block, whose end is still to be found.
        self.stores: Cursor | None = None
        # The tables that a RETURNING clause can name.
        self.changed: Scope | None = None
        self._texts: dict[Text, str | None] = {}

    def name_parts(self, cursor: Cursor) -> list[Part]:
        """An object's name, in any of the ways to write one."""
        if cursor.peek() in ("IDENTIFIER", "TABLE") and cursor.peek(1) == "(":
            cursor.skip()
            text = constant(cursor.bracket(), self.session)
            if text is None:
                cause = "a table is named by a variable"
                raise cursor.tokens.error(cursor.at - 1, cause, ProblemCode.DYNAMIC_SQL)
            return self.session.parts_of(text)
        if cursor and (cursor.peek() == ":" or TEMPLATE_FIELD.search(cursor.copy().unspaced())):
            cause = "an object is named by a variable"
            raise cursor.tokens.error(cursor.at, cause, ProblemCode.DYNAMIC_SQL)
        return (
            [Part(cursor.joined_name())] if self.dialect.lexing.hyphens_in_names else cursor.path()
        )

    def table(self, cursor: Cursor) -> AssetName:
        """The name of a table that exists."""
        inherits = self.dialect.tables.inheritance
        if inherits:
            cursor.take("ONLY")
        parts = self.name_parts(cursor)
        if inherits:
            cursor.take("*")
        return path_table(parts, self.dialect.name) or self.session.existing(parts)

    def written(self, cursor: Cursor) -> AssetName:
        self.target = self.table(cursor)
        return self.target

    def fail(self, problem: Problem) -> None:
        """Records the problem. If the target is temporary, its rows are of unknown origin."""
        self.problems.append(problem)
        if self.target and self.session.is_temp(self.target):
            self.steps.append(unread(Write(self.target)))

    def column(self, cursor: Cursor) -> str:
        return self.session.column(*cursor.identifier())

    def column_list(self, cursor: Cursor) -> list[str]:
        """Takes `(a, t.b)` if it comes next."""
        if cursor.peek() != "(" or cursor.sees_query():
            return []
        return [self.session.column(*item.path()[-1]) for item in cursor.bracket().split()]

    def column_definitions(self, cursor: Cursor) -> list[str]:
        names: list[str] = []
        for item in cursor.split():
            if item.take("LIKE"):
                names += self.known_columns(item)
            elif not _is_constraint(item):
                names.append(self.column(item))
        return names

    def declared_types(self, definitions: Iterable[Cursor]) -> tuple[tuple[str, str], ...]:
        """The types in these column definitions, by column."""
        types: list[tuple[str, str]] = []
        for item in (definition.copy() for definition in definitions):
            if item.take("LIKE"):
                types += (self.session.columns_of(self.table(item)) or UNKNOWN_COLUMNS).types
            elif not _is_constraint(item):
                types.append((self.column(item), column_types.declared(self.session, item)))
        return tuple((name, kind) for name, kind in types if kind)

    def known_columns(self, cursor: Cursor) -> tuple[str, ...]:
        """The columns of the table that comes next. NAMELESS stands for any that are unknown."""
        known = self.session.columns_of(self.table(cursor)) or UNKNOWN_COLUMNS
        return known.columns if known.complete else (*known.columns, NAMELESS)

    def write(self, write: Write, mapping: ColumnMapping, reads: Reads | None = None) -> None:
        """Completes a write with what its query reads and gives, and adds it to the steps."""
        closure = (reads or self.resolver.reads).closure()
        unnamed = [problem for each in closure for problem in each.problems]
        if self.session.is_one_of_many(write.target):
            write = replace(write, replaces=False, empties=False)
        gaps = list(mapping.gaps)
        flows = self._flows(write, mapping, gaps)
        write = flows.completed(
            write,
            closure,
            self._texts,
            sources=tuple(dict.fromkeys(table for each in closure for table in each.tables)),
            passthrough=write.passthrough or mapping.passthrough,
            all_sources=not unnamed,
            all_columns=not gaps,
            assumed_columns=mapping.assumed,
        )
        self.steps.append(self._with_folders(write) if self.session.stage_folders else write)
        self.problems += filter(_is_worth_reporting, flows.problems_of_uses)
        # A file needs no names for its columns. Its edge says that it lacks some.
        self.problems += unnamed + (gaps if gaps and not write.target.is_file else [])

    def _with_folders(self, write: Write) -> Write:
        """An unload names its target before any source."""
        read, written = self.session.stage_folders, ""
        if read[0][0] == write.target:
            (_, written), *read = read
        return replace(write, source_folders=shared_folders(read), target_folder=written)

    def _flows(self, write: Write, mapping: ColumnMapping, gaps: list[Problem]) -> WriteFlows:
        flows, temps = WriteFlows(), self.session.state.temps
        is_temp = write.temporary or write.target in temps
        for target, value in mapping.columns:
            if target and (is_temp or not _is_nameless(target)):
                if value.fields:
                    value = self.assigned(
                        write, (target,), value, is_positional=mapping.is_positional
                    )
                flows.add(target, value)
            elif value.columns:
                gaps.append(_NO_NAME)
        gaps += flows.problems
        if nameless := {c for c in flows.sources() if _is_nameless(c[1]) and c[0] not in temps}:
            flows.leave_out(nameless)
            gaps.append(_NO_NAME)
        return flows

    def assigned(
        self, write: Write, path: FieldPath, value: Value, *, is_positional: bool = False
    ) -> Value:
        """The value as the target holds it at `path`, which starts with a column."""
        if value.fields is None:
            return value
        schema, traits = write.schema or self.session.columns_of(write.target), self.dialect.fields
        by_name = traits.match_by_name or (traits.assigned_by_name and not is_positional)
        kind = dict(schema.types).get(path[0], "") if schema else ""
        return column_types.assigned(value, kind, path[1:], by_name=by_name)


def unread(write: Write) -> Write:
    """The same write to a temporary table, of rows whose origin is unknown."""
    return Write(
        write.target,
        kind=write.kind,
        replaces=write.replaces,
        temporary=write.temporary,
        schema=UNKNOWN_COLUMNS if write.temporary else None,
        all_sources=False,
        all_columns=False,
    )


def _is_nameless(column: str) -> bool:
    return column.startswith(NAMELESS) and column != ANY_COLUMN


def _is_constraint(item: Cursor) -> bool:
    if item.sees("EXCLUDE", "USING") or item.sees("UNIQUE", "NULLS"):
        return True
    if item.peek() in ("UNIQUE", "CHECK", "INDEX"):
        return "(" in (item.peek(1), item.peek(2)) and item.peek(3) != "0"
    return item.peek() in _CONSTRAINTS and bool(item.peek(1))


def _is_worth_reporting(problem: Problem) -> bool:
    """In a filter, a name that no table has is most often a script's variable."""
    return problem.code == ProblemCode.AMBIGUOUS_COLUMN or problem.code not in COLUMN_PROBLEMS
