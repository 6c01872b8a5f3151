"""Looks up the names of a column expression in a frame."""

import re
from dataclasses import replace

from collector.analysis.python.state.columns import (
    Expr,
    Input,
    Inputs,
    Named,
    Snippet,
    TableColumn,
    named,
    only,
    through,
    used,
)
from collector.analysis.python.state.frames import Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import External, Value, is_constant, is_text
from collector.analysis.python.warehouse import queries
from collector.model.names import AssetName, search_key
from collector.model.problems import ProblemCode
from collector.model.steps import TableSchema, Transformation

_PART = re.compile(r'`([^`]+)`|("[^"]+")|([^.]+)')
_SCALARS = re.compile(
    r"^(?:os|sys|datetime|time|math|decimal|uuid|pyspark\.sql\.types|snowflake\.snowpark\.types)\."
    r"|\bwidgets\.|parse_args\(|^(?:int|float|bool|str)\b|Type\(\)$|\.(?:nan|NA|NaT|Time\w+\b.*)$"
)
_BARE = re.compile(r'\s*+[\w.`"]++\s*+')
_NAMELESS = "nameless_item"
_STAND_IN = "dataframe.dataframe."


def unknown(job: JobState) -> Expr:
    cause = "a column is computed by code that cannot be followed"
    return Expr(only(job.problem(ProblemCode.UNKNOWN_COLUMN, cause)), is_many=True)


def as_column(job: JobState, value: Value) -> Expr:
    """An argument in which a string names a column."""
    if is_text(value):
        return named(value)
    if isinstance(value, Expr):
        return value
    return Expr() if is_constant(value) else unknown(job)


def as_operand(job: JobState, value: Value) -> Expr:
    """An argument in which a string is a literal."""
    if isinstance(value, External):
        return Expr() if _SCALARS.search(value.path) else unknown(job)
    contents = job.memory.open(value)
    if isinstance(contents, tuple | dict):
        items = contents.values() if isinstance(contents, dict) else contents
        exprs = [item for item in items if isinstance(item, Expr)]
        return Expr(frozenset().union(*(expr.inputs for expr in exprs)))
    return Expr() if isinstance(value, str) else as_column(job, value)


def as_sql(job: JobState, value: Value) -> Expr:
    """An argument in which a string is a SQL expression."""
    return Expr(only(Snippet(value))) if isinstance(value, str) else as_column(job, value)


