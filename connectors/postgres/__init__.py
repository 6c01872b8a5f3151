"""PostgreSQL: its catalog, and its server log or `pg_stat_statements`."""

from connectors.postgres.connector import PostgresConnector

__all__ = ["PostgresConnector"]
