"""A job's SQL and table names, read in one SQL session so that each sees those before it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from collector.analysis.python.state import dynamic_sql, fields
from collector.analysis.python.state.columns import Input, TableColumn, Uses, only, ordering
from collector.analysis.python.state.frames import (
    Column,
    Frame,
    Wildcard,
    of_table,
    union_by_name,
    unknown_frame,
)
from collector.analysis.python.state.job import JobState
from collector.analysis.python.state.values import (
    DEFAULT_CONN,
    FOREIGN_CONN,
    MISSING,
    External,
    Value,
    is_text,
)
from collector.analysis.sql.resolve.locations import have_names, kafka_topics, location, path_table
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS
from collector.analysis.sql.resolve.values import Form
from collector.analysis.sql.statements.script import Script
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT, has_unknown_name, known_steps
from collector.model.fields import FieldsOf
from collector.model.names import AssetName, search_key
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.steps import ColumnFlow, Step, Transformation, Write
from collector.model.types import parse_type

# A query's result is written to a scratch table, because those record what their `*` copies.
_RESULT = AssetName("result__dbt_tmp")
_STORAGE = re.compile(r"(?i)(?:s3[an]?|gc?s|abfss?|wasbs?|azure|hdfs|r2)://|dbfs:/|/Volumes/")
_WRITES = re.compile(r"(?i)\b(?:INSERT|CREATE|MERGE|UPDATE|COPY)\b")
_NAMELESS_VIEW = re.compile(rf"(?i)\bTEMP\w*+\s++(?:VIEW|TABLE)\s++{UNKNOWN_TEXT}(?![\w.])")
_SQL_LINE = re.compile(r"\bline (?=\d)")
_DYNAMIC = "part of the SQL is known only when the job runs"
_UNSEEN_VIEW = "a bare name may mean a temporary view, made by code that cannot be followed"
FOREIGN = "the connection is to another database than this source"


def connect(job: JobState, database: Value, schema: Value) -> int:
    """A new connection. A default that it does not spell out is the source's."""
    conn, typed, context = job.memory.new_id(), job.dialect.typed, job.context
    defaults = (
        typed(database) if is_text(database) and database else context.database,
        typed(schema) if is_text(schema) and schema else context.schema,
    )
    job.memory.set((conn, ""), defaults)
    return conn


@contextmanager
def connected(job: JobState, conn: int) -> Iterator[None]:
    """Each connection has its own default database and schema."""
    held, state = job.memory.get((conn, "")), job.session.state
    if held is MISSING:
        yield
        return
    own = state.database, state.schema
    state.database, state.schema = held if isinstance(held, tuple) else (None, None)
    try:
        yield
    finally:
        state = job.session.state
        if (state.database, state.schema) != held:
            job.memory.set((conn, ""), (state.database, state.schema))
        state.database, state.schema = own


def _named(
    job: JobState, text: Value, what: str, name: Callable[[str], AssetName]
) -> AssetName | Problem:
    if not is_text(text):
        return job.problem(ProblemCode.DYNAMIC_SQL, f"{what} is known only when the job runs")
    try:
        return name(text)
    except Unreadable as error:
        return job.problem(error.problem.code, error.problem.message)


def table_named(
    job: JobState, text: Value, conn: int, *, is_new: bool = False
) -> AssetName | Problem:
    if conn == FOREIGN_CONN:
        return job.problem(ProblemCode.UNRESOLVED_NAME, FOREIGN)
    if isinstance(text, External) and text.id:
        text = job.memory.get((text.id, "(name)"))
    if (listed := job.memory.items(text)) and all(map(is_text, listed)):
        text = ".".join(map(str, listed))

    def name(text: str) -> AssetName:
        session = job.session
        if job.dialect.folds_shards:
            text = re.sub(r"^([\w-]+):(?=\w+\.[^.]+$)", r"\1.", text.replace("`", ""))
            text = re.sub(r"[^.]*\*$", r"`\g<0>`", text)
        parts = session.parts_of(text)
        path = path_table(parts, job.dialect.name)
        return path or (session.new(parts) if is_new else session.as_named(parts))

    with connected(job, conn):
        return _named(job, text, "a table's name", name)


def read_table(job: JobState, text: Value, conn: int) -> Frame:
    name = table_named(job, text, conn)
    if is_text(text) and text.isidentifier() and isinstance(name, AssetName):
        with connected(job, conn):
            if job.session.may_be_unseen_view(job.session.parts_of(text)):
                name = job.problem(ProblemCode.UNRESOLVED_NAME, _UNSEEN_VIEW)
    # A path in a table's place is that of a Delta table, or of Parquet or JSON files.
    return read(job, name, conn, has_names=not str(text).lower().startswith(("csv.", "text.")))


