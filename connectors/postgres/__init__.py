"""PostgreSQL: its catalog, and its server log or `pg_stat_statements`."""

from typing import TYPE_CHECKING

from connectors.lazily import connector_of

if TYPE_CHECKING:
    from connectors.postgres.connector import PostgresConnector

__all__ = ["PostgresConnector"]
__getattr__ = connector_of(__name__, *__all__)
