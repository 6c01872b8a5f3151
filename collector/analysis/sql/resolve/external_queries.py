"""EXTERNAL_QUERY, whose query runs on another source, in that source's dialect."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from collector.analysis.sql.resolve.functions import argument, constant_text
from collector.analysis.sql.resolve.scope import Scope
from collector.analysis.sql.resolve.session import Session
from collector.analysis.sql.resolve.values import Row
from collector.analysis.sql.syntax.cursor import Cursor, Part
from collector.analysis.sql.syntax.errors import Unreadable
from collector.analysis.sql.syntax.grammar import grammar_of
from collector.dialects import DIALECTS
from collector.model.names import AssetName
from collector.model.steps import Connection, Context

if TYPE_CHECKING:
    from collector.analysis.sql.resolve.resolver import Resolver


class _RemoteSession(Session):
    """Names tables in the other source's namespace. Their columns are not known here."""

    def __init__(self, connection: Connection) -> None:
        schema = DIALECTS[connection.dialect].tables.default_schema
        super().__init__(Context(connection.dialect, connection.database, schema), {})
        self._namespace = connection.namespace

    def existing(self, parts: Sequence[Part], *, queried: bool = False) -> AssetName:
        name = super().existing(parts, queried=queried)
        if not self.dialect.is_complete(name):
            raise Unreadable("a table's name lacks its schema")
        return name.within(self._namespace)


def columns(resolver: "Resolver", call: exp.Expr) -> Row | None:
    """None unless a setting maps the connection, and the query is known and can be read."""
    session = resolver.session
    given, text = (constant_text(argument(call, at), session.variables) for at in (0, 1))
    connection = _mapped(given or "", session.context.connections)
    if connection is None or not text:
        return None
    try:
        query = Cursor.first_statement(text, grammar_of(connection.dialect))
        remote = type(resolver)(_RemoteSession(connection), query)
        row = remote.read_query(query, Scope())
    except Unreadable:
        return None
    resolver.reads.linked.append(remote.reads)
    return row


def _mapped(given: str, connections: Sequence[Connection]) -> Connection | None:
    """Either may leave out the project. The same id comes first, and any other must be alone."""
    own = _parts(given)
    found = [c for c in connections if _parts(c.id) == own] or [
        c for c in connections if own[-2:] == _parts(c.id) or own == _parts(c.id)[-2:]
    ]
    return found[0] if len(found) == 1 else None


def _parts(id_: str) -> list[str]:
    """Of `p.us.c`, or of `projects/p/locations/us/connections/c`."""
    return id_.lower().split("/")[1::2] or id_.lower().split(".")
