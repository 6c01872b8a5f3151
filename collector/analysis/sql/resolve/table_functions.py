"""Table functions in FROM: those that read tables or files, user-defined and unknown ones."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

from sqlglot import exp

from collector.analysis.sql.resolve import external_queries
from collector.analysis.sql.resolve.functions import (
    Body,
    argument,
    arguments_of,
    constant_text,
    name_of,
)
from collector.analysis.sql.resolve.locations import have_names, kafka_topics, location
from collector.analysis.sql.resolve.results import scanned
from collector.analysis.sql.resolve.scope import Scope, body_scope
from collector.analysis.sql.resolve.values import (
    AS_IS,
    NOTHING,
    Row,
    Transform,
    Value,
    Wildcard,
    WildcardKind,
    merged,
)
from collector.model.problems import Problem, ProblemCode

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver

# An argument, with its parameter's name if the call gives one.
_Given: TypeAlias = tuple[str, Row | Value]

_FILE_READERS = frozenset({"READ_FILES", "CLOUD_FILES"})
_OUTSIDE_READERS = frozenset(
    {"EXTERNAL_QUERY", "RESULT_SCAN", "TO_QUERY", "READ_KAFKA", "READ_KINESIS", "READ_PUBSUB"}
    | {"READ_PULSAR", "REMOTE_QUERY"}
)
# These give their table's rows, with columns of their own after them.
_CHANGE_FEEDS = {
    "APPENDS": ("_CHANGE_TYPE", "_CHANGE_TIMESTAMP"),
    "CHANGES": ("_CHANGE_TYPE", "_CHANGE_TIMESTAMP"),
    "TABLE_CHANGES": ("_change_type", "_commit_version", "_commit_timestamp"),
}
_SAME_COLUMNS = frozenset({"GAP_FILL", "EXTERNAL_OBJECT_TRANSFORM", "FEATURES_AT_TIME"})
# These give their input's columns among others that we cannot list.
_ADD_COLUMNS = frozenset(
    {"PREDICT", "EXPLAIN_PREDICT", "GENERATE_TEXT", "GENERATE_EMBEDDING", "TRANSLATE"}
    | {"GENERATE_TEXT_EMBEDDING", "GENERATE_TABLE", "UNDERSTAND_TEXT", "DETECT_ANOMALIES"}
    | {"PROCESS_DOCUMENT", "TRANSCRIBE", "ANNOTATE_IMAGE", "RECOMMEND", "RECONSTRUCTION_LOSS"}
)


def columns(
    resolver: "Resolver",
    call: exp.Expr,
    scope: Scope,
    transform: Transform,
    piped: Sequence[Row] = (),
) -> Row:
    name = name_of(call)
    if name == "GENERATOR":
        return Row((), ())
    if name == "RANGE":
        return Row(["id"], [NOTHING])
    if name in _FILE_READERS or name in ("TABLE_CHANGES", "DIRECTORY"):
        return _named_in_argument(resolver, call, name)
    if name == "TO_QUERY" and (
        text := constant_text(argument(call, 0, "SQL"), resolver.session.variables)
    ):
        return resolver.read_text(text)
    if name == "RESULT_SCAN" and (result := scanned(resolver, call)) is not None:
        return result
    if name == "READ_KAFKA" and (messages := _messages(resolver, call)) is not None:
        return messages
    if (
        name == "EXTERNAL_QUERY"
        and (remote := external_queries.columns(resolver, call)) is not None
    ):
        return remote
    if name in _OUTSIDE_READERS:
        return unknown(resolver, _unknown_input(name))
    given = [*(("", row) for row in piped), *_arguments(resolver, call, scope, transform)]
    if defined := resolver.defined(call):
        if defined.body:
            return _called(resolver, name, defined.body, given)
        resolver.reads.linked.append(defined.reads)
    tables = [row for _, row in given if isinstance(row, Row)]
    scalars = merged([value for _, value in given if isinstance(value, Value)]).flat()
    if tables and (name in _CHANGE_FEEDS or name in _SAME_COLUMNS):
        return _with_constants(tables[0], _CHANGE_FEEDS.get(name, ()))
    if tables and name == "RANGE_SESSIONIZE":
        column = constant_text(argument(call, 1 - len(piped)), resolver.session.variables)
        if column:
            session_range = resolver.lookup.in_row(tables[0], column).transformed(transform)
            return Row.joined([tables[0], Row(["session_range"], [session_range])])
    gap = Problem(ProblemCode.UNKNOWN_COLUMNS, f"the columns of function {name} are not known")
    unlisted = Wildcard(extra=Value({gap: AS_IS}), gap=gap, kind=WildcardKind.ALIASED)
    if tables and name in _ADD_COLUMNS:
        return Row(tables[0].names, tables[0].values, [unlisted])
    if name == "VECTOR_SEARCH" and len(tables) == 2:
        return Row(["query", "base"], [tables[1].whole(), tables[0].whole()], [unlisted], 2)
    if name in ("VECTOR_SEARCH", "SEARCH") and len(tables) == 1 and not defined:
        return Row(["base"], [tables[0].whole()], [unlisted], 1)
    if tables or (defined and (defined.reads.problems or defined.value.flows)):
        return Row.unlisted(unlisted)
    if not defined:
        return unknown(resolver, _unknown_input(name))
    # A function in another language sees nothing but its arguments.
    return Row.unlisted(Wildcard(extra=scalars, gap=gap, kind=WildcardKind.FIELDS))


def _messages(resolver: "Resolver", call: exp.Expr) -> Row | None:
    """None unless the call spells out its servers and one topic."""
    named = len(arguments_of(call))
    given = [argument(call, named, key) for key in ("BOOTSTRAPSERVERS", "SUBSCRIBE")]
    texts = [each.name for each in given if isinstance(each, exp.Literal)]
    topics = kafka_topics(*texts) if len(texts) == 2 else []
    return resolver.table(topics[0]) if len(topics) == 1 else None


def _unknown_input(name: str) -> Problem:
    return Problem(ProblemCode.UNRESOLVED_NAME, f"what function {name} reads is not known")


def unknown(resolver: "Resolver", problem: Problem) -> Row:
    """Reports a source that cannot be named, and gives a row of unknown columns for it."""
    resolver.reads.problems.append(problem)
    return Row.unlisted(Wildcard(extra=Value({problem: AS_IS}), gap=problem))


def _arguments(
    resolver: "Resolver", call: exp.Expr, scope: Scope, transform: Transform
) -> Iterator[_Given]:
    for given in arguments_of(call):
        is_named = isinstance(given, exp.Kwarg)
        name, node = (given.this.name.lower(), given.expression) if is_named else ("", given)
        if isinstance(node, exp.Query):
            yield name, resolver.query(node, scope)
        else:
            yield name, resolver.value(node, scope, transform[1]).transformed(transform)


def _called(resolver: "Resolver", name: str, body: Body, given: list[_Given]) -> Row:
    values, tables = dict.fromkeys(body.parameters, NOTHING), {}
    for parameter, (named, held) in zip(body.parameters, given, strict=False):
        if isinstance(held, Row):
            tables[named or parameter] = held
        values[named or parameter] = held.whole() if isinstance(held, Row) else held
    scope = body_scope(resolver.dialect, name, values, tables)
    with resolver.session.under(*body.defaults):
        row = resolver.read_elsewhere(body.query, scope)
    return row.renamed(body.columns)


def _named_in_argument(resolver: "Resolver", call: exp.Expr, name: str) -> Row:
    session = resolver.session
    given = argument(call, 0, "PATH")
    text = constant_text(given, session.variables)
    if text is None:
        return unknown(resolver, Problem(ProblemCode.DYNAMIC_SQL, f"{name} is given a variable"))
    if text.startswith("@"):
        return resolver.files(session.staged(text), has_names=False)
    if name in _FILE_READERS:
        # A schema names the columns of a CSV file by position.
        files, last = [location(text)], len(arguments_of(call))
        form = constant_text(argument(call, last, "FORMAT"), session.variables) or ""
        has_names = argument(call, last, "SCHEMA") is None or have_names(files, form)
        return resolver.files(
            files, has_names=has_names and form.upper() not in ("TEXT", "BINARYFILE")
        )
    if "/" in text:
        return resolver.files([location(text)])
    row = resolver.table(session.existing(session.parts_of(text), queried=True))
    return _with_constants(row, _CHANGE_FEEDS.get(name, ()))


def _with_constants(row: Row, names: tuple[str, ...]) -> Row:
    return Row.joined([row, Row(names, [NOTHING] * len(names))])
