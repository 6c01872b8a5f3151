"""Listings of the information schema, asked for in smaller parts when the whole is too much."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from collector.model.plugin import ConnectorError, Problem, Unreadable, WindowTooLarge
from connectors.databricks import queries
from connectors.databricks.objects import HIVE, is_user_schema, quoted
from connectors.databricks.session import Session
from connectors.warehouse import Row, attempt


@dataclass
class Listing:
    rows: list[Row] = field(default_factory=list)
    # Schemas that could not be listed even alone.
    missed: list[Unreadable] = field(default_factory=list)


def list_metastore(
    session: Session, sql: str, relations: Sequence[str], of: str = "t.table"
) -> Listing:
    """The whole metastore at once, or else each catalog, or else each of its schemas.

    `sql` ends in its WHERE clause, and has the columns `{of}_catalog` and `{of}_schema`.
    """

    def ask(**within: str) -> list[Row]:
        narrowed = sql + "".join(f" AND {of}_{part} = :{part}" for part in within)
        return list(session.query(narrowed, relations, within))

    try:
        return Listing(ask())
    except WindowTooLarge as error:
        too_large = error
    listing, catalogs = Listing(), _schemas(session)
    for catalog, schemas in catalogs.items():
        part = list_catalog(ask, catalog, schemas)
        listing.rows += part.rows
        listing.missed += part.missed
    if len(listing.missed) == sum(map(len, catalogs.values())):
        raise too_large
    return listing


def list_catalog(ask: Callable[..., list[Row]], catalog: str, schemas: Sequence[str]) -> Listing:
    """`ask` takes `catalog`, and may take `schema`."""
    try:
        return Listing(ask(catalog=catalog))
    except WindowTooLarge:
        listing = Listing()
    for schema in schemas:
        try:
            listing.rows += ask(catalog=catalog, schema=schema)
        except WindowTooLarge as error:
            problem = Problem("schema_too_large", f"the schema could not be listed: {error}")
            listing.missed.append(Unreadable(problem, f"{catalog}.{schema}"))
    return listing


def shown_schemas(session: Session, catalog: str) -> list[str]:
    return _names(session, f"SHOW SCHEMAS IN {quoted(catalog)}")


def _schemas(session: Session) -> dict[str, list[str]]:
    rows = session.query(queries.LIST_SCHEMAS, [queries.SCHEMAS])
    pairs = attempt(lambda: [(row["catalog_name"], row["schema_name"]) for row in rows])
    if isinstance(pairs, ConnectorError):
        pairs = list(_shown_pairs(session))
    schemas: dict[str, list[str]] = {}
    for catalog, schema in sorted(pairs):
        if is_user_schema(catalog, schema):
            schemas.setdefault(catalog, []).append(schema)
    return schemas


def _shown_pairs(session: Session) -> Iterator[tuple[str, str]]:
    """Takes a query for each catalog, but no grant on a system table."""
    for catalog in _names(session, "SHOW CATALOGS"):
        if catalog != HIVE and is_user_schema(catalog, ""):
            yield from ((catalog, schema) for schema in shown_schemas(session, catalog))


def _names(session: Session, command: str) -> list[str]:
    """The one column of a SHOW command, whose name differs between versions."""
    return [str(next(iter(row.values()))) for row in session.query(command, [])]
