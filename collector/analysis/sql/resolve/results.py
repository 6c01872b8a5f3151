"""RESULT_SCAN, which reads the result of an earlier query of the session."""

from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.functions import argument, constant_text, name_of
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import Row

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


def scanned(resolver: "Resolver", call: exp.Expr) -> Row | None:
    """None if the statement that it means was not seen, or is no query."""
    session, queries = resolver.session, resolver.session.queries
    place = _place(session, argument(call, 0))
    if place is None or not queries[place].text:
        return None
    query = queries[place]
    # The query may itself scan one before it.
    session.queries = queries[:place]
    try:
        with session.under(query.database, query.schema):
            return resolver.read_text(query.text)
    finally:
        session.queries = queries


def _place(session: Session, given: exp.Expr | None) -> int | None:
    queries, back = session.queries, 1
    if given is not None and name_of(given) == "LAST_QUERY_ID":
        given = argument(given, 0)
    elif id_ := constant_text(given, session.variables):
        return next((at for at, query in enumerate(queries) if query.id == id_), None)
    if given is not None:
        # A positive number counts from the session's start, which may not have been seen.
        if not (isinstance(given, exp.Neg) and given.this.is_int):
            return None
        back = int(given.this.name)
    return len(queries) - back if 0 < back <= len(queries) else None
