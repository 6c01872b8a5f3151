"""A DataFrame as the tables that it reads and the inputs of each of its columns."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from collector.analysis.python.state.columns import (
    Expr,
    Inputs,
    TableColumn,
    Uses,
    flat,
    keeping_fields,
    only,
    used,
)
from collector.analysis.python.state.fields import field, names_below
from collector.analysis.python.state.values import DEFAULT_CONN
from collector.model.names import AssetName, search_key
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import IndirectKind, Transformation

# Makes a problem at the line being read.
MakeProblem = Callable[[ProblemCode, str], Problem]
# What readers call a file's columns by position, and the columns that they add.
_NOT_IN_FILE = re.compile(
    r'(?i)"?(?:_c\d+|\$\d+|_rescued_data|_corrupt_record|_metadata|metadata\$\w+)"?'
)


class Column(NamedTuple):
    # Empty when the engine makes one up.
    name: str
    inputs: Inputs
    alias: str = ""
    # As in `Expr`.
    fields: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return search_key(self.name)

    def in_place_of(self, other: "Column") -> "Column":
        """Where fields are matched by position, one of another name is not certain."""
        ours, theirs = ([*map(str.lower, column.fields)] for column in (self, other))
        is_built = any(each.into for each in (*self.inputs, *other.inputs))
        if ours == theirs or not (is_built or (ours and theirs)):
            return self
        return self._replace(inputs=flat(self.inputs), fields=other.fields)


class Wildcard(NamedTuple):
    """Columns that cannot be listed, like `*` over a table of unknown schema. Each copies the
    column of the same name in every one of `tables`, unless `problem` is set."""

    tables: tuple[AssetName, ...] = ()
    problem: Problem | None = None
    hidden: frozenset[str] = frozenset()
    alias: str = ""
    # A pandas merge may have added one of these, such as `_x`, to a name.
    suffixes: tuple[str, ...] = ()

    # They are the fields of this struct. `problem` then only says that they cannot be listed.
    struct: Inputs = frozenset()
    # They are those of a file that has no names for them.
    is_positional: bool = False

    def inputs(self, name: str) -> Inputs:
        if self.struct:
            return keeping_fields(field(self.struct, (name,)), Transformation.IDENTITY, name)
        if self.problem:
            return only(self.problem)
        if self.is_positional or (
            _NOT_IN_FILE.fullmatch(name) and any(t.is_file for t in self.tables)
        ):
            name = ""
        return frozenset().union(*(only(TableColumn(table, name)) for table in self.tables))


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    tables: frozenset[AssetName] = frozenset()
    columns: tuple[Column, ...] = ()
    # If there are any, columns cannot be matched by position.
    wildcards: tuple[Wildcard, ...] = ()
    uses: Uses = frozenset()
    # Why `tables` may not be all.
    gaps: frozenset[Problem] = frozenset()
    # Set while the frame is one unchanged table, which `update` or `merge` can then write.
    table: AssetName | None = None
    # pandas keeps these apart from the columns.
    index: tuple[Column, ...] = ()
    conn: int = DEFAULT_CONN

    @property
    def aliases(self) -> set[str]:
        return (
            {c.alias for c in self.columns} | {wildcard.alias for wildcard in self.wildcards}
        ) - {""}

    @property
    def is_local(self) -> bool:
        """Whether it holds nothing but data that the job spells out."""
        return not (self.tables or self.gaps)

    def find(self, name: str, problem: MakeProblem, alias: str = "") -> Inputs:
        """The inputs of the column with this name, or a problem if it has none or several."""
        key = search_key(name)
        listed = {c.inputs for c in self.columns if c.key == key and alias in ("", c.alias)}
        wildcards = [r for r in self.wildcards if key not in r.hidden and alias in ("", r.alias)]
        found = listed or {wildcard.inputs(name) for wildcard in wildcards}
        is_suffixed = not listed and any(name.endswith(wildcard.suffixes) for wildcard in wildcards)
        if len(found) == 1 and not is_suffixed:
            return found.pop()
        # A name that matches nothing may be a literal, so the message leaves it out.
        if found:
            return only(problem(ProblemCode.AMBIGUOUS_COLUMN, "a column may be of several tables"))
        return only(problem(ProblemCode.UNKNOWN_COLUMN, "a column is not in its DataFrame"))

    def fields_at(self, path: Sequence[str]) -> tuple[str, ...]:
        """The fields of the struct at a path such as ["body", "home"], where they are known."""
        found = [column.fields for column in self.columns if column.key == search_key(path[0])]
        return names_below(found[0], tuple(path[1:])) if len(found) == 1 else ()

    def having(self, columns: Iterable[Column], wildcards: Iterable[Wildcard] = ()) -> "Frame":
        """The same rows with other columns."""
        return replace(self, columns=tuple(columns), wildcards=tuple(wildcards), table=None)

    def reading(self, *others: "Frame | Expr") -> "Frame":
        """The frame, also depending on the tables and indirect uses of `others`."""
        gaps = (other.gaps for other in others if isinstance(other, Frame))
        return replace(
            self,
            tables=self.tables.union(*(other.tables for other in others)),
            uses=self.uses.union(*(other.uses for other in others)),
            gaps=self.gaps.union(*gaps),
            table=None,
        )

    def using(self, kind: IndirectKind, *exprs: Expr) -> "Frame":
        """The frame, with the expressions' inputs noted as used in a join, filter or the like."""
        uses = self.uses.union(*(used(kind, expr.inputs) for expr in exprs))
        return replace(self, uses=uses).reading(*exprs)

    def using_all(self, kind: IndirectKind) -> "Frame":
        return self.using(kind, *(Expr(column.inputs) for column in self.columns))

    def opaque(self, why: Problem) -> "Frame":
        """The same tables, with nothing known of the columns."""
        return replace(self.having((), [Wildcard(problem=why)]), index=())

    def aliased(self, alias: str) -> "Frame":
        columns = tuple(column._replace(alias=alias) for column in self.columns)
        wildcards = tuple(wildcard._replace(alias=alias) for wildcard in self.wildcards)
        return replace(self, columns=columns, wildcards=wildcards)

    def without(self, names: Iterable[str]) -> "Frame":
        keys = frozenset(map(search_key, names))
        return self.having(
            (column for column in self.columns if column.key not in keys),
            (wildcard._replace(hidden=wildcard.hidden | keys) for wildcard in self.wildcards),
        )

    def setting(self, name: str, inputs: Inputs, fields: tuple[str, ...] = ()) -> "Frame":
        new = Column(name, inputs, fields=fields)
        key = new.key
        columns = [new if column.key == key else column for column in self.columns]
        return self.having(
            columns if new in columns else [*columns, new], self.without([name]).wildcards
        )

    def renaming(self, names: Mapping[str, str], problem: MakeProblem) -> "Frame":
        new = {search_key(old): name for old, name in names.items()}
        columns = [c._replace(name=new.get(c.key, c.name)) for c in self.columns]
        listed = {column.key for column in self.columns}
        for old, name in names.items():
            key = search_key(old)
            if key not in listed and any(key not in wildcard.hidden for wildcard in self.wildcards):
                columns.append(Column(name, self.find(old, problem)))
        return self.having(columns, self.without(names).wildcards)

    def renamed(self, names: Sequence[str], problem: MakeProblem) -> "Frame":
        """New names by position."""
        if self.wildcards or len(names) != len(self.columns):
            unsure = frozenset() if self.is_local else only(_by_position(problem))
            return self.having(Column(name, unsure) for name in names)
        return self.having(
            Column(n, c.inputs, fields=c.fields) for n, c in zip(names, self.columns, strict=True)
        )


