"""A job's SQL and table names, read in one SQL session so that each sees those before it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from collector.analysis.python.state import dynamic_sql
from collector.analysis.python.state.columns import Input, TableColumn, only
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
from collector.analysis.sql.resolve.locations import kafka_topics, location, path_table
from collector.analysis.sql.resolve.session import UNKNOWN_COLUMNS
from collector.analysis.sql.statements.script import Script
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.unknown_parts import UNKNOWN_TEXT, has_unknown_name, known_steps
from collector.model.names import AssetName
from collector.model.problems import COLUMN_PROBLEMS, Problem, ProblemCode
from collector.model.steps import ColumnFlow, Step, Transformation, Write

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
    return read(job, name, conn)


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


def read(job: JobState, name: AssetName | Problem, conn: int) -> Frame:
    if isinstance(name, Problem):
        return unknown_frame(name)
    schema = job.session.columns_of(name) or UNKNOWN_COLUMNS
    names = (as_typed(job, column) for column in schema.columns)
    frame = of_table(snapshot(job, name), names, are_all=schema.complete)
    if structs := job.structs.get(name):
        columns = (c._replace(fields=structs.get(c.key, ())) for c in frame.columns)
        frame = frame.having(columns, frame.wildcards)
    return replace(frame, table=name, conn=conn)


def read_all(job: JobState, names: Iterable[AssetName | Problem], conn: int) -> Frame:
    """Several tables or paths as one frame."""
    parts = [read(job, name, conn) for name in names] or [Frame()]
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


def _frame_of(job: JobState, result: Write, problems: list[Problem]) -> Frame:
    now = {table: snapshot(job, table) for table in result.sources}
    inputs: dict[str, set[Input]] = {}
    for flow in result.columns:
        origin = TableColumn(now.get(flow.source, flow.source), as_typed(job, flow.source_column))
        each = Input(origin, flow.transformation, flow.expression)
        inputs.setdefault(flow.target_column, set()).add(each)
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
            Column(as_typed(job, name), unresolved.union(inputs.get(name, ()))) for name in names
        ),
        tuple(wildcards),
        frozenset(
            (
                use.kind,
                Input(TableColumn(now.get(use.source, use.source), as_typed(job, use.column))),
            )
            for use in result.indirect
        ),
        frozenset(problem for problem in problems if problem.code not in COLUMN_PROBLEMS),
    )
