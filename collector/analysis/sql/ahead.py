"""Tokenises and parses a short text ahead of `analyse`, with a pause after each stage.

A worker takes many texts through one stage before the next, which keeps that stage's code in the
CPU's caches. The analysis is the same with or without this.
"""

from collections.abc import Generator

from collector.analysis.sql.statements import creates, tables
from collector.analysis.sql.syntax.cursor import Cursor
from collector.analysis.sql.syntax.grammar import grammar_of
from collector.analysis.sql.syntax.tokens import Tokens
from collector.analysis.sql.syntax.trees import Trees

# A longer text gains nothing, and would hold its memory while it waits.
MAX_CHARACTERS = 10_000

_QUERY_STARTS = ("SELECT", "WITH", "(")
# With one of these, the reader may cut the query into pieces.
_OTHER_CLAUSES = frozenset(
    {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "RETURNING", "CONFLICT", "|>", "->>"}
)


def read_ahead(text: str, dialect: str) -> Generator[None, None, Tokens | None]:
    """The text's tokens, for one call of `analyse`. It is left to that call to report faults."""
    if len(text) > MAX_CHARACTERS:
        return None
    try:
        tokens = Tokens(text, grammar_of(dialect))
        yield
        if query := _main_query(tokens):
            tokens.parsed[query.at, query.end] = Trees(query).query(query)
        yield
    except MemoryError:
        raise
    except Exception:
        return None
    return tokens


def _main_query(tokens: Tokens) -> Cursor | None:
    """The first statement if it is a query, or the query that ends its INSERT or CREATE."""
    if tokens.fault(0):
        return None
    cursor = Cursor(tokens, 0, tokens.statement_end(0))
    query: Cursor | None = cursor
    if cursor.peek() == "CREATE":
        query = tables.query_in(cursor) if creates.takes_table_head(cursor) else None
        query = query and tables.without_trailer(query)
    elif cursor.peek() == "INSERT":
        while cursor and not cursor.sees_query():
            cursor.skip()
            cursor.until("FROM", "VALUES", *_QUERY_STARTS)
    if not query or query.peek() not in _QUERY_STARTS:
        return None
    while query.is_one_bracket():
        query = query.bracket()
    return query if _OTHER_CLAUSES.isdisjoint(tokens.words[query.at : query.end]) else None
