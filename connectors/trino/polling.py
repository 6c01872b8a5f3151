"""The queries that the coordinator still remembers: the fallback where no events are posted."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from collector.model.plugin import Record, Statement, Window
from connectors.markers import OWN_TAG
from connectors.trino.session import Session, literal
from connectors.trino.settings import TrinoSettings
from connectors.trino.statements import markers_of, status_of, with_markers

QUERIES = "system.runtime.queries"
LOSSY = (
    f"no events have arrived, so {QUERIES} was polled, which is lossy. Trino forgets all but its "
    "latest queries within minutes, and does not record the schema that short names are in. "
    "Set up its HTTP event listener, as docs/reference/trino.md shows."
)
_IS_READ = re.compile(r"(?:\s|--[^\n]*+|/\*.*?\*/|\()*+(?:SELECT|WITH|TABLE)\b", re.I | re.DOTALL)


def read_queries(session: Session, settings: TrinoSettings, window: Window) -> Iterator[Record]:
    start, end = map(_timestamp, window)
    rows = session.rows(
        f'SELECT query_id, state, "user", source, query, "end", error_code FROM {QUERIES} '
        f'WHERE "end" >= {start} AND "end" < {end} AND source IS DISTINCT FROM {literal(OWN_TAG)}'
    )
    for row in rows:
        statement = Statement(
            id=row["query_id"],
            text=row["query"],
            at=row["end"].astimezone(UTC),
            database=settings.catalog,
            schema=settings.default_schema,
            defaults_assumed=settings.catalog is not None,
            user=row["user"],
            status=status_of(row["state"], row["error_code"]),
            error=row["error_code"],
        )
        markers = markers_of(statement.text, row["source"])
        yield from with_markers(statement, markers, is_read=bool(_IS_READ.match(statement.text)))


def _timestamp(moment: datetime) -> str:
    return f"TIMESTAMP '{moment:%Y-%m-%d %H:%M:%S.%f} UTC'"
