"""Statements that hold another one: PREPARE, EXECUTE of what it made, and EXPLAIN ANALYZE."""

from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.statements.statement import Statement
from collector.analysis.sql.syntax.cursor import Cursor

_ANALYZE = ("ANALYZE", "ANALYSE")


def prepare(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """`PREPARE p (int) AS …` or `PREPARE p FROM …`."""
    cursor.expect("PREPARE")
    name = cursor.identifier().text.lower()
    cursor.until("AS", "FROM")
    if cursor.take_any(("AS", "FROM")):
        statement.session.prepared[name] = cursor.copy()


def execute(statement: Statement, cursor: Cursor) -> bool:
    """False unless what follows EXECUTE is a prepared statement's name."""
    name = cursor.tokens.items[min(cursor.at + 1, cursor.end - 1)].text.lower()
    found = statement.session.prepared.get(name)
    statement.runs = found and found.copy()
    return found is not None


def explain(statement: Statement, cursor: Cursor, scope: Scope) -> None:
    """With ANALYZE, the statement really runs."""
    cursor.expect("EXPLAIN")
    options = cursor.bracket().split() if cursor.peek() == "(" and not cursor.sees_query() else []
    is_on = any(o.peek() in _ANALYZE and o.peek(1) not in ("FALSE", "OFF") for o in options)
    if cursor.take_any(_ANALYZE) or is_on:
        cursor.take("VERBOSE")
        statement.runs = cursor.copy()
