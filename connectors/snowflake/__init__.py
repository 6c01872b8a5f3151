"""Snowflake: query history, definitions, catalogs and the warehouse's own lineage."""

from typing import TYPE_CHECKING

from connectors.lazily import connector_of

if TYPE_CHECKING:
    from connectors.snowflake.connector import SnowflakeConnector

__all__ = ["SnowflakeConnector"]
__getattr__ = connector_of(__name__, *__all__)
