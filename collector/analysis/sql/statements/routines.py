"""Tasks, pipes, functions and procedures: objects whose body is more SQL."""

from dataclasses import replace

from collector.analysis.sql.resolve.functions import Body, Function
from collector.analysis.sql.resolve.resolver import Resolver
from collector.analysis.sql.resolve.scope import Scope, body_scope
from collector.analysis.sql.resolve.session import Procedure
from collector.analysis.sql.resolve.values import NOTHING, Reads, Row, Wildcard
from collector.analysis.sql.statements import variables
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.names import search_key
from collector.model.problems import Problem


def _procedure_name(statement: Statement, cursor: Cursor) -> str:
    return search_key(statement.session.new(statement.name_parts(cursor)).name)


def task(statement: Statement, cursor: Cursor) -> None:
    """A task, pipe or alert runs its body in its own schema."""
    statement.owner = statement.session.new(statement.name_parts(cursor))
    head = cursor.copy().until("AS", "THEN")
    body = cursor.after("THEN" if head.after("IF") else "AS")
    while body is not None and body.peek() in ("USER", "OWNER", "CALLER"):
        body = body.after("AS")
    if body is None and cursor.after("CLONE") is None:
        raise cursor.error("expected AS")
    statement.runs = body.bracket() if body and body.is_one_bracket() else body


def _parameters(statement: Statement, cursor: Cursor) -> variables.Values:
    """The parameters' names, each with its default."""
    found = {}
    for item in cursor.bracket().split() if cursor.peek() == "(" else ():
        if item.peek(2):
            item.take_any(("IN", "OUT", "INOUT"))
        name, default = item.identifier().text.lower(), item.after("DEFAULT")
        found[name] = constant(default.until("COMMENT"), statement.session) if default else None
    return found


def _is_sql(cursor: Cursor) -> bool:
    language = cursor.after("LANGUAGE")
    return language is None or language.peek() == "SQL"


def procedure(statement: Statement, cursor: Cursor) -> None:
    """Keeps the body, which runs only if the same text calls it."""
    _keep_procedure(statement, _procedure_name(statement, cursor), cursor)


def anonymous_procedure(statement: Statement, cursor: Cursor) -> None:
    """Takes Snowflake's `WITH name AS PROCEDURE …`, up to its CALL."""
    cursor.expect("WITH")
    name = _procedure_name(statement, cursor)
    cursor.expect("AS", "PROCEDURE")
    _keep_procedure(statement, name, cursor.until("CALL"))


def _keep_procedure(statement: Statement, name: str, cursor: Cursor) -> None:
    parameters, is_sql = _parameters(statement, cursor), _is_sql(cursor)
    while cursor and cursor.peek() not in ("BEGIN", "DECLARE") and not cursor.sees("AS", STRING):
        cursor.skip()
    body: str | Cursor = cursor.string() if cursor.take("AS") else cursor.copy()
    if not isinstance(body, str) and body:
        statement.stores = body
    if is_sql and body:
        statement.session.procedures[name] = Procedure(parameters, body)


def call(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """The statements of a procedure defined elsewhere have history rows of their own."""
    session = statement.session
    cursor.expect("CALL")
    called = session.procedures.get(_procedure_name(statement, cursor))
    arguments = cursor.bracket().split() if cursor.peek() == "(" else []
    if called:
        statement.calls, statement.declares = called, dict(called.parameters)
        statement.runs = called.body if isinstance(called.body, str) else called.body.copy()
        for parameter, argument in zip(called.parameters, arguments, strict=False):
            named = argument.after("=>")
            name = argument.identifier().text.lower() if named else parameter
            statement.declares[name] = constant(named or argument, session)
    # An argument may be an OUT parameter, and the result may go INTO a variable.
    for given in (*arguments, cursor):
        variables.forget(session, given)


def function(statement: Statement, cursor: Cursor, *, temporary: bool) -> None:
    """Works out once what a SQL function's body reads, for its calls in the same text."""
    session = statement.session
    home = session.dialect.parts(session.new(statement.name_parts(cursor.copy())))[:-1]
    qualifier = () if temporary and session.dialect.temp_prefix else tuple(map(str.lower, home))
    name = statement.function_name(cursor)
    parameters, fields = tuple(_parameters(statement, cursor)), _result_fields(statement, cursor)
    body = cursor.after("RETURN") or cursor.after("AS")
    session.functions.pop(name, None)
    if body and _is_sql(cursor):
        try:
            if body.peek() == STRING and statement.dialect.statements.quoted_function_bodies:
                body = Cursor.first_statement(body.string(), cursor.tokens.grammar)
            names = _result_columns(statement, cursor.after("RETURNS", "TABLE"))
            defined = _defined(statement, name, Body(body.until("OPTIONS"), parameters, names))
        except Unreadable as error:
            defined = _unread(error.problem)
    elif fields:
        defined = Function(Reads(), NOTHING)
    else:
        return
    session.functions[name] = replace(defined, qualifier=qualifier, fields=fields)


def _result_fields(statement: Statement, cursor: Cursor) -> tuple[str, ...]:
    """The names in `RETURNS STRUCT<…>` or `RETURNS ARRAY<STRUCT<…>>`, if every field has one."""
    kind = cursor.after("RETURNS", "STRUCT", "<") or cursor.after(
        "RETURNS", "ARRAY", "<", "STRUCT", "<"
    )
    if kind is None:
        return ()
    depth = 1
    for at in kind.tokens.level(kind.at, kind.end):
        depth += (kind.tokens.words[at] == "<") - (kind.tokens.words[at] == ">")
        if not depth:
            kind.end = at
            break
    fields = kind.split()
    are_named = all(field.peek(1) not in ("", "<", "(") for field in fields)
    return tuple(map(statement.column, fields)) if are_named else ()


def _result_columns(statement: Statement, columns: Cursor | None) -> tuple[str, ...]:
    if columns is None or columns.peek() != "(":
        return ()
    return tuple(statement.column_definitions(columns.bracket()))


def _defined(statement: Statement, name: str, body: Body) -> Function:
    text, resolver = body.query, Resolver(statement.session, body.query)
    tables = dict.fromkeys(body.parameters, Row.unlisted(Wildcard()))
    scope = body_scope(statement.dialect, name, dict.fromkeys(body.parameters, NOTHING), tables)
    if not text.sees_query() or (text.peek() == "(" and not text.is_one_bracket()):
        return Function(resolver.reads, resolver.read_value(text, scope))
    return Function(resolver.reads, resolver.read_query(text, scope).whole(), body)


def _unread(problem: Problem) -> Function:
    reads = Reads()
    reads.problems.append(problem)
    return Function(reads, NOTHING)