def view_named(job: JobState, text: Value, conn: int) -> AssetName | Problem:
    session = job.session

    def name(text: str) -> AssetName:
        return session.new(session.parts_of(text), temporary=True)

    with connected(job, conn):
        return _named(job, text, "a view's name", name)


def path_named(job: JobState, text: Value, conn: int, *, is_local: bool) -> AssetName | Problem:
    """With `is_local`, a path without a scheme is on the job's own disk."""

    def name(text: str) -> AssetName:
        if text.startswith("@"):
            return job.session.stage(text)
        if is_local and text.startswith("/dbfs/"):
            return location(text.removeprefix("/dbfs"))
        if _STORAGE.match(text) or (text.startswith("/") and not is_local):
            return location(text)
        raise Unreadable("a file is not in cloud storage", ProblemCode.UNRESOLVED_NAME)

    with connected(job, conn):
        return _named(job, text, "a path", name)


def topics_named(job: JobState, servers: Value, topics: Value) -> list[AssetName | Problem]:
    if not (is_text(servers) and is_text(topics)):
        cause = "a Kafka topic or its server is known only when the job runs"
        return [job.problem(ProblemCode.DYNAMIC_SQL, cause)]
    try:
        return [*kafka_topics(servers, topics)]
    except Unreadable as error:
        return [job.problem(error.problem.code, error.problem.message)]


def read(
    job: JobState, name: AssetName | Problem, conn: int, *, has_names: bool | None = None
) -> Frame:
    """`has_names` says whether a file's columns go by name. Without it, the path's ending tells."""
    if isinstance(name, Problem):
        return unknown_frame(name)
    schema, written = job.session.columns_of(name) or UNKNOWN_COLUMNS, job.written.get(name, {})
    if name.is_file and not (
        name.is_location and have_names([name]) if has_names is None else has_names
    ):
        unnamed = Wildcard((name,), is_positional=True)
        return Frame(frozenset({name}), wildcards=(unnamed,), table=name, conn=conn)
    names = (
        as_typed(job, column) for column in schema.columns or (written if name.is_file else ())
    )
    frame = of_table(snapshot(job, name), names, are_all=schema.complete)
    known = {
        search_key(as_typed(job, column)): fields.of_type(parse_type(kind))
        for column, kind in schema.types
    }
    known |= {search_key(column): listed for column, listed in written.items() if listed}
    columns = tuple(with_fields(column, known.get(column.key, ())) for column in frame.columns)
    return replace(frame, columns=columns, table=name, conn=conn)


def with_fields(column: Column, listed: tuple[str, ...]) -> Column:
    return column._replace(inputs=fields.nested(column.inputs), fields=listed) if listed else column


def read_all(
    job: JobState, names: Iterable[AssetName | Problem], conn: int, *, has_names: bool | None = None
) -> Frame:
    """Several tables or paths as one frame."""
    parts = [read(job, name, conn, has_names=has_names) for name in names] or [Frame()]
    return reduce(lambda top, bottom: union_by_name(top, bottom, job.problem), parts)


def as_typed(job: JobState, column: str) -> str:
    """Frames hold names as a job would type them, so Snowflake's lower case needs quotes."""
    is_bare = job.dialect.column(column) == column or column.startswith('"')
    return column if is_bare else f'"{column}"'


def snapshot(job: JobState, name: AssetName) -> AssetName:
    """Copies a temporary table under a unique name, since a frame keeps the rows that it read even
    if the table is later replaced. A permanent table is returned as it is."""
    schema = job.session.state.temps.get(name)
    if schema is None:
        return name
    copy = AssetName(f"{name.name}#{job.memory.new_id()}")
    flows = tuple(ColumnFlow(name, c, c, Transformation.IDENTITY) for c in schema.columns)
    rest = () if schema.complete else (name,)
    job.steps.append(
        Write(copy, (name,), flows, replaces=True, temporary=True, schema=schema, passthrough=rest)
    )
    return copy


def run(job: JobState, sql: Value, conn: int = DEFAULT_CONN) -> Frame:
    """Reads SQL that the job runs. The frame is the result of its last query."""
    if not isinstance(sql, str) or not sql.replace(UNKNOWN_TEXT, "").strip():
        frame = job.unknown_frame(
            "the SQL is known only when the job runs", ProblemCode.DYNAMIC_SQL
        )
        job.problems += frame.gaps if sql != "" else ()
        return frame
    if conn == FOREIGN_CONN:
        frame = job.unknown_frame(FOREIGN)
        job.problems += frame.gaps if _WRITES.search(sql) else ()
        return frame
    with connected(job, conn):
        steps, result, problems = analysed(job, sql)
    job.session.has_nameless_view |= bool(_NAMELESS_VIEW.search(sql))
    job.steps += steps
    if steps or (result and result.sources):
        job.outline.append(f"-- {job.place}\n{dynamic_sql.shown(sql, job.dialect.name)};")
    job.problems += [p for p in problems if steps or not result or p.code not in COLUMN_PROBLEMS]
    if result is None:
        return (
            unknown_frame(problems[0])
            if problems
            else job.unknown_frame("a statement's result is not a query's")
        )
    return replace(_frame_of(job, result, problems), conn=conn)