def _by_position(problem: MakeProblem) -> Problem:
    cause = "columns are matched by position, and not all of them are known"
    return problem(ProblemCode.UNKNOWN_COLUMNS, cause)


def of_table(table: AssetName, names: Iterable[str], *, are_all: bool) -> Frame:
    columns = tuple(Column(name, only(TableColumn(table, name))) for name in names)
    return Frame(frozenset({table}), columns, () if are_all else (Wildcard((table,)),))


def unknown_frame(why: Problem) -> Frame:
    """Rows of unknown origin."""
    return Frame(wildcards=(Wildcard(problem=why),), gaps=frozenset({why}))


def joined(left: Frame, right: Frame, keys: Sequence[str], how: str, problem: MakeProblem) -> Frame:
    """A join on equal `keys`, which come first and once."""
    sides = [(left.find(key, problem), right.find(key, problem)) for key in keys]
    both = left.reading(right).using(IndirectKind.JOIN, *(Expr(a | b) for a, b in sides))
    if "semi" in how or "anti" in how:
        return both
    shared = [
        Column(key, a | b if how in ("outer", "full", "fullouter") else b if "right" in how else a)
        for key, (a, b) in zip(keys, sides, strict=True)
    ]
    first, second = left.without(keys), right.without(keys)
    return both.having(
        [*shared, *first.columns, *second.columns], first.wildcards + second.wildcards
    )


