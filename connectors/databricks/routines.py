"""Functions and procedures from Unity Catalog's information schema."""

from collections.abc import Iterator

import orjson

from collector.model.plugin import DATABRICKS, Record, Routine, from_micros
from connectors.databricks import queries
from connectors.databricks.listing import list_metastore
from connectors.databricks.objects import quoted
from connectors.databricks.session import Session
from connectors.routines import create_statement


def read_routines(session: Session) -> Iterator[Record]:
    relations = [queries.ROUTINES, queries.PARAMETERS]
    listing = list_metastore(session, queries.LIST_ROUTINES, relations, of="r.routine")
    yield from listing.missed
    for row in listing.rows:
        name = row["routine_catalog"], row["routine_schema"], row["routine_name"]
        listed = sorted(orjson.loads(row["parameters"] or "[]"), key=lambda p: p["position"])
        # A parameter may have no name.
        names = (quoted(p.get("name") or f"_{p['position']}") for p in listed)
        parameters = ", ".join(f"{n} {p['type']}" for n, p in zip(names, listed, strict=True))
        returns = row["full_data_type"]
        if returns and returns.startswith("("):
            returns = f"TABLE {returns}"
        kind, language = row["routine_type"], row["external_language"]
        text = create_statement(
            DATABRICKS, kind, name, f"({parameters})", returns, language, row["routine_definition"]
        )
        created = row["created_micros"]
        yield Routine(text, changed_at=None if created is None else from_micros(created))
