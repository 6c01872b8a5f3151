"""Looks up the names of a column expression in a frame."""

import re
from collections.abc import Iterable
from dataclasses import replace

from collector.analysis.python.state import fields
from collector.analysis.python.state.columns import (
    Expr,
    Input,
    Inputs,
    Named,
    Snippet,
    TableColumn,
    flat,
    keeping_fields,
    named,
    only,
    used,
)
from collector.analysis.python.state.frames import Column, Frame
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import External, Value, is_constant, is_text
from collector.analysis.python.warehouse import queries
from collector.analysis.sql.resolve.structs import PASSED_ON
from collector.analysis.sql.resolve.values import MAX_PLACES, Form
from collector.model.names import AssetName, search_key
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import FieldPath, TableSchema, Transformation, Write
from collector.model.types import parse_type

_PART = re.compile(r'`([^`]+)`|("[^"]+")|([^.]+)')
_SCALARS = re.compile(
    r"^(?:os|sys|datetime|time|math|decimal|uuid|pyspark\.sql\.types|snowflake\.snowpark\.types)\."
    r"|\bwidgets\.|parse_args\(|^(?:int|float|bool|str)\b|Type\(\)$|\.(?:nan|NA|NaT|Time\w+\b.*)$"
)
_BARE = re.compile(r'\s*+[\w.`"]++\s*+')
_CALL = re.compile(r"\b(\w++)\s*+\(")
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
        return Expr(flat(each for expr in exprs for each in expr.inputs))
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
            uses |= used(kind, fields.field(found.inputs, each.path))
            continue
        inputs |= fields.substituted(each, found.inputs)
        if each.is_copy and whole.name is None:
            is_many, is_opened = whole.is_many or found.is_many, whole.is_opened or found.is_opened
            whole = replace(whole, name=found.name, is_many=is_many, is_opened=is_opened)
        if found.fields and each.form is Form.KEPT and not each.omitted:
            whole = replace(whole, fields=_with_inner(whole.fields, each, found.fields))
    job.spend((len(inputs) + len(whole.fields)) // 20)
    return replace(whole, inputs=fields.limited(inputs), uses=frozenset(uses))


def _with_inner(listed: tuple[str, ...], each: Input, found: tuple[str, ...]) -> tuple[str, ...]:
    """The known fields, with those of a struct that is put where none are known yet."""
    prefix = "".join(f"{name}." for name in each.into)
    if fields.names_below(listed, each.into) or (each.into and prefix[:-1] not in listed):
        return listed
    inner = fields.names_below(found, each.path)
    fits = len(listed) + len(inner) <= MAX_PLACES
    return (*listed, *(prefix + path for path in inner)) if fits else listed


def _found(job: JobState, frame: Frame, each: Input) -> Expr:
    if isinstance(each.origin, Named):
        return _column(job, frame, each.origin.name)
    if isinstance(each.origin, Snippet):
        return _snippet(job, frame, each.origin.sql)
    return Expr(only(each.origin))


def name_parts(text: str) -> FieldPath:
    return tuple("".join(groups) for groups in _PART.findall(text)) or (text,)


def whole_row(columns: Iterable[Column]) -> Inputs:
    """A struct with a field for each column."""
    found = (fields.under((c.name,), c.inputs) if c.name else flat(c.inputs) for c in columns)
    return frozenset().union(*found)


def _column(job: JobState, frame: Frame, text: str) -> Expr:
    parts, alias = name_parts(text), ""
    if len(parts) > 1 and parts[0].lower() in frame.aliases:
        alias, parts = parts[0].lower(), parts[1:]
    if parts == ("*",):
        row = whole_row(c for c in frame.columns if alias in ("", c.alias))
        return Expr(row.union(unknown(job).inputs if frame.wildcards else ()))
    first, path = parts[0].lower(), parts[1:]
    is_qualifier = path and not any(column.key == first for column in frame.columns)
    tables = frame.tables if is_qualifier else ()
    if owners := [table for table in tables if _short(job, table) == first]:
        inputs, path = _of_table(job, frame, owners[0], path[0]).inputs, path[1:]
    elif len(path) > 1 and any(
        f".{first}.{path[0]}.".lower() in f".{t.name}.".lower() for t in tables
    ):
        # The first parts may be a table's name as well as a struct's.
        return unknown(job).renamed(parts[-1])
    else:
        inputs = frame.find(parts[0], job.problem, alias)
    is_star = path[-1:] == ("*",)
    if path:
        inputs = fields.field(inputs, path[: len(path) - is_star])
        inputs = keeping_fields(inputs, Transformation.IDENTITY, text)
    listed = frame.fields_at(parts[: len(parts) - is_star])
    return Expr(inputs, parts[-1], is_many=is_star, is_opened=is_star, fields=listed)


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
    result, problems = _selected(job, sql, tables)
    is_passed_on = not PASSED_ON.keys().isdisjoint(_CALL.findall(sql.upper()))
    own, plain = next(iter(stand_ins)), result
    if result and is_passed_on:
        # The SQL reader says that `explode(a)` hands on fields only if a's type may hold some.
        read = tuple(dict.fromkeys(f.source_column for f in result.columns if f.source == own))
        temps[own] = TableSchema(read, complete=False, types=tuple((c, "ANY") for c in read))
        result = _selected(job, sql, tables)[0]
    for name in stand_ins:
        temps.pop(name, None)
    if result is None or not result.schema or len(result.schema.columns) != 1:
        return Expr(only(problems[0]), is_many=True) if problems else unknown(job)
    real = {t: queries.snapshot(job, t) for t in result.sources if t not in stand_ins}

    found: dict[object, Expr] = {}

    def inputs_of(each: Input) -> Inputs:
        assert isinstance(each.origin, TableColumn)
        table, column = each.origin
        if table not in stand_ins:
            return frozenset({each._replace(origin=TableColumn(real[table], column))})
        found[each.origin] = _column(job, frame, f"{stand_ins[table]}`{column}`")
        if each.form is Form.NESTED and result is not plain:
            each = each._replace(form=Form.KEPT)
        return fields.substituted(each, found[each.origin].inputs)

    [called] = result.schema.columns
    given = queries.inputs_by_column(result).get(called, [])
    inputs = [inputs_of(each) for each in given]
    listed = fields.of_type(parse_type(dict(result.schema.types).get(called, "")))
    for each in given:
        if each.form is not Form.LOST and each.origin in found:
            listed = _with_inner(listed, each, found[each.origin].fields)
    uses = [used(kind, inputs_of(each)) for kind, each in queries.uses_of(result)]
    unresolved = [unknown(job).inputs] if problems else []
    return Expr(
        frozenset().union(*inputs, *unresolved),
        None if search_key(called) == _NAMELESS else called,
        frozenset().union(*uses),
        tables=frozenset(real.values()),
        is_many=not result.schema.complete,
        fields=listed,
    )


def _selected(job: JobState, sql: str, tables: list[str]) -> tuple[Write | None, list[Problem]]:
    # A column without a name would have no flows. One that has a name cannot take a second.
    for item in (sql,) if _BARE.fullmatch(sql) else (f"{sql}\nAS {_NAMELESS}", sql):
        _, result, problems = queries.analysed(job, f"SELECT {item}\nFROM {', '.join(tables)}")
        if result is not None:
            break
    return result, problems