def analysed(job: JobState, sql: str) -> tuple[list[Step], Write | None, list[Problem]]:
    """The steps, the result of the last query, and the problems."""
    job.spend(20 + len(sql) // 40)
    session, text = job.session, dynamic_sql.filled(sql, job.dialect.name)
    job.had_dynamic_sql |= UNKNOWN_TEXT in sql
    session.context = replace(job.context, target=_RESULT, target_replaced=True)
    script, unresolved_names = Script(session), session.unresolved_names
    script.run(text.sql)
    session.state.tables.pop(_RESULT, None)
    steps, problems = script.steps, script.problems
    has_unresolved_names = session.unresolved_names > unresolved_names
    if (
        text.matters
        or has_unresolved_names
        or (job.had_dynamic_sql and has_unknown_name((steps, problems)))
    ):
        steps = list(known_steps(steps, hides_columns=text.hides_columns))
        problems = [Problem(ProblemCode.DYNAMIC_SQL, _DYNAMIC)]
        if has_unresolved_names and not text.matters:
            problems = [Problem(ProblemCode.UNRESOLVED_NAME, _UNSEEN_VIEW)]
        _forget_unknown_names(job, steps)
    results = [step for step in steps if isinstance(step, Write) and step.target == _RESULT]
    placed = [job.problem(p.code, _SQL_LINE.sub("SQL line ", p.message)) for p in problems]
    return [s for s in steps if s not in results], results[-1] if results else None, placed


def _forget_unknown_names(job: JobState, steps: list[Step]) -> None:
    state = job.session.state
    if has_unknown_name(state.schema):
        state.schema = None
    if has_unknown_name(state.database):
        state.database = state.schema = None
    for step in steps:
        if isinstance(step, Write) and step.schema:
            job.session.define(step.target, step.schema, temporary=step.temporary)


def inputs_by_column(result: Write) -> dict[str, list[Input]]:
    """What the SQL reader says of each column, as a frame holds it."""
    found: dict[str, list[Input]] = {}
    finest = FieldsOf(result)
    for flow in result.columns:
        for source, column, path, target, into, kind, carries, omitted in finest.flows(flow):
            is_copy = kind is Transformation.IDENTITY
            form = (Form.KEPT if is_copy else Form.NESTED) if carries else Form.LOST
            each = Input(TableColumn(source, column), kind, flow.expression, path, into, form)
            found.setdefault(target, []).append(each._replace(omitted=frozenset(omitted)))
    for source, column, path, target, use in result.windows:
        key = Input(TableColumn(source, column), path=path)
        found.setdefault(target, []).extend(ordering(frozenset({(use, key)})))
    return found


def uses_of(result: Write) -> Uses:
    uses = FieldsOf(result).all_uses()
    return frozenset((use.kind, Input(TableColumn(*use[:2]), path=use.path)) for use in uses)


def _frame_of(job: JobState, result: Write, problems: list[Problem]) -> Frame:
    now = {table: snapshot(job, table) for table in result.sources}

    def held(each: Input) -> Input:
        assert isinstance(each.origin, TableColumn)
        table, column = each.origin
        return each._replace(origin=TableColumn(now.get(table, table), as_typed(job, column)))

    inputs, types = inputs_by_column(result), dict(result.schema.types if result.schema else ())
    unresolved = frozenset().union(*(only(p) for p in problems if not result.all_columns))
    names = result.schema.columns if result.schema else ()
    wildcards = [
        Wildcard((now.get(table, table),)) for table in result.passthrough if not unresolved
    ]
    if not wildcards and not (result.schema and result.schema.complete):
        cause = "the columns of a query are not known"
        wildcards = [
            Wildcard(problem=next(iter(problems), job.problem(ProblemCode.UNKNOWN_COLUMNS, cause)))
        ]
    return Frame(
        frozenset(now.values()),
        tuple(
            Column(
                as_typed(job, name),
                unresolved.union(map(held, inputs.get(name, ()))),
                fields=fields.of_type(parse_type(types.get(name, ""))),
            )
            for name in names
        ),
        tuple(wildcards),
        frozenset((kind, held(each)) for kind, each in uses_of(result)),
        frozenset(problem for problem in problems if problem.code not in COLUMN_PROBLEMS),
    )
