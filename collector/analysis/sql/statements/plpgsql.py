"""DO blocks, and functions whose body is SQL or PL/pgSQL."""

from contextlib import nullcontext
from dataclasses import replace

from collector.analysis.sql.resolve.functions import Body, Function
from collector.analysis.sql.resolve.resolver import Resolver
from collector.analysis.sql.resolve.scope import Scope, body_scope
from collector.analysis.sql.resolve.session import Procedure, Session
from collector.analysis.sql.resolve.user_functions import unread
from collector.analysis.sql.resolve.values import NOTHING, Reads, Row, Value, merged
from collector.analysis.sql.statements import routines, search_paths, signatures
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.tokens import STRING, Tokens, is_word
from collector.model.problems import Problem, ProblemCode

_BEFORE_STATEMENT = frozenset({";", "BEGIN", "THEN", "ELSE", "LOOP", "DECLARE"})
_WRITES = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE"})
_MAY_WRITE = _WRITES | {"CREATE", "ALTER", "DROP", "TRUNCATE", "COPY", "EXECUTE", "CALL", "PERFORM"}


def do(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    language = cursor.after("LANGUAGE")
    if language and _language(cursor) != "SQL":
        cause = f"a DO block in {_language(cursor).title()} cannot be read"
        raise cursor.tokens.error(cursor.at, cause, ProblemCode.UNSUPPORTED)
    cursor.at += 3 if cursor.peek(1) == "LANGUAGE" else 1
    statement.runs = cursor.string()


def _language(cursor: Cursor) -> str:
    """PL/pgSQL counts as SQL: one reader takes both."""
    named = cursor.after("LANGUAGE")
    language = named.tokens.items[named.at].text.upper() if named else "SQL"
    return "SQL" if language == "PLPGSQL" else language


def define(statement: Statement, cursor: Cursor, what: str) -> None:
    """A function that writes is also kept as a procedure, to run where a query calls it."""
    session, parts = statement.session, statement.name_parts(cursor)
    outputs = _outputs(statement, cursor)
    name, signature, defaults = signatures.declared(statement, parts, cursor, temporary=False)
    language, text = _language(cursor), _body(statement, cursor)
    setting = cursor.after("SET", "SEARCH_PATH")
    is_set = setting and setting.take_any(("TO", "="))
    path = search_paths.path_in(session, setting) if setting and is_set else None
    variables = defaults | {
        column.lower(): None for column in outputs if column.lower() not in defaults
    }
    procedure = Procedure(variables, text, session.new(parts), signature, language, path=path)
    if what == "PROCEDURE":
        signatures.keep(session.procedures, name, procedure)
        return
    defined = Function(Reads(), NOTHING)
    inputs = tuple(p for p in signature.parameters if p not in map(str.lower, outputs))
    try:
        if language == "SQL":
            tokens = Tokens(text, cursor.tokens.grammar)
            whole = Cursor(tokens, 0, len(tokens.words))
            namesakes = session.procedures.get(name, [])
            namesakes[:] = (p for p in namesakes if not signature.replaces(p.signature))
            if _may_write(whole):
                signatures.keep(session.procedures, name, procedure)
                if cursor.after("RETURNS", "VOID") is None:
                    raise _not_followed(name)
            else:
                with session.under(session.state.database, path) if path else nullcontext():
                    own = session.state.database, session.state.schema
                    defined = _result(statement, name, Body(whole, inputs, outputs, own))
    except Unreadable as error:
        defined = unread(error.problem)
    signatures.keep(session.functions, name, replace(defined, signature=signature))


def _not_followed(name: str) -> Unreadable:
    return Unreadable(f"what function {name} returns is not followed", ProblemCode.UNSUPPORTED)


def _outputs(statement: Statement, cursor: Cursor) -> tuple[str, ...]:
    """The result's columns, from OUT parameters, RETURNS TABLE or RETURNS SETOF a table."""
    if listed := cursor.after("RETURNS", "TABLE"):
        return tuple(statement.column_definitions(listed.bracket()))
    parameters = cursor.copy().bracket().split()
    if names := tuple(statement.column(p) for p in parameters if p.take("OUT") and p.peek(1)):
        return names
    kind = cursor.after("RETURNS", "SETOF")
    known = statement.session.columns_of(statement.table(kind)) if kind else None
    return known.columns if known and known.complete else ()


def _body(statement: Statement, cursor: Cursor) -> str:
    if (quoted := cursor.after("AS")) and quoted.peek() == STRING:
        return quoted.string()
    tokens = cursor.tokens
    if body := cursor.after("BEGIN", "ATOMIC"):
        statement.stores = Cursor(tokens, body.at - 2, body.end)
        body.end = body.at
        while body.end < len(tokens.words) and tokens.words[body.end] != "END":
            body.end = tokens.statement_end(body.end) + 1
    elif body := cursor.after("RETURN"):
        body.at -= 1
    if not body:
        return ""
    last = tokens.items[min(body.end, len(tokens.items)) - 1]
    return tokens.text[tokens.items[body.at].start : last.end + 1]


def _statements(body: Cursor) -> list[Cursor]:
    """The simple statements, wherever they stand among blocks, branches and loops."""
    tokens, found = body.tokens, []
    for piece in body.split(";"):
        while piece.peek() in ("IF", "ELSIF", "ELSEIF", "WHEN", "CASE", "EXCEPTION", "WHILE") or (
            piece.peek() in _BEFORE_STATEMENT
        ):
            if not piece.take_any(_BEFORE_STATEMENT):
                piece.skip()
                piece.until("THEN", "LOOP")
        if piece.peek() in ("FOR", "FOREACH"):
            found.append(piece.until("LOOP"))
            found += _statements(Cursor(tokens, piece.at, piece.end))
        elif piece:
            found.append(piece)
    return found


def _may_write(body: Cursor) -> bool:
    for own in _statements(body):
        inside = own.tokens.words[own.at : own.end]
        if own.peek() in _MAY_WRITE or (own.peek() == "WITH" and not _WRITES.isdisjoint(inside)):
            return True
    return False


def copied_rows(loop: Cursor) -> list[Problem]:
    """Reports a loop that writes the variables into which it reads rows."""
    tokens, names = loop.tokens, set[str]()
    for own in _statements(loop):
        if targets := _row_variables(own):
            names.update(tokens.items[name.at].text.lower() for name in targets.split())
        elif own.peek() in ("INSERT", "UPDATE", "MERGE", "WITH"):
            values = own.until("WHERE")
            if any(token.text.lower() in names for token in tokens.items[values.at : values.end]):
                cause = "the values that a loop writes row by row are not followed"
                return [tokens.error(values.at, cause, ProblemCode.UNSUPPORTED).problem]
    return []


def _row_variables(own: Cursor) -> Cursor | None:
    """The targets of a FETCH, or of a FOR that does not count as `FOR i IN 1..10` does."""
    if own.peek() == "FETCH":
        return own.after("INTO")
    rows = own.after("IN") if own.take("FOR") else None
    if rows and (rows.sees_query() or rows.peek() == "EXECUTE" or _is_cursor(rows)):
        return own.until("IN")
    return None


def _is_cursor(rows: Cursor) -> bool:
    """A name, with any arguments."""
    is_named = is_word(rows.peek())
    rows.skip()
    return is_named and (not rows or rows.is_one_bracket())


def _result(statement: Statement, name: str, body: Body) -> Function:
    statements, whole = _statements(body.query), body.query
    if not statements:
        raise Unreadable(f"the body of function {name} is not known", ProblemCode.HIDDEN_DEFINITION)
    if whole.after("BEGIN") is None:
        statements[-1].take("RETURN")
        return routines.defined_by(statement, name, replace(body, query=statements[-1]))
    declared = whole.copy().until("BEGIN").end
    local = [s.tokens.items[s.at].text.lower() for s in statements if s.at < declared]
    queries = [own for own in statements if own.sees("RETURN", "QUERY")]
    if not queries:
        return _traced(statement.session, name, body, statements, local)
    query = queries[0]
    query.at += 2
    if len(queries) > 1 or not query.sees_query():
        raise _not_followed(name)
    parameters = (*body.parameters, *local)
    return routines.defined_by(statement, name, replace(body, query=query, parameters=parameters))


def _traced(
    session: Session, name: str, body: Body, statements: list[Cursor], local: list[str]
) -> Function:
    """Follows values through the variables, to RETURN or to the OUT parameters."""
    resolver, outputs = Resolver(session, body.query), [name.lower() for name in body.columns]
    held = dict.fromkeys((*body.parameters, *local, *outputs, "found"), NOTHING)
    scope, results = body_scope(session.dialect, name, held, {}), []

    def assign(target: Cursor, value: Value) -> None:
        key = target.identifier().text.lower()
        held[key] = merged([held.get(key, NOTHING), value])

    def assign_row(targets: list[Cursor], row: Row) -> None:
        for at, target in enumerate(targets):
            assign(target, row.whole() if len(targets) < len(row.values) else row.at(at))

    for own in statements:
        if own.peek() in ("FETCH", "OPEN") or own.after("IN", "EXECUTE"):
            raise _not_followed(name)
        if own.sees_query() and (into := own.after("INTO")):
            into.take("STRICT")
            assign_row(into.until("FROM").split(), resolver.read_query(own, scope))
        elif own.take("FOR"):
            if (query := own.after("IN")) and query.sees_query():
                assign_row(own.until("IN").split(), resolver.read_query(query, scope))
        elif own.take("RETURN"):
            own.take("NEXT")
            results += [resolver.read_value(own, scope)] if own else []
        elif is_word(own.peek()) and (value := own.after(":=") or _after_equals(own)):
            assign(own, resolver.read_value(value, scope))
    return Function(
        resolver.reads, Value(merged([*results, *map(held.__getitem__, outputs)]).flows)
    )


def _after_equals(own: Cursor) -> Cursor | None:
    return own.after("=") if own.peek(1) == "=" else None


def run_called(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """Runs the function that writes, if the statement calls one: `SELECT load_orders()`."""
    tokens, known = cursor.tokens, statement.session.procedures
    named = range(cursor.at, cursor.end - 1) if known else ()
    calls = [
        at for at in named if at + 1 in tokens.closer and known.get(tokens.items[at].text.upper())
    ]
    if len(calls) > 1:
        cause = "of several functions that write, only the first is followed"
        statement.problems.append(Problem(ProblemCode.UNSUPPORTED, cause))
    for at in calls[:1]:
        start = at
        while tokens.words[start - 1] == ".":
            start -= 2
        routines.call(statement, Cursor(tokens, start, tokens.closer[at + 1] + 1), scope)


def trigger(statement: Statement, cursor: Cursor) -> None:
    """Reports a trigger whose function is known to write."""
    called = cursor.after("EXECUTE")
    if called and called.take_any(("FUNCTION", "PROCEDURE")):
        name, _ = signatures.name_and_qualifier(statement.name_parts(called))
        if statement.session.procedures.get(name):
            cause = f"what function {name} writes as a trigger is not followed"
            statement.problems.append(Problem(ProblemCode.UNSUPPORTED, cause))
