"""Tasks, pipes, functions and procedures: objects whose body is more SQL."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from textwrap import dedent
from typing import NamedTuple

from collector.analysis.sql.resolve.functions import Body, Function
from collector.analysis.sql.resolve.resolver import Resolver
from collector.analysis.sql.resolve.scope import Scope, body_scope
from collector.analysis.sql.resolve.session import Procedure, Session
from collector.analysis.sql.resolve.user_functions import unread
from collector.analysis.sql.resolve.values import NOTHING, Reads, Row, Wildcard
from collector.analysis.sql.statements import signatures, variables
from collector.analysis.sql.statements.constants import constant
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.tokens import STRING
from collector.model.names import AssetName
from collector.model.problems import Problem, ProblemCode
from collector.model.steps import Context, TableSchema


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


def _language(cursor: Cursor) -> str:
    language = cursor.after("LANGUAGE")
    return "SQL" if language is None else language.peek()


def procedure(statement: Statement, cursor: Cursor, *, temporary: bool) -> None:
    """Keeps the body, which runs only where it is called."""
    _keep_procedure(statement, statement.name_parts(cursor), cursor, temporary=temporary)


def anonymous_procedure(statement: Statement, cursor: Cursor) -> None:
    """Takes Snowflake's `WITH name AS PROCEDURE …`, up to its CALL."""
    cursor.expect("WITH")
    parts = statement.name_parts(cursor)
    cursor.expect("AS", "PROCEDURE")
    _keep_procedure(statement, parts, cursor.until("CALL"), temporary=True)


def _keep_procedure(
    statement: Statement, parts: list[Part], cursor: Cursor, *, temporary: bool
) -> None:
    session, start = statement.session, cursor.at
    name, signature, defaults = signatures.declared(statement, parts, cursor, temporary=temporary)
    while cursor and cursor.peek() not in ("BEGIN", "DECLARE") and not cursor.sees("AS", STRING):
        cursor.skip()
    head = Cursor(cursor.tokens, start, cursor.at)
    body: str | Cursor = cursor.string() if cursor.take("AS") else cursor.copy()
    if not isinstance(body, str) and body:
        statement.stores = body
    as_caller = (temporary and len(parts) == 1) or head.after("CALLER") is not None
    defined = Procedure(defaults, body, session.new(parts), signature, _language(head), as_caller)
    signatures.keep(session.procedures, name, defined)


def call(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """The statements of a procedure that is not known have history rows of their own."""
    session = statement.session
    cursor.take("CALL")
    name, qualifier = signatures.name_and_qualifier(statement.name_parts(cursor))
    arguments = cursor.bracket().split() if cursor.peek() == "(" else []
    given = [signatures.argument(item.copy()) for item in arguments]
    found = session.called(session.procedures.get(name, ()), qualifier, given)
    if len(found) > 1:
        cause = f"several procedures are called {name}, and the call does not tell which is meant"
        statement.problems.append(Problem(ProblemCode.UNRESOLVED_NAME, cause))
    elif found and (found[0].language != "SQL" or not found[0].body):
        _call_other_language(statement, found[0])
    elif found:
        [called] = found
        statement.calls, statement.declares = called, dict(called.parameters)
        statement.runs = called.body if isinstance(called.body, str) else called.body.copy()
        for parameter, item, argument in zip(called.parameters, arguments, given, strict=False):
            value = item.after("=>") or item.copy()
            statement.declares[argument.name or parameter] = constant(value, session)
    # An argument may be an OUT parameter, and the result may go INTO a variable.
    for item in (*arguments, cursor):
        if not any(word == "$" for word in item.tokens.words[item.at : item.end]):
            variables.forget(session, item)


def running(session: Session, called: Procedure) -> AbstractContextManager[None]:
    """Resolves short names as they are in the procedure's body."""
    if called.path:
        return session.under(session.state.database, called.path)
    return nullcontext() if called.as_caller else session.inside(called.name)


def _call_other_language(statement: Statement, called: Procedure) -> None:
    session, body = statement.session, called.body
    # A body that could not be stored is masked like any other string.
    if (
        called.language == "PYTHON"
        and isinstance(body, str)
        and session.read_python
        and body != "?"
    ):
        with running(session, called):
            context = Context(
                session.context.dialect,
                session.state.database,
                session.state.schema,
                fold_quoted=session.context.fold_quoted,
                earlier=session.context.earlier,
            )
            analysis = session.read_python(dedent(body), context, _SessionTables(session))
        statement.steps += analysis.steps
        statement.problems += analysis.problems
        return
    cause = f"the body of procedure {called.name.name} cannot be read: "
    if body:
        problem = Problem(ProblemCode.UNSUPPORTED, f"{cause}it is in {called.language.title()}")
    else:
        problem = Problem(ProblemCode.HIDDEN_DEFINITION, f"{cause}its definition does not show it")
    statement.problems.append(problem)


class _SessionTables(NamedTuple):
    session: Session

    def get(self, name: AssetName, /) -> TableSchema | None:
        return self.session.columns_of(name)


def function(statement: Statement, cursor: Cursor, *, temporary: bool) -> None:
    """Works out once what a function's body reads, for all of its calls."""
    session, parts = statement.session, statement.name_parts(cursor)
    name, signature, _ = signatures.declared(statement, parts, cursor, temporary=temporary)
    fields, body = _result_fields(statement, cursor), cursor.after("RETURN") or cursor.after("AS")
    # A function in another language reads no table.
    defined = Function(Reads(), NOTHING)
    if body and _language(cursor) == "SQL":
        try:
            if body.peek() == STRING and statement.dialect.statements.quoted_function_bodies:
                body = Cursor.first_statement(body.string(), cursor.tokens.grammar)
            if body.peek(1) in ("SELECT", "WITH", "FROM", "("):
                body.take("TABLE")
            names = _result_columns(statement, cursor.after("RETURNS", "TABLE"))
            with nullcontext() if temporary else session.inside(session.new(parts)):
                defaults = session.state.database, session.state.schema
                query = Body(body.until("OPTIONS"), signature.parameters, names, defaults)
                defined = defined_by(statement, name, query)
        except Unreadable as error:
            defined = unread(error.problem)
    elif cursor.after("LANGUAGE", "SQL") is not None:
        cause = f"the body that function {name} had at the time is not known"
        defined = unread(Problem(ProblemCode.HIDDEN_DEFINITION, cause))
    signatures.keep(session.functions, name, replace(defined, signature=signature, fields=fields))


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


def defined_by(statement: Statement, name: str, body: Body) -> Function:
    text, resolver = body.query, Resolver(statement.session, body.query)
    tables = dict.fromkeys(body.parameters, Row.unlisted(Wildcard()))
    scope = body_scope(statement.dialect, name, dict.fromkeys(body.parameters, NOTHING), tables)
    if not text.sees_query() or (text.peek() == "(" and not text.is_one_bracket()):
        return Function(resolver.reads, resolver.read_value(text, scope))
    return Function(resolver.reads, resolver.read_query(text, scope).whole(), body)
