"""Hands a simple statement to its reader, by its first word."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from collector.analysis.sql.resolve.pipes import leading_ctes
from collector.analysis.sql.resolve.scope import Cte, Scope
from collector.analysis.sql.statements import (
    alters,
    changes,
    copies,
    creates,
    files,
    inserts,
    plpgsql,
    prepared,
    reads,
    routines,
    search_paths,
    tables,
    upserts,
    variables,
)
from collector.analysis.sql.statements.constants import bound, runnable
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.tokens import is_word
from collector.model.problems import ProblemCode

_Reader = Callable[[Statement, Cursor, Scope], None]

_MOVE_NO_DATA = frozenset(
    {"SHOW", "DESCRIBE", "DESC", "EXPLAIN", "GRANT", "REVOKE", "COMMENT", "COMMIT", "START"}
    | {"ROLLBACK", "BEGIN", "BEGIN TRANSACTION", "ANALYZE", "SIGNAL", "RESIGNAL", "OPEN", "CLOSE"}
    | {"RETURN", "RAISE", "BREAK", "CONTINUE", "LEAVE", "ITERATE", "EXIT", "NULL"}
)
_MAY_HOLD_QUERIES = ("SET", "RETURN", "ASSERT", "RAISE")
_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE")


def read(statement: Statement, cursor: Cursor, *, is_last: bool) -> None:
    chain = statement.dialect.statements.chain_operator
    if not chain or chain not in cursor.tokens.words[cursor.at : cursor.end]:
        _read_one(statement, cursor, Scope(), is_last=is_last)
        return
    *earlier, last = cursor.split(chain)
    # In a chain, `$1` is the result of the statement before.
    results: list[Cte | None] = []
    for link in earlier:
        with statement.resolver.apart() as own:
            if link.sees_query():
                results.append(Cte(statement.resolver.read_query(link, _after(results)), own))
            else:
                _read_one(statement, link, _after(results), is_last=False)
                results.append(None)
    _read_one(statement, last, _after(results), is_last=is_last)


def read_head(statement: Statement, cursor: Cursor) -> None:
    """Finds the target of a statement whose brackets or quotes are unbalanced."""
    with suppress(Unreadable):
        if cursor.peek() in ("CREATE", "REPLACE"):
            creates.create_unread(statement, cursor)
        elif cursor.take("CACHE", "TABLE") or cursor.take("CACHE", "LAZY", "TABLE"):
            tables.create_unread(statement, cursor, tables.CACHED)
        elif cursor.take_any(_WRITES):
            while cursor.take_any(("OVERWRITE", "INTO", "TABLE", "FROM")):
                pass
            statement.written(cursor)


def _after(results: list[Cte | None]) -> Scope:
    return Scope(ctes={f"${n}": cte for n, cte in enumerate(reversed(results), 1) if cte})


def _read_one(statement: Statement, cursor: Cursor, scope: Scope, *, is_last: bool) -> None:
    traits = statement.dialect.statements
    if cursor.peek() == "WITH":
        scope = _before_the_verb(statement, cursor, scope)
    word = cursor.peek()
    if traits.returning and word in _WRITES:
        upserts.cut_returning(statement, cursor)
    if word in _MAY_HOLD_QUERIES:
        reads.add_subqueries(statement, cursor)
    if word == "FROM" and cursor.after("INSERT") is not None:
        inserts.from_inserts(statement, cursor, scope)
    elif cursor.sees_query():
        _query(statement, cursor, scope, is_last=is_last)
    elif cursor.peek(1) == ":=" or (traits.plpgsql and cursor.peek(1) == "="):
        whole = cursor.copy()
        statement.session.variables.update(_assigned(statement, cursor))
        if traits.plpgsql:
            plpgsql.run_called(statement, whole, scope)
    elif (
        traits.plpgsql
        and cursor.peek(1) in (".", "[")
        and (cursor.after(":=") or cursor.after("="))
    ):
        # A field or an element of a variable is set.
        reads.add_subqueries(statement, cursor)
    elif reader := _reader(statement, word):
        reader(statement, cursor, scope)
    elif word not in _MOVE_NO_DATA and word not in statement.dialect.statements.no_data:
        raise cursor.error("no statement starts like the text")


def _before_the_verb(statement: Statement, cursor: Cursor, scope: Scope) -> Scope:
    """Takes a WITH clause, unless it is that of a bare query."""
    if cursor.peek(2) == "AS" and cursor.peek(3) == "PROCEDURE":
        routines.anonymous_procedure(statement, cursor)
    if cursor.peek() != "WITH":
        return scope
    if statement.dialect.statements.returning and upserts.has_writing_ctes(cursor):
        read = partial(_read_one, statement, is_last=False)
        return upserts.writing_ctes(statement, cursor, scope, read)
    is_write = _is_write_after_ctes(cursor)
    return leading_ctes(statement.resolver, cursor, scope) if is_write else scope


def _query(statement: Statement, cursor: Cursor, scope: Scope, *, is_last: bool) -> None:
    session, traits, whole = statement.session, statement.dialect.statements, cursor.copy()
    if into := cursor.after("INTO"):
        is_strict = traits.plpgsql and into.take("STRICT")
        first = into.tokens.items[min(into.at, into.end - 1)].text.lower()
        if traits.select_into_tables and not (is_strict or first in (*session.variables, "new")):
            tables.select_into(statement, cursor, into, scope)
            return
        variables.select_into(session, into.until("FROM"))
    inserts.bare_query(statement, cursor, scope, is_last=is_last)
    if traits.plpgsql:
        search_paths.set_config(statement, whole)
        plpgsql.run_called(statement, whole, scope)


def _reader(statement: Statement, word: str) -> _Reader | None:
    name = statement.dialect.statements.readers.get(word)
    return READERS[name] if name else _STANDARD_READERS.get(word)


def _is_write_after_ctes(cursor: Cursor) -> bool:
    words = cursor.tokens.words
    found = (at for at in cursor.tokens.level(cursor.at, cursor.end) if words[at] in _WRITES)
    return any(is_word(words[at + 1]) for at in found if at + 1 < cursor.end) and (
        cursor.copy().until("SELECT").end > cursor.copy().until(*_WRITES).end
    )


def declaration(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.take_any(("LET", "DECLARE"))
    statement.declares = _assigned(statement, cursor)


def _assigned(statement: Statement, cursor: Cursor) -> variables.Values:
    if value := cursor.after(":=") or cursor.after("DEFAULT"):
        value.take("ASYNC")
        # A RESULTSET runs its statement when it is assigned.
        if value.peek() == "(" and _reader(statement, value.peek(1)) and value.peek(2) != "(":
            statement.runs = value.bracket()
    if statement.runs is None:
        reads.add_subqueries(statement, cursor)
    return variables.given(statement.session, cursor)


def _execute(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    if statement.session.prepared and prepared.execute(statement, cursor):
        return
    cursor.expect("EXECUTE")
    verb = "EXECUTE IMMEDIATE" if cursor.take("IMMEDIATE") else "EXECUTE"
    if verb == "EXECUTE" and "PREPARE" not in statement.dialect.statements.readers:
        # A task, alert or notebook that is started has history rows of its own.
        return
    found = runnable(cursor.until("INTO", "USING"), statement.session)
    text, statement.runs_in_part = found or (None, False)
    if text is not None and (arguments := cursor.after("USING")):
        text = bound(text, arguments, statement.session)
    statement.runs = text
    if cursor.take("INTO"):
        variables.forget(statement.session, cursor.until("USING"))
    if statement.runs is None:
        cause = f"{verb} runs text that is built as it goes"
        raise cursor.tokens.error(cursor.at - 1, cause, ProblemCode.DYNAMIC_SQL)
    if statement.runs_in_part:
        cause = f"{verb} adds a value or condition that is not known"
        error = cursor.tokens.error(cursor.at - 1, cause, ProblemCode.DYNAMIC_SQL)
        statement.problems.append(error.problem)


def _fetch(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    variables.forget(statement.session, cursor)


def _cache(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """CACHE TABLE with a query makes a temporary view."""
    cursor.expect("CACHE")
    cursor.take("LAZY")
    if cursor.take("TABLE") and tables.query_in(cursor):
        tables.create(statement, cursor, tables.CACHED)


def _async(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    cursor.expect("ASYNC")
    statement.runs = cursor.bracket()


_STANDARD_READERS: dict[str, _Reader] = {
    "CREATE": creates.create,
    "INSERT": inserts.insert,
    "UPDATE": changes.update,
    "DELETE": changes.delete,
    "MERGE": changes.merge,
    "ALTER": alters.alter,
    "DROP": alters.drop,
    "TRUNCATE": alters.truncate,
    "SET": variables.assign,
    "DECLARE": declaration,
    "FETCH": _fetch,
    "EXECUTE": _execute,
    "CALL": routines.call,
}
# The readers that a dialect can name.
READERS: dict[str, _Reader] = {
    "create": creates.create,
    "declare": declaration,
    "apply_changes": changes.apply_changes,
    "undrop": alters.undrop,
    "discard": alters.discard,
    "use": alters.use,
    "copy_into": files.copy,
    "load_inpath": files.load_inpath,
    "load_from_files": files.load_from_files,
    "export_data": files.export,
    "cache_table": _cache,
    "async": _async,
    "upsert": upserts.insert,
    "copy_from_or_to": copies.copy,
    "unload": copies.unload,
    "truncate_many": alters.truncate_many,
    "search_path": search_paths.assign,
    "end_transaction": search_paths.end_transaction,
    "use_either": search_paths.use,
    "attach": search_paths.attach,
    "prepare": prepared.prepare,
    "explain": prepared.explain,
    "do": plpgsql.do,
    "perform": plpgsql.run_called,
}