def bind(job: JobState, frame: Frame, expr: Expr) -> Expr:
    """The expression with each column name replaced by that column's inputs in the frame."""
    job.spend(len(expr.inputs) * (1 + len(frame.columns) // 50))
    whole = replace(expr, inputs=frozenset(), uses=frozenset())
    inputs: set[Input] = set()
    uses = set(whole.uses)
    for kind, each in (*((None, each) for each in expr.inputs), *expr.uses):
        found = _found(job, frame, each)
        whole = replace(whole, tables=whole.tables | found.tables)
        uses |= found.uses
        if kind is not None:
            uses |= used(kind, found.inputs)
            continue
        inputs |= through(found.inputs, each.kind, each.expression)
        if each.kind is Transformation.IDENTITY and whole.name is None:
            whole = replace(whole, name=found.name, is_many=whole.is_many or found.is_many)
        if each.kind is Transformation.IDENTITY and found.fields:
            whole = replace(whole, fields=found.fields)
    return replace(whole, inputs=frozenset(inputs), uses=frozenset(uses))


def _found(job: JobState, frame: Frame, each: Input) -> Expr:
    if isinstance(each.origin, Named):
        return _column(job, frame, each.origin.name)
    if isinstance(each.origin, Snippet):
        return _snippet(job, frame, each.origin.sql)
    return Expr(only(each.origin))


def _column(job: JobState, frame: Frame, text: str) -> Expr:
    parts = ["".join(groups) for groups in _PART.findall(text)] or [text]
    alias = parts.pop(0).lower() if len(parts) > 1 and parts[0].lower() in frame.aliases else ""
    if parts == ["*"]:
        columns = [c.inputs for c in frame.columns if alias in ("", c.alias)]
        return Expr(frozenset().union(*columns, unknown(job).inputs if frame.wildcards else ()))
    if (
        len(parts) > 2
        and frame.wildcards
        and not any(c.key == parts[0].lower() for c in frame.columns)
    ):
        # The first parts may be a table's name as well as a struct's.
        return unknown(job).renamed(parts[-1])
    if len(parts) == 1:
        return Expr(
            frame.find(parts[0], job.problem, alias), parts[0], fields=frame.fields_at(parts)
        )
    owners = [table for table in frame.tables if _short(job, table) == parts[0].lower()]
    if owners and not any(column.key == parts[0].lower() for column in frame.columns):
        return _of_table(job, frame, owners[0], parts[1]).renamed(parts[-1])
    inputs = through(frame.find(parts[0], job.problem, alias), Transformation.TRANSFORMATION, text)
    return Expr(inputs, parts[-1], is_many=parts[-1] == "*", fields=frame.fields_at(parts))


def _short(job: JobState, table: AssetName) -> str:
    return job.dialect.parts(table)[-1].partition("#")[0].lower()


def _of_table(job: JobState, frame: Frame, table: AssetName, name: str) -> Expr:
    """Spark lets a table's own name qualify its columns."""

    def is_its(inputs: Inputs) -> bool:
        return any(isinstance(e.origin, TableColumn) and e.origin.table == table for e in inputs)

    columns = (column for column in frame.columns if is_its(column.inputs))
    own = frame.having(
        columns, (wildcard for wildcard in frame.wildcards if table in wildcard.tables)
    )
    return Expr(own.find(name, job.problem))


def _snippet(job: JobState, frame: Frame, sql: str) -> Expr:
    """Finds the columns in a SQL expression by parsing it as a SELECT from dummy tables."""
    temps = job.session.state.temps
    stand_ins = {job.dialect.parse(_STAND_IN + "t"): ""}
    tables = [_STAND_IN + "t"]
    qualifiers = frame.aliases | {_short(job, table) for table in frame.tables}
    for alias in sorted(qualifiers - {column.key for column in frame.columns}):
        names = re.findall(rf"(?i)(?<![\w.]){re.escape(alias)}\.[`\"]?(\w+)", sql)
        if names and alias.isidentifier():
            tables.append(f"{_STAND_IN}t{len(tables)} AS {alias}")
            name = job.dialect.parse(tables[-1].split()[0])
            stand_ins[name] = alias + "."
            temps[name] = TableSchema(tuple(dict.fromkeys(map(job.dialect.column, names))))
    # A column without a name would have no flows. One that has a name cannot take a second.
    for item in (sql,) if _BARE.fullmatch(sql) else (f"{sql}\nAS {_NAMELESS}", sql):
        _, result, problems = queries.analysed(job, f"SELECT {item}\nFROM {', '.join(tables)}")
        if result is not None:
            break
    for name in stand_ins:
        temps.pop(name, None)
    if result is None or not result.schema or len(result.schema.columns) != 1:
        return Expr(only(problems[0]), is_many=True) if problems else unknown(job)
    real = {t: queries.snapshot(job, t) for t in result.sources if t not in stand_ins}

    def inputs_of(table: AssetName, column: str) -> Inputs:
        if table in stand_ins:
            return _column(job, frame, f"{stand_ins[table]}`{column}`").inputs
        return only(TableColumn(real[table], column))

    inputs = [
        through(inputs_of(flow.source, flow.source_column), flow.transformation, flow.expression)
        for flow in result.columns
    ]
    uses = [used(use.kind, inputs_of(use.source, use.column)) for use in result.indirect]
    unresolved = [unknown(job).inputs] if problems else []
    [called] = result.schema.columns
    return Expr(
        frozenset().union(*inputs, *unresolved),
        None if search_key(called) == _NAMELESS else called,
        frozenset().union(*uses),
        tables=frozenset(real.values()),
        is_many=not result.schema.complete,
    )