def suffixed(
    left: Frame, right: Frame, keys: Sequence[str], suffixes: tuple[str, str]
) -> tuple[Frame, Frame]:
    """Both sides of a merge, with the names that they share told apart."""
    shared = {c.key for c in left.columns} & {c.key for c in right.columns}
    shared -= set(map(search_key, keys))
    added = tuple(filter(None, suffixes))

    def apart(side: Frame, suffix: str) -> Frame:
        return side.having(
            (c._replace(name=c.name + suffix) if c.key in shared else c for c in side.columns),
            (wildcard._replace(suffixes=wildcard.suffixes + added) for wildcard in side.wildcards),
        )

    return apart(left, suffixes[0]), apart(right, suffixes[1])


def union_by_position(top: Frame, bottom: Frame, problem: MakeProblem) -> Frame:
    if top.wildcards:
        why = _by_position(problem)
        unsure = (c._replace(inputs=c.inputs | only(why)) for c in top.columns)
        return top.reading(bottom).having(unsure, [Wildcard(problem=why)])
    bottom = bottom.renamed([column.name for column in top.columns], problem)
    pairs = zip(top.columns, bottom.columns, strict=True)
    return union_by_name(top, bottom.having(b.in_place_of(a) for a, b in pairs), problem)


def union_by_name(
    top: Frame, bottom: Frame, problem: MakeProblem, *, may_lack: bool = False
) -> Frame:
    """A union by name. With `may_lack`, a column need not be on both sides."""
    both = top.reading(bottom)
    why = problem(ProblemCode.UNKNOWN_COLUMNS, "not all columns of a union are known")

    def inputs(side: Frame, column: Column) -> Inputs:
        if any(c.key == column.key for c in side.columns) or (side.wildcards and not may_lack):
            return side.find(column.name, problem)
        return only(why) if side.wildcards and not side.is_local else frozenset()

    def fields(column: Column) -> tuple[str, ...]:
        is_shared = column.fields and all(
            s.fields_at([column.name]) == column.fields for s in (top, bottom)
        )
        return column.fields if is_shared else ()

    names = {column.key: column for column in (*top.columns, *bottom.columns)}
    columns = [
        Column(c.name, inputs(top, c) | inputs(bottom, c), fields=fields(c)) for c in names.values()
    ]
    wildcards = [
        wildcard for side in (top, bottom) if not side.is_local for wildcard in side.wildcards
    ]
    is_plain = len(top.wildcards) == len(bottom.wildcards) == 1 and not may_lack
    if not wildcards or (len(wildcards) == 1 and (top.is_local or bottom.is_local)):
        return both.having(columns, wildcards or top.wildcards or bottom.wildcards)
    if is_plain and not any(wildcard.problem or wildcard.suffixes for wildcard in wildcards):
        tables = tuple(dict.fromkeys(wildcards[0].tables + wildcards[1].tables))
        hidden, is_positional = (
            wildcards[0].hidden | wildcards[1].hidden,
            any(w.is_positional for w in wildcards),
        )
        return both.having(columns, [Wildcard(tables, hidden=hidden, is_positional=is_positional)])
    return both.having(columns, [Wildcard(problem=why)])


def either(first: Frame, second: Frame, problem: MakeProblem) -> Frame:
    """What is true of a frame whichever of two branches made it."""
    cause = "a DataFrame depends on which branch runs, or on how often a loop does"
    why = problem(ProblemCode.UNKNOWN_COLUMNS, cause)

    def common(name: str) -> Column:
        ours, theirs = first.find(name, problem), second.find(name, problem)
        shared = {each.origin for each in ours} & {each.origin for each in theirs}
        kept = frozenset(e for e in ours | theirs if e.origin in shared or e.origin == why)
        return Column(name, kept if kept == ours | theirs else kept | only(why))

    gaps = first.gaps | second.gaps
    if first.tables != second.tables:
        gaps |= {problem(ProblemCode.UNRESOLVED_NAME, cause)}
    is_aligned = [c.key for c in first.columns] == [c.key for c in second.columns]
    names = {column.key: column.name for column in (*first.columns, *second.columns)}
    columns = first.columns if first.columns == second.columns else map(common, names.values())
    same_wildcards = [r.tables for r in first.wildcards] == [r.tables for r in second.wildcards]
    wildcards: Sequence[Wildcard] = [Wildcard(problem=why)]
    if same_wildcards and (is_aligned or first.wildcards):
        pairs = zip(first.wildcards, second.wildcards, strict=True)
        wildcards = [
            a._replace(
                hidden=a.hidden | b.hidden,
                problem=a.problem or b.problem,
                struct=a.struct if a.struct == b.struct else frozenset(),
                is_positional=a.is_positional or b.is_positional,
            )
            for a, b in pairs
        ]
    index = first.index if first.index == second.index else ()
    return Frame(
        first.tables & second.tables,
        tuple(columns),
        tuple(wildcards),
        first.uses & second.uses,
        gaps,
        index=index,
        conn=first.conn,
    )
