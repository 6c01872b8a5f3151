"""Definitions that only SHOW gives: those of dynamic tables and materialized views."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from collector.model.plugin import SNOWFLAKE, AssetKind, Definition, Record
from connectors.snowflake.catalog import hidden_definition, name_parts
from connectors.snowflake.client import OBJECT_VIEWER, Client, Query
from connectors.snowflake.failures import Unsupported
from connectors.snowflake.sql import ACCOUNT_USAGE
from connectors.warehouse import NotGranted, Row, literal, quoted

SHOW_LIMIT = 10_000


class Shown(NamedTuple):
    object_type: str
    kind: AssetKind
    privilege: str
    # Picks from TABLES those whose definition no other feed brings.
    condition: str

    @property
    def relation(self) -> str:
        return f"SHOW {self.object_type}S"


DYNAMIC_TABLES = Shown("DYNAMIC TABLE", AssetKind.TABLE, "MONITOR", "IS_DYNAMIC = 'YES'")
MATERIALIZED_VIEWS = Shown(
    "MATERIALIZED VIEW",
    AssetKind.MATERIALIZED_VIEW,
    "REFERENCES",
    f"""TABLE_TYPE = 'MATERIALIZED VIEW' AND TABLE_ID NOT IN (
        SELECT TABLE_ID FROM {ACCOUNT_USAGE}.VIEWS WHERE VIEW_DEFINITION <> '')""",
)


def read_definitions(
    client: Client, shown: Shown, account_usage: bool, _since: datetime | None
) -> Iterator[Record]:
    """SHOW is silent about what the role may not see, so the catalog says what to expect."""
    expected = _listed(client, shown) if account_usage else None
    if expected == set():
        return
    try:
        found = {shown_parts(row): row["text"] for row in show(client, shown.relation)}
    except Unsupported:
        found = {}
    for parts in sorted((expected or set()) | found.keys(), key=lambda p: (bool(found.get(p)), p)):
        name = SNOWFLAKE.table(*parts)
        if text := found.get(parts):
            yield Definition(name, text, shown.kind, parts[0], parts[1])
        elif expected is None or parts in expected:
            yield hidden_definition(
                name, client.grants_on(shown.privilege, shown.object_type, parts)
            )


def _listed(client: Client, shown: Shown) -> set[tuple[str, str, str]] | None:
    sql = f"""SELECT TABLE_CATALOG, TABLE_SCHEMA, TABLE_NAME FROM {ACCOUNT_USAGE}.TABLES
        WHERE DELETED IS NULL AND {shown.condition}"""
    try:
        return {name_parts(row) for row in client.rows(Query(sql, needs=OBJECT_VIEWER))}
    except NotGranted:
        return None


def shown_parts(row: Row) -> tuple[str, str, str]:
    return row["database_name"], row["schema_name"], row["name"]


def show(client: Client, command: str) -> Iterable[Row]:
    """All that the role may see in the account. It is one call, unless that comes back full."""
    rows = list(client.rows(Query(f"{command} IN ACCOUNT LIMIT {SHOW_LIMIT}")))
    return rows if len(rows) < SHOW_LIMIT else _by_schema(client, command)


def _by_schema(client: Client, command: str) -> Iterator[Row]:
    """FROM compares the bare name, so paging is sound only inside one schema."""
    for database in list_databases(client):
        for schema in [*_pages(client, f"SHOW SCHEMAS IN DATABASE {quoted(database)}")]:
            if schema["name"] != "INFORMATION_SCHEMA":
                yield from _pages(client, f"{command} IN SCHEMA {quoted(database, schema['name'])}")


def list_databases(client: Client) -> list[str]:
    names = (row["name"] for row in _pages(client, "SHOW DATABASES"))
    return [name for name in names if name != "SNOWFLAKE"]


def _pages(client: Client, command: str) -> Iterator[Row]:
    last = None
    while True:
        after = "" if last is None else f" FROM {literal(last)}"
        rows = list(client.rows(Query(f"{command} LIMIT {SHOW_LIMIT}{after}")))
        yield from (row for row in rows if row["name"] != last)
        if len(rows) < SHOW_LIMIT or rows[-1]["name"] == last:
            return
        last = rows[-1]["name"]
